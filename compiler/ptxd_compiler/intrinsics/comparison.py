"""Comparisons, `is`, `in` and truth. On literals they give a literal, on which a branch is pruned."""

import enum
import operator
from collections.abc import Callable
from functools import partial

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.attributes import element_type
from ptxd_compiler.intrinsics import times
from ptxd_compiler.intrinsics.checks import bad_operands, describe, hint_for
from ptxd_compiler.intrinsics.table import (
    ArgumentProblem,
    Delegate,
    Outcome,
    Overload,
    Table,
    choose,
    each_of,
)
from ptxd_compiler.lowering.casts import convert, is_signed, truth
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.layout import Data, flatten
from ptxd_compiler.lowering.values import FALSE, I64, TRUE, Value
from ptxd_compiler.typesystem.conversions import COMPLEXES, INTEGERS, REALS, Numeric, like_tuple, without_none
from ptxd_compiler.typesystem.facts import NONE, Fact, wrapped
from ptxd_compiler.typesystem.internal import Flat, Range, Static

TABLE = Table()
Comparer = Callable[[Emitter, Data, Data], Value]

_SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_CASES = each_of((types.boolean, *INTEGERS, *REALS, *COMPLEXES), 2)
_EXACT_IN_FLOAT64 = 1 << 53


def _verdict(holds: object, *operands: Fact) -> Fact:
    return Fact(types.boolean, bool(holds), all(each.is_literal for each in operands))


def _meeting_type(left: Type, right: Type) -> Type:
    chosen = choose(_CASES, Fact(left), Fact(right))
    assert chosen is not None
    return chosen[0]


def _as_compared(value: Fact, other: Fact) -> Type:
    """Under `literals="float32"`, a literal must reach a wider type without being rounded on the way."""
    if (
        value.is_constant
        and isinstance(value.type, types.Float | types.Complex)
        and isinstance(other.type, Numeric)
    ):
        return _meeting_type(value.type, other.type)
    if isinstance(value.type, types.Tuple) and isinstance(other.type, types.Tuple):
        pairs = list(zip(value.all_items(), other.all_items(), strict=False))
        return like_tuple(
            value.type, [*(_as_compared(*each) for each in pairs), *value.type.types[len(pairs) :]]
        )
    return value.type


def _compare(relation: str, a: Fact, b: Fact) -> Outcome:
    params = _as_compared(a, b), _as_compared(b, a)
    emit = comparer(relation, *params)
    if emit is None:
        is_complex = isinstance(a.type, types.Complex) or isinstance(b.type, types.Complex)
        is_enum = isinstance(a.type, types.EnumMember) or isinstance(b.type, types.EnumMember)
        hint = "compare `abs(z)` or `z.real`" if is_complex else "compare its `.value`" if is_enum else None
        raise bad_operands(_SYMBOLS[relation], a, b, hint=hint)
    are_numbers = all(isinstance(each.type, Numeric | types.IntEnumMember) for each in (a, b))
    if a.is_constant and b.is_constant and (are_numbers or a.type == b.type):
        left, right = (getattr(each.type, "dtype", each.type) for each in (a, b))
        if isinstance(left, Numeric) and isinstance(right, Numeric):
            type = _meeting_type(left, right)
            return _verdict(
                getattr(operator, relation)(*(wrapped(each.constant, type) for each in (a, b))), a, b
            )
    if (same := _is_same_static(a.type, b.type)) is not None:
        return _verdict(same == (relation == "eq"), a, b)
    return Overload(types.boolean, emit, params)


def _is_same_static(left: Type, right: Type) -> bool | None:
    """Whether two values are equal, if their types alone decide."""
    if isinstance(left, Static) and isinstance(right, Static):
        if isinstance(left.value, str) and isinstance(right.value, str):
            return left.value == right.value
        return (element_type(left.value) or left) == (element_type(right.value) or right)
    if types.none in (left, right) and not any(isinstance(each, types.Optional) for each in (left, right)):
        return left == right
    return None


