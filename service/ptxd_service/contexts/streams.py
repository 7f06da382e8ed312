"""The order of a context's launches and events, and which launch has failed."""

import time
from typing import Any, Protocol

from ptxd_service.contexts.kernels import NamedLaunch
from ptxd_service.execution.device import Device
from ptxd_service.execution.geometry import Geometry
from ptxd_service.problems import ServiceError


class Stream(Protocol):
    def start(self, launch: NamedLaunch, params: bytes, geometry: Geometry) -> None:
        """Queue a checked launch. It may raise the launch's failure, or leave that to `finish`."""

    def finish(self) -> list[ServiceError]:
        """Wait for all that is queued, and give the failures not yet reported, the earliest first."""

    def running(self) -> NamedLaunch | None:
        """The launch that the device is at, or was at when it faulted. Any thread may ask."""

    def count_ended(self) -> int:
        """Changes whenever a launch ends. Any thread may ask."""

    def is_far_behind(self) -> bool:
        """Whether a launch is queued behind the one that runs."""

    def record(self) -> Any:
        """A new event."""

    def has_passed(self, event: Any | None) -> bool:
        """Whether the device is past the event, or past everything."""

    def elapsed_ms(self, start: Any, end: Any) -> float: ...

    def forget(self, event: Any) -> None: ...


class CpuStream:
    """Nothing is ever queued: a launch has ended when `start` returns."""

    def __init__(self) -> None:
        self._running: NamedLaunch | None = None
        self._ended = 0

    def start(self, launch: NamedLaunch, params: bytes, geometry: Geometry) -> None:
        self._running = launch
        try:
            record = launch.kernel.loaded().launch(params, geometry).record
        finally:
            self._running = None
            self._ended += 1
        if record is not None:
            raise launch.failure(record)

    def finish(self) -> list[ServiceError]:
        return []

    def running(self) -> NamedLaunch | None:
        return self._running

    def count_ended(self) -> int:
        return self._ended

    def is_far_behind(self) -> bool:
        return False

    def record(self) -> float:
        return time.perf_counter()

    def has_passed(self, event: float | None) -> bool:
        return True

    def elapsed_ms(self, start: float, end: float) -> float:
        return 1000 * (end - start)

    def forget(self, event: float) -> None:
        """A time holds nothing."""


def open_stream(device: Device) -> Stream:
    if device.target == "cpu":
        return CpuStream()
    # An executor loads only the libraries of its own device.
    from ptxd_service.contexts.gpu_stream import GpuStream

    return GpuStream(device)
