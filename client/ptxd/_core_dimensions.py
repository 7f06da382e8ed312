"""The shapes of a ufunc's operands, and the launch that covers them. The service and the client share it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

Shape = tuple[int, ...]
Core = tuple[str, ...]

_BLOCK = 256
_MAX_BLOCKS = 1 << 22
_CORE = r"\((?:\w+(?:,\w+)*,?)?\)"
_CORES = rf"{_CORE}(?:,{_CORE})*"


@dataclass(frozen=True)
class CoreDimensions:
    """The names of each operand's last axes. Its other axes are looped over, and broadcast."""

    inputs: tuple[Core, ...]
    outputs: tuple[Core, ...]

    @classmethod
    def parse(cls, layout: str) -> Self:
        """From a layout such as `(m,n),(n)->(m)`. Raises `ValueError`."""
        found = re.fullmatch(rf"({_CORES})->({_CORES})", "".join(layout.split()))
        if not found:
            raise ValueError(f"{layout!r:.60} is not a layout; write one such as '(n),()->(n)'")
        inputs, outputs = (
            tuple(tuple(re.findall(r"\w+", core)) for core in re.findall(_CORE, side))
            for side in found.groups()
        )
        known = {name for core in inputs for name in core}
        for name in (name for core in outputs for name in core):
            if name not in known and not name.isdecimal():
                raise ValueError(
                    f"no input of {layout!r:.60} has the dimension `{name}`, so its size is unknown"
                )
        return cls(inputs, outputs)

    def resolve(self, inputs: Sequence[Shape], outputs: Sequence[Shape | None]) -> tuple[Shape, list[Shape]]:
        """The shape to loop over, and that of each output. Raises `ValueError` if the given ones disagree."""
        sizes: dict[str, int] = {}
        loops = []
        operands = zip((*self.inputs, *self.outputs), (*inputs, *outputs), strict=True)
        for number, (core, shape) in enumerate(operands, 1):
            if shape is None:
                continue
            if len(shape) < len(core):
                raise ValueError(
                    f"operand {number} has shape {shape}, but needs the axes ({', '.join(core)})"
                )
            loops.append(shape[: len(shape) - len(core)])
            for name, extent in zip(core, shape[len(loops[-1]) :], strict=True):
                if sizes.setdefault(name, int(name) if name.isdecimal() else extent) != extent:
                    raise ValueError(f"`{name}` is {sizes[name]}, but operand {number} has shape {shape}")
        try:
            loop = np.broadcast_shapes(*loops)
        except ValueError:
            raise ValueError(
                f"the shapes {', '.join(map(str, loops))} cannot be broadcast together"
            ) from None
        wanted = [
            (*loop, *(sizes[name] if name in sizes else int(name) for name in core)) for core in self.outputs
        ]
        for given, shape in zip(outputs, wanted, strict=True):
            if given not in (None, shape):
                raise ValueError(f"the output has shape {given}, but the result has shape {shape}")
        return loop, wanted


def elementwise_layout(inputs: int) -> str:
    return ",".join(["()"] * inputs) + "->()"


def launch_size(loop: Shape, max_threads: int, lanes: int) -> tuple[int, int]:
    """Blocks, and threads in each. A ufunc's kernel strides over whatever they do not cover."""
    block = min(_BLOCK, max_threads)
    return min(max(-(-math.prod(loop) // (block * lanes)), 1), _MAX_BLOCKS), block
