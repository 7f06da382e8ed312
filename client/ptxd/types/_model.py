"""The classes of types. Two types are equal when their names are."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Layout = Literal["C", "F", "A"]

MAX_DIMENSIONS = 32
MAX_TUPLE_LENGTH = 1000


class Type:
    """The type of a value in a kernel. Subscript it for an array type; call it for a signature."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Type):
            return NotImplemented
        return self is other or self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __call__(self, *args: Any) -> Any:
        if all(isinstance(each, Type) for each in args):
            return Signature(self, args)
        if len(args) == 1:
            return self._cast(args[0])
        raise TypeError(f"a signature lists types, such as {self}(float32[:], int64)")

    def __getitem__(self, axes: Any) -> Any:
        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(each in (slice(None), slice(None, None, 1)) for each in axes):
            raise TypeError(f"each axis of an array type is `:` or `::1`, as in {self}[:, ::1]")
        layout: Layout = "C" if not axes or axes[-1].step else "F" if axes[0].step else "A"
        return Array(self, len(axes), layout)

    # Without this, `__getitem__` would make every type look like an endless sequence.
    __iter__: Any = None

    def _cast(self, value: Any) -> Any:
        raise TypeError(f"{value!r} is not a type, and cannot be converted to {self}")


@dataclass(frozen=True, repr=False)
class Signature:
    """The argument types of a function, and its result type if that is stated."""

    return_type: Type | None
    args: tuple[Type, ...]

    def __repr__(self) -> str:
        arguments = ", ".join(map(str, self.args))
        if self.return_type is None:
            return f"({arguments}{',' if len(self.args) == 1 else ''})"
        return f"{self.return_type}({arguments})"


class NoneType(Type):
    """The type of `None`, and the result of a kernel."""


class Scalar(Type):
    """A type with a NumPy scalar type of the same meaning."""

    def __init__(self, name: str, numpy_name: str | None = None) -> None:
        super().__init__(name)
        self.numpy_dtype: np.dtype[Any] = np.dtype(numpy_name or name)
        self.bitwidth = 8 * self.numpy_dtype.itemsize

    @property
    def __numpy_dtype__(self) -> np.dtype[Any]:
        """From NumPy 2.4, this lets a `jit` function that runs as Python say `np.zeros(n, float32)`."""
        return self.numpy_dtype

    def _cast(self, value: Any) -> Any:
        return np.asarray(value).astype(self.numpy_dtype)[()]


class Boolean(Scalar):
    """True or false."""


class Number(Scalar):
    """An integer, a float or a complex number."""


class Integer(Number):
    """A signed or unsigned integer that wraps on overflow."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.signed = name.startswith("int")
        self.minval = -(1 << (self.bitwidth - 1)) if self.signed else 0
        self.maxval = self.minval + (1 << self.bitwidth) - 1

    def _cast(self, value: Any) -> Any:
        # NumPy refuses to wrap a Python integer of more than 64 bits.
        return super()._cast(np.uint64(value % 2**64) if isinstance(value, int) else value)


class Float(Number):
    """An IEEE 754 binary float."""


class Complex(Number):
    """A pair of floats."""

    def __init__(self, name: str, underlying_float: Float) -> None:
        super().__init__(name)
        self.underlying_float = underlying_float


class NPDatetime(Scalar):
    """NumPy's `datetime64` in one unit; the empty string is the generic unit."""

    def __init__(self, unit: str) -> None:
        super().__init__(f"NPDatetime({unit!r})", f"M8[{unit}]" if unit else "M8")
        self.unit = unit


class NPTimedelta(Scalar):
    """NumPy's `timedelta64` in one unit; the empty string is the generic unit."""

    def __init__(self, unit: str) -> None:
        super().__init__(f"NPTimedelta({unit!r})", f"m8[{unit}]" if unit else "m8")
        self.unit = unit


class Array(Type):
    """An n-dimensional array: contiguous in C or Fortran order, or with any strides ("A")."""

    def __init__(
        self, dtype: Type, ndim: int, layout: Layout, readonly: bool = False, aligned: bool = True
    ) -> None:
        if not isinstance(dtype, Scalar | Record):
            raise TypeError(f"an array holds numbers, booleans, times or records, not {dtype!r}")
        if layout not in ("C", "F", "A"):
            raise ValueError(f"an array's layout is 'C', 'F' or 'A', not {layout!r}")
        if not 0 <= ndim <= MAX_DIMENSIONS:
            raise ValueError(f"an array has 0 to {MAX_DIMENSIONS} dimensions, not {ndim}")
        if ndim == 0 or (ndim == 1 and layout == "F"):
            layout = "C"
        self.dtype: Scalar | Record = dtype
        self.ndim = ndim
        self.layout: Layout = layout
        self.mutable = not readonly
        self.aligned = aligned
        super().__init__(self._spelling())

    @property
    def is_c_contig(self) -> bool:
        return self.layout == "C"

    @property
    def is_f_contig(self) -> bool:
        return self.layout == "F" or (self.layout == "C" and self.ndim <= 1)

    @property
    def is_contig(self) -> bool:
        return self.layout != "A"

    def _spelling(self) -> str:
        if self.ndim == 0 or not (self.mutable and self.aligned):
            flags = ("" if self.mutable else ", readonly=True") + ("" if self.aligned else ", aligned=False")
            return f"Array({self.dtype}, {self.ndim}, {self.layout!r}{flags})"
        axes = [":"] * self.ndim
        if self.layout != "A":
            axes[-1 if self.layout == "C" else 0] = "::1"
        return f"{self.dtype}[{', '.join(axes)}]"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: Layout | None = None,
        readonly: bool | None = None,
    ) -> Array:
        """This type with some of its properties replaced."""
        return Array(
            dtype or self.dtype,
            self.ndim if ndim is None else ndim,
            layout or self.layout,
            not self.mutable if readonly is None else readonly,
            self.aligned,
        )


