"""NVIDIA's math library, in kernels. `name` is libdevice's `__nv_name`.

A function that writes through pointers returns those values instead.
"""

from typing import Any as _Any

from ptxd.cuda import _stub


@_stub.kernel_only
def abs(x: _Any, /) -> _Any:
    """The absolute value: (int32) -> int32."""


@_stub.kernel_only
def acos(x: _Any, /) -> _Any:
    """The arc cosine: (float64) -> float64."""


@_stub.kernel_only
def acosf(x: _Any, /) -> _Any:
    """The arc cosine: (float32) -> float32."""


@_stub.kernel_only
def acosh(x: _Any, /) -> _Any:
    """The inverse hyperbolic cosine: (float64) -> float64."""


@_stub.kernel_only
def acoshf(x: _Any, /) -> _Any:
    """The inverse hyperbolic cosine: (float32) -> float32."""


@_stub.kernel_only
def asin(x: _Any, /) -> _Any:
    """The arc sine: (float64) -> float64."""


@_stub.kernel_only
def asinf(x: _Any, /) -> _Any:
    """The arc sine: (float32) -> float32."""


@_stub.kernel_only
def asinh(x: _Any, /) -> _Any:
    """The inverse hyperbolic sine: (float64) -> float64."""


@_stub.kernel_only
def asinhf(x: _Any, /) -> _Any:
    """The inverse hyperbolic sine: (float32) -> float32."""


@_stub.kernel_only
def atan(x: _Any, /) -> _Any:
    """The arc tangent: (float64) -> float64."""


@_stub.kernel_only
def atan2(x: _Any, y: _Any, /) -> _Any:
    """The arc tangent of `x / y`, in the right quadrant: (float64, float64) -> float64."""


@_stub.kernel_only
def atan2f(x: _Any, y: _Any, /) -> _Any:
    """The arc tangent of `x / y`, in the right quadrant: (float32, float32) -> float32."""


@_stub.kernel_only
def atanf(x: _Any, /) -> _Any:
    """The arc tangent: (float32) -> float32."""


@_stub.kernel_only
def atanh(x: _Any, /) -> _Any:
    """The inverse hyperbolic tangent: (float64) -> float64."""


@_stub.kernel_only
def atanhf(x: _Any, /) -> _Any:
    """The inverse hyperbolic tangent: (float32) -> float32."""


@_stub.kernel_only
def brev(x: _Any, /) -> _Any:
    """The bits in reverse order: (int32) -> int32."""


@_stub.kernel_only
def brevll(x: _Any, /) -> _Any:
    """The bits in reverse order: (int64) -> int64."""


