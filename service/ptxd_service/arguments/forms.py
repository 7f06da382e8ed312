"""The JSON forms of an argument, and the type that each has when no signature says otherwise."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal

from ptxd import types
from ptxd.types._model import MAX_DIMENSIONS, MAX_TUPLE_LENGTH
from ptxd.types._numpy import BY_NUMPY_NAME
from ptxd.types._tagged import named_tuple_class, type_from_json
from ptxd_compiler.errors import did_you_mean
from ptxd_service.problems import bad_argument

Element = types.Scalar | types.Record

_CONTENTS = ("value", "data", "shape")
_FIELDS = ("dtype", *_CONTENTS)
_FORMS = 'write {"value": 2}, {"data": [1, 2]} or {"shape": [2]}, each with a "dtype" if you like'


@dataclass(frozen=True)
class Given:
    """One argument. An array has a `shape`, and `content` is then its elements in C order."""

    kind: Literal["value", "data", "zeros"]
    dtype: Element | None
    content: Any = None
    shape: tuple[int, ...] = ()


def is_complex(json: object) -> bool:
    return isinstance(json, dict) and json.keys() == {"real", "imag"}


def parse_argument(name: str, json: Any) -> Given:
    """Anything but an object is short for `{"value": …}`, and so is a complex number."""
    if not isinstance(json, dict) or is_complex(json):
        return Given("value", None, json)
    for key in json:
        if key not in _FIELDS:
            raise bad_argument(name, f"has the unknown field `{key}`", did_you_mean(key, _FIELDS) or _FORMS)
    dtype = None if json.get("dtype") is None else _parse_dtype(name, json["dtype"])
    match [key for key in _CONTENTS if key in json]:
        case ["value"]:
            return Given("value", dtype, json["value"])
        case ["shape"]:
            return Given("zeros", dtype, shape=_parse_shape(name, json["shape"]))
        case ["data"]:
            return Given("data", dtype, *_flatten(name, json["data"]))
        case ["data", "shape"]:
            shape = _parse_shape(name, json["shape"])
            elements, found = _flatten(name, json["data"])
            size = math.prod(shape)
            if len(elements) != size or (size and found not in (shape, (size,))):
                hint = "leave out `shape`, or give as many elements as it says"
                raise bad_argument(
                    name, f"has `shape` {list(shape)}, but `data` of shape {list(found)}", hint
                )
            return Given("data", dtype, elements, shape)
    raise bad_argument(name, "must have either a `value`, or `data` or a `shape`", _FORMS)


def parse_item(name: str, json: Any, dtype: Element | None) -> Given:
    """An item of a tuple: an argument in full, or a bare value that takes the tuple's `dtype`."""
    if isinstance(json, dict) and json.keys() <= set(_FIELDS):
        return parse_argument(name, json)
    return Given("value", dtype, json)


def _parse_dtype(name: str, json: Any) -> Element:
    try:
        dtype = types.from_dtype(_fields(json)) if isinstance(json, list) else type_from_json(json)
    except (TypeError, ValueError, OverflowError, SyntaxError):
        dtype = types.none
    if not isinstance(dtype, Element):
        hint = 'give a NumPy name such as "float32", or fields such as [["x", "float32"], ["n", "int32"]]'
        near = did_you_mean(json, BY_NUMPY_NAME) if isinstance(json, str) else None
        raise bad_argument(name, f"has the dtype {json!r:.80}, which kernels do not have", near or hint)
    return dtype


def _fields(json: Any) -> Any:
    """NumPy's list of fields, whose tuples JSON has turned into lists."""
    if not isinstance(json, list):
        return json
    return [(name, _fields(dtype), *shape) for name, dtype, *shape in json]


def _parse_shape(name: str, json: Any) -> tuple[int, ...]:
    shape = tuple(json) if isinstance(json, list) else (json,)
    if len(shape) > MAX_DIMENSIONS or not all(type(each) is int and 0 <= each < 2**63 for each in shape):
        hint = f"give a list of up to {MAX_DIMENSIONS} integers, none negative"
        raise bad_argument(name, f"has the `shape` {json!r:.80}", hint)
    return shape


def _flatten(name: str, data: Any) -> tuple[list[Any], tuple[int, ...]]:
    level, shape = [data], list[int]()
    while list in (kinds := set(map(type, level))):
        if len(kinds) > 1 or len(set(map(len, level))) > 1:
            reason = f"is ragged: the items of `data` at depth {len(shape)} differ in length"
            raise bad_argument(name, reason, "make all rows equally long; write a record as an object")
        shape.append(len(level[0]))
        level = list(itertools.chain.from_iterable(level))
    return level, _parse_shape(name, shape)


def natural_type(name: str, given: Given) -> types.Type | None:
    """The type that Python and NumPy would give it; None where only a signature can tell."""
    if given.kind != "value":
        dtype = given.dtype or (_number_type(given.content) if given.content else types.float64)
        return None if dtype is None else types.Array(dtype, len(given.shape), "C")
    value = given.content
    if value is None:
        return types.none
    is_record = isinstance(given.dtype, types.Record)
    if isinstance(value, list) or (isinstance(value, dict) and not is_complex(value) and not is_record):
        return _tuple_type(name, value, given.dtype)
    return given.dtype or _number_type([value])


def _tuple_type(name: str, value: list[Any] | dict[str, Any], dtype: Element | None) -> types.Type | None:
    if len(value) > MAX_TUPLE_LENGTH:
        reason = f"is a tuple of {len(value)} items, and {MAX_TUPLE_LENGTH} is the most"
        raise bad_argument(name, reason, 'for an array, write {"data": […]}')
    items = []
    for index, item in enumerate(value.values() if isinstance(value, dict) else value):
        item_name = f"{name}[{index}]"
        if (item_type := natural_type(item_name, parse_item(item_name, item, dtype))) is None:
            return None
        items.append(item_type)
    if isinstance(value, dict):
        return types.NamedTuple(items, named_tuple_class("Fields", value))
    return types.Tuple(items)


def _number_type(elements: list[Any]) -> types.Scalar | None:
    kinds = set(map(type, elements))
    if not kinds <= {bool, int, float, str, dict}:
        return None
    if dict in kinds:
        return types.complex128 if any(map(is_complex, elements)) else None
    if str in kinds and not any(each in ("nan", "inf", "-inf") for each in elements):
        return None
    if kinds & {float, str}:
        return types.float64
    if int in kinds:
        return types.uint64 if max(elements) > types.int64.maxval else types.int64
    return types.boolean
