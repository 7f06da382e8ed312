"""Memory that the executor maps too. On one machine, an array then costs one copy and no socket."""

import mmap
import os
import secrets
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxd._context import protocol
from ptxd._context.calls import Calls
from ptxd._context.link import Call

SLOT_BYTES = protocol.SHARED_BYTES // protocol.WINDOW


@dataclass
class Slot:
    start: int
    memory: NDArray[np.uint8]
    # The last command that reads or writes it.
    call: Call | None = None

    def like(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.ndarray(array.shape, array.dtype, self.memory)


class SharedMemory:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._name = secrets.token_hex(16)
        self._lock = threading.Lock()
        self._request: Call | None = None
        self._slots: deque[Slot] | None = None
        self._was_interrupted = False

    def prepare(self) -> None:
        """Asks for it, once, and does not wait: the executor may be at a long kernel."""
        with self._alone() as is_alone:
            if is_alone and self._request is None:
                self._request = self._calls.send(protocol.SHARE, self._name)

    @contextmanager
    def borrowed(self) -> Iterator[bool]:
        """Whether the caller may take slots. It may not while another thread does, or before the answer."""
        with self._alone() as is_alone:
            if is_alone and self._slots is None and self._request and self._request.done:
                self._slots = self._map(*self._request.result) if self._request.result else deque()
            if not (is_alone and self._slots):
                yield False
                return
            if self._was_interrupted:
                # A command may have gone out that no slot knows of.
                self._calls.wait(self._calls.send(protocol.SYNCHRONIZE))
            self._was_interrupted = True
            yield True
            self._was_interrupted = False

    def next_slot(self) -> Slot:
        """Each in turn, once the executor has finished with it."""
        assert self._slots
        self._slots.rotate(-1)
        if call := self._slots[0].call:
            self._calls.wait(call)
        return self._slots[0]

    @contextmanager
    def _alone(self) -> Iterator[bool]:
        is_alone = self._lock.acquire(blocking=False)
        try:
            yield is_alone
        finally:
            if is_alone:
                self._lock.release()

    def _map(self, pid: int, descriptor: int) -> deque[Slot]:
        """No slots if the executor is another user's. The name keeps a service from pointing at any file."""
        path = f"/proc/{int(pid)}/fd/{int(descriptor)}"
        with suppress(OSError):
            if os.readlink(path) == f"/memfd:{self._name} (deleted)":
                with open(path, "r+b") as file:
                    memory = np.frombuffer(mmap.mmap(file.fileno(), protocol.SHARED_BYTES), np.uint8)
                starts = range(0, protocol.SHARED_BYTES, SLOT_BYTES)
                return deque(Slot(start, memory[start : start + SLOT_BYTES]) for start in starts)
        return deque()
