"""The types of Python and NumPy values."""

import enum
from typing import Any

import numpy as np

from ptxd.types import _scalars as scalars
from ptxd.types._model import (
    Array,
    EnumMember,
    Field,
    IntEnumMember,
    Layout,
    NamedTuple,
    NestedArray,
    NPDatetime,
    NPTimedelta,
    Record,
    Scalar,
    Tuple,
    Type,
)

BY_NUMPY_NAME: dict[str, Scalar] = {
    each.numpy_dtype.name: each for each in vars(scalars).values() if isinstance(each, Scalar)
}


def from_dtype(dtype: Any) -> Scalar | Record | NestedArray:
    """The type of a NumPy dtype. Raises `TypeError` for one that kernels cannot use."""
    dtype = np.dtype(dtype)
    if dtype.subdtype is not None:
        return NestedArray(_element(dtype.base), dtype.shape)
    return _element(dtype)


def _element(dtype: np.dtype[Any]) -> Scalar | Record:
    if dtype.names is not None:
        fields: Any = dtype.fields
        return Record(
            {name: Field(from_dtype(fields[name][0]), fields[name][1]) for name in dtype.names},
            dtype.itemsize,
        )
    if not dtype.isnative:
        raise TypeError(f"dtype {dtype} has the other byte order; use `.astype({dtype.name!r})`")
    if dtype.kind in "mM":
        unit, count = np.datetime_data(dtype)
        if count == 1:
            return (NPDatetime if dtype.kind == "M" else NPTimedelta)("" if unit == "generic" else unit)
    if dtype.name not in BY_NUMPY_NAME:
        raise TypeError(f"kernels cannot use dtype {dtype}; use numbers, booleans, times or records")
    return BY_NUMPY_NAME[dtype.name]


def as_dtype(type: Type) -> np.dtype[Any]:
    """The NumPy dtype that stores values of a type."""
    if isinstance(type, EnumMember):
        return as_dtype(type.dtype)
    if isinstance(type, Scalar | Record | NestedArray):
        return type.numpy_dtype
    raise TypeError(f"{type} has no NumPy dtype")


def typeof(value: object) -> Type:
    """The type that a value has in a kernel. Raises `ValueError` for one that has none."""
    if isinstance(value, enum.Enum):
        return _enum_type(type(value))
    if isinstance(value, np.generic):
        return from_dtype(value.dtype)
    if isinstance(value, bool):
        return scalars.boolean
    if isinstance(value, int):
        for candidate in (scalars.int64, scalars.uint64):
            if candidate.minval <= value <= candidate.maxval:
                return candidate
        raise ValueError(f"an integer of {value.bit_length()} bits does not fit in 64 bits")
    if isinstance(value, float):
        return scalars.float64
    if isinstance(value, complex):
        return scalars.complex128
    if value is None:
        return scalars.none
    if isinstance(value, np.ndarray):
        layout: Layout = "C" if value.flags.c_contiguous else "F" if value.flags.f_contiguous else "A"
        return Array(from_dtype(value.dtype), value.ndim, layout, readonly=not value.flags.writeable)
    if isinstance(value, tuple):
        items = [typeof(each) for each in value]
        return NamedTuple(items, type(value)) if hasattr(value, "_fields") else Tuple(items)
    if isinstance(declared := getattr(value, "_ptxd_type_", None), Type):
        return declared
    raise ValueError(f"a value of class {type(value).__name__} has no type in a kernel")


def _enum_type(cls: type[enum.Enum]) -> EnumMember:
    value_types = {typeof(member.value) for member in cls.__members__.values()}
    if len(value_types) != 1 or not isinstance(dtype := value_types.pop(), Scalar):
        raise ValueError(f"the values of enum {cls.__name__} must be numbers of one type")
    return (IntEnumMember if issubclass(cls, int) else EnumMember)(cls, dtype)
