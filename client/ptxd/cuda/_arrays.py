"""Arrays and records in device memory.

`DeviceNDArray._of(view, stream=0)` wraps a `View`, and `array._view` gives it back.
`DeviceNDArray(shape, strides, dtype)` allocates, as in Numba. `types.typeof` knows both classes.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ptxd import _context, _strides, types
from ptxd._context import Buffer, View
from ptxd._strides import Sizes
from ptxd.cuda._refusals import no_device_pointers
from ptxd.cuda._streams import check_stream


class _Memory(NamedTuple):
    """What `gpu_data` holds: a place in an allocation, good only for making another array."""

    buffer: Buffer
    offset: int


class _Traits(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    is_c_contiguous: bool
    is_f_contiguous: bool
    is_aligned: bool


@functools.lru_cache(1024)
def _traits_of(dtype: np.dtype[Any], shape: Sizes, strides: Sizes, misalignment: int) -> _Traits:
    """Cached, since a loop that launches on slices makes new arrays of the same few forms."""
    steps = [stride for extent, stride in zip(shape, strides, strict=True) if extent > 1]
    is_aligned = 0 in shape or math.gcd(misalignment, *steps) % dtype.alignment == 0
    is_c, is_f = (_strides.is_dense(shape, strides, dtype.itemsize, order) for order in "CF")
    return _Traits(dtype, len(shape), is_c, is_f, is_aligned)


def allocate(shape: Sizes, strides: Sizes, dtype: np.dtype[Any]) -> View:
    if any(extent < 0 for extent in shape):
        raise ValueError(f"a shape cannot have a negative size, but is {shape}")
    if dtype.hasobject:
        raise TypeError(f"the device cannot hold Python objects, as dtype {dtype} does")
    low, high = _strides.span(shape, strides, dtype.itemsize)
    return View(_context.current().allocate(high - low), -low, dtype, shape, strides)


def uploaded(host: NDArray[Any]) -> View:
    view = allocate(host.shape, _strides.strides_like(host), host.dtype)
    view.buffer.context.upload(view, host)
    return view


def as_host_array(value: Any) -> NDArray[Any]:
    """Refuses what `np.asarray` would change in silence."""
    if hasattr(type(value), "mask") and isinstance(value, np.ndarray):
        raise TypeError("the device has no masked arrays; pass its `.filled()`")
    if not isinstance(value, np.ndarray) and hasattr(value, "__cuda_array_interface__"):
        no_device_pointers(f"another library's {type(value).__name__}")
    return np.asarray(value)


class DeviceNDArrayBase:
    """What device arrays and device records share."""

    __cuda_ndarray__ = True
    _view: View
    stream: Any
    """The stream that views of this array inherit."""

    def __init__(
        self, shape: Any, strides: Any, dtype: DTypeLike, stream: Any = 0, gpu_data: _Memory | None = None
    ) -> None:
        shape, strides = _strides.as_sizes(shape, "shape"), _strides.as_sizes(strides, "strides")
        dtype = np.dtype(dtype)
        if len(shape) != len(strides):
            raise ValueError(f"the shape {shape} and the strides {strides} differ in length")
        check_stream(stream)
        self.stream = stream
        if gpu_data is None:
            self._view = allocate(shape, strides, dtype)
            return
        if not isinstance(gpu_data, _Memory):
            no_device_pointers("`gpu_data` from anywhere but a device array")
        low, high = _strides.span(shape, strides, dtype.itemsize)
        if gpu_data.offset + low < 0 or gpu_data.offset + high > gpu_data.buffer.size:
            raise ValueError(f"an array of shape {shape} and dtype {dtype} does not fit in `gpu_data`")
        self._view = View(gpu_data.buffer, gpu_data.offset, dtype, shape, strides)

    @classmethod
    def _of(cls, view: View, stream: Any = 0) -> Self:
        array = cls.__new__(cls)
        array._view, array.stream = view, stream
        return array

    @property
    def shape(self) -> Sizes:
        """The number of elements along each axis."""
        return self._view.shape

    @property
    def strides(self) -> Sizes:
        """The bytes from one element to the next along each axis."""
        return self._view.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype of the elements."""
        return self._view.dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self.size * self.dtype.itemsize

    @property
    def alloc_size(self) -> int:
        """The bytes that the elements span, with the gaps between them."""
        low, high = _strides.span(self.shape, self.strides, self.dtype.itemsize)
        return high - low

    @property
    def gpu_data(self) -> _Memory:
        """This memory, to pass as another array's `gpu_data`. It is not a pointer."""
        return _Memory(self._view.buffer, self._view.offset)

    @property
    def flags(self) -> dict[str, bool]:
        """`C_CONTIGUOUS` and `F_CONTIGUOUS`."""
        return {"C_CONTIGUOUS": self.is_c_contiguous(), "F_CONTIGUOUS": self.is_f_contiguous()}

    def is_c_contiguous(self) -> bool:
        """Whether the elements lie in C order with no gaps."""
        return _strides.is_dense(self.shape, self.strides, self.dtype.itemsize, "C")

    def is_f_contiguous(self) -> bool:
        """Whether the elements lie in Fortran order with no gaps."""
        return _strides.is_dense(self.shape, self.strides, self.dtype.itemsize, "F")

    def bind(self, stream: Any = 0) -> Self:
        """The same memory, with another default stream."""
        return self._of(self._view, stream)

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        """Overwrite this with a host or device array of the same dtype and shape."""
        check_stream(stream)
        if isinstance(ary, DeviceNDArrayBase):
            self._view.buffer.context.copy(self._matching(ary), ary._view)
        else:
            host = as_host_array(ary)
            self._view.buffer.context.upload(self._matching(host), host)

    def copy_to_host(self, ary: Any = None, stream: Any = 0) -> Any:
        """Wait for earlier work, and return the elements in `ary` or in a new NumPy array."""
        check_stream(stream)
        if ary is None:
            # Without a buffer, NumPy allocates for these strides, and the result owns its memory.
            ary = np.ndarray(
                self.shape, self.dtype, strides=_strides.strides_like(self) if self.size else None
            )
        if not isinstance(ary, np.ndarray | np.void):
            raise TypeError(f"`copy_to_host` fills a NumPy array, not a {type(ary).__name__}")
        out = record_as_array(ary) if isinstance(ary, np.void) else ary
        if not out.flags.writeable:
            raise ValueError("`copy_to_host` cannot fill a read-only array")
        self._view.buffer.context.download(self._matching(out), out)
        return ary

    def _matching(self, other: Any) -> View:
        """This view in the shape of `other`, which may differ only in axes of size 1."""
        if other.dtype != self.dtype:
            raise TypeError(f"incompatible dtype: the device array is {self.dtype}, the other {other.dtype}")
        if other.shape == self.shape:
            return self._view
        long_axes = [(n, stride) for n, stride in zip(self.shape, self.strides, strict=True) if n != 1]
        if [n for n, _ in long_axes] != [n for n in other.shape if n != 1]:
            raise ValueError(f"incompatible shape: the device array is {self.shape}, the other {other.shape}")
        strides = tuple(0 if n == 1 else long_axes.pop(0)[1] for n in other.shape)
        return self._view._replace(shape=other.shape, strides=strides)

    def __getitem__(self, item: Any) -> Any:
        return self.getitem(item)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.setitem(key, value)

    def getitem(self, item: Any, stream: Any = 0) -> Any:
        """A view of the same memory; or, for a single number, its value."""
        view, stream = self._select(item), stream or self.stream
        if view.shape or any(each is Ellipsis for each in (item if isinstance(item, tuple) else (item,))):
            return DeviceNDArray._of(view, stream)
        if view.dtype.names is not None:
            return DeviceRecord._of(view, stream)
        return DeviceNDArray._of(view).copy_to_host()[()]

    def setitem(self, key: Any, value: Any, stream: Any = 0) -> None:
        """Assign a number, a host array or a device array, broadcast and cast to fit."""
        _assign(self._select(key), value)

    def _select(self, key: Any) -> View:
        view = self._view
        if not isinstance(key, str):
            offset, shape, strides = _strides.select(view.shape, view.strides, key)
            return View(view.buffer, view.offset + offset, view.dtype, shape, strides)
        if view.dtype.fields is None or key not in view.dtype.fields:
            raise KeyError(f"dtype {view.dtype} has no field {key!r}")
        field, offset = view.dtype.fields[key][:2]
        strides = view.strides + _strides.dense_strides(field.shape, field.base.itemsize)
        start = view.offset + (offset if self.size else 0)
        return View(view.buffer, start, field.base, view.shape + field.shape, strides)

    @property
    def __cuda_array_interface__(self) -> NoReturn:
        # An AttributeError would let another library fall back on a copy, and lose its writes in silence.
        no_device_pointers("`__cuda_array_interface__`")

    @property
    def device_ctypes_pointer(self) -> NoReturn:
        """Not supported: device memory lives in the service's process."""
        no_device_pointers("`device_ctypes_pointer`")

    def get_ipc_handle(self) -> NoReturn:
        """Not supported: device memory lives in the service's process."""
        no_device_pointers("an IPC handle")

    def __copy__(self) -> Self:
        return self.bind(self.stream)

    def __reduce__(self) -> NoReturn:
        raise TypeError("device memory cannot be pickled or deep-copied; use `copy_to_host()`")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.shape} and dtype {self.dtype}>"


