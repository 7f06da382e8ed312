"""Statements that bind a module's name out of order: `global`, `globals()`, `exec` and their kin."""

import ast
from collections.abc import Iterator

from ptxd_compiler.errors import Problem
from ptxd_compiler.frontend.bindings.outline import Outline
from ptxd_compiler.frontend.evaluation.decorators import unsupported_extension
from ptxd_compiler.frontend.evaluation.failures import UnknownValue
from ptxd_compiler.frontend.evaluation.methods import CHANGING_METHODS
from ptxd_compiler.frontend.syntax import bound_names, dotted_name, own_nodes

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# A statement with none of these words cannot rebind a name, and is not searched.
_WORDS = ("globals", "vars", "locals", "exec", "modules", "overload")


class Rebindings:
    """The names of one module whose steps do not tell the whole story."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._found: dict[str, Problem] = {}
        words = [word for word in _WORDS if outline.has_word(word)]
        if "overload" in words:
            words += [name for name, origin in outline.imports.items() if origin.endswith(".overload")]
        # Comments often speak of global memory, so the word alone is no reason to search.
        if outline.has_word("global") and any(isinstance(each, ast.Global) for each in outline.statements):
            words.append("global")
        for statement in outline.tree.body if words else ():
            for node in ast.walk(statement) if outline.may_mention(statement, words) else ():
                for name, problem in self._rebound_by(node):
                    self._found.setdefault(name, problem)

    def of(self, name: str) -> Problem | None:
        """Why the value of a name cannot be known, if something may rebind it."""
        if name in self._found or "*" not in self._found:
            return self._found.get(name)
        steps = self.outline.explicit_binders(name)
        is_data = steps and not any(step.is_import or isinstance(step.node, _DEFINITIONS) for step in steps)
        return self._found["*"] if is_data else None

    def _rebound_by(self, node: ast.AST) -> Iterator[tuple[str, Problem]]:
        changed = UnknownValue("this line can rebind it", self.outline.span(node))
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                inner = list(own_nodes(node.body))
                declared = {name for each in inner if isinstance(each, ast.Global) for name in each.names}
                simple = (each for each in inner if isinstance(each, ast.stmt)) if declared else ()
                # Inner statements come last, and they are the better place to point at.
                places = {name: each for each in simple for name in bound_names(each) if name in declared}
                for name, place in places.items():
                    yield name, UnknownValue(f"`{node.name}` assigns to it", self.outline.span(place))
            case ast.Subscript(ctx=ast.Store() | ast.Del()) if _is_globals(node.value):
                yield _key(node.slice), changed
            case ast.Attribute(ctx=ast.Store()) if _is_own_module(node.value):
                yield node.attr, changed
            case ast.Call(func=ast.Name(id="exec")):
                yield "*", changed
            case ast.Attribute() if node.attr in CHANGING_METHODS and _is_globals(node.value):
                yield "*", changed
            case ast.Assign() if _is_globals(node.value) or _is_own_module(node.value):
                yield "*", changed
            case ast.Call(func=ast.Name(id="setattr"), args=[holder, key, _]) if _is_own_module(holder):
                yield _key(key), changed
            case ast.Call(args=[ast.Name(id=name), *_]) if (self.outline.origin(node.func) or "").endswith(
                ".overload"
            ):
                problem = unsupported_extension("overload")
                problem.span = self.outline.span(node)
                yield name, problem
            case ast.Call() if any(map(_hands_over_module, node.args)):
                yield "*", changed


def attribute_store(outline: Outline, name: str) -> ast.AST | None:
    """Where a module assigns to the attribute `name` of something that it imported."""
    for statement in outline.statements:
        if not hasattr(statement, "body") and outline.may_mention(statement, [name]):
            for node in ast.walk(statement):
                match node:
                    case ast.Attribute(ctx=ast.Store() | ast.Del()) if node.attr == name:
                        if outline.origin(node):
                            return node
                    case ast.Call(func=ast.Name(id="setattr"), args=[holder, ast.Constant() as key, _]):
                        if key.value == name and outline.origin(holder):
                            return node
    return None


def _key(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else "*"


def _is_globals(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="globals" | "vars" | "locals"), args=[]):
            return True
        case ast.Attribute(attr="__dict__"):
            return _is_own_module(node.value)
    return False


def _hands_over_module(node: ast.expr) -> bool:
    # `locals()` as an argument is nearly always a function's, on its way to `format`.
    return _is_own_module(node) or (isinstance(node, ast.Call) and dotted_name(node.func) == "globals")


def _is_own_module(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and dotted_name(node.value) == "sys.modules"
