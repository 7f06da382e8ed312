"""Loads a kernel's native code, and spreads its blocks over this machine's cores."""

import ctypes
import functools
import math
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from ptxd_compiler.artifact import ERROR_RECORD_WORDS
from ptxd_compiler.library import thread_state as state
from ptxd_compiler.targets.cpu.machine import new_machine, split_objects
from ptxd_compiler.targets.cpu.target import RESUME, START, TRAITS

Dim3 = tuple[int, int, int]
_Entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_ALIGNMENT = 256
# A spinning thread may wait for any block. Up to this many threads, all blocks are live, as on a GPU.
_MAX_SPINNING_THREADS = 1 << 15
# More than any GPU holds at once.
_MAX_COOPERATIVE_THREADS = 1 << 19
_MAX_WORKER_BYTES = 2 << 30
# What a kernel keeps of its last launch, for the next.
_KEPT_BYTES = 1 << 20
_SHORT_S = 100e-6
_FADING = 0.9


class _Code:
    def __init__(self, content: bytes) -> None:
        self._context = llvm.create_context()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", self._context), new_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(content))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_global_value_address(name))

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # The engine must go before its context.
        if not is_finalizing():
            self._engine.close()


_load_scheduler = functools.cache(_Code)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)), "ptxd-blocks")


class _Worker(NamedTuple):
    """The memory with which one core runs blocks."""

    state: int
    record: NDArray[Any]
    held: tuple[NDArray[Any], ...]
    size: int


@dataclass
class _Plan:
    """All that the launches of one size have in common."""

    template: NDArray[Any]
    params: NDArray[Any]
    # Blocks that are live at once, and rows of state for each.
    shape: tuple[int, int]
    most_workers: int
    next_block: NDArray[Any] = field(default_factory=lambda: np.zeros(1, np.int64))
    workers: list[_Worker] = field(default_factory=list)
    # Of the longest recent launch, on all cores together.
    work_s: float | None = None


class CpuKernel:
    def __init__(self, binary: bytes) -> None:
        scheduler, kernel = split_objects(binary)
        self._schedule = _Entry(_load_scheduler(scheduler).address(START))
        self._code = _Code(kernel)
        traits = (ctypes.c_int64 * 5).from_address(self._code.address(TRAITS))
        waits, self._spins, self._cooperative, self._prints, shared_bytes = traits
        self._static_shared_bytes = _padded(shared_bytes)
        self._start = self._code.address(START)
        self._resume = self._frame_bytes = 0
        self._plans: dict[object, _Plan] = {}
        if waits or self._spins:
            self._resume = self._code.address(RESUME)
            probe = np.zeros(state.WORDS, np.int64)
            _Entry(self._start)(probe.ctypes.data)
            self._frame_bytes = _padded(int(probe[state.RESULT]), 64)

    def launch(self, params: bytes, grid: Dim3, block: Dim3, shared_bytes: int) -> list[int] | None:
        """Gives the error record, if a thread filled one. Raises `MemoryError` if the launch cannot fit."""
        # Signatures that differ only in parameters that are never read share their code.
        plan = self._plans.get(key := (len(params), grid, block, shared_bytes)) or self._plan(*key)
        plan.params.data[:], plan.next_block[0] = params, 0
        # To wake another core takes longer than a short launch. A block that spins may need the others.
        is_short = plan.work_s is not None and plan.work_s < _SHORT_S and not self._spins
        count = 1 if is_short else plan.most_workers
        while len(plan.workers) < count:
            plan.workers.append(self._worker(plan))
        first, *rest = workers = plan.workers[:count]
        others = [_pool().submit(self._work, each) for each in rest]
        try:
            work_s = self._work(first)
        finally:
            # No worker may outlive the arrays.
            helped_s = sum(each.result() for each in others if not each.cancel())
        plan.work_s = max(work_s + helped_s, _FADING * (plan.work_s or 0))
        if sum(each.size for each in plan.workers) <= _KEPT_BYTES:
            self._plans = {key: plan}
        records = [each.record for each in workers if each.record[0]]
        if not records:
            return None
        self._plans.clear()
        return min((list(each.tolist()) for each in records), key=lambda each: each[3:0:-1])

    def _plan(self, params_bytes: int, grid: Dim3, block: Dim3, shared_bytes: int) -> _Plan:
        blocks, threads = math.prod(grid), math.prod(block)
        if self._cooperative and blocks * threads > _MAX_COOPERATIVE_THREADS:
            raise MemoryError
        is_whole = self._cooperative or (self._spins and blocks * threads <= _MAX_SPINNING_THREADS)
        # One worker prints in the order of the blocks.
        workers = 1 if is_whole or self._prints else min(blocks, len(os.sched_getaffinity(0)))
        template, params = np.zeros(state.WORDS, np.int64), np.zeros(params_bytes, np.uint8)
        template[state.BLOCK_SIZE : state.BLOCK_SIZE + 3] = block
        template[state.GRID_SIZE : state.GRID_SIZE + 3] = grid
        template[state.DYNAMIC_SHARED_BYTES] = shared_bytes
        template[state.PARAMETERS] = params.ctypes.data
        return _Plan(template, params, (blocks if is_whole else 1, threads if self._resume else 1), workers)

    def _worker(self, plan: _Plan) -> _Worker:
        live_blocks, rows = plan.shape
        block_bytes = self._static_shared_bytes + _padded(int(plan.template[state.DYNAMIC_SHARED_BYTES]))
        if live_blocks * (rows * self._frame_bytes + block_bytes) > _MAX_WORKER_BYTES:
            raise MemoryError
        shared, frames = _aligned(live_blocks * block_bytes), _aligned(live_blocks * rows * self._frame_bytes)
        record = np.zeros(ERROR_RECORD_WORDS, np.int64)
        threads = np.empty((*plan.shape, state.WORDS), np.int64)
        threads[...] = plan.template
        threads[..., state.ERROR_RECORD] = record.ctypes.data
        threads[..., state.STATIC_SHARED] = shared.ctypes.data + block_bytes * np.arange(live_blocks)[:, None]
        threads[..., state.DYNAMIC_SHARED] = threads[..., state.STATIC_SHARED] + self._static_shared_bytes
        numbers = np.arange(live_blocks * rows).reshape(plan.shape)
        threads[..., state.FRAME] = frames.ctypes.data + self._frame_bytes * numbers

        # The scheduler is a kernel too, so it takes a parameter block and a state.
        arrays = threads, shared, record, plan.next_block
        words = [word for each in arrays for word in (each.ctypes.data, *each.shape)]
        parameters = np.array([*words, self._start, self._resume], np.int64)
        own = threads[0, 0].copy()
        own[state.PARAMETERS] = parameters.ctypes.data
        held = (*arrays, frames, parameters, own)
        return _Worker(own.ctypes.data, record, held, sum(each.nbytes for each in held))

    def _work(self, worker: _Worker) -> float:
        started = time.perf_counter()
        self._schedule(worker.state)
        return time.perf_counter() - started


def _padded(size: int, alignment: int = _ALIGNMENT) -> int:
    return size + -size % alignment


def _aligned(size: int) -> NDArray[np.int64]:
    spare = np.zeros((size + _ALIGNMENT) // 8, np.int64)
    return spare[-spare.ctypes.data % _ALIGNMENT // 8 :][: size // 8]
