"""A context's executor process: `python -m ptxd_service.contexts.process gpu|cpu NUMBER`."""

import gc
import logging
import os
import sys
import threading
import time
from collections import deque
from typing import Any, NoReturn

from ptxd._context import protocol
from ptxd_compiler.artifact import Artifact
from ptxd_compiler.request import LaunchFacts
from ptxd_service import logs
from ptxd_service.cache import formats
from ptxd_service.contexts.executor import Executor
from ptxd_service.contexts.specialising import Specialiser
from ptxd_service.contexts.streams import Stream, open_stream
from ptxd_service.execution.devices import Device, NoDevice, open_device
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.channel import Channel
from ptxd_service.processes.frames import Message, pack
from ptxd_service.processes.heap import keep_freed_chunks
from ptxd_service.settings import Limits, over_limit

logger = logging.getLogger(__name__)


class _Service:
    """The API process, as the source of work, the keeper of the tenant's quota, and the compiler."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._early: deque[Message] = deque()
        self._variants: list[Artifact | None] = []

    def next_message(self) -> Message:
        while not self._early:
            self._keep(self._channel.receive())
        return self._early.popleft()

    def order_variant(self, id: str, facts: LaunchFacts) -> None:
        self._channel.send("variant", id=id, facts=facts)

    def finished_variants(self) -> list[Artifact | None]:
        while self._channel.has_message():
            self._keep(self._channel.receive())
        finished, self._variants = self._variants, []
        return finished

    def _keep(self, message: Message) -> None:
        if message["kind"] == "variant":
            self._variants.append(message["artifact"] and formats.decode(Artifact, message["artifact"]))
        else:
            self._early.append(message)

    def reserve(self, total: int) -> None:
        if problem := self._ask("reserve", total=min(total, 2**63)).get("problem"):
            raise ServiceError.from_json(problem)

    def available(self) -> int:
        return int(self._ask("available")["bytes"])

    def _ask(self, kind: str, **fields: object) -> Message:
        self._channel.send(kind, **fields)
        while (message := self._channel.receive())["kind"] != "answer":
            self._keep(message)
        return message


def main() -> None:
    channel = Channel()
    logs.configure("error")
    keep_freed_chunks()
    try:
        device = open_device("gpu" if sys.argv[1] == "gpu" else "cpu", int(sys.argv[2]))
        stream = open_stream(device)
    except ServiceError as error:
        channel.send("failed", problem=error.to_json())
        return
    except NoDevice as error:
        channel.send("failed", problem=error.as_problem().to_json())
        return
    # A spare process has time for this, and a program's first kernel has not.
    formats.adapter(Artifact)
    gc.freeze()
    channel.send("ready", device=_describe(device))
    opening = channel.receive()
    limits, patience = Limits.model_construct(**opening["limits"]), opening["variant_patience"]
    threading.Thread(target=_limit_time, args=(channel, stream, limits), daemon=True).start()
    service = _Service(channel)
    specialiser = None if patience is None else Specialiser(stream, service, patience)
    executor = Executor(device, stream, service, specialiser, limits.max_print_bytes)
    try:
        while True:
            _answer(channel, executor, service.next_message())
    except Exception as error:
        _end(channel, _cause(error, device, stream))


def _describe(device: Device) -> dict[str, Any]:
    attributes = device.attributes()
    return device.description() | {
        "compute_capability": [attributes[f"COMPUTE_CAPABILITY_{part}"] for part in ("MAJOR", "MINOR")],
        "uuid": device.uuid(),
        "attributes": attributes,
    }


def _answer(channel: Channel, executor: Executor, message: Message) -> None:
    if message["kind"] == "kernel":
        executor.hold(message["number"], message["id"], formats.decode(Artifact, message["artifact"]))
        return
    batch = memoryview(message["batch"])
    reply = executor.run_batch(batch[protocol.NUMBER.size :])
    channel.send(
        "reply",
        reply=b"".join((batch[: protocol.NUMBER.size], pack(reply))),
        counts=executor.counts(),
    )


def _cause(error: Exception, device: Device, stream: Stream) -> ServiceError:
    if isinstance(error, ServiceError) and not device.faulted:
        return error
    if not isinstance(error, ServiceError):
        # After a fault, any call of the driver's fails.
        try:
            device.synchronize()
        except ServiceError as fault:
            error = fault
        else:
            logger.error("an executor failed", exc_info=error)
            return ServiceError(
                ProblemCode.INTERNAL_ERROR, f"the executor failed with {type(error).__name__}"
            )
    launch = stream.running()
    return launch.blamed_for(error) if launch else error


def _limit_time(channel: Channel, stream: Stream, limits: Limits) -> None:
    """Only the end of its process stops a kernel."""
    limit = limits.max_context_launch_s
    watched, since = None, 0.0
    while True:
        time.sleep(min(limit / 4, 1))
        ended, launch = stream.count_ended(), stream.running()
        if launch is None or ended != watched:
            watched, since = ended if launch else None, time.monotonic()
        elif time.monotonic() - since > limit:
            hint = "look for a loop that never ends"
            code = ProblemCode.LAUNCH_TIMEOUT
            error = over_limit("a kernel ran for too long", "max_context_launch_s", limit, hint, code)
            _end(channel, launch.blamed_for(error))


def _end(channel: Channel, cause: ServiceError) -> NoReturn:
    channel.send("failed", problem=cause.to_json())
    os._exit(0)


if __name__ == "__main__":
    main()
