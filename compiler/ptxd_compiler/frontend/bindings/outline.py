"""What a module's text says about its names, found without evaluating any of it."""

import ast
import bisect
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ptxd_compiler.frontend.bindings.steps import Step, flatten
from ptxd_compiler.frontend.parsing import parse_module
from ptxd_compiler.frontend.syntax import dotted_name
from ptxd_compiler.source import Source, Span, split_lines


class Outline:
    """The steps of one module, indexed by name."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.tree = parse_module(source)
        self.steps = flatten(self.tree, ":=" in source.text)
        self._binders: dict[str, list[Step]] = defaultdict(list)
        for step in self.steps:
            for name in step.binds:
                self._binders[name].append(step)
        # The parser normalises identifiers, so a search of the text for one must too.
        self.text = source.text if source.text.isascii() else unicodedata.normalize("NFKC", source.text)
        self._lines_by_name: dict[str, list[int]] = {}

    def bound(self) -> list[str]:
        return [name for name in self._binders if name.isidentifier()]

    def explicit_binders(self, name: str) -> list[Step]:
        """The steps that bind a name by spelling it out, in order."""
        return self._binders.get(name, [])

    def binders(self, name: str) -> list[Step]:
        """The steps that may bind a name, in order; every `import *` is one."""
        steps, stars = self.explicit_binders(name), self._binders.get("*")
        return sorted({*steps, *stars}, key=lambda step: step.position) if stars else steps

    def span(self, node: ast.AST) -> Span:
        return Span(self.source, node)

    def has_word(self, word: str) -> bool:
        return bool(self._lines_with(word))

    def may_mention(self, node: ast.stmt, names: Iterable[str]) -> bool:
        """Whether one of the names is on a line of the statement: far cheaper than a walk of its tree."""
        decorators = getattr(node, "decorator_list", None)
        first, last = (decorators[0] if decorators else node).lineno, node.end_lineno or node.lineno
        for name in names:
            lines = self._lines_with(name)
            if (index := bisect.bisect_left(lines, first)) < len(lines) and lines[index] <= last:
                return True
        return False

    def _lines_with(self, name: str) -> list[int]:
        if name not in self._lines_by_name:
            lines = enumerate(self._lines if name in self.text else (), 1)
            self._lines_by_name[name] = [n for n, line in lines if name in line and _has_word(line, name)]
        return self._lines_by_name[name]

    @cached_property
    def _lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Every statement, however deep."""
        found = list(self.tree.body)
        for node in found:
            for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                found += [
                    *getattr(part, "body", ()),
                    *getattr(part, "orelse", ()),
                    *getattr(part, "finalbody", ()),
                ]
        return found

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted origin of each name that any import binds, inside a function too."""
        origins = {}
        for node in self.statements:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    root = alias.name.partition(".")[0]
                    origins[alias.asname or root] = alias.name if alias.asname else root
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    origins[alias.asname or alias.name] = (
                        f"{'.' * node.level}{node.module or ''}.{alias.name}"
                    )
        return origins

    def origin(self, node: ast.AST) -> str | None:
        """The dotted name of an expression that starts with an imported name."""
        root, dot, rest = (dotted_name(node) or "").partition(".")
        return self.imports[root] + dot + rest if root in self.imports else None


def _has_word(line: str, word: str) -> bool:
    start = -1
    while (start := line.find(word, start + 1)) >= 0:
        before, after = line[start - 1 : start], line[start + len(word) : start + len(word) + 1]
        if not (before.isalnum() or before == "_" or after.isalnum() or after == "_"):
            return True
    return False
