"""What only the files of `library/` can call."""

import math

from ptxd import types
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.intrinsics.table import Effect, Outcome, Overload, Table
from ptxd_compiler.lowering.emitter import Emitter, failure
from ptxd_compiler.lowering.indices import shape_pattern
from ptxd_compiler.lowering.layout import ArrayValue, Data, size_of
from ptxd_compiler.lowering.memory import address, byte_strides, load, load_element, store, unravel
from ptxd_compiler.lowering.values import BYTES, FALSE, I8, I64, ONE, ZERO, Value, integer
from ptxd_compiler.typesystem.facts import Fact

TABLE = Table()


@TABLE.function("primitives.broadcast")
def broadcast(value: Fact, shape: Fact) -> Outcome:
    """An array as a view of another shape, by NumPy's rules. A number stays as it is."""
    array, ndim = value.type, len(shape.all_items())
    if not isinstance(array, types.Array):
        return Overload(array, lambda b, number, _: number)
    if array.ndim > ndim:
        message = f"a {array.ndim}-d array does not fit into a {ndim}-d one"
        raise Problem(Code.BAD_CONVERSION, message, "index it down to the same number of dimensions")

    def emit(b: Emitter, source: ArrayValue, wanted: Data) -> Data:
        pairs = list(zip(source.shape, wanted[ndim - array.ndim :], strict=True))
        fits = b.all(
            *(b.any(b.compare("eq", own, extent), b.compare("eq", own, ONE)) for own, extent in pairs)
        )
        message = f"shape {shape_pattern(0, array.ndim)} does not fit shape {shape_pattern(array.ndim, ndim)}"
        b.check(fits, "ValueError", failure(message, "make each axis equal, or 1"), *source.shape, *wanted)
        strides = zip(source.shape, byte_strides(b, array, source), strict=True)
        kept = tuple(b.select(b.compare("eq", own, ONE), ZERO, stride) for own, stride in strides)
        return ArrayValue(source.data, wanted, (ZERO,) * (ndim - array.ndim) + kept, source.owner)

    return Overload(array.copy(ndim=ndim, layout="A"), emit)


@TABLE.function("primitives.element")
def element(value: Fact, index: Fact) -> Outcome:
    """An array's element at an index that is in bounds, or a number itself."""
    array = value.type
    if not isinstance(array, types.Array):
        return Overload(array, lambda b, number, _: number)
    return Overload(array.dtype, lambda b, source, indices: load_element(b, array, source, indices))


def _lanes(
    b: Emitter, type: types.Array, array: ArrayValue, group: Value, count: int
) -> list[tuple[Value, int]]:
    """Each one's address and alignment, from which libNVVM makes one wide access."""
    first, size = b.item_at(array.data, b.mul(group, integer(count), exact=True)), size_of(type.dtype)
    return [(b.item_at(first, integer(at)), math.gcd(at, count) * size) for at in range(count)]


@TABLE.function("primitives.load_lanes")
def load_lanes(value: Fact, group: Fact, count: Fact) -> Outcome:
    """A group of elements of a contiguous array whose address is a multiple of a group's size."""
    array = value.type
    assert isinstance(array, types.Array)

    def emit(b: Emitter, source: ArrayValue, number: Value, _: Data) -> Data:
        return tuple(load(b, array.dtype, *each) for each in _lanes(b, array, source, number, count.constant))

    return Overload(types.UniTuple(array.dtype, count.constant), emit, effects=Effect.LOADS_WIDELY)


@TABLE.function("primitives.store_lanes")
def store_lanes(value: Fact, group: Fact, *items: Fact) -> Outcome:
    array = value.type
    assert isinstance(array, types.Array)

    def emit(b: Emitter, target: ArrayValue, number: Value, *stored: Value) -> None:
        for (pointer, alignment), each in zip(
            _lanes(b, array, target, number, len(items)), stored, strict=True
        ):
            store(b, array.dtype, pointer, each, alignment)

    return Overload(types.none, emit, (None, None, *[array.dtype] * len(items)), writes=(0,))


@TABLE.function("primitives.unravel")
def unravel_position(position: Fact, shape: Fact) -> Outcome:
    """The index of the element at a position in C order, which is in bounds."""
    return Overload(shape.type, unravel)


@TABLE.function("primitives.mirrored")
def mirrored(index: Fact, shape: Fact, is_on: Fact) -> Outcome:
    """An index counted from the other end of every axis, if a flag is set."""

    def emit(b: Emitter, indices: Data, extents: Data, flag: Value) -> Data:
        opposite = (
            b.sub(b.sub(extent, ONE), at).within(0, extent.bounds[1])
            for at, extent in zip(indices, extents, strict=True)
        )
        return tuple(b.select(flag, *each) for each in zip(opposite, indices, strict=True))

    return Overload(index.type, emit)


def _number_of(b: Emitter, pointer: Value) -> Value:
    return b.pure(I64, f"ptrtoint {pointer} to i64")


@TABLE.function("primitives.address_of")
def address_of(value: Fact, *index: Fact) -> Outcome:
    """The address of an element, or of the first."""
    array = value.type
    assert isinstance(array, types.Array)
    return Overload(
        types.int64,
        lambda b, source, *at: _number_of(b, address(b, array, source, *at) if at else source.data),
    )


def _span(b: Emitter, type: types.Array, array: ArrayValue) -> tuple[Value, Value]:
    low = high = _number_of(b, array.data)
    for extent, stride in zip(array.shape, byte_strides(b, type, array), strict=True):
        reach = b.mul(b.extreme("max", b.sub(extent, ONE), ZERO), stride)
        low, high = b.add(low, b.extreme("min", reach, ZERO)), b.add(high, b.extreme("max", reach, ZERO))
    return low, b.add(high, integer(size_of(type.dtype)))


@TABLE.function("primitives.may_overlap")
def may_overlap(first: Fact, second: Fact) -> Outcome:
    one, other = first.type, second.type
    if not (isinstance(one, types.Array) and isinstance(other, types.Array)):
        return Fact(types.boolean, False, is_literal=True)

    def emit(b: Emitter, x: ArrayValue, y: ArrayValue) -> Value:
        if x.owner is not None and y.owner is not None and x.owner != y.owner:
            return FALSE
        (x_low, x_high), (y_low, y_high) = _span(b, one, x), _span(b, other, y)
        return b.all(b.compare("lt", x_low, y_high), b.compare("lt", y_low, x_high))

    return Overload(types.boolean, emit)


@TABLE.function("primitives.call_thread")
def call_thread(function: Fact, state: Fact) -> Outcome:
    def emit(b: Emitter, entry: Value, row: ArrayValue) -> None:
        b.do(f"call void {b.pure('void (i64*)*', f'inttoptr {entry} to void (i64*)*').text}({row.data})")

    return Overload(types.none, emit, writes=(1,))


@TABLE.function("primitives.stack_address")
def stack_address() -> Outcome:
    return Overload(types.int64, lambda b: _number_of(b, b.bitcast(b.alloca(I8, 1, 1), BYTES)))
