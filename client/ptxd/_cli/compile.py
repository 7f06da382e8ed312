"""`ptxd compile`."""

import ast
import base64
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

import click

import ptxd
from ptxd._check.config import find_config
from ptxd._cli import lines
from ptxd._cli.options import assignments, constant_option, option_option
from ptxd._project.files import reading
from ptxd._project.kernels import KernelFinder
from ptxd._project.modules import Program, Project
from ptxd._project.outline import chains_in
from ptxd._project.reach import Reach
from ptxd.diagnostics import Diagnostic


@click.command("compile", short_help="Compile a kernel to PTX, a cubin or a report.")
@click.argument("file")
@click.option("--kernel", metavar="NAME", help="By default, the file's only kernel.")
@click.option("--signature", metavar="SIG", help="As Numba spells it; by default the decorator's.")
@click.option("--arch", metavar="ARCH", help="Such as sm_90 or 9.0; by default the service's.")
@click.option(
    "--output",
    default="ptx",
    show_default=True,
    metavar="NAME",
    help="ptx, cubin, sass, llvm, ir, cfg, bytecode, types, lines or resources.",
)
@option_option
@constant_option
@click.option(
    "--module",
    "modules",
    multiple=True,
    callback=assignments,
    metavar="NAME=FILE",
    help="The source of an import that is not found by itself.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the service's whole reply.")
def compile_command(
    file: str,
    kernel: str | None,
    signature: str | None,
    arch: str | None,
    output: str,
    options: dict[str, Any],
    constants: dict[str, Any],
    modules: dict[str, str],
    as_json: bool,
) -> None:
    """Compile a kernel of FILE (- for standard input), and print one output.

    \b
        ptxd compile saxpy.py --signature 'f4, f4[::1], f4[::1]' > saxpy.ptx
        ptxd compile saxpy.py --signature 'f4, f4[::1], f4[::1]' --output lines
    """
    if output == "cubin" and not as_json and sys.stdout.isatty():
        raise click.UsageError("a cubin is binary; redirect it to a file")
    fields: dict[str, Any] = (
        _with_modules(Path(file), kernel, signature)
        if Path(file).is_file()
        else {"source": _read_source(file)}
    )
    fields["filename"] = "<stdin>" if file == "-" else click.format_filename(file)
    fields["modules"] = fields.get("modules", {}) | {
        name: _read_source(path) for name, path in modules.items()
    }
    with ptxd.Client() as client:
        reply = client.compile(
            **fields,
            kernel=kernel,
            signature=signature,
            arch=arch,
            outputs=[] if output == "resources" else [output],
            options=options,
            constants=constants,
        )
    for each in reply["diagnostics"]:
        click.echo(Diagnostic.from_json(each).render(), err=True)
    if as_json or output == "resources":
        click.echo(json.dumps(reply if as_json else reply["resources"], indent=2))
    elif output == "lines":
        lines.show(reply["outputs"]["lines"])
    elif output == "cubin":
        click.echo(base64.b64decode(reply["outputs"]["cubin"]), nl=False)
    else:
        click.echo(reply["outputs"][output].rstrip("\n"))


def _with_modules(file: Path, kernel: str | None, signature: str | None) -> dict[str, Any]:
    program = Program(Project(find_config([file]).import_folders), file.resolve())
    reach = Reach(program)
    reach.add(program.main, chains_in(f"SIGNATURES {kernel or ''} {signature or ''}"))
    if kernel is None:
        # A file with no kernel may still have one function, which the service then takes.
        functions = [
            each for each in program.main.outline.statements if isinstance(each.node, ast.FunctionDef)
        ]
        reach.add(program.main, statements=KernelFinder(program).statements() or functions)
    return reach.fields()


def _read_source(path: str) -> str:
    with reading(click.format_filename(path)), click.open_file(path, "rb") as file:
        return importlib.util.decode_source(file.read())
