"""A set of modules that import each other, and the order in which their steps are evaluated."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ptxd_compiler.errors import Problem
from ptxd_compiler.frontend.bindings.outline import Outline
from ptxd_compiler.frontend.bindings.scope import ModuleScope
from ptxd_compiler.frontend.bindings.steps import Step
from ptxd_compiler.frontend.bindings.timeline import Timeline
from ptxd_compiler.frontend.constants import Constants
from ptxd_compiler.frontend.evaluation.budget import Budget
from ptxd_compiler.frontend.evaluation.failures import Restart, UnknownValue, without_warnings
from ptxd_compiler.frontend.evaluation.parts import changeable_parts
from ptxd_compiler.frontend.libraries import is_core_library, library_value
from ptxd_compiler.frontend.parsing import make_source
from ptxd_compiler.source import Source

# How many steps may wait for each other on Python's stack.
_MAX_NESTED_STEPS = 16

_Task = tuple[Timeline, Step]


class _TooDeep(Restart):
    """Evaluate this step first, from the bottom of the stack."""

    def __init__(self, task: _Task) -> None:
        self.task = task


class Program:
    """A set of modules, with all that their evaluation shares."""

    def __init__(self, sources: Mapping[str, str], constants: Mapping[str, Any]) -> None:
        self.sources = {name.removesuffix(".py").replace("/", "."): text for name, text in sources.items()}
        self._packages = {
            name.removesuffix(".__init__") for name in self.sources if name.endswith(".__init__")
        }
        self.sources = {name.removesuffix(".__init__"): text for name, text in self.sources.items()}
        self.budget = Budget()
        self.constants = Constants(constants, self.budget, self.find)
        # By identity, the objects that have been handed out as final and must not change.
        self.settled: dict[int, object] = {}
        self.entry_name = ""
        # Where the entry is compiled, if its decorator has signatures. Its callees are compiled there too.
        self.compiled_at: tuple[object, int] | None = None
        self._modules: dict[str, ModuleScope] = {}
        self._active: list[_Task] = []
        self._waiting: list[_Task] = []
        self._constants: dict[str, object] = {}
        self._parents: set[str] = set()
        for name in (*self.sources, *constants):
            self._add_parents(name)

    def _add_parents(self, dotted: str) -> None:
        parts = dotted.split(".", 32)
        self._parents.update(".".join(parts[:count]) for count in range(len(parts)))

    def add_main(self, source: Source, name: str | None) -> ModuleScope:
        """Add the posted file, which runs as `__main__` unless the request names its module."""
        stem = source.filename.replace("\\", "/").rpartition("/")[2].removesuffix(".py")
        run_name = name.removesuffix(".__init__") if name else "__main__"
        name = name or (stem if stem.isidentifier() and stem not in self.sources else "__main__")
        is_package = stem == "__init__" or any(each.startswith(f"{name}.") for each in self.sources)
        name = name.removesuffix(".__init__")
        package = "" if name == "__init__" else name if is_package else name.rpartition(".")[0]
        self._add_parents(name)
        main = self._modules[name] = self._modules["__main__"] = ModuleScope(
            self, name, source, package, run_name
        )
        return main

    def find(self, dotted: str) -> object | None:
        """What an import of this name gives: a `Namespace`, a library's `External`, or None."""
        if not is_core_library(dotted) and (dotted in self.sources or dotted in self._parents):
            return self._load(dotted).namespace
        try:
            return library_value(dotted)
        except KeyError:
            return self._modules[dotted].namespace if dotted in self._modules else None

    def _load(self, name: str) -> ModuleScope:
        if name not in self._modules:
            is_package = name in self._packages or any(each.startswith(f"{name}.") for each in self.sources)
            filename = name.replace(".", "/") + ("/__init__.py" if is_package else ".py")
            source = make_source(filename, self.sources.get(name, ""))
            self._modules[name] = ModuleScope(
                self, name, source, name if is_package else name.rpartition(".")[0]
            )
        return self._modules[name]

    def modules_that_mention(self, word: str, besides: ModuleScope) -> Iterator[Outline]:
        if not self.sources:
            return
        for name in {"__main__": None, **self.sources}:
            text = self._modules[name].source.text if name in self._modules else self.sources[name]
            self.budget.spend(1 + len(text) // 4096)
            if word in text or not word.isascii():
                try:
                    module = self._load(name)
                except Problem:
                    # A module that does not parse never runs.
                    continue
                if module is not besides:
                    yield module.outline

    def constant(self, key: str) -> object:
        if key not in self._constants:
            self._constants[key] = value = self.constants.value(key)
            self.settled.update(changeable_parts(value, self.budget))
        return self._constants[key]

    def evaluate(self, timeline: Timeline, step: Step) -> None:
        """Evaluate a step, so that a chain of definitions may be longer than Python's stack is deep."""
        task = timeline, step
        if task in self._active or task in self._waiting:
            raise UnknownValue(
                "it depends on itself, through a cycle of imports", timeline.outline.span(step.node)
            )
        if len(self._active) >= _MAX_NESTED_STEPS:
            raise _TooDeep(task)
        if self._active:
            self._run(task)
            return
        self._waiting.append(task)
        try:
            with without_warnings():
                while self._waiting:
                    try:
                        self._run(self._waiting[-1])
                        self._waiting.pop()
                    except _TooDeep as deep:
                        self._waiting.append(deep.task)
        finally:
            self._waiting.clear()

    def _run(self, task: _Task) -> None:
        self._active.append(task)
        try:
            task[0].evaluate(task[1])
        finally:
            self._active.pop()
