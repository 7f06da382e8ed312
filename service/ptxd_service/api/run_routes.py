"""`/v1/run`."""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import IO

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from ptxd_compiler.request import CPU
from ptxd_service.api.bodies import described, read_fields, while_connected
from ptxd_service.api.dependencies import Anyone, Tenant, ThisMachine
from ptxd_service.api.errors import documented
from ptxd_service.api.replies import RunReply, RunSummary
from ptxd_service.api.requests import RunBody
from ptxd_service.execution.job import RunJob
from ptxd_service.problems import ProblemCode
from ptxd_service.processes.frames import CHUNK_BYTES
from ptxd_service.settings import Limits, over_limit

NPZ = "application/x-npz"

router = APIRouter(tags=["run"])


@router.post(
    "/v1/run",
    response_model=RunReply,
    responses={200: {"content": {NPZ: {}}}, **documented(400, 413, 415, 422, 503)},
    openapi_extra=described(RunBody, bare_source=None),
)
async def run_kernel(request: Request, machine: ThisMachine, caller: Anyone, tenant: Tenant) -> Response:
    """Compile if needed, launch, and return the arrays. `Accept: application/x-npz` gets an `.npz`."""
    with ExitStack() as files:
        fields, uploads = await read_fields(request, files)
        body = RunBody.parse(fields, caller.limits)
        job = RunJob(
            geometry=body.geometry(),
            args=body.args,
            uploads=uploads,
            returns=body.returns,
            as_npz=NPZ in request.headers.get("accept", "").lower(),
            timeout_s=_timeout(body.timeout_s, caller.limits),
            limits=caller.limits,
        )
        target = await machine.resolve(body.target)
        run = machine.compile_and_run(body.to_request(CPU), job, target, tenant)
        compiled, result = await while_connected(request, run)
    summary = RunSummary(
        stdout=result.stdout,
        target=target,
        kernel_ms=round(result.kernel_ms, 4),
        kernel=compiled.artifact.kernel,
        signature=compiled.artifact.signature,
        cached=compiled.cached,
        diagnostics=compiled.artifact.diagnostics,
    )
    headers = {"Ptxd-Target": target, "Ptxd-Kernel-Ms": str(summary.kernel_ms)}
    if job.as_npz:
        return _streamed(b"", result.arrays, b"", NPZ, headers)
    # The executor has written the arrays as JSON, so this process never holds them.
    rest = b"," + summary.model_dump_json().encode().removeprefix(b"{")
    return _streamed(b'{"arrays":', result.arrays, rest, "application/json", headers)


def _timeout(asked: float | None, limits: Limits) -> float:
    if asked is None:
        return min(limits.default_timeout_s, limits.max_timeout_s)
    if asked > limits.max_timeout_s:
        what = f"`timeout_s` is {asked:g}"
        raise over_limit(what, "max_timeout_s", limits.max_timeout_s, code=ProblemCode.INVALID_REQUEST)
    return asked


def _streamed(
    head: bytes, file: IO[bytes], tail: bytes, media_type: str, headers: dict[str, str]
) -> Response:
    async def chunks() -> AsyncIterator[bytes]:
        with file:
            yield head
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
            yield tail

    length = len(head) + file.tell() + len(tail)
    file.seek(0)
    return StreamingResponse(
        chunks(), headers=headers | {"Content-Length": str(length)}, media_type=media_type
    )
