"""The vector types of kernels, under Numba's names and under CUDA C's. Every public name here is exported."""

from typing import Any as _Any

from ptxd.cuda import _stub


def _vectors(element: str) -> list[_Any]:
    """The types of one to four elements."""
    return [
        _stub.function(
            f"{element}x{count}", f"In a kernel, a vector of {element}: {', '.join('xyzw'[:count])}."
        )
        for count in (1, 2, 3, 4)
    ]


int8x1, int8x2, int8x3, int8x4 = _vectors("int8")
"""In a kernel, a vector of int8. The last digit counts its fields: `x`, `y`, `z` and `w`."""
char1, char2, char3, char4 = int8x1, int8x2, int8x3, int8x4
"""CUDA C's name for a vector of int8."""
int16x1, int16x2, int16x3, int16x4 = _vectors("int16")
"""In a kernel, a vector of int16. The last digit counts its fields: `x`, `y`, `z` and `w`."""
short1, short2, short3, short4 = int16x1, int16x2, int16x3, int16x4
"""CUDA C's name for a vector of int16."""
int32x1, int32x2, int32x3, int32x4 = _vectors("int32")
"""In a kernel, a vector of int32. The last digit counts its fields: `x`, `y`, `z` and `w`."""
int1, int2, int3, int4 = int32x1, int32x2, int32x3, int32x4
"""CUDA C's name for a vector of int32."""
int64x1, int64x2, int64x3, int64x4 = _vectors("int64")
"""In a kernel, a vector of int64. The last digit counts its fields: `x`, `y`, `z` and `w`."""
long1, long2, long3, long4 = int64x1, int64x2, int64x3, int64x4
"""CUDA C's name for a vector of int64."""
longlong1, longlong2, longlong3, longlong4 = int64x1, int64x2, int64x3, int64x4
"""CUDA C's name for a vector of int64."""
uint8x1, uint8x2, uint8x3, uint8x4 = _vectors("uint8")
"""In a kernel, a vector of uint8. The last digit counts its fields: `x`, `y`, `z` and `w`."""
uchar1, uchar2, uchar3, uchar4 = uint8x1, uint8x2, uint8x3, uint8x4
"""CUDA C's name for a vector of uint8."""
uint16x1, uint16x2, uint16x3, uint16x4 = _vectors("uint16")
"""In a kernel, a vector of uint16. The last digit counts its fields: `x`, `y`, `z` and `w`."""
ushort1, ushort2, ushort3, ushort4 = uint16x1, uint16x2, uint16x3, uint16x4
"""CUDA C's name for a vector of uint16."""
uint32x1, uint32x2, uint32x3, uint32x4 = _vectors("uint32")
"""In a kernel, a vector of uint32. The last digit counts its fields: `x`, `y`, `z` and `w`."""
uint1, uint2, uint3, uint4 = uint32x1, uint32x2, uint32x3, uint32x4
"""CUDA C's name for a vector of uint32."""
uint64x1, uint64x2, uint64x3, uint64x4 = _vectors("uint64")
"""In a kernel, a vector of uint64. The last digit counts its fields: `x`, `y`, `z` and `w`."""
ulong1, ulong2, ulong3, ulong4 = uint64x1, uint64x2, uint64x3, uint64x4
"""CUDA C's name for a vector of uint64."""
ulonglong1, ulonglong2, ulonglong3, ulonglong4 = uint64x1, uint64x2, uint64x3, uint64x4
"""CUDA C's name for a vector of uint64."""
float32x1, float32x2, float32x3, float32x4 = _vectors("float32")
"""In a kernel, a vector of float32. The last digit counts its fields: `x`, `y`, `z` and `w`."""
float1, float2, float3, float4 = float32x1, float32x2, float32x3, float32x4
"""CUDA C's name for a vector of float32."""
float64x1, float64x2, float64x3, float64x4 = _vectors("float64")
"""In a kernel, a vector of float64. The last digit counts its fields: `x`, `y`, `z` and `w`."""
double1, double2, double3, double4 = float64x1, float64x2, float64x3, float64x4
"""CUDA C's name for a vector of float64."""
