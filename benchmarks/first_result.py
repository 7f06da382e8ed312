"""A whole small program. `start_time.py` runs it under each library, and says which to import."""

import importlib
import sys

import numpy as np

# numba-cuda 0.30 reads this name, which NumPy 2.5 removed.
np.row_stack = np.vstack
cuda = importlib.import_module(f"{sys.argv[1]}.cuda")
# A number that no cache has seen.
OFFSET = int(sys.argv[2])


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i] + OFFSET


x, y = np.arange(1024.0), np.ones(1024)
saxpy[4, 256](2.0, x, y)
print(int(y[-1]), flush=True)
