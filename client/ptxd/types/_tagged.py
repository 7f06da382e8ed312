"""The tagged JSON form of types."""

import enum
import operator
from collections.abc import Iterable
from typing import Any

from ptxd.types import _model as model
from ptxd.types import _scalars as scalars
from ptxd.types._numpy import from_dtype


def type_to_json(type: model.Type) -> Any:
    """A scalar type is its NumPy name; any other is an object with a `kind`."""
    match type:
        case model.NoneType():
            return "none"
        case model.Scalar():
            return type.numpy_dtype.name
        case model.Array():
            return {
                "kind": "array",
                "dtype": type_to_json(type.dtype),
                "ndim": type.ndim,
                "layout": type.layout,
                "readonly": not type.mutable,
                "aligned": type.aligned,
            }
        case model.NestedArray():
            return {"kind": "nested_array", "dtype": type_to_json(type.dtype), "shape": list(type.shape)}
        case model.Record():
            fields = [
                {"name": name, "type": type_to_json(field.type), "offset": field.offset}
                for name, field in type.fields.items()
            ]
            return {"kind": "record", "fields": fields, "size": type.size}
        case model.NamedTuple():
            return {
                "kind": "named_tuple",
                "name": type.instance_class.__name__,
                "fields": list(type.fields),
                "items": [type_to_json(each) for each in type.types],
            }
        case model.Tuple():
            return {"kind": "tuple", "items": [type_to_json(each) for each in type.types]}
        case model.EnumMember():
            dtype = type_to_json(type.dtype)
            members = type.instance_class.__members__.items()
            is_int = isinstance(type, model.IntEnumMember)
            is_flag = not is_int and issubclass(type.instance_class, enum.Flag)
            return ({"flag": True} if is_flag else {}) | {
                "kind": "int_enum" if is_int else "enum",
                "name": type.instance_class.__name__,
                "dtype": dtype,
                "members": {name: type.dtype(member.value).item() for name, member in members},
            }
        case model.Optional():
            return {"kind": "optional", "type": type_to_json(type.type)}
    raise TypeError(f"{type} is not a type that kernels can use")


def type_from_json(tagged: Any) -> model.Type:
    """The inverse of `type_to_json`. Raises `ValueError` for anything else."""
    try:
        decoded: model.Type = _decode(tagged)
    except KeyError as error:
        raise ValueError(f"a tagged type lacks the field {error}") from None
    except (TypeError, AttributeError, OverflowError, SyntaxError) as error:
        raise ValueError(f"not a tagged type: {error}") from None
    return decoded


def _decode(tagged: Any) -> Any:
    if isinstance(tagged, str):
        named = getattr(scalars, tagged, None)
        # Numba and NumPy disagree on `byte`, and a signature is Numba's.
        return named if isinstance(named, model.Type) else from_dtype(tagged)
    match tagged["kind"]:
        case "array":
            flags = bool(tagged.get("readonly", False)), bool(tagged.get("aligned", True))
            ndim = operator.index(tagged["ndim"])
            return model.Array(_decode(tagged["dtype"]), ndim, tagged.get("layout", "C"), *flags)
        case "nested_array":
            return model.NestedArray(_decode(tagged["dtype"]), tagged["shape"])
        case "record":
            fields = {
                each["name"]: model.Field(_decode(each["type"]), each["offset"]) for each in tagged["fields"]
            }
            return model.Record(fields, tagged["size"])
        case "tuple":
            return model.Tuple(map(_decode, tagged["items"]))
        case "named_tuple":
            cls = named_tuple_class(tagged["name"], tagged["fields"])
            return model.NamedTuple(map(_decode, tagged["items"]), cls)
        case "enum":
            base = enum.Flag if tagged.get("flag") else enum.Enum
            return model.EnumMember(_enum_class(base, tagged), _decode(tagged["dtype"]))
        case "int_enum":
            return model.IntEnumMember(_enum_class(enum.IntEnum, tagged), _decode(tagged["dtype"]))
        case "optional":
            return model.Optional(_decode(tagged["type"]))
    raise ValueError(f"unknown kind of type {tagged['kind']!r}")


def _enum_class(base: Any, tagged: Any) -> Any:
    if not isinstance(_decode(tagged["dtype"]), model.Scalar):
        raise ValueError("the values of an enum must be numbers")
    return base(tagged["name"], dict(tagged["members"]))


def named_tuple_class(name: str, fields: Iterable[str], defaults: dict[str, Any] | None = None) -> Any:
    """A stand-in for `collections.namedtuple`, which would pass the field names to `eval`.

    Make an instance from one iterable of all its items.
    """
    namespace = {"_fields": tuple(map(str, fields)), "_field_defaults": defaults or {}, "__slots__": ()}
    return type(name, (tuple,), namespace)
