"""An NVIDIA GPU as a device, through the CUDA driver."""

import uuid
from contextlib import suppress
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from ptxd_compiler.artifact import Artifact
from ptxd_service.execution.device import Allocation, Completion, Device, HostBytes, NoDevice
from ptxd_service.execution.geometry import Geometry, cooperative_grid_too_large
from ptxd_service.problems import ProblemCode, ServiceError

_Result = cu.CUresult
_SUCCESS = _Result.CUDA_SUCCESS
# The driver's buffer wraps around, and an entry takes far more room than its text.
_PRINT_BUFFER_BYTES = 32 << 20
# The default of 1 KiB is a few calls deep. Each KiB costs about 260 MiB on the largest GPUs.
_RECURSION_STACK_BYTES = 8 << 10
_ATTRIBUTE = "CU_DEVICE_ATTRIBUTE_"
# The default stream, which orders launches with copies.
STREAM = cu.CUstream(0)


class DriverError(Exception):
    def __init__(self, result: Any) -> None:
        status, text = cu.cuGetErrorString(result)
        super().__init__(f"{text.decode() if status == _SUCCESS else 'failed'} ({result.name})")
        self.result = result


def call(function: Any, *args: Any) -> Any:
    """The function's one result, if it has one, or else all of them."""
    results = function(*args)
    if results[0] != _SUCCESS:
        raise DriverError(results[0])
    return results[1] if len(results) == 2 else results[1:]


class GpuDevice(Device):
    def __init__(self, number: int = 0) -> None:
        super().__init__()
        self.target = "gpu"
        try:
            self._open(number)
        except DriverError as error:
            raise NoDevice(f"the CUDA driver says: {error}", self.gpus) from None
        except RuntimeError:
            raise NoDevice("no NVIDIA driver (libcuda.so.1) is installed") from None

    def _open(self, number: int) -> None:
        call(cu.cuInit, 0)
        self.gpus = int(call(cu.cuDeviceGetCount))
        self._handle = call(cu.cuDeviceGet, number)
        self.name = call(cu.cuDeviceGetName, 256, self._handle).split(b"\0")[0].decode()
        major, minor = (self.attribute(f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR"))
        self.arch = f"sm_{major}{minor}"
        self.memory_bytes = int(call(cu.cuDeviceTotalMem, self._handle))
        self.max_shared_bytes = self.attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
        version = call(cu.cuDriverGetVersion)
        self.driver = f"{version // 1000}.{version % 1000 // 10}"
        call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, self._handle))
        # This is refused if another user of the context has printed already; its buffer then serves.
        with suppress(DriverError):
            call(cu.cuCtxSetLimit, cu.CUlimit.CU_LIMIT_PRINTF_FIFO_SIZE, _PRINT_BUFFER_BYTES)
        self.events = call(cu.cuEventCreate, 0), call(cu.cuEventCreate, 0)

    def attribute(self, name: str) -> int:
        which = getattr(cu.CUdevice_attribute, _ATTRIBUTE + name)
        return int(call(cu.cuDeviceGetAttribute, which, self._handle))

    def attributes(self) -> dict[str, int]:
        found = {}
        for member in dir(cu.CUdevice_attribute):
            name = member.removeprefix(_ATTRIBUTE)
            if name not in (member, "MAX"):
                # The bindings may be newer than the driver.
                with suppress(DriverError):
                    found[name] = self.attribute(name)
        return found

    def uuid(self) -> str:
        return f"GPU-{uuid.UUID(bytes=bytes(call(cu.cuDeviceGetUuid, self._handle).bytes))}"

    def free_bytes(self) -> int:
        return int(call(cu.cuMemGetInfo)[0])

    def allocate(self, size: int) -> Allocation:
        if size > self.memory_bytes:
            raise self.out_of_memory(f"for {size} more bytes")
        try:
            # The driver has no empty allocations.
            address = int(call(cu.cuMemAlloc, max(size, 1)))
        except DriverError as error:
            if error.result == _Result.CUDA_ERROR_OUT_OF_MEMORY:
                raise self.out_of_memory(f"for {size} more bytes") from None
            raise
        self.zero(allocation := Allocation(address, size))
        return allocation

    def zero(self, allocation: Allocation) -> None:
        call(cu.cuMemsetD8, allocation.address, 0, max(allocation.size, 1))

    def pin(self, memory: HostBytes) -> None:
        # Where the system forbids it, the driver copies through a buffer of its own.
        with suppress(DriverError):
            call(cu.cuMemHostRegister, memory.ctypes.data, memory.size, 0)

    def free(self, allocation: Allocation) -> None:
        if not self.faulted:
            call(cu.cuMemFree, allocation.address)

    def upload(self, allocation: Allocation, offset: int, source: HostBytes) -> None:
        if source.size:
            address = allocation.address_of(offset, source.size)
            call(cu.cuMemcpyHtoD, address, source.ctypes.data, source.size)

    def download(self, allocation: Allocation, offset: int, destination: HostBytes) -> None:
        if destination.size:
            address = allocation.address_of(offset, destination.size)
            call(cu.cuMemcpyDtoH, destination.ctypes.data, address, destination.size)

    def copy(
        self, target: Allocation, offset: int, source: Allocation, source_offset: int, size: int
    ) -> None:
        if size:
            call(
                cu.cuMemcpyDtoD, target.address_of(offset, size), source.address_of(source_offset, size), size
            )

    def synchronize(self) -> None:
        try:
            call(cu.cuCtxSynchronize)
        except DriverError as error:
            raise self.fault(error) from None

    def fault(self, error: DriverError) -> ServiceError:
        self.faulted = True
        return ServiceError(
            ProblemCode.KERNEL_FAULT,
            f"the kernel faulted on the GPU: {error}",
            "the usual cause is an index out of bounds; run with the target `cpu` to see its line",
        )

    def load_unshared(self, artifact: Artifact) -> "GpuKernel":
        try:
            return GpuKernel(self, artifact)
        except DriverError as error:
            if error.result == _Result.CUDA_ERROR_OUT_OF_MEMORY:
                raise self.out_of_memory("for the kernel's code and stack") from None
            detail = f"the driver (CUDA {self.driver}) cannot load the kernel: {error}"
            raise ServiceError(ProblemCode.NO_GPU, detail, "`ptxd info` shows the driver it needs") from None


