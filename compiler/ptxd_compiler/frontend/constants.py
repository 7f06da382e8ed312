"""Decodes the tagged JSON form of constants (see `docs/modules.md`), each when it is first read."""

from __future__ import annotations

import ast
import base64
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

import numpy as np

from ptxd import types
from ptxd.types._tagged import type_from_json
from ptxd_compiler.errors import Code, Problem, did_you_mean
from ptxd_compiler.frontend.evaluation import classes
from ptxd_compiler.frontend.evaluation.budget import Budget
from ptxd_compiler.frontend.evaluation.decorators import kernel_options
from ptxd_compiler.frontend.evaluation.dtypes import to_dtype
from ptxd_compiler.frontend.evaluation.failures import UnknownValue, without_warnings
from ptxd_compiler.frontend.libraries import BUILTIN_NAMES, library_value
from ptxd_compiler.frontend.parsing import make_source, parse_function
from ptxd_compiler.frontend.syntax import default_nodes
from ptxd_compiler.frontend.values import ExceptionClass, External, Namespace, PyFunction, Scope

_FUNCTION_KINDS = get_args(get_type_hints(PyFunction)["kind"])
_FORM = 'use plain JSON or a tagged value, such as {"kind": "array", "dtype": "float32", "data": [1, 2]}'

Tagged = Mapping[str, Any]


