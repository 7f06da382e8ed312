import math

from numba import cuda


@cuda.jit(device=True)
def escape_time(c, limit):
    z = 0j
    for n in range(limit):
        z = z * z + c
        size = z.real * z.real + z.imag * z.imag
        if size > 256:
            return n + 2 - math.log2(math.log2(size))
    return 0.0


@cuda.jit("void(float32[:, ::1], float64, float64, float64, int64)")
def render(image, centre_x, centre_y, span, limit):
    x, y = cuda.grid(2)
    height, width = image.shape
    if x < width and y < height:
        step = span / width
        real = centre_x + (x - width / 2) * step
        imag = centre_y + (y - height / 2) * step
        n = escape_time(complex(real, imag), limit)
        image[y, x] = math.log1p(max(n, 0))
