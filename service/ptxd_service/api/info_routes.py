"""What the service is, and whether it is well."""

from collections import Counter
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

import ptxd
from ptxd_compiler.request import OUTPUTS
from ptxd_service.api.dependencies import Parts
from ptxd_service.api.errors import documented
from ptxd_service.api.replies import InfoReply, LimitDocument, Status
from ptxd_service.machine import Machine
from ptxd_service.metrics import MEDIA_TYPE
from ptxd_service.problems import ServiceError
from ptxd_service.settings import Limits, variable

router = APIRouter(tags=["service"])


@router.get("/v1/info", responses=documented(503))
async def info(request: Request, parts: Parts) -> InfoReply:
    """Versions, architectures, devices and limits."""
    toolchain = await parts.compiler.toolchain()
    workers = await parts.fleet.workers()
    counters = Counter(request.state.metrics.counters)
    for each in () if isinstance(parts.fleet, Machine) else workers:
        counters.update(each.counters)
    return InfoReply(
        version=ptxd.__version__,
        toolchain=toolchain,
        architectures=toolchain.architectures,
        default_arch=await parts.fleet.default_arch(),
        target=await parts.fleet.resolve("auto"),
        outputs=OUTPUTS,
        workers=workers,
        limits={
            name: LimitDocument(value=getattr(parts.settings, name), setting=variable(name))
            for name in Limits.model_fields
        },
        counters=counters,
    )


@router.get("/healthz")
async def alive() -> Status:
    """The API process answers."""
    return Status()


@router.get("/readyz", responses=documented(503, is_open=True))
async def ready(parts: Parts) -> Status:
    """A compilation can be served."""
    await parts.fleet.check_ready()
    return Status()


@router.get("/metrics", response_class=PlainTextResponse)
async def report_metrics(request: Request, parts: Parts) -> Response:
    """For Prometheus. It names no tenant, and needs no key."""
    workers = []
    with suppress(ServiceError):
        workers = await parts.fleet.workers()
    page = request.state.metrics.page(workers, await parts.fleet.queue_depths())
    return Response(page, media_type=MEDIA_TYPE)
