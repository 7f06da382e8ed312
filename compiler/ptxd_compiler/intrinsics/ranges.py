"""The length of a range, and the leanest loop that walks it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.indices import count_steps
from ptxd_compiler.lowering.layout import Data, register_type
from ptxd_compiler.lowering.values import FALSE, I32, I64, LIMITS, ONE, ZERO, Value, fits, integer
from ptxd_compiler.typesystem.internal import Range


class Walk(NamedTuple):
    """How a `for` loop goes through an iterable, with one integer for its cursor."""

    first: Value
    more: Callable[[Value], Value]
    current: Callable[[Value], Data]
    next: Callable[[Value], Value]


def counted_walk(b: Emitter, length: Value, item: Callable[[Value], Data]) -> Walk:
    last = b.bounds(length)[1]
    return Walk(
        ZERO,
        lambda cursor: b.compare("lt", cursor.within(0, last), length),
        lambda cursor: item(cursor.within(0, last - 1)),
        lambda cursor: b.add(cursor.within(0, last - 1), ONE),
    )


def _widened(b: Emitter, range: Data) -> tuple[Value, Value, Value]:
    start, stop, step = (b.resize(each.within(*b.bounds(each)), I64) for each in range)
    return start, stop, step


def range_length(b: Emitter, type: Range, range: Data) -> Value:
    start, stop, step = _widened(b, range)
    signed = type.item.signed
    backwards = b.is_negative(step) if signed else FALSE
    low, high = b.select(backwards, stop, start), b.select(backwards, start, stop)
    is_empty = b.compare("le", high, low, signed)
    span = b.sub(high, low)
    span = (
        b.extreme("max", span, ZERO)
        if signed and b.bounds(span) != LIMITS[I64]
        else b.select(is_empty, ZERO, span)
    )
    # An unassigned range reads as all zeros.
    count = count_steps(b, span, b.extreme("max", b.absolute(step) if signed else step, ONE, signed=False))
    largest = integer(LIMITS[I64][1])
    return b.extreme("min", count, largest, signed=False).within(0, LIMITS[I64][1])


def range_item(b: Emitter, type: Range, range: Data, position: Value) -> Value:
    start, stop, step = _widened(b, range)
    value = b.add(start, b.mul(position, step))
    (start_low, start_high), (stop_low, stop_high) = b.bounds(start), b.bounds(stop)
    if type.item.signed or min(start_low, stop_low) >= 0:
        low = start_low if b.bounds(step)[0] >= 0 else min(start_low, stop_low + 1)
        value = value.within(low, max(start_high, stop_high - 1))
    return b.resize(value, register_type(type.item))


def _fixed_passes(b: Emitter, start: Value, stop: Value, step: Value) -> int | None:
    """LLVM would not see that every thread makes 16 passes of `range(threadIdx.x, 4096, 256)`."""
    if not (stride := b.constant(step)):
        return None
    counts = {-((begin - end) // stride) for begin in b.bounds(start) for end in b.bounds(stop)}
    return counts.pop() if len(counts) == 1 and 0 < max(counts) <= LIMITS[I32][1] else None


def walk_range(b: Emitter, type: Range, range: Data) -> Walk:
    """The cursor is the value itself, where the direction is known and the last step cannot overflow."""
    start, stop, step = _widened(b, range)
    (start_low, start_high), (stop_low, stop_high), (step_low, step_high) = map(b.bounds, (start, stop, step))
    item = register_type(type.item)
    if (step_low > 0 or step_high < 0) and (type.item.signed or min(start_low, stop_low, step_low) >= 0):
        if step_low > 0:
            values, reach = (
                (start_low, stop_high - 1),
                (start_low, max(start_high, stop_high - 1 + step_high)),
            )
        else:
            values, reach = (stop_low + 1, start_high), (min(start_low, stop_low + 1 + step_low), start_high)
        if start_low != start_high and (passes := _fixed_passes(b, start, stop, step)):
            return counted_walk(b, integer(passes), partial(range_item, b, type, range))
        if fits(reach, I64):
            width = I32 if all(fits(each, I32) for each in (reach, b.bounds(stop), b.bounds(step))) else I64
            start, stop, step = (b.resize(each, width) for each in (start, stop, step))
            return Walk(
                start,
                lambda cursor: b.compare("lt" if step_low > 0 else "gt", cursor.within(*reach), stop),
                lambda cursor: b.resize(cursor.within(*values), item),
                lambda cursor: b.add(cursor.within(*values), step),
            )
        if step_low > 0 and start_low >= 0:
            # Read as unsigned, the sum of two such numbers cannot overflow.
            limit = b.extreme("max", stop, ZERO)
            return Walk(
                start,
                lambda cursor: b.compare("lt", cursor, limit, signed=False),
                lambda cursor: b.resize(cursor.within(*values), item),
                lambda cursor: b.add(cursor, step),
            )
    return counted_walk(
        b, range_length(b, type, range), lambda position: range_item(b, type, range, position)
    )
