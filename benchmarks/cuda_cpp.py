"""Four of the workloads in CUDA C++, with `__restrict__` and 32-bit indices, and the same launches."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

SOURCE = r"""
typedef const float *__restrict__ Input;
typedef float *__restrict__ Output;

extern "C" __global__ void saxpy(float a, Input x, Input y, Output out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = a * x[i] + y[i];
}

extern "C" __global__ void first_matmul(Input left, Input right, Output out, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || col >= n) return;
    out[row * n + col] = 0;
    for (int k = 0; k < n; k++) out[row * n + col] += left[row * n + k] * right[k * n + col];
}

extern "C" __global__ void tiled_matmul(Input a, Input b, Output c, int n) {
    __shared__ float tile_a[16][16], tile_b[16][16];
    int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float total = 0;
    for (int first = 0; first < n; first += 16) {
        tile_a[y][x] = row < n && first + x < n ? a[row * n + first + x] : 0;
        tile_b[y][x] = col < n && first + y < n ? b[(first + y) * n + col] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) total += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    if (row < n && col < n) c[row * n + col] = total;
}

extern "C" __global__ void image_correlation(Input image, Input mask, Output out, int n, int m) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    float total = 0;
    for (int dy = 0; dy < m; dy++)
        for (int dx = 0; dx < m; dx++) {
            int yy = y + dy - m / 2, xx = x + dx - m / 2;
            if (0 <= yy && yy < n && 0 <= xx && xx < n) total += mask[dy * m + dx] * image[yy * n + xx];
        }
    out[y * n + x] = total;
}
"""

# The workload's arrays in the order of the kernel's parameters, and a block's threads.
PROGRAMS = {
    "saxpy": ("x y out", (256,)),
    "first_matmul": ("left right out", (16, 16)),
    "tiled_matmul": ("A B C", (16, 16)),
    "image_correlation": ("image mask out", (32, 8)),
}


def launcher(program: str, variables: Mapping[str, Any]) -> Callable[[], None]:
    """`variables` are the workload's, under numba-cuda. CuPy compiles the source, with NVRTC."""
    import cupy

    names, block = PROGRAMS[program]
    arrays = [cupy.asarray(variables[name]) for name in names.split()]
    n = len(arrays[0])
    grid, args = tuple(-(-n // each) for each in block), [*arrays, np.int32(n)]
    if program == "saxpy":
        grid, args = (132 * 32,), [variables["a"], *args]
    elif program == "image_correlation":
        args.append(np.int32(len(arrays[1])))
    kernel = cupy.RawKernel(SOURCE, program)
    return lambda: kernel(grid, block, tuple(args))
