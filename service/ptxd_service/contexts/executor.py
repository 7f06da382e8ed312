"""Runs a context's commands on its device."""

import os
import struct
from collections.abc import Callable
from typing import Any, Protocol

import msgpack
import numpy as np

from ptxd._context import protocol
from ptxd_compiler.artifact import Artifact
from ptxd_service.contexts.kernels import HeldKernel, NamedLaunch
from ptxd_service.contexts.sharing import SharedMemory
from ptxd_service.contexts.specialising import Specialiser
from ptxd_service.contexts.streams import Stream
from ptxd_service.contexts.variants import Variants
from ptxd_service.execution.device import ALLOCATION_ALIGNMENT, Allocation, Device, HostBytes
from ptxd_service.execution.geometry import Geometry
from ptxd_service.execution.printing import PrintCapture
from ptxd_service.problems import ProblemCode, ServiceError

_MALFORMED = (ValueError, TypeError, LookupError, OverflowError, struct.error, msgpack.UnpackException)
_LONGEST_LABEL = 4096
# Room for a list is taken when its length is read, whether or not its items follow.
_LONGEST_LIST = 1 << 15
_PREPARED_LAUNCHES = 256
_Prepared = tuple[NamedLaunch, bytes, Geometry]


class Quota(Protocol):
    """The tenant's share of device memory."""

    def reserve(self, total: int) -> None:
        """Let this context hold so many bytes in all. Raises `ServiceError`."""

    def available(self) -> int:
        """The most that this context could hold in all."""


