"""Copies between arrays of any strides. Commands move runs of bytes; a kernel does the rest."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ptxd._context import layouts, protocol
from ptxd._context.handles import Kernel, View
from ptxd._context.progress import progress
from ptxd._context.protocol import CHUNK_BYTES
from ptxd._context.shared_memory import SLOT_BYTES, SharedMemory

if TYPE_CHECKING:
    from ptxd._context.context import Context

# A view with gaps passes through a buffer of this size on the device.
_STAGING_BYTES = 16 << 20
# Up to this size, to fetch the gaps too costs less than to gather the elements first.
_FETCHED_SPAN_BYTES = 256 << 10
_BLOCK = 256
_MOST_BLOCKS = 4096
_COPY_SOURCE = """
from numba import cuda

@cuda.jit
def strided_copy(target, source):
    for rest in range(cuda.grid(1), target.size, cuda.gridsize(1)):
        {unravel}
        target[{index}] = source[{index}]
"""


class Transfers:
    def __init__(self, context: Context, can_share: bool) -> None:
        self._shared = SharedMemory(context.calls) if can_share else None
        self._context = context
        self._calls = context.calls
        self._kernels: dict[tuple[np.dtype[Any], int], Kernel] = {}

    def upload(self, view: View, host: NDArray[Any]) -> None:
        if not self._has_bytes(view, host):
            return
        order = layouts.memory_order(view)
        view, host = layouts.reordered(view, order), layouts.reordered_host(host, order)
        with progress("To the device", host.nbytes) as advance:
            if layouts.is_packed(view):
                self._send(view, host, advance)
                return
            staging = self._context.allocate(min(host.nbytes, max(_STAGING_BYTES, host.itemsize)))
            for part, data in layouts.pieces(view, host, _STAGING_BYTES):
                packed = layouts.packed_like(part, staging)
                self._send(packed, data, advance)
                self._copy_disjoint(part, packed)

    def download(self, view: View, out: NDArray[Any]) -> None:
        if not out.flags.writeable:
            raise ValueError("the host array is read-only")
        if not self._has_bytes(view, out):
            self._context.synchronize()
            return
        order = layouts.memory_order(view)
        view, out = layouts.reordered(view, order), layouts.reordered_host(out, order)
        low, high = layouts.span(view)
        if high - low <= _FETCHED_SPAN_BYTES:
            data = self._context.ask_synchronized(protocol.DOWNLOAD, view.buffer.number, low, high - low)
            out[...] = np.ndarray(view.shape, out.dtype, data, view.offset - low, view.strides)
            return
        # Asked for now, the shared memory is there when the wait below ends.
        self._shared_for(out)
        # The wait for kernels is no part of the transfer.
        self._context.synchronize()
        with progress("From the device", out.nbytes) as advance:
            if layouts.is_packed(view):
                self._fetch(view, out, advance)
                return
            staging = self._context.allocate(min(out.nbytes, max(_STAGING_BYTES, out.itemsize)))
            for part, destination in layouts.pieces(view, out, _STAGING_BYTES):
                packed = layouts.packed_like(part, staging)
                self._copy_disjoint(packed, part)
                self._fetch(packed, destination, advance)

    def copy(self, target: View, source: View) -> None:
        if not (self._has_bytes(source, target) & self._has_bytes(target, source)):
            return
        order = layouts.memory_order(target)
        target, source = layouts.reordered(target, order), layouts.reordered(source, order)
        (low, high), (source_low, source_high) = layouts.span(target), layouts.span(source)
        if target.buffer is source.buffer and low < source_high and source_low < high:
            staged = layouts.packed_like(source, self._context.allocate(layouts.size_in_bytes(source)))
            self._copy_disjoint(staged, source)
            source = staged
        self._copy_disjoint(target, source)

    def _has_bytes(self, view: View, other: View | NDArray[Any]) -> bool:
        """Whether there is anything to copy. Raises if the two do not fit each other."""
        self._context.check_owns(view.buffer)
        if tuple(view.shape) != tuple(other.shape):
            raise ValueError(f"the shapes {view.shape} and {other.shape} differ")
        if view.dtype != other.dtype or view.dtype.hasobject:
            raise TypeError(f"elements cannot be copied between {view.dtype} and {other.dtype}")
        if layouts.size_in_bytes(view) == 0:
            return False
        low, high = layouts.span(view)
        if low < 0 or high > view.buffer.size:
            raise ValueError(f"the array reaches outside its {view.buffer.size} bytes of device memory")
        return True

    def _shared_for(self, host: NDArray[Any]) -> SharedMemory | None:
        if self._shared is None or host.nbytes <= _FETCHED_SPAN_BYTES or host.itemsize > SLOT_BYTES:
            return None
        self._shared.prepare()
        return self._shared

    def _send(self, view: View, host: NDArray[Any], advance: Callable[[int], None]) -> None:
        shared = self._shared_for(host)
        for part, elements in layouts.pieces(view, host, SLOT_BYTES):
            with shared.borrowed() if shared else nullcontext() as is_shared:
                if shared and is_shared:
                    slot = shared.next_slot()
                    slot.like(elements)[...] = elements
                    places = view.buffer.number, part.offset, slot.start, elements.nbytes
                    slot.call = self._calls.post((protocol.UPLOAD_SHARED, *places), ends_batch=True)
                else:
                    data = np.ascontiguousarray(elements).reshape(-1).view(np.uint8).data
                    for start in range(0, len(data), CHUNK_BYTES):
                        chunk = data[start : start + CHUNK_BYTES]
                        self._calls.post((protocol.UPLOAD, view.buffer.number, part.offset + start, chunk))
            advance(elements.nbytes)

    def _fetch(self, view: View, out: NDArray[Any], advance: Callable[[int], None]) -> None:
        """Only this thread writes to `out`, so nothing does after a Ctrl-C."""
        asked: deque[tuple[NDArray[Any], Callable[[], NDArray[Any]]]] = deque()

        def store_oldest() -> None:
            destination, wait = asked.popleft()
            destination[...] = wait()
            advance(destination.nbytes)

        shared = self._shared_for(out)
        with shared.borrowed() if shared else nullcontext() as is_shared:
            ask = partial(self._ask_shared, shared) if shared and is_shared else self._ask_by_socket
            for part, destination in layouts.pieces(view, out, SLOT_BYTES if is_shared else CHUNK_BYTES):
                # There are as many slots as this.
                if len(asked) == protocol.WINDOW:
                    store_oldest()
                asked.append((destination, ask(part, destination)))
            while asked:
                store_oldest()

    def _ask_shared(self, shared: SharedMemory, part: View, like: NDArray[Any]) -> Callable[[], NDArray[Any]]:
        slot = shared.next_slot()
        places = part.buffer.number, part.offset, slot.start, like.nbytes
        slot.call = call = self._calls.send(protocol.DOWNLOAD_SHARED, *places)

        def wait() -> NDArray[Any]:
            self._calls.synchronized_answer(call)
            return slot.like(like)

        return wait

    def _ask_by_socket(self, part: View, like: NDArray[Any]) -> Callable[[], NDArray[Any]]:
        end = part.offset + like.nbytes
        # One record may be larger than a chunk.
        calls = [
            self._calls.send(protocol.DOWNLOAD, part.buffer.number, start, min(CHUNK_BYTES, end - start))
            for start in range(part.offset, end, CHUNK_BYTES)
        ]
        return lambda: np.ndarray(
            like.shape, like.dtype, b"".join(map(self._calls.synchronized_answer, calls))
        )

    def _copy_disjoint(self, target: View, source: View) -> None:
        if layouts.is_packed(target) and layouts.is_packed(source):
            places = target.buffer.number, target.offset, source.buffer.number, source.offset
            self._calls.post((protocol.COPY, *places, layouts.size_in_bytes(target)))
            return
        target, source = layouts.as_words(target, source)
        blocks = min(-(-math.prod(target.shape) // _BLOCK), _MOST_BLOCKS)
        kernel = self._copy_kernel(target.dtype, len(target.shape))
        self._context.launch(kernel, (target, source), blocks, _BLOCK, is_users=False)

    def _copy_kernel(self, word: np.dtype[Any], ndim: int) -> Kernel:
        if (word, ndim) not in self._kernels:
            steps = [
                f"i{axis} = rest % target.shape[{axis}]; rest //= target.shape[{axis}]"
                for axis in range(ndim - 1, 0, -1)
            ]
            index = ", ".join(f"i{axis}" for axis in range(ndim))
            array = f"{word.name}[{', '.join(':' * ndim)}]"
            self._kernels[word, ndim] = self._context.kernel(
                source=_COPY_SOURCE.format(unravel="; ".join([*steps, "i0 = rest"]), index=index),
                signature=f"void({array}, {array})",
            )
        return self._kernels[word, ndim]
