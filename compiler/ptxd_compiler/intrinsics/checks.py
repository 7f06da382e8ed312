"""Checks on arguments that many rules share, with their messages."""

from typing import Any, TypeVar

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.attributes import element_type
from ptxd_compiler.frontend.values import External, PyFunction
from ptxd_compiler.intrinsics.table import ArgumentProblem, Cases, choose
from ptxd_compiler.typesystem.conversions import conversion, without_none
from ptxd_compiler.typesystem.facts import Fact
from ptxd_compiler.typesystem.internal import BoundMethod, Closure, Static

_Type = TypeVar("_Type", bound=Type)
TO_INTEGER = "convert it with `int(...)`"


def describe(type: Type) -> str:
    """A type as the end of "but this is …"."""
    if isinstance(type, types.NoneType):
        return "None"
    if isinstance(type, types.Array):
        return f"an array ({type})"
    if isinstance(type, types.Tuple):
        return f"a tuple ({', '.join(map(str, type.types))})"
    return "a record" if isinstance(type, types.Record) else str(type)


def hint_for(type: Type, otherwise: str) -> str:
    """The usual reason for a value of this type to be where a number should."""
    if isinstance(type, types.Array):
        return "kernels work on one element at a time: index the array, as in `a[i]`"
    if isinstance(type, types.Tuple):
        return "unpack the tuple, or index it"
    if isinstance(type, types.NoneType):
        return "a function with no `return` gives None; return the value on every path"
    if isinstance(type, Static) and str(type).strip("`").endswith(("Idx", "Dim")):
        return f"name an axis, as in `{str(type).strip('`')}.x`"
    value = type.value if isinstance(type, Static) else None
    if isinstance(value, str):
        return "a kernel can only print text; use a number, or an `IntEnum` for a choice"
    if isinstance(type, BoundMethod | Closure) or isinstance(value, PyFunction | External):
        return "call it, with parentheses"
    return otherwise


def bad_argument(function: str, argument: Fact, wanted: str, hint: str | None = None) -> Problem:
    message = f"`{function}` needs {wanted}, but this is {describe(argument.type)}"
    return ArgumentProblem(
        argument, Code.BAD_ARGUMENT, message, hint or hint_for(argument.type, f"pass {wanted}")
    )


def expect(function: str, argument: Fact, kind: type[_Type], wanted: str) -> _Type:
    if not isinstance(argument.type, kind):
        raise bad_argument(function, argument, wanted, None if kind is not types.Array else f"pass {wanted}")
    return argument.type


def expect_integers(function: str, *arguments: Fact) -> None:
    for each in arguments:
        if not isinstance(each.type, types.Integer | types.Boolean):
            hint = TO_INTEGER if isinstance(each.type, types.Float) else None
            raise bad_argument(function, each, "an integer", hint)


def expect_case(function: str, cases: Cases, *arguments: Fact) -> tuple[Type, ...]:
    """The best of a numeric function's cases."""
    if chosen := choose(cases, *arguments):
        return chosen
    culprit = next(
        argument
        for at, argument in enumerate(arguments)
        if not isinstance(argument.type, types.Scalar) or conversion(argument.type, cases[-1][at]) is None
    )
    if isinstance(culprit.type, types.Complex):
        raise bad_argument(function, culprit, "a real number", "use `cmath`, `abs(z)`, `z.real` or `z.imag`")
    raise bad_argument(function, culprit, "a number")


def expect_constant(argument: Fact, what: str, hint: str) -> Any:
    if not argument.is_constant:
        message = f"{what} must be a constant, but this is known only when the kernel runs"
        raise ArgumentProblem(argument, Code.NEEDS_CONSTANT, message, hint)
    return argument.constant


def expect_dtype(function: str, argument: Fact) -> types.Scalar | types.Record:
    type = element_type(argument.static)
    if not isinstance(type, types.Scalar | types.Record):
        raise bad_argument(function, argument, "a dtype", "write a type such as `np.float32`, or `a.dtype`")
    return type


def expect_convertible(value: Fact, target: Type, where: str) -> None:
    if conversion(value.type, target) is None:
        is_complex = isinstance(value.type, types.Complex) and isinstance(target, types.Number)
        hint = (
            "use `.real`, `.imag` or `abs(...)`" if is_complex else hint_for(value.type, f"give it {target}")
        )
        message = f"{where} takes {describe(target)}, but this is {describe(value.type)}"
        raise ArgumentProblem(value, Code.BAD_CONVERSION, message, hint)


def expect_writable(array: Fact) -> None:
    if isinstance(array.type, types.Array) and not array.type.mutable:
        raise ArgumentProblem(array, Code.READ_ONLY, "this array is read-only", READ_ONLY_HINT)


READ_ONLY_HINT = "a global array is frozen when the kernel compiles; pass a writable array as an argument"


def bad_operands(symbol: str, *operands: Fact, hint: str | None = None) -> Problem:
    listed = " and ".join(describe(each.type) for each in operands)
    odd = next((each.type for each in operands if not isinstance(each.type, types.Scalar)), operands[0].type)
    hint = hint or hint_for(odd, f"convert the operands to numbers that `{symbol}` takes")
    return Problem(Code.BAD_OPERANDS, f"`{symbol}` does not work on {listed}", hint)


def expect_index(index: Fact) -> types.Integer:
    """The 64-bit type to convert an index to."""
    type = without_none(index.type)
    if isinstance(type, types.Integer | types.Boolean | types.IntEnumMember):
        return types.int64 if getattr(type, "signed", True) else types.uint64
    if isinstance(type, types.Float):
        hint = TO_INTEGER
    elif isinstance(type, types.Array):
        hint = "a kernel cannot index with an array or a mask; loop over it, as in `a[indices[i]]`"
    else:
        hint = hint_for(type, "index with an integer, a slice or a tuple of them")
    raise ArgumentProblem(
        index, Code.BAD_INDEX, f"an index must be an integer, but this is {describe(type)}", hint
    )
