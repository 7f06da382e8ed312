"""numba-cuda-mlir, a second peer for compile time. A program's imports are pointed at it."""

import re
import sys
import time
import types
from dataclasses import replace
from unittest.mock import patch

from numba_cuda_mlir import compiler, cuda, descriptor
from numba_cuda_mlir import types as its_types
from numba_cuda_mlir.numba_cuda.cudadrv import devices

from benchmarks import peer
from benchmarks.programs import Program

_STAND_IN = "numba_through_mlir"
sys.modules[_STAND_IN] = package = types.ModuleType(_STAND_IN)
vars(package).update({name: each for name, each in vars(its_types).items() if not name.startswith("_")})
vars(package).update(cuda=cuda, types=its_types, njit=cuda.jit(device=True))
sys.modules[f"{_STAND_IN}.cuda"] = cuda


def compile_ms(program: Program, kernel: str, compute_capability: tuple[int, int]) -> float | None:
    """None where it cannot compile the kernel."""
    ported = replace(program, source=re.sub(r"\bnumba\b", _STAND_IN, program.source))
    try:
        with peer.without_gpu(compute_capability, devices):
            with patch.multiple(descriptor.MLIRDispatcher, compile=_nothing, disable_compile=_nothing):
                function = getattr(ported.execute(), kernel)
            started = time.perf_counter()
            cubin = compiler.compile_cubin(function, program.signatures[kernel])
    except Exception:
        return None
    return 1000 * (time.perf_counter() - started) if cubin.startswith(b"\x7fELF") else None


def _nothing(*_args: object, **_options: object) -> None:
    """A kernel whose decorator has a signature would compile during the import."""