class GpuKernel:
    def __init__(self, device: GpuDevice, artifact: Artifact) -> None:
        assert artifact.launch is not None and artifact.resources is not None
        self._device = device
        self._launch = artifact.launch
        self._module = call(cu.cuModuleLoadData, artifact.binary)
        self._function = call(cu.cuModuleGetFunction, self._module, self._launch.entry.encode())
        self._dynamic_shared_bytes = 0
        # The driver copies the parameters at each launch, so one block and its table of addresses serve all.
        block = np.zeros(self._launch.params_size, np.uint8)
        self._block = block.data
        self._pointers = np.array(
            [block.ctypes.data + each.offset for each in self._launch.params], np.uint64
        )
        self._table = self._pointers.ctypes.data if self._pointers.size else 0
        self.record: Allocation | None = None
        if errors := self._launch.errors:
            address, size = call(cu.cuModuleGetGlobal, self._module, errors.symbol.encode())
            self.record = Allocation(int(address), int(size))
        if artifact.resources.stack_unbounded:
            stack = artifact.resources.stack_bytes + _RECURSION_STACK_BYTES
            if call(cu.cuCtxGetLimit, cu.CUlimit.CU_LIMIT_STACK_SIZE) < stack:
                call(cu.cuCtxSetLimit, cu.CUlimit.CU_LIMIT_STACK_SIZE, stack)

    def launch(self, params: bytes, geometry: Geometry) -> Completion:
        self.clear_record()
        start, end = self._device.events
        call(cu.cuEventRecord, start, STREAM)
        self.start(params, geometry)
        # A kernel that faults at once can make this fail; the synchronisation that follows reports it.
        with suppress(DriverError):
            call(cu.cuEventRecord, end, STREAM)
        self._device.synchronize()
        return Completion(float(call(cu.cuEventElapsedTime, start, end)), self.read_record())

    def start(self, params: bytes, geometry: Geometry) -> None:
        """Launch, and do not wait."""
        self._block[:] = params
        common = (self._function, *geometry.grid, *geometry.block, geometry.shared_bytes, STREAM, self._table)
        try:
            if geometry.shared_bytes:
                self._allow_shared(geometry.shared_bytes)
            if self._launch.cooperative:
                call(cu.cuLaunchCooperativeKernel, *common)
            else:
                call(cu.cuLaunchKernel, *common, 0)
        except DriverError as error:
            raise self._refusal(error, geometry) from None

    def active_blocks(self, threads: int, shared_bytes: int) -> int:
        self._allow_shared(shared_bytes)
        blocks = call(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor, self._function, threads, shared_bytes)
        return int(blocks) * self._device.attribute("MULTIPROCESSOR_COUNT")

    def _allow_shared(self, shared_bytes: int) -> None:
        if shared_bytes > self._dynamic_shared_bytes:
            # A block gets more than 48 KiB only if its function asks first.
            attribute = cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            call(cu.cuFuncSetAttribute, self._function, attribute, shared_bytes)
            self._dynamic_shared_bytes = shared_bytes

    def _refusal(self, error: DriverError, geometry: Geometry) -> ServiceError:
        if error.result == _Result.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
            most = self.active_blocks(geometry.threads, geometry.shared_bytes)
            return cooperative_grid_too_large(geometry, most)
        if error.result == _Result.CUDA_ERROR_OUT_OF_MEMORY:
            return self._device.out_of_memory("for the kernel's local arrays")
        if error.result in (_Result.CUDA_ERROR_INVALID_VALUE, _Result.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES):
            hint = "use a smaller `block`, less shared memory, or smaller local arrays"
            return ServiceError(ProblemCode.BAD_LAUNCH, f"the GPU refused the launch: {error}", hint)
        return self._device.fault(error)

    def clear_record(self) -> None:
        if self.record:
            self._device.zero(self.record)

    def read_record(self) -> list[int] | None:
        if self.record is None:
            return None
        words = np.zeros(self.record.size // 8, np.int64)
        self._device.download(self.record, 0, words.view(np.uint8))
        return list(words.tolist()) if words[0] else None

    def unload(self) -> None:
        if not self._device.faulted:
            call(cu.cuModuleUnload, self._module)
