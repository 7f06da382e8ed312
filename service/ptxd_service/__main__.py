"""Starts the service. `ptxd serve`, `ptxd worker` and the client's private service all run this module."""

import logging
import os
import resource
import socket
import sys
import threading
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click
import uvloop
from pydantic import ValidationError

from ptxd_service import listening, logs
from ptxd_service.processes.child import start_early
from ptxd_service.settings import PrivateSettings, Settings, misspelt_variables, variable

if TYPE_CHECKING:
    import uvicorn

    from ptxd_service.api.app import Application


class CannotStart(click.ClickException):
    exit_code = 2


@click.command()
@click.option("--host", default="127.0.0.1")
@click.option("--port", type=click.IntRange(0, 65535))
@click.option("--private", is_flag=True, help="Print only the URL, and end when standard input closes.")
@click.option("--worker", "is_worker", is_flag=True, help="Work for a cluster.")
def main(host: str, port: int | None, private: bool, is_worker: bool) -> None:
    """Serve ptxd's HTTP API."""
    settings = _read_settings(PrivateSettings if private else Settings)
    _check_cluster(settings, is_worker)
    if port is None:
        port = urlsplit(settings.worker_url or "").port or 0
    listener = _listen(host, port, is_guarded=is_worker or bool(settings.api_keys))
    logs.configure(settings.log_level)
    for given, meant in misspelt_variables().items():
        logging.getLogger("ptxd_service").warning("%s is not a setting; did you mean %s?", given, meant)
    # Each request in flight has a socket or two, and the usual soft limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        uvloop.run(_serve(settings, listener, is_worker))
    except KeyboardInterrupt:
        sys.exit(130)


async def _serve(settings: Settings, listener: socket.socket, is_worker: bool) -> None:
    if settings.redis_url:
        application = await _of_cluster(settings, listener, is_worker)
    else:
        # The compiler and the web framework take about as long to load, so they do it side by side.
        await start_early(*settings.compile_command())
        from ptxd_service.api.app import Application

        application = Application(settings)
    from ptxd_service.server import Server

    server = Server(application.asgi, application.drain, settings.drain_s)
    url = listening.url_of(*listener.getsockname()[:2])
    print(url if settings.is_private else f"ptxd{' worker' * is_worker} is listening on {url}", flush=True)
    if settings.is_private:
        threading.Thread(target=_end_with_input, args=(server,), daemon=True).start()
    await server.serve([listener])
    if settings.is_private and server.started:
        # All is closed, and the program that started it waits. Unloading the modules would only take time.
        os._exit(0)


async def _of_cluster(settings: Settings, listener: socket.socket, is_worker: bool) -> "Application":
    from ptxd_service.api.app import Application
    from ptxd_service.cluster import parts
    from ptxd_service.cluster.connection import Unfit

    try:
        await parts.check_redis(settings)
    except Unfit as error:
        raise CannotStart(str(error)) from None
    if not is_worker:
        return Application(settings, "api", parts.open_api)
    url = settings.worker_url or listening.worker_url(listener, settings.redis_url or "")
    return Application(settings, "worker", partial(parts.open_worker, url))


def _read_settings(kind: type[Settings]) -> Settings:
    try:
        return kind.from_environment()
    except ValidationError as error:
        reasons = [
            f"{variable(str(x['loc'][0]))}: {x['msg'].removeprefix('Value error, ')}" for x in error.errors()
        ]
        raise CannotStart("; ".join(reasons)) from None


def _check_cluster(settings: Settings, is_worker: bool) -> None:
    if (is_worker or settings.redis_url) and not settings.worker_secret:
        raise CannotStart(
            f"{variable('worker_secret')} is not set. A worker does whatever its caller says, so give the "
            "API and the workers one long random secret, such as `openssl rand -hex 32` prints"
        )
    if (is_worker or settings.cache_redis_url) and not settings.redis_url:
        raise CannotStart(f"{variable('redis_url')} is not set; a cluster's parts find each other through it")


def _listen(host: str, port: int, is_guarded: bool) -> socket.socket:
    try:
        address = listening.resolve(host)
    except ValueError:
        raise CannotStart(f"{host!r} is not an IP address; use one such as 127.0.0.1 or 0.0.0.0") from None
    if not address.is_loopback and not is_guarded:
        raise CannotStart(
            f"{host!r} is not a loopback address, and without keys anyone who reaches the service can use "
            f"it. Set {variable('api_keys')} to pairs such as team:KEY, or use an SSH tunnel"
        )
    try:
        return listening.listen(address, port)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise CannotStart(f"cannot listen on {host}:{port}: {reason}; choose another --port") from None


def _end_with_input(server: "uvicorn.Server") -> None:
    """The pipe closes however the program that started the service ends."""
    while os.read(0, 1024):
        pass
    server.should_exit = True


if __name__ == "__main__":
    main()
