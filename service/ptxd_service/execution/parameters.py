"""Checks a launch's arguments and packs them. Code on the CPU is memory-safe only because of these checks."""

import enum
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ptxd import types
from ptxd.types._tagged import type_from_json
from ptxd_compiler.artifact import Launch, Param
from ptxd_compiler.errors import did_you_mean
from ptxd_service.execution.views import View
from ptxd_service.problems import bad_argument

_LAYOUT_FIXES = {"C": "np.ascontiguousarray", "F": "np.asfortranarray"}


def check_names(expected: Sequence[str], given: Collection[str]) -> None:
    """Refuse arguments that are not exactly the kernel's parameters."""
    missing = [name for name in expected if name not in given]
    takes = "the kernel takes " + (", ".join(f"`{name}`" for name in expected) or "no arguments")
    for name in given:
        if name not in expected:
            raise bad_argument(name, "is not a parameter of the kernel", did_you_mean(name, missing) or takes)
    if missing:
        raise bad_argument(missing[0], "is missing", takes)


def pack_parameters(launch: Launch, args: Mapping[str, object]) -> bytes:
    """The parameter block. Arrays and records are `View`s; numbers are cast as Numba casts them."""
    check_names([each.name for each in launch.arguments], args)
    for argument in launch.arguments:
        _check(argument.name, args[argument.name], type_from_json(argument.type), launch.max_extent)
        if argument.written and isinstance(view := args[argument.name], View) and not view.writable:
            raise bad_argument(argument.name, "is read-only, but the kernel may write to it", "pass a copy")
    block = bytearray(launch.params_size)
    for param in launch.params:
        value: Any = args[param.argument]
        for index in param.path:
            value = None if value is None else value[index]
        # An absent optional stays all zeros: not present, and an array with no elements.
        if value is not None:
            block[param.offset : param.offset + param.size] = _encode(param, value)
    return bytes(block)


def _check(name: str, value: object, expected: types.Type, max_extent: int) -> None:
    match expected, value:
        case types.NoneType() | types.Optional(), None:
            pass
        case types.Optional(type=inner), _:
            _check(name, value, inner, max_extent)
        case types.Tuple(types=item_types), tuple() as items if len(items) == len(item_types):
            for index, (item, item_type) in enumerate(zip(items, item_types, strict=True)):
                _check(f"{name}[{index}]", item, item_type, max_extent)
        case types.Array() as array, View() as view:
            check_view(name, view, array, max_extent)
        case types.Record() as record, View(shape=()) as view:
            check_view(name, view, types.Array(record, 0, "C"), max_extent)
        case types.EnumMember(dtype=inner), enum.Enum() as member:
            _check(name, member.value, inner, max_extent)
        case types.EnumMember(dtype=inner), _:
            _check(name, value, inner, max_extent)
        case types.Scalar() as scalar, _ if _casts_to(value, scalar):
            pass
        case _:
            raise bad_argument(name, f"is {_describe(value)}, but the kernel takes {expected}")


def _casts_to(value: object, scalar: types.Scalar) -> bool:
    if not isinstance(value, int | float | complex | np.generic):
        return False
    kind, wanted = np.asarray(value).dtype.kind, scalar.numpy_dtype.kind
    return kind == wanted or (kind in "biuf" and wanted in "biufc")


def array_types(launch: Launch) -> dict[int, types.Array]:
    """By the number of each parameter that is an address. A record counts as an array with no axes."""
    argument_types = {each.name: type_from_json(each.type) for each in launch.arguments}
    return {
        number: _array_at(argument_types[param.argument], param.path)
        for number, param in enumerate(launch.params)
        if param.role == "data"
    }


def _array_at(type: types.Type, path: Sequence[int]) -> types.Array:
    match type:
        case types.Optional(type=inner):
            return _array_at(inner, path)
        case types.Tuple(types=items):
            return _array_at(items[path[0]], path[1:])
        case types.Record():
            return types.Array(type, 0, "C")
    assert isinstance(type, types.Array)
    return type


def check_view(name: str, view: View, expected: types.Array, max_extent: int) -> None:
    if not view.is_within_allocation():
        raise bad_argument(name, "reaches outside its allocation")
    if view.dtype != expected.dtype.numpy_dtype or len(view.shape) != expected.ndim:
        hint = "convert the array, or change the signature"
        raise bad_argument(name, f"is {_describe(view)}, but the kernel takes {expected}", hint)
    if not view.has_layout(expected.layout):
        hint = f"copy it with `{_LAYOUT_FIXES[expected.layout]}`, or write `:` for `::1` in the signature"
        raise bad_argument(name, f"has strides {view.strides}, but the kernel takes {expected}", hint)
    if math.prod(extent for extent in view.shape if extent) > max_extent:
        raise bad_argument(name, f"has shape {view.shape}, and {max_extent} elements is the most")


def check_alignment(param: Param, view: View) -> None:
    if param.alignment and not view.is_aligned(param.alignment):
        reason = f"must have an address and strides that are multiples of {param.alignment} bytes"
        raise bad_argument(param.argument, reason, "pass a contiguous copy")


def _encode(param: Param, value: Any) -> bytes:
    match param.role:
        case "present":
            number = 1
        case "data":
            check_alignment(param, value)
            number = value.address
        case "shape":
            number = value.shape[param.axis]
        case "stride":
            number = value.strides[param.axis]
        case "value":
            with np.errstate(all="ignore"):
                plain = value.value if isinstance(value, enum.Enum) else value
                return np.asarray(plain).astype(param.type).tobytes()
    return number.to_bytes(param.size, "little", signed=param.role == "stride")


def _describe(value: object) -> str:
    if isinstance(value, View):
        return f"a {len(value.shape)}-d array of {value.dtype}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    return "None" if value is None else f"of type {type(value).__name__}"
