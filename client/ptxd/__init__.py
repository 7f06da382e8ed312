"""Write CUDA kernels in Python, and compile and run them on a ptxd service.

`from ptxd import cuda, float32` takes the place of `from numba import cuda, float32`.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from ptxd import config as config
    from ptxd import cuda as cuda
    from ptxd import errors as errors
    from ptxd import types as types
    from ptxd._client import Client as Client
    from ptxd._host.decorators import guvectorize as guvectorize
    from ptxd._host.decorators import vectorize as vectorize
    from ptxd._host.functions import jit as jit
    from ptxd._host.functions import literal_unroll as literal_unroll
    from ptxd._host.functions import literally as literally
    from ptxd._host.functions import njit as njit
    from ptxd._host.functions import pndindex as pndindex
    from ptxd._host.functions import prange as prange
    from ptxd._redirect import install as install
    from ptxd.types import from_dtype as from_dtype
    from ptxd.types import optional as optional
    from ptxd.types import typeof as typeof
    from ptxd.types._scalars import *  # noqa: F403

__version__ = "0.1.0"

# Loaded on first use: the compiler imports this package for its types, and has no use for HTTP.
_SUBMODULES = ("config", "cuda", "errors", "types")
_MEMBERS = {
    "ptxd._client": "Client",
    "ptxd._redirect": "install",
    "ptxd._host.decorators": "vectorize guvectorize",
    "ptxd._host.functions": "jit njit prange pndindex literal_unroll literally",
    "ptxd.types": """
        typeof from_dtype optional void none bool boolean bool_ b1
        int8 int16 int32 int64 i1 i2 i4 i8 char short intc intp int_ long_ longlong ssize_t
        uint8 uint16 uint32 uint64 u1 u2 u4 u8 byte uchar ushort uintc uintp uint ulong ulonglong size_t
        float16 float32 float64 f2 f4 f8 float_ double complex64 complex128 c8 c16
    """,
}
_DEFINED_IN = {name: module for module, names in _MEMBERS.items() for name in names.split()}

# `import *` must not hide the builtin `bool`.
__all__ = sorted({*_SUBMODULES, *_DEFINED_IN} - {"bool"})


def __getattr__(name: str) -> _typing.Any:
    if name in _SUBMODULES:
        return _importlib.import_module(f"{__name__}.{name}")
    if name not in _DEFINED_IN:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Kept here, which is also where the encoder of a kernel's globals looks for a function's public name.
    value = globals()[name] = getattr(_importlib.import_module(_DEFINED_IN[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
