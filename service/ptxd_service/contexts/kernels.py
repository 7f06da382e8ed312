"""A kernel that a context holds."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ptxd_compiler.artifact import Artifact
from ptxd_service.contexts.packing import Packer
from ptxd_service.execution.device import Allocation, Device, Kernel
from ptxd_service.execution.geometry import Geometry
from ptxd_service.execution.launching import launch_of
from ptxd_service.problems import ProblemCode, ServiceError

_KNOWN_GEOMETRIES = 256


class Code:
    """A general kernel's or a variant's."""

    def __init__(self, device: Device, artifact: Artifact, is_variant: bool = False) -> None:
        self.is_variant = is_variant
        assert artifact.resources is not None
        self.name = artifact.kernel
        self.launch = launch_of(artifact)
        self.resources = artifact.resources
        self._device = device
        self._artifact = artifact
        self._code: Kernel | None = None

    def loaded(self) -> Kernel:
        """Loaded at the first launch. It is this kernel's own, and so is its error record."""
        if self._code is None:
            self._code = self._device.load_unshared(self._artifact)
        return self._code

    def unload(self) -> None:
        if self._code is not None:
            self._code.unload()
            self._code = None


class HeldKernel:
    def __init__(self, device: Device, artifact: Artifact, buffers: Mapping[int, Allocation]) -> None:
        self.general = Code(device, artifact)
        self.packer = Packer(self.general.launch, buffers)
        self._device = device
        self._geometries: dict[object, Geometry] = {}

    def geometry(self, sizes: Any) -> Geometry:
        """From the grid's three sizes, the block's, and the bytes of dynamic shared memory."""
        if (geometry := self._geometries.get(sizes)) is None:
            if len(sizes) != 7 or not all(type(each) is int for each in sizes):
                raise TypeError("a launch's size must be seven integers")
            geometry = Geometry.of(sizes[:3], sizes[3:6], sizes[6])
            geometry.check_fits(self.general.resources, self._device.max_shared_bytes)
            if len(self._geometries) >= _KNOWN_GEOMETRIES:
                self._geometries.clear()
            self._geometries[sizes] = geometry
        return geometry


class NamedLaunch(NamedTuple):
    kernel: Code
    # The client's name for it: a file and a line.
    label: str
    # Takes the seconds that the device is seen to spend on it.
    charge: Callable[[float], None] | None = None

    def blamed_for(self, error: ServiceError) -> ServiceError:
        error.extra = {"kernel": self.kernel.name, "label": self.label} | error.extra
        return error

    def failure(self, record: list[int]) -> ServiceError:
        """What a filled error record says."""
        assert self.kernel.launch.errors is not None
        site = self.kernel.launch.errors.explain(record)
        # Threads that ended early may have left the code's globals, such as a grid barrier, half way.
        self.kernel.unload()
        code = ProblemCode.KERNEL_ERROR
        return self.blamed_for(
            ServiceError.from_diagnostics(code, [site.diagnostic], exception=site.exception)
        )
