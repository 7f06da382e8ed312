"""`ptxd run`."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import click

from ptxd._redirect import python_path


@click.command(
    "run",
    short_help="Run a Numba CUDA program unchanged.",
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add the signatures and constants of its kernels to this file, for `ptxd check`.",
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="(SCRIPT | -m MODULE) [ARGS]...")
def run_command(record: Path | None, arguments: tuple[str, ...]) -> None:
    """Run a Numba CUDA program unchanged, with its kernels on the service.

    This is `python`, with imports of `numba` redirected there and in its child processes. The exit status is
    the program's.

    \b
        ptxd run simulate.py --steps 100
        ptxd run -m pytest tests
    """
    if not arguments or arguments == ("-m",):
        raise click.UsageError("give a script, or -m and a module")
    # Some of Python's own options, such as -I and -S, would quietly switch the redirection off.
    if arguments[0].startswith("-") and arguments[0] != "-" and not arguments[0].startswith(("-m", "-c")):
        raise click.NoSuchOption(arguments[0])
    _check_is_no_command(arguments[0])
    command = [sys.executable, *arguments]
    environment = os.environ | {"PYTHONPATH": python_path()}
    if record:
        # This loads NumPy, which a plain run need not wait for.
        from ptxd._cli.recording import run_recorded

        sys.exit(run_recorded(command, environment, record))
    if sys.platform == "win32":
        # A process cannot replace itself there. The console sends Ctrl-C to the child as well.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command, env=environment))
    # As the program is then this process, its signals, input and tracebacks are exactly Python's.
    os.execve(sys.executable, command, environment)


def _check_is_no_command(script: str) -> None:
    """Other tools' `run` takes a command. Python would only say that there is no such file."""
    folders = os.pathsep.join((os.path.dirname(sys.executable), *os.get_exec_path()))
    if os.path.exists(script) or not shutil.which(script, path=folders):
        return
    advice = f"leave out {script!r}" if script.startswith("python") else f"try `ptxd run -m {script}`"
    raise click.UsageError(f"`ptxd run` takes a script, and not a command; {advice}")
