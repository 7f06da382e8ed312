"""Arithmetic on shapes and strides, for the client and the service. Strides and offsets are in bytes."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

Sizes = tuple[int, ...]


def as_sizes(given: Any, what: str) -> Sizes:
    """One integer or several, as a tuple."""
    try:
        return tuple(map(operator.index, given if np.iterable(given) else (given,)))
    except TypeError:
        raise TypeError(f"{what} must be an integer or a tuple of integers, not {given!r}") from None


def dense_strides(shape: Sizes, itemsize: int, order: str = "C") -> Sizes:
    if order not in ("C", "F"):
        raise ValueError(f"the order must be 'C' or 'F', not {order!r}")
    axes = range(len(shape))
    return _strides_along(shape, itemsize, reversed(axes) if order == "C" else axes)


def strides_like(array: Any) -> Sizes:
    """Strides with no gaps that keep the order of an array's axes in memory."""
    shape, strides, itemsize = tuple(array.shape), array.strides, array.dtype.itemsize
    if is_dense(shape, strides, itemsize, "C") or 0 in strides:
        return dense_strides(shape, itemsize)
    fastest_first = sorted(range(len(shape)), key=lambda axis: abs(strides[axis]))
    return _strides_along(shape, itemsize, fastest_first)


def _strides_along(shape: Sizes, itemsize: int, fastest_first: Iterable[int]) -> Sizes:
    strides = [0] * len(shape)
    for axis in fastest_first:
        strides[axis] = itemsize
        itemsize *= shape[axis] or 1
    return tuple(strides)


def is_dense(shape: Sizes, strides: Sizes, itemsize: int, order: str) -> bool:
    wanted = dense_strides(shape, itemsize, order)
    return 0 in shape or all(n == 1 or a == b for n, a, b in zip(shape, strides, wanted, strict=True))


def span(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> tuple[int, int]:
    """The first byte that an array touches and the one after its last, counted from its first element."""
    if 0 in shape:
        return 0, 0
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches) + itemsize


def may_overlap_itself(shape: Sizes, strides: Sizes, itemsize: int) -> bool:
    reach = itemsize
    for stride, extent in sorted((abs(s), n) for s, n in zip(strides, shape, strict=True) if n > 1):
        if stride < reach:
            return True
        reach += stride * (extent - 1)
    return False


def select(shape: Sizes, strides: Sizes, key: Any) -> tuple[int, Sizes, Sizes]:
    """The offset, shape and strides of `array[key]`."""
    if type(key) is slice and shape:
        # The commonest key, at a fraction of the cost.
        offset, extent, stride = _slice(key, shape[0], strides[0])
        new_shape = (extent, *shape[1:])
        return 0 if 0 in new_shape else offset, new_shape, (stride, *strides[1:])
    items = list(key) if isinstance(key, tuple) else [key]
    ellipses = [place for place, each in enumerate(items) if each is Ellipsis]
    count = sum(each is not None and each is not Ellipsis for each in items)
    if len(ellipses) > 1:
        raise IndexError("an index can hold only one `...`")
    if count > len(shape):
        raise IndexError(f"too many indices: the array has {len(shape)} dimensions, but {count} were given")
    place = ellipses[0] if ellipses else len(items)
    items[place : place + 1] = [slice(None)] * (len(shape) - count)
    offset, kept, axes = 0, [], iter(range(len(shape)))
    for item in items:
        if item is None:
            kept.append((1, 0))
            continue
        axis = next(axes)
        if isinstance(item, slice):
            start, extent, stride = _slice(item, shape[axis], strides[axis])
            offset += start
            kept.append((extent, stride))
        else:
            offset += _position(item, axis, shape[axis]) * strides[axis]
    new_shape = tuple(extent for extent, _ in kept)
    return 0 if 0 in new_shape else offset, new_shape, tuple(stride for _, stride in kept)


def _slice(item: slice, extent: int, stride: int) -> tuple[int, int, int]:
    chosen = range(extent)[item]
    return chosen.start * stride, len(chosen), stride * (chosen.step if len(chosen) > 1 else 1)


def _position(item: Any, axis: int, extent: int) -> int:
    if isinstance(item, np.ndarray) and not item.shape:
        item = item[()]
    if isinstance(item, bool) or not isinstance(item, int | np.integer):
        raise TypeError(
            f"a device array takes integers and slices as indices, not {type(item).__name__}; "
            "index the result of `copy_to_host()`, or write a kernel"
        )
    if not -extent <= item < extent:
        raise IndexError(f"index {item} is out of bounds for axis {axis} with size {extent}")
    return int(item) % extent


def complete_shape(wanted: Sizes, size: int) -> Sizes:
    """A shape with its `-1` filled in. Raises `ValueError` unless it holds `size` elements."""
    known = math.prod(each for each in wanted if each != -1)
    shape = wanted
    if wanted.count(-1) == 1 and known > 0:
        shape = tuple(size // known if each == -1 else each for each in wanted)
    if math.prod(shape) != size or any(each < 0 for each in shape):
        raise ValueError(f"cannot reshape an array of size {size} into shape {wanted}")
    return shape


def reshaped_strides(shape: Sizes, strides: Sizes, itemsize: int, new: Sizes, order: str) -> Sizes | None:
    """The strides that give the same elements a new shape, or None if only a copy could."""
    if is_dense(shape, strides, itemsize, order):
        return dense_strides(new, itemsize, order)
    step = -1 if order == "C" else 1
    runs = _even_runs(shape[::step], strides[::step])
    left, stride, result = 1, itemsize, []
    for extent in new[::step]:
        if left == 1 and extent > 1:
            left, stride = runs.pop(0)
        if left % extent:
            return None
        result.append(stride)
        left, stride = left // extent, stride * extent
    return tuple(result[::step])


def _even_runs(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The count and stride of each group of neighbouring axes that one stride walks, fastest first."""
    runs: list[tuple[int, int]] = []
    for extent, stride in zip(shape, strides, strict=True):
        if runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1] = runs[-1][0] * extent, runs[-1][1]
        elif extent > 1:
            runs.append((extent, stride))
    return runs