class NestedArray(Type):
    """A record's field that is an array of fixed shape."""

    def __init__(self, dtype: Scalar | Record, shape: Iterable[int]) -> None:
        self.dtype = dtype
        self.shape = tuple(shape)
        self.numpy_dtype: np.dtype[Any] = np.dtype((dtype.numpy_dtype, self.shape))
        super().__init__(f"NestedArray({dtype}, {self.shape})")


@dataclass(frozen=True)
class Field:
    """One field of a record."""

    type: Scalar | Record | NestedArray
    offset: int


class Record(Type):
    """An element of a structured array. Make one with `from_dtype`."""

    def __init__(self, fields: Mapping[str, Field], size: int) -> None:
        self.fields = dict(fields)
        self.size = size
        self.numpy_dtype: np.dtype[Any] = np.dtype(
            {
                "names": list(fields),
                "formats": [each.type.numpy_dtype for each in fields.values()],
                "offsets": [each.offset for each in fields.values()],
                "itemsize": size,
            }
        )
        listed = ", ".join(f"{name!r}: {each.type} at {each.offset}" for name, each in fields.items())
        super().__init__(f"Record({listed}; {size} bytes)")

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.numpy_dtype


class Tuple(Type):
    """A tuple of fixed length."""

    def __init__(self, types: Iterable[Type]) -> None:
        self.types = tuple(types)
        if not all(isinstance(each, Type) for each in self.types):
            raise TypeError("the items of a tuple type must be types")
        self.count = len(self.types)
        self.is_uniform = self.count > 0 and self.types.count(self.types[0]) == self.count
        if self.is_uniform:
            super().__init__(f"UniTuple({self.types[0]}, {self.count})")
        else:
            super().__init__(f"Tuple({self.types})")

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Type):
            return NotImplemented
        # Two functions with one name are different types, so the names of the items do not decide.
        return isinstance(other, Tuple) and self.name == other.name and self.types == other.types

    def __hash__(self) -> int:
        return hash(self.name)


class UniTuple(Tuple):
    """A tuple whose items have one type."""

    def __init__(self, dtype: Type, count: int) -> None:
        if not 0 <= count <= MAX_TUPLE_LENGTH:
            raise ValueError(f"a tuple has 0 to {MAX_TUPLE_LENGTH} items, not {count}")
        super().__init__((dtype,) * count)
        self.dtype = dtype


class NamedTuple(Tuple):
    """An instance of the named tuple class `cls`."""

    def __init__(self, types: Iterable[Type], cls: Any) -> None:
        super().__init__(types)
        self.instance_class = cls
        self.fields: tuple[str, ...] = tuple(cls._fields)
        if len(self.fields) != self.count:
            raise ValueError(f"{cls.__name__} has {len(self.fields)} fields, not {self.count}")
        listed = ", ".join(f"{name}={each}" for name, each in zip(self.fields, self.types, strict=True))
        self.name = f"{cls.__name__}({listed})"


class NamedUniTuple(NamedTuple):
    """A named tuple whose fields have one type."""

    def __init__(self, dtype: Type, count: int, cls: Any) -> None:
        super().__init__(UniTuple(dtype, count).types, cls)
        self.dtype = dtype


class EnumMember(Type):
    """A member of the enumeration `cls`, held as its value of type `dtype`."""

    def __init__(self, cls: type[enum.Enum], dtype: Type) -> None:
        self.instance_class = cls
        self.dtype = dtype
        super().__init__(f"{type(self).__name__}({cls.__name__}, {dtype})")


class IntEnumMember(EnumMember):
    """A member of an `IntEnum`, which also works as an integer."""


class Optional(Type):
    """A value of one type, or `None`."""

    def __init__(self, type: Type) -> None:
        if not isinstance(type, Type) or isinstance(type, Optional | NoneType):
            raise TypeError(f"{type!r} cannot be made optional")
        self.type = type
        super().__init__(f"Optional({type})")
