from numba import cuda


@cuda.jit
def hello(greetings):
    if cuda.threadIdx.x < greetings:
        print("block", cuda.blockIdx.x, "thread", cuda.threadIdx.x)
