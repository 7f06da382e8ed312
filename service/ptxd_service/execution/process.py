"""An executor process: `python -m ptxd_service.execution.process gpu|cpu NUMBER`."""

import io
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ptxd_compiler.artifact import Artifact
from ptxd_service import logs
from ptxd_service.arguments import npy, results, ufuncs
from ptxd_service.arguments.binding import bind_arguments
from ptxd_service.arguments.budget import ArrayBudget
from ptxd_service.cache import formats
from ptxd_service.execution.devices import Device, NoDevice, open_device
from ptxd_service.execution.launching import launch_of
from ptxd_service.execution.oneshot import RunOutcome, run_kernel
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.channel import Channel
from ptxd_service.processes.frames import CHUNK_BYTES, Message
from ptxd_service.settings import Limits

logger = logging.getLogger(__name__)


def main() -> None:
    channel = Channel()
    logs.configure("error")
    try:
        device = open_device("gpu" if sys.argv[1] == "gpu" else "cpu", int(sys.argv[2]))
    except NoDevice as error:
        channel.send("failed", problem=error.as_problem().to_json())
        return
    channel.send("ready", device=device.description(), gpus=device.gpus)
    for message in channel:
        _answer(channel, device, message)


def _answer(channel: Channel, device: Device, message: Message) -> None:
    try:
        outcome = _run(channel, device, message)
    except ServiceError as error:
        channel.send("failed", problem=error.to_json(), reusable=not device.faulted)
    except MemoryError:
        problem = ServiceError(ProblemCode.OUT_OF_MEMORY, "the host has too little memory for the arrays")
        channel.send("failed", problem=problem.to_json(), reusable=False)
    except Exception as error:
        logger.exception("an executor failed")
        problem = ServiceError(ProblemCode.INTERNAL_ERROR, f"the executor failed with {type(error).__name__}")
        channel.send("failed", problem=problem.to_json(), reusable=False)
    else:
        channel.send("done", stdout=outcome.stdout, kernel_ms=outcome.kernel_ms, reusable=True)


def _run(channel: Channel, device: Device, message: Message) -> RunOutcome:
    # The files follow the message, and must be read whatever else is wrong.
    uploads = {name: npy.read_array(name, channel.reader) for name in message["uploads"]}
    limits = Limits.model_construct(**message["limits"])
    artifact = formats.decode(Artifact, message["artifact"])
    launch = launch_of(artifact)
    budget = ArrayBudget(limits, sum(each.nbytes for each in uploads.values()))
    args = bind_arguments(launch, json.loads(message["args"]), uploads, budget)
    geometry = ufuncs.complete(artifact, args, budget) if launch.ufunc else message["geometry"]
    arrays = results.select(launch, args, message["returns"])
    if not message["as_npz"]:
        results.check_fits_json(arrays, limits)
    outcome = run_kernel(
        device,
        artifact,
        args,
        *geometry,
        print_limit=limits.max_print_bytes,
        while_running=partial(_announced, channel),
    )
    if error := outcome.error:
        raise ServiceError.from_diagnostics(
            ProblemCode.KERNEL_ERROR, [error.diagnostic], exception=error.exception, stdout=outcome.stdout
        )
    with io.BufferedWriter(_Chunks(channel), CHUNK_BYTES) as out:
        if message["as_npz"]:
            results.write_npz(arrays, outcome.stdout, out)
        else:
            results.write_json(arrays, out)
    return outcome


@contextmanager
def _announced(channel: Channel) -> Iterator[None]:
    """Only the service can stop a kernel, by killing this process, so it is told when to count."""
    channel.send("launching")
    yield
    channel.send("launched")


class _Chunks(io.RawIOBase):
    """A file whose bytes go to the service."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        chunk = memoryview(data)[:CHUNK_BYTES]
        self._channel.send("chunk", data=chunk)
        return len(chunk)


if __name__ == "__main__":
    main()
