"""A launch on host arrays: copy them up, run, and copy back those that the kernel may write."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxd import _strides
from ptxd_compiler.artifact import Artifact
from ptxd_service.execution.device import ALLOCATION_ALIGNMENT, Device, HostBytes
from ptxd_service.execution.geometry import Geometry
from ptxd_service.execution.launching import RunOutcome, launch_kernel, launch_of
from ptxd_service.execution.printing import DEFAULT_PRINT_LIMIT
from ptxd_service.execution.views import View

__all__ = ["RunOutcome", "run_kernel"]


def run_kernel(
    device: Device,
    artifact: Artifact,
    args: Mapping[str, object],
    grid: int | Sequence[int],
    block: int | Sequence[int],
    shared_bytes: int = 0,
    *,
    print_limit: int = DEFAULT_PRINT_LIMIT,
    while_running: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> RunOutcome:
    """Run a kernel on NumPy arrays and records, which are updated in place. Raises `ServiceError`.

    A view keeps its strides on the device, and views that share memory share it there too.
    `while_running` encloses the launch alone, without the copies.
    """
    geometry = Geometry.of(grid, block, shared_bytes)
    written = {each.name for each in launch_of(artifact).arguments if each.written}
    hosts = {name: list(_arrays_in(value)) for name, value in args.items()}
    with ExitStack() as allocations:
        views: dict[int, View] = {}
        for region in _regions([array for arrays in hosts.values() for array in arrays]):
            views |= _upload(device, region, allocations)
        on_device = {
            name: _with_views(value, (views[id(array)] for array in hosts[name]))
            for name, value in args.items()
        }
        with while_running():
            outcome = launch_kernel(device, artifact, on_device, geometry, print_limit)
        for name in written:
            for array in hosts[name]:
                _download(device, views[id(array)], array)
    return outcome


@dataclass
class _Region:
    """A stretch of host memory, and the arrays that lie in it."""

    low: int
    high: int
    arrays: list[NDArray[Any]] = field(default_factory=list)


def _arrays_in(value: object) -> Iterator[NDArray[Any]]:
    if isinstance(value, np.ndarray | np.void):
        # For a record, this is a view with no axes.
        yield np.asarray(value)
    elif isinstance(value, tuple):
        for item in value:
            yield from _arrays_in(item)


def _with_views(value: object, views: Iterator[View]) -> object:
    if isinstance(value, np.ndarray | np.void):
        return next(views)
    if isinstance(value, tuple):
        return tuple(_with_views(item, views) for item in value)
    return value


def _bounds(array: NDArray[Any]) -> tuple[int, int]:
    low, high = _strides.span(array.shape, array.strides, array.itemsize)
    return array.ctypes.data + low, array.ctypes.data + high


def _regions(arrays: list[NDArray[Any]]) -> list[_Region]:
    regions: list[_Region] = []
    for array in sorted(arrays, key=_bounds):
        low, high = _bounds(array)
        if not regions or low >= regions[-1].high:
            regions.append(_Region(low, high))
        regions[-1].high = max(regions[-1].high, high)
        regions[-1].arrays.append(array)
    return regions


def _host_bytes(low: int, high: int) -> HostBytes:
    return np.frombuffer(memoryview((ctypes.c_char * (high - low)).from_address(low)), np.uint8)


def _upload(device: Device, region: _Region, allocations: ExitStack) -> dict[int, View]:
    # Arrays that overlap must keep their alignment. One alone gets the best, whatever it had.
    padding = region.low % ALLOCATION_ALIGNMENT if len(region.arrays) > 1 else 0
    allocation = device.allocate(padding + region.high - region.low)
    allocations.callback(device.free, allocation)
    device.upload(allocation, padding, _host_bytes(region.low, region.high))
    return {
        id(array): View(
            allocation=allocation,
            offset=padding + array.ctypes.data - region.low,
            dtype=array.dtype,
            shape=array.shape,
            strides=array.strides,
            writable=array.flags.writeable,
        )
        for array in region.arrays
    }


def _download(device: Device, view: View, array: NDArray[Any]) -> None:
    if not array.flags.writeable or array.nbytes == 0:
        return
    if array.flags.forc:
        device.download(view.allocation, view.offset, _host_bytes(*_bounds(array)))
        return
    # The gaps between a view's elements are not its own, so they must not be written.
    low, high = _strides.span(view.shape, view.strides, array.itemsize)
    span = np.empty(high - low, np.uint8)
    device.download(view.allocation, view.offset + low, span)
    array[...] = np.ndarray(view.shape, view.dtype, span, -low, view.strides)
