"""Turns a launch into its command. What a kernel's types decide is worked out once."""

from __future__ import annotations

import enum
import functools
import math
import operator
import os
import struct
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import numpy as np

import ptxd
from ptxd import types
from ptxd._context.failures import INVALID_VALUE
from ptxd._context.handles import Module, View
from ptxd.errors import CudaAPIError
from ptxd.types._tagged import type_from_json

Dims = int | Sequence[int]
# The grid's three sizes, the block's, and the bytes of dynamic shared memory.
Geometry = tuple[int, ...]

MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_BLOCK = (1024, 1024, 64)

_PACKAGE = os.path.dirname(ptxd.__file__) + os.sep
_PACKS_AS: dict[str, tuple[Any, Callable[[Any], bytes]]] = {
    "int64": (int, struct.Struct("<q").pack),
    "float64": (float, struct.Struct("<d").pack),
}
_KNOWN_GEOMETRIES = 256


class Launcher:
    """Launches one kernel in one context."""

    def __init__(self, module: Module, reply: dict[str, Any]) -> None:
        self.module = module
        self.name: str = reply["kernel"]
        launch = reply["launch"]
        self.prints: bool = launch["prints"]
        self._cooperative: bool = launch["cooperative"]
        self._resources = reply["resources"]
        self._geometries: dict[object, Geometry] = {}
        names = [each["name"] for each in launch["arguments"]]
        self._arity = len(names)
        self.argument_types = [type_from_json(each["type"]) for each in launch["arguments"]]
        self._encoders = [
            (index, self._encoder(param, self.argument_types[index]))
            for param in launch["params"]
            if param["role"] in ("value", "data", "present")
            for index in [names.index(param["argument"])]
        ]
        is_plain = [index for index, _ in self._encoders] == list(range(self._arity))
        self._one_each = [encode for _, encode in self._encoders if is_plain]

    def values(self, args: Sequence[object]) -> list[object]:
        if len(args) != self._arity:
            raise TypeError(f"`{self.name}` takes {self._arity} arguments, but got {len(args)}")
        if self._one_each:
            return list(map(operator.call, self._one_each, args))
        return [encode(args[index]) for index, encode in self._encoders]

    def geometry(self, grid: Dims, block: Dims, shared_bytes: int) -> Geometry:
        key = grid, block, shared_bytes
        try:
            return self._geometries[key]
        except (KeyError, TypeError):
            pass
        key = _dim3("grid", grid, MAX_GRID), _dim3("block", block, MAX_BLOCK), operator.index(shared_bytes)
        self._check_fits(math.prod(key[0]), math.prod(key[1]), key[2])
        geometry = (*key[0], *key[1], key[2])
        if isinstance(grid, int | tuple) and isinstance(block, int | tuple):
            if len(self._geometries) >= _KNOWN_GEOMETRIES:
                self._geometries.clear()
            self._geometries[grid, block, shared_bytes] = geometry
        return geometry

    def _check_fits(self, blocks: int, threads: int, shared_bytes: int) -> None:
        context = self.module.context
        if threads > (most := self._resources["max_threads_per_block"]):
            raise _refusal(
                f"a block has {threads} threads, but `{self.name}` allows {most} at most; "
                "use smaller blocks and a larger grid"
            )
        most = context.device["max_shared_bytes"] - self._resources["shared_bytes"]
        if not 0 <= shared_bytes <= most:
            raise _refusal(
                f"a block of `{self.name}` can have from 0 to {most} bytes of dynamic shared memory, "
                f"but not {shared_bytes}"
            )
        if self._cooperative and blocks > (
            most := context.resident_blocks(self.module, threads, shared_bytes)
        ):
            raise _refusal(
                f"`{self.name}` synchronises its whole grid, so all {blocks} blocks must run at once, "
                f"but the device holds {most} of this size; launch fewer blocks, and let each thread loop "
                "with a stride of `cuda.gridsize`"
            )

    def _encoder(self, param: dict[str, Any], type: types.Type) -> Callable[[Any], object]:
        name = f"argument `{param['argument']}` of `{self.name}`"
        path, leaf, may_be_absent = param["path"], type, False
        for index in (*path, None):
            if isinstance(leaf, types.Optional):
                leaf, may_be_absent = leaf.type, True
            if index is not None:
                assert isinstance(leaf, types.Tuple)
                leaf = leaf.types[index]
        encode: Callable[[Any], object]
        match param["role"]:
            case "present":
                encode = _is_present
            case "value":
                encode = _scalar_encoder(name, np.dtype(param["type"]))
            case _:
                encode = _view_encoder(name, leaf, self.module.context)
        if not path and not may_be_absent:
            return encode

        def encode_within(value: Any) -> object:
            for index in path:
                value = None if value is None else value[index]
            return None if value is None and may_be_absent else encode(value)

        return encode_within


