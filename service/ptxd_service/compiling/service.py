"""The first cache level, and one compilation for identical requests in flight."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from ptxd_compiler.artifact import Artifact, Toolchain
from ptxd_compiler.findings import Measurement, Survey
from ptxd_compiler.request import CompileRequest, LaunchFacts, Output
from ptxd_service.cache import formats, keys
from ptxd_service.cache.formats import Entry
from ptxd_service.cache.store import Store
from ptxd_service.compiling.jobs import Compiler, Job, ToolchainGone
from ptxd_service.metrics import Metrics
from ptxd_service.problems import ProblemCode, ServiceError

_Value = TypeVar("_Value")
_Finding = TypeVar("_Finding", bound=Survey | Measurement | Artifact)


@dataclass(frozen=True)
class Compiled:
    id: str
    artifact: Artifact
    toolchain: Toolchain
    # Whether this request was spared a compilation of its own.
    cached: bool


class CompileService:
    """Each method raises `ServiceError`."""

    def __init__(self, compiler: Compiler, store: Store, metrics: Metrics) -> None:
        self._compiler = compiler
        self._store = store
        self._metrics = metrics
        self._in_flight: dict[Hashable, asyncio.Task[Any]] = {}

    async def toolchain(self) -> Toolchain:
        return await self._compiler.toolchain()

    async def _with_toolchain(self, work: Callable[[Toolchain], Awaitable[_Value]]) -> _Value:
        """Every key names its toolchain, so work whose workers have gone begins again from the key."""
        while True:
            with suppress(ToolchainGone):
                return await work(await self.toolchain())

    async def compile(self, request: CompileRequest, tenant: str) -> Compiled:
        """The artifact, with at least the outputs asked for."""
        return await self._with_toolchain(partial(self._compile, request, tenant))

    async def _compile(self, request: CompileRequest, tenant: str, toolchain: Toolchain) -> Compiled:
        id = keys.artifact_id(request, toolchain, tenant)
        flight = id, _text_outputs(request)
        joined = flight in self._in_flight
        find = partial(self._find_or_compile, id, request, tenant, toolchain)
        artifact, stored = await self._shared(flight, find)
        self._metrics.counters["cache_hits"] += joined or stored
        return Compiled(id, artifact, toolchain, cached=joined or stored)

    async def survey(self, request: CompileRequest, tenant: str) -> Survey:
        """The kernels of the request's module, or the one that it names."""

        def job(toolchain: Toolchain) -> Job:
            key = keys.survey_key(request, toolchain, tenant)
            return Job(key, tenant, "survey", {"request": formats.encode_request(request)})

        return await self._with_toolchain(partial(self._cached, Survey, job))

    async def measure(self, ptx: str, arch: str, filename: str, tenant: str) -> Measurement:
        """No machine code comes back or is stored, so there is nothing to run."""

        def job(toolchain: Toolchain) -> Job:
            key = keys.measurement_key(ptx, arch, filename, toolchain, tenant)
            return Job(key, tenant, "measure", {"ptx": ptx, "arch": arch, "filename": filename})

        return await self._with_toolchain(partial(self._cached, Measurement, job))

    async def variant(self, id: str, facts: LaunchFacts, tenant: str) -> Artifact:
        """An earlier compilation's kernel, for the launches of which these facts hold."""
        if (entry := await self._entry(id, tenant)) is None:
            raise _evicted()
        request = replace(formats.decode_request(entry.request), outputs=())
        fields = {"request": formats.encode_request(request), "facts": json.dumps(facts)}
        job = Job(keys.variant_key(id, facts), tenant, "variant", fields)
        return await self._cached(Artifact, lambda _: job, await self.toolchain())

    async def _cached(
        self, cls: type[_Finding], job_for: Callable[[Toolchain], Job], toolchain: Toolchain
    ) -> _Finding:
        job = job_for(toolchain)

        async def find_or_make() -> _Finding:
            if stored := await self._store.get(job.key):
                with suppress(ValueError):
                    return formats.decode(cls, stored)
            await self._store.put(job.key, made := await self._compiler.perform(job, toolchain))
            return formats.decode(cls, made)

        return await self._shared(job.key, find_or_make)

    async def _shared(self, flight: Hashable, work: Callable[[], Coroutine[Any, Any, _Value]]) -> _Value:
        if flight not in self._in_flight:
            self._in_flight[flight] = asyncio.create_task(work())
            self._in_flight[flight].add_done_callback(lambda _: self._land(flight))
        # One caller that leaves must not cancel the others' compilation.
        value: _Value = await asyncio.shield(self._in_flight[flight])
        return value

    async def find(self, id: str, output: Output, tenant: str) -> Artifact:
        """The artifact of an earlier compilation. An output that it did not ask for is made now."""
        if entry := await self._entry(id, tenant):
            request = replace(formats.decode_request(entry.request), outputs=(output,))
            if _text_outputs(request) <= entry.artifact.outputs.keys():
                return entry.artifact
            # Another toolchain would give other code than the id stands for.
            if keys.artifact_id(request, toolchain := await self.toolchain(), tenant) == id:
                with suppress(ToolchainGone):
                    return (await self._compile(request, tenant, toolchain)).artifact
        raise _evicted()

    async def _find_or_compile(
        self, id: str, request: CompileRequest, tenant: str, toolchain: Toolchain
    ) -> tuple[Artifact, bool]:
        entry = await self._entry(id, tenant)
        known = entry.artifact.outputs if entry else {}
        wanted = _text_outputs(request)
        if entry and wanted <= known.keys():
            return entry.artifact, True
        missing = tuple(sorted(each for each in wanted if each not in known))
        self._metrics.counters["cache_misses"] += 1
        fields = {"request": formats.encode_request(replace(request, outputs=missing))}
        job = Job(keys.compilation_key(id, missing), tenant, "compile", fields)
        artifact = formats.decode(Artifact, await self._compiler.perform(job, toolchain))
        self._metrics.note_stages(artifact.timings_ms)
        artifact = replace(artifact, outputs=known | artifact.outputs)
        stored = formats.encode(Entry(formats.encode_request(request), artifact))
        await self._store.put(keys.artifact_key(id, tenant), stored)
        return artifact, False

    async def _entry(self, id: str, tenant: str) -> Entry | None:
        if stored := await self._store.get(keys.artifact_key(id, tenant)):
            with suppress(ValueError):
                return formats.decode(Entry, stored)
        return None

    def _land(self, flight: Hashable) -> None:
        task = self._in_flight.pop(flight)
        # If every caller has left, nobody else looks at the error, and asyncio would log it.
        if not task.cancelled():
            task.exception()

    async def close(self) -> None:
        tasks = list(self._in_flight.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _evicted() -> ServiceError:
    detail = "this artifact is not in the cache; it may have been evicted"
    return ServiceError(ProblemCode.ARTIFACT_NOT_FOUND, detail, "POST the source to /v1/compile again")


def _text_outputs(request: CompileRequest) -> frozenset[Output]:
    """The outputs that an artifact has only if they were asked for."""
    return frozenset(request.outputs) - {"ptx", "cubin"}
