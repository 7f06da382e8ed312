"""`/v1/compile` and `/v1/artifacts`."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from ptxd_compiler.request import OUTPUTS
from ptxd_service.api.bodies import described, read_plain_fields
from ptxd_service.api.dependencies import Anyone, Parts, Tenant
from ptxd_service.api.errors import documented
from ptxd_service.api.replies import CompileReply
from ptxd_service.api.requests import CompileBody, parse_output
from ptxd_service.problems import ProblemCode, ServiceError

router = APIRouter(tags=["compile"])

ArtifactId = Annotated[str, Path(description="The `id` in a reply of `POST /v1/compile`.")]
OutputName = Annotated[
    str, Path(description=f"One of {', '.join(OUTPUTS)}.", openapi_examples={"ptx": {"value": "ptx"}})
]


@router.post(
    "/v1/compile",
    response_model=CompileReply,
    responses=documented(400, 413, 415, 422, 503),
    openapi_extra=described(CompileBody),
)
async def compile_kernel(request: Request, parts: Parts, caller: Anyone, tenant: Tenant) -> Response:
    """Compile one kernel or device function, or return the cached result of the same request."""
    body = CompileBody.parse(await read_plain_fields(request, "POST to /v1/run"), caller.limits)
    arch = body.arch or await parts.fleet.default_arch()
    compiled = await parts.compiler.compile(body.to_request(arch, tuple(body.outputs)), tenant)
    request.state.is_repeatable = compiled.cached
    return Response(CompileReply.of(compiled, body.outputs).model_dump_json(), media_type="application/json")


@router.get(
    "/v1/artifacts/{id}/{output}",
    responses={
        200: {"content": {"text/plain": {}, "application/json": {}, "application/octet-stream": {}}},
        304: {"description": "The ETag matches"},
        **documented(404, 422, 503),
    },
)
async def get_artifact(
    id: ArtifactId, output: OutputName, request: Request, parts: Parts, tenant: Tenant
) -> Response:
    """One output of an earlier compilation, as a plain file. It need not have been asked for then."""
    try:
        name = parse_output(output)
    except ValueError as error:
        raise ServiceError(ProblemCode.ARTIFACT_NOT_FOUND, str(error)) from None
    try:
        artifact = await parts.compiler.find(id, name, tenant)
    except ServiceError:
        # The caller is told to POST again, and that must bring the artifact back.
        request.state.forget_replies()
        raise
    # The id was found, so it is one of our digests and safe in a header.
    etag = f'"{id}-{name}"'
    headers = {
        "ETag": etag,
        "Cache-Control": "private, max-age=31536000, immutable",
        "X-Content-Type-Options": "nosniff",
    }
    known = {each.strip().removeprefix("W/") for each in request.headers.get("if-none-match", "").split(",")}
    if known & {etag, "*"}:
        return Response(status_code=304, headers=headers)
    if name == "cubin":
        return Response(artifact.binary, headers=headers, media_type="application/octet-stream")
    media_type = "application/json" if name == "lines" else "text/plain"
    return Response(artifact.outputs[name], headers=headers, media_type=media_type)
