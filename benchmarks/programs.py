"""The sample applications that the benchmarks compile and run."""

import argparse
import ast
import sys
import types
from dataclasses import dataclass
from pathlib import Path

APPLICATIONS = Path(__file__).parent.parent / "tests" / "programs" / "applications"


@dataclass(frozen=True)
class Program:
    path: Path
    source: str
    # By kernel name.
    signatures: dict[str, str]
    has_workload: bool

    @property
    def name(self) -> str:
        return self.path.stem

    def execute(self) -> types.ModuleType:
        """A new module each time, so that numba-cuda finds none of its functions compiled."""
        # numba-cuda cannot compile recursion in a module that is not registered.
        module = sys.modules[self.name] = types.ModuleType(self.name)
        exec(compile(self.source, self.path, "exec"), vars(module))
        return module


def applications() -> list[Program]:
    return [_read(path) for path in sorted(APPLICATIONS.glob("*.py"))]


def _read(path: Path) -> Program:
    source = path.read_text("utf-8")
    signatures, has_workload = {}, False
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign(targets=[ast.Name("SIGNATURES")]):
                signatures = ast.literal_eval(statement.value)
            case ast.FunctionDef(name="workload"):
                has_workload = True
    return Program(path, source, signatures, has_workload)


def parse_target(description: str) -> str:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--target", choices=("gpu", "cpu"), default="gpu", help="the CPU leaves numba-cuda out"
    )
    return parser.parse_args().target


def parse_arguments(description: str, offered: list[Program], rounds: int) -> tuple[list[Program], int]:
    """The programs and the number of rounds that the command line asks for."""
    by_name = {each.name: each for each in offered}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"by default {', '.join(by_name)}")
    parser.add_argument("--rounds", type=int, default=rounds, help="timings of each kernel (%(default)s)")
    options = parser.parse_args()
    if unknown := [name for name in options.programs if name not in by_name]:
        parser.error(f"there is no program {unknown[0]}; choose from {', '.join(by_name)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return [by_name[name] for name in options.programs or by_name], options.rounds
