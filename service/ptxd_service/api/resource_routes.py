"""`/v1/resources`."""

from collections.abc import Sequence
from dataclasses import asdict

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from ptxd._occupancy import MAX_BLOCK, WARP, Occupancy, occupancy
from ptxd.diagnostics import Diagnostic
from ptxd_compiler.artifact import Resources, Toolchain
from ptxd_compiler.findings import FoundKernel
from ptxd_service.api.bodies import described, read_plain_fields
from ptxd_service.api.dependencies import Anyone, Parts, Tenant
from ptxd_service.api.errors import documented
from ptxd_service.api.resource_requests import ResourcesBody
from ptxd_service.compiling.resources import Measurer, Result, target_of
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.services import Services

router = APIRouter(tags=["compile"])


class ResultDocument(BaseModel):
    id: str | None = Field(description="Names it in `/v1/artifacts`. Null for a failure, and for `ptx`.")
    kernel: str | None
    signature: str | None
    arch: str
    resources: Resources | None = Field(description="Null if the kernel fails; `diagnostics` says why.")
    occupancy: Occupancy | None
    occupancy_by_block: list[Occupancy] = Field(description="Empty unless the request has `by_block`.")
    diagnostics: tuple[Diagnostic, ...]
    item: int | None = Field(description="The position in the request's `kernels` of what this answers.")


class ResourcesReply(BaseModel):
    toolchain: Toolchain
    archs: Sequence[str]
    results: list[ResultDocument]
    found: tuple[FoundKernel, ...] = Field(description="Every kernel of the source, measured or not.")


@router.post(
    "/v1/resources",
    response_model=ResourcesReply,
    responses=documented(400, 413, 415, 422, 503),
    openapi_extra=described(ResourcesBody),
)
async def measure_resources(request: Request, parts: Parts, caller: Anyone, tenant: Tenant) -> Response:
    """Registers, memory and occupancy of many kernels on many architectures, compiled in parallel."""
    body = ResourcesBody.parse(await read_plain_fields(request, "POST to /v1/run"), caller.limits)
    toolchain = await parts.compiler.toolchain()
    archs = await _architectures(body, toolchain, parts)
    measurer = Measurer(parts.compiler, parts.settings, tenant, archs)
    if body.ptx is None:
        results, found = await measurer.of_source(body.module_request(), body.kernel_requests())
    else:
        results, found = await measurer.of_ptx(body.ptx, body.filename or "<ptx>", body.entry_names())
    documents = [_document(each, body) for each in results]
    reply = ResourcesReply(toolchain=toolchain, archs=archs, results=documents, found=found)
    return Response(reply.model_dump_json(), media_type="application/json")


async def _architectures(body: ResourcesBody, toolchain: Toolchain, parts: Services) -> list[str]:
    if given := body.archs or ([body.arch] if body.arch else []):
        for arch in given:
            if arch not in toolchain.architectures:
                hint = f"use one of {', '.join(toolchain.architectures)}"
                detail = f"the toolchain cannot compile for `{arch}`"
                raise ServiceError(ProblemCode.INVALID_REQUEST, detail, hint)
        return list(dict.fromkeys(given))
    own = target_of(body.ptx or "")
    return [own if own and own in toolchain.architectures else await parts.fleet.default_arch()]


def _document(result: Result, body: ResourcesBody) -> ResultDocument:
    used = asdict(result.resources) if result.resources else None

    def held(block: int | None) -> Occupancy | None:
        return occupancy(result.arch, used, block, body.shared_bytes) if used else None

    blocks = range(WARP, MAX_BLOCK + 1, WARP) if body.by_block else ()
    curve = list(filter(None, map(held, blocks)))
    return ResultDocument(**vars(result), occupancy=held(body.threads()), occupancy_by_block=curve)