class DeviceRecord(DeviceNDArrayBase):
    """One record in device memory. Subscript it with a field's name."""

    def __init__(self, dtype: DTypeLike, stream: Any = 0, gpu_data: _Memory | None = None) -> None:
        super().__init__((), (), dtype, stream, gpu_data)

    @property
    def _ptxd_type_(self) -> types.Type:
        return types.from_dtype(self.dtype)


class DeviceNDArray(DeviceNDArrayBase):
    """An array in device memory, which is freed when the last view of it is collected."""

    _known_traits: _Traits | None = None

    def _traits(self) -> _Traits:
        """All that decides which compiled kernels take this array."""
        if self._known_traits is None:
            _, offset, dtype, shape, strides = self._view
            self._known_traits = _traits_of(dtype, shape, strides, offset % dtype.alignment)
        return self._known_traits

    @property
    def _ptxd_type_(self) -> types.Array:
        dtype, ndim, is_c, is_f, is_aligned = self._traits()
        layout: Any = "C" if is_c else "F" if is_f else "A"
        return types.Array(types.from_dtype(dtype), ndim, layout, aligned=is_aligned)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1 and self.dtype.names is None:
            # One transfer, and not a round trip for each element.
            elements: NDArray[Any] = self.copy_to_host()
            return iter(elements)
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array reaches the host only as a copy, so `copy=False` cannot be met")
        return np.asarray(self.copy_to_host(), dtype)

    @property
    def T(self) -> "DeviceNDArray":
        """The same as `transpose()`: a copy, and not a view."""
        return self.transpose()

    def transpose(self, axes: Sequence[int] | None = None) -> "DeviceNDArray":
        """As in Numba, a copy in C order and not a view."""
        unchanged = tuple(range(self.ndim))
        order = unchanged[::-1] if axes is None else tuple(axes)
        if tuple(sorted(order)) != unchanged:
            raise ValueError(f"invalid axes {axes!r} for an array of {self.ndim} dimensions")
        if order == unchanged:
            return self
        shape, strides = (tuple(each[axis] for axis in order) for each in (self.shape, self.strides))
        return self._of(_duplicate(self._view._replace(shape=shape, strides=strides)), self.stream)

    def reshape(self, *newshape: Any, order: str = "C") -> "DeviceNDArray":
        """A view with another shape. Raises `NotImplementedError` where NumPy would copy."""
        wanted = _strides.as_sizes(newshape[0] if len(newshape) == 1 else newshape, "shape")
        shape = _strides.complete_shape(wanted, self.size)
        if order == "A":
            order = "F" if self.is_f_contiguous() and not self.is_c_contiguous() else "C"
        strides = _strides.reshaped_strides(self.shape, self.strides, self.dtype.itemsize, shape, order)
        if strides is None:
            raise NotImplementedError(
                f"shape {shape} in order {order!r} requires copying an array with strides {self.strides}; "
                "assign it to a new `device_array` first"
            )
        return self._of(self._view._replace(shape=shape, strides=strides), self.stream)

    def ravel(self, order: str = "C", stream: Any = 0) -> "DeviceNDArray":
        """A 1-d view. Raises `NotImplementedError` where NumPy would have to copy."""
        return self.reshape(self.size, order=order).bind(stream or self.stream)

    def squeeze(self, axis: int | Sequence[int] | None = None, stream: Any = 0) -> "DeviceNDArray":
        """A view without the axes of size 1, or without those named."""
        shape = np.broadcast_to(False, self.shape).squeeze(axis).shape  # type: ignore[arg-type]
        return self.reshape(shape).bind(stream or self.stream)

    def view(self, dtype: DTypeLike) -> "DeviceNDArray":
        """The same bytes as another dtype."""
        dtype, shape, strides = np.dtype(dtype), self.shape, self.strides
        if dtype.hasobject or dtype.shape or not dtype.itemsize:
            raise TypeError(f"a device array cannot be viewed as dtype {dtype}")
        if dtype.itemsize != self.dtype.itemsize:
            if not shape or not self.is_c_contiguous():
                raise ValueError("only a C-contiguous array can be viewed as a dtype of another size")
            count, rest = divmod(shape[-1] * self.dtype.itemsize, dtype.itemsize)
            if rest:
                raise ValueError(f"the last axis does not hold a whole number of elements of dtype {dtype}")
            shape, strides = (*shape[:-1], count), (*strides[:-1], dtype.itemsize)
        return self._of(self._view._replace(dtype=dtype, shape=shape, strides=strides), self.stream)

    def split(self, section: int, stream: Any = 0) -> Iterator["DeviceNDArray"]:
        """Views of `section` elements each; the last may be shorter."""
        if self.ndim != 1 or section < 1:
            raise ValueError("`split` needs a 1-d array and a section of at least one element")
        return (self.getitem(slice(at, at + section), stream) for at in range(0, self.size, section))


