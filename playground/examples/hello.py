from numba import cuda


@cuda.jit("void(int64)")
def hello(greetings):
    if cuda.threadIdx.x < greetings:
        print("block", cuda.blockIdx.x, "thread", cuda.threadIdx.x)
