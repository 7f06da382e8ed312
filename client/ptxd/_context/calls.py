"""The caller's side of a link: waiting for replies, holding back when the queue is full, and raising."""

import math
import operator
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

import msgpack

from ptxd._context import protocol
from ptxd._context.failures import CLOSED, context_lost, to_exception
from ptxd._context.link import Call, Link
from ptxd._transport import public
from ptxd.errors import PtxdError, ServiceUnreachable

# The queue is measured in stretches of a chunk's size. A command counts for at least this much of one.
_COMMAND_BYTES = 2 << 10
_QUEUED_STRETCHES = 2 * protocol.WINDOW
# On Windows, Ctrl-C does not interrupt a wait for a lock.
_WAKE_S = 0.1
_BACKLOG = 64
# To make one costs more than to pack a launch, and threads cannot share one.
_idle_packers: list[msgpack.Packer] = []


class Calls:
    def __init__(self, link: Link, retry_s: float) -> None:
        self._link = link
        self._retry_s = retry_s
        # Threads may race on this count. It only has to be near.
        self._stretch_bytes = 0
        self._stretches: deque[Call] = deque()
        self._abandoned: deque[Call] = deque()
        # A new object whenever work is queued, so that a wait can tell whether it covered all of it.
        self.latest_work = object()
        self._interrupted: Call | None = None
        self.loss_is_reported = False

    @property
    def is_given_up_on(self) -> bool:
        """Whether the device is still at the work for which a Ctrl-C ended the wait."""
        return self._interrupted is not None and not self._interrupted.done

    def post(self, command: tuple[object, ...], *, ends_batch: bool = False) -> Call | None:
        """Queue a command that has no answer. It waits only while the queue is full.

        One that ends its batch has a call, which is done when the executor has taken it.
        """
        if self._link.loss is not None:
            self.raise_loss()
        if len(self._stretches) > _QUEUED_STRETCHES and not self._link.is_own_thread():
            self._wait_for_room()
        packed, call = _pack(command), None
        self._stretch_bytes += _COMMAND_BYTES + len(packed)
        if ends_batch or self._stretch_bytes >= protocol.CHUNK_BYTES:
            self._stretch_bytes, call = 0, Call()
            self._link.put(packed, call)
            self._stretches.append(call)
        else:
            self._link.put(packed)
        self.latest_work = object()
        if self._link.backlog() == _BACKLOG:
            # A loop of launches would keep the interpreter from the sending thread for 5 ms at a time.
            time.sleep(0)
        return call

    def send(self, *question: object) -> Call:
        if self._link.loss is not None:
            self.raise_loss()
        call = Call()
        self._link.put(_pack(question), call)
        return call

    def answer(self, call: Call) -> Any:
        self.wait(call)
        if call.error:
            raise to_exception(call.error, awaited=True)
        return call.result

    def synchronized_answer(self, call: Call) -> Any:
        """Like `answer`, but the failure of an earlier command comes first."""
        try:
            self.wait(call)
            self.raise_failure()
        except BaseException:
            if not call.done or call.error:
                self._abandoned.append(call)
            raise
        return self.answer(call)

    def wait(self, call: Call, timeout_s: float = math.inf) -> bool:
        """Whether the reply came in time. Writes out what kernels have printed."""
        if not call.done and self._link.is_own_thread():
            raise PtxdError("a finalizer cannot wait for the device on the thread that talks to the device")
        deadline = time.monotonic() + timeout_s
        try:
            while not call.done and (left := deadline - time.monotonic()) > 0:
                self._check_connection()
                call.gate.acquire(timeout=min(left, _WAKE_S))
        except KeyboardInterrupt as interrupt:
            self._interrupted = call
            interrupt.add_note(
                "The device goes on with its work, and its arrays are kept. "
                "`cuda.close()` stops a kernel that does not end."
            )
            raise
        self.write_prints()
        return call.done

    def write_prints(self) -> None:
        while self._link.printed:
            # Another thread may have taken the last one.
            with suppress(IndexError):
                _write(self._link.printed.popleft())

    def raise_failure(self) -> None:
        """Raise, once, for the commands that failed while nobody waited."""
        problems = []
        with suppress(IndexError):
            while self._abandoned and self._abandoned[0].done:
                if error := self._abandoned.popleft().error:
                    problems.append(error)
        with suppress(IndexError):
            while self._link.failures:
                problems.append(self._link.failures.popleft())
        if problems:
            more = sum(1 + each.get("more", 0) for each in problems) - 1
            raise to_exception({**problems[0], "more": more}, awaited=False)

    def raise_loss(self) -> None:
        # Another thread may be in the middle of closing it.
        loss = self._link.loss or CLOSED
        self.loss_is_reported = True
        self.write_prints()
        try:
            self.raise_failure()
        except Exception as earlier:
            raise context_lost(loss) from earlier
        raise context_lost(loss)

    def _wait_for_room(self) -> None:
        with suppress(IndexError):
            self.wait(self._stretches[0])
            while self._stretches[0].done:
                self._stretches.popleft()

    def _check_connection(self) -> None:
        if self._link.loss is not None:
            self.raise_loss()
        broken_at = self._link.broken_at
        if broken_at is not None and time.monotonic() - broken_at > max(self._retry_s, 1):
            raise ServiceUnreachable(
                f"the connection to {public(self._link.url)} broke, and has not come back (PTXD_RETRY_S). "
                "Queued work goes on if it does; `cuda.close()` gives the context up"
            )


def _pack(command: tuple[object, ...]) -> bytes:
    try:
        packer = _idle_packers.pop()
    except IndexError:
        # A shape may hold NumPy's integers.
        packer = msgpack.Packer(default=operator.index)
    packed = packer.pack(command)
    _idle_packers.append(packer)
    return packed


def _write(text: str) -> None:
    if sys.stdout is not None:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
