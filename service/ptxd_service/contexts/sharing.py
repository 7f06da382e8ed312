"""Memory that a client on the same machine maps too, so that its arrays need not cross a socket."""

import fcntl
import mmap
import os
import re

import numpy as np

from ptxd._context import protocol
from ptxd_service.execution.device import Device, HostBytes


class SharedMemory:
    """It has no path. Only a process that may look into this one can open it, through `/proc`."""

    def __init__(self, device: Device, name: str) -> None:
        if not re.fullmatch("[0-9a-f]{32}", name):
            raise ValueError("shared memory needs a name of 32 hexadecimal digits")
        self.descriptor = os.memfd_create(name, os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        os.ftruncate(self.descriptor, protocol.SHARED_BYTES)
        fcntl.fcntl(self.descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
        self._bytes = np.frombuffer(mmap.mmap(self.descriptor, protocol.SHARED_BYTES), np.uint8)
        device.pin(self._bytes)

    def part(self, start: int, size: int) -> HostBytes:
        if not 0 <= start <= start + size <= protocol.SHARED_BYTES:
            raise ValueError(f"{size} bytes at offset {start} lie outside the shared memory")
        return self._bytes[start : start + size]
