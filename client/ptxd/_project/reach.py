"""The statements that some names depend on, and so the modules that a request needs."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

from ptxd._project.files import relative
from ptxd._project.modules import Binding, Module, Program
from ptxd._project.outline import Statement
from ptxd._project.syntax import Chain, Import, chain_of, outer_reads

_PARTS_OF_NUMBERS = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.BinOp, ast.UnaryOp, ast.Call),
    *(ast.Load, ast.operator, ast.unaryop),
)
_MAKES_NUMBERS = re.compile(r"int|float|len|abs|round|min|max|math\.\w+")
_DEEPEST_CONSTANT = 8


class Reach:
    def __init__(
        self, program: Program, reads: Callable[[Statement], Iterable[Chain]] = attrgetter("reads")
    ) -> None:
        self.program = program
        self.statements: dict[Statement, Module] = {}
        self._reads = reads
        self._modules = {program.main}
        self._followed: set[tuple[Module, Chain]] = set()

    def add(self, module: Module, chains: Iterable[Chain] = (), statements: Iterable[Statement] = ()) -> None:
        pending = [Binding(module, each) for each in statements] + self._steps(module, chains)
        self._modules.add(module)
        while pending:
            while pending:
                pending += self._take(pending.pop())
            pending = list(self._changers())

    def _steps(self, module: Module, chains: Iterable[Chain]) -> list[Binding]:
        fresh = {(module, each) for each in chains} - self._followed
        self._followed |= fresh
        return self._opened(module, [step for each in fresh for step in self.program.follow(*each)])

    def _opened(self, reader: Module, steps: list[Binding | Chain]) -> list[Binding]:
        """A module that is passed on whole may have any attribute read that its reader names."""
        found = [each for each in steps if isinstance(each, Binding)]
        for each in [each for each in found if each.statement is None]:
            found += self._steps(each.module, ((name,) for name in reader.outline.attributes))
        return found

    def _take(self, step: Binding) -> list[Binding]:
        module, statement, _ = step
        self._modules.add(module)
        if statement is None or statement in self.statements:
            return []
        self.statements[statement] = module
        steps = self._steps(module, self._reads(statement))
        if (source := self._starred(module, statement)) and source.outline.binders("__all__"):
            steps += self._steps(source, [("__all__",)])
        for node in ast.walk(statement.node):
            if isinstance(node, Import) and node is not statement.node:
                for alias in node.names:
                    steps += self._opened(module, self.program.follow_import(module, node, alias))
        return steps

    def _starred(self, module: Module, statement: Statement) -> Module | None:
        if "*" in statement.binds and isinstance(statement.node, ast.ImportFrom):
            return self.program.find(self.program.source_of(module, statement.node))
        return None

    def _changers(self) -> Iterator[Binding]:
        """The statements, of any module that is imported, that may change a value that is reached."""
        for module in self._imported():
            for statement in (x for x in module.outline.statements if x not in self.statements):
                is_definition = isinstance(statement.node, ast.FunctionDef)
                is_for_script = module is not self.program.main and ("__name__",) in outer_reads(
                    statement.guards
                )
                if is_definition or is_for_script:
                    continue
                passed = self._data(module, statement.passes)
                if self._stores(module, statement) or not all(map(self._is_immutable, passed)):
                    yield Binding(module, statement)

    def _stores(self, module: Module, statement: Statement) -> bool:
        """Whether it, or a function that it calls, stores into a value that is reached."""
        module_of = {statement: module}
        for each in (found := [statement]):
            if self._data(module_of[each], each.stores):
                return True
            steps = (step for chain in each.calls for step in self.program.follow(module_of[each], chain))
            for owner, callee, _ in (step for step in steps if isinstance(step, Binding)):
                if callee and isinstance(callee.node, ast.FunctionDef) and callee not in module_of:
                    module_of[callee] = owner
                    found.append(callee)
        return False

    def _is_immutable(self, statement: Statement, depth: int = 0) -> bool:
        """Whether it plainly assigns a number, a string or a tuple of those."""
        value, module = getattr(statement.node, "value", None), self.statements[statement]
        nodes = list(ast.walk(value)) if value and depth < _DEEPEST_CONSTANT else [statement.node]
        callees = {".".join(chain_of(each.func)) for each in nodes if isinstance(each, ast.Call)}
        if not all(isinstance(x, _PARTS_OF_NUMBERS) for x in nodes) or not all(
            map(_MAKES_NUMBERS.fullmatch, callees)
        ):
            return isinstance(value, ast.Call) and chain_of(value.func) in (("int",), ("float",), ("len",))
        return all(self._is_immutable(x, depth + 1) for x in self._data(module, outer_reads(nodes[:1])))

    def _data(self, module: Module, chains: Iterable[Chain]) -> list[Statement]:
        """The assignments of those names that are reached."""
        return [
            step.statement
            for chain in chains
            for step in self.program.follow(module, chain)
            if isinstance(step, Binding) and step.statement in self.statements
            if step.statement and not isinstance(step.statement.node, Import | ast.FunctionDef)
        ]

    def _imported(self) -> list[Module]:
        found = [self.program.main]
        for module in found:
            for node in (x.node for x in module.outline.statements if isinstance(x.node, Import)):
                for alias in node.names:
                    is_from = isinstance(node, ast.ImportFrom)
                    parts = self.program.imported(module, node, alias) if is_from else alias.name.split(".")
                    for size in range(len(parts)):
                        inner = self.program.find(".".join(parts[: size + 1]))
                        found += [inner] if inner and inner not in found else []
        return found

    def fields(self) -> dict[str, Any]:
        """A request's `source`, `filename`, `module` and `modules`."""
        main = self.program.main
        for each in self._modules:
            if each.outline.unreadable:
                raise each.outline.unreadable
        sources = {each: each.outline.text for each in self._modules}
        for module in self._modules:
            for source in filter(None, (self._starred(module, each) for each in module.outline.binders("*"))):
                # The service must know that this import binds nothing of use, but need not see the text.
                sources.setdefault(source, "")
        del sources[main]
        return {
            "source": main.outline.text,
            "filename": relative(main.path),
            "module": main.name if "." in main.name or main.folder else None,
            "modules": dict(sorted((_filename(each), text) for each, text in sources.items())),
        }

    def paths(self) -> dict[str, Path]:
        """The files, by the names that the service gives them."""
        main = self.program.main
        return {_filename(each): each.path for each in self._modules} | {relative(main.path): main.path}


def _filename(module: Module) -> str:
    return module.name.replace(".", "/") + ("/__init__.py" if module.folder else ".py")
