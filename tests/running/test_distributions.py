"""The two distributions, built as a release is: the sdist first, and the wheel from that."""

import email
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from live_service import ROOT

PACKAGES = {".": ["client/ptxd", "compiler/ptxd_compiler", "service/ptxd_service"], "client": ["client/ptxd"]}
# On the CPU, these take the library's Python sources and libdevice's `.ll` files.
PROGRAM = """
import numpy as np
import ptxd
from numba import cuda

@cuda.jit
def k(a):
    a[0] = a.sum() + cuda.libdevice.fadd_rn(1, 2)

a = np.ones(2)
k[1, 1](a)
print(a[0], ptxd.__file__)
"""


def build(project: Path, target: str, into: Path) -> Path:
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", into / target]
    subprocess.run(command, cwd=project, check=True)
    (built,) = (into / target).iterdir()
    return built


@pytest.fixture(scope="module", params=PACKAGES, ids=["ptxd", "ptxd-client"])
def project(request) -> str:
    return request.param


@pytest.fixture(scope="module")
def wheel(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    with tarfile.open(build(ROOT / project, "sdist", folder)) as sdist:
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)
        sdist.extractall(folder / "source")
    (source,) = (folder / "source").iterdir()
    with zipfile.ZipFile(build(source, "wheel", folder)) as archive:
        yield archive


def test_a_wheel_holds_every_tracked_file_of_its_packages(project, wheel):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES[project]], cwd=ROOT, text=True)
    expected = {each.partition("/")[2] for each in tracked.splitlines() if (ROOT / each).exists()}
    assert {f"{Path(each).name}/py.typed" for each in PACKAGES[project]} <= expected
    assert expected - set(wheel.namelist()) == set()


def test_a_wheel_holds_no_other_package(project, wheel):
    tops = {each.partition("/")[0] for each in wheel.namelist() if ".dist-info/" not in each}
    assert tops == {Path(each).name for each in PACKAGES[project]}


def test_a_wheel_has_the_licence_and_a_description(wheel):
    (info,) = (each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    metadata = email.message_from_string((info / "METADATA").read_text("utf-8"))
    assert metadata["License-Expression"].startswith("Apache-2.0")
    assert (info / "licenses" / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert metadata.get_payload().startswith(f"# {metadata['Name']}\n")


def test_a_wheel_runs_a_program_outside_the_checkout(project, wheel, install, without_numba):
    declared = tomllib.loads((ROOT / project / "pyproject.toml").read_text())["project"]["dependencies"]
    executable = install(None, *declared)
    (packages,) = executable.parent.parent.glob("lib/python*/site-packages")
    wheel.extractall(packages)
    # The whole of ptxd starts a service of its own.
    own_service = {"PTXD_URL": None} if project == "." else {}
    printed = replace(without_numba, executable=executable).output(PROGRAM, **own_service)
    assert printed == f"5.0 {packages / 'ptxd' / '__init__.py'}\n"


def test_docker_gets_the_files_that_the_build_reads():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    read = [declared["readme"], *declared["license-files"], *PACKAGES["."]]
    assert {f"!{Path(each).parts[0]}" for each in read} <= set((ROOT / ".dockerignore").read_text().split())
