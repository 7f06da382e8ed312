"""Questions about syntax trees that need no values."""

import ast
from collections.abc import Iterable, Iterator, Sequence

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# Each operator's function in the `operator` module.
BINARY: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.MatMult: "matmul",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_BORROWING = (ast.Name, ast.Attribute, ast.Subscript, ast.IfExp, ast.BoolOp, ast.NamedExpr)


def bound_names(statement: ast.AST) -> list[str]:
    """The names that a statement binds or deletes in the scope where it stands."""
    names: list[str] = []
    pending = [statement]
    while pending:
        match node := pending.pop():
            case ast.Name():
                if not isinstance(node.ctx, ast.Load):
                    names.append(node.id)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.append(node.name)
            case ast.alias():
                names.append(node.asname or node.name.partition(".")[0])
            case ast.comprehension():
                pending += [node.iter, *node.ifs]
            case ast.Lambda() | ast.AnnAssign(value=None):
                pass
            case _:
                if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
                    names.append(node.name)
                elif isinstance(node, ast.MatchMapping) and node.rest:
                    names.append(node.rest)
                pending += ast.iter_child_nodes(node)
    return names


def mentioned_names(node: ast.AST) -> set[str]:
    """Every name in a tree, inner functions included."""
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def own_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that run with `roots`: an inner function is there, but its body is not."""
    pending = list(roots)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, FunctionNode):
            pending += [*getattr(node, "decorator_list", ()), *default_nodes(node.args).values()]
        else:
            pending += ast.iter_child_nodes(node)


def may_be_alias(name: str, nodes: Sequence[ast.AST]) -> bool:
    """Whether these nodes may bind a name to an object that already has another."""
    fresh: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=value):
                method = getattr(getattr(value, "func", None), "attr", None)
                if not (isinstance(value, _BORROWING) or method in ("get", "pop", "setdefault")):
                    fresh.add(target)
            case ast.AugAssign():
                fresh.add(node.target)
    stored = (x for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store) and x not in fresh)
    return any(x.id == name for x in stored) or any(isinstance(x, ast.arg) and x.arg == name for x in nodes)


def function_body(function: FunctionNode) -> list[ast.stmt]:
    """The statements of a function; a lambda has one `return`."""
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function.body)]
    return function.body


def parameter_names(arguments: ast.arguments) -> list[str]:
    every = (
        *arguments.posonlyargs,
        *arguments.args,
        arguments.vararg,
        *arguments.kwonlyargs,
        arguments.kwarg,
    )
    return [each.arg for each in every if each]


def positional_names(arguments: ast.arguments) -> list[str]:
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args)]


def default_nodes(arguments: ast.arguments) -> dict[str, ast.expr]:
    """The expressions of the defaults, by parameter name."""
    names = positional_names(arguments)
    defaults = dict(zip(names[len(names) - len(arguments.defaults) :], arguments.defaults, strict=True))
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return defaults | {each.arg: default for each, default in keywords if default}


def dotted_name(node: ast.AST) -> str | None:
    """The text of `a.b.c`; None for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def unwrap_calls(node: ast.expr) -> tuple[ast.expr, list[ast.keyword]]:
    """The `f` of `f`, `f(...)` or `f(...)(...)`, and the keywords of those calls, outermost first."""
    keywords: list[ast.keyword] = []
    while isinstance(node, ast.Call):
        keywords += node.keywords
        node = node.func
    return node, keywords


def heading(node: ast.AST) -> ast.AST:
    """A node that covers only `def name` of a definition, so that a message underlines just that."""
    if not isinstance(node, ast.FunctionDef):
        return node
    end = node.col_offset + len(f"def {node.name}".encode())
    return ast.Pass(
        lineno=node.lineno, end_lineno=node.lineno, col_offset=node.col_offset, end_col_offset=end
    )
