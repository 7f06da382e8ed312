"""The arithmetic of strided copies."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxd import _strides
from ptxd._context.handles import Buffer, View


def size_in_bytes(view: View) -> int:
    return math.prod(view.shape) * view.dtype.itemsize


def span(view: View) -> tuple[int, int]:
    """The first byte of its buffer that a view with elements touches, and the one after its last."""
    low, high = _strides.span(view.shape, view.strides, view.dtype.itemsize)
    return view.offset + low, view.offset + high


def packed_like(view: View, buffer: Buffer) -> View:
    """A view of the same shape and dtype, in C order from the start of `buffer`."""
    strides = [view.dtype.itemsize * math.prod(view.shape[axis + 1 :]) for axis in range(len(view.shape))]
    return View(buffer, 0, view.dtype, view.shape, tuple(strides))


def is_packed(view: View) -> bool:
    """Whether its elements follow each other in C order."""
    axes = zip(view.shape, view.strides, packed_like(view, view.buffer).strides, strict=True)
    return all(extent == 1 or stride == packed for extent, stride, packed in axes)


def memory_order(view: View) -> list[tuple[int, int]]:
    """Each axis and the direction, 1 or -1, in which to walk it so as to go through memory in order."""
    axes = sorted(range(len(view.shape)), key=lambda axis: -abs(view.strides[axis]))
    return [(axis, -1 if view.strides[axis] < 0 else 1) for axis in axes]


def reordered(view: View, order: Sequence[tuple[int, int]]) -> View:
    back = sum((view.shape[axis] - 1) * view.strides[axis] for axis, step in order if step < 0)
    shape = tuple(view.shape[axis] for axis, _ in order)
    strides = tuple(view.strides[axis] * step for axis, step in order)
    return View(view.buffer, view.offset + back, view.dtype, shape, strides)


def reordered_host(array: NDArray[Any], order: Sequence[tuple[int, int]]) -> NDArray[Any]:
    """The elements become plain bits, which NumPy copies whole: a record with its padding, too."""
    size = array.itemsize
    bits = np.asarray(array).view(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}")
    index: tuple[Any, ...] = (*(slice(None, None, step) for _, step in order), ...)
    return np.asarray(bits.transpose([axis for axis, _ in order])[index])


def pieces(view: View, host: NDArray[Any], most_bytes: int) -> Iterator[tuple[View, NDArray[Any]]]:
    """Cuts both alike, in C order, into parts of at most `most_bytes` or of one element."""
    if host.nbytes <= most_bytes or host.ndim == 0:
        yield view, host
        return
    buffer, offset, dtype, (extent, *shape), (stride, *strides) = view
    rows = most_bytes // (host.nbytes // extent)
    for start in range(0, extent, rows or 1):
        at = offset + start * stride
        if rows:
            part = host[start : start + rows]
            yield View(buffer, at, dtype, part.shape, view.strides), part
        else:
            yield from pieces(
                View(buffer, at, dtype, tuple(shape), tuple(strides)), host[start, ...], most_bytes
            )


def as_words(target: View, source: View) -> tuple[View, View]:
    """The same bytes as unsigned integers, as wide as both alignments allow, along the fewest axes."""
    itemsize = target.dtype.itemsize
    axes = [each for each in zip(target.shape, target.strides, source.strides, strict=True) if each[0] > 1]
    steps = itertools.chain.from_iterable(each[1:] for each in axes)
    word = math.gcd(8, itemsize, target.offset, source.offset, *steps)
    merged = [(itemsize // word, word, word)]
    for extent, to, origin in reversed(axes):
        inner, inner_to, inner_origin = merged[0]
        if inner == 1:
            merged[0] = extent, to, origin
        elif (to, origin) == (inner * inner_to, inner * inner_origin):
            merged[0] = extent * inner, inner_to, inner_origin
        else:
            merged.insert(0, (extent, to, origin))
    shape, target_strides, source_strides = zip(*merged, strict=True)
    dtype = np.dtype(f"u{word}")
    return (
        View(target.buffer, target.offset, dtype, shape, target_strides),
        View(source.buffer, source.offset, dtype, shape, source_strides),
    )
