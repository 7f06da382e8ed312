"""Assembles the application."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Literal

from fastapi import APIRouter, FastAPI
from fastapi_offline import FastAPIOffline

import ptxd
from ptxd_service.api import compile_routes, context_routes, errors, info_routes, resource_routes, run_routes
from ptxd_service.api.gate import Gate
from ptxd_service.metrics import Metrics
from ptxd_service.services import Services, open_services
from ptxd_service.settings import Settings
from ptxd_service.web import routes as web

Role = Literal["alone", "api", "worker"]
Opener = Callable[[Settings, Metrics], AbstractAsyncContextManager[Services]]


class Application:
    def __init__(self, settings: Settings, role: Role = "alone", open_parts: Opener = open_services) -> None:
        self._settings = settings
        self._open_parts = open_parts
        self._metrics = Metrics()
        self._services: Services | None = None
        routes: FastAPI = FastAPIOffline(
            title="ptxd",
            version=ptxd.__version__,
            summary="Compiles and runs Python GPU kernels, written as for Numba CUDA.",
            lifespan=self._lifespan,
            redoc_url=None,
        )
        for each in _routers(role):
            routes.include_router(each)
        errors.install(routes)
        self.asgi = Gate(routes, settings, self._metrics, is_worker=role == "worker")

    @asynccontextmanager
    async def _lifespan(self, _app: FastAPI) -> AsyncIterator[dict[str, object]]:
        async with self._open_parts(self._settings, self._metrics) as self._services:
            yield {"services": self._services, "metrics": self._metrics}

    def drain(self) -> bool:
        """Take no new work. True once nothing is left that is worth waiting for."""
        self.asgi.is_draining = True
        return (self._services is None or self._services.fleet.drain()) and not self._metrics.in_flight


def _routers(role: Role) -> list[APIRouter]:
    on_devices = [run_routes.router, context_routes.router, info_routes.router]
    if role == "worker":
        return on_devices
    routers = [compile_routes.router, resource_routes.router, web.router]
    if role == "api":
        # It loads Redis's clients, which one machine has no use for. The first route that matches wins.
        from ptxd_service.api import relay_routes

        routers.append(relay_routes.router)
    return routers + on_devices
