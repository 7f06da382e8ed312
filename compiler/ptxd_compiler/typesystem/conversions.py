"""Which types convert to which, how overloads are ranked, and what a join of two types is."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.typesystem.internal import Bundle, MisalignedRecord, Range

INTEGERS = tuple(types.Integer(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64))
WIDE_INTEGERS = (types.int64, types.uint64)
REALS = (types.float32, types.float64)
COMPLEXES = (types.complex64, types.complex128)
Numeric = types.Boolean | types.Number


class Conversion(IntEnum):
    EXACT = 0
    # To a wider type of the same kind.
    PROMOTE = 1
    SAFE = 2
    UNSAFE = 3


def conversion(source: Type, target: Type) -> Conversion | None:
    """How a value of one type becomes another, or None if it cannot."""
    if source == target:
        return Conversion.EXACT
    match source, target:
        case (types.Boolean() | types.Number(), types.Boolean() | types.Number()):
            return _numeric_conversion(source, target)
        case (types.NoneType(), types.Optional()):
            return Conversion.PROMOTE
        case (types.Optional(), types.Optional()):
            return conversion(source.type, target.type)
        case (_, types.Optional()):
            return _worst([conversion(source, target.type), Conversion.PROMOTE])
        case (types.Optional(), _):
            return _worst([conversion(source.type, target), Conversion.UNSAFE])
        case (types.IntEnumMember(), types.Number() | types.Boolean()):
            return _worst([conversion(source.dtype, target), Conversion.SAFE])
        case (types.Array(), types.Array()):
            fits = (
                (source.dtype, source.ndim) == (target.dtype, target.ndim)
                and target.layout in ("A", source.layout)
                and source.mutable >= target.mutable
                and source.aligned >= target.aligned
            )
            return Conversion.SAFE if fits else None
        case (types.Tuple(), types.Tuple()) if _same_shape(source, target):
            return _worst(map(conversion, source.types, target.types))
        case (Range(), Range()):
            return conversion(source.item, target.item)
        case (types.Record(), MisalignedRecord()) if source.numpy_dtype == target.numpy_dtype:
            return Conversion.SAFE
        case (types.NPTimedelta(), types.NPTimedelta()) | (types.NPDatetime(), types.NPDatetime()):
            return Conversion.SAFE if unify(source, target) == target else None
    return None


def _worst(conversions: Iterable[Conversion | None]) -> Conversion | None:
    listed = list(conversions)
    return None if None in listed else max(filter(None, listed), default=Conversion.EXACT)


def _same_shape(first: types.Tuple, second: types.Tuple) -> bool:
    return first.count == second.count and getattr(first, "fields", None) == getattr(second, "fields", None)


@cache
def _numeric_conversion(source: types.Scalar, target: types.Scalar) -> Conversion | None:
    if isinstance(source, types.Complex) and not isinstance(target, types.Complex):
        return None
    # NumPy takes uint8 to float16 and uint16 to float32 as safe; Numba goes through the next signed type.
    through = source
    if source in (types.uint8, types.uint16) and not isinstance(target, types.Integer):
        through = types.Integer(f"int{2 * source.bitwidth}")
    if not np.can_cast(through.numpy_dtype, target.numpy_dtype):
        return Conversion.UNSAFE
    return Conversion.PROMOTE if source.numpy_dtype.kind == target.numpy_dtype.kind else Conversion.SAFE


def best_match(given: Sequence[Type], cases: Sequence[Sequence[Type]]) -> int | None:
    """The case that needs the fewest unsafe conversions, then safe ones, then promotions; the first wins."""
    ranked = []
    for index, case in enumerate(cases):
        needed = list(map(conversion, given, case))
        if len(given) == len(case) and None not in needed:
            kinds = (Conversion.UNSAFE, Conversion.SAFE, Conversion.PROMOTE)
            ranked.append((*map(needed.count, kinds), index))
    return min(ranked)[-1] if ranked else None


def unify(first: Type, second: Type) -> Type | None:
    """The type of a variable that holds either, or None if there is none."""
    if first == second:
        return first
    match first, second:
        case (types.Boolean() | types.Number(), types.Boolean() | types.Number()):
            return _promote(first, second)
        case (types.NoneType(), other) | (other, types.NoneType()):
            return other if isinstance(other, types.Optional) else types.Optional(other)
        case (types.Optional(), other) | (other, types.Optional()):
            inner = unify(without_none(first), without_none(second))
            return inner and types.Optional(inner)
        case (types.IntEnumMember() as member, types.Number() as other) | (
            types.Number() as other,
            types.IntEnumMember() as member,
        ):
            return unify(member.dtype, other)
        case (types.Array(), types.Array()) if (first.dtype, first.ndim) == (second.dtype, second.ndim):
            layout = first.layout if first.layout == second.layout else "A"
            readonly = not (first.mutable and second.mutable)
            return types.Array(first.dtype, first.ndim, layout, readonly, first.aligned and second.aligned)
        case (types.Tuple(), types.Tuple()) if _same_shape(first, second):
            items = [each for each in map(unify, first.types, second.types) if each is not None]
            return like_tuple(first, items) if len(items) == first.count else None
        case (Range(), Range()):
            return Range(types.int64)
        case (Bundle(), Bundle()) if type(first) is type(second) and len(first.types) == len(second.types):
            items = [each for each in map(unify, first.types, second.types) if each is not None]
            return first.widened(second, items) if len(items) == len(first.types) else None
        case (types.NPTimedelta(), types.NPTimedelta()) | (types.NPDatetime(), types.NPDatetime()):
            assert isinstance(first, types.Scalar) and isinstance(second, types.Scalar)
            return common_time_type(first, second)
    return None


def without_none(type: Type) -> Type:
    """What an optional holds when it is not None; any other type as it is."""
    return type.type if isinstance(type, types.Optional) else type


@cache
def _promote(first: types.Scalar, second: types.Scalar) -> Type:
    return types.from_dtype(np.promote_types(first.numpy_dtype, second.numpy_dtype))


def common_time_type(first: types.Scalar, second: types.Scalar) -> Type | None:
    """The finer of two units. None for months against days as lengths of time, which have no ratio."""
    try:
        return _promote(first, second)
    except (TypeError, OverflowError):
        return None


def unify_all(listed: Sequence[Type]) -> Type | None:
    """One type for several values at once, as `min` needs. Narrow ones go first, as in Numba."""
    ordered = sorted(listed, key=lambda each: getattr(each, "bitwidth", 0))
    result: Type | None = ordered[0]
    for each in ordered[1:]:
        result = result and unify(result, each)
    return result


def like_tuple(model: types.Tuple, items: Iterable[Type]) -> types.Tuple:
    if isinstance(model, types.NamedTuple):
        return types.NamedTuple(items, model.instance_class)
    return types.Tuple(items)


def complex_of(real: Type) -> types.Complex:
    return types.complex64 if real == types.float32 else types.complex128
