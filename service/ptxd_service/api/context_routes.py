"""`/v1/contexts`. `docs/contexts.md` describes the batches."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

import anyio
from fastapi import APIRouter, Path, Request, Response, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ptxd._context import protocol as wire
from ptxd_compiler.errors import did_you_mean
from ptxd_compiler.request import CPU
from ptxd_service.api.bodies import described_as_json, read_plain_fields
from ptxd_service.api.dependencies import Anyone, Parts, Tenant, ThisMachine
from ptxd_service.api.errors import documented
from ptxd_service.api.replies import CompileReply, DeviceDocument
from ptxd_service.api.requests import CompileBody
from ptxd_service.contexts.context import Context, Owner
from ptxd_service.execution.launching import launch_of
from ptxd_service.machine import Machine
from ptxd_service.problems import ProblemCode, ServiceError

router = APIRouter(prefix="/v1/contexts", tags=["contexts"])

ContextId = Annotated[str, Path(description="The `id` in a reply of `POST /v1/contexts`.")]


class OwnerBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    pid: int = Field(gt=0, lt=1 << 32)
    identity: str = Field(max_length=64)


class OpenBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    protocol: int = Field(wire.VERSION, examples=[wire.VERSION])
    target: Literal["auto", "gpu", "cpu"] = Field("auto", examples=["auto"])
    owner: OwnerBody | None = Field(None, description="A process whose end also ends the context.")

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        # First, since another protocol may have other fields.
        if fields.get("protocol", wire.VERSION) != wire.VERSION:
            detail = f"this service speaks version {wire.VERSION} of the protocol"
            raise ServiceError(ProblemCode.VERSION_MISMATCH, detail, "install the same ptxd on both sides")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))[:100]
        if first["type"] == "extra_forbidden":
            hint = did_you_mean(name, cls.model_fields)
            raise ServiceError(ProblemCode.INVALID_REQUEST, f"there is no field `{name}`", hint)
        raise ServiceError(ProblemCode.INVALID_REQUEST, f"field `{name}`: {first['msg']}")


class ContextDevice(DeviceDocument):
    compute_capability: tuple[int, int]
    uuid: str
    attributes: dict[str, int] = Field(description="By the CUDA driver's names.")


class ContextReply(BaseModel):
    id: str
    device: ContextDevice
    tenant: str
    worker: str
    lease_s: float
    idle_s: float
    held_bytes: int
    accepted: int = Field(description="The number of the last batch taken.")
    answered: int = Field(description="The number of the last batch answered.")
    optional_commands: list[str] = Field([], description="Commands that not every context takes.")
    variant_launches: int = Field(0, description="How many launches have run a variant of their kernel.")

    @classmethod
    def of(cls, context: Context, machine: Machine) -> Self:
        own = {name: getattr(context, name) for name in cls.model_fields if name != "worker"}
        return cls(**own, worker=machine.name)


class KernelReply(CompileReply):
    number: int = Field(description="Names the kernel in the context's commands.")


@router.post(
    "",
    status_code=201,
    responses=documented(400, 413, 415, 422, 429, 503),
    openapi_extra=described_as_json(OpenBody),
)
async def open_context(
    request: Request, machine: ThisMachine, caller: Anyone, tenant: Tenant
) -> ContextReply:
    """Open a context, in a process of its own. Its commands go to the WebSocket `{id}/batches`."""
    body = OpenBody.parse(await read_plain_fields(request, "upload them in batches"))
    target = await machine.resolve(body.target)
    owner = Owner(body.owner.pid, body.owner.identity) if body.owner else None
    return ContextReply.of(await machine.contexts.open(target, tenant, owner, caller.limits), machine)


@router.get("", responses=documented())
async def list_contexts(machine: ThisMachine, caller: Anyone) -> list[ContextReply]:
    """The caller's open contexts; for the operator's key, those of all tenants."""
    return [ContextReply.of(each, machine) for each in machine.contexts.of_tenant(caller.tenant)]


@router.get("/{id}", responses=documented(404, 410, 422))
async def get_context(id: ContextId, machine: ThisMachine, caller: Anyone) -> ContextReply:
    """A context's state, or why it has ended."""
    return ContextReply.of(machine.contexts.find(id, caller.tenant), machine)


@router.post("/{id}/renewals", status_code=204, responses=documented(404, 410, 422))
async def renew_context(id: ContextId, machine: ThisMachine, tenant: Tenant) -> None:
    """Start the lease anew, as any message on the WebSocket does."""
    machine.contexts.find(id, tenant).renew()


@router.delete("/{id}", status_code=204, responses=documented(404, 410, 422))
async def delete_context(id: ContextId, machine: ThisMachine, caller: Anyone) -> None:
    """End a context at once, even under an endless kernel, and free its memory."""
    await machine.contexts.delete(id, caller.tenant)


@router.post(
    "/{id}/kernels",
    response_model=KernelReply,
    responses=documented(400, 404, 410, 413, 415, 422, 503),
    openapi_extra=described_as_json(CompileBody, example_omits=["arch"]),
)
async def add_kernel(
    id: ContextId, request: Request, parts: Parts, machine: ThisMachine, caller: Anyone, tenant: Tenant
) -> Response:
    """Compile a kernel for the context's device, and hand it to the context. No output is the default."""
    arch = machine.contexts.find(id, tenant).device["arch"]
    body = CompileBody.parse(
        {"outputs": []} | await read_plain_fields(request, "upload them in batches"), caller.limits
    )
    if body.arch not in (None, arch):
        raise ServiceError(ProblemCode.INVALID_REQUEST, f"the context's device is {arch}", "leave `arch` out")
    if arch == CPU and {"ptx", "cubin", "sass"}.intersection(body.outputs):
        raise ServiceError(
            ProblemCode.INVALID_REQUEST, "the CPU has no GPU code", "POST to /v1/compile for it"
        )
    compiled = await parts.compiler.compile(body.to_request(arch, tuple(body.outputs)), tenant)
    # This refuses a device function.
    launch_of(compiled.artifact)
    # The context may have ended during the compilation.
    number = machine.contexts.find(id, tenant).hold(compiled)
    reply = KernelReply.model_construct(**dict(CompileReply.of(compiled, body.outputs)), number=number)
    return Response(reply.model_dump_json(), media_type="application/json")


@router.websocket("/{id}/batches")
async def exchange_batches(
    socket: WebSocket, id: str, machine: ThisMachine, tenant: Tenant, after: int = 0
) -> None:
    """Binary messages are batches and their replies. A text message is a problem, and is the last."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        if problem := await _relay(socket, machine, id, tenant, after):
            await end_with(socket, problem)


async def end_with(socket: WebSocket, problem: ServiceError) -> None:
    await socket.send_text(json.dumps(problem.extra.get("cause") or problem.to_json()))
    await socket.close()


async def _relay(
    socket: WebSocket, machine: Machine, id: str, tenant: str, after: int
) -> ServiceError | None:
    problem = None

    async def send_replies(context: Context) -> None:
        async for reply in context.replies(after):
            await socket.send_bytes(reply)

    try:
        context = machine.contexts.find(id, tenant)
        context.renew()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(send_replies, context)
            while (message := await socket.receive())["type"] == "websocket.receive":
                if message.get("bytes") is None:
                    raise ServiceError(ProblemCode.INVALID_REQUEST, "a batch must be a binary message")
                context.submit(message["bytes"])
            tasks.cancel_scope.cancel()
    except* ServiceError as errors:
        problem = next(each for each in errors.exceptions if isinstance(each, ServiceError))
    except* WebSocketDisconnect:
        pass
    return problem