class Executor:
    def __init__(
        self, device: Device, stream: Stream, quota: Quota, specialiser: Specialiser | None, print_limit: int
    ) -> None:
        self._held_bytes = 0
        self._unloaded_kernels = 0
        self._variant_launches = 0
        self._specialiser = specialiser
        self._device = device
        self._stream = stream
        self._quota = quota
        self._print_limit = print_limit
        self._buffers: dict[int, Allocation] = {}
        self._kernels: dict[int, HeldKernel] = {}
        self._variants: dict[int, Variants] = {}
        self._shared: SharedMemory | None = None
        # A loop makes the same launches again and again, so each is checked and packed once.
        self._prepared: dict[tuple[Any, ...], _Prepared] = {}
        self._events: dict[int, Any] = {}
        self._reply: dict[str, Any] = {}
        self._commands: dict[str, Callable[..., object]] = {
            protocol.ALLOCATE: self._allocate,
            protocol.FREE: self._free,
            protocol.UPLOAD: self._upload,
            protocol.DOWNLOAD: self._download,
            protocol.ZERO: self._zero,
            protocol.SHARE: self._share,
            protocol.UPLOAD_SHARED: self._upload_shared,
            protocol.DOWNLOAD_SHARED: self._download_shared,
            protocol.COPY: self._copy,
            protocol.LAUNCH: self._launch,
            protocol.RUN: self._run,
            protocol.UNLOAD: self._unload,
            protocol.ACTIVE_BLOCKS: self._active_blocks,
            protocol.RECORD: self._record,
            protocol.FORGET: self._forget,
            protocol.ELAPSED: self._elapsed,
            protocol.QUERY: self._query,
            protocol.SYNCHRONIZE: self._synchronize,
            protocol.MEMORY: self._memory,
        }

    def counts(self) -> tuple[int, int, int]:
        """Bytes held, kernels unloaded, and launches of variants."""
        return self._held_bytes, self._unloaded_kernels, self._variant_launches

    def hold(self, number: int, id: str, artifact: Artifact) -> None:
        kernel = self._kernels[number] = HeldKernel(self._device, artifact, self._buffers)
        if self._specialiser and artifact.takes_variants:
            self._variants[number] = Variants(
                self._device, id, artifact, kernel.general, self._specialiser.patience
            )

    def run_batch(self, commands: memoryview) -> dict[str, Any]:
        """The reply. Raises if the context cannot go on: after a fault, or for a malformed batch."""
        self._reply = {}
        unpacker = msgpack.Unpacker(
            use_list=False, max_buffer_size=protocol.MAX_BATCH_BYTES, max_array_len=_LONGEST_LIST
        )
        unpacker.feed(commands)
        try:
            while unpacker.tell() < len(commands):
                name, *fields = unpacker.unpack()
                if name in protocol.QUESTIONS and unpacker.tell() < len(commands):
                    raise ValueError(f"`{name}` must be the last command of its batch")
                self._run_command(name, fields)
        except _MALFORMED as error:
            raise ServiceError(ProblemCode.INVALID_REQUEST, f"a batch is malformed: {error!r:.200}") from None
        return self._reply

    def _run_command(self, name: str, fields: list[Any]) -> None:
        try:
            if (result := self._commands[name](*fields)) is not None:
                self._reply["result"] = result
        except ServiceError as error:
            if self._device.faulted:
                raise
            # Launches that are still queued came first, and a fault in one may be what failed this command.
            self._synchronize()
            if name in protocol.QUESTIONS:
                self._reply["error"] = error.to_json()
            else:
                self._report(error)

    def _report(self, error: ServiceError) -> None:
        if first := self._reply.get("failure"):
            first["more"] += 1
        else:
            self._reply["failure"] = error.to_json() | {"more": 0}

    def _synchronize(self) -> None:
        for failure in self._stream.finish():
            self._report(failure)

    def _allocate(self, number: int, size: int) -> None:
        if _integer(size) < 0 or _integer(number) in self._buffers:
            raise ValueError("a buffer needs a size, and a number that is not in use")
        self._quota.reserve(self._held_bytes + _footprint(size))
        self._buffers[number] = self._device.allocate(size)
        self._held_bytes += _footprint(size)

    def _free(self, number: int) -> None:
        # Its allocation may have failed.
        if allocation := self._buffers.pop(number, None):
            self._synchronize()
            self._prepared.clear()
            self._device.free(allocation)
            self._held_bytes -= _footprint(allocation.size)

    def _upload(self, number: int, offset: int, data: bytes) -> None:
        self._device.upload(self._buffers[number], _integer(offset), np.frombuffer(data, np.uint8))

    def _download(self, number: int, offset: int, size: int) -> memoryview:
        self._synchronize()
        if size > protocol.CHUNK_BYTES:
            raise ValueError(f"one download can have {protocol.CHUNK_BYTES} bytes at most")
        data = np.empty(_integer(size), np.uint8)
        self._device.download(self._buffers[number], _integer(offset), data)
        return data.data

    def _zero(self, number: int) -> None:
        self._device.zero(self._buffers[number])

    def _share(self, name: str) -> tuple[int, int] | None:
        if self._shared:
            raise ValueError("the context has its shared memory already")
        try:
            self._shared = SharedMemory(self._device, name)
        except OSError:
            return None
        return os.getpid(), self._shared.descriptor

    def _shared_part(self, start: int, size: int) -> HostBytes:
        if not self._shared:
            raise ValueError("the context has no shared memory")
        return self._shared.part(_integer(start), _integer(size))

    def _upload_shared(self, number: int, offset: int, start: int, size: int) -> None:
        self._device.upload(self._buffers[number], _integer(offset), self._shared_part(start, size))

    def _download_shared(self, number: int, offset: int, start: int, size: int) -> None:
        self._synchronize()
        self._device.download(self._buffers[number], _integer(offset), self._shared_part(start, size))

    def _copy(self, target: int, offset: int, source: int, source_offset: int, size: int) -> None:
        if target == source and abs(offset - source_offset) < size:
            raise ValueError("a copy's source and target overlap")
        buffers = self._buffers
        self._device.copy(
            buffers[target], _integer(offset), buffers[source], _integer(source_offset), _integer(size)
        )

    def _launch(self, *fields: Any) -> None:
        launch, params, geometry = self._prepared.get(fields) or self._prepare(*fields)
        self._variant_launches += launch.kernel.is_variant
        try:
            if not launch.kernel.launch.prints:
                self._stream.start(launch, params, geometry)
                return
            earlier = self._reply.get("stdout", "")
            printed = PrintCapture(max(self._print_limit - len(earlier), 0))
            try:
                # A GPU hands over printed text only when it is waited for.
                with printed:
                    self._stream.start(launch, params, geometry)
                    self._device.synchronize()
            finally:
                if printed.text:
                    self._reply["stdout"] = earlier + printed.text
        except ServiceError as error:
            # A fault may be an earlier launch's.
            raise error if self._device.faulted else launch.blamed_for(error) from None

    def _prepare(self, number: int, label: str, sizes: Any, values: Any) -> _Prepared:
        if type(label) is not str:
            raise TypeError("a label must be text")
        kernel, is_final = self._kernels[number], True
        shown = label[-_LONGEST_LABEL:]
        try:
            geometry, params = kernel.geometry(sizes), kernel.packer.pack(values)
        except ServiceError as error:
            raise NamedLaunch(kernel.general, shown).blamed_for(error) from None
        if self._specialiser and (variants := self._variants.get(number)):
            route = self._specialiser.choose(variants, sizes, params)
            launch, is_final = NamedLaunch(route.code, shown, route.charge), route.is_final
        else:
            launch = NamedLaunch(kernel.general, shown)
        if is_final and len(label) <= _LONGEST_LABEL:
            if len(self._prepared) >= _PREPARED_LAUNCHES:
                self._prepared.clear()
            self._prepared[number, label, sizes, values] = NamedLaunch(*launch[:2]), params, geometry
        return launch, params, geometry

    def _run(self, *fields: Any) -> None:
        self._synchronize()
        self._launch(*fields)
        for failure in self._stream.finish():
            raise failure

    def _unload(self, number: int) -> None:
        self._synchronize()
        self._prepared.clear()
        self._kernels.pop(number).general.unload()
        if variants := self._variants.pop(number, None):
            variants.unload()
        self._unloaded_kernels += 1

    def _active_blocks(self, number: int, threads: int, shared_bytes: int) -> int:
        kernel = self._kernels[number]
        kernel.geometry((1, 1, 1, threads, 1, 1, shared_bytes))
        return kernel.general.loaded().active_blocks(threads, shared_bytes)

    def _record(self, number: int) -> None:
        self._forget(number)
        self._events[number] = self._stream.record()

    def _forget(self, number: int) -> None:
        if number in self._events:
            self._stream.forget(self._events.pop(number))

    def _elapsed(self, start: int, end: int) -> float:
        self._synchronize()
        return self._stream.elapsed_ms(self._events[start], self._events[end])

    def _query(self, number: int | None) -> bool:
        passed = self._stream.has_passed(None if number is None else self._events[number])
        if passed and number is None:
            self._synchronize()
        return passed

    def _memory(self) -> tuple[int, int]:
        allowed = max(self._quota.available() - self._held_bytes, 0)
        return min(self._device.free_bytes(), allowed), self._device.memory_bytes


def _footprint(size: int) -> int:
    """Even an empty buffer counts, so that their number is bounded too."""
    return max(size + -size % ALLOCATION_ALIGNMENT, ALLOCATION_ALIGNMENT)


def _integer(value: int) -> int:
    if type(value) is not int:
        raise TypeError("a number, an offset or a size must be an integer")
    return value
