"""The baseline file. `docs/ci.md` describes its format."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ptxd._check import stored
from ptxd._check.results import GATED, TOOLS, Key, Resources, Result
from ptxd._check.stored import typed
from ptxd._occupancy import MAX_BLOCK
from ptxd._project.files import relative

_KIND, _VERSION = "baseline", 1
# The others are kept so that the old occupancy can be worked out.
_COUNTS = (*GATED, "shared_bytes", "barriers", "max_threads_per_block")


@dataclass(frozen=True)
class Baseline:
    toolchain: dict[str, str]
    kernels: dict[Key, Resources]


def load(path: Path) -> Baseline:
    kernels = {}
    with stored.opened(path, _KIND, _VERSION) as document:
        toolchain = {name: typed(typed(document, "toolchain", dict), name, str) for name in TOOLS}
        for each in typed(document, "kernels", list):
            key = Key(
                file=(_folder(path) / typed(each, "file", str)).resolve(),
                variant=typed(each, "variant", str, type(None)) or "",
                **{name: typed(each, name, str) for name in ("kernel", "signature", "arch")},
            )
            if key in kernels:
                raise ValueError(f"it has {key.title} twice")
            kernels[key] = {name: typed(each, name, int) for name in _COUNTS}
            kernels[key]["stack_unbounded"] = bool(typed(each, "stack_unbounded", bool, type(None)))
            if not 0 < each["max_threads_per_block"] <= MAX_BLOCK:
                raise ValueError(f"`max_threads_per_block` cannot be {each['max_threads_per_block']}")
    return Baseline(toolchain, dict(kernels))


def save(path: Path, toolchain: dict[str, str], results: Iterable[Result]) -> None:
    entries = [_entry(each.key, each.resources, _folder(path)) for each in results if each.resources]
    entries.sort(key=lambda each: [each.get(name, "") for name in Key._fields])
    stored.save(path, _KIND, _VERSION, entries, toolchain=toolchain)


def _entry(key: Key, resources: Resources, folder: Path) -> dict[str, Any]:
    entry = {
        "file": relative(key.file, folder),
        "kernel": key.kernel,
        "variant": key.variant,
        "arch": key.arch,
    }
    entry |= {name: resources[name] for name in _COUNTS}
    entry |= {"stack_unbounded": resources["stack_unbounded"], "signature": key.signature}
    return {
        name: value for name, value in entry.items() if value or name not in ("variant", "stack_unbounded")
    }


def _folder(path: Path) -> Path:
    return path.parent.resolve()
