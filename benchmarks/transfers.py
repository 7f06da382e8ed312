"""Uploading and downloading 512 MiB on loopback, against a bare socket."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import contenders
from benchmarks.contenders import Contender, serving
from benchmarks.programs import parse_target
from benchmarks.table import Table

BYTES, ROUNDS = 512 << 20, 5

_arrays: dict[str, Any] = {}


def prepare(is_remote: bool) -> None:
    """A client that does not name its process is treated as one on another machine."""
    from ptxd import cuda

    if is_remote:
        patch("ptxd._context.context.identify", return_value=None).start()
    source = np.arange(BYTES // 8)
    _arrays.update(source=source, target=np.ones_like(source), device=cuda.device_array_like(source))


def timed_and_checked(copy: Any) -> float:
    """The memory at both ends has been touched before, so nobody pays for page faults."""
    _arrays["target"].fill(0)
    elapsed = contenders.wall_seconds(copy)
    if not np.array_equal(_arrays["target"], _arrays["source"]):
        raise RuntimeError("the array came back changed")
    return elapsed


def bare_socket() -> float:
    def copy() -> None:
        threads.submit(sender.sendall, _arrays["source"])
        receiver.recv_into(_arrays["target"], BYTES, socket.MSG_WAITALL)

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as sender,
        listener.accept()[0] as receiver,
        ThreadPoolExecutor(1) as threads,
    ):
        return timed_and_checked(copy)


def upload() -> float:
    from ptxd import cuda

    # The download that follows would otherwise pass on an earlier upload's bytes.
    _arrays["source"] += 1
    return contenders.wall_seconds(
        lambda: (_arrays["device"].copy_to_device(_arrays["source"]), cuda.synchronize())
    )


def download() -> float:
    return timed_and_checked(lambda: _arrays["device"].copy_to_host(_arrays["target"]))


def main() -> int:
    target = parse_target(__doc__)
    columns = {"socket ms": ".0f", "up ms": ".0f", "down ms": ".0f", "up/socket": ".2f", "down/socket": ".2f"}
    with serving() as url:
        table = Table({"client": "", **columns}, label_width=24)
        for label, is_remote in (("on the service's machine", False), ("as if on another", True)):
            with Contender(contenders.as_ptxd, url, target) as client:
                client.call(prepare, is_remote)
                timers = (partial(client.call, each) for each in (bare_socket, upload, download))
                bare, up, down = (1000 * each for each in contenders.in_turns(ROUNDS, *timers))
                table.row(label, bare, up, down, up / bare, down / bare)
    return 0


if __name__ == "__main__":
    sys.exit(main())
