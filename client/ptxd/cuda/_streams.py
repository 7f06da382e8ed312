"""Streams and events. A context runs all its commands in order, which keeps every promise of a stream."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from ptxd import _context


class Stream:
    """An order among copies and launches. Work on different streams does not overlap."""

    def __init__(self, number: int) -> None:
        self._number = number

    def __int__(self) -> int:
        return self._number

    def __repr__(self) -> str:
        return f"<CUDA stream {self._number}>"

    def synchronize(self) -> None:
        """Wait for all work so far, and raise the first error in it."""
        synchronize()

    @contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        """Waits for the stream at the end of the `with` block."""
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Self, int, Any], object], arg: Any = None) -> None:
        """Wait for the work so far, and then call `callback(stream, 0, arg)` in this thread."""
        self.synchronize()
        callback(self, 0, arg)

    def async_done(self) -> Any:
        """A future that gives this stream once the work so far is done."""
        import asyncio  # Slow to import, and already loaded in any program that calls this.

        def wait() -> Stream:
            self.synchronize()
            return self

        return asyncio.get_running_loop().run_in_executor(None, wait)


class Event:
    """A point in the order of a context's work, with the device's time when it was reached."""

    def __init__(self, timing: bool = True) -> None:
        self._is_timed = timing
        self._recorded: tuple[_context.Context, Any] | None = None

    def record(self, stream: Any = 0) -> None:
        """Mark the end of the work so far."""
        check_stream(stream)
        context = _context.current()
        self._recorded = context, context.record_event()

    def query(self) -> bool:
        """Whether the work before the mark is done."""
        return self._recorded is None or self._recorded[0].is_done(self._recorded[1])

    def synchronize(self) -> None:
        """Wait until the work before the mark is done."""
        if self._recorded is not None:
            self._recorded[0].synchronize()

    def wait(self, stream: Any = 0) -> None:
        """Have later work on `stream` follow the mark, as all later work does."""
        check_stream(stream)

    def elapsed_time(self, evtend: "Event") -> float:
        """Milliseconds on the device from this event to `evtend`. Waits for both."""
        if self._recorded is None or evtend._recorded is None:
            raise RuntimeError("both events must be recorded before `elapsed_time`")
        if not (self._is_timed and evtend._is_timed):
            raise RuntimeError("an event made with `timing=False` has no time")
        return self._recorded[0].elapsed_ms(self._recorded[1], evtend._recorded[1])


_DEFAULT, _LEGACY, _PER_THREAD = map(Stream, range(3))
_numbers = itertools.count(3)


def check_stream(given: object, advice: str = "pass it as `stream=`, or leave it out") -> None:
    if not (isinstance(given, Stream) or given is None or (isinstance(given, int) and given == 0)):
        raise TypeError(f"a stream is 0 or comes from `cuda.stream()`, but this is {given!r:.60}; {advice}")


def synchronize() -> None:
    """Wait for all copies and launches so far, and raise the first error among them."""
    _context.current().synchronize()


def stream() -> Stream:
    """A new stream."""
    return Stream(next(_numbers))


def default_stream() -> Stream:
    """The stream that 0 stands for."""
    return _DEFAULT


def legacy_default_stream() -> Stream:
    """The default stream that all threads share."""
    return _LEGACY


def per_thread_default_stream() -> Stream:
    """The calling thread's default stream."""
    return _PER_THREAD


def event(timing: bool = True) -> Event:
    """A new event."""
    return Event(timing)


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """Milliseconds on the device between two recorded events."""
    return evtstart.elapsed_time(evtend)
