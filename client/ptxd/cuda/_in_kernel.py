"""The members of `cuda` that work only in a kernel. Every public name here is exported."""

from typing import Any as _Any

from ptxd.cuda import _stub

# `help` reads the argument, and an editor the string below it.
threadIdx = _stub.Dim3("threadIdx", "The thread's position in its block: `x`, `y` and `z`.")
"""The thread's position in its block: `x`, `y` and `z`."""
blockIdx = _stub.Dim3("blockIdx", "The block's position in the grid: `x`, `y` and `z`.")
"""The block's position in the grid: `x`, `y` and `z`."""
blockDim = _stub.Dim3("blockDim", "The threads in a block along `x`, `y` and `z`.")
"""The threads in a block along `x`, `y` and `z`."""
gridDim = _stub.Dim3("gridDim", "The blocks in the grid along `x`, `y` and `z`.")
"""The blocks in the grid along `x`, `y` and `z`."""
laneid: _Any = _stub.Value("laneid", "The thread's position in its warp, from 0 to 31.")
"""The thread's position in its warp, from 0 to 31."""
warpsize: _Any = _stub.Value("warpsize", "The threads in a warp: 32.")
"""The threads in a warp: 32."""


@_stub.kernel_only
def grid(ndim: _Any) -> _Any:
    """The thread's position in the whole launch: an integer if `ndim` is 1, otherwise a tuple."""


@_stub.kernel_only
def gridsize(ndim: _Any) -> _Any:
    """The threads in the whole launch: an integer if `ndim` is 1, otherwise a tuple."""


@_stub.group
class shared:
    """Memory that the threads of a block share."""

    @staticmethod
    @_stub.kernel_only
    def array(shape: _Any, dtype: _Any, alignment: _Any = None) -> _Any:
        """An array of constant shape for each block. Shape 0 gives the launch's dynamic shared memory."""


@_stub.group
class local:
    """Memory of one thread."""

    @staticmethod
    @_stub.kernel_only
    def array(shape: _Any, dtype: _Any, alignment: _Any = None) -> _Any:
        """An array of constant shape for each thread."""


@_stub.group
class const:
    """Read-only memory that is filled when the kernel is compiled."""

    @staticmethod
    @_stub.kernel_only
    def array_like(ary: _Any) -> _Any:
        """A constant copy of a global NumPy array."""


