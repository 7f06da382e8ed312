"""The service, and a process for each library under test. In each, `numba.cuda` is that library."""

import faulthandler
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from statistics import median
from typing import Any

import ptxd


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PTXD_")}


@contextmanager
def serving(*prefix: str, **settings: str) -> Iterator[str]:
    """The URL of `ptxd serve`, with an empty cache. `prefix` is a command to start it with."""
    command = [*prefix, sys.executable, "-P", "-m", "ptxd", "serve", "--port", "0"]
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as log:
        settings = {"cache_dir": cache, **settings}
        environment = plain_environment() | {f"PTXD_{name.upper()}": each for name, each in settings.items()}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process:
            try:
                if not (announcement := process.stdout.readline()):
                    log.seek(0)
                    sys.exit(f"the service did not start:\n{log.read()}")
                yield announcement.split()[-1]
            finally:
                process.terminate()


class Contender(ProcessPoolExecutor):
    """Runs functions in one process, which keeps its modules' state between them."""

    def __init__(self, prepare: Callable[..., None], *args: object) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"), prepare, args)

    def call(self, function: Callable[..., Any], *args: object) -> Any:
        return self.submit(function, *args).result()


def as_numba_cuda() -> None:
    faulthandler.enable()
    from benchmarks import peer  # noqa: F401


def as_ptxd(url: str, target: str) -> None:
    os.environ |= {"PTXD_URL": url, "PTXD_TARGET": target}
    for category in (ptxd.errors.CpuTargetWarning, ptxd.errors.NumbaPerformanceWarning):
        warnings.simplefilter("ignore", category)
    ptxd.install()


def device_name() -> str:
    from numba import cuda

    name = cuda.get_current_device().name
    return name.decode() if isinstance(name, bytes) else name


def together(contenders: list[Contender], function: Callable[..., Any], *args: object) -> list[Any]:
    """For work that is not timed."""
    return list(map(Future.result, [each.submit(function, *args) for each in contenders]))


def in_turns(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """The median of each. Taking turns, they all meet a drifting clock or a busy neighbour."""
    return list(map(median, zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)))


def wall_seconds(work: Callable[[], object], times: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - started) / times


def device_seconds(work: Callable[[], object], times: int) -> float:
    """Between two events. The calls before the first keep the device busy while Python gets ahead of it."""
    from numba import cuda

    start, end = cuda.event(), cuda.event()
    work()
    work()
    start.record()
    for _ in range(times):
        work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1000 / times