class Constants:
    """The `constants` of one request."""

    def __init__(
        self, given: Mapping[str, Any], budget: Budget, find_module: Callable[[str], object | None]
    ) -> None:
        self.keys = given.keys()
        self._find_module = find_module
        self._given = given
        self._budget = budget
        self._decoded: dict[int, object] = {}
        self._by_id: dict[object, Tagged] | None = None
        # The client's signatures may be text, which only a module can read.
        self.read_signature: Callable[[str], types.Signature] | None = None

    def value(self, key: str) -> object:
        return self.decode_as(key, self._given[key])

    def function_keys(self) -> list[str]:
        return [
            key
            for key, each in self._given.items()
            if isinstance(each, dict) and each.get("kind") == "function"
        ]

    def decode_as(self, name: str, tagged: Any) -> object:
        """The value of what the user knows as `name`."""
        try:
            with without_warnings():
                return self._decode(tagged)
        except _Unavailable as unavailable:
            raise unavailable.about(name) from None
        except UnknownValue as unknown:
            reason = unknown.message
        except KeyError as error:
            reason = f"it lacks the field {error}"
        except RecursionError:
            reason = "it is nested too deeply, or contains itself"
        except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError, SyntaxError) as error:
            reason = f"{error!s:.200}"
        raise Problem(Code.BAD_CONSTANT, f"the constant `{name}` cannot be read: {_text(reason)}", _FORM)

    def _decode(self, tagged: Any) -> Any:
        if isinstance(tagged, int):
            self._budget.reserve_integer(tagged.bit_length())
        if tagged is None or isinstance(tagged, int | float | str):
            return tagged
        if isinstance(tagged, list | tuple):
            self._budget.reserve_items(len(tagged))
            return tuple(map(self._decode, tagged))
        if id(tagged) not in self._decoded:
            kind = tagged["kind"]
            if kind not in _DECODERS:
                nearest = did_you_mean(str(kind), _DECODERS)
                raise ValueError(f"there is no kind {kind!r}" + (f"; {nearest}" if nearest else ""))
            self._budget.spend(10)
            self._decoded[id(tagged)] = _DECODERS[kind](self, tagged)
        return self._decoded[id(tagged)]

    def _reference(self, tagged: Tagged) -> Any:
        if self._by_id is None:
            self._by_id, pending = {}, list(self._given.values())
            while pending:
                each = pending.pop()
                if isinstance(each, list):
                    pending += each
                elif isinstance(each, dict):
                    if isinstance(each.get("id"), int | str) and each.get("kind", "ref") != "ref":
                        self._by_id[each["id"]] = each
                    pending += () if each.get("kind") == "array" else each.values()
        if tagged["id"] not in self._by_id:
            raise ValueError(f"no value has the id {tagged['id']!r}")
        return self._decode(self._by_id[tagged["id"]])

    def _dtype(self, tagged: Any) -> np.dtype[Any]:
        # As a dtype's name, `byte` and its like have NumPy's meaning.
        spelling = tagged if isinstance(tagged, str) else types.as_dtype(type_from_json(tagged))
        return to_dtype(self._budget, spelling)

    def _array(self, tagged: Tagged) -> np.ndarray[Any, Any]:
        dtype = self._dtype(tagged["dtype"])
        if "base64" in tagged:
            raw = base64.b64decode(tagged["base64"], validate=True)
            self._budget.reserve_array(len(raw), 1)
            array = np.frombuffer(bytearray(raw), dtype)
        else:
            data = self._elements(tagged["data"], dtype)
            self._budget.reserve_array(self._budget.weigh(data), dtype.itemsize)
            array = np.array(data, dtype)
        if "shape" in tagged:
            array = array.reshape(tagged["shape"])
        return np.asfortranarray(array) if tagged.get("order") == "F" and array.ndim > 1 else array

    def _elements(self, data: Any, dtype: np.dtype[Any]) -> Any:
        if isinstance(data, list):
            return [self._elements(each, dtype) for each in data]
        if dtype.names is not None:
            if not isinstance(data, dict):
                raise ValueError("each record must be an object with its fields' values")
            return tuple(self._elements(data[name], dtype[name].base) for name in dtype.names)
        if dtype.kind in "mM":
            return data
        number = _number(data)
        if dtype.kind in "biu" and number != int(number):
            raise ValueError(f"{number} is not a value of dtype {dtype}")
        return number

    def _scalar(self, tagged: Tagged) -> Any:
        content = {"base64": tagged["base64"]} if "base64" in tagged else {"data": tagged["value"]}
        return self._array({"dtype": tagged["dtype"], "shape": [], **content})[()]

    def _enum(self, tagged: Tagged) -> Any:
        base = tagged.get("base", "Enum")
        if base not in classes.ENUM_BASES:
            raise ValueError(f"an enum's base is one of {', '.join(classes.ENUM_BASES)}")
        self._budget.spend(50 * len(tagged["members"]) + 200)
        return classes.make_enum(base, tagged["name"], self._mapping(tagged["members"]))

    def _enum_member(self, tagged: Tagged) -> Any:
        cls = self._decode(tagged["class"])
        if not hasattr(cls, "__members__"):
            raise ValueError("`class` must be an enum")
        if "name" in tagged and tagged["name"] not in cls.__members__:
            raise ValueError(f"{cls.__name__} has no member {tagged['name']!r}")
        return cls[tagged["name"]] if "name" in tagged else cls(self._decode(tagged["value"]))

    def _named_tuple_class(self, tagged: Tagged) -> Any:
        self._budget.spend(100)
        return classes.make_named_tuple(
            tagged["name"], tagged["fields"], self._mapping(tagged.get("defaults", {}))
        )

    def _named_tuple(self, tagged: Tagged) -> Any:
        return classes.named_tuple_instance(self._decode(tagged["class"]), self._decode(tagged["items"]), {})

    def _mapping(self, tagged: Tagged) -> dict[str, Any]:
        return {name: self._decode(each) for name, each in tagged.items()}

    def _hashable(self, items: Any) -> Any:
        self._budget.weigh(decoded := self._decode(list(items)))
        return decoded

    def _library(self, tagged: Tagged) -> Any:
        try:
            return library_value(tagged["name"])
        except KeyError:
            raise _Unavailable(f"it is `{tagged['name']}`, from a library that ptxd does not know") from None

    def _namespace(self, tagged: Tagged) -> Namespace:
        name = _text(tagged["name"])
        return Namespace(name, _TaggedScope(self, dict(tagged["attributes"]), f"{name}."))

    def _signature(self, tagged: Any) -> types.Signature:
        if isinstance(tagged, str) and self.read_signature:
            return self.read_signature(tagged)
        result = tagged.get("return_type")
        return types.Signature(result and type_from_json(result), tuple(map(type_from_json, tagged["args"])))

    def _function(self, tagged: Tagged) -> PyFunction:
        first_line, column = int(tagged.get("line", 1)), int(tagged.get("column", 0))
        if not (1 <= first_line < 1 << 24 and column >= 0):
            raise ValueError("`line` counts from 1, and `column` from 0")
        source = make_source(_text(tagged.get("filename", "<function>")), _text(tagged["source"]), first_line)
        self._budget.spend(len(source.text) // 8)
        node = parse_function(source, column)
        kind = tagged.get("decorator", "plain")
        if kind not in _FUNCTION_KINDS:
            raise ValueError(f"`decorator` is one of {', '.join(_FUNCTION_KINDS)}")
        name = _text(tagged.get("name") or (node.name if isinstance(node, ast.FunctionDef) else "<lambda>"))
        defaults = {key: self.decode_as(key, tagged["defaults"][key]) for key in default_nodes(node.args)}
        options = {key: self._option(each) for key, each in tagged.get("options", {}).items()}
        signatures = tuple(map(self._signature, tagged.get("signatures", ())))
        layout = tagged.get("layout") and _text(tagged["layout"])
        module = self._module(tagged["module"]) if "module" in tagged else None
        scope = _TaggedScope(self, dict(tagged.get("names", {})), module=module)
        return PyFunction(
            name, node, source, scope, kind, kernel_options(kind, options), signatures, defaults, layout
        )

    def _module(self, name: object) -> Scope:
        found = self._find_module(_text(name))
        if not isinstance(found, Namespace):
            raise ValueError(f"its `module`, {name!r:.80}, is not in the request")
        return found.scope

    def _option(self, tagged: Any) -> Any:
        try:
            return self._decode(tagged)
        except _Unavailable as unavailable:
            # `parse_options` refuses it by name, such as an object in `link`.
            return [unavailable.message]

    def _unavailable(self, tagged: Tagged) -> Any:
        raise _Unavailable(_text(tagged["reason"]), tagged.get("hint"), bool(tagged.get("unsupported")))


class _Unavailable(Exception):
    """A value that the client could not send."""

    def __init__(self, message: str, hint: object = None, is_unsupported: bool = False) -> None:
        self.message = _text(message)
        self.hint = _text(hint or "use a number, a tuple, a NumPy array or a device function")
        self.code = Code.UNSUPPORTED_FEATURE if is_unsupported else Code.UNRESOLVED_CONSTANT

    def about(self, name: str) -> Problem:
        return Problem(self.code, f"a kernel cannot use `{name}`: {self.message}", self.hint)


@dataclass(frozen=True, eq=False)
class _TaggedScope:
    """The names that a client captured for a function, or the attributes for a namespace."""

    constants: Constants
    tagged: Tagged
    prefix: str = ""
    # Where a function's other names are looked up.
    module: Scope | None = None

    def lookup(self, name: str) -> object:
        if name not in self.tagged and self.module:
            with suppress(KeyError):
                return self.module.lookup(name)
        if name not in self.tagged and name in BUILTIN_NAMES and not self.prefix:
            return External(f"builtins.{name}")
        return self.constants.decode_as(self.prefix + name, self.tagged[name])

    def names(self) -> Iterable[str]:
        return [*self.tagged, *(self.module.names() if self.module else ())]


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not a string")
    return value.encode(errors="replace").decode()


def _number(data: Any) -> Any:
    if isinstance(data, dict):
        return (
            complex(_number(data["real"]), _number(data["imag"]))
            if "real" in data
            else _number(data["value"])
        )
    if data in ("nan", "inf", "-inf"):
        return math.nan if data == "nan" else float(data)
    if not isinstance(data, int | float):
        raise TypeError(f"{data!r:.40} is not a number")
    return data


_DECODERS: dict[str, Callable[[Constants, Tagged], Any]] = {
    "int": lambda self, tagged: self._decode(int(tagged["hex"], 16)),
    "float": lambda _, tagged: float(_number(tagged["value"])),
    "complex": lambda _, tagged: complex(_number(tagged["real"]), _number(tagged["imag"])),
    "bytes": lambda _, tagged: base64.b64decode(tagged["base64"], validate=True),
    "list": lambda self, tagged: list(self._decode(list(tagged["items"]))),
    "set": lambda self, tagged: set(self._hashable(tagged["items"])),
    "dict": lambda self, tagged: dict(self._hashable(tagged["items"])),
    "range": lambda self, tagged: range(*self._decode([tagged["start"], tagged["stop"], tagged["step"]])),
    "slice": lambda self, tagged: slice(*self._decode([tagged["start"], tagged["stop"], tagged["step"]])),
    "scalar": Constants._scalar,
    "array": Constants._array,
    "dtype": lambda self, tagged: self._dtype(tagged["dtype"]),
    "finfo": lambda self, tagged: np.finfo(self._dtype(tagged["dtype"])),
    "iinfo": lambda self, tagged: np.iinfo(self._dtype(tagged["dtype"])),
    "type": lambda _, tagged: type_from_json(tagged["type"]),
    "signature": Constants._signature,
    "enum": Constants._enum,
    "enum_member": Constants._enum_member,
    "named_tuple_class": Constants._named_tuple_class,
    "named_tuple": Constants._named_tuple,
    "exception": lambda _, tagged: ExceptionClass(_text(tagged["name"])),
    "library": Constants._library,
    "namespace": Constants._namespace,
    "function": Constants._function,
    "ref": Constants._reference,
    "unavailable": Constants._unavailable,
}
