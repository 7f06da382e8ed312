"""Making arrays: on the device, pinned, mapped and managed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ptxd import _strides, types
from ptxd._constants import as_type, numba_classes
from ptxd._strides import Sizes
from ptxd.cuda._arrays import DeviceNDArray, DeviceNDArrayBase, DeviceRecord, as_host_array
from ptxd.cuda._refusals import no_device_pointers


class MappedNDArray(np.ndarray[Any, Any]):
    """A host array that kernels may use. It travels with each launch, like any other."""

    def is_c_contiguous(self) -> bool:
        """Whether the elements lie in C order with no gaps."""
        return self.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        """Whether the elements lie in Fortran order with no gaps."""
        return self.flags.f_contiguous

    def bind(self, stream: Any = 0) -> Self:
        """A view of the same memory."""
        return self.view()

    def copy_to_host(self, ary: NDArray[Any] | None = None, stream: Any = 0) -> NDArray[Any]:
        """The elements, in `ary` or in a new NumPy array."""
        if ary is None:
            return np.array(self)
        np.copyto(ary, self, "no")
        return ary

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        """Overwrite this with an array of the same dtype."""
        np.copyto(self, np.asarray(ary), "no")


class ManagedNDArray(MappedNDArray):
    """A host array that kernels may use. It travels with each launch, like any other."""


def to_device(obj: Any, stream: Any = 0, copy: bool = True, to: Any = None) -> DeviceNDArray:
    """A device copy of an array, record or sequence, in `to` if given. A device array stays as it is."""
    # A record gives a `DeviceRecord`, whose members an array has too. Overloads that said so would leave
    # editors with nothing to complete wherever the argument has no known type.
    if to is None:
        if isinstance(obj, DeviceNDArrayBase | MappedNDArray):
            return cast(DeviceNDArray, obj)
        is_record, obj = isinstance(obj, np.void), as_host_array(obj)
        to = DeviceRecord(obj.dtype, stream) if is_record else device_array_like(obj, stream)
    if copy:
        to.copy_to_device(obj, stream)
    return cast(DeviceNDArray, to)


def device_array(
    shape: Any, dtype: DTypeLike = np.float64, strides: Any = None, order: str = "C", stream: Any = 0
) -> DeviceNDArray:
    """A new array on the device."""
    return DeviceNDArray(*_described(shape, dtype, strides, order), stream)


def device_array_like(ary: Any, stream: Any = 0) -> DeviceNDArray:
    """A new array on the device, with the shape, dtype and order of `ary`."""
    return device_array(ary.shape, ary.dtype, _strides.strides_like(ary), stream=stream)


def pinned_array(
    shape: Any, dtype: DTypeLike = np.float64, strides: Any = None, order: str = "C"
) -> NDArray[Any]:
    """A new host array. Pinning it would not speed up a transfer to the service, so it is not pinned."""
    shape, strides, element = _described(shape, dtype, strides, order)
    low, high = _strides.span(shape, strides, element.itemsize)
    return np.ndarray(shape, element, np.zeros(high - low, "u1"), -low, strides)


def pinned_array_like(ary: Any) -> NDArray[Any]:
    """A new host array with the shape, dtype and order of `ary`."""
    return pinned_array(ary.shape, ary.dtype, _strides.strides_like(ary))


def mapped_array(
    shape: Any,
    dtype: DTypeLike = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    portable: bool = False,
    wc: bool = False,
) -> MappedNDArray:
    """A new host array that kernels may use. It is copied for each launch."""
    return pinned_array(shape, dtype, strides, order).view(MappedNDArray)


def mapped_array_like(ary: Any, stream: Any = 0, portable: bool = False, wc: bool = False) -> MappedNDArray:
    """A `mapped_array` with the shape, dtype and order of `ary`."""
    return pinned_array_like(ary).view(MappedNDArray)


def managed_array(
    shape: Any,
    dtype: DTypeLike = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    attach_global: bool = True,
) -> ManagedNDArray:
    """A new host array that kernels may use. It is copied for each launch."""
    return pinned_array(shape, dtype, strides, order).view(ManagedNDArray)


@contextmanager
def pinned(*arylist: NDArray[Any]) -> Iterator[None]:
    """Changes nothing: pinning would not speed up a transfer to the service."""
    yield


@contextmanager
def mapped(*arylist: NDArray[Any], stream: Any = 0) -> Iterator[Any]:
    """Gives a view of each host array for kernels to use; a list if there are several."""
    views = [each.view(MappedNDArray) for each in arylist]
    yield views[0] if len(views) == 1 else views


@contextmanager
def defer_cleanup() -> Iterator[None]:
    """Changes nothing: freeing memory never makes this program wait."""
    yield


def is_cuda_array(obj: object) -> bool:
    """Whether this is a device array, ptxd's or another library's."""
    return isinstance(obj, DeviceNDArrayBase | MappedNDArray) or hasattr(obj, "__cuda_array_interface__")


def as_cuda_array(obj: Any, sync: bool = True) -> Any:
    """One of ptxd's device arrays, as it is. Another library's cannot reach the service."""
    if isinstance(obj, DeviceNDArrayBase | MappedNDArray):
        return obj
    if is_cuda_array(obj):
        no_device_pointers(f"another library's {type(obj).__name__}")
    raise TypeError(f"a {type(obj).__name__} is not a device array; use `cuda.to_device`")


def _described(shape: Any, dtype: DTypeLike, strides: Any, order: str) -> tuple[Sizes, Sizes, np.dtype[Any]]:
    whole = _as_dtype(dtype)
    shape, element = _strides.as_sizes(shape, "shape") + whole.shape, whole.base
    if strides is None or strides == ():
        strides = _strides.dense_strides(shape, element.itemsize, order)
    return shape, _strides.as_sizes(strides, "strides"), element


def _as_dtype(given: Any) -> np.dtype[Any]:
    if isinstance(given, types.Type) or "Type" in numba_classes(given):
        return types.as_dtype(as_type(given))
    dtype: np.dtype[Any] = np.dtype(given)
    return dtype
