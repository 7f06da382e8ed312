"""The API's side of one context. It relays batches and replies, and never looks inside them."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio

from ptxd._context import protocol
from ptxd._context.identity import identify
from ptxd_compiler.request import LaunchFacts
from ptxd_service.cache import formats
from ptxd_service.compiling.service import Compiled, CompileService
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.child import Child, ChildEnded
from ptxd_service.processes.frames import Message, frame
from ptxd_service.settings import Limits, over_limit

_WATCH_S = 0.25
# Code that waits here while the executor is busy.
_QUEUED_BYTES = 64 << 20


@dataclass(frozen=True)
class Owner:
    """The client's process."""

    pid: int
    identity: str

    def is_running(self) -> bool:
        """False also if it is on another machine."""
        return identify(self.pid) == self.identity


class Context:
    def __init__(
        self,
        id_prefix: str,
        child: Child,
        tenant: str,
        owner: Owner | None,
        limits: Limits,
        tenant_bytes: Callable[[], Awaitable[int]],
        compiler: CompileService,
        variant_patience: float | None,
    ) -> None:
        self.id = id_prefix + secrets.token_hex(16)
        self.tenant = tenant
        self.device: dict[str, Any] = child.greeting["device"]
        self.held_bytes = self.variant_launches = 0
        self.lease_s = limits.context_lease_s
        # The numbers of the last batch taken, and of the last one answered.
        self.accepted = self.answered = 0
        self.cause_of_end: ServiceError | None = None
        self._child = child
        self._owner = owner if owner and owner.is_running() else None
        self.optional_commands: list[str] = [protocol.ZERO, *[protocol.SHARE] * bool(self._owner)]
        self._limits = limits
        self._tenant_bytes = tenant_bytes
        self._compiler = compiler
        self._kernels = self._unloaded_kernels = self._queued_bytes = 0
        self._renewed_at = self._used_at = time.monotonic()
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._wanted_variants: asyncio.Queue[Message] = asyncio.Queue()
        # A client that reconnects may have missed any of these, and no older one.
        self._replies: deque[bytes] = deque(maxlen=protocol.WINDOW)
        self._news = asyncio.Event()
        self._ending = asyncio.Event()
        self._tell("open", limits=limits.as_dict(), variant_patience=variant_patience)

    @property
    def idle_s(self) -> float:
        return time.monotonic() - self._used_at if self.answered == self.accepted else 0

    async def serve(self) -> None:
        """Returns when the context has ended, and its process with it."""
        try:
            async with anyio.create_task_group() as tasks:
                for work in (self._feed_executor, self._read_executor, self._compile_variants, self._watch):
                    tasks.start_soon(work)
                await self._ending.wait()
                tasks.cancel_scope.cancel()
        finally:
            self.end(
                ServiceError(ProblemCode.INTERNAL_ERROR, "the service failed while relaying the context")
            )
            await self._child.kill()

    def end(self, cause: ServiceError) -> None:
        if self.cause_of_end is None:
            self.cause_of_end = cause
            self._ending.set()
            self._announce()

    def renew(self) -> None:
        self._renewed_at = time.monotonic()

    def hold(self, compiled: Compiled) -> int:
        """Hand a kernel to the executor, ahead of any batch that comes later. Gives its number."""
        if self._kernels - self._unloaded_kernels >= (most := self._limits.max_context_kernels):
            raise over_limit("the context has too many kernels", "max_context_kernels", most)
        if self._queued_bytes > _QUEUED_BYTES:
            raise ServiceError(ProblemCode.BUSY, "too many kernels wait for the context's running launch")
        self._kernels += 1
        self._renewed_at = self._used_at = time.monotonic()
        self._tell("kernel", number=self._kernels, id=compiled.id, artifact=formats.encode(compiled.artifact))
        return self._kernels

    def submit(self, message: bytes) -> None:
        """Take a batch, unless it was taken before. Raises `ServiceError` if it breaks the protocol."""
        self.renew()
        if message == protocol.RENEWAL:
            return
        if not protocol.NUMBER.size <= len(message) <= protocol.MAX_BATCH_BYTES:
            raise _violation(f"a batch must have a number, and {protocol.MAX_BATCH_BYTES} bytes at most")
        (number,) = protocol.NUMBER.unpack_from(message)
        if number <= self.accepted:
            return
        if number != self.accepted + 1:
            raise _violation(f"batch {number} came, but the next one is {self.accepted + 1}")
        if number > self.answered + protocol.WINDOW:
            raise _violation(f"more than {protocol.WINDOW} batches wait for their replies")
        self.accepted = number
        self._tell("batch", batch=message)

    async def replies(self, after: int) -> AsyncIterator[bytes]:
        """The replies to the batches after this one, as they come. Ends by raising why the context did."""
        while True:
            behind = self.answered - after
            if not 0 <= behind <= len(self._replies):
                raise _violation(f"replies cannot go on after batch {after}; the last was to {self.answered}")
            if behind:
                after += 1
                yield self._replies[-behind]
            elif self.cause_of_end:
                raise ServiceError.from_json(self.cause_of_end.to_json())
            else:
                await self._news.wait()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def _tell(self, kind: str, **fields: object) -> None:
        message = frame(kind, **fields)
        self._queued_bytes += len(message)
        self._outbox.put_nowait(message)

    async def _feed_executor(self) -> None:
        try:
            while True:
                message = await self._outbox.get()
                await self._child.send_bytes(message)
                self._queued_bytes -= len(message)
        except ChildEnded:
            # Its last message may say why, and `_read_executor` gets that.
            return

    async def _read_executor(self) -> None:
        try:
            while True:
                match await self._child.receive():
                    case {"kind": "reply"} as message:
                        self._replies.append(message["reply"])
                        self.answered += 1
                        self.held_bytes, self._unloaded_kernels, self.variant_launches = message["counts"]
                        self._renewed_at = self._used_at = time.monotonic()
                        self._announce()
                    case {"kind": "reserve", "total": total}:
                        self._tell("answer", problem=await self._reserve(total))
                    case {"kind": "available"}:
                        self._tell("answer", bytes=await self._available())
                    case {"kind": "variant"} as message:
                        self._wanted_variants.put_nowait(message)
                    case failure:
                        self.end(ServiceError.from_json(failure["problem"]))
        except ChildEnded as ending:
            hint = "it may have run out of memory; nothing was run again"
            self.end(ServiceError(ProblemCode.CONTEXT_LOST, f"the context's process {ending}", hint))

    async def _compile_variants(self) -> None:
        while True:
            wanted, encoded = await self._wanted_variants.get(), None
            # Whatever keeps a variant from being made, the general kernel still serves.
            with suppress(ServiceError):
                made = await self._compiler.variant(wanted["id"], LaunchFacts(*wanted["facts"]), self.tenant)
                encoded = formats.encode(made)
            self._tell("variant", artifact=encoded)

    async def _available(self) -> int:
        return self._limits.max_device_bytes - await self._tenant_bytes() + self.held_bytes

    async def _reserve(self, total: int) -> dict[str, Any] | None:
        # Claimed first, so that another worker which asks at this moment counts it.
        before, self.held_bytes = self.held_bytes, total
        if total <= self._limits.max_device_bytes and total <= await self._available():
            return None
        self.held_bytes = before
        what = f"too little device memory is left for {total - self.held_bytes} more bytes"
        hint = "free some arrays, in this context or in the tenant's others"
        limit = self._limits.max_device_bytes
        return over_limit(what, "max_device_bytes", limit, hint, ProblemCode.OUT_OF_MEMORY).to_json()

    async def _watch(self) -> None:
        lease_s, idle_s = self._limits.context_lease_s, self._limits.context_idle_s
        lost = ProblemCode.CONTEXT_LOST
        while True:
            await asyncio.sleep(_WATCH_S)
            now = time.monotonic()
            if self._owner and not self._owner.is_running():
                self.end(ServiceError(lost, "the process that opened the context has ended"))
            elif now - self._renewed_at > lease_s:
                self.end(over_limit("the context's lease ran out", "context_lease_s", lease_s, code=lost))
            elif self.idle_s > idle_s:
                self.end(over_limit("the context was idle for too long", "context_idle_s", idle_s, code=lost))


def _violation(detail: str) -> ServiceError:
    return ServiceError(ProblemCode.INVALID_REQUEST, detail)
