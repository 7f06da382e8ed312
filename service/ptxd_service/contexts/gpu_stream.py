"""Launches on a GPU without waiting, and still knows afterwards which launch failed.

After each launch the GPU writes its count to host memory, which stays readable after a fault and under an
endless kernel. A kernel's error record keeps its first failure, so it is read only at `finish`; its first
word is set aside on the device whenever that kernel is next launched under another label.
"""

import ctypes
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from ptxd_service.contexts.kernels import Code, NamedLaunch
from ptxd_service.execution.device import Device
from ptxd_service.execution.geometry import Geometry
from ptxd_service.execution.gpu import STREAM, DriverError, GpuKernel, call
from ptxd_service.problems import ServiceError

# The most launches between two waits.
CAPACITY = 1 << 13
_WORD = 8


@dataclass
class _Watch:
    """The launches of one kernel that may fail, as runs that share a label."""

    code: GpuKernel
    label: str
    # Where each run starts among the launches. The word that is set aside there is of the run before.
    starts: list[int] = field(default_factory=list)


class GpuStream:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._launches: list[NamedLaunch] = []
        # Launches before those.
        self._finished = 0
        self._watches: dict[Code, _Watch] = {}
        self._failures: list[ServiceError] = []
        self._set_aside = device.allocate(CAPACITY * _WORD)
        host = int(call(cu.cuMemHostAlloc, _WORD, cu.CU_MEMHOSTALLOC_DEVICEMAP))
        self._ended = ctypes.c_uint32.from_address(host)
        self._write_count = _count_writer(call(cu.cuMemHostGetDevicePointer, host, 0))
        device.synchronize()

    def start(self, launch: NamedLaunch, params: bytes, geometry: Geometry) -> None:
        if len(self._launches) >= CAPACITY:
            self._failures = self.finish()
        code: Any = launch.kernel.loaded()
        if code.record:
            self._start_watched(launch, code, params, geometry)
        else:
            code.start(params, geometry)
        self._launches.append(launch)
        self._write_count(len(self._launches))
        if code.record and launch.kernel.launch.cooperative:
            # A failure would leave the grid's barrier half way, and the next launch would hang at it.
            self._failures = self.finish()

    def _start_watched(self, launch: NamedLaunch, code: GpuKernel, params: bytes, geometry: Geometry) -> None:
        assert code.record is not None
        index, watch = len(self._launches), self._watches.get(launch.kernel)
        starts_run = watch is None or watch.label != launch.label
        if watch and starts_run:
            call(
                cu.cuMemcpyDtoDAsync,
                self._set_aside.address + index * _WORD,
                code.record.address,
                _WORD,
                STREAM,
            )
        code.start(params, geometry)
        if starts_run:
            watch = self._watches.setdefault(launch.kernel, _Watch(code, launch.label))
            watch.label = launch.label
            watch.starts.append(index)

    def finish(self) -> list[ServiceError]:
        self._device.synchronize()
        failed = [
            (self._first_failed(watch), record)
            for watch in self._watches.values()
            if (record := watch.code.read_record())
        ]
        failures = self._failures + [
            self._launches[index].failure(record) for index, record in sorted(failed)
        ]
        self._finished += len(self._launches)
        self._launches, self._watches, self._failures = [], {}, []
        self._ended.value = 0
        return failures

    def _first_failed(self, watch: _Watch) -> int:
        words = np.zeros(watch.starts[-1] + 1, np.int64)
        self._device.download(self._set_aside, 0, words.view(np.uint8))
        runs = zip(watch.starts, watch.starts[1:], strict=False)
        return next((start for start, following in runs if words[following]), watch.starts[-1])

    def running(self) -> NamedLaunch | None:
        ended = self._ended.value
        return next(iter(self._launches[ended : ended + 1]), None)

    def count_ended(self) -> int:
        return self._finished + self._ended.value

    def is_far_behind(self) -> bool:
        # After a fault the count stands still, and the query raises.
        return len(self._launches) - self._ended.value > 1 and not self.has_passed(None)

    def record(self) -> Any:
        event = call(cu.cuEventCreate, 0)
        call(cu.cuEventRecord, event, STREAM)
        return event

    def has_passed(self, event: Any | None) -> bool:
        (result,) = cu.cuStreamQuery(STREAM) if event is None else cu.cuEventQuery(event)
        if result not in (cu.CUresult.CUDA_SUCCESS, cu.CUresult.CUDA_ERROR_NOT_READY):
            raise DriverError(result)
        return bool(result == cu.CUresult.CUDA_SUCCESS)

    def elapsed_ms(self, start: Any, end: Any) -> float:
        return float(call(cu.cuEventElapsedTime, start, end))

    def forget(self, event: Any) -> None:
        call(cu.cuEventDestroy, event)


def _count_writer(address: Any) -> Any:
    """A function that queues the writing of a number, and has been called with 0."""

    def write(count: int) -> None:
        call(cu.cuStreamWriteValue32, STREAM, address, count, 0)

    def fill(count: int) -> None:
        call(cu.cuMemsetD32Async, address, count, 1, STREAM)

    try:
        write(0)
    except DriverError:
        # Some virtual GPUs have no stream memory operations.
        fill(0)
        return fill
    return write
