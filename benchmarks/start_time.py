"""From the start of a new Python process to its first kernel's result, with a service running."""

import itertools
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.contenders import in_turns, plain_environment, serving
from benchmarks.programs import parse_target
from benchmarks.table import Table

ROUNDS = 5
# The service prepares the next context's process after each one that it hands out.
PAUSE_S = 1.5

_offsets = itertools.count()


def seconds(library: str, environment: dict[str, str]) -> float:
    time.sleep(PAUSE_S * (library == "ptxd"))
    offset = next(_offsets)
    command = [
        sys.executable,
        "-P",
        "-W",
        "ignore",
        Path(__file__).with_name("first_result.py"),
        library,
        str(offset),
    ]
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.readline()
        elapsed = time.perf_counter() - started
    if process.returncode or printed != f"{2047 + offset}\n":
        raise RuntimeError(
            f"under {library} the program printed {printed!r}, with status {process.returncode}"
        )
    return elapsed


def main() -> int:
    target = parse_target(__doc__)
    with serving() as url:
        environment = plain_environment() | {"PTXD_URL": url, "PTXD_TARGET": target}
        timers = [partial(seconds, each, environment) for each in ("ptxd", "numba")[: 1 + (target == "gpu")]]
        # The first round writes the bytecode of both, and reads their files into memory.
        in_turns(1, *timers)
        ours, *theirs = in_turns(ROUNDS, *timers)
    table = Table({"": "", "ptxd s": ".3f", "numba s": ".3f", "speed-up": ".1f"}, label_width=12)
    table.row("first result", ours, *theirs, *(each / ours for each in theirs))
    return 0


if __name__ == "__main__":
    sys.exit(main())
