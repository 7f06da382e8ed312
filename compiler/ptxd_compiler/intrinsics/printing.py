"""`print`, `raise` and `assert`: what a kernel has to say."""

import builtins
from collections.abc import Iterator, Sequence

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.values import ExceptionClass, External
from ptxd_compiler.intrinsics.checks import bad_argument
from ptxd_compiler.intrinsics.table import Outcome, Overload, Table
from ptxd_compiler.lowering.casts import convert
from ptxd_compiler.lowering.constants import c_string
from ptxd_compiler.lowering.emitter import MAX_REPORTED_VALUES, Emitter
from ptxd_compiler.lowering.layout import Data
from ptxd_compiler.lowering.target import MAX_PRINTED_VALUES, Position
from ptxd_compiler.lowering.values import I64, Value
from ptxd_compiler.typesystem.facts import NONE, Fact, fact_of_value
from ptxd_compiler.typesystem.internal import Static, Text, members

TABLE = Table()
_SPACE, _NEWLINE = fact_of_value(" "), fact_of_value("\n")
_TRIPLES = {External(f"cuda.{each.spelling}"): each for each in Position}

# Plain text, a `printf` conversion with its value, or an optional's flag with the pieces of its content.
Piece = str | tuple[str, Value] | tuple[Value, list["Piece"]]


def _is_printable(type: Type) -> bool:
    if isinstance(type, types.Tuple | Text):
        return all(map(_is_printable, type.types))
    if isinstance(type, Static):
        return isinstance(type.value, str | Type) or (
            isinstance(type.value, External) and type.value in _TRIPLES
        )
    if isinstance(type, types.Optional):
        return _is_printable(type.type)
    return isinstance(type, types.Number | types.Boolean | types.NoneType | types.EnumMember)


def _pieces(b: Emitter, type: Type, value: Data) -> Iterator[Piece]:
    match type:
        case Static(value=External() as name):
            coordinates = [b.position(_TRIPLES[name], axis) for axis in range(3)]
            yield from _pieces(b, types.UniTuple(types.int32, 3), coordinates)
        case Static():
            yield str(type.value)
        case types.NoneType():
            yield "None"
        case types.Boolean():
            yield "%s", b.select(value, c_string(b, "True"), c_string(b, "False"))
        case types.Integer():
            yield "%lld" if type.signed else "%llu", b.resize(value, I64, type.signed)
        case types.Float():
            yield "%f", convert(b, value, type, types.float64)
        case types.Complex():
            real, imag = convert(b, value, type, types.complex128)
            yield from ("(", ("%f", real), ("%+f", imag), "j)")
        case types.EnumMember():
            yield from _pieces(b, type.dtype, value)
        case types.Optional():
            yield value[0], list(_pieces(b, type.type, value[1]))
        case types.Tuple():
            yield from ("(", *_joined(b, type.types, value, ", "), ",)" if type.count == 1 else ")")
        case _:
            yield from _joined(b, members(type), value, "")


def _joined(b: Emitter, listed: Sequence[Type], values: Sequence[Data], separator: str) -> Iterator[Piece]:
    for index, each in enumerate(zip(listed, values, strict=True)):
        yield from (separator * (index > 0), *_pieces(b, *each))


def _write(b: Emitter, pieces: Sequence[Piece]) -> None:
    """As few calls as can be, because other threads may print between two."""
    format: list[str] = []
    values: list[Value] = []

    def flush() -> None:
        if any(format):
            b.module.prints = True
            b.target.print(b, c_string(b, "".join(format)), values)
        format.clear()
        values.clear()

    for piece in pieces:
        match piece:
            case str():
                format.append(piece.replace("%", "%%").replace("\0", "\\x00"))
            case (str() as conversion, Value() as value):
                if len(values) == MAX_PRINTED_VALUES:
                    flush()
                format.append(conversion)
                values.append(value)
            case (Value() as is_present, list() as content):
                flush()
                with b.when(is_present):
                    _write(b, content)
                with b.when(b.not_(is_present)):
                    _write(b, ["None"])
    flush()


@TABLE.function("builtins.print", raw=True)
def print_(*values: Fact, sep: Fact = _SPACE, end: Fact = _NEWLINE, flush: Fact = NONE) -> Outcome:
    for each in values:
        if not _is_printable(each.type):
            raise bad_argument(
                "print", each, "numbers, text or tuples of them", "print one element or field at a time"
            )
    for each in (sep, end):
        if not isinstance(each.static, str):
            raise bad_argument("print", each, "a string that is written in the source")

    def emit(b: Emitter, *data: Data) -> None:
        _write(b, [*_joined(b, [each.type for each in values], data[3:], sep.static), end.static])

    return Overload(types.none, emit)


def _exception_name(kind: Fact) -> str:
    value = kind.static
    if isinstance(value, ExceptionClass):
        return value.name
    name = value.name.removeprefix("builtins.") if isinstance(value, External) else ""
    if isinstance(found := getattr(builtins, name, None), type) and issubclass(found, BaseException):
        return name
    raise bad_argument("raise", kind, "an exception class", 'write `raise ValueError("why")`')


def _message(b: Emitter, fact: Fact, value: Data, shown: list[Value]) -> str:
    """The text of an exception's argument. Of the values that vary, only integers reach the host."""
    if isinstance(fact.type, Text):
        return "".join(_message(b, *each, shown) for each in zip(fact.all_items(), value, strict=True))
    if fact.is_constant:
        return str(fact.constant).replace("{", "{{").replace("}", "}}")
    if isinstance(fact.type, types.Integer | types.Boolean) and len(shown) < MAX_REPORTED_VALUES:
        shown.append(convert(b, value, fact.type, types.int64))
        return f"{{{len(shown) - 1}}}"
    return f"<{fact.type}>".replace("{", "{{").replace("}", "}}")


@TABLE.function("syntax.raise", raw=True)
def raise_(kind: Fact, *arguments: Fact) -> Outcome:
    """Without `debug` the user's `raise` only ends the thread. The library's is always reported."""
    name = _exception_name(kind)

    def emit(b: Emitter, _: Data, *values: Data) -> None:
        if not (b.frame.is_library or b.options.debug or b.frame.options.debug):
            b.end_thread()
            return
        shown: list[Value] = []
        parts = [_message(b, *each, shown) for each in zip(arguments, values, strict=True)]
        # The library gives its hint as a last argument.
        hint = parts.pop() if b.frame.is_library else f"the kernel raised {name} here"
        b.fail(name, Problem(Code.RAISED, ", ".join(parts) or name, hint), *shown)

    return Overload(types.none, emit)
