"""The time of an uncached compilation to a cubin: ptxd over HTTP, against numba-cuda in this process."""

import base64
import re
import sys
import time
import warnings
from statistics import geometric_mean, mean, median
from typing import Any
from unittest.mock import patch

import ptxd
from benchmarks import mlir_peer, peer
from benchmarks.contenders import serving
from benchmarks.programs import Program, applications, parse_arguments
from benchmarks.table import Table

ARCH, COMPUTE_CAPABILITY = "sm_90", (9, 0)
STAGES = ("parse", "infer", "analyze", "lower", "assemble")
COMPARED = {
    "numba ms": ".1f",
    "ptxd ms": ".1f",
    "speed-up": ".2f",
    "numba regs": ".3g",
    "ptxd regs": ".3g",
}
# What the stages leave over is HTTP, the cache, and the trip to the compile process.
SPLIT = dict.fromkeys((*STAGES, "service"), ".1f")
FURTHER = {"numba spills": "", "ptxd spills": "", "mlir ms": ".1f", "speed-up on mlir": ".2f"}


def compile_with_ptxd(client: ptxd.Client, program: Program, kernel: str, round: int) -> tuple[float, dict]:
    # The kernel's name is in the request and in the LLVM text, so a new one misses both cache levels.
    name = f"{kernel}_{round}"
    source = re.sub(rf"(?<![\w.]){kernel}\b", name, program.source)
    assemblies = client.info()["counters"].get("assemblies", 0)
    started = time.perf_counter()
    reply = client.compile(
        source, kernel=name, signature=program.signatures[kernel], arch=ARCH, outputs=["cubin"]
    )
    cubin = base64.b64decode(reply["outputs"]["cubin"])
    elapsed = time.perf_counter() - started
    if reply["cached"] or client.info()["counters"].get("assemblies") != assemblies + 1:
        raise RuntimeError("a cache answered")
    check_cubin(cubin, name)
    return 1000 * elapsed, reply


def compile_with_numba(program: Program, kernel: str) -> tuple[float, Any]:
    # A kernel whose decorator has a signature would compile during the import.
    with patch.object(peer.dispatcher, "_Kernel"):
        function = getattr(program.execute(), kernel)
    argument_types = peer.argument_types(program.signatures[kernel])
    # This is a first launch's work, up to the point where it loads the cubin.
    started = time.perf_counter()
    compiled = peer.dispatcher._Kernel(function.py_func, argument_types, **function.targetoptions)
    cubin = compiled.library.get_cubin().code
    elapsed = time.perf_counter() - started
    check_cubin(cubin, compiled.entry_name)
    return 1000 * elapsed, compiled


def check_cubin(cubin: bytes, entry: str) -> None:
    if not cubin.startswith(b"\x7fELF") or f".text.{entry}\0".encode() not in cubin:
        raise RuntimeError(f"the result is not a cubin with code for {entry}")


def numba_registers(compiled: Any) -> int:
    """numba-cuda would ask the driver, so this reads the count from the cubin."""
    attribute = rf"EIATTR_REGCOUNT[^@]*@\({re.escape(compiled.entry_name)}\)\s+\.word\s+(\w+)"
    listing = re.sub(r"/\*\w+\*/", "", compiled.inspect_sass())
    return int(re.search(attribute, listing)[1], 16)


def numba_spills(client: ptxd.Client, compiled: Any) -> int | str:
    """A cubin does not say, so its PTX is assembled again. That fails if it needs a library."""
    with warnings.catch_warnings(action="ignore"):
        (result,) = client.resources(ptx=compiled.library.get_lto_ptx())["results"]
    return result["resources"]["spill_store_bytes"] if result["resources"] else "?"


def measure(client: ptxd.Client, program: Program, kernel: str, rounds: int) -> list[float]:
    """The columns of `COMPARED`, `SPLIT` and `FURTHER`."""
    theirs, ours, others = [], [], []
    for round in range(1 + rounds):
        numba_ms, compiled = compile_with_numba(program, kernel)
        ptxd_ms, reply = compile_with_ptxd(client, program, kernel, round)
        stages = [reply["timings_ms"][each] for each in STAGES]
        theirs.append(numba_ms)
        others.append(None if None in others else mlir_peer.compile_ms(program, kernel, COMPUTE_CAPABILITY))
        ours.append((ptxd_ms, *stages, ptxd_ms - sum(stages)))
    # The first round only warms both up.
    numba_ms = median(theirs[1:])
    ptxd_ms, *split = map(median, zip(*ours[1:], strict=True))
    registers = numba_registers(compiled), reply["resources"]["registers"]
    spills = numba_spills(client, compiled), reply["resources"]["spill_store_bytes"]
    mlir = () if None in others else (median(others[1:]), median(others[1:]) / ptxd_ms)
    return [numba_ms, ptxd_ms, numba_ms / ptxd_ms, *registers, *split, *spills, *mlir]


def main() -> int:
    programs, rounds = parse_arguments(__doc__, [each for each in applications() if each.signatures], 5)
    rows, failures = [], []
    with serving() as url, ptxd.Client(url) as client, peer.without_gpu(COMPUTE_CAPABILITY):
        print(f"ptxd {ptxd.__version__} against {peer.NAME}, for {ARCH}: medians of {rounds}\n")
        table = Table({"kernel": "", **COMPARED, **SPLIT, **FURTHER}, label_width=43)
        for program in programs:
            for kernel in program.signatures:
                label = f"{program.name}.{kernel}"
                try:
                    rows.append(measure(client, program, kernel, rounds))
                except Exception as error:
                    failures.append(f"{label}: {type(error).__name__}: {error}")
                    table.row(f"{label} FAILED")
                else:
                    table.row(label, *rows[-1])
    if rows:
        columns = list(zip(*rows, strict=False))
        table.row(f"geometric mean of {len(rows)}", *map(geometric_mean, columns[: len(COMPARED)]))
        shares = [
            mean(part / whole for part, whole in zip(each, columns[1], strict=True))
            for each in columns[len(COMPARED) :][: len(SPLIT)]
        ]
        print("\nMean share of ptxd's time:", ", ".join(map("{} {:.0%}".format, SPLIT, shares)))
        if whole := [row[-1] for row in rows if len(row) == len(COMPARED | SPLIT | FURTHER)]:
            print(f"On numba-cuda-mlir, which compiles {len(whole)}: {geometric_mean(whole):.2f}")
    for failure in failures:
        print(f"\n{failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
