"""Opens contexts, each in a process of its own, and keeps each tenant within its limits."""

import asyncio
from collections import Counter, OrderedDict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import anyio

from ptxd_service.compiling.service import CompileService
from ptxd_service.contexts.context import Context, Owner
from ptxd_service.execution.device import Target
from ptxd_service.execution.hardware import Hardware, Unit
from ptxd_service.peers import Peers, Usage
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.child import Child
from ptxd_service.processes.heap import keep_freed_chunks
from ptxd_service.settings import Limits, Settings, over_limit

_REMEMBERED_ENDS = 4096
# A new context has compiled and launched its first kernel by then.
_FIRST_WORK_S = 0.15

_start = partial(Child.start, "ptxd_service.contexts.process")


class _Open(NamedTuple):
    context: Context
    unit: Unit
    task: asyncio.Task[None]


class _Spare:
    """A process for the next context. To start one takes a core and the driver, so it can wait a moment."""

    def __init__(self, unit: Unit, pause_s: float) -> None:
        self._is_wanted = asyncio.Event()
        self.task = asyncio.create_task(self._start(unit, pause_s))

    async def _start(self, unit: Unit, pause_s: float) -> Child:
        with anyio.move_on_after(pause_s):
            await self._is_wanted.wait()
        return await _start(*unit.arguments)

    async def take(self) -> Child:
        self._is_wanted.set()
        return await self.task


def not_found() -> ServiceError:
    return ServiceError(
        ProblemCode.CONTEXT_NOT_FOUND, "the service has no such context; it may have restarted"
    )


def lost(cause: ServiceError) -> ServiceError:
    return ServiceError(ProblemCode.CONTEXT_LOST, cause.detail, cause.hint, cause=cause.to_json())


class ContextService:
    """Where a method takes None for the tenant, the operator asks, and reaches every context."""

    def __init__(
        self, settings: Settings, hardware: Hardware, peers: Peers, compiler: CompileService
    ) -> None:
        keep_freed_chunks()
        self._compiler = compiler
        self._settings = settings
        self._hardware = hardware
        self._peers = peers
        self._open: dict[str, _Open] = {}
        self._opening: Counter[str] = Counter()
        # With the tenant, so that a client that comes back learns why.
        self._ends: OrderedDict[str, tuple[str, ServiceError]] = OrderedDict()
        self._spares: dict[Unit, _Spare] = {}

    async def warm_up(self, target: Target, pause_s: float = 0) -> None:
        """Starts a process on the device that the next context will get."""
        with suppress(ServiceError):
            if (
                self._settings.spare_processes
                and (unit := await self._hardware.least_loaded(target)) not in self._spares
            ):
                self._spares[unit] = _Spare(unit, pause_s)

    async def open(self, target: Target, tenant: str, owner: Owner | None, limits: Limits) -> Context:
        """Raises `ServiceError`."""
        unit = await self._hardware.least_loaded(target)
        self._opening[tenant] += 1
        unit.contexts += 1
        try:
            if (
                self.usage()[tenant].contexts + (await self._peers.usage_elsewhere(tenant)).contexts
                > limits.max_contexts
            ):
                what, hint = "too many contexts are open", "close one, or wait until a program ends"
                raise over_limit(
                    what, "max_contexts", limits.max_contexts, hint, ProblemCode.TOO_MANY_CONTEXTS
                )
            child = await self._take_process(unit)
        except BaseException:
            unit.contexts -= 1
            raise
        finally:
            self._opening -= {tenant: 1}
            self._peers.note_change()
        held_bytes = partial(self._held_bytes, tenant)
        patience = self._settings.variant_patience if self._settings.variants else None
        context = Context(
            self._peers.id_prefix, child, tenant, owner, limits, held_bytes, self._compiler, patience
        )
        self._open[context.id] = _Open(context, unit, asyncio.create_task(self._serve(context)))
        await self.warm_up(target, _FIRST_WORK_S)
        return context

    def of_tenant(self, tenant: str | None) -> list[Context]:
        return [each.context for each in self._open.values() if tenant in (each.context.tenant, None)]

    def find(self, id: str, tenant: str | None) -> Context:
        """Raises `ServiceError` if it has ended, or is not this tenant's."""
        if id in self._open and tenant in ((context := self._open[id].context).tenant, None):
            if context.cause_of_end:
                raise lost(context.cause_of_end)
            return context
        if id in self._ends and tenant in (self._ends[id][0], None):
            raise lost(self._ends[id][1])
        raise not_found()

    async def delete(self, id: str, tenant: str | None) -> None:
        """Returns once the memory is free."""
        context = self.find(id, tenant)
        detail = "the context was closed" if tenant else "the service's operator ended the context"
        context.end(ServiceError(ProblemCode.CONTEXT_LOST, detail))
        await asyncio.wait([self._open[id].task])
        # The caller may open its next one on another worker at once.
        await self._peers.usage_elsewhere(context.tenant)

    def usage(self) -> dict[str, Usage]:
        found = {tenant: Usage(count) for tenant, count in self._opening.items()}
        for context in self.of_tenant(None):
            count, held_bytes = found.get(context.tenant, Usage())
            found[context.tenant] = Usage(count + 1, held_bytes + context.held_bytes)
        return found

    def held_on(self, unit: Unit) -> int:
        return sum(each.context.held_bytes for each in self._open.values() if each.unit is unit)

    def were_used_within(self, seconds: float) -> bool:
        return any(each.idle_s < seconds for each in self.of_tenant(None))

    async def close(self) -> None:
        for context in self.of_tenant(None):
            context.end(ServiceError(ProblemCode.CONTEXT_LOST, "the service was stopped"))
        await asyncio.gather(*(each.task for each in self._open.values()), return_exceptions=True)
        while self._spares:
            _, spare = self._spares.popitem()
            spare.task.cancel()
            with suppress(ServiceError, asyncio.CancelledError):
                await (await spare.task).kill()

    async def _take_process(self, unit: Unit) -> Child:
        if spare := self._spares.pop(unit, None):
            # It may have failed or died long ago; a new start says how things are now.
            with suppress(ServiceError):
                if (child := await spare.take()).alive:
                    return child
                await child.kill()
        return await _start(*unit.arguments)

    async def _serve(self, context: Context) -> None:
        try:
            await context.serve()
        finally:
            self._open.pop(context.id).unit.contexts -= 1
            self._peers.note_change()
            assert context.cause_of_end is not None
            self._ends[context.id] = context.tenant, context.cause_of_end
            if len(self._ends) > _REMEMBERED_ENDS:
                self._ends.popitem(last=False)

    async def _held_bytes(self, tenant: str) -> int:
        elsewhere = await self._peers.usage_elsewhere(tenant)
        return elsewhere.held_bytes + sum(each.held_bytes for each in self.of_tenant(tenant))
