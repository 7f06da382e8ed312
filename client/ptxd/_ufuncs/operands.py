"""A ufunc's arguments, on their way to the device and back."""

import functools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxd import types
from ptxd._context import Context, View
from ptxd.cuda._arrays import DeviceNDArray

# An array on the device or on the host, or a number.
Operand = View | NDArray[Any] | np.generic | complex


def as_operand(value: Any) -> Operand:
    if isinstance(value, DeviceNDArray):
        return value._view
    if isinstance(value, int | float | complex | np.generic):
        return value
    if hasattr(type(value), "__cuda_array_interface__"):
        raise TypeError(
            f"a {type(value).__name__} lies in this machine's GPU, which the service cannot reach"
        )
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("a ufunc would ignore the mask of a masked array; pass `a.filled(value)`")
    array = np.asarray(value)
    return array.astype(array.dtype.newbyteorder("="), copy=False) if array.ndim else array[()]


def as_output(value: Any, result: np.dtype[Any] | None) -> View | NDArray[Any]:
    output = value._view if isinstance(value, DeviceNDArray) else value
    if not isinstance(output, View | np.ndarray):
        raise TypeError(f"`out` must be an array, not a {type(value).__name__}")
    if isinstance(output, np.ndarray) and not output.flags.writeable:
        raise ValueError("`out` is read-only")
    if result is not None and not np.can_cast(result, output.dtype, "same_kind"):
        raise TypeError(f"a result of {result} cannot be stored in an `out` of {output.dtype}")
    return output


def shape_of(operand: Operand) -> tuple[int, ...]:
    return getattr(operand, "shape", ())


@functools.lru_cache(256)
def _strides(shape: tuple[int, ...], itemsize: int, is_fortran: bool) -> tuple[int, ...]:
    inner = (shape[:axis] if is_fortran else shape[axis + 1 :] for axis in range(len(shape)))
    return tuple(itemsize * math.prod(each) for each in inner)


def _is_contiguous(array: View | NDArray[Any], is_fortran: bool) -> bool:
    packed = _strides(array.shape, array.dtype.itemsize, is_fortran)
    axes = zip(array.shape, array.strides, packed, strict=True)
    return array.strides == packed or all(extent == 1 or ours == theirs for extent, ours, theirs in axes)


def prefers_fortran(*operands: Operand) -> bool:
    """Whether NumPy would give the result of these Fortran order."""
    arrays = [each for each in operands if isinstance(each, View | np.ndarray)]
    return all(_is_contiguous(each, True) for each in arrays) and not all(
        _is_contiguous(each, False) for each in arrays
    )


def allocate(
    context: Context,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    is_fortran: bool = False,
    zeroed: bool = False,
) -> View:
    """Unless it is `zeroed`, the caller must write every element."""
    buffer = context.allocate(math.prod(shape) * dtype.itemsize, zeroed=zeroed)
    return View(buffer, 0, dtype, shape, _strides(shape, dtype.itemsize, is_fortran))


def on_device(context: Context, array: View | NDArray[Any]) -> View:
    if isinstance(array, View):
        return array
    view = allocate(context, array.shape, array.dtype, prefers_fortran(array))
    context.upload(view, array)
    return view


def copied(context: Context, source: View) -> View:
    copy = allocate(context, source.shape, source.dtype)
    context.copy(copy, source)
    return copy


def to_host(context: Context, view: View) -> Any:
    """A new array, or a number if it has no axes."""
    array = np.empty(view.shape, view.dtype, "F" if prefers_fortran(view) else "C")
    context.download(view, array)
    return array[()] if array.ndim == 0 else array


def operand_type(operand: View | np.generic | None) -> types.Type:
    if not isinstance(operand, View):
        return types.typeof(operand)
    layout: Any = "C" if _is_contiguous(operand, False) else "A"
    return types.Array(types.from_dtype(operand.dtype), len(operand.shape), layout)


def type_key(operand: View | np.generic | None) -> Hashable:
    """Equal for operands of one type, and much quicker to get."""
    if isinstance(operand, View):
        return operand.dtype, len(operand.shape), _is_contiguous(operand, False)
    return None if operand is None else (operand.dtype,)
