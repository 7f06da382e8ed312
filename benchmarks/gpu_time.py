"""The GPU's time for each program's unchanged `workload()`: through ptxd's service, against numba-cuda."""

import inspect
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks import contenders, cuda_cpp
from benchmarks.contenders import Contender, serving, together
from benchmarks.programs import Program, applications, parse_arguments
from benchmarks.results import check_close
from benchmarks.table import Table

COLUMNS = {
    "workload": "",
    "numba us": ".0f",
    "general us": ".0f",
    "ptxd us": ".0f",
    "general speed-up": ".2f",
    "speed-up": ".2f",
    "difference": ".1g",
    "C++ us": ".0f",
}
WARM_UP_S = 0.4
CALLS = 10
# Repeated, this byte is an ordinary number in every type.
FILLER = 0x3F

# A contender's state: its ways to run the current workload, and that workload's variables.
_runs: dict[str, Callable[[], None]] = {}
_variables: dict[str, Any] = {}


def prepare(program: Program) -> None:
    _runs.clear()
    _variables.clear()
    _runs["python"] = run = program.execute().workload()
    _variables.update(inspect.getclosurevars(run).nonlocals)


def prepare_cpp(program: Program) -> None:
    _runs["cpp"] = cuda_cpp.launcher(program.name, _variables)


def find_outputs() -> list[str]:
    """The arrays that a run changes. ptxd's new memory is zeros, so none can hold its result already."""
    arrays = {name: each for name, each in _variables.items() if hasattr(each, "copy_to_host")}
    before = {name: each.copy_to_host() for name, each in arrays.items()}
    _runs["python"]()
    return [name for name, each in arrays.items() if not np.array_equal(each.copy_to_host(), before[name])]


def warm_up(way: str) -> None:
    end = time.monotonic() + WARM_UP_S
    while time.monotonic() < end:
        contenders.device_seconds(_runs[way], CALLS)


def seconds(way: str) -> float:
    return contenders.device_seconds(_runs[way], CALLS)


def save_results(way: str, outputs: list[str], path: Path) -> None:
    # Without the filler, code that writes nothing would show an earlier launch's result.
    for each in map(_variables.get, outputs):
        each.copy_to_device(np.full(each.nbytes, FILLER, np.uint8).view(each.dtype).reshape(each.shape))
    _runs[way]()
    for name in outputs:
        np.save(f"{path}.{name}.npy", _variables[name].copy_to_host())


def check(outputs: list[str], paths: list[Path]) -> float:
    """The paths are of numba-cuda, the general kernels, ptxd, and perhaps C++. Gives ptxd's difference."""
    differences = []
    for name in outputs:
        theirs, general, ours, *others = (np.load(f"{each}.{name}.npy", "r") for each in paths)
        if not np.array_equal(ours.view(np.uint8), general.view(np.uint8)):
            raise RuntimeError(f"a variant's `{name}` has other bits than the general kernel's")
        differences.append(check_close(ours, theirs, f"`{name}`"))
        for each in others:
            check_close(each, theirs, f"`{name}` from C++")
    return max(differences)


def measure(program: Program, everyone: list[Contender], rounds: int) -> list[float]:
    """The columns after the first."""
    numba, general, _ = everyone
    together(everyone, prepare, program)
    outputs = general.call(find_outputs)
    ways = [(each, "python") for each in everyone]
    if program.name in cuda_cpp.PROGRAMS:
        numba.call(prepare_cpp, program)
        ways.append((numba, "cpp"))
    for contender, way in ways:
        contender.call(warm_up, way)
    times = contenders.in_turns(rounds, *(partial(contender.call, seconds, way) for contender, way in ways))
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, str(number)) for number in range(len(ways))]
        saving = [
            each.submit(save_results, way, outputs, path)
            for (each, way), path in zip(ways, paths, strict=True)
        ]
        for each in saving:
            each.result()
        difference = check(outputs, paths)
    theirs, plain, ours, *cpp = (1e6 * each for each in times)
    return [theirs, plain, ours, theirs / plain, theirs / ours, difference, *cpp]


def main() -> int:
    programs, rounds = parse_arguments(__doc__, [each for each in applications() if each.has_workload], 7)
    rows = []
    with (
        serving() as url,
        serving(variants="false") as plain_url,
        Contender(contenders.as_numba_cuda) as numba,
        Contender(contenders.as_ptxd, plain_url, "gpu") as general,
        Contender(contenders.as_ptxd, url, "gpu") as ours,
    ):
        print(f"On {together([ours, general, numba], contenders.device_name)[0]}: medians of {rounds}\n")
        table = Table(COLUMNS, label_width=20)
        for program in programs:
            try:
                rows.append(measure(program, [numba, general, ours], rounds))
            except Exception as error:
                table.row(f"{program.name} FAILED: {error!r}")
            else:
                table.row(program.name, *rows[-1])
    if rows:
        table.row(
            f"geometric mean of {len(rows)}", *(geometric_mean(row[at] for row in rows) for at in range(5))
        )
    return int(len(rows) < len(programs))


if __name__ == "__main__":
    sys.exit(main())
