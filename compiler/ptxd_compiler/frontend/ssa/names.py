"""Which variables a piece of a function assigns, and which it captures."""

import ast
from collections.abc import Iterator

from ptxd_compiler.frontend.syntax import default_nodes, function_body
from ptxd_compiler.ir.nodes import InnerFunction
from ptxd_compiler.source import Source

_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_TARGETS = (ast.Tuple, ast.List, ast.Starred)


def parameters(node: ast.FunctionDef | ast.Lambda) -> list[ast.arg]:
    """The positional parameters, then the keyword-only ones, then `*args` if there is one."""
    listed = node.args
    return [*listed.posonlyargs, *listed.args, *listed.kwonlyargs, *filter(None, [listed.vararg])]


class Names:
    """The variables of one function."""

    def __init__(
        self, node: ast.FunctionDef | ast.Lambda, source: Source, captures: tuple[str, ...] = ()
    ) -> None:
        self._assigned: dict[ast.AST, tuple[str, ...]] = {}
        self._source = source
        self._expressions_assign = source.expressions_may_assign
        self._writers: dict[str, tuple[str, ...]] = {}
        self.declared_global: set[str] = set()
        body = function_body(node)
        if self._expressions_assign:
            for each in ast.walk(node):
                if isinstance(each, ast.FunctionDef) and each is not node:
                    self._writers[each.name] = _nonlocals(each)
        assigned = [name for statement in body for name in self.assigned_in(statement)]
        self.locals = {*captures, *(each.arg for each in parameters(node)), *assigned} - self.declared_global

    def assigned_in(self, node: ast.AST) -> tuple[str, ...]:
        if isinstance(node, ast.Name):
            return () if isinstance(node.ctx, ast.Load) else (node.id,)
        if isinstance(node, ast.expr) and not (self._expressions_assign or isinstance(node, _TARGETS)):
            return ()
        if (known := self._assigned.get(node)) is None:
            known = self._assigned[node] = tuple(dict.fromkeys(self._find(node)))
        return known

    def _find(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.FunctionDef() | ast.ClassDef() | ast.AsyncFunctionDef():
                yield node.name
                return
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.Global():
                self.declared_global.update(node.names)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                yield name
            case ast.Call(func=ast.Name(id=name)):
                yield from self._writers.get(name, ())
        if not isinstance(node, _OWN_SCOPE):
            for child in ast.iter_child_nodes(node):
                yield from self.assigned_in(child)

    def inner_function(self, node: ast.FunctionDef | ast.Lambda) -> InnerFunction:
        name = node.name if isinstance(node, ast.FunctionDef) else "<lambda>"
        nonlocals = _nonlocals(node)
        own = Names(node, self._source).locals - set(nonlocals) | {name}
        mentioned = (
            each.id for part in function_body(node) for each in ast.walk(part) if isinstance(each, ast.Name)
        )
        captures = [each for each in dict.fromkeys((*nonlocals, *mentioned)) if each in self.locals - own]
        return InnerFunction(name, node, tuple(captures), nonlocals, tuple(default_nodes(node.args)))


def _nonlocals(node: ast.FunctionDef | ast.Lambda) -> tuple[str, ...]:
    return tuple(
        name for each in function_body(node) if isinstance(each, ast.Nonlocal) for name in each.names
    )
