"""The command `ptxd`."""

from typing import Any

import click

import ptxd
from ptxd._cli.check import check_command
from ptxd._cli.compile import compile_command
from ptxd._cli.info import info_command
from ptxd._cli.run import run_command
from ptxd._cli.serve import serve_command, worker_command
from ptxd.errors import CompileError, PtxdError, RequestError


class _Commands(click.Group):
    """Gives every command the same exit statuses."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        word = args[0]
        if not ctx.resilient_parsing and (word in ("help", "version") or word.endswith(".py")):
            meant = f"run {word}" if word.endswith(".py") else f"--{word}"
            ctx.fail(f"No such command {word!r}. Did you mean 'ptxd {meant}'?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PtxdError as error:
            click.echo(str(error) if isinstance(error, RequestError) else f"error: {error}", err=True)
            ctx.exit(1 if isinstance(error, CompileError) else 2)


@click.group(
    cls=_Commands,
    commands=[serve_command, worker_command, compile_command, check_command, run_command, info_command],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(ptxd.__version__, prog_name="ptxd")
def main() -> None:
    """Compile and run Python GPU kernels.

    Commands use the service at PTXD_URL, or else start a private one.

    Exit status: 0 fine; 1 a kernel does not compile or fails a check; 2 wrong usage, an unreadable file or no
    service.
    """
