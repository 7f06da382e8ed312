"""Arrays in device memory."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptxd import _strides
from ptxd_service.execution.device import Allocation


@dataclass(frozen=True, kw_only=True)
class View:
    """An array within an allocation, or a record if it has no axes. Offset and strides are in bytes."""

    allocation: Allocation
    # Where the element with all indices 0 lies.
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    writable: bool = True

    @property
    def address(self) -> int:
        return self.allocation.address + self.offset

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def is_within_allocation(self) -> bool:
        if len(self.shape) != len(self.strides) or any(extent < 0 for extent in self.shape):
            return False
        low, high = _strides.span(self.shape, self.strides, self.dtype.itemsize)
        return self.offset + low >= 0 and self.offset + high <= self.allocation.size

    def has_layout(self, layout: str) -> bool:
        """Whether the strides are those that code for layout "C" or "F" derives from the shape."""
        return layout == "A" or _strides.is_dense(self.shape, self.strides, self.dtype.itemsize, layout)

    def is_aligned(self, alignment: int) -> bool:
        steps = [stride for extent, stride in zip(self.shape, self.strides, strict=True) if extent > 1]
        return self.size == 0 or all(each % alignment == 0 for each in (self.address, *steps))
