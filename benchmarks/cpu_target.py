"""ptxd's CPU target on one core: against Numba's simulator, and against its `njit` loops."""

import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import geometric_mean
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import contenders
from benchmarks.contenders import Contender, serving
from benchmarks.programs import Program, applications, parse_arguments
from benchmarks.results import check_close
from benchmarks.table import Table

CORE = str(min(os.sched_getaffinity(0)))
# The simulator gets this long for a program. Both are then compared on the launches that it has finished.
SIMULATOR_S = 3
WINDOW, PIXELS, MAX_ITERATIONS, SAXPY_SIZE = (-2.0, 0.7, -1.2, 1.2), 1024, 256, 1 << 24

_loops: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {}


class OutOfTime(BaseException):
    pass


def as_simulator() -> None:
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    warnings.simplefilter("ignore")
    np.row_stack = np.vstack
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def simulated_seconds(program: Program) -> list[float]:
    """Of each launch of `main()`, until the time is up or the simulator fails."""
    from numba.cuda.simulator.kernel import FakeCUDAKernel

    launch, times = FakeCUDAKernel.__call__, []

    def timed(kernel: Any, *args: Any) -> Any:
        if kernel._device:
            return launch(kernel, *args)
        times.append(contenders.wall_seconds(partial(launch, kernel, *args)))
        if sum(times) > SIMULATOR_S:
            raise OutOfTime
        return None

    with patch.object(FakeCUDAKernel, "__call__", timed), suppress(Exception, OutOfTime):
        program.execute().main()
    return times


def native_seconds(program: Program) -> list[float]:
    """Of each launch of `main()`, which checks its results. A first run has loaded the kernels."""
    from ptxd._context import Context

    launch, events = Context.launch, []

    def timed(context: Context, *args: Any, **options: Any) -> None:
        start = context.record_event()
        launch(context, *args, **options)
        if options.get("is_users", True):
            events.append((context, start, context.record_event()))

    module = program.execute()
    with patch("sys.stdout"):
        module.main()
        with patch.object(Context, "launch", timed):
            module.main()
    return [context.elapsed_ms(start, end) / 1000 for context, start, end in events]


def prepare_loops() -> None:
    from numba import njit

    from ptxd import cuda

    by_name = {each.name: each for each in applications()}
    mandelbrot, saxpy = (by_name[name].execute() for name in ("mandelbrot", "saxpy"))
    escape_time = njit(mandelbrot.escape_time)

    @njit
    def render(window, image, max_iters):
        dx, dy = (window[1] - window[0]) / image.shape[1], (window[3] - window[2]) / image.shape[0]
        for py in range(image.shape[0]):
            for px in range(image.shape[1]):
                image[py, px] = escape_time(
                    window[0] + (px + 0.5) * dx, window[2] + (py + 0.5) * dy, max_iters
                )

    @njit
    def add(a, x, y, out):
        for i in range(x.shape[0]):
            out[i] = a * x[i] + y[i]

    x, y = np.random.default_rng(1).random((2, SAXPY_SIZE), np.float32)
    for name, loop, kernel, args in (
        (
            "mandelbrot",
            render,
            mandelbrot.render[(32, 128), (32, 8)],
            (WINDOW, np.ones((PIXELS, PIXELS), "u2"), MAX_ITERATIONS),
        ),
        ("saxpy", add, saxpy.saxpy[SAXPY_SIZE // 256, 256], (np.float32(2.5), x, y, np.ones_like(x))),
    ):
        placed = [cuda.to_device(each) if isinstance(each, np.ndarray) else each for each in args]
        loop(*args)
        kernel(*placed)
        for host, device in zip(args, placed, strict=True):
            if isinstance(host, np.ndarray):
                check_close(device.copy_to_host(), host, name)
        _loops[name] = partial(loop, *args), partial(kernel, *placed)


def njit_seconds(name: str) -> float:
    return contenders.wall_seconds(_loops[name][0])


def kernel_seconds(name: str) -> float:
    return contenders.device_seconds(_loops[name][1], 1)


def compare_with_simulator(programs: list[Program], ours: Contender) -> None:
    columns = {"program": "", "launches": "", "simulator ms": ".0f", "ptxd us": ".0f", "speed-up": ",.0f"}
    table, ratios = Table(columns, label_width=26), []
    for program in programs:
        native = ours.call(native_seconds, program)
        # A launch that fails leaves its threads behind.
        with Contender(as_simulator) as simulator:
            simulated = simulator.call(simulated_seconds, program)[: len(native)]
        if simulated:
            own = sum(native[: len(simulated)])
            ratios.append(sum(simulated) / own)
            table.row(program.name, len(simulated), 1e3 * sum(simulated), 1e6 * own, ratios[-1])
        else:
            table.row(program.name, 0)
    if ratios:
        print(
            f"\nGeometric mean of the {len(ratios)} that the simulator runs: {geometric_mean(ratios):,.0f}\n"
        )


def main() -> int:
    programs, rounds = parse_arguments(__doc__, [each for each in applications() if each.signatures], 7)
    with serving("taskset", "--cpu-list", CORE) as url, Contender(contenders.as_ptxd, url, "cpu") as ours:
        compare_with_simulator(programs, ours)
        ours.call(prepare_loops)
        table = Table({"kernel": "", "njit ms": ".1f", "ptxd ms": ".1f", "ptxd/njit": ".2f"}, label_width=10)
        for name in ("mandelbrot", "saxpy"):
            theirs, own = contenders.in_turns(
                rounds, *(partial(ours.call, each, name) for each in (njit_seconds, kernel_seconds))
            )
            table.row(name, 1e3 * theirs, 1e3 * own, own / theirs)
    return 0


if __name__ == "__main__":
    sys.exit(main())