def _is_present(_value: object) -> bool:
    return True


def _view_encoder(name: str, expected: types.Type, context: object) -> Callable[[Any], object]:
    element = expected.dtype if isinstance(expected, types.Array) else expected
    assert isinstance(element, types.Scalar | types.Record)
    wanted = element.numpy_dtype

    def encode(view: Any) -> object:
        if not isinstance(view, View):
            raise TypeError(f"{name} must be {expected}, but is of class {type(view).__name__}")
        buffer, offset, dtype, shape, strides = view
        if buffer.context is not context:
            buffer.context.calls.raise_loss()
        if dtype is not wanted and dtype != wanted:
            raise TypeError(f"{name} must be {expected}, but has the dtype {dtype}")
        # A slice of an array with no elements may start beyond the end of its buffer.
        return buffer.number, 0 if 0 in shape else offset, shape, strides

    return encode


def _scalar_encoder(name: str, dtype: np.dtype[Any]) -> Callable[[Any], object]:
    """Casts as Numba does: a float is truncated, and an integer wraps."""
    plain, pack = _PACKS_AS.get(dtype.name, (None, bytes))
    # A time's class does not tell its unit.
    exact = None if dtype.kind in "mM" else dtype.type

    def encode(value: Any) -> object:
        if type(value) is plain and -(2**63) <= value < 2**63:
            return pack(value)
        if type(value) is exact:
            return value.tobytes()
        number = np.asarray(value.value if isinstance(value, enum.Enum) else value)
        kind = number.dtype.kind
        if number.ndim or not (kind == dtype.kind or (kind in "biuf" and dtype.kind in "biufc")):
            raise TypeError(f"{name} must be {dtype}, but is {value!r:.60}")
        with np.errstate(all="ignore"):
            return number.astype(dtype).tobytes()

    return encode


def _dim3(name: str, given: Any, limits: tuple[int, ...]) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, given if isinstance(given, Sequence) else (given,)))
    if not 1 <= len(sizes) <= 3:
        raise _refusal(f"the {name} has {len(sizes)} axes, but must have from 1 to 3")
    for axis, size, limit in zip("xyz", sizes, limits, strict=False):
        if not 1 <= size <= limit:
            raise _refusal(f"the {name} is {size} along {axis}, but must be from 1 to {limit}")
    return (*sizes, 1, 1)[:3]


def _refusal(message: str) -> CudaAPIError:
    return CudaAPIError(INVALID_VALUE, message)


def users_frame(depth: int = 1) -> FrameType:
    """The innermost frame of the code that uses ptxd, from `depth` frames up."""
    frame = sys._getframe(depth)
    while frame.f_code.co_filename.startswith(_PACKAGE) and frame.f_back:
        frame = frame.f_back
    return frame


def users_line() -> str:
    # Each frame that is looked at has to be built first, so this starts at the caller's caller.
    frame = users_frame(3)
    return _label(frame.f_code.co_filename, frame.f_lineno)


@functools.lru_cache(1024)
def _label(filename: str, line: int) -> str:
    # A path need not be valid Unicode.
    return f"{filename.encode(errors='backslashreplace').decode()}:{line}"
