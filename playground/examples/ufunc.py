import math

from numba import float32, vectorize


@vectorize(["float32(float32, float32)"], target="cuda")
def ripple(x, y):
    """ptxd writes the kernel that applies this to arrays."""
    return math.sin(x / float32(9)) * math.cos(y / float32(14))