def comparer(relation: str, left: Type, right: Type) -> Comparer | None:
    """The code that compares values of two types, or None if they cannot be."""
    is_equality = relation in ("eq", "ne")
    if isinstance(left, Numeric) and isinstance(right, Numeric):
        type = _meeting_type(left, right)
        return (
            None if type in COMPLEXES and not is_equality else partial(_numbers, relation, left, right, type)
        )
    if isinstance(left, types.IntEnumMember):
        return comparer(relation, left.dtype, right)
    if isinstance(right, types.IntEnumMember):
        return comparer(relation, left, right.dtype)
    if isinstance(left, types.Tuple) and isinstance(right, types.Tuple):
        return _tuples(relation, left, right)
    if isinstance(left, types.Optional) or isinstance(right, types.Optional):
        return _optionals(relation, left, right)
    if is_equality and isinstance(left, types.EnumMember) and isinstance(right, types.EnumMember):
        return comparer(relation, left.dtype, right.dtype) if left == right else _always(relation == "ne")
    if is_equality and (same := _is_same_static(left, right)) is not None:
        return _always(same == (relation == "eq"))
    return times.comparer(relation, left, right)


def _always(holds: bool) -> Comparer:
    return lambda b, x, y: TRUE if holds else FALSE


def _numbers(relation: str, left: Type, right: Type, type: Type, b: Emitter, x: Data, y: Data) -> Value:
    if isinstance(left, types.Integer) and isinstance(right, types.Integer) and type == types.float64:
        # A uint64 meets a signed integer as a float. That changes nothing where the other is exact as one.
        low, high = b.bounds(x if left.signed else y)
        if low >= 0 and high < _EXACT_IN_FLOAT64:
            return b.compare(relation, b.resize(x, I64), b.resize(y, I64), signed=False)
    x, y = convert(b, x, left, type), convert(b, y, right, type)
    if isinstance(type, types.Complex):
        is_equal = b.all(*map(partial(b.fcompare, "oeq"), x, y))
        return is_equal if relation == "eq" else b.not_(is_equal)
    if isinstance(type, types.Float):
        return b.fcompare("une" if relation == "ne" else f"o{relation}", x, y)
    return b.compare(relation, x, y, is_signed(type))


def _tuples(relation: str, left: types.Tuple, right: types.Tuple) -> Comparer | None:
    """The first pair of items that differ decides; if none do, the lengths."""
    pairs = [(comparer("eq", *each), comparer(relation, *each)) for each in zip(left, right, strict=False)]
    if not all(map(all, pairs)):
        return None

    def emit(b: Emitter, x: Data, y: Data) -> Value:
        result = TRUE if getattr(operator, relation)(left.count, right.count) else FALSE
        for (equal, related), one, other in reversed(list(zip(pairs, x, y, strict=False))):
            assert equal and related
            result = b.select(equal(b, one, other), result, related(b, one, other))
        return result

    return emit


def _optionals(relation: str, left: Type, right: Type) -> Comparer | None:
    """None equals only None, and has no order."""
    inner = without_none(left), without_none(right)
    if (contents := comparer(relation, *inner)) is None:
        return None

    def emit(b: Emitter, x: Data, y: Data) -> Value:
        if relation not in ("eq", "ne"):
            return contents(b, convert(b, x, left, inner[0]), convert(b, y, right, inner[1]))
        (has_x, x), (has_y, y) = _opened(left, x), _opened(right, y)
        return b.select(b.all(has_x, has_y), contents(b, x, y), b.compare(relation, has_x, has_y))

    return emit


def _opened(type: Type, value: Data) -> tuple[Value, Data]:
    if isinstance(type, types.Optional):
        return value[0], value[1]
    return FALSE if type == types.none else TRUE, value


for _relation in _SYMBOLS:
    TABLE.function(f"operator.{_relation}", raw=True, mixes=True)(partial(_compare, _relation))


