"""Takes a launch's host arrays to the device, and brings back those that the kernel may write."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxd import _context, _strides, types
from ptxd._context import View
from ptxd.cuda._arrays import DeviceNDArrayBase, allocate, record_as_array
from ptxd.cuda.args import ArgHint, InOut

# No element type needs more, and an allocation starts at a multiple of it.
_ALIGNMENT = 16


@dataclass
class _HostArray:
    array: NDArray[Any]
    goes_up: bool
    comes_back: bool
    is_written: bool
    view: View | None = None

    def __post_init__(self) -> None:
        self.address: int = self.array.__array_interface__["data"][0]
        low, high = _strides.span(self.array.shape, self.array.strides, self.array.itemsize)
        self.start, self.end = self.address + low, self.address + high


class Staging:
    """The arguments of one launch, with a view of device memory in place of each array."""

    def __init__(
        self,
        context: "_context.Context",
        values: Sequence[Any],
        wanted: Sequence[types.Type],
        written: Sequence[bool],
    ) -> None:
        self._context = context
        self._hosts: list[_HostArray] = []
        collected = list(map(self._collect, values, wanted, written))
        for group in _overlapping(self._hosts):
            self._place(group)
        for view, array in self._distinct(each for each in self._hosts if each.goes_up):
            context.upload(view, array)
        self.arguments = list(map(_with_views, collected))

    def copy_back(self) -> None:
        """Waits for the launch, unless nothing has to come back."""
        for view, array in self._distinct(each for each in self._hosts if each.comes_back):
            self._context.download(view, array)

    def _collect(self, value: Any, wanted: types.Type, is_written: bool, hint: type[ArgHint] = InOut) -> Any:
        if isinstance(value, ArgHint):
            return self._collect(value.value, wanted, is_written, type(value))
        if isinstance(wanted, types.Optional) and value is not None:
            wanted = wanted.type
        if isinstance(value, DeviceNDArrayBase):
            return value._view
        if isinstance(wanted, types.Tuple):
            items = zip(value, wanted.types, strict=True)
            return tuple(self._collect(item, each, is_written, hint) for item, each in items)
        if isinstance(value, np.ndarray | np.void):
            array = record_as_array(value) if isinstance(value, np.void) else np.asarray(value)
            is_written = is_written and getattr(wanted, "mutable", True)
            comes_back = is_written and hint._comes_back
            if comes_back and not array.flags.writeable:
                raise TypeError("the kernel may write to a read-only argument; pass a copy of it")
            self._hosts.append(_HostArray(array, hint._goes_up, comes_back, is_written))
            return self._hosts[-1]
        if isinstance(wanted, types.NPDatetime | types.NPTimedelta):
            return value.astype(wanted.numpy_dtype)
        return value.value if isinstance(value, enum.Enum) else value

    def _place(self, group: list[_HostArray]) -> None:
        first = group[0].array
        is_folded = group[0].is_written and _strides.may_overlap_itself(
            first.shape, first.strides, first.itemsize
        )
        if len(group) == 1 and not is_folded:
            group[0].view = allocate(first.shape, _strides.strides_like(first), first.dtype)
            return
        # One allocation mirrors the host's memory, so what one view writes, another reads.
        base = group[0].start - group[0].start % _ALIGNMENT
        buffer = self._context.allocate(max(each.end for each in group) - base)
        for each in group:
            array = each.array
            each.view = View(buffer, each.address - base, array.dtype, array.shape, array.strides)

    @staticmethod
    def _distinct(hosts: Iterator[_HostArray]) -> Iterator[tuple[View, NDArray[Any]]]:
        """An array that is passed twice travels once."""
        return iter({each.view: each.array for each in hosts if each.view and each.array.size}.items())


def _overlapping(hosts: list[_HostArray]) -> list[list[_HostArray]]:
    """Groups of arrays whose ranges of memory meet."""
    groups: list[list[_HostArray]] = []
    end = 0
    for each in sorted((each for each in hosts if each.array.size), key=lambda each: each.start):
        if each.start >= end:
            groups.append([])
        groups[-1].append(each)
        end = max(end, each.end)
    return groups + [[each] for each in hosts if not each.array.size]


def _with_views(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_with_views, value))
    return value.view if isinstance(value, _HostArray) else value
