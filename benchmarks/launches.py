"""What a small launch costs through the service on loopback, against numba-cuda's local launches."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import numpy as np

from benchmarks import contenders
from benchmarks.contenders import Contender, serving
from benchmarks.programs import parse_target
from benchmarks.table import Table

ROUNDS, LAUNCHES, SIZE = 15, 1000, 256
# How often one timing repeats each.
CASES = {
    "1,000 launches and a synchronise": 1,
    "the same, with a scalar that changes": 1,
    "a launch, and reading back a scalar": 200,
    "a launch on small host arrays": 50,
}

_cases: dict[str, Callable[[], None]] = {}


def prepare() -> None:
    from numba import cuda

    @cuda.jit
    def saxpy(a, x, y):
        i = cuda.grid(1)
        if i < y.size:
            y[i] += a * x[i]

    ones, host = np.ones(SIZE), np.zeros(SIZE)
    x, y = cuda.to_device(ones), cuda.to_device(host)
    total = 0

    def many(factors):
        nonlocal total
        for a in factors:
            saxpy[1, SIZE](a, x, y)
        cuda.synchronize()
        total += sum(factors)

    def read_back():
        nonlocal total
        saxpy[1, SIZE](1, x, y)
        total += 1
        # This checks the launches of the cases before it too.
        if y[7] != total:
            raise RuntimeError(f"the launches have added {y[7]}, and not {total}")

    def on_host():
        before = host[7]
        saxpy[1, SIZE](1, ones, host)
        if host[7] != before + 1:
            raise RuntimeError("a host array did not come back")

    work = partial(many, [1] * LAUNCHES), partial(many, range(LAUNCHES)), read_back, on_host
    _cases.update(zip(CASES, work, strict=True))


def microseconds(case: str) -> float:
    return 1e6 * contenders.wall_seconds(_cases[case], CASES[case])


def main() -> int:
    target = parse_target(__doc__)
    with serving() as url, ExitStack() as stack:
        everyone = [stack.enter_context(Contender(contenders.as_ptxd, url, target))]
        if target == "gpu":
            everyone.append(stack.enter_context(Contender(contenders.as_numba_cuda)))
        contenders.together(everyone, prepare)
        print(f"On {everyone[0].call(contenders.device_name)}: medians of {ROUNDS}\n")
        table = Table({"case": "", "ptxd us": ".0f", "numba us": ".0f", "speed-up": ".2f"}, label_width=36)
        for case in CASES:
            ours, *theirs = contenders.in_turns(
                ROUNDS, *(partial(each.call, microseconds, case) for each in everyone)
            )
            table.row(case, ours, *theirs, *(each / ours for each in theirs))
    return 0


if __name__ == "__main__":
    sys.exit(main())
