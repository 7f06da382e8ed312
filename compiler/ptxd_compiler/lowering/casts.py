"""Converts a value to another type, wherever `typesystem.conversions` says that it can be."""

import numpy as np

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.lowering.constants import constant, zeros
from ptxd_compiler.lowering.emitter import Emitter, failure
from ptxd_compiler.lowering.layout import Data, register_type
from ptxd_compiler.lowering.memory import byte_strides
from ptxd_compiler.lowering.values import (
    BITS,
    F32,
    F64,
    I1,
    I16,
    I32,
    I64,
    LIMITS,
    TRUE,
    Value,
    fits,
    integer,
    zero,
)
from ptxd_compiler.typesystem.internal import UNASSIGNED, members

NOT_A_TIME = integer(LIMITS[I64][0])


def convert(b: Emitter, value: Data, source: Type, target: Type) -> Data:
    if source is target or source == target:
        return value
    match source, target:
        case (types.Boolean() | types.Number(), types.Boolean() | types.Number()):
            return _number(b, value, source, target)
        case _ if source is UNASSIGNED or isinstance(source, types.NoneType):
            return zeros(b, target)
        case (types.Optional(), types.Optional()):
            return value[0], convert(b, value[1], source.type, target.type)
        case (_, types.Optional()):
            return TRUE, convert(b, value, source, target.type)
        case (types.Optional(), _):
            b.check(value[0], "TypeError", failure("this value is None", "test it with `is None` first"))
            return convert(b, value[1], source.type, target)
        case (types.EnumMember(), _):
            return convert(b, value, source.dtype, target)
        case (types.Array(), types.Array()):
            return value._replace(strides=byte_strides(b, source, value) if target.layout == "A" else ())
        case (types.Record(), types.Record()):
            return value
        case (types.NPDatetime() | types.NPTimedelta(), types.NPDatetime() | types.NPTimedelta()):
            return _time(b, value, source, target.unit)
    pairs = zip(value, members(source), members(target), strict=True)
    return tuple(convert(b, *each) for each in pairs)


def is_signed(type: Type) -> bool:
    return not isinstance(type, types.Boolean) and getattr(type, "signed", True)


def _number(b: Emitter, value: Data, source: types.Scalar, target: types.Scalar) -> Data:
    if isinstance(target, types.Boolean):
        return truth(b, value, source)
    if isinstance(target, types.Complex):
        part = target.underlying_float
        if isinstance(source, types.Complex):
            return tuple(convert(b, each, source.underlying_float, part) for each in value)
        return convert(b, value, source, part), zero(register_type(part))
    if source == types.float16:
        return convert(b, b.libdevice("half2float", value, result=F32), types.float32, target)
    if isinstance(source, types.Float):
        return (
            to_integer(b, value, target) if isinstance(target, types.Integer) else _resize(b, value, target)
        )
    if isinstance(target, types.Integer):
        return b.resize(value, register_type(target), is_signed(source))
    return _from_integer(b, value, source, target)


def truth(b: Emitter, value: Data, type: Type) -> Value:
    if isinstance(value, Value) and value.type == I1:
        return value
    if isinstance(type, types.Complex):
        return b.any(*(truth(b, each, type.underlying_float) for each in value))
    if type == types.float16:
        value = b.bitwise("and", value, integer(0x7FFF, I16))
    elif isinstance(type, types.Float):
        return b.fcompare("une", value, zero(value.type))
    return b.compare("ne", value, zero(value.type))


def to_integer(b: Emitter, value: Value, target: types.Integer, rounding: str = "rz") -> Value:
    """A float32 or float64 as an integer. LLVM's own cast is undefined out of range; this one saturates."""
    width, name = (I64, "ll") if target.bitwidth == 64 else (I32, "int")
    wide = b.libdevice(f"{value.type}2{'' if target.signed else 'u'}{name}_{rounding}", value, result=width)
    return b.resize(wide, register_type(target))


def _resize(b: Emitter, value: Value, target: types.Scalar) -> Value:
    if target == types.float16:
        if value.type == F64:
            return b.target.double_to_half(b, value)
        return b.libdevice("float2half_rn", value, result=I16)
    if value.type == F32:
        return b.pure(F64, f"fpext {b.flushed(value)} to {F64}")
    return b.flushed(b.pure(F32, f"fptrunc {value} to {F32}"))


def _from_integer(b: Emitter, value: Value, source: types.Scalar, target: types.Scalar) -> Data:
    low, high = b.bounds(value)
    signed = is_signed(source)
    # Python would round a larger one to float64 first.
    if low == high and (signed or low >= 0) and abs(low) <= 1 << 53:
        return constant(b, target, low)
    if target == types.float16:
        # Every integer that float32 rounds is beyond float16's range, so this rounds only once.
        return _resize(b, _from_integer(b, value, source, types.float32), target)
    if BITS[value.type] == 64 and fits((low, high), I32) and (signed or low >= 0):
        value = b.resize(value, I32)
    type = register_type(target)
    return b.pure(type, f"{'sitofp' if signed else 'uitofp'} {value} to {type}")


def _time(b: Emitter, value: Value, source: types.NPDatetime | types.NPTimedelta, unit: str) -> Value:
    """To a unit that is at least as fine."""
    count, current = value, source.unit
    if not current or not unit:
        return value
    if current in ("Y", "M") and unit not in ("Y", "M"):
        count, current = _days_to_month(b, b.mul(count, integer(12 if current == "Y" else 1))), "D"
    if current == "D" and unit == "W":
        count = floor_divide(b, count, 7)
    else:
        count = b.mul(count, integer(int(np.timedelta64(1, current) // np.timedelta64(1, unit))))  # type: ignore[call-overload]
    return b.select(b.compare("eq", value, NOT_A_TIME), NOT_A_TIME, count)


def floor_divide(b: Emitter, value: Value, divisor: int) -> Value:
    quotient, remainder = b.divide(value, integer(divisor), signed=True)
    return b.sub(quotient, b.resize(b.is_negative(remainder), I64))


def _days_to_month(b: Emitter, months: Value) -> Value:
    """Both count from January 1970. Years here start in March, so that a leap day comes last."""
    since_year_zero = b.add(months, integer(1970 * 12 - 2))
    year = floor_divide(b, since_year_zero, 12)
    month = b.sub(since_year_zero, b.mul(year, integer(12)))
    leap_days = b.add(b.sub(floor_divide(b, year, 4), floor_divide(b, year, 100)), floor_divide(b, year, 400))
    day_of_year = floor_divide(b, b.add(b.mul(month, integer(153)), integer(2)), 5)
    return b.sub(b.add(b.add(b.mul(year, integer(365)), leap_days), day_of_year), integer(719468))
