"""`ptxd check`."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ptxd import _local_service
from ptxd._check.config import find_config, load_config
from ptxd._check.formats import FORMATS
from ptxd._check.rules import BUDGETS, EVERY_ARCH, Rule, Selector, arch_name
from ptxd._cli.options import constant_option, option_option
from ptxd._occupancy import MAX_BLOCK

_PATH = click.Path(path_type=Path)


def _arch(text: str) -> str:
    if name := arch_name(text):
        return name
    raise click.BadParameter(f"{text!r} is not an architecture; write it as sm_90 or 9.0")


def _archs(_ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [_arch(each) for text in given for each in text.split(",")]


def _rule(kernel: str, **fields: Any) -> Rule:
    selector = Selector.parse(kernel, Path.cwd().resolve()) if kernel.strip() else None
    return Rule(selector, is_from_command_line=True, **fields)


def _signatures(_ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> list[Rule]:
    rules = []
    for each in given:
        if not (found := re.fullmatch(r"([^=(,]*[^=(,\s])\s*=(.+)", each, re.DOTALL)):
            raise click.BadParameter(f"write {each!r} as KERNEL=SIGNATURE")
        rules.append(_rule(found[1], signatures=[found[2].strip()]))
    return rules


def _budgets(_ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[Rule]:
    rules = []
    for each in given:
        if not (found := re.fullmatch(r"(?:(.*?)(?:@([\w.]+))?\s*=)?\s*([0-9]{1,18})\s*", each)):
            raise click.BadParameter(f"write {each!r} as 64, KERNEL=64, @sm_90=64 or KERNEL@sm_90=64")
        limits = {_arch(found[2]) if found[2] else EVERY_ARCH: int(found[3])}
        rules.append(_rule(found[1] or "", budgets={param.opts[0].removeprefix("--"): limits}))
    return rules


_budget_option = partial(click.option, multiple=True, callback=_budgets, metavar="[KERNEL[@ARCH]=]N")


@click.command("check", short_help="Hold kernels' registers and spills to budgets and a baseline.")
@click.argument("paths", nargs=-1, type=_PATH)
@click.option(
    "--arch",
    "archs",
    multiple=True,
    callback=_archs,
    metavar="ARCH",
    help="By default, the baseline's or the service's.",
)
@click.option(
    "--signature",
    "signatures",
    multiple=True,
    callback=_signatures,
    metavar="KERNEL=SIG",
    help="One more signature of a kernel.",
)
@click.option("--record", "records", multiple=True, type=_PATH, help="A file that `ptxd run --record` wrote.")
@constant_option
@option_option
@_budget_option("--max-registers", help="A budget for each thread's registers.")
@_budget_option("--max-spill-bytes", help="A budget for spill stores, and for spill loads.")
@_budget_option("--max-stack-bytes", help="A budget for each thread's stack.")
@click.option("--baseline", type=_PATH, help="Fail if registers, spills or stack grow beyond this file's.")
@click.option("--update", is_flag=True, help="Write the baseline.")
@click.option("--strict/--no-strict", default=None, help="Fail if a kernel has no signature.")
@click.option(
    "--block", type=click.IntRange(1, MAX_BLOCK), help="Threads in a block, for occupancy; 256 by default."
)
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Files or folders to leave out.")
@click.option(
    "--config", "config_file", type=_PATH, help="By default, the nearest pyproject.toml with [tool.ptxd]."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="text",
    show_default=True,
)
def check_command(
    paths: tuple[Path, ...], update: bool, form: str, config_file: Path | None, **given: Any
) -> None:
    """Measure the kernels in Python and PTX files, and fail if they use too much. Nothing is run.

    PATHS are files and folders; by default those of [tool.ptxd], or the working folder. KERNEL is a name or
    FILE::NAME, and may have wildcards.
    """
    _local_service.start_early()
    # Loading NumPy and the HTTP client takes a good part of the time that the service needs to start.
    from ptxd._check.gate import check

    config = load_config(config_file) if config_file else find_config(paths)
    rules = [*config.rules, _rule("", **{name: given[name] for name in ("constants", "options", "block")})]
    rules += (rule for name in ("signatures", *BUDGETS) for rule in given[name.replace("-", "_")])
    config = replace(
        config,
        paths=paths or config.paths or [Path()],
        paths_of_project=config.paths or [config.folder],
        exclude=[*config.exclude, *(str(Path(x).resolve()) if "/" in x else x for x in given["exclude"])],
        archs=given["archs"] or config.archs,
        records=[*config.records, *given["records"]],
        baseline=given["baseline"] or config.baseline,
        strict=config.strict if given["strict"] is None else given["strict"],
        rules=rules,
    )
    if update and not config.baseline:
        raise click.UsageError("--update needs --baseline FILE")
    report = check(config, update)
    click.echo(FORMATS[form](report))
    raise SystemExit(0 if report.passes else 1)
