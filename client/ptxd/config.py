"""Numba's settings that bear on CUDA. Each follows its environment variable until it is assigned."""

import os
import sys
from typing import Any

# The variable and the default of each setting.
_SETTINGS: dict[str, tuple[str, int]] = {
    "CUDA_DEBUGINFO_DEFAULT": ("NUMBA_CUDA_DEBUGINFO", 0),
    "BOUNDSCHECK": ("NUMBA_BOUNDSCHECK", 0),
    "OPT": ("NUMBA_OPT", 3),
    "ANNOTATE": ("NUMBA_DUMP_ANNOTATION", 0),
    **{
        name: (f"NUMBA_{name}", 0)
        for name in ("DUMP_BYTECODE", "DUMP_CFG", "DUMP_IR", "DUMP_LLVM", "DUMP_ASSEMBLY")
    },
    "DISABLE_CUDA": ("NUMBA_DISABLE_CUDA", 0),
    "DISABLE_PERFORMANCE_WARNINGS": ("NUMBA_DISABLE_PERFORMANCE_WARNINGS", 0),
}

# Declared for editors only: with no value, a name is left to `__getattr__`.
CUDA_DEBUGINFO_DEFAULT: int
BOUNDSCHECK: int
OPT: int
ANNOTATE: int
DUMP_BYTECODE: int
DUMP_CFG: int
DUMP_IR: int
DUMP_LLVM: int
DUMP_ASSEMBLY: int
DISABLE_CUDA: int
DISABLE_PERFORMANCE_WARNINGS: int

# Programs read and set these, but they change nothing here.
ENABLE_CUDASIM = 0
DISABLE_JIT = 0
CUDA_LOW_OCCUPANCY_WARNINGS = 0
CUDA_WARN_ON_IMPLICIT_COPY = 0
CUDA_PER_THREAD_DEFAULT_STREAM = 0
CUDA_ARRAY_INTERFACE_SYNC = 1
CUDA_USE_NVIDIA_BINDING = 1
CUDA_ENABLE_PYNVJITLINK = 0
CUDA_ENABLE_NRT = 0
CUDA_LOG_LEVEL = ""
DEBUG = 0
THREADING_LAYER = "default"
NUMBA_NUM_THREADS = NUMBA_DEFAULT_NUM_THREADS = 1


def reload_config() -> None:
    """Forget what was assigned, so that the environment decides again."""
    for name in _SETTINGS:
        globals().pop(name, None)


def __getattr__(name: str) -> Any:
    if name not in _SETTINGS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    variable, default = _SETTINGS[name]
    text = os.environ.get(variable, "").strip()
    if not text or (name, text) == ("OPT", "max"):
        return default
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{variable} must be a whole number, but is {text!r}") from None


def __dir__() -> list[str]:
    return sorted({*globals(), *_SETTINGS})


def _in_force(name: str) -> Any:
    """A setting's value. Where Numba is loaded, a program may have assigned to its `config` instead."""
    from_environment = __getattr__(name)
    if (assigned := globals().get(name, from_environment)) != from_environment:
        return assigned
    numba_config = sys.modules.get("numba.core.config")
    if numba_config is None or numba_config is sys.modules[__name__]:
        return assigned
    # Numba notices a changed environment only when asked, as it does itself before it compiles.
    numba_config.reload_config()
    return getattr(numba_config, name, assigned)
