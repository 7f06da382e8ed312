from numba import cuda, float32


@cuda.jit("void(float32[::1], float32[::1])")
def total(values, result):
    mine = float32(0)
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        mine += values[i]
    # After these, each warp's first lane has the warp's sum.
    for gap in (16, 8, 4, 2, 1):
        mine += cuda.shfl_down_sync(0xFFFFFFFF, mine, gap)
    if cuda.laneid == 0:
        cuda.atomic.add(result, 0, mine)
