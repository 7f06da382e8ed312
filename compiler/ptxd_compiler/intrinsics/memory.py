"""Shared, local and constant arrays, and loads and stores with cache hints."""

import math
from functools import partial

from ptxd import types
from ptxd.types._model import MAX_DIMENSIONS
from ptxd_compiler.artifact import MAX_EXTENT
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.intrinsics.checks import (
    bad_argument,
    expect,
    expect_constant,
    expect_convertible,
    expect_dtype,
    expect_integers,
    expect_writable,
)
from ptxd_compiler.intrinsics.subscripts import Subscript
from ptxd_compiler.intrinsics.table import ArgumentProblem, Effect, Outcome, Overload, Table
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.layout import ArrayValue, Data, alignment_of, memory_type, size_of
from ptxd_compiler.lowering.values import I64, Value, integer
from ptxd_compiler.request import VECTOR_BYTES
from ptxd_compiler.typesystem.facts import NONE, Fact

TABLE = Table()
_WORD_BYTES = 8


def _declared(space: str, shape: Fact, dtype: Fact, alignment: Fact) -> tuple[types.Array, list[int], int]:
    function = f"cuda.{space}.array"
    items = shape.all_items() if isinstance(shape.type, types.Tuple) else [shape]
    expect_integers(function, *items)
    hint = "use a module-level constant for the largest size"
    hint += ", or shape 0 and give the size in bytes at the launch" * (space == "shared")
    # Only a tuple that is written out has a place in the source for each item.
    for each in items if shape.items else [shape]:
        expect_constant(each, f"the shape of a {space} array", hint)
    extents = [int(each.constant) for each in items]
    if (
        min(extents, default=0) < 0
        or len(extents) > MAX_DIMENSIONS
        or math.prod(filter(None, extents)) > MAX_EXTENT
    ):
        message = f"{tuple(extents)} is not a possible shape"
        raise ArgumentProblem(shape, Code.BAD_ARGUMENT, message, "give each axis a length of 0 or more")
    element = expect_dtype(function, dtype)
    asked = 1
    if alignment.type != types.none:
        expect_integers(function, alignment)
        asked = expect_constant(alignment, "an alignment", "write a power of two")
        if asked not in (1 << power for power in range(3, 11)):
            raise bad_argument(function, alignment, "a power of two from 8 to 1024", "write `alignment=16`")
    return types.Array(element, len(extents), "C"), extents, max(asked, alignment_of(element))


@TABLE.function("cuda.shared.array")
def shared_array(shape: Fact, dtype: Fact, alignment: Fact = NONE) -> Outcome:
    array, extents, aligned_to = _declared("shared", shape, dtype, alignment)
    pointer, item_size = f"{memory_type(array.dtype)}*", size_of(array.dtype)
    size = math.prod(extents) * item_size

    def static(b: Emitter, *_: Data) -> Data:
        # Aligning further lets neighbouring accesses merge, and at this size wastes nothing.
        placed = b.module.shared_array(b.frame.place, size, max(aligned_to, math.gcd(size, VECTOR_BYTES)))
        return ArrayValue(
            b.bitcast(b.target.static_shared(b, placed), pointer), tuple(map(integer, extents)), (), placed
        )

    def dynamic(b: Emitter, *_: Data) -> Data:
        data, size = b.target.dynamic_shared(b, aligned_to)
        if (known := b.module.facts.geometry[6]) is not None:
            size = integer(known, size.type)
        length = b.divide(size.within(0, 1 << 30), integer(max(item_size, 1), size.type))[0]
        return ArrayValue(b.bitcast(data, pointer), (b.resize(length, I64),), (), "dynamic")

    if size == 0 and extents != [0]:
        message = "a shared array cannot be empty, and a dynamic one has the shape 0"
        raise ArgumentProblem(
            shape, Code.BAD_ARGUMENT, message, "write `cuda.shared.array(0, dtype)`, then reshape it"
        )
    return Overload(array, static if size else dynamic)


@TABLE.function("cuda.local.array")
def local_array(shape: Fact, dtype: Fact, alignment: Fact = NONE) -> Outcome:
    array, extents, aligned_to = _declared("local", shape, dtype, alignment)
    count = max(math.prod(extents), 1)
    size = count * size_of(array.dtype)
    # So that it can be viewed as any type that divides its size.
    aligned_to = max(aligned_to, math.gcd(size, _WORD_BYTES))

    def emit(b: Emitter, *_: Data) -> Data:
        b.module.reserve_local(size)
        data = b.target.local(b, memory_type(array.dtype), count, size, aligned_to)
        return ArrayValue(data, tuple(map(integer, extents)), (), data.text)

    return Overload(array, emit, effects=Effect.ALLOCATES_LOCAL)


@TABLE.function("cuda.const.array_like")
def constant_array(ary: Fact) -> Outcome:
    """Every global array is in constant memory already, as far as it fits."""
    expect("cuda.const.array_like", ary, types.Array, "an array")
    expect_constant(
        ary, "the array of `cuda.const.array_like`", "pass a NumPy array that is defined at module level"
    )
    return ary


def one_element(function: str, array: Fact, index: Fact) -> Subscript:
    """The subscript of an operation that works on the memory of one element."""
    type = expect(function, array, types.Array, "an array, and then an index")
    subscript = Subscript(type, index)
    if not subscript.is_element:
        message = f"`{function}` needs an integer index for each of the array's {type.ndim} axes"
        raise ArgumentProblem(index, Code.BAD_INDEX, message, "pass them as a tuple, as in `(i, j)`")
    if not type.aligned:
        raise Problem(
            Code.BAD_ARGUMENT, f"`{function}` needs aligned elements", "make the dtype with `align=True`"
        )
    return subscript


def _hinted(hint: str, array: Fact, index: Fact) -> Subscript:
    subscript = one_element(f"cuda.{hint}", array, index)
    if not isinstance(subscript.array.dtype, types.Integer | types.Float):
        raise bad_argument(
            f"cuda.{hint}", array, "an array of integers or floats", "index the array as usual"
        )
    return subscript


def _hinted_load(hint: str, array: Fact, i: Fact) -> Outcome:
    subscript = _hinted(hint, array, i)

    def emit(b: Emitter, value: ArrayValue, index: Data) -> Value:
        return b.target.hinted_load(b, hint[2:], subscript.element(b, value, index))

    effects = Effect.POLLS if hint in ("ldcv", "ldcg") else Effect.NONE
    return Overload(subscript.array.dtype, emit, (None, subscript.index_type), effects=effects)


def _hinted_store(hint: str, array: Fact, i: Fact, value: Fact) -> Outcome:
    subscript = _hinted(hint, array, i)
    expect_writable(array)
    expect_convertible(value, subscript.array.dtype, "this array")

    def emit(b: Emitter, target: ArrayValue, index: Data, stored: Value) -> None:
        b.target.hinted_store(b, hint[2:], subscript.element(b, target, index), stored)

    return Overload(types.none, emit, (None, subscript.index_type, subscript.array.dtype), writes=(0,))


for _hint in ("ldca", "ldcg", "ldcs", "ldlu", "ldcv"):
    TABLE.function(f"cuda.{_hint}")(partial(_hinted_load, _hint))
for _hint in ("stcg", "stcs", "stwb", "stwt"):
    TABLE.function(f"cuda.{_hint}")(partial(_hinted_store, _hint))
