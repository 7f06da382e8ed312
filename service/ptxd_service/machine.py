"""Runs and contexts on this machine's own devices."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import anyio

from ptxd_compiler.errors import Code
from ptxd_compiler.request import CompileRequest
from ptxd_service.arguments.ufuncs import optional_names
from ptxd_service.compiling.local import LocalCompiler
from ptxd_service.compiling.service import Compiled, CompileService
from ptxd_service.contexts.service import ContextService
from ptxd_service.execution.device import Target
from ptxd_service.execution.hardware import Hardware, Unit
from ptxd_service.execution.job import RunJob, RunResult, missing_geometry
from ptxd_service.execution.launching import launch_of
from ptxd_service.execution.parameters import check_names
from ptxd_service.execution.service import run_on
from ptxd_service.fleet import FALLBACK_ARCH, DeviceState, WorkerState
from ptxd_service.peers import Peers
from ptxd_service.problems import ProblemCode, ServiceError, bad_argument
from ptxd_service.settings import Settings

# Below the second that an orchestrator's probe waits by default.
_READY_WAIT_S = 0.5


class Machine:
    def __init__(
        self,
        settings: Settings,
        local: LocalCompiler,
        compiler: CompileService,
        counters: Counter[str],
        peers: Peers,
    ) -> None:
        self.name = peers.name
        self.hardware = Hardware(settings)
        self.contexts = ContextService(settings, self.hardware, peers, compiler)
        self._settings = settings
        self._local = local
        self._compiler = compiler
        self._counters = counters
        self._peers = peers
        self._is_draining = False

    async def default_arch(self) -> str:
        if self._settings.default_arch:
            return self._settings.default_arch
        if await self.hardware.why_no_gpu():
            return FALLBACK_ARCH
        own: str = (await (await self.hardware.units())[0].description())["arch"]
        return own if own in (await self._local.toolchain()).architectures else FALLBACK_ARCH

    async def resolve(self, target: Target | Literal["auto"]) -> Target:
        return await self.hardware.resolve(target)

    async def workers(self) -> list[WorkerState]:
        no_gpu = await self.hardware.why_no_gpu()
        state = WorkerState(
            name=self.name,
            toolchain=await self._local.toolchain(),
            devices=[await self._state_of(each) for each in await self.hardware.units()],
            no_gpu=no_gpu.detail if no_gpu else None,
            is_draining=self._is_draining,
            counters=dict(self._counters),
        )
        return [state]

    async def _state_of(self, unit: Unit) -> DeviceState:
        described, held = await unit.description(), self.contexts.held_on(unit)
        return DeviceState(**described, runs=unit.runs, contexts=unit.contexts, held_bytes=held)

    async def queue_depths(self) -> dict[str, int]:
        return {"compile": self._local.unfinished, "run": self.hardware.runs}

    async def check_ready(self) -> None:
        with anyio.move_on_after(_READY_WAIT_S):
            await self._local.toolchain()
            return self._peers.check_ready()
        raise ServiceError(ProblemCode.UNAVAILABLE, "the compiler is still starting")

    def drain(self) -> bool:
        if not self._is_draining:
            self._is_draining = True
            self._peers.leave()
        # A program between two launches is worth waiting for; a notebook that lies open is not.
        return not self._local.unfinished and not self.contexts.were_used_within(self._settings.drain_s / 10)

    async def compile_and_run(
        self, request: CompileRequest, job: RunJob, target: Target, tenant: str
    ) -> tuple[Compiled, RunResult]:
        """Compile for the target's device, whatever `request.arch` says, and launch there."""
        unit = await self.hardware.least_loaded(target)
        unit.runs += 1
        self._peers.note_change()
        try:
            request = replace(request, arch=(await unit.description())["arch"])
            compiled = await self._compile_for(request, job, tenant)
            return compiled, await run_on(unit, compiled.artifact, job, tenant, self._counters)
        finally:
            unit.runs -= 1
            self._peers.note_change()

    async def _compile_for(self, request: CompileRequest, job: RunJob, tenant: str) -> Compiled:
        if request.signature is None or job.geometry is None:
            request = replace(request, argument_types=await anyio.to_thread.run_sync(job.argument_types))
        try:
            compiled = await self._compiler.compile(request, tenant)
        except ServiceError as error:
            _blame_untyped_argument(error, request, job)
            raise
        # Refused here, a misspelt name costs no wait for an executor and no transfer.
        launch = launch_of(compiled.artifact)
        if job.geometry is None and launch.ufunc is None:
            raise missing_geometry("grid", "block")
        given = {*job.args, *job.uploads, *optional_names(launch)}
        check_names([each.name for each in launch.arguments], sorted(given))
        return compiled

    async def warm_up(self) -> None:
        # A failure shows in /readyz, and the next request tries again.
        with suppress(ServiceError):
            await self._local.toolchain()
        await self.hardware.warm_up()
        await self.contexts.warm_up(await self.resolve("auto"))

    async def close(self) -> None:
        await self.contexts.close()
        await self.hardware.close()


def _blame_untyped_argument(error: ServiceError, request: CompileRequest, job: RunJob) -> None:
    """The compiler never hears of an argument that has no type of its own, so it calls it missing."""
    if request.argument_types is None or all(each.code != Code.BAD_SIGNATURE for each in error.diagnostics):
        return
    for name in job.args:
        if name not in request.argument_types:
            hint = "write numbers without quotes; for other values, add a `dtype` or pass a `signature`"
            raise bad_argument(name, "holds a value whose type cannot be told", hint) from None
