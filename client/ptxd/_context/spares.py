"""Freed buffers, kept for a moment: a loop that makes the same arrays again then never waits for memory."""

import threading
import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from ptxd._context import protocol
from ptxd._context.link import Link

_KEPT_S = 0.1
_MOST_BUFFERS = 32


class _Spare(NamedTuple):
    number: int
    size: int
    until: float


class Spares:
    """Finalizers call `keep` at any moment, so it takes no lock. Whoever removes a spare has it."""

    def __init__(self, link: Link, most_bytes: int) -> None:
        self._link = link
        self._most_bytes = most_bytes
        self._kept: deque[_Spare] = deque()
        self._news: SimpleQueue[None] = SimpleQueue()
        threading.Thread(target=self._expire, name="ptxd-context", daemon=True).start()

    def keep(self, number: int, size: int) -> None:
        kept = self._kept.copy()
        if len(kept) < _MOST_BUFFERS and size + sum(each.size for each in kept) < self._most_bytes:
            self._kept.append(_Spare(number, size, time.monotonic() + _KEPT_S))
            if self._news.empty():
                self.wake()
        else:
            self._link.release(protocol.FREE, number)

    def take(self, size: int) -> int | None:
        """The number of a buffer, which still holds what it did."""
        fitting = (each for each in reversed(self._kept.copy()) if each.size == size)
        return next((each.number for each in fitting if self._remove(each)), None)

    def release(self, due_at: float = float("inf")) -> None:
        for each in self._kept.copy():
            if each.until <= due_at and self._remove(each):
                self._link.release(protocol.FREE, each.number)

    def wake(self) -> None:
        self._news.put(None)

    def _remove(self, spare: _Spare) -> bool:
        with suppress(ValueError, IndexError):
            self._kept.remove(spare)
            return True
        return False

    def _expire(self) -> None:
        while self._link.loss is None:
            if not self._kept:
                self._news.get()
            time.sleep(_KEPT_S / 2)
            self.release(time.monotonic())
