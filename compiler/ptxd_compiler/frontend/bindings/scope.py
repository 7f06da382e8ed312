"""One module's names, as kernels, other modules and its own statements see them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ptxd_compiler.frontend.bindings.changes import captured_change, find_family
from ptxd_compiler.frontend.bindings.imports import Importer
from ptxd_compiler.frontend.bindings.outline import Outline
from ptxd_compiler.frontend.bindings.reach import shape_of
from ptxd_compiler.frontend.bindings.rebinding import attribute_store
from ptxd_compiler.frontend.bindings.steps import Step
from ptxd_compiler.frontend.bindings.timeline import StepMoment, Timeline
from ptxd_compiler.frontend.evaluation.failures import UnknownValue, not_evaluated
from ptxd_compiler.frontend.evaluation.frames import Frame, Moment, Partial, for_kernel
from ptxd_compiler.frontend.evaluation.interpreter import Interpreter
from ptxd_compiler.frontend.libraries import BUILTIN_NAMES
from ptxd_compiler.frontend.syntax import FunctionNode, function_body, own_nodes
from ptxd_compiler.frontend.values import External, Namespace
from ptxd_compiler.source import Source

if TYPE_CHECKING:
    from ptxd_compiler.frontend.program import Program


class ModuleScope:
    """A module of the user's or of the compiler's library. As a `Scope`, it is what an importer sees."""

    def __init__(
        self, program: Program, name: str, source: Source, package: str, run_name: str | None = None
    ) -> None:
        self.program = program
        self.name = name
        self.source = source
        self.package = package
        # The `__name__` of the posted file; None for the modules that it imports.
        self._run_name = run_name
        self.outline = Outline(source)
        self.timeline = Timeline(self)
        self.importer = Importer(self)
        self.namespace = Namespace(name, self)
        self.end = len(self.outline.steps)
        self._exported: dict[str, object] = {}
        self._for_kernels: dict[tuple[str, str, int | None], object] = {}
        self._has_inner_functions: dict[ast.AST, bool] = {}

    def interpreter(self) -> Interpreter:
        """An evaluator for code that comes after the whole module."""
        return Interpreter(StepMoment(self, self.end), self)

    # Reading names

    def lookup(self, name: str) -> object:
        try:
            value = self._final(name)
            if name in BUILTIN_NAMES and not self.outline.binders(name) and not self.is_overridden(name):
                raise KeyError(name)
        except KeyError:
            if (inner := self.program.find(f"{self.name}.{name}")) is None:
                raise
            return inner
        except UnknownValue as unknown:
            value = unknown
        # Another module may apply a decorator that this one has prepared.
        return value if isinstance(value, Partial) else for_kernel(self._key(name), value)

    def names(self) -> Iterable[str]:
        prefix = self._key("")
        given = [key.removeprefix(prefix) for key in self.program.constants.keys if key.startswith(prefix)]
        return [*self.outline.bound(), *(key for key in given if key.isidentifier())]

    def read_during(self, moment: Moment, name: str) -> object:
        if isinstance(moment, StepMoment) and moment.home is self:
            return moment.read(name)
        return self._final(name)

    def read_for_kernel(self, name: str, reader: str, position: int | None) -> object:
        if position is None and self.program.compiled_at and self.program.compiled_at[0] is self:
            position = self.program.compiled_at[1]
        if (key := (name, reader, position)) not in self._for_kernels:
            try:
                self._for_kernels[key] = self._when_compiled(name, reader, position)
            except UnknownValue as unknown:
                self._for_kernels[key] = unknown
        return for_kernel(self._key(name), self._for_kernels[key])

    def _when_compiled(self, name: str, reader: str, position: int | None) -> object:
        if position is not None:
            try:
                value = self.timeline.read(name, position).value
            except KeyError:
                # Numba has a function see itself, and the order of the others is no reason to refuse.
                return self._final(name)
            self._check_other_modules(name, value)
            return value
        binders = self.outline.binders(name)
        try:
            value = self._final(name)
        except KeyError:
            self._check_settled_by_launch(name, reader, binders[1:])
            raise
        changes = [self.outline.steps[each] for each in self.timeline.read(name, self.end).family.changes]
        if not isinstance(value, External):
            self._check_settled_by_launch(name, reader, [*binders[1:], *changes])
        return value

    def _check_settled_by_launch(self, name: str, reader: str, later: list[Step]) -> None:
        """A kernel keeps the values that it saw at its first launch, which may not be the module's last."""
        if not later or self.is_overridden(name):
            return
        launch = self.timeline.uses.first({reader, self.program.entry_name}, to_compile=True)
        first = next(iter(self.outline.explicit_binders(name)), None)
        for step in later if first and first.position <= launch else ():
            if step.position > launch and step.binds != ["*"] and self.timeline.branches.may_run(step):
                reason = "this line changes it after the kernel may have been compiled"
                raise UnknownValue(reason, self.outline.span(step.node))

    def _final(self, name: str) -> object:
        if name not in self._exported:
            value = self.timeline.read(name, self.end).value
            self._check_other_modules(name, value)
            self._exported[name] = value
        return self._exported[name]

    def _check_other_modules(self, name: str, value: object) -> None:
        if self.is_overridden(name) or not self.outline.binders(name):
            return
        for other in self.program.modules_that_mention(name, self):
            place = attribute_store(other, name)
            if place is None and (shape := shape_of(value)).depth:
                imported = [local for local, origin in other.imports.items() if origin.endswith(f".{name}")]
                imported += [name] if "*" in other.imports else []
                family = find_family(other, self.program.budget, imported, shape, [name])
                place = next(iter([*family.changes.values(), *(node for node, _ in family.hazards)]), None)
            if place is not None:
                raise UnknownValue("this line, in another module, can change it", other.span(place))

    def predefined(self, name: str, position: int) -> object:
        """The value of a name that no step has bound."""
        if name in BUILTIN_NAMES:
            return External(f"builtins.{name}")
        if name == "__name__":
            return self._run_name or self.name
        if name == "__debug__":
            return True
        if name in ("__file__", "__package__", "__doc__"):
            return UnknownValue(f"`{name}` is known only when the program runs")
        return self.importer.guessed(name, position)

    # The request's constants

    def _key(self, name: str) -> str:
        return name if self._run_name else f"{self.name}.{name}"

    def _given_as(self, name: str) -> str | None:
        keys = self.program.constants.keys
        return (
            next((key for key in (self._key(name), f"{self.name}.{name}") if key in keys), None)
            if keys
            else None
        )

    def is_overridden(self, name: str) -> bool:
        return self._given_as(name) is not None

    def override(self, name: str) -> object:
        return self.program.constant(self._given_as(name) or name)

    def class_overrides(self, name: str) -> dict[str, object]:
        prefix = self._key(f"{name}.")
        keys = (key for key in self.program.constants.keys if key.startswith(prefix))
        return {key.removeprefix(prefix): self.program.constant(key) for key in keys}

    # What the evaluator asks of the module

    def imported(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> object:
        return self.importer.value(node, alias)

    def check_callable(self, function: ast.FunctionDef | ast.Lambda) -> None:
        if function in self._has_inner_functions:
            return
        nodes = list(own_nodes(function_body(function)))
        if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes):
            raise not_evaluated("generator functions")
        has_inner = any(isinstance(each, FunctionNode) for each in nodes)
        if "nonlocal" in self.source.text and any(isinstance(x, ast.Nonlocal) for x in ast.walk(function)):
            raise not_evaluated("functions that use `nonlocal`")
        self._has_inner_functions[function] = has_inner

    def check_captured(self, function: ast.FunctionDef | ast.Lambda, frame: Frame) -> None:
        if not self._has_inner_functions[function]:
            return
        for name, value in frame.values.items():
            if (shape := shape_of(value)).depth and (
                place := captured_change(self.outline, self.program.budget, function, name, shape)
            ):
                frame.values[name] = UnknownValue("this line can change it", self.outline.span(place))
