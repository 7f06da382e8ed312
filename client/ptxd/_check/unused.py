"""Finds settings that took no effect. A misspelt name must not switch its budget off."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path

from ptxd._check.config import Config, has_table
from ptxd._check.results import Report, is_ptx
from ptxd._check.rules import EVERY_ARCH, Rule, Selector, covers
from ptxd._project.files import reading, relative, walk
from ptxd.errors import PtxdError

_WORD = re.compile(r"\w+")


def report_on(report: Report, config: Config, files: Sequence[Path], sent_text: str) -> None:
    """Raises `PtxdError` for a mistake on the command line."""
    folders = {each for file in files for each in file.parents if not config.folder.is_relative_to(each)}
    for each in sorted(filter(has_table, folders)):
        report.notes.append(
            f"[tool.ptxd] in {relative(each)} does not apply here; check that folder by itself"
        )
    # A file that does not parse may have any kernel.
    if all(each.key.kernel for each in report.results):
        for rule in config.rules:
            if rule.selector:
                _check_selector(report, config, files, rule.selector, rule.is_from_command_line)
            if rule.is_from_command_line and report.measured:
                _check_option(report, rule, sent_text)


def _check_selector(
    report: Report, config: Config, files: Sequence[Path], selector: Selector, is_option: bool
) -> None:
    keys = {each.key[:2] for each in report.results}
    if any(selector.matches(*each) for each in keys):
        return
    near = difflib.get_close_matches(selector.kernel, {kernel for _, kernel in keys} - {selector.kernel}, 1)
    text, advice = f"no kernel matches `{selector.text}`", f"; did you mean `{near[0]}`?" if near else ""
    if is_option:
        raise PtxdError(text + advice)
    others = set(walk(config.paths_of_project, config.excludes)) - set(files)
    if not any(_may_have(each, selector) for each in others):
        report.errors.append(f"{text} of [tool.ptxd]{advice}")


def _may_have(file: Path, selector: Selector) -> bool:
    with reading(file):
        words = set(_WORD.findall(file.read_text("utf-8", errors="replace")))
    # PTX has mangled names.
    last = selector.kernel.rpartition(".")[2]
    named = selector._replace(kernel=f"*{last}*" if is_ptx(file) else last)
    return any(named.matches(file, each) for each in words)


def _check_option(report: Report, rule: Rule, sent_text: str) -> None:
    archs = {each.key.arch for each in report.measured}
    for arch in {each for limits in rule.budgets.values() for each in limits} - {EVERY_ARCH}:
        if not any(covers(arch, each) for each in archs):
            raise PtxdError(f"a budget is for {arch}, but nothing was built for it; add --arch {arch}")
    for name in rule.constants:
        if name.rpartition(".")[2] not in (words := set(_WORD.findall(sent_text))):
            near = difflib.get_close_matches(name, words, 1)
            raise PtxdError(
                f"no kernel's source has `{name}`" + (f"; did you mean `{near[0]}`?" if near else "")
            )
