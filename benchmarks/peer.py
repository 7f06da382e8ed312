"""numba-cuda, the peer. Import it from here: it needs some preparation."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from types import ModuleType, SimpleNamespace
from unittest.mock import patch

import numpy as np

# numba-cuda 0.30 reads this name, which NumPy 2.5 removed.
np.row_stack = np.vstack
# Where there is a driver, nvJitLink would otherwise answer from its disk cache.
os.environ["CUDA_CACHE_DISABLE"] = "1"

from numba import cuda  # noqa: E402
from numba.cuda import dispatcher  # noqa: E402
from numba.cuda.core.errors import NumbaPerformanceWarning  # noqa: E402
from numba.cuda.core.sigutils import normalize_signature  # noqa: E402
from numba.cuda.cudadrv import devices  # noqa: E402

__all__ = ["NAME", "argument_types", "cuda", "dispatcher", "without_gpu"]

NAME = f"numba-cuda {version('numba-cuda')}"

warnings.simplefilter("ignore", NumbaPerformanceWarning)


def argument_types(signature: str) -> tuple:
    return tuple(normalize_signature(signature)[0])


@contextmanager
def without_gpu(compute_capability: tuple[int, int], devices: ModuleType = devices) -> Iterator[None]:
    """Compiling asks the GPU only for its compute capability."""
    context = SimpleNamespace(device=SimpleNamespace(compute_capability=compute_capability))
    with patch.multiple(
        devices._runtime, get_or_create_context=lambda _: context, ensure_context=nullcontext
    ):
        yield
