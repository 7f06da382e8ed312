"""What a check finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ptxd._occupancy import Occupancy, occupancy
from ptxd._project.files import relative
from ptxd.diagnostics import Diagnostic

Resources = Mapping[str, Any]
Status = Literal[
    "ok", "added", "improved", "regressed", "over_budget", "failed", "missing", "unchecked", "skipped"
]
# The counts that may not grow, as people say them.
GATED = {
    "registers": "registers",
    "spill_store_bytes": "bytes of spill stores",
    "spill_load_bytes": "bytes of spill loads",
    "stack_bytes": "bytes of stack",
}
TOOLS = {"compiler": "ptxd", "nvvm": "libNVVM", "nvjitlink": "nvJitLink"}


def is_ptx(file: Path) -> bool:
    return file.suffix.lower() == ".ptx"


class Key(NamedTuple):
    """What names a measurement from one check to the next. A field that is not known is empty."""

    file: Path
    kernel: str = ""
    signature: str = ""
    # The constants or options that tell it from others with this signature.
    variant: str = ""
    arch: str = ""

    @property
    def name(self) -> str:
        variant = f"[{self.variant}]" if self.variant else ""
        return f"{relative(self.file)}::{self.kernel}{variant}".removesuffix("::")

    @property
    def arguments(self) -> str:
        return self.signature.removeprefix("void")

    @property
    def title(self) -> str:
        space = "" if self.arguments[:1] in "(" else " "
        return f"{self.name}{space}{self.arguments}" + (f" on {self.arch}" if self.arch else "")


@dataclass
class Result:
    key: Key
    status: Status = "ok"
    line: int | None = None
    resources: Resources | None = None
    # What the baseline has.
    before: Resources | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    # Why it has its status, a sentence each.
    reasons: list[str] = field(default_factory=list)
    block: int | None = None
    dynamic_shared_bytes: int = 0

    def occupancy_of(self, resources: Resources | None) -> Occupancy | None:
        return (
            occupancy(self.key.arch, resources, self.block, self.dynamic_shared_bytes) if resources else None
        )


@dataclass
class Report:
    results: list[Result]
    is_strict: bool = False
    # Empty if no request was needed.
    toolchain: dict[str, str] = field(default_factory=dict)
    baseline_toolchain: dict[str, str] | None = None
    is_updated: bool = False
    # Failures of the check as a whole, and remarks on it.
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fails(self, result: Result) -> bool:
        if result.status in ("missing", "regressed"):
            return not self.is_updated
        return result.status in ("failed", "over_budget") or (result.status == "unchecked" and self.is_strict)

    @property
    def passes(self) -> bool:
        return not self.errors and not any(map(self.fails, self.results))

    @property
    def measured(self) -> list[Result]:
        return [each for each in self.results if each.resources]

    @property
    def toolchain_changes(self) -> list[str]:
        old = self.baseline_toolchain or {}
        # Only the assembler touches another compiler's PTX.
        only_ptx = all(is_ptx(each.key.file) for each in self.measured)
        return [
            f"{TOOLS[name]} {old[name]} -> {version}"
            for name, version in self.toolchain.items()
            if old.get(name, version) != version and (name == "nvjitlink" or not only_ptx)
        ]
