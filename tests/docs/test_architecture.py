"""`docs/architecture.md` maps the tree as it is, and its walk-through adds a working intrinsic."""

import os
import re
import shutil

import pytest

from docs.pages import blocks
from live_service import ROOT

PAGE = ROOT / "docs" / "architecture.md"
PACKAGES = ("client", "compiler", "service")


@pytest.mark.parametrize(
    "parent", ["client/ptxd/", "compiler/ptxd_compiler/", "service/ptxd_service/", "tests/"]
)
def test_the_map_has_exactly_the_folders_of(parent):
    # A table, and the paragraph after it.
    table, after = PAGE.read_text("utf-8").partition(f"Under `{parent}`")[2].split("\n\n")[:2]
    listed = set(re.findall(r"`([\w/]+)/`", table if after.startswith("|") else table + after))
    folders = {each.name for each in (ROOT / parent).iterdir() if each.is_dir() and any(each.rglob("*.py"))}
    assert [each for each in listed if not (ROOT / parent / each).is_dir()] == []
    assert {each.partition("/")[0] for each in listed} == folders


def test_the_walk_through_adds_an_intrinsic(tmp_path, execute):
    for folder in (*PACKAGES, "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    search_path = os.pathsep.join(str(tmp_path / each) for each in PACKAGES)
    _, rule, stub, cases, command, row, program = blocks(PAGE)

    for block in (rule, stub, cases):
        path = tmp_path / re.search(r"Append to `(\S+)`:\n$", block.prose)[1]
        path.write_text(f"{path.read_text()}\n\n{block.text}")

    # One case is refused; the other compiles for a GPU, and runs on the CPU.
    assert "3 passed" in execute("sh", f"{command.text.strip()} -m 'not gpu'", PYTHONPATH=search_path)
    assert execute("python", program.text, PYTHONPATH=search_path) == program.text.rpartition("# ")[2]
    table = (ROOT / "docs" / "language.md").read_text("utf-8").partition("beyond Numba\n\n")[2]
    assert table.splitlines()[0].count("|") == row.text.count("|")
