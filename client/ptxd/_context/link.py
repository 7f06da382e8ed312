"""A context's connection: numbers the batches, sends them in the background, and reconnects.

Callers take no lock. They only put commands on a `SimpleQueue`, which a finalizer may do in the middle of
another `put`, and which a Ctrl-C cannot leave half done.
"""

import json
import logging
import os
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import msgpack
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from ptxd._context import protocol
from ptxd._context.failures import Problem
from ptxd._transport import Transport, public
from ptxd.errors import ServiceUnreachable

_LONGEST_PAUSE_S = 2
_UNACKNOWLEDGED_MS = 60_000
# Outside the program's tree of loggers: what goes wrong with the connection is raised, not logged.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class Call:
    """A command whose reply someone may wait for. It ends its batch."""

    __slots__ = ("done", "error", "gate", "result")

    def __init__(self) -> None:
        self.done = False
        self.result: Any = None
        self.error: Problem | None = None
        # Held until the reply comes, or the context ends.
        self.gate = threading.Lock()
        self.gate.acquire()


class Link:
    def __init__(self, transport: Transport, url: str, id: str, lease_s: float) -> None:
        self.url = url
        # Why the context has ended.
        self.loss: Problem | None = None
        # When the connection broke, while it is broken.
        self.broken_at: float | None = None
        self.printed: deque[str] = deque()
        # Of commands that nobody waits for.
        self.failures: deque[Problem] = deque()
        self._transport = transport
        self._address = f"ws{url[len('http') :]}/v1/contexts/{id}/batches"
        self._lease_s = lease_s
        self._commands: SimpleQueue[tuple[bytes, Call | None]] = SimpleQueue()
        # How many commands wait to be sent.
        self.backlog = self._commands.qsize
        self._in_flight: deque[tuple[bytes, Call | None]] = deque()
        self._window = threading.Semaphore(protocol.WINDOW)
        # Keeps a new batch from overtaking those that are being sent again.
        self._sending = threading.Lock()
        self._answered = 0
        try:
            self._connection = self._connect()
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code == 401:
                raise transport.access_denied(url) from None
            advice = "a proxy in front of the service must let WebSockets through"
            raise ServiceUnreachable(f"no WebSocket opens at {public(url)}: {error}; {advice}") from None
        self._threads = [
            threading.Thread(target=work, name="ptxd-context", daemon=True)
            for work in (self._send_batches, self._receive_replies)
        ]
        for thread in self._threads:
            thread.start()

    def put(self, command: bytes, call: Call | None = None) -> None:
        self._commands.put((command, call))

    def release(self, command: str, number: int) -> None:
        """For finalizers: it neither waits nor raises."""
        if self.loss is None:
            self.put(msgpack.packb((command, number)))

    def is_own_thread(self) -> bool:
        """The collector may run a finalizer on any thread, but these would wait for themselves."""
        connection = self._connection
        others = connection.recv_events_thread, connection.keepalive_thread
        return threading.current_thread() in (*self._threads, *others)

    def end(self, loss: Problem) -> None:
        if self.loss is None:
            self.loss = loss
        self._window.release()
        self.put(b"")
        with suppress(OSError):
            self._connection.socket.shutdown(socket.SHUT_RDWR)

    def disown(self, loss: Problem) -> None:
        """In a forked child: let go of the parent's connection, and leave it working."""
        self.loss = loss
        self.printed.clear()
        self.failures.clear()
        with suppress(OSError):
            os.close(self._connection.socket.detach())

    def _connect(self) -> ClientConnection:
        connection = connect(
            f"{self._address}?after={self._answered}",
            additional_headers=self._transport.headers,
            user_agent_header=None,
            proxy=None if self._transport.is_private else True,
            ssl=self._transport.ssl_context() if self._address.startswith("wss") else None,
            logger=_SILENT,
            compression=None,
            close_timeout=1,
            # The window bounds what can pile up.
            max_size=None,
            max_queue=None,
        ).__enter__()
        # Pings cannot find a dead route while a send is stuck on it.
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            with suppress(OSError):
                connection.socket.setsockopt(socket.IPPROTO_TCP, option, _UNACKNOWLEDGED_MS)
        return connection

    def _send_batches(self) -> None:
        number = 0
        try:
            while self._window.acquire() and self.loss is None:
                number += 1
                batch, call = self._next_batch(number)
                with self._sending:
                    self._in_flight.append((batch, call))
                    # The other thread reconnects, and sends it again.
                    with suppress(ConnectionClosed):
                        self._connection.send(batch)
        except Exception as error:
            self.end({"code": "context_lost", "detail": f"a batch cannot be sent: {error!r}"})

    def _next_batch(self, number: int) -> tuple[bytes, Call | None]:
        parts, size = [protocol.NUMBER.pack(number)], 0
        while True:
            command, call = self._commands.get()
            parts.append(command)
            size += len(command)
            if call or size >= protocol.CHUNK_BYTES or self._commands.empty():
                return b"".join(parts), call

    def _receive_replies(self) -> None:
        try:
            while self.loss is None:
                try:
                    self._receive()
                except ConnectionClosed:
                    self._reconnect()
        except Exception as error:
            self.end({"code": "context_lost", "detail": f"the service's reply cannot be read: {error!r}"})
        finally:
            self._connection.close()
            with self._sending:
                while self._in_flight:
                    if call := self._in_flight.pop()[1]:
                        call.gate.release()

    def _receive(self) -> None:
        try:
            message = self._connection.recv(timeout=min(self._lease_s / 4, 60))
        except TimeoutError:
            self._connection.send(protocol.RENEWAL)
            return
        if isinstance(message, str):
            self.end(json.loads(message))
            return
        if protocol.NUMBER.unpack_from(message) != (self._answered + 1,):
            raise ValueError("it is out of order")
        reply = msgpack.unpackb(memoryview(message)[protocol.NUMBER.size :])
        self._answered += 1
        if "stdout" in reply:
            self.printed.append(reply["stdout"])
        if "failure" in reply:
            self.failures.append(reply["failure"])
        if call := self._in_flight.popleft()[1]:
            call.result, call.error, call.done = reply.get("result"), reply.get("error"), True
            call.gate.release()
        self._window.release()

    def _reconnect(self) -> None:
        self.broken_at, pause = time.monotonic(), 0.02
        while self.loss is None:
            try:
                connection = self._connect()
                with self._sending:
                    self._connection = connection
                    # If the service has closed it with a reason, `_receive` reads that next.
                    with suppress(ConnectionClosed):
                        for batch, _ in self._in_flight:
                            connection.send(batch)
            except (OSError, WebSocketException) as error:
                if not self._transport.is_started or self._transport.url != self.url:
                    self.end({"code": "context_lost", "detail": "the program's local service has ended"})
                elif time.monotonic() - self.broken_at > self._lease_s:
                    detail = f"{public(self.url)} was out of reach for the context's whole lease: {error}"
                    self.end({"code": "context_lost", "detail": detail})
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_S)
            else:
                self.broken_at = None
                return
