import math

from numba import cuda


# A Python literal is float64, so this float32 kernel works
# in float64. Pin it, tick "float32 literals", and compare.
@cuda.jit("void(float32[::1], float32[::1])")
def wave(time, out):
    i = cuda.grid(1)
    if i < out.size:
        decay = math.exp(-0.005 * time[i])
        out[i] = decay * math.sin(0.08 * time[i])
