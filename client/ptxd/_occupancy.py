"""Theoretical occupancy: how many blocks of a kernel fit on one multiprocessor.

The service reports it, and `ptxd check` also works it out for the counts in a baseline. The figures of the
architectures are those of NVIDIA's headers `cuda_occupancy.h` and `cuda/__device/arch_traits.h`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Limit = Literal["registers", "shared_memory", "barriers", "warps", "blocks", "launch_bounds"]

DEFAULT_BLOCK = 256
MAX_BLOCK = 1024
WARP = 32
# A multiprocessor has four register files. A warp lives in one, and takes its registers in whole units.
_REGISTER_FILES = 4
_REGISTERS_IN_A_FILE = 16 << 10
_REGISTER_UNIT = 256


class _Multiprocessor(NamedTuple):
    warps: int
    blocks: int
    shared_kib: int
    # None where barriers limit nothing.
    barriers: int | None = None
    shared_unit: int = 128
    # What the system keeps for itself in each block.
    reserved_shared_bytes: int = 1024


_MULTIPROCESSORS = {
    "sm_75": _Multiprocessor(32, 16, 64, shared_unit=256, reserved_shared_bytes=0),
    "sm_80": _Multiprocessor(64, 32, 164),
    "sm_86": _Multiprocessor(48, 16, 100),
    "sm_87": _Multiprocessor(48, 16, 164),
    "sm_88": _Multiprocessor(48, 16, 100),
    "sm_89": _Multiprocessor(48, 24, 100),
    "sm_90": _Multiprocessor(64, 32, 228, 64),
    "sm_100": _Multiprocessor(64, 32, 228, 64),
    "sm_103": _Multiprocessor(64, 32, 228, 32),
    "sm_107": _Multiprocessor(32, 16, 228, 16),
    "sm_110": _Multiprocessor(48, 24, 228, 24),
    "sm_120": _Multiprocessor(48, 24, 100, 24),
    "sm_121": _Multiprocessor(48, 24, 100, 24),
}


@dataclass(frozen=True, kw_only=True)
class Step:
    """With this many registers or fewer, more blocks fit."""

    registers: int
    blocks: int
    fraction: float


@dataclass(frozen=True, kw_only=True)
class Occupancy:
    """What one multiprocessor holds at once. No blocks at all means that the launch would fail."""

    block: int
    dynamic_shared_bytes: int
    blocks: int
    warps: int
    max_warps: int
    fraction: float
    # Everything that would have to give for one more block to fit.
    limited_by: tuple[Limit, ...]
    # None if fewer registers alone would not help.
    next_step: Step | None


def occupancy(
    arch: str, resources: Mapping[str, Any], block: int | None = None, dynamic_shared_bytes: int = 0
) -> Occupancy | None:
    """For a kernel's `resources`, as the service gives them. None for an architecture that is not listed."""
    unit = _MULTIPROCESSORS.get(arch.rstrip("af"))
    if unit is None:
        return None
    registers, most_threads = resources["registers"], resources["max_threads_per_block"]
    block = block or min(DEFAULT_BLOCK, most_threads)
    warps = _units(block, WARP)
    limits: dict[Limit, int] = {"warps": unit.warps // warps, "blocks": unit.blocks}
    if shared := resources["shared_bytes"] + dynamic_shared_bytes + unit.reserved_shared_bytes:
        limits["shared_memory"] = (
            (unit.shared_kib << 10) // unit.shared_unit // _units(shared, unit.shared_unit)
        )
    if unit.barriers and resources["barriers"]:
        limits["barriers"] = unit.barriers // resources["barriers"]
    # A thread limit that the registers do not explain is one that the kernel declares.
    if most_threads < block and most_threads < most_threads_for(registers):
        limits["launch_bounds"] = 0
    otherwise = min(limits.values())
    limits["registers"] = _warps_for(registers) // warps
    blocks = min(limits.values())

    next_step = None
    if blocks < otherwise:
        fewer = next(each for each in range(registers, 0, -1) if _warps_for(each) // warps > blocks)
        more = min(otherwise, _warps_for(fewer) // warps)
        next_step = Step(registers=fewer, blocks=more, fraction=round(more * warps / unit.warps, 4))
    return Occupancy(
        block=block,
        dynamic_shared_bytes=dynamic_shared_bytes,
        blocks=blocks,
        warps=blocks * warps,
        max_warps=unit.warps,
        fraction=round(blocks * warps / unit.warps, 4),
        limited_by=tuple(sorted(name for name, most in limits.items() if most == blocks)),
        next_step=next_step,
    )


def most_threads_for(registers: int) -> int:
    """The largest block whose registers fit."""
    return min(MAX_BLOCK, _warps_for(registers) * WARP)


def _warps_for(registers: int) -> int:
    taken = _units(max(registers, 1) * WARP, _REGISTER_UNIT) * _REGISTER_UNIT
    return _REGISTERS_IN_A_FILE // taken * _REGISTER_FILES


def _units(amount: int, unit: int) -> int:
    return -(-amount // unit)
