from numba import cuda


# Point at the underlined code, and follow the hint.
@cuda.jit("void(float32[::1], float32[::1])")
def stretch(source, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = source[i / 2]
