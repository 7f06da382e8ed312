"""Values that are known while compiling, as LLVM constants."""

from typing import Any

import numpy as np

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.layout import (
    ArrayValue,
    Data,
    leaf_types,
    memory_type,
    register_type,
    size_of,
    unflatten,
)
from ptxd_compiler.lowering.values import FALSE, I16, Value, integer, real, zero
from ptxd_compiler.typesystem.facts import wrapped
from ptxd_compiler.typesystem.internal import members

_ALIGNMENT = 16


def constant(b: Emitter, type: Type, value: Any) -> Data:
    """`value` is a `Fact`'s constant."""
    match type:
        case types.Float():
            rounded = wrapped(value, type)
            if type.bitwidth == 16:
                return integer(int(np.float16(rounded).view(np.uint16)), I16)
            return real(rounded, register_type(type))
        case types.Complex():
            part = type.underlying_float
            return constant(b, part, value.real), constant(b, part, value.imag)
        case types.Scalar():
            return integer(int(value), register_type(type))
        case types.EnumMember():
            return constant(b, type.dtype, value)
        case types.Array():
            data = b.bitcast(constant_bytes(b, value.tobytes(type.layout)), f"{memory_type(type.dtype)}*")
            return ArrayValue(data, tuple(map(integer, value.shape)), owner="constant")
        case types.Record():
            return constant_bytes(b, value.tobytes())
    return tuple(constant(b, each, value[index]) for index, each in enumerate(members(type)))


def constant_bytes(b: Emitter, content: bytes) -> Value:
    if content not in b.module.data:
        content = content or b"\0"
        space = b.target.constant_space(len(content) + -len(content) % _ALIGNMENT)
        b.module.data.setdefault(content, b.module.constant(content, space, _ALIGNMENT))
    return b.module.data[content]


def c_string(b: Emitter, text: str) -> Value:
    content = text.encode(errors="replace") + b"\0"
    if (text,) not in b.module.data:
        b.module.data[text,] = b.module.constant(content, b.target.global_space, 1)
    return b.module.data[text,]


def zeros(b: Emitter, type: Type) -> Data:
    """What an unassigned variable holds. An array is empty; a record, which cannot be, has spare memory."""
    if isinstance(type, types.Record):
        return _spare(b, type.size)
    if isinstance(type, types.Array) and type.ndim == 0:
        return ArrayValue(b.bitcast(_spare(b, size_of(type.dtype)), f"{memory_type(type.dtype)}*"), ())
    if isinstance(type, types.Optional):
        return FALSE, zeros(b, type.type)
    if members(type):
        return tuple(zeros(b, each) for each in members(type))
    return unflatten(type, map(zero, leaf_types(type)))


def _spare(b: Emitter, size: int) -> Value:
    space, type = b.target.global_space, f"[{max(size, 1)} x i8]"
    return b.module.variable(f"spare${size}", "internal global", space, type, "zeroinitializer", _ALIGNMENT)
