"""`ptxd serve` and `ptxd worker`."""

import os

import click

from ptxd import _local_service

_PORT = click.IntRange(0, 65535)


@click.command("serve", short_help="Start the service.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Beyond loopback, it needs PTXD_API_KEYS."
)
@click.option("--port", default=8000, show_default=True, type=_PORT, help="0: any free one.")
def serve_command(host: str, port: int) -> None:
    """Start the service; with PTXD_REDIS_URL, only a cluster's API. Its settings are PTXD_* variables.

    Open its address in a browser, or put it in PTXD_URL for other commands and programs to use.
    """
    _become(f"--host={host}", f"--port={port}")


@click.command("worker", short_help="Start a worker for a cluster.")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 for an API on another machine.")
@click.option("--port", type=_PORT, help="By default that of PTXD_WORKER_URL, or any free one.")
def worker_command(host: str, port: int | None) -> None:
    """Compile and run kernels for the cluster at PTXD_REDIS_URL. It needs PTXD_WORKER_SECRET."""
    _become("--worker", f"--host={host}", *([] if port is None else [f"--port={port}"]))


def _become(*arguments: str) -> None:
    command = _local_service.command(*arguments)
    # Taking this process's place lets signals reach the service directly.
    os.execv(command[0], command)
