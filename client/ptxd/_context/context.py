"""One context: its memory, its kernels, and the order of its commands."""

import gc
import itertools
import json
import operator
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from numpy.typing import NDArray

import ptxd
from ptxd._context import protocol
from ptxd._context.calls import Calls
from ptxd._context.failures import CLOSED, to_exception
from ptxd._context.handles import Buffer, Event, Kernel, Module, View
from ptxd._context.identity import identify
from ptxd._context.launches import Dims, Launcher, users_frame, users_line
from ptxd._context.link import Call, Link
from ptxd._context.spares import Spares
from ptxd._context.transfers import Transfers
from ptxd._transport import Transport, not_ptxd, public
from ptxd.errors import (
    CpuTargetWarning,
    CudaSupportError,
    OutOfDeviceMemory,
    PtxdError,
    RequestError,
    ServiceUnreachable,
    VersionMismatch,
)

_JSON = {"Content-Type": "application/json"}
_LARGEST_SIZE = 2**63 - 1
# How long a query waits for an executor that may be busy, before it answers "not yet".
_QUERY_S = 0.02
# How long work that is about to end, and what it prints, can hold up `close`.
_CLOSING_S = 0.25
_DELETE_S = 10
# Freed buffers may hold one part in so many of the device.
_SPARE_SHARE = 16