def record_as_array(record: np.void) -> NDArray[Any]:
    """A 0-d array on the record's own memory; `np.asarray` may copy it."""

    # The buffer of a record always claims to be read-only.
    address = np.frombuffer(record, "u1").ctypes.data
    interface = {
        "version": 3,
        "shape": (),
        "typestr": f"|V{record.dtype.itemsize}",
        "data": (address, not record.flags.writeable),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=record)).view(record.dtype)


def _duplicate(source: View) -> View:
    target = allocate(source.shape, _strides.dense_strides(source.shape, source.dtype.itemsize), source.dtype)
    source.buffer.context.copy(target, source)
    return target


def _assign(target: View, value: Any) -> None:
    if isinstance(value, DeviceNDArrayBase) and value.dtype == target.dtype:
        target.buffer.context.copy(target, _broadcast(value._view, target.shape))
        return
    if isinstance(value, DeviceNDArrayBase):
        value = value.copy_to_host()
    host = np.asarray(value, target.dtype) if target.dtype.names else as_host_array(value)
    if host.dtype.kind == "c" and target.dtype.kind != "c":
        raise TypeError(f"a complex value cannot be assigned to an array of dtype {target.dtype}")
    host = host.astype(target.dtype, copy=False)
    if host.shape == target.shape:
        target.buffer.context.upload(target, host)
    else:
        # Broadcasting on the device keeps `array[:] = 0` from sending a whole array.
        target.buffer.context.copy(target, _broadcast(uploaded(host), target.shape))


def _broadcast(source: View, shape: Sizes) -> View:
    added = len(shape) - len(source.shape)
    extents, strides = (1,) * added + source.shape, (0,) * added + source.strides
    if added < 0 or any(have not in (1, want) for have, want in zip(extents, shape, strict=True)):
        raise ValueError(f"cannot assign a value of shape {source.shape} to a part of shape {shape}")
    strides = tuple(0 if n == 1 else stride for n, stride in zip(extents, strides, strict=True))
    return source._replace(shape=shape, strides=strides)
