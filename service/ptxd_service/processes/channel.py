"""A child process's end of its connection to the service."""

import fcntl
import os
import resource
import select
import threading
from collections.abc import Iterator
from contextlib import suppress

from ptxd_service.processes.frames import CHUNK_BYTES, LENGTH, Message, frame, unpack


class Channel:
    """Takes over standard input and output, so that nothing a library or a kernel prints can mix in."""

    def __init__(self) -> None:
        self.reader = os.fdopen(os.dup(0), "rb")
        self._writer = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for stream in (self.reader, self._writer):
            # Only faster; the channel may be a socket, or the system may allow less.
            with suppress(OSError):
                fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)
        # A core file would hold the users' sources and arrays.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        threading.Thread(target=self._end_with_service, daemon=True).start()

    def _end_with_service(self) -> None:
        """A service that is killed cannot stop an endless kernel, so the child watches for it."""
        poll = select.poll()
        poll.register(self.reader, select.POLLRDHUP)
        poll.poll()
        os._exit(0)

    def send(self, kind: str, **fields: object) -> None:
        self._writer.write(frame(kind, **fields))
        self._writer.flush()

    def has_message(self) -> bool:
        """Whether one has begun to come. `select` would miss what the reader has buffered."""
        os.set_blocking(self.reader.fileno(), False)
        try:
            return bool(self.reader.peek(1))
        finally:
            os.set_blocking(self.reader.fileno(), True)

    def receive(self) -> Message:
        head = self.reader.read(LENGTH.size)
        if len(head) < LENGTH.size:
            os._exit(0)
        message: Message = unpack(self.reader.read(*LENGTH.unpack(head)))
        return message

    def __iter__(self) -> Iterator[Message]:
        while True:
            yield self.receive()