class Context:
    """Safe to use from several threads. Commands take effect in the order in which they are made."""

    _has_warned_of_cpu = False

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._pid = os.getpid()
        reply = _open(transport)
        self.id: str = reply["id"]
        self.device: dict[str, Any] = reply["device"]
        self.device["compute_capability"] = tuple(self.device["compute_capability"])
        try:
            self.link = Link(transport, transport.url, self.id, reply["lease_s"])
        except BaseException:
            self._delete()
            raise
        self.calls = Calls(self.link, transport.retry_s)
        # A service of an earlier release has none of these.
        commands = reply.get("optional_commands", ())
        self.spares = Spares(
            self.link, self.device["memory_bytes"] // _SPARE_SHARE * (protocol.ZERO in commands)
        )
        self._transfers = Transfers(self, protocol.SHARE in commands)
        self._numbers = itertools.count(1)
        self._finished_work = self.calls.latest_work
        self._finished_ticket = 0
        self._query: tuple[object, Call] | None = None
        self._is_cpu = self.device["target"] == "cpu"

    def kernel(self, **fields: Any) -> Kernel:
        """Compile for this device. The fields are those of `POST /v1/compile`, without `arch`."""
        request = json.dumps(fields).encode()
        return Kernel(request, *self._compile(request))

    def allocate(self, size: int, *, zeroed: bool = True) -> Buffer:
        """Memory filled with zeros; or else, perhaps, with what this context's earlier arrays held."""
        if (size := operator.index(size)) < 0:
            raise ValueError(f"{size} is not a size in bytes")
        self.check_owns(None)
        spare = self.spares.take(size)
        # Made first, so that the memory is freed even if the wait is interrupted.
        buffer = Buffer(self, spare or next(self._numbers), size)
        if not spare:
            self._allocate(buffer)
        elif zeroed:
            self.zero(buffer)
        buffer.exists = True
        return buffer

    def zero(self, buffer: Buffer) -> None:
        self.calls.post((protocol.ZERO, buffer.number))

    def _allocate(self, buffer: Buffer) -> None:
        question = protocol.ALLOCATE, buffer.number, min(buffer.size, _LARGEST_SIZE)
        with suppress(OutOfDeviceMemory):
            self._ask(*question)
            return
        # Arrays in reference cycles are small on the host, so the collector is in no hurry to free them.
        gc.collect()
        self.spares.release()
        self._ask(*question)

    def upload(self, view: View, host: NDArray[Any]) -> None:
        """`host` may change as soon as this returns."""
        self._transfers.upload(view, host)

    def download(self, view: View, out: NDArray[Any]) -> None:
        self._transfers.download(view, out)

    def copy(self, target: View, source: View) -> None:
        """The two may overlap."""
        self._transfers.copy(target, source)

    def launch(
        self,
        kernel: Kernel,
        args: Sequence[object],
        grid: Dims,
        block: Dims,
        shared_bytes: int = 0,
        *,
        wait: bool = False,
        is_users: bool = True,
    ) -> None:
        """With `wait`, what the kernel raises is raised here; without, by the next synchronising call."""
        if self._is_cpu and is_users and not Context._has_warned_of_cpu:
            self._warn_of_cpu()
        launcher = self._launcher(kernel)
        geometry, values = launcher.geometry(grid, block, shared_bytes), launcher.values(args)
        number, label = launcher.module.number, users_line()
        if wait:
            self.ask_synchronized(protocol.RUN, number, label, geometry, values)
        else:
            # The limit on printed text is a batch's.
            self.calls.post((protocol.LAUNCH, number, label, geometry, values), ends_batch=launcher.prints)

    def record_event(self) -> Event:
        event = Event(self, next(self._numbers))
        self.calls.post((protocol.RECORD, event.number))
        event.ticket = next(self._numbers)
        return event

    def elapsed_ms(self, start: Event, end: Event) -> float:
        """Synchronises."""
        self.check_owns(start)
        self.check_owns(end)
        return float(self.ask_synchronized(protocol.ELAPSED, start.number, end.number))

    def is_done(self, event: Event | None = None) -> bool:
        """Whether the device has passed the event, or has done all that was queued. It does not block."""
        self.check_owns(event)
        if event is None:
            return self._is_idle()
        if event.ticket < self._finished_ticket:
            return True
        query = event.query = event.query or self.calls.send(protocol.QUERY, event.number)
        if not self.calls.wait(query, _QUERY_S):
            return False
        if not query.result:
            event.query = None
        return bool(self.calls.answer(query))

    def synchronize(self) -> None:
        self.ask_synchronized(protocol.SYNCHRONIZE)

    def memory_info(self) -> tuple[int, int]:
        """The bytes that can still be allocated, and the device's total."""
        self.spares.release()
        free, total = self._ask(protocol.MEMORY)
        return free, total

    def active_blocks(self, kernel: Kernel, threads: int, shared_bytes: int = 0) -> int:
        """How many blocks the whole device holds at once."""
        launcher = self._launcher(kernel)
        return self.resident_blocks(launcher.module, operator.index(threads), operator.index(shared_bytes))

    def resident_blocks(self, module: Module, threads: int, shared_bytes: int) -> int:
        return int(self._ask(protocol.ACTIVE_BLOCKS, module.number, threads, shared_bytes))

    def check_owns(self, handle: Buffer | Event | None) -> None:
        """Raises `ContextLost` if this context has ended, or the handle is of an earlier one."""
        owner = self if handle is None else handle.context
        if owner is not self or self.link.loss is not None:
            owner.calls.raise_loss()

    def ask_synchronized(self, *question: object) -> Any:
        """The answer to a command that waits for all before it. Raises their failures too."""
        work, ticket = self.calls.latest_work, next(self._numbers)
        call = self.calls.send(*question)
        try:
            return self.calls.synchronized_answer(call)
        finally:
            if call.done:
                self._finished_work, self._finished_ticket = work, max(ticket, self._finished_ticket)

    def finish(self, *, wait: bool) -> None:
        """Raise what has not been raised yet; with `wait`, also for the work that is still queued."""
        if wait and self._may_be_working():
            self.synchronize()
        self.calls.write_prints()
        self.calls.raise_failure()

    def close(self) -> None:
        """End the context, even under an endless kernel. Stopped work and unseen failures are warnings."""
        notices = []
        try:
            if self._may_be_working() and not self.calls.wait(
                self.calls.send(protocol.SYNCHRONIZE), _CLOSING_S
            ):
                notices.append("closing the context stopped work that the device had not finished")
            self.finish(wait=False)
        except PtxdError as error:
            notices.append(f"work failed before the context closed:\n{error}")
        finally:
            self.discard()
        for notice in notices:
            _warn(notice, RuntimeWarning)

    def discard(self) -> None:
        """End the context, and say nothing of its work."""
        self.calls.loss_is_reported = True
        self.link.end(CLOSED)
        self.spares.wake()
        self._delete()

    def _may_be_working(self) -> bool:
        is_behind = self._finished_work is not self.calls.latest_work or self.calls.is_given_up_on
        return is_behind and not self.calls.loss_is_reported

    def _ask(self, *question: object) -> Any:
        return self.calls.answer(self.calls.send(*question))

    def _is_idle(self) -> bool:
        if self._finished_work is self.calls.latest_work:
            return True
        work, query = self._query = self._query or (
            self.calls.latest_work,
            self.calls.send(protocol.QUERY, None),
        )
        if not self.calls.wait(query, _QUERY_S):
            return False
        self._query = None
        if self.calls.answer(query):
            self._finished_work = work
        return self._finished_work is self.calls.latest_work

    def _launcher(self, kernel: Kernel) -> Launcher:
        launcher = kernel.launcher
        if launcher.module.context is not self:
            kernel.reply, launcher = self._compile(kernel.request)
            kernel.launcher = launcher
        return launcher

    def _compile(self, request: bytes) -> tuple[dict[str, Any], Launcher]:
        self.check_owns(None)
        try:
            reply = self._transport.request_patiently(
                "POST", f"/v1/contexts/{self.id}/kernels", _JSON, content=request
            )
        except RequestError as error:
            if error.code in ("context_lost", "context_not_found"):
                self.link.end(error.problem.get("cause", error.problem))
                self.calls.raise_loss()
            raise
        compiled = reply.json()
        return compiled, Launcher(Module(self, compiled.pop("number")), compiled)

    def _warn_of_cpu(self) -> None:
        Context._has_warned_of_cpu = True
        _warn(
            f"kernels run on the CPU ({self.device['name']}), not on a GPU; "
            "set PTXD_URL to a service that has one, and PTXD_TARGET=gpu to insist on it",
            CpuTargetWarning,
        )

    def _delete(self) -> None:
        # A forked child must leave its parent's context alone, and a private service that has ended stays so.
        if os.getpid() == self._pid and self._transport.is_started:
            # If the service is out of reach, the lease ends the context.
            with suppress(PtxdError):
                self._transport.request("DELETE", f"/v1/contexts/{self.id}", timeout=_DELETE_S)


