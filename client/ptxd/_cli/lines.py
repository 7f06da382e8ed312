"""Prints the output `lines`: the source, with what each line costs."""

from itertools import groupby
from typing import Any

import click

from ptxd.diagnostics import _printable

_BAR_WIDTH = 10
_COLUMNS = {
    "ptx_instructions": "PTX",
    "sass_instructions": "SASS",
    "live_registers": "live",
    "float64_operations": "f64",
    "global_accesses": "global",
    "shared_accesses": "shared",
    "local_accesses": "local",
    "generic_accesses": "generic",
}


def show(report: dict[str, Any]) -> None:
    costs = report["lines"] + report["routines"]
    most = max(each["sass_instructions"] for each in costs)
    widths = {
        key: max(len(title), *(len(str(each[key])) for each in costs))
        for key, title in _COLUMNS.items()
        if key != "generic_accesses" or any(each[key] for each in costs)
    }

    def row(number: object, cost: dict[str, Any], text: str) -> None:
        figures = " ".join(f"{cost[key] or '':>{width}}" for key, width in widths.items())
        bar = "█" * -(-cost["sass_instructions"] * _BAR_WIDTH // most)
        calls = f"  <- calls {', '.join(cost['calls'])}" if cost["calls"] else ""
        bar, calls = click.style(f"{bar:<{_BAR_WIDTH}}", fg="cyan"), calls and click.style(calls, dim=True)
        click.echo(f"{figures} {bar} {number:>5} | {_printable(text)}{calls}".rstrip())

    def heading(title: str) -> None:
        titles = " ".join(f"{_COLUMNS[key]:>{width}}" for key, width in widths.items())
        click.secho(f"{titles} {'':{_BAR_WIDTH + 6}} | {_printable(title)}", bold=True)

    for (file, function), lines in groupby(report["lines"], lambda each: (each["file"], each["function"])):
        heading(f"{function}, in {file}")
        for each in lines:
            row(each["line"], each, each["text"])
        click.echo()
    if report["routines"]:
        heading("code with no source line")
        for each in report["routines"]:
            row("", each, each["name"])
        click.echo()
    click.echo(f"{report['registers']} registers, {report['sass_instructions']} SASS instructions.")
    if report["differs_from_plain_build"]:
        plain = report["plain_build"]
        click.echo(
            f"Line information changes this code: the plain build has {plain['registers']} registers "
            f"and {plain['sass_instructions']} instructions."
        )
