"""Numba's `cuda`, with the compiler and the device behind a ptxd service."""

import importlib as _importlib
import typing as _typing

# Editors ignore `__all__`, so `*` is only for modules that have no other public names.
from ptxd import config as config
from ptxd import types as _types
from ptxd.cuda import _refusals
from ptxd.cuda._devices import MemoryInfo as MemoryInfo
from ptxd.cuda._devices import close as close
from ptxd.cuda._devices import cuda_error as cuda_error
from ptxd.cuda._devices import current_context as current_context
from ptxd.cuda._devices import detect as detect
from ptxd.cuda._devices import get_current_device as get_current_device
from ptxd.cuda._devices import gpus as gpus
from ptxd.cuda._devices import is_available as is_available
from ptxd.cuda._devices import is_bfloat16_supported as is_bfloat16_supported
from ptxd.cuda._devices import is_float16_supported as is_float16_supported
from ptxd.cuda._devices import is_fp8_supported as is_fp8_supported
from ptxd.cuda._devices import is_supported_version as is_supported_version
from ptxd.cuda._devices import list_devices as list_devices
from ptxd.cuda._devices import profile_start as profile_start
from ptxd.cuda._devices import profile_stop as profile_stop
from ptxd.cuda._devices import profiling as profiling
from ptxd.cuda._devices import require_context as require_context
from ptxd.cuda._devices import select_device as select_device
from ptxd.cuda._in_kernel import *  # noqa: F403
from ptxd.cuda._memory import as_cuda_array as as_cuda_array
from ptxd.cuda._memory import defer_cleanup as defer_cleanup
from ptxd.cuda._memory import device_array as device_array
from ptxd.cuda._memory import device_array_like as device_array_like
from ptxd.cuda._memory import is_cuda_array as is_cuda_array
from ptxd.cuda._memory import managed_array as managed_array
from ptxd.cuda._memory import mapped as mapped
from ptxd.cuda._memory import mapped_array as mapped_array
from ptxd.cuda._memory import mapped_array_like as mapped_array_like
from ptxd.cuda._memory import pinned as pinned
from ptxd.cuda._memory import pinned_array as pinned_array
from ptxd.cuda._memory import pinned_array_like as pinned_array_like
from ptxd.cuda._memory import to_device as to_device
from ptxd.cuda._streams import default_stream as default_stream
from ptxd.cuda._streams import event as event
from ptxd.cuda._streams import event_elapsed_time as event_elapsed_time
from ptxd.cuda._streams import legacy_default_stream as legacy_default_stream
from ptxd.cuda._streams import per_thread_default_stream as per_thread_default_stream
from ptxd.cuda._streams import stream as stream
from ptxd.cuda._streams import synchronize as synchronize
from ptxd.cuda._vectors import *  # noqa: F403
from ptxd.cuda.args import In as In
from ptxd.cuda.args import InOut as InOut
from ptxd.cuda.args import Out as Out
from ptxd.cuda.compiler import compile as compile
from ptxd.cuda.compiler import compile_for_current_device as compile_for_current_device
from ptxd.cuda.compiler import compile_ptx as compile_ptx
from ptxd.cuda.compiler import compile_ptx_for_current_device as compile_ptx_for_current_device
from ptxd.cuda.decorators import jit as jit
from ptxd.errors import CudaSupportError as CudaSupportError

# For editors: the submodules, and what `__getattr__` loads.
if _typing.TYPE_CHECKING:
    from ptxd._ufuncs import Reduce as Reduce
    from ptxd._ufuncs import guvectorize as guvectorize
    from ptxd._ufuncs import vectorize as vectorize
    from ptxd.cuda import args as args
    from ptxd.cuda import cg as cg
    from ptxd.cuda import compiler as compiler
    from ptxd.cuda import core as core
    from ptxd.cuda import cudadrv as cudadrv
    from ptxd.cuda import decorators as decorators
    from ptxd.cuda import dispatcher as dispatcher
    from ptxd.cuda import errors as errors
    from ptxd.cuda import fp16 as fp16
    from ptxd.cuda import libdevice as libdevice
    from ptxd.cuda import random as random
    from ptxd.cuda import types as types
    from ptxd.cuda.cudadrv import devicearray as devicearray
    from ptxd.cuda.cudadrv import devices as devices
    from ptxd.cuda.cudadrv import driver as driver
    from ptxd.cuda.cudadrv.runtime import runtime as runtime
    from ptxd.cuda.errors import KernelRuntimeError as KernelRuntimeError
    from ptxd.types import bool as bool
    from ptxd.types import optional as optional
    from ptxd.types import typeof as typeof
    from ptxd.types._scalars import *  # noqa: F403

    reduce = Reduce
    """Makes a function of two numbers combine a whole array. It must not depend on their order."""

# Loaded on first use, since few programs need each: a module, and the name in it if it is not the module.
_LAZY = {
    **{
        name: f"ptxd.cuda.{name}"
        for name in ("cg", "core", "cudadrv", "errors", "fp16", "libdevice", "random", "types")
    },
    **{name: f"ptxd.cuda.cudadrv.{name}" for name in ("devicearray", "devices", "driver")},
    **dict.fromkeys(("reduce", "Reduce"), "ptxd._ufuncs:Reduce"),
    **{name: f"ptxd._ufuncs:{name}" for name in ("vectorize", "guvectorize")},
    # The names of scalar types, `typeof` and their like; the classes stay in `types`.
    **{name: f"ptxd.types:{name}" for name in _types.__all__ if name.islower() and "dtype" not in name},
    "KernelRuntimeError": "ptxd.errors:KernelError",
    "runtime": "ptxd.cuda.cudadrv.runtime:runtime",
    "__version__": "ptxd:__version__",
}


def __getattr__(name: str) -> _typing.Any:
    if name in _refusals.REASONS:
        return _refusals.refusal(name, _refusals.REASONS[name])
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, _, member = _LAZY[name].partition(":")
    loaded = _importlib.import_module(module)
    return getattr(loaded, member) if member else loaded


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
