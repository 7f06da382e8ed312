"""This machine's processor as a device."""

import ctypes
import os
import platform
import re
import time
import uuid
from pathlib import Path

import numpy as np

from ptxd_compiler.artifact import Artifact
from ptxd_compiler.request import CPU
from ptxd_compiler.targets.cpu.runtime import CpuKernel
from ptxd_service.execution.device import ALLOCATION_ALIGNMENT, Allocation, Completion, Device, HostBytes
from ptxd_service.execution.geometry import (
    MAX_BLOCK,
    MAX_GRID,
    MAX_THREADS_PER_BLOCK,
    Geometry,
    cooperative_grid_too_large,
)

# The CPU answers as an sm_90 GPU would, since programs size their launches by these.
_ATTRIBUTES = {
    "COMPUTE_CAPABILITY_MAJOR": 9,
    "COMPUTE_CAPABILITY_MINOR": 0,
    # An H100's, so that a cooperative grid that fits there is not refused here.
    "MULTIPROCESSOR_COUNT": 132,
    "WARP_SIZE": 32,
    "MAX_THREADS_PER_BLOCK": MAX_THREADS_PER_BLOCK,
    "MAX_THREADS_PER_MULTIPROCESSOR": 2048,
    "MAX_BLOCKS_PER_MULTIPROCESSOR": 32,
    "MAX_REGISTERS_PER_BLOCK": 64 << 10,
    "MAX_REGISTERS_PER_MULTIPROCESSOR": 64 << 10,
    "MAX_SHARED_MEMORY_PER_BLOCK": 48 << 10,
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": 227 << 10,
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": 228 << 10,
    "TOTAL_CONSTANT_MEMORY": 64 << 10,
    "COOPERATIVE_LAUNCH": 1,
    "UNIFIED_ADDRESSING": 1,
    "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO": 2,
    **{f"MAX_BLOCK_DIM_{axis}": most for axis, most in zip("XYZ", MAX_BLOCK, strict=True)},
    **{f"MAX_GRID_DIM_{axis}": most for axis, most in zip("XYZ", MAX_GRID, strict=True)},
    **dict.fromkeys(("PCI_BUS_ID", "PCI_DEVICE_ID", "PCI_DOMAIN_ID", "COMPUTE_MODE", "ECC_ENABLED"), 0),
    **dict.fromkeys(("KERNEL_EXEC_TIMEOUT", "CONCURRENT_KERNELS", "ASYNC_ENGINE_COUNT", "INTEGRATED"), 0),
    **dict.fromkeys(("CAN_MAP_HOST_MEMORY", "MANAGED_MEMORY", "CONCURRENT_MANAGED_ACCESS"), 0),
    **dict.fromkeys(("CLOCK_RATE", "MEMORY_CLOCK_RATE", "GLOBAL_MEMORY_BUS_WIDTH", "L2_CACHE_SIZE"), 0),
}


class CpuDevice(Device):
    def __init__(self) -> None:
        super().__init__()
        self.target = "cpu"
        self.arch = CPU
        self.name = _processor_name()
        self.memory_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        # The most that any GPU offers, so that every kernel that runs on one runs here.
        self.max_shared_bytes = _ATTRIBUTES["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"]
        self._blocks: dict[Allocation, HostBytes] = {}
        self._allocated = 0

    def allocate(self, size: int) -> Allocation:
        try:
            # Linux would promise the memory, and kill the process when the kernel touches it.
            if size > self.free_bytes():
                raise MemoryError
            block = np.zeros(size + ALLOCATION_ALIGNMENT, np.uint8)
        except MemoryError:
            raise self.out_of_memory(f"for {size} more bytes") from None
        allocation = Allocation(block.ctypes.data + -block.ctypes.data % ALLOCATION_ALIGNMENT, size)
        self._blocks[allocation] = block
        self._allocated += size
        return allocation

    def free(self, allocation: Allocation) -> None:
        del self._blocks[allocation]
        self._allocated -= allocation.size

    def zero(self, allocation: Allocation) -> None:
        ctypes.memset(allocation.address, 0, allocation.size)

    def pin(self, memory: HostBytes) -> None:
        """All memory is equally near."""

    def upload(self, allocation: Allocation, offset: int, source: HostBytes) -> None:
        ctypes.memmove(allocation.address_of(offset, source.size), source.ctypes.data, source.size)

    def download(self, allocation: Allocation, offset: int, destination: HostBytes) -> None:
        address = allocation.address_of(offset, destination.size)
        ctypes.memmove(destination.ctypes.data, address, destination.size)

    def copy(
        self, target: Allocation, offset: int, source: Allocation, source_offset: int, size: int
    ) -> None:
        ctypes.memmove(target.address_of(offset, size), source.address_of(source_offset, size), size)

    def free_bytes(self) -> int:
        return self.memory_bytes - self._allocated

    def uuid(self) -> str:
        return f"CPU-{uuid.uuid5(uuid.NAMESPACE_DNS, platform.node())}"

    def attributes(self) -> dict[str, int]:
        return dict(_ATTRIBUTES)

    def synchronize(self) -> None:
        """Every call has finished by the time that it returns."""

    def load_unshared(self, artifact: Artifact) -> "_LoadedKernel":
        return _LoadedKernel(self, artifact)


class _LoadedKernel:
    def __init__(self, device: CpuDevice, artifact: Artifact) -> None:
        self._device = device
        self._cooperative = artifact.launch is not None and artifact.launch.cooperative
        self._static_shared_bytes = artifact.resources.shared_bytes if artifact.resources else 0
        self._code = CpuKernel(artifact.binary)

    def launch(self, params: bytes, geometry: Geometry) -> Completion:
        started = time.perf_counter()
        try:
            record = self._code.launch(params, geometry.grid, geometry.block, geometry.shared_bytes)
        except MemoryError:
            if self._cooperative:
                raise cooperative_grid_too_large(geometry) from None
            raise self._device.out_of_memory("for the local arrays of a block") from None
        return Completion(1000 * (time.perf_counter() - started), record)

    def active_blocks(self, threads: int, shared_bytes: int) -> int:
        shared_bytes += self._static_shared_bytes
        return _ATTRIBUTES["MULTIPROCESSOR_COUNT"] * min(
            _ATTRIBUTES["MAX_BLOCKS_PER_MULTIPROCESSOR"],
            _ATTRIBUTES["MAX_THREADS_PER_MULTIPROCESSOR"] // threads,
            _ATTRIBUTES["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"] // max(shared_bytes, 1),
        )

    def unload(self) -> None:
        del self._code


def _processor_name() -> str:
    model = re.search(r"^model name\s*:\s*(.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()
