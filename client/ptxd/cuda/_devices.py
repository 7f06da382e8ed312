"""The device and its context. A program sees one device: the one that the service gives it."""

import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from ptxd import _context, config, errors
from ptxd.cuda import _refusals
from ptxd.cuda._memory import defer_cleanup
from ptxd.cuda._streams import (
    default_stream,
    event,
    legacy_default_stream,
    per_thread_default_stream,
    stream,
    synchronize,
)

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class MemoryInfo(NamedTuple):
    """Bytes of device memory."""

    free: int
    total: int


class _Name(str):
    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        """The name is `bytes` in older versions of Numba, so programs decode it."""
        return str(self)


class Device:
    """The device. The driver's attributes, such as `MULTIPROCESSOR_COUNT` and `WARP_SIZE`, are its own."""

    id = 0
    """Always 0."""
    supports_float16 = True
    """Whether kernels can use `float16`."""
    supports_bfloat16 = False
    """Whether kernels can use `bfloat16`."""
    supports_fp8 = False
    """Whether kernels can use 8-bit floats."""

    @property
    def name(self) -> str:
        """The model of the GPU, or of the processor on the CPU target."""
        return _Name(_context.current().device["name"])

    @property
    def compute_capability(self) -> tuple[int, int]:
        """The major and the minor number, such as `(9, 0)`."""
        major, minor = _context.current().device["compute_capability"]
        return major, minor

    @property
    def uuid(self) -> str:
        """The device's unique identifier."""
        return str(_context.current().device["uuid"])

    def __getattr__(self, name: str) -> int:
        attributes: dict[str, int] = _context.current().device["attributes"] if name.isupper() else {}
        # Older versions of Numba spell it so.
        spelt = name.replace("MULTI_PROCESSOR", "MULTIPROCESSOR")
        if spelt not in attributes:
            raise AttributeError(f"the service's device has no attribute {name!r}")
        return attributes[spelt]

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} {self.name!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def get_primary_context(self) -> "Context":
        """The same as `cuda.current_context()`."""
        return current_context()

    def reset(self) -> None:
        """The same as `cuda.close()`."""
        close()


class _Deallocations:
    def clear(self) -> None:
        """Wait until the memory of collected arrays is free."""
        _context.current().spares.release()
        synchronize()


class Context:
    """This program's memory and order of work on the device."""

    device = Device()
    """The device that runs this program's kernels."""
    deallocations = _Deallocations()
    """Its `clear()` waits until the memory of collected arrays is free."""
    memory_manager = SimpleNamespace(deallocations=deallocations)
    """Has only `deallocations`: the service allocates all device memory."""
    synchronize = staticmethod(synchronize)
    """The same as `cuda.synchronize()`."""
    create_stream = staticmethod(stream)
    """The same as `cuda.stream()`."""
    create_event = staticmethod(event)
    """The same as `cuda.event()`."""
    get_default_stream = staticmethod(default_stream)
    """The same as `cuda.default_stream()`."""
    get_legacy_default_stream = staticmethod(legacy_default_stream)
    """The same as `cuda.legacy_default_stream()`."""
    get_per_thread_default_stream = staticmethod(per_thread_default_stream)
    """The same as `cuda.per_thread_default_stream()`."""
    defer_cleanup = staticmethod(defer_cleanup)
    """The same as `cuda.defer_cleanup()`."""

    def __getattr__(self, name: str) -> type:
        if name not in _refusals.OF_CONTEXTS:
            raise AttributeError(f"a context has no attribute {name!r}")
        return _refusals.refusal(f"current_context().{name}", _refusals.OF_CONTEXTS[name])

    def push(self) -> None:
        """Changes nothing: all threads share the one context."""

    def pop(self) -> None:
        """Changes nothing; see `push`."""

    def get_memory_info(self) -> MemoryInfo:
        """The free and the total bytes of device memory."""
        return MemoryInfo(*_context.current().memory_info())

    def reset(self) -> None:
        """The same as `cuda.close()`."""
        close()


class _DeviceList(Sequence[Device]):
    """The devices that this program can use. `with cuda.gpus[0]:` selects one."""

    def __len__(self) -> int:
        return int(is_available())

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice) and index not in (0, -1):
            raise IndexError(_only_one(index))
        return ([Context.device] * len(self))[index]

    def __repr__(self) -> str:
        return repr(list(self))

    @property
    def lst(self) -> list[Device]:
        """The devices as a list."""
        return list(self)

    @property
    def current(self) -> Device | None:
        """The device, once a context is open."""
        return Context.device if _context.is_open() else None


gpus = _DeviceList()
"""The devices that this program can use: one. `with cuda.gpus[0]:` selects it."""
_CONTEXT = Context()


def _only_one(index: object) -> str:
    return f"there is no device {index}: a service gives a program only device 0; PTXD_URL picks the service"


def is_available() -> bool:
    """True on the CPU target too. Raises `ServiceUnreachable`, so that no test is skipped by accident."""
    if config._in_force("DISABLE_CUDA"):
        return False
    _context.service_info()
    return True


def current_context(devnum: int | None = None) -> Context:
    """The context, which is opened if there is none."""
    if devnum not in (None, 0):
        raise IndexError(_only_one(devnum))
    if config._in_force("DISABLE_CUDA"):
        raise errors.CudaSupportError("CUDA is switched off by NUMBA_DISABLE_CUDA or `config.DISABLE_CUDA`")
    _context.current()
    return _CONTEXT


def get_current_device() -> Device:
    """The device that runs this program's kernels."""
    return current_context().device


def select_device(device_id: int) -> Device:
    """The device, whose number is always 0."""
    return current_context(device_id).device


def list_devices() -> Sequence[Device]:
    """The same as `cuda.gpus`."""
    return gpus


def close() -> None:
    """End the context: its kernels stop, and its arrays are lost. Later work opens a new one."""
    _context.close()


def require_context(fn: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """A decorator that opens a context before the function runs."""

    @functools.wraps(fn)
    def with_context(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        current_context()
        return fn(*args, **keywords)

    return with_context


def detect() -> bool:
    """Print what the device is."""
    described, device = _context.current().device, Context.device
    print(f"Found 1 CUDA device, through ptxd\nid {device.id}: {device.name} [SUPPORTED]")
    print(f"    Target: {described['target']}")
    print("    Compute Capability: {}.{}".format(*device.compute_capability))
    print(f"    Memory: {described['memory_bytes'] / 2**30:.1f} GiB")
    return True


def cuda_error() -> None:
    """Always None: a failure to reach a device is raised where it happens."""


def is_supported_version() -> bool:
    """Always true: the CUDA toolkit is the service's concern."""
    return True


def is_float16_supported() -> bool:
    """Whether kernels can use `float16`."""
    return Device.supports_float16


def is_bfloat16_supported() -> bool:
    """Whether kernels can use `bfloat16`."""
    return Device.supports_bfloat16


def is_fp8_supported() -> bool:
    """Whether kernels can use 8-bit floats."""
    return Device.supports_fp8


def profile_start() -> None:
    """Only warns: kernels run in the service's process, which a profiler of this one cannot see."""
    advice = "time them with `cuda.event()`, or run the service under the profiler"
    message = f"a profiler of this process sees no kernels, as they run in the service; {advice}"
    warnings.warn(message, errors.NumbaWarning, stacklevel=2)


def profile_stop() -> None:
    """Does nothing; see `profile_start`."""


@contextmanager
def profiling() -> Iterator[None]:
    """Only warns; see `profile_start`."""
    profile_start()
    yield