def _identity(relation: str, a: Fact, b: Fact) -> Outcome:
    """Numbers have no identity here, so `is` compares their types and then their values."""
    left, right = without_none(a.type), without_none(b.type)
    if NONE.type in (left, right) or isinstance(left, Static) or (left == right and not _is_reference(left)):
        return _compare(relation, a, b)
    if not (_is_reference(left) and a.type == b.type):
        return Fact(types.boolean, relation == "ne")

    def emit(b: Emitter, x: Data, y: Data) -> Value:
        leaves = zip(flatten(x), flatten(y), strict=True)
        is_same = b.all(*(b.pure("i1", f"icmp eq {one}, {other.text}") for one, other in leaves))
        return is_same if relation == "eq" else b.not_(is_same)

    return Overload(types.boolean, emit)


def _is_reference(type: Type) -> bool:
    return isinstance(type, types.Array | types.Record)


TABLE.function("operator.is_", raw=True)(partial(_identity, "eq"))
TABLE.function("operator.is_not", raw=True)(partial(_identity, "ne"))


@TABLE.function("operator.contains", raw=True)
def contains(a: Fact, b: Fact) -> Outcome:
    if isinstance(a.type, types.Array | Flat):
        return Delegate("reductions.contains")
    if isinstance(a.type, Range):
        return Delegate("reductions.range_contains")
    if isinstance(a.static, str) and isinstance(b.static, str):
        return Fact(types.boolean, b.static in a.static)
    if not isinstance(a.type, types.Tuple):
        message = f"`in` searches a tuple, an array or a range, but this is {describe(a.type)}"
        raise ArgumentProblem(a, Code.NOT_ITERABLE, message, "write the candidates as a tuple: `x in (1, 2)`")
    compared = [_as_compared(each, b) for each in a.all_items()]
    tests = []
    for item in compared:
        if (test := comparer("eq", item, b.type)) is None:
            raise bad_operands("in", b, Fact(item))
        tests.append(test)

    def emit(b: Emitter, items: Data, x: Data) -> Value:
        return b.any(*(test(b, item, x) for test, item in zip(tests, items, strict=True)))

    return Overload(types.boolean, emit, (like_tuple(a.type, compared),))


def _truth(type: Type, b: Emitter, value: Data) -> Value:
    if isinstance(type, types.Optional):
        return b.all(value[0], _truth(type.type, b, value[1]))
    if isinstance(type, types.EnumMember) and issubclass(type.instance_class, int | enum.Flag):
        return truth(b, value, type.dtype)
    if isinstance(type, Numeric | types.NPTimedelta):
        return truth(b, value, type)
    return FALSE if type == types.Tuple(()) else TRUE


@TABLE.function("builtins.bool", "operator.truth", raw=True)
def to_boolean(x: Fact = NONE) -> Outcome:
    type = without_none(x.type)
    if isinstance(type, types.NoneType) or isinstance(x.static, str):
        return _verdict(x.constant, x)
    if not isinstance(type, Numeric | types.NPTimedelta | types.EnumMember | types.Tuple):
        hint = (
            "test one element, `len(a)`, `a.any()` or `a is None`" if isinstance(type, types.Array) else None
        )
        raise Problem(
            Code.BAD_CONVERSION,
            f"{describe(type)} is neither true nor false",
            hint or hint_for(type, "compare it with something"),
        )
    if x.is_constant and isinstance(type, Numeric | types.IntEnumMember):
        return _verdict(x.constant, x)
    return Overload(types.boolean, partial(_truth, x.type))


@TABLE.function("operator.not_", raw=True)
def negation(a: Fact) -> Outcome:
    outcome = to_boolean(a)
    if isinstance(outcome, Fact):
        return _verdict(not outcome.constant, outcome)
    return Overload(types.boolean, lambda b, value: b.not_(_truth(a.type, b, value)))
