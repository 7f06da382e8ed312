"""Compiles in this machine's own processes, under the limits on time and memory."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import anyio

from ptxd_compiler.artifact import Toolchain
from ptxd_service.cache import formats, keys
from ptxd_service.cache.store import Store
from ptxd_service.compiling.jobs import Job
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.child import Child, ChildEnded
from ptxd_service.processes.frames import Message
from ptxd_service.processes.pool import Pool
from ptxd_service.settings import Settings, over_limit

_COUNTED_AS = {"compile": "compilations", "variant": "variants", "survey": "surveys", "measure": "assemblies"}
_SIMPLIFY = "split the kernel, or make its constants and expressions smaller"


class _OutOfMemory(Exception):
    pass


class LocalCompiler:
    def __init__(self, settings: Settings, store: Store, counters: Counter[str]) -> None:
        self.unfinished = 0
        self._settings = settings
        self._store = store
        self._counters = counters
        self._toolchain: Toolchain | None = None
        start = partial(Child.start, *settings.compile_command())
        self._pool = Pool(start, settings.compile_processes, settings)

    async def toolchain(self) -> Toolchain:
        if self._toolchain is None:
            self._toolchain = formats.decode(Toolchain, (await self._pool.greeting())["toolchain"])
        return self._toolchain

    async def perform(self, job: Job, toolchain: Toolchain | None = None) -> bytes:
        key = partial(keys.assembly_key, toolchain=toolchain or await self.toolchain(), tenant=job.tenant)
        self.unfinished += 1
        try:
            async with self._process(_COUNTED_AS[job.kind]) as child:
                await child.send(job.kind, **job.fields)
                return await self._converse(child, key)
        finally:
            self.unfinished -= 1

    @asynccontextmanager
    async def _process(self, counter: str) -> AsyncIterator[Child]:
        limit = self._settings.max_compile_s
        # A compilation leaves nothing behind in its process, so tenants share them.
        async with self._pool.lease() as child:
            self._counters[counter] += 1
            try:
                with anyio.fail_after(limit):
                    yield child
            except TimeoutError:
                what = "the compilation took too long"
                raise over_limit(
                    what, "max_compile_s", limit, _SIMPLIFY, ProblemCode.COMPILE_TIMEOUT
                ) from None
            except ChildEnded as ending:
                raise self._over_memory(f"the compile process {ending}, perhaps for lack of memory") from None
            except _OutOfMemory:
                raise self._over_memory("the compilation needs too much memory") from None

    def _over_memory(self, what: str) -> ServiceError:
        memory, code = self._settings.max_compile_memory_bytes, ProblemCode.COMPILER_CRASHED
        return over_limit(what, "max_compile_memory_bytes", memory, _SIMPLIFY, code)

    async def _converse(self, child: Child, key: Callable[[str, str], str]) -> bytes:
        while True:
            match await child.receive():
                case {"kind": "find_assembly", "digest": digest, "arch": arch}:
                    await child.send("assembly", assembly=await self._store.get(key(digest, arch)))
                case {"kind": "keep_assembly", "digest": digest, "arch": arch, "assembly": assembly}:
                    self._counters["assemblies"] += 1
                    await self._store.put(key(digest, arch), assembly)
                case last:
                    return _result(last)

    async def close(self) -> None:
        await self._pool.close()


def _result(message: Message) -> bytes:
    if message["kind"] == "out_of_memory":
        raise _OutOfMemory
    if message["kind"] == "failed":
        raise ServiceError.from_json(message["problem"])
    return bytes(message["result"])