def _warn(message: str, category: type[Warning]) -> None:
    frame = users_frame()
    module = frame.f_globals.get("__name__", "<unknown>")
    warnings.warn_explicit(message, category, frame.f_code.co_filename, frame.f_lineno, module)


def _open(transport: Transport) -> dict[str, Any]:
    target = os.environ.get("PTXD_TARGET", "").lower() or "auto"
    if target not in ("auto", "gpu", "cpu"):
        raise ServiceUnreachable(f"PTXD_TARGET is {target!r}, but must be auto, gpu or cpu")
    body: dict[str, Any] = {"protocol": protocol.VERSION, "target": target}
    if identity := identify(os.getpid()):
        body["owner"] = {"pid": os.getpid(), "identity": identity}
    try:
        reply = transport.request("POST", "/v1/contexts", json=body)
        if reply.status_code != HTTPStatus.CREATED:
            raise not_ptxd(transport.url, reply.status_code)
        return dict(reply.json())
    except RequestError as error:
        if error.code == "no_gpu":
            raise CudaSupportError(f"the service has no GPU: {error.problem['detail']}") from None
        if error.code == "out_of_memory":
            raise to_exception(error.problem, awaited=True) from None
        if error.code not in ("not_found", "version_mismatch"):
            raise
    theirs = transport.request("GET", "/v1/info").json().get("version")
    raise VersionMismatch(
        f"this client (ptxd {ptxd.__version__}) cannot open a context on the service at "
        f"{public(transport.url)} (ptxd {theirs}); install the same version on both sides"
    )
