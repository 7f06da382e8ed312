"""What stands, in the client, for things on the device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ptxd._context import protocol

if TYPE_CHECKING:
    from ptxd._context.context import Context
    from ptxd._context.launches import Launcher
    from ptxd._context.link import Call


class _Handle:
    """Something that a context holds under a number, until this object is collected."""

    _RELEASE: str

    def __init__(self, context: Context, number: int) -> None:
        self.context = context
        self.number = number

    def __del__(self) -> None:
        self.context.link.release(self._RELEASE, self.number)

    def __reduce__(self) -> Any:
        # A copy would release what the original still uses.
        raise TypeError("this lives in one process's context, and cannot be copied; use `copy_to_host()`")


class Buffer(_Handle):
    """Device memory."""

    _RELEASE = protocol.FREE
    # False until the executor has said that the memory is there.
    exists = False

    def __init__(self, context: Context, number: int, size: int) -> None:
        super().__init__(context, number)
        self.size = size

    def __del__(self) -> None:
        if self.exists and self.context.link.loss is None:
            # A finalizer of the same cycle may still use this, and must not reach the next owner's data.
            number, self.number, self.exists = self.number, 0, False
            self.context.spares.keep(number, self.size)
        else:
            super().__del__()


class Event(_Handle):
    """A point in a context's order of commands."""

    _RELEASE = protocol.FORGET
    # A synchronisation whose ticket is larger was sent after this event.
    ticket = 0
    query: Call | None = None


class Module(_Handle):
    """A kernel's code in one context."""

    _RELEASE = protocol.UNLOAD


class View(NamedTuple):
    """An array within a buffer, or a record if it has no axes. Offset and strides are in bytes."""

    buffer: Buffer
    # Where the element with all indices 0 lies.
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Kernel:
    """A compiled kernel. It keeps its request, so that a later context can have it too."""

    def __init__(self, request: bytes, reply: dict[str, Any], launcher: Launcher) -> None:
        self.request = request
        self.reply = reply
        self.launcher = launcher
