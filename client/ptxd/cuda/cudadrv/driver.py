"""The classes of the driver's objects, and its error. The driver itself is the service's."""

from ptxd import _context
from ptxd.cuda._devices import Context, Device, MemoryInfo, close, gpus, is_available
from ptxd.cuda._streams import Event, Stream, event_elapsed_time
from ptxd.cuda.cudadrv import runtime
from ptxd.errors import CudaAPIError, CudaSupportError
from ptxd.errors import TypingError as LinkerError

__all__ = [
    "Context",
    "CudaAPIError",
    "CudaSupportError",
    "Device",
    "Event",
    "LinkerError",
    "MemoryInfo",
    "Stream",
    "driver",
    "event_elapsed_time",
]


class _Driver:
    get_device = staticmethod(gpus.__getitem__)
    get_device_count = staticmethod(gpus.__len__)
    reset = staticmethod(close)

    @property
    def is_available(self) -> bool:
        return is_available()

    def get_version(self) -> tuple[int, int]:
        """That of the service's driver, or of its toolkit if it has no GPU."""
        workers = _context.service_info()["workers"]
        versions = [each["driver"] for worker in workers for each in worker["devices"] if each["driver"]]
        major, minor = map(int, versions[0].split(".")[:2]) if versions else runtime.get_version()
        return major, minor


driver = _Driver()
"""The service's driver: its version, and its one device."""