@_stub.group
class atomic:
    """Updates of one element that no other thread can interrupt. Each returns the old value."""

    @staticmethod
    @_stub.kernel_only
    def add(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """`ary[idx] += val`."""

    @staticmethod
    @_stub.kernel_only
    def sub(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """`ary[idx] -= val`."""

    @staticmethod
    @_stub.kernel_only
    def and_(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """`ary[idx] &= val`."""

    @staticmethod
    @_stub.kernel_only
    def or_(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """`ary[idx] |= val`."""

    @staticmethod
    @_stub.kernel_only
    def xor(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """`ary[idx] ^= val`."""

    @staticmethod
    @_stub.kernel_only
    def inc(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """Add 1 to `ary[idx]`, or set it to 0 if it has reached `val`."""

    @staticmethod
    @_stub.kernel_only
    def dec(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """Take 1 from `ary[idx]`, or set it to `val` if it is 0 or above `val`."""

    @staticmethod
    @_stub.kernel_only
    def exch(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """`ary[idx] = val`."""

    @staticmethod
    @_stub.kernel_only
    def max(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """Keep the greater of `ary[idx]` and `val`."""

    @staticmethod
    @_stub.kernel_only
    def min(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """Keep the lesser of `ary[idx]` and `val`."""

    @staticmethod
    @_stub.kernel_only
    def nanmax(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """As `max`, but a NaN counts as missing."""

    @staticmethod
    @_stub.kernel_only
    def nanmin(ary: _Any, idx: _Any, val: _Any) -> _Any:
        """As `min`, but a NaN counts as missing."""

    @staticmethod
    @_stub.kernel_only
    def cas(ary: _Any, idx: _Any, old: _Any, val: _Any) -> _Any:
        """Set `ary[idx]` to `val` if it equals `old`."""

    @staticmethod
    @_stub.kernel_only
    def compare_and_swap(ary: _Any, old: _Any, val: _Any) -> _Any:
        """Set `ary[0]` to `val` if it equals `old`."""


@_stub.kernel_only
def syncthreads() -> _Any:
    """Wait for all threads of the block."""


@_stub.kernel_only
def syncthreads_count(predicate: _Any) -> _Any:
    """Wait for the block, and count the threads whose `predicate` is true."""


@_stub.kernel_only
def syncthreads_and(predicate: _Any) -> _Any:
    """Wait for the block; 1 if `predicate` is true in all its threads."""


@_stub.kernel_only
def syncthreads_or(predicate: _Any) -> _Any:
    """Wait for the block; 1 if `predicate` is true in any of its threads."""


@_stub.kernel_only
def syncwarp(mask: _Any = 0xFFFFFFFF) -> _Any:
    """Wait for the lanes in `mask`."""


@_stub.kernel_only
def threadfence() -> _Any:
    """Other threads of the device see this thread's earlier writes before its later ones."""


@_stub.kernel_only
def threadfence_block() -> _Any:
    """As `threadfence`, for the threads of the block."""


@_stub.kernel_only
def threadfence_system() -> _Any:
    """As `threadfence`, for the whole system."""


@_stub.kernel_only
def nanosleep(ns: _Any) -> _Any:
    """Pause the thread for about `ns` nanoseconds."""


@_stub.kernel_only
def shfl_sync(mask: _Any, value: _Any, src_lane: _Any) -> _Any:
    """The `value` of lane `src_lane`."""


@_stub.kernel_only
def shfl_up_sync(mask: _Any, value: _Any, delta: _Any) -> _Any:
    """The `value` of the lane `delta` below, or this lane's if there is none."""


@_stub.kernel_only
def shfl_down_sync(mask: _Any, value: _Any, delta: _Any) -> _Any:
    """The `value` of the lane `delta` above, or this lane's if there is none."""


@_stub.kernel_only
def shfl_xor_sync(mask: _Any, value: _Any, lane_mask: _Any) -> _Any:
    """The `value` of lane `laneid ^ lane_mask`."""


@_stub.kernel_only
def all_sync(mask: _Any, predicate: _Any) -> _Any:
    """Whether `predicate` is true in all lanes of `mask`."""


@_stub.kernel_only
def any_sync(mask: _Any, predicate: _Any) -> _Any:
    """Whether `predicate` is true in any lane of `mask`."""


@_stub.kernel_only
def eq_sync(mask: _Any, predicate: _Any) -> _Any:
    """Whether `predicate` is the same in all lanes of `mask`."""


@_stub.kernel_only
def ballot_sync(mask: _Any, predicate: _Any) -> _Any:
    """A bit for each lane of `mask` whose `predicate` is true."""


@_stub.kernel_only
def match_any_sync(mask: _Any, value: _Any) -> _Any:
    """A bit for each lane of `mask` that has this lane's `value`."""


@_stub.kernel_only
def match_all_sync(mask: _Any, value: _Any) -> _Any:
    """`(mask, True)` if all lanes of `mask` have one `value`, otherwise `(0, False)`."""


@_stub.kernel_only
def activemask() -> _Any:
    """A bit for each lane of the warp that is running this call."""


@_stub.kernel_only
def lanemask_lt() -> _Any:
    """A bit for each lane below this one."""


@_stub.kernel_only
def popc(x: _Any) -> _Any:
    """The number of bits that are set."""


@_stub.kernel_only
def brev(x: _Any) -> _Any:
    """The bits in reverse order."""


@_stub.kernel_only
def clz(x: _Any) -> _Any:
    """The number of zeros above the highest set bit."""


@_stub.kernel_only
def ffs(x: _Any) -> _Any:
    """The position of the lowest set bit, counted from 1; 0 if there is none."""


@_stub.kernel_only
def fma(a: _Any, b: _Any, c: _Any) -> _Any:
    """`a * b + c`, rounded once."""


@_stub.kernel_only
def cbrt(x: _Any) -> _Any:
    """The cube root."""


@_stub.kernel_only
def selp(predicate: _Any, a: _Any, b: _Any) -> _Any:
    """`a if predicate else b`, with no branch."""


@_stub.kernel_only
def ldca(array: _Any, i: _Any) -> _Any:
    """`array[i]`, cached at all levels."""


@_stub.kernel_only
def ldcg(array: _Any, i: _Any) -> _Any:
    """`array[i]`, cached in L2 and not in L1."""


@_stub.kernel_only
def ldcs(array: _Any, i: _Any) -> _Any:
    """`array[i]`, which is likely to be read only once."""


@_stub.kernel_only
def ldlu(array: _Any, i: _Any) -> _Any:
    """`array[i]`, read for the last time."""


@_stub.kernel_only
def ldcv(array: _Any, i: _Any) -> _Any:
    """`array[i]`, fetched again even if it is cached."""


@_stub.kernel_only
def stcg(array: _Any, i: _Any, value: _Any) -> _Any:
    """`array[i] = value`, cached in L2 and not in L1."""


@_stub.kernel_only
def stcs(array: _Any, i: _Any, value: _Any) -> _Any:
    """`array[i] = value`, which is unlikely to be read soon."""


@_stub.kernel_only
def stwb(array: _Any, i: _Any, value: _Any) -> _Any:
    """`array[i] = value`, written back from the caches later."""


@_stub.kernel_only
def stwt(array: _Any, i: _Any, value: _Any) -> _Any:
    """`array[i] = value`, written through the caches at once."""


@_stub.kernel_only
def literal_unroll(container: _Any) -> _Any:
    """In a `for`, repeats the body for each item of a tuple, whose types may differ."""
