from numba import cuda


@cuda.jit("void(float32, float32[::1], float32[::1])")
def saxpy(a, x, y):
    """Each thread adds a * x[i] to one y[i]."""
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]
