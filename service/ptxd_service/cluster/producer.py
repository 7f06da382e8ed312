"""An API process's end of the queue."""

import asyncio
import json
import re
import time
from contextlib import suppress

import anyio

from ptxd_compiler.artifact import Toolchain
from ptxd_service.cache.keys import toolchain_digest
from ptxd_service.cluster import queue
from ptxd_service.cluster.connection import Connection, RedisDown
from ptxd_service.cluster.registry import SILENCE_S, Registry
from ptxd_service.cluster.sender import Sender
from ptxd_service.compiling.jobs import Job, ToolchainGone
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.frames import unpack
from ptxd_service.settings import Settings, over_limit

# An announcement may be lost, and a job too, so each waiter looks for itself this often.
_LOOK_S = 1
# How long a job that is under way bears the loss of Redis, or of every worker.
_PATIENCE_S = 2 * SILENCE_S


class _Waiter:
    def __init__(self) -> None:
        self.news = asyncio.Event()
        # How often the job has ended, and the most tries that it has had.
        self.endings = self.tries = 0


class QueueCompiler:
    def __init__(self, connection: Connection, registry: Registry, settings: Settings) -> None:
        self._connection = connection
        self._registry = registry
        self._settings = settings
        self._waiters: dict[str, list[_Waiter]] = {}
        self._sender = Sender(connection)

    async def toolchain(self) -> Toolchain:
        """The newest that a worker has, so that all API processes agree. With no worker, hits still serve."""
        if not (workers := [each for each in self._registry.workers.values() if each.takes_work]):
            await self._registry.exchange()
            known = sorted(self._registry.workers.values(), key=lambda each: each.heard_at)
            workers = [each for each in known if each.takes_work] or known[-1:]
        if not workers:
            raise self.why_idle()
        toolchains = {each.record.id: each.record.state.toolchain for each in workers}
        return toolchains[max(toolchains, key=lambda id: (_newness(toolchains[id]), id))]

    def why_idle(self) -> ServiceError:
        if self._registry.trouble:
            return RedisDown(self._registry.trouble)
        return ServiceError(ProblemCode.UNAVAILABLE, "no worker is running", "start one with `ptxd worker`")

    def _streams(self) -> set[str]:
        return {toolchain_digest(x.record.state.toolchain) for x in self._registry.alive() if x.takes_work}

    async def depth(self) -> int:
        with suppress(RedisDown):
            async with self._connection.using() as redis:
                return sum([await redis.xlen(queue.STREAMS + each) for each in self._streams()])
        return 0

    async def check_ready(self) -> None:
        """Raises `RedisDown` if no job could be queued, as when Redis is full."""
        await self._connection.write(queue.outcome_key("probe"), b"", _LOOK_S)
        await self._sender.ping()

    async def perform(self, job: Job, toolchain: Toolchain) -> bytes:
        waiters = self._waiters.setdefault(job.key, [])
        waiters.append(waiter := _Waiter())
        try:
            outcome = unpack(await self._outcome(job, toolchain_digest(toolchain), waiter))
        finally:
            waiters.remove(waiter)
            if not waiters:
                del self._waiters[job.key]
        if "problem" in outcome:
            raise ServiceError.from_json(unpack(outcome["problem"]))
        return bytes(outcome["result"])

    async def _outcome(self, job: Job, stream: str, waiter: _Waiter) -> bytes:
        # Until the job is queued, any trouble is a refusal at once.
        patient_until, is_queued = 0.0, False
        deadline = time.monotonic() + queue.EXPIRY_S
        while time.monotonic() < deadline:
            waiter.news.clear()
            try:
                if found := await self._connection.read(queue.outcome_key(job.key)):
                    return found
                _check_attempts(waiter)
                if stream in (streams := self._streams()):
                    if not is_queued:
                        await self._check_room(stream)
                    if not await self._is_in_redis(job):
                        await self._sender.send(job, stream)
                    patient_until, is_queued = time.monotonic() + _PATIENCE_S, True
                elif streams:
                    raise ToolchainGone
                elif time.monotonic() > patient_until and not (is_queued and self._registry.alive()):
                    raise self.why_idle()
            except RedisDown:
                if time.monotonic() > patient_until:
                    raise
            with anyio.move_on_after(_LOOK_S):
                await waiter.news.wait()
        raise ServiceError(ProblemCode.BUSY, f"no worker finished the compilation in {queue.EXPIRY_S} s")

    async def _is_in_redis(self, job: Job) -> bool:
        async with self._connection.using() as redis:
            # The touch keeps a job that is waited for at the safe end of `volatile-lru`'s order.
            return bool(await redis.touch(queue.JOBS + job.key))

    async def _check_room(self, stream: str) -> None:
        async with self._connection.using() as redis:
            depth = await redis.xlen(queue.STREAMS + stream)
        # This process's own jobs count too, as a burst of them is not in the stream yet.
        earlier = len(self._waiters) - 1
        if max(depth, earlier) >= (most := self._settings.max_queued):
            raise over_limit("too many compilations wait", "max_queued", most, code=ProblemCode.BUSY)

    async def listen(self) -> None:
        """One subscription serves all waiters."""
        while True:
            with suppress(RedisDown):
                async with self._connection.using() as redis, redis.pubsub() as subscription:
                    await subscription.psubscribe(f"{queue.CHANNELS}*")
                    while True:
                        if not (message := await subscription.get_message(timeout=_LOOK_S * 10)):
                            await subscription.ping()
                        elif message["type"] == "pmessage":
                            self._announce(message["channel"].decode(errors="replace"), message["data"])
            await asyncio.sleep(_LOOK_S / 4)

    def _announce(self, channel: str, data: bytes) -> None:
        for waiter in self._waiters.get(channel.removeprefix(queue.CHANNELS), ()):
            waiter.endings += 1
            with suppress(ValueError, KeyError, TypeError):
                waiter.tries = int(json.loads(data)["t"])
            waiter.news.set()

    async def close(self) -> None:
        await self._sender.close()


def _check_attempts(waiter: _Waiter) -> None:
    """For a job that has no outcome."""
    if waiter.tries > queue.MOST_TRIES:
        detail = f"{queue.MOST_TRIES} workers in turn were lost while they compiled this, so it was given up"
        raise ServiceError(ProblemCode.COMPILER_CRASHED, detail, "the compilation may need too much memory")
    if waiter.endings >= queue.MOST_TRIES:
        raise ServiceError(ProblemCode.UNAVAILABLE, "the workers cannot store the result; Redis may be full")


def _newness(toolchain: Toolchain) -> tuple[list[list[int]], str]:
    versions = toolchain.compiler.partition("+")[0], toolchain.nvvm, toolchain.nvjitlink, toolchain.llvm
    return [list(map(int, re.findall("[0-9]+", each))) for each in versions], toolchain.compiler
