"""What a compile process is asked to do, in a form that can wait in a queue."""

from dataclasses import dataclass
from typing import Literal, Protocol

from ptxd_compiler.artifact import Toolchain


@dataclass(frozen=True)
class Job:
    # Covers all that decides the result, so two jobs with one key are the same.
    key: str
    tenant: str
    kind: Literal["compile", "variant", "survey", "measure"]
    # The fields of the message to the process.
    fields: dict[str, str]


class ToolchainGone(Exception):
    """No worker has the toolchain any more, but others are there."""


class Compiler(Protocol):
    """Whatever does the work on a miss."""

    async def toolchain(self) -> Toolchain: ...

    async def perform(self, job: Job, toolchain: Toolchain) -> bytes:
        """The encoded result. Raises `ServiceError` or `ToolchainGone`."""
