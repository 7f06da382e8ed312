"""What the GPU and the CPU have in common: memory, and kernels that can be launched."""

from abc import ABC, abstractmethod
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from ptxd_compiler.artifact import Artifact
from ptxd_service.execution.geometry import Geometry
from ptxd_service.problems import ProblemCode, ServiceError

Target = Literal["gpu", "cpu"]
HostBytes = NDArray[np.uint8]

# Every allocation starts at a multiple of this, as CUDA's do.
ALLOCATION_ALIGNMENT = 256
_LOADED_KERNELS = 64


class NoDevice(Exception):
    """This machine has no usable device of the kind asked for; the message says why."""

    def __init__(self, reason: str, gpus: int = 0) -> None:
        super().__init__(reason)
        # The driver's count, since others may work.
        self.gpus = gpus

    def as_problem(self) -> ServiceError:
        hint = 'ask for the target "cpu", or use a service that has a GPU'
        return ServiceError(ProblemCode.NO_GPU, str(self), hint, gpus=self.gpus)


@dataclass(frozen=True)
class Allocation:
    """A block of device memory."""

    address: int
    size: int

    def address_of(self, offset: int, size: int) -> int:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise ValueError(f"{size} bytes at offset {offset} lie outside an allocation of {self.size}")
        return self.address + offset


@dataclass(frozen=True)
class Completion:
    kernel_ms: float
    # The error record, if a thread filled it.
    record: list[int] | None


class Kernel(Protocol):
    """An artifact's code, loaded on a device."""

    def launch(self, params: bytes, geometry: Geometry) -> Completion:
        """Run to the end. `params` and `geometry` must have been checked."""

    def active_blocks(self, threads: int, shared_bytes: int) -> int:
        """How many blocks of this size the whole device holds at once."""

    def unload(self) -> None: ...


class Device(ABC):
    """One device, used from one thread. Calls take effect in the order in which they are made."""

    target: Target
    # "sm_90" or "cpu": what to compile for.
    arch: str
    name: str
    memory_bytes: int
    # Static and dynamic together, for one block.
    max_shared_bytes: int
    # The CUDA version that a GPU's driver supports.
    driver: str | None = None
    # How many GPUs that driver has.
    gpus = 0
    # After a fault nothing works, and only a new process helps.
    faulted = False

    def __init__(self) -> None:
        self._loaded: OrderedDict[bytes, Kernel] = OrderedDict()

    @abstractmethod
    def allocate(self, size: int) -> Allocation:
        """New memory, filled with zeros so that nothing of an earlier owner shows."""

    @abstractmethod
    def free(self, allocation: Allocation) -> None: ...

    @abstractmethod
    def zero(self, allocation: Allocation) -> None: ...

    @abstractmethod
    def pin(self, memory: HostBytes) -> None:
        """Make copies from and to this memory as quick as they can be, for as long as the process lives."""

    @abstractmethod
    def upload(self, allocation: Allocation, offset: int, source: HostBytes) -> None: ...

    @abstractmethod
    def download(self, allocation: Allocation, offset: int, destination: HostBytes) -> None: ...

    @abstractmethod
    def copy(
        self, target: Allocation, offset: int, source: Allocation, source_offset: int, size: int
    ) -> None:
        """The two runs of bytes must not overlap."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def uuid(self) -> str: ...

    @abstractmethod
    def attributes(self) -> dict[str, int]:
        """By the driver's names, without their prefix `CU_DEVICE_ATTRIBUTE_`."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for all that has been asked of the device."""

    @abstractmethod
    def load_unshared(self, artifact: Artifact) -> Kernel:
        """A copy of the artifact's code that is the caller's to unload."""

    def description(self) -> dict[str, Any]:
        """The fields of a `DeviceDescription`, for an executor's greeting."""
        names = ("target", "name", "arch", "memory_bytes", "max_shared_bytes", "driver")
        return {name: getattr(self, name) for name in names}

    def load(self, artifact: Artifact) -> Kernel:
        """The artifact's kernel. The most recently used ones stay loaded."""
        if artifact.arch != self.arch:
            raise ValueError(f"code for {artifact.arch} cannot run on {self.arch}")
        if artifact.binary not in self._loaded:
            if len(self._loaded) >= _LOADED_KERNELS:
                self._loaded.popitem(last=False)[1].unload()
            self._loaded[artifact.binary] = self.load_unshared(artifact)
        self._loaded.move_to_end(artifact.binary)
        return self._loaded[artifact.binary]

    def unload(self, artifact: Artifact) -> None:
        if (kernel := self._loaded.pop(artifact.binary, None)) is not None:
            kernel.unload()

    def out_of_memory(self, purpose: str) -> ServiceError:
        return ServiceError(
            ProblemCode.OUT_OF_MEMORY,
            f"{self.name} has too little free memory {purpose}; it has {self.memory_bytes} bytes in all",
            "use smaller arrays, or try again when the device is less busy",
        )
