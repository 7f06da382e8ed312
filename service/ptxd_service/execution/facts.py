"""What is true of one launch, read from nothing but the bytes that its kernel will get."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ptxd import _strides
from ptxd_compiler.artifact import Launch
from ptxd_compiler.request import VECTOR_BYTES, LaunchFacts
from ptxd_service.execution.parameters import array_types

_SIGNED = {1: "b", 2: "h", 4: "i", 8: "q"}


class _Array(NamedTuple):
    """Where its parameters are among a launch's words."""

    data: int
    shape: slice
    # Empty unless the layout is "A".
    strides: slice
    itemsize: int
    is_written: bool

    def span(self, words: Sequence[int]) -> tuple[int, int]:
        address, shape, strides = words[self.data], words[self.shape], words[self.strides]
        size = math.prod(shape) * self.itemsize
        low, high = _strides.span(shape, strides, self.itemsize) if strides else (0, size)
        return address + low, address + high


class FactReader:
    def __init__(self, launch: Launch) -> None:
        params, types = launch.params, array_types(launch)
        written = {each.name for each in launch.arguments if each.written}
        self._is_integer = [each.role != "data" and np.dtype(each.type).kind in "biu" for each in params]
        self._is_extent = [each.role in ("shape", "stride") for each in params]
        self._arrays = []
        for at, type in types.items():
            middle = at + 1 + type.ndim
            shape, strides = slice(at + 1, middle), slice(middle, middle + type.ndim * (type.layout == "A"))
            itemsize = type.dtype.numpy_dtype.itemsize
            self._arrays.append(_Array(at, shape, strides, itemsize, params[at].argument in written))
        self._params = params
        self._lay_out()

    def ignore(self, scalar: int) -> None:
        """From now on, nothing is known of this parameter."""
        self._is_integer[scalar] = False
        self._lay_out()

    def _lay_out(self) -> None:
        layout, end = "<", 0
        for param, is_integer in zip(self._params, self._is_integer, strict=True):
            is_read = is_integer or param.role == "data"
            layout += f"{param.offset - end}x" + (_SIGNED[param.size] if is_read else f"0s{param.size}x")
            end = param.offset + param.size
        # One word for each parameter. Launches that differ only in their floats have the same words.
        self.words = struct.Struct(layout).unpack_from

    def facts(self, geometry: Sequence[int], words: Sequence[int]) -> LaunchFacts:
        is_aligned, is_frozen = [False] * len(words), [False] * len(words)
        spans = [each.span(words) for each in self._arrays]
        written = [span for each, span in zip(self._arrays, spans, strict=True) if each.is_written]
        for array, (low, high) in zip(self._arrays, spans, strict=True):
            is_aligned[array.data] = words[array.data] % VECTOR_BYTES == 0
            is_clear = all(high <= start or end <= low for start, end in written)
            is_frozen[array.data] = is_clear and not array.is_written
        values = tuple(
            word if is_known else None for word, is_known in zip(words, self._is_integer, strict=True)
        )
        return LaunchFacts(tuple(geometry), values, tuple(is_aligned), tuple(is_frozen))

    def without_scalars(self, facts: LaunchFacts) -> LaunchFacts:
        pairs = zip(facts.values, self._is_extent, strict=True)
        return facts._replace(values=tuple(value if is_extent else None for value, is_extent in pairs))


def in_common(first: LaunchFacts, second: LaunchFacts) -> LaunchFacts:
    """What is true of both."""

    def numbers(ours: Sequence[int | None], theirs: Sequence[int | None]) -> tuple[int | None, ...]:
        return tuple(x if x == y else None for x, y in zip(ours, theirs, strict=True))

    if first == second:
        return first
    return LaunchFacts(
        numbers(first.geometry, second.geometry),
        numbers(first.values, second.values),
        tuple(map(min, first.is_aligned, second.is_aligned)),
        tuple(map(min, first.is_frozen, second.is_frozen)),
    )


def hold_of(assumed: LaunchFacts, launch: LaunchFacts) -> bool:
    return in_common(assumed, launch) == assumed
