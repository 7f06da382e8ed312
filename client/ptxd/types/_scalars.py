"""The scalar types, under every name that Numba gives them. Every public name here is exported."""

from ptxd.types import _model

void = none = _model.NoneType("void")
"""The type of `None`, and the result of a kernel."""
boolean = bool_ = b1 = _model.Boolean("boolean", "bool")
"""The type `boolean`: true or false."""

int8 = i1 = char = _model.Integer("int8")
"""The type `int8`: a signed integer of 8 bits."""
int16 = i2 = short = _model.Integer("int16")
"""The type `int16`: a signed integer of 16 bits."""
int32 = i4 = intc = _model.Integer("int32")
"""The type `int32`: a signed integer of 32 bits."""
int64 = i8 = intp = int_ = long_ = longlong = ssize_t = _model.Integer("int64")
"""The type `int64`: a signed integer of 64 bits."""
uint8 = u1 = byte = uchar = _model.Integer("uint8")
"""The type `uint8`: an unsigned integer of 8 bits."""
uint16 = u2 = ushort = _model.Integer("uint16")
"""The type `uint16`: an unsigned integer of 16 bits."""
uint32 = u4 = uintc = _model.Integer("uint32")
"""The type `uint32`: an unsigned integer of 32 bits."""
uint64 = u8 = uintp = uint = ulong = ulonglong = size_t = _model.Integer("uint64")
"""The type `uint64`: an unsigned integer of 64 bits."""

float16 = f2 = _model.Float("float16")
"""The type `float16`: a float of half precision."""
float32 = f4 = _model.Float("float32")
"""The type `float32`: a float of single precision."""
float64 = f8 = double = float_ = _model.Float("float64")
"""The type `float64`: a float of double precision."""
complex64 = c8 = _model.Complex("complex64", float32)
"""The type `complex64`: a pair of `float32`."""
complex128 = c16 = _model.Complex("complex128", float64)
"""The type `complex128`: a pair of `float64`."""
