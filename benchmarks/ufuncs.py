"""The bandwidth of `vectorize` and of reductions on a GPU, against a device copy's."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import contenders
from benchmarks.contenders import Contender, serving
from benchmarks.results import check_close
from benchmarks.table import Table

SIZE = 1 << 27
ROUNDS, CALLS = 7, 20
COPY = "device copy"
# How many arrays of `SIZE` elements each case reads or writes.
ARRAYS = {
    "add, into `out`": 3,
    "add, into a new array": 3,
    "`cuda.reduce`, into `res`": 1,
    "`ufunc.reduce`, into `out`": 1,
    "`cuda.reduce`, to the host": 1,
    "`ufunc.reduce`, to the host": 1,
}

_cases: dict[tuple[str, str], Callable[[], Any]] = {}


def plus(a, b):
    return a + b


def prepare(is_peer: bool) -> None:
    """Builds the cases, and checks the result of each."""
    from numba import cuda, vectorize

    x, y = (np.tile(np.random.default_rng(seed).random(SIZE >> 5, np.float32), 32) for seed in (1, 2))
    a, b, out, res = (
        cuda.to_device(x),
        cuda.to_device(y),
        cuda.device_array_like(x),
        cuda.device_array(1, x.dtype),
    )
    # numba-cuda's `ufunc.reduce` overwrites its argument.
    spoilt = cuda.to_device(x)
    add, total = vectorize(["float32(float32, float32)"], target="cuda")(plus), cuda.reduce(plus)
    calls = [
        lambda: add(a, b, out=out),
        lambda: add(a, b),
        lambda: total(a, res=res) or res,
        # numba-cuda has no such argument.
        lambda: add.reduce(spoilt) if is_peer else add.reduce(a, out=res),
        lambda: total(a),
        lambda: add.reduce(spoilt),
    ]
    _cases.update({("own", name): call for name, call in zip(ARRAYS, calls, strict=True)})
    if is_peer:
        import cupy

        c, d, into = map(cupy.asarray, (a, b, out))
        calls = [lambda: cupy.add(c, d, out=into), lambda: c + d, *[c.sum] * 2, *[lambda: c.sum().get()] * 2]
        _cases.update({("cupy", name): call for name, call in zip(ARRAYS, calls, strict=True)})
        _cases["cupy", COPY] = lambda: into.data.copy_from_device_async(c.data, c.nbytes)
    expected = {3: x + y, 1: np.float32([x.sum(dtype=np.float64)])}
    for (library, name), call in _cases.items():
        if name != COPY:
            for each in (spoilt, out):
                each.copy_to_device(a)
            res[0] = 0
            result = call()
            host = getattr(result, "copy_to_host", None) or getattr(result, "get", lambda: result)  # noqa: B023
            check_close(np.ravel(host()), expected[ARRAYS[name]], f"{library}: {name}")


def seconds(library: str, name: str, calls: int) -> float:
    return contenders.device_seconds(_cases[library, name], calls)


def main() -> int:
    with (
        serving() as url,
        Contender(contenders.as_numba_cuda) as numba,
        Contender(contenders.as_ptxd, url, "gpu") as ours,
    ):
        for each in [numba.submit(prepare, True), ours.submit(prepare, False)]:
            each.result()
        print(f"On {ours.call(contenders.device_name)}, in TB/s: medians of {ROUNDS}\n")
        columns = dict.fromkeys((COPY, "numba-cuda", "CuPy", "ptxd"), ".2f")
        table = Table({"case": "", **columns, "ptxd us": ".0f", "of the copy": ".0%"}, label_width=27)
        for name, arrays in ARRAYS.items():
            copy, *times = contenders.in_turns(
                ROUNDS,
                partial(numba.call, seconds, "cupy", COPY, CALLS),
                partial(numba.call, seconds, "own", name, CALLS // 4),
                partial(numba.call, seconds, "cupy", name, CALLS),
                partial(ours.call, seconds, "own", name, CALLS),
            )
            rates = [2 * 4 * SIZE / copy / 1e12, *(arrays * 4 * SIZE / each / 1e12 for each in times)]
            table.row(name, *rates, 1e6 * times[-1], rates[-1] / rates[0])
    return 0


if __name__ == "__main__":
    sys.exit(main())
