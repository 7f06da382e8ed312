"""Random numbers: xoroshiro128+, with the same streams as Numba's. The bodies here run only on the host."""

import operator
from typing import Any

import numpy as np

from ptxd import types
from ptxd.cuda import _stub, _xoroshiro
from ptxd.cuda._arrays import DeviceNDArray
from ptxd.cuda._memory import device_array

__all__ = [
    "create_xoroshiro128p_states",
    "init_xoroshiro128p_state",
    "init_xoroshiro128p_states",
    "init_xoroshiro128p_states_cpu",
    "uint64_to_unit_float32",
    "uint64_to_unit_float64",
    "xoroshiro128p_dtype",
    "xoroshiro128p_jump",
    "xoroshiro128p_next",
    "xoroshiro128p_normal_float32",
    "xoroshiro128p_normal_float64",
    "xoroshiro128p_type",
    "xoroshiro128p_uniform_float32",
    "xoroshiro128p_uniform_float64",
]

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
"""The NumPy dtype of one generator's state."""
xoroshiro128p_type = types.from_dtype(xoroshiro128p_dtype)
"""The type of one generator's state, for signatures."""


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> DeviceNDArray:
    """A device array of `n` generators, one for each thread. See `init_xoroshiro128p_states`."""
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states


def init_xoroshiro128p_states(states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0) -> None:
    """Seed the generators 2**64 draws apart. The first skips `subsequence_start` such stretches."""
    if states.ndim != 1 or states.dtype != xoroshiro128p_dtype:
        raise TypeError("the states must be a 1-d array of `xoroshiro128p_dtype`")
    words = _xoroshiro.spaced_states(int(seed), max(operator.index(subsequence_start), 0), states.size)
    states[:] = words.view(xoroshiro128p_dtype)[:, 0]


def init_xoroshiro128p_states_cpu(states: Any, seed: int, subsequence_start: int) -> None:
    """As `init_xoroshiro128p_states`, which takes a host array too."""
    init_xoroshiro128p_states(states, seed, subsequence_start)


@_stub.also_on_host
def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    """A float32 from 0 to 1. Advances `states[index]`."""
    return uint64_to_unit_float32(xoroshiro128p_next(states, index))


@_stub.also_on_host
def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    """A float64 from 0 to 1. Advances `states[index]`."""
    return uint64_to_unit_float64(xoroshiro128p_next(states, index))


@_stub.also_on_host
def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    """A float32 of mean 0 and deviation 1. Advances `states[index]` twice."""
    return _box_muller(states, index, np.float32)


@_stub.also_on_host
def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    """A float64 of mean 0 and deviation 1. Advances `states[index]` twice."""
    return _box_muller(states, index, np.float64)


@_stub.also_on_host
def xoroshiro128p_next(states: Any, index: Any) -> Any:
    """64 random bits. Advances `states[index]`."""
    first, second = _words(states, index)
    states[index] = _xoroshiro.step(first, second)
    return np.uint64((first + second) % 2**64)


@_stub.also_on_host
def xoroshiro128p_jump(states: Any, index: Any) -> Any:
    """Advance `states[index]` by 2**64 draws."""
    states[index] = _xoroshiro.jump(*_words(states, index))


@_stub.also_on_host
def init_xoroshiro128p_state(states: Any, index: Any, seed: Any) -> Any:
    """Seed `states[index]`."""
    states[index] = (_xoroshiro.split_mix(int(seed)),) * 2


@_stub.also_on_host
def uint64_to_unit_float32(x: Any) -> Any:
    """Random bits as a float32 from 0 to 1."""
    return np.float32(uint64_to_unit_float64(x))


@_stub.also_on_host
def uint64_to_unit_float64(x: Any) -> Any:
    """Random bits as a float64 from 0 to 1."""
    return np.float64((int(x) >> 11) * 2.0**-53)


def _words(states: Any, index: Any) -> tuple[int, int]:
    state = states[index]
    return int(state["s0"]), int(state["s1"])


def _box_muller(states: Any, index: Any, real: Any) -> Any:
    """As in Numba, the two draws and the logarithm are float32 for either result."""
    radius = np.sqrt(real(-2) * np.log(xoroshiro128p_uniform_float32(states, index)))
    return radius * np.cos(real(2 * np.pi) * xoroshiro128p_uniform_float32(states, index))