@_stub.kernel_only
def byte_perm(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """Four bytes of `x` and `y`, chosen by the nibbles of `z`: (int32, int32, int32) -> int32."""


@_stub.kernel_only
def cbrt(x: _Any, /) -> _Any:
    """The cube root: (float64) -> float64."""


@_stub.kernel_only
def cbrtf(x: _Any, /) -> _Any:
    """The cube root: (float32) -> float32."""


@_stub.kernel_only
def ceil(x: _Any, /) -> _Any:
    """`x` rounded up to a whole number: (float64) -> float64."""


@_stub.kernel_only
def ceilf(x: _Any, /) -> _Any:
    """`x` rounded up to a whole number: (float32) -> float32."""


@_stub.kernel_only
def clz(x: _Any, /) -> _Any:
    """The number of zeros above the highest set bit: (int32) -> int32."""


@_stub.kernel_only
def clzll(x: _Any, /) -> _Any:
    """The number of zeros above the highest set bit: (int64) -> int32."""


@_stub.kernel_only
def copysign(x: _Any, y: _Any, /) -> _Any:
    """`x` with the sign of `y`: (float64, float64) -> float64."""


@_stub.kernel_only
def copysignf(x: _Any, y: _Any, /) -> _Any:
    """`x` with the sign of `y`: (float32, float32) -> float32."""


@_stub.kernel_only
def cos(x: _Any, /) -> _Any:
    """The cosine: (float64) -> float64."""


@_stub.kernel_only
def cosf(x: _Any, /) -> _Any:
    """The cosine: (float32) -> float32."""


@_stub.kernel_only
def cosh(x: _Any, /) -> _Any:
    """The hyperbolic cosine: (float64) -> float64."""


@_stub.kernel_only
def coshf(x: _Any, /) -> _Any:
    """The hyperbolic cosine: (float32) -> float32."""


@_stub.kernel_only
def cospi(x: _Any, /) -> _Any:
    """The cosine of `pi * x`: (float64) -> float64."""


@_stub.kernel_only
def cospif(x: _Any, /) -> _Any:
    """The cosine of `pi * x`: (float32) -> float32."""


@_stub.kernel_only
def cyl_bessel_i0(x: _Any, /) -> _Any:
    """The modified Bessel function of the first kind, of order 0: (float64) -> float64."""


@_stub.kernel_only
def cyl_bessel_i0f(x: _Any, /) -> _Any:
    """The modified Bessel function of the first kind, of order 0: (float32) -> float32."""


@_stub.kernel_only
def cyl_bessel_i1(x: _Any, /) -> _Any:
    """The modified Bessel function of the first kind, of order 1: (float64) -> float64."""


@_stub.kernel_only
def cyl_bessel_i1f(x: _Any, /) -> _Any:
    """The modified Bessel function of the first kind, of order 1: (float32) -> float32."""


@_stub.kernel_only
def dadd_rd(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded down: (float64, float64) -> float64."""


@_stub.kernel_only
def dadd_rn(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded to nearest: (float64, float64) -> float64."""


@_stub.kernel_only
def dadd_ru(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded up: (float64, float64) -> float64."""


@_stub.kernel_only
def dadd_rz(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded toward zero: (float64, float64) -> float64."""


@_stub.kernel_only
def ddiv_rd(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded down: (float64, float64) -> float64."""


@_stub.kernel_only
def ddiv_rn(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded to nearest: (float64, float64) -> float64."""


@_stub.kernel_only
def ddiv_ru(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded up: (float64, float64) -> float64."""


@_stub.kernel_only
def ddiv_rz(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded toward zero: (float64, float64) -> float64."""


@_stub.kernel_only
def dmul_rd(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded down: (float64, float64) -> float64."""


@_stub.kernel_only
def dmul_rn(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded to nearest: (float64, float64) -> float64."""


@_stub.kernel_only
def dmul_ru(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded up: (float64, float64) -> float64."""


@_stub.kernel_only
def dmul_rz(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded toward zero: (float64, float64) -> float64."""


@_stub.kernel_only
def double2float_rd(x: _Any, /) -> _Any:
    """`x` as a float, rounded down: (float64) -> float32."""


@_stub.kernel_only
def double2float_rn(x: _Any, /) -> _Any:
    """`x` as a float, rounded to nearest: (float64) -> float32."""


@_stub.kernel_only
def double2float_ru(x: _Any, /) -> _Any:
    """`x` as a float, rounded up: (float64) -> float32."""


@_stub.kernel_only
def double2float_rz(x: _Any, /) -> _Any:
    """`x` as a float, rounded toward zero: (float64) -> float32."""


@_stub.kernel_only
def double2hiint(x: _Any, /) -> _Any:
    """The upper 32 bits: (float64) -> int32."""


@_stub.kernel_only
def double2int_rd(x: _Any, /) -> _Any:
    """`x` as an integer, rounded down: (float64) -> int32."""


@_stub.kernel_only
def double2int_rn(x: _Any, /) -> _Any:
    """`x` as an integer, rounded to nearest: (float64) -> int32."""


@_stub.kernel_only
def double2int_ru(x: _Any, /) -> _Any:
    """`x` as an integer, rounded up: (float64) -> int32."""


@_stub.kernel_only
def double2int_rz(x: _Any, /) -> _Any:
    """`x` as an integer, rounded toward zero: (float64) -> int32."""


@_stub.kernel_only
def double2ll_rd(x: _Any, /) -> _Any:
    """`x` as an integer, rounded down: (float64) -> int64."""


@_stub.kernel_only
def double2ll_rn(x: _Any, /) -> _Any:
    """`x` as an integer, rounded to nearest: (float64) -> int64."""


@_stub.kernel_only
def double2ll_ru(x: _Any, /) -> _Any:
    """`x` as an integer, rounded up: (float64) -> int64."""


@_stub.kernel_only
def double2ll_rz(x: _Any, /) -> _Any:
    """`x` as an integer, rounded toward zero: (float64) -> int64."""


@_stub.kernel_only
def double2loint(x: _Any, /) -> _Any:
    """The lower 32 bits: (float64) -> int32."""


@_stub.kernel_only
def double2uint_rd(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded down: (float64) -> int32."""


@_stub.kernel_only
def double2uint_rn(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded to nearest: (float64) -> int32."""


@_stub.kernel_only
def double2uint_ru(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded up: (float64) -> int32."""


@_stub.kernel_only
def double2uint_rz(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded toward zero: (float64) -> int32."""


@_stub.kernel_only
def double2ull_rd(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded down: (float64) -> int64."""


@_stub.kernel_only
def double2ull_rn(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded to nearest: (float64) -> int64."""


@_stub.kernel_only
def double2ull_ru(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded up: (float64) -> int64."""


@_stub.kernel_only
def double2ull_rz(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded toward zero: (float64) -> int64."""


@_stub.kernel_only
def double_as_longlong(x: _Any, /) -> _Any:
    """The same bits as another type: (float64) -> int64."""


@_stub.kernel_only
def drcp_rd(x: _Any, /) -> _Any:
    """`1 / x`, rounded down: (float64) -> float64."""


@_stub.kernel_only
def drcp_rn(x: _Any, /) -> _Any:
    """`1 / x`, rounded to nearest: (float64) -> float64."""


@_stub.kernel_only
def drcp_ru(x: _Any, /) -> _Any:
    """`1 / x`, rounded up: (float64) -> float64."""


@_stub.kernel_only
def drcp_rz(x: _Any, /) -> _Any:
    """`1 / x`, rounded toward zero: (float64) -> float64."""


@_stub.kernel_only
def dsqrt_rd(x: _Any, /) -> _Any:
    """The square root, rounded down: (float64) -> float64."""


@_stub.kernel_only
def dsqrt_rn(x: _Any, /) -> _Any:
    """The square root, rounded to nearest: (float64) -> float64."""


@_stub.kernel_only
def dsqrt_ru(x: _Any, /) -> _Any:
    """The square root, rounded up: (float64) -> float64."""


@_stub.kernel_only
def dsqrt_rz(x: _Any, /) -> _Any:
    """The square root, rounded toward zero: (float64) -> float64."""


@_stub.kernel_only
def dsub_rd(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded down: (float64, float64) -> float64."""


@_stub.kernel_only
def dsub_rn(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded to nearest: (float64, float64) -> float64."""


@_stub.kernel_only
def dsub_ru(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded up: (float64, float64) -> float64."""


@_stub.kernel_only
def dsub_rz(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded toward zero: (float64, float64) -> float64."""


@_stub.kernel_only
def erf(x: _Any, /) -> _Any:
    """The error function: (float64) -> float64."""


@_stub.kernel_only
def erfc(x: _Any, /) -> _Any:
    """`1 - erf(x)`: (float64) -> float64."""


@_stub.kernel_only
def erfcf(x: _Any, /) -> _Any:
    """`1 - erf(x)`: (float32) -> float32."""


@_stub.kernel_only
def erfcinv(x: _Any, /) -> _Any:
    """The inverse of `erfc`: (float64) -> float64."""


@_stub.kernel_only
def erfcinvf(x: _Any, /) -> _Any:
    """The inverse of `erfc`: (float32) -> float32."""


@_stub.kernel_only
def erfcx(x: _Any, /) -> _Any:
    """`exp(x * x) * erfc(x)`: (float64) -> float64."""


@_stub.kernel_only
def erfcxf(x: _Any, /) -> _Any:
    """`exp(x * x) * erfc(x)`: (float32) -> float32."""


@_stub.kernel_only
def erff(x: _Any, /) -> _Any:
    """The error function: (float32) -> float32."""


@_stub.kernel_only
def erfinv(x: _Any, /) -> _Any:
    """The inverse of `erf`: (float64) -> float64."""


@_stub.kernel_only
def erfinvf(x: _Any, /) -> _Any:
    """The inverse of `erf`: (float32) -> float32."""


@_stub.kernel_only
def exp(x: _Any, /) -> _Any:
    """`e ** x`: (float64) -> float64."""


@_stub.kernel_only
def exp10(x: _Any, /) -> _Any:
    """`10 ** x`: (float64) -> float64."""


@_stub.kernel_only
def exp10f(x: _Any, /) -> _Any:
    """`10 ** x`: (float32) -> float32."""


@_stub.kernel_only
def exp2(x: _Any, /) -> _Any:
    """`2 ** x`: (float64) -> float64."""


@_stub.kernel_only
def exp2f(x: _Any, /) -> _Any:
    """`2 ** x`: (float32) -> float32."""


@_stub.kernel_only
def expf(x: _Any, /) -> _Any:
    """`e ** x`: (float32) -> float32."""


@_stub.kernel_only
def expm1(x: _Any, /) -> _Any:
    """`exp(x) - 1`, accurate near 0: (float64) -> float64."""


@_stub.kernel_only
def expm1f(x: _Any, /) -> _Any:
    """`exp(x) - 1`, accurate near 0: (float32) -> float32."""


@_stub.kernel_only
def fabs(x: _Any, /) -> _Any:
    """The absolute value: (float64) -> float64."""


@_stub.kernel_only
def fabsf(x: _Any, /) -> _Any:
    """The absolute value: (float32) -> float32."""


@_stub.kernel_only
def fadd_rd(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded down: (float32, float32) -> float32."""


@_stub.kernel_only
def fadd_rn(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded to nearest: (float32, float32) -> float32."""


@_stub.kernel_only
def fadd_ru(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded up: (float32, float32) -> float32."""


@_stub.kernel_only
def fadd_rz(x: _Any, y: _Any, /) -> _Any:
    """`x + y`, rounded toward zero: (float32, float32) -> float32."""


@_stub.kernel_only
def fast_cosf(x: _Any, /) -> _Any:
    """The cosine, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_exp10f(x: _Any, /) -> _Any:
    """`10 ** x`, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_expf(x: _Any, /) -> _Any:
    """`e ** x`, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_fdividef(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, fast and approximate: (float32, float32) -> float32."""


@_stub.kernel_only
def fast_log10f(x: _Any, /) -> _Any:
    """The logarithm to base 10, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_log2f(x: _Any, /) -> _Any:
    """The logarithm to base 2, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_logf(x: _Any, /) -> _Any:
    """The natural logarithm, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_powf(x: _Any, y: _Any, /) -> _Any:
    """`x ** y`, fast and approximate: (float32, float32) -> float32."""


@_stub.kernel_only
def fast_sincosf(x: _Any, /) -> _Any:
    """The sine and the cosine, fast and approximate: (float32) -> (float32, float32)."""


@_stub.kernel_only
def fast_sinf(x: _Any, /) -> _Any:
    """The sine, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_tanf(x: _Any, /) -> _Any:
    """The tangent, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fast_tanhf(x: _Any, /) -> _Any:
    """The hyperbolic tangent, fast and approximate: (float32) -> float32."""


@_stub.kernel_only
def fdim(x: _Any, y: _Any, /) -> _Any:
    """`x - y` if that is positive, otherwise 0: (float64, float64) -> float64."""


@_stub.kernel_only
def fdimf(x: _Any, y: _Any, /) -> _Any:
    """`x - y` if that is positive, otherwise 0: (float32, float32) -> float32."""


@_stub.kernel_only
def fdiv_rd(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded down: (float32, float32) -> float32."""


@_stub.kernel_only
def fdiv_rn(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded to nearest: (float32, float32) -> float32."""


@_stub.kernel_only
def fdiv_ru(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded up: (float32, float32) -> float32."""


@_stub.kernel_only
def fdiv_rz(x: _Any, y: _Any, /) -> _Any:
    """`x / y`, rounded toward zero: (float32, float32) -> float32."""


@_stub.kernel_only
def ffs(x: _Any, /) -> _Any:
    """The position of the lowest set bit, counted from 1; 0 if there is none: (int32) -> int32."""


@_stub.kernel_only
def ffsll(x: _Any, /) -> _Any:
    """The position of the lowest set bit, counted from 1; 0 if there is none: (int64) -> int32."""


@_stub.kernel_only
def finitef(x: _Any, /) -> _Any:
    """Nonzero unless `x` is infinite or NaN: (float32) -> int32."""


@_stub.kernel_only
def float2half_rn(x: _Any, /) -> _Any:
    """The bits of the nearest float16: (float32) -> int16."""


@_stub.kernel_only
def float2int_rd(x: _Any, /) -> _Any:
    """`x` as an integer, rounded down: (float32) -> int32."""


@_stub.kernel_only
def float2int_rn(x: _Any, /) -> _Any:
    """`x` as an integer, rounded to nearest: (float32) -> int32."""


@_stub.kernel_only
def float2int_ru(x: _Any, /) -> _Any:
    """`x` as an integer, rounded up: (float32) -> int32."""


@_stub.kernel_only
def float2int_rz(x: _Any, /) -> _Any:
    """`x` as an integer, rounded toward zero: (float32) -> int32."""


@_stub.kernel_only
def float2ll_rd(x: _Any, /) -> _Any:
    """`x` as an integer, rounded down: (float32) -> int64."""


@_stub.kernel_only
def float2ll_rn(x: _Any, /) -> _Any:
    """`x` as an integer, rounded to nearest: (float32) -> int64."""


@_stub.kernel_only
def float2ll_ru(x: _Any, /) -> _Any:
    """`x` as an integer, rounded up: (float32) -> int64."""


@_stub.kernel_only
def float2ll_rz(x: _Any, /) -> _Any:
    """`x` as an integer, rounded toward zero: (float32) -> int64."""


@_stub.kernel_only
def float2uint_rd(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded down: (float32) -> int32."""


@_stub.kernel_only
def float2uint_rn(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded to nearest: (float32) -> int32."""


@_stub.kernel_only
def float2uint_ru(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded up: (float32) -> int32."""


@_stub.kernel_only
def float2uint_rz(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded toward zero: (float32) -> int32."""


@_stub.kernel_only
def float2ull_rd(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded down: (float32) -> int64."""


@_stub.kernel_only
def float2ull_rn(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded to nearest: (float32) -> int64."""


@_stub.kernel_only
def float2ull_ru(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded up: (float32) -> int64."""


@_stub.kernel_only
def float2ull_rz(x: _Any, /) -> _Any:
    """`x` as an unsigned integer, rounded toward zero: (float32) -> int64."""


@_stub.kernel_only
def float_as_int(x: _Any, /) -> _Any:
    """The same bits as another type: (float32) -> int32."""


@_stub.kernel_only
def float_as_uint(x: _Any, /) -> _Any:
    """The same bits as another type: (float32) -> int32."""


@_stub.kernel_only
def floor(x: _Any, /) -> _Any:
    """`x` rounded down to a whole number: (float64) -> float64."""


@_stub.kernel_only
def floorf(x: _Any, /) -> _Any:
    """`x` rounded down to a whole number: (float32) -> float32."""


@_stub.kernel_only
def fma(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded once: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def fma_rd(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded down: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def fma_rn(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded to nearest: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def fma_ru(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded up: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def fma_rz(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded toward zero: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def fmaf(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded once: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_ieee_rd(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded down, keeping subnormals: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_ieee_rn(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded to nearest, keeping subnormals: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_ieee_ru(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded up, keeping subnormals: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_ieee_rz(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded toward zero, keeping subnormals: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_rd(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded down: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_rn(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded to nearest: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_ru(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded up: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmaf_rz(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`x * y + z`, rounded toward zero: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def fmax(x: _Any, y: _Any, /) -> _Any:
    """The greater; a NaN counts as missing: (float64, float64) -> float64."""


@_stub.kernel_only
def fmaxf(x: _Any, y: _Any, /) -> _Any:
    """The greater; a NaN counts as missing: (float32, float32) -> float32."""


@_stub.kernel_only
def fmin(x: _Any, y: _Any, /) -> _Any:
    """The lesser; a NaN counts as missing: (float64, float64) -> float64."""


@_stub.kernel_only
def fminf(x: _Any, y: _Any, /) -> _Any:
    """The lesser; a NaN counts as missing: (float32, float32) -> float32."""


@_stub.kernel_only
def fmod(x: _Any, y: _Any, /) -> _Any:
    """The remainder of `x / y`, with the sign of `x`: (float64, float64) -> float64."""


@_stub.kernel_only
def fmodf(x: _Any, y: _Any, /) -> _Any:
    """The remainder of `x / y`, with the sign of `x`: (float32, float32) -> float32."""


@_stub.kernel_only
def fmul_rd(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded down: (float32, float32) -> float32."""


@_stub.kernel_only
def fmul_rn(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded to nearest: (float32, float32) -> float32."""


@_stub.kernel_only
def fmul_ru(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded up: (float32, float32) -> float32."""


@_stub.kernel_only
def fmul_rz(x: _Any, y: _Any, /) -> _Any:
    """`x * y`, rounded toward zero: (float32, float32) -> float32."""


@_stub.kernel_only
def frcp_rd(x: _Any, /) -> _Any:
    """`1 / x`, rounded down: (float32) -> float32."""


@_stub.kernel_only
def frcp_rn(x: _Any, /) -> _Any:
    """`1 / x`, rounded to nearest: (float32) -> float32."""


@_stub.kernel_only
def frcp_ru(x: _Any, /) -> _Any:
    """`1 / x`, rounded up: (float32) -> float32."""


@_stub.kernel_only
def frcp_rz(x: _Any, /) -> _Any:
    """`1 / x`, rounded toward zero: (float32) -> float32."""


@_stub.kernel_only
def frexp(x: _Any, /) -> _Any:
    """The mantissa, and the exponent of 2: (float64) -> (float64, int32)."""


@_stub.kernel_only
def frexpf(x: _Any, /) -> _Any:
    """The mantissa, and the exponent of 2: (float32) -> (float32, int32)."""


@_stub.kernel_only
def frsqrt_rn(x: _Any, /) -> _Any:
    """1 over the square root, rounded to nearest: (float32) -> float32."""


@_stub.kernel_only
def fsqrt_rd(x: _Any, /) -> _Any:
    """The square root, rounded down: (float32) -> float32."""


@_stub.kernel_only
def fsqrt_rn(x: _Any, /) -> _Any:
    """The square root, rounded to nearest: (float32) -> float32."""


@_stub.kernel_only
def fsqrt_ru(x: _Any, /) -> _Any:
    """The square root, rounded up: (float32) -> float32."""


@_stub.kernel_only
def fsqrt_rz(x: _Any, /) -> _Any:
    """The square root, rounded toward zero: (float32) -> float32."""


@_stub.kernel_only
def fsub_rd(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded down: (float32, float32) -> float32."""


@_stub.kernel_only
def fsub_rn(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded to nearest: (float32, float32) -> float32."""


@_stub.kernel_only
def fsub_ru(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded up: (float32, float32) -> float32."""


@_stub.kernel_only
def fsub_rz(x: _Any, y: _Any, /) -> _Any:
    """`x - y`, rounded toward zero: (float32, float32) -> float32."""


@_stub.kernel_only
def hadd(x: _Any, y: _Any, /) -> _Any:
    """`(x + y) >> 1`, with no overflow: (int32, int32) -> int32."""


@_stub.kernel_only
def half2float(x: _Any, /) -> _Any:
    """The value of the float16 that has these bits: (int16) -> float32."""


@_stub.kernel_only
def hiloint2double(x: _Any, y: _Any, /) -> _Any:
    """The float whose upper 32 bits are `x` and whose lower are `y`: (int32, int32) -> float64."""


@_stub.kernel_only
def hypot(x: _Any, y: _Any, /) -> _Any:
    """The length of `(x, y)`: (float64, float64) -> float64."""


@_stub.kernel_only
def hypotf(x: _Any, y: _Any, /) -> _Any:
    """The length of `(x, y)`: (float32, float32) -> float32."""


@_stub.kernel_only
def ilogb(x: _Any, /) -> _Any:
    """The exponent of 2: (float64) -> int32."""


@_stub.kernel_only
def ilogbf(x: _Any, /) -> _Any:
    """The exponent of 2: (float32) -> int32."""


@_stub.kernel_only
def int2double_rn(x: _Any, /) -> _Any:
    """`x` as a float, rounded to nearest: (int32) -> float64."""


@_stub.kernel_only
def int2float_rd(x: _Any, /) -> _Any:
    """`x` as a float, rounded down: (int32) -> float32."""


@_stub.kernel_only
def int2float_rn(x: _Any, /) -> _Any:
    """`x` as a float, rounded to nearest: (int32) -> float32."""


@_stub.kernel_only
def int2float_ru(x: _Any, /) -> _Any:
    """`x` as a float, rounded up: (int32) -> float32."""


@_stub.kernel_only
def int2float_rz(x: _Any, /) -> _Any:
    """`x` as a float, rounded toward zero: (int32) -> float32."""


@_stub.kernel_only
def int_as_float(x: _Any, /) -> _Any:
    """The same bits as another type: (int32) -> float32."""


@_stub.kernel_only
def isfinited(x: _Any, /) -> _Any:
    """Nonzero unless `x` is infinite or NaN: (float64) -> int32."""


@_stub.kernel_only
def isinfd(x: _Any, /) -> _Any:
    """Nonzero if `x` is infinite: (float64) -> int32."""


@_stub.kernel_only
def isinff(x: _Any, /) -> _Any:
    """Nonzero if `x` is infinite: (float32) -> int32."""


@_stub.kernel_only
def isnand(x: _Any, /) -> _Any:
    """Nonzero if `x` is NaN: (float64) -> int32."""


@_stub.kernel_only
def isnanf(x: _Any, /) -> _Any:
    """Nonzero if `x` is NaN: (float32) -> int32."""


@_stub.kernel_only
def j0(x: _Any, /) -> _Any:
    """The Bessel function of the first kind, of order 0: (float64) -> float64."""


@_stub.kernel_only
def j0f(x: _Any, /) -> _Any:
    """The Bessel function of the first kind, of order 0: (float32) -> float32."""


@_stub.kernel_only
def j1(x: _Any, /) -> _Any:
    """The Bessel function of the first kind, of order 1: (float64) -> float64."""


@_stub.kernel_only
def j1f(x: _Any, /) -> _Any:
    """The Bessel function of the first kind, of order 1: (float32) -> float32."""


@_stub.kernel_only
def jn(x: _Any, y: _Any, /) -> _Any:
    """The Bessel function of the first kind, of order `x`, at `y`: (int32, float64) -> float64."""


@_stub.kernel_only
def jnf(x: _Any, y: _Any, /) -> _Any:
    """The Bessel function of the first kind, of order `x`, at `y`: (int32, float32) -> float32."""


@_stub.kernel_only
def ldexp(x: _Any, y: _Any, /) -> _Any:
    """`x * 2 ** y`: (float64, int32) -> float64."""


@_stub.kernel_only
def ldexpf(x: _Any, y: _Any, /) -> _Any:
    """`x * 2 ** y`: (float32, int32) -> float32."""


@_stub.kernel_only
def lgamma(x: _Any, /) -> _Any:
    """The logarithm of the gamma function's magnitude: (float64) -> float64."""


@_stub.kernel_only
def lgammaf(x: _Any, /) -> _Any:
    """The logarithm of the gamma function's magnitude: (float32) -> float32."""


@_stub.kernel_only
def ll2double_rd(x: _Any, /) -> _Any:
    """`x` as a float, rounded down: (int64) -> float64."""


@_stub.kernel_only
def ll2double_rn(x: _Any, /) -> _Any:
    """`x` as a float, rounded to nearest: (int64) -> float64."""


@_stub.kernel_only
def ll2double_ru(x: _Any, /) -> _Any:
    """`x` as a float, rounded up: (int64) -> float64."""


@_stub.kernel_only
def ll2double_rz(x: _Any, /) -> _Any:
    """`x` as a float, rounded toward zero: (int64) -> float64."""


@_stub.kernel_only
def ll2float_rd(x: _Any, /) -> _Any:
    """`x` as a float, rounded down: (int64) -> float32."""


@_stub.kernel_only
def ll2float_rn(x: _Any, /) -> _Any:
    """`x` as a float, rounded to nearest: (int64) -> float32."""


@_stub.kernel_only
def ll2float_ru(x: _Any, /) -> _Any:
    """`x` as a float, rounded up: (int64) -> float32."""


@_stub.kernel_only
def ll2float_rz(x: _Any, /) -> _Any:
    """`x` as a float, rounded toward zero: (int64) -> float32."""


@_stub.kernel_only
def llabs(x: _Any, /) -> _Any:
    """The absolute value: (int64) -> int64."""


@_stub.kernel_only
def llmax(x: _Any, y: _Any, /) -> _Any:
    """The greater: (int64, int64) -> int64."""


@_stub.kernel_only
def llmin(x: _Any, y: _Any, /) -> _Any:
    """The lesser: (int64, int64) -> int64."""


@_stub.kernel_only
def llrint(x: _Any, /) -> _Any:
    """The nearest whole number, with ties to even: (float64) -> int64."""


@_stub.kernel_only
def llrintf(x: _Any, /) -> _Any:
    """The nearest whole number, with ties to even: (float32) -> int64."""


@_stub.kernel_only
def llround(x: _Any, /) -> _Any:
    """The nearest whole number, with ties away from zero: (float64) -> int64."""


@_stub.kernel_only
def llroundf(x: _Any, /) -> _Any:
    """The nearest whole number, with ties away from zero: (float32) -> int64."""


@_stub.kernel_only
def log(x: _Any, /) -> _Any:
    """The natural logarithm: (float64) -> float64."""


@_stub.kernel_only
def log10(x: _Any, /) -> _Any:
    """The logarithm to base 10: (float64) -> float64."""


@_stub.kernel_only
def log10f(x: _Any, /) -> _Any:
    """The logarithm to base 10: (float32) -> float32."""


@_stub.kernel_only
def log1p(x: _Any, /) -> _Any:
    """`log(1 + x)`, accurate near 0: (float64) -> float64."""


@_stub.kernel_only
def log1pf(x: _Any, /) -> _Any:
    """`log(1 + x)`, accurate near 0: (float32) -> float32."""


@_stub.kernel_only
def log2(x: _Any, /) -> _Any:
    """The logarithm to base 2: (float64) -> float64."""


@_stub.kernel_only
def log2f(x: _Any, /) -> _Any:
    """The logarithm to base 2: (float32) -> float32."""


@_stub.kernel_only
def logb(x: _Any, /) -> _Any:
    """The exponent of 2: (float64) -> float64."""


@_stub.kernel_only
def logbf(x: _Any, /) -> _Any:
    """The exponent of 2: (float32) -> float32."""


@_stub.kernel_only
def logf(x: _Any, /) -> _Any:
    """The natural logarithm: (float32) -> float32."""


@_stub.kernel_only
def longlong_as_double(x: _Any, /) -> _Any:
    """The same bits as another type: (int64) -> float64."""


@_stub.kernel_only
def max(x: _Any, y: _Any, /) -> _Any:
    """The greater: (int32, int32) -> int32."""


@_stub.kernel_only
def min(x: _Any, y: _Any, /) -> _Any:
    """The lesser: (int32, int32) -> int32."""


@_stub.kernel_only
def modf(x: _Any, /) -> _Any:
    """The fraction and the whole part: (float64) -> (float64, float64)."""


@_stub.kernel_only
def modff(x: _Any, /) -> _Any:
    """The fraction and the whole part: (float32) -> (float32, float32)."""


@_stub.kernel_only
def mul24(x: _Any, y: _Any, /) -> _Any:
    """The product of the lowest 24 bits of each: (int32, int32) -> int32."""


@_stub.kernel_only
def mul64hi(x: _Any, y: _Any, /) -> _Any:
    """The upper 64 bits of the product: (int64, int64) -> int64."""


@_stub.kernel_only
def mulhi(x: _Any, y: _Any, /) -> _Any:
    """The upper 32 bits of the product: (int32, int32) -> int32."""


@_stub.kernel_only
def nearbyint(x: _Any, /) -> _Any:
    """The nearest whole number, with ties to even: (float64) -> float64."""


@_stub.kernel_only
def nearbyintf(x: _Any, /) -> _Any:
    """The nearest whole number, with ties to even: (float32) -> float32."""


@_stub.kernel_only
def nextafter(x: _Any, y: _Any, /) -> _Any:
    """The next float after `x` in the direction of `y`: (float64, float64) -> float64."""


@_stub.kernel_only
def nextafterf(x: _Any, y: _Any, /) -> _Any:
    """The next float after `x` in the direction of `y`: (float32, float32) -> float32."""


@_stub.kernel_only
def norm3d(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """The length of `(x, y, z)`: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def norm3df(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """The length of `(x, y, z)`: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def norm4d(x: _Any, y: _Any, z: _Any, w: _Any, /) -> _Any:
    """The length of `(x, y, z, w)`: (float64, float64, float64, float64) -> float64."""


@_stub.kernel_only
def norm4df(x: _Any, y: _Any, z: _Any, w: _Any, /) -> _Any:
    """The length of `(x, y, z, w)`: (float32, float32, float32, float32) -> float32."""


@_stub.kernel_only
def normcdf(x: _Any, /) -> _Any:
    """The cumulative standard normal distribution: (float64) -> float64."""


@_stub.kernel_only
def normcdff(x: _Any, /) -> _Any:
    """The cumulative standard normal distribution: (float32) -> float32."""


@_stub.kernel_only
def normcdfinv(x: _Any, /) -> _Any:
    """The inverse of `normcdf`: (float64) -> float64."""


@_stub.kernel_only
def normcdfinvf(x: _Any, /) -> _Any:
    """The inverse of `normcdf`: (float32) -> float32."""


@_stub.kernel_only
def popc(x: _Any, /) -> _Any:
    """The number of bits that are set: (int32) -> int32."""


@_stub.kernel_only
def popcll(x: _Any, /) -> _Any:
    """The number of bits that are set: (int64) -> int32."""


@_stub.kernel_only
def pow(x: _Any, y: _Any, /) -> _Any:
    """`x ** y`: (float64, float64) -> float64."""


@_stub.kernel_only
def powf(x: _Any, y: _Any, /) -> _Any:
    """`x ** y`: (float32, float32) -> float32."""


@_stub.kernel_only
def powi(x: _Any, y: _Any, /) -> _Any:
    """`x ** y`: (float64, int32) -> float64."""


@_stub.kernel_only
def powif(x: _Any, y: _Any, /) -> _Any:
    """`x ** y`: (float32, int32) -> float32."""


@_stub.kernel_only
def rcbrt(x: _Any, /) -> _Any:
    """1 over the cube root: (float64) -> float64."""


@_stub.kernel_only
def rcbrtf(x: _Any, /) -> _Any:
    """1 over the cube root: (float32) -> float32."""


@_stub.kernel_only
def rcp64h(x: _Any, /) -> _Any:
    """Roughly `1 / x`, from the upper 32 bits: (float64) -> float64."""


@_stub.kernel_only
def remainder(x: _Any, y: _Any, /) -> _Any:
    """`x` less the nearest multiple of `y`: (float64, float64) -> float64."""


@_stub.kernel_only
def remainderf(x: _Any, y: _Any, /) -> _Any:
    """`x` less the nearest multiple of `y`: (float32, float32) -> float32."""


@_stub.kernel_only
def remquo(x: _Any, y: _Any, /) -> _Any:
    """`remainder(x, y)`, and the lowest bits of the quotient: (float64, float64) -> (float64, int32)."""


@_stub.kernel_only
def remquof(x: _Any, y: _Any, /) -> _Any:
    """`remainder(x, y)`, and the lowest bits of the quotient: (float32, float32) -> (float32, int32)."""


@_stub.kernel_only
def rhadd(x: _Any, y: _Any, /) -> _Any:
    """`(x + y + 1) >> 1`, with no overflow: (int32, int32) -> int32."""


@_stub.kernel_only
def rhypot(x: _Any, y: _Any, /) -> _Any:
    """1 over the length of `(x, y)`: (float64, float64) -> float64."""


@_stub.kernel_only
def rhypotf(x: _Any, y: _Any, /) -> _Any:
    """1 over the length of `(x, y)`: (float32, float32) -> float32."""


@_stub.kernel_only
def rint(x: _Any, /) -> _Any:
    """The nearest whole number, with ties to even: (float64) -> float64."""


@_stub.kernel_only
def rintf(x: _Any, /) -> _Any:
    """The nearest whole number, with ties to even: (float32) -> float32."""


@_stub.kernel_only
def rnorm3d(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """1 over the length of `(x, y, z)`: (float64, float64, float64) -> float64."""


@_stub.kernel_only
def rnorm3df(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """1 over the length of `(x, y, z)`: (float32, float32, float32) -> float32."""


@_stub.kernel_only
def rnorm4d(x: _Any, y: _Any, z: _Any, w: _Any, /) -> _Any:
    """1 over the length of `(x, y, z, w)`: (float64, float64, float64, float64) -> float64."""


@_stub.kernel_only
def rnorm4df(x: _Any, y: _Any, z: _Any, w: _Any, /) -> _Any:
    """1 over the length of `(x, y, z, w)`: (float32, float32, float32, float32) -> float32."""


@_stub.kernel_only
def round(x: _Any, /) -> _Any:
    """The nearest whole number, with ties away from zero: (float64) -> float64."""


@_stub.kernel_only
def roundf(x: _Any, /) -> _Any:
    """The nearest whole number, with ties away from zero: (float32) -> float32."""


@_stub.kernel_only
def rsqrt(x: _Any, /) -> _Any:
    """1 over the square root: (float64) -> float64."""


@_stub.kernel_only
def rsqrtf(x: _Any, /) -> _Any:
    """1 over the square root: (float32) -> float32."""


@_stub.kernel_only
def sad(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`abs(x - y) + z`: (int32, int32, int32) -> int32."""


@_stub.kernel_only
def saturatef(x: _Any, /) -> _Any:
    """`x` clamped between 0 and 1: (float32) -> float32."""


@_stub.kernel_only
def scalbn(x: _Any, y: _Any, /) -> _Any:
    """`x * 2 ** y`: (float64, int32) -> float64."""


@_stub.kernel_only
def scalbnf(x: _Any, y: _Any, /) -> _Any:
    """`x * 2 ** y`: (float32, int32) -> float32."""


@_stub.kernel_only
def signbitd(x: _Any, /) -> _Any:
    """Nonzero if the sign bit is set: (float64) -> int32."""


@_stub.kernel_only
def signbitf(x: _Any, /) -> _Any:
    """Nonzero if the sign bit is set: (float32) -> int32."""


@_stub.kernel_only
def sin(x: _Any, /) -> _Any:
    """The sine: (float64) -> float64."""


@_stub.kernel_only
def sincos(x: _Any, /) -> _Any:
    """The sine and the cosine: (float64) -> (float64, float64)."""


@_stub.kernel_only
def sincosf(x: _Any, /) -> _Any:
    """The sine and the cosine: (float32) -> (float32, float32)."""


@_stub.kernel_only
def sincospi(x: _Any, /) -> _Any:
    """The sine and the cosine of `pi * x`: (float64) -> (float64, float64)."""


@_stub.kernel_only
def sincospif(x: _Any, /) -> _Any:
    """The sine and the cosine of `pi * x`: (float32) -> (float32, float32)."""


@_stub.kernel_only
def sinf(x: _Any, /) -> _Any:
    """The sine: (float32) -> float32."""


@_stub.kernel_only
def sinh(x: _Any, /) -> _Any:
    """The hyperbolic sine: (float64) -> float64."""


@_stub.kernel_only
def sinhf(x: _Any, /) -> _Any:
    """The hyperbolic sine: (float32) -> float32."""


@_stub.kernel_only
def sinpi(x: _Any, /) -> _Any:
    """The sine of `pi * x`: (float64) -> float64."""


@_stub.kernel_only
def sinpif(x: _Any, /) -> _Any:
    """The sine of `pi * x`: (float32) -> float32."""


@_stub.kernel_only
def sqrt(x: _Any, /) -> _Any:
    """The square root: (float64) -> float64."""


@_stub.kernel_only
def sqrtf(x: _Any, /) -> _Any:
    """The square root: (float32) -> float32."""


@_stub.kernel_only
def tan(x: _Any, /) -> _Any:
    """The tangent: (float64) -> float64."""


@_stub.kernel_only
def tanf(x: _Any, /) -> _Any:
    """The tangent: (float32) -> float32."""


@_stub.kernel_only
def tanh(x: _Any, /) -> _Any:
    """The hyperbolic tangent: (float64) -> float64."""


@_stub.kernel_only
def tanhf(x: _Any, /) -> _Any:
    """The hyperbolic tangent: (float32) -> float32."""


@_stub.kernel_only
def tgamma(x: _Any, /) -> _Any:
    """The gamma function: (float64) -> float64."""


@_stub.kernel_only
def tgammaf(x: _Any, /) -> _Any:
    """The gamma function: (float32) -> float32."""


@_stub.kernel_only
def trunc(x: _Any, /) -> _Any:
    """`x` rounded toward zero to a whole number: (float64) -> float64."""


@_stub.kernel_only
def truncf(x: _Any, /) -> _Any:
    """`x` rounded toward zero to a whole number: (float32) -> float32."""


@_stub.kernel_only
def uhadd(x: _Any, y: _Any, /) -> _Any:
    """`(x + y) >> 1`, with no overflow, taken as unsigned: (int32, int32) -> int32."""


@_stub.kernel_only
def uint2double_rn(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded to nearest: (int32) -> float64."""


@_stub.kernel_only
def uint2float_rd(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded down: (int32) -> float32."""


@_stub.kernel_only
def uint2float_rn(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded to nearest: (int32) -> float32."""


@_stub.kernel_only
def uint2float_ru(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded up: (int32) -> float32."""


@_stub.kernel_only
def uint2float_rz(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded toward zero: (int32) -> float32."""


@_stub.kernel_only
def uint_as_float(x: _Any, /) -> _Any:
    """The same bits as another type: (int32) -> float32."""


@_stub.kernel_only
def ull2double_rd(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded down: (int64) -> float64."""


@_stub.kernel_only
def ull2double_rn(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded to nearest: (int64) -> float64."""


@_stub.kernel_only
def ull2double_ru(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded up: (int64) -> float64."""


@_stub.kernel_only
def ull2double_rz(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded toward zero: (int64) -> float64."""


@_stub.kernel_only
def ull2float_rd(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded down: (int64) -> float32."""


@_stub.kernel_only
def ull2float_rn(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded to nearest: (int64) -> float32."""


@_stub.kernel_only
def ull2float_ru(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded up: (int64) -> float32."""


@_stub.kernel_only
def ull2float_rz(x: _Any, /) -> _Any:
    """Unsigned `x` as a float, rounded toward zero: (int64) -> float32."""


@_stub.kernel_only
def ullmax(x: _Any, y: _Any, /) -> _Any:
    """The greater, taken as unsigned: (int64, int64) -> int64."""


@_stub.kernel_only
def ullmin(x: _Any, y: _Any, /) -> _Any:
    """The lesser, taken as unsigned: (int64, int64) -> int64."""


@_stub.kernel_only
def umax(x: _Any, y: _Any, /) -> _Any:
    """The greater, taken as unsigned: (int32, int32) -> int32."""


@_stub.kernel_only
def umin(x: _Any, y: _Any, /) -> _Any:
    """The lesser, taken as unsigned: (int32, int32) -> int32."""


@_stub.kernel_only
def umul24(x: _Any, y: _Any, /) -> _Any:
    """The product of the lowest 24 bits of each, taken as unsigned: (int32, int32) -> int32."""


@_stub.kernel_only
def umul64hi(x: _Any, y: _Any, /) -> _Any:
    """The upper 64 bits of the product, taken as unsigned: (int64, int64) -> int64."""


@_stub.kernel_only
def umulhi(x: _Any, y: _Any, /) -> _Any:
    """The upper 32 bits of the product, taken as unsigned: (int32, int32) -> int32."""


@_stub.kernel_only
def urhadd(x: _Any, y: _Any, /) -> _Any:
    """`(x + y + 1) >> 1`, with no overflow, taken as unsigned: (int32, int32) -> int32."""


@_stub.kernel_only
def usad(x: _Any, y: _Any, z: _Any, /) -> _Any:
    """`abs(x - y) + z`, taken as unsigned: (int32, int32, int32) -> int32."""


@_stub.kernel_only
def y0(x: _Any, /) -> _Any:
    """The Bessel function of the second kind, of order 0: (float64) -> float64."""


@_stub.kernel_only
def y0f(x: _Any, /) -> _Any:
    """The Bessel function of the second kind, of order 0: (float32) -> float32."""


@_stub.kernel_only
def y1(x: _Any, /) -> _Any:
    """The Bessel function of the second kind, of order 1: (float64) -> float64."""


@_stub.kernel_only
def y1f(x: _Any, /) -> _Any:
    """The Bessel function of the second kind, of order 1: (float32) -> float32."""


@_stub.kernel_only
def yn(x: _Any, y: _Any, /) -> _Any:
    """The Bessel function of the second kind, of order `x`, at `y`: (int32, float64) -> float64."""


@_stub.kernel_only
def ynf(x: _Any, y: _Any, /) -> _Any:
    """The Bessel function of the second kind, of order `x`, at `y`: (int32, float32) -> float32."""
