"""Finds statements that do nothing, but look as if they were meant to."""

import ast
from collections.abc import Iterator, Sequence

from ptxd import types
from ptxd.diagnostics import Diagnostic
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.syntax import function_body
from ptxd_compiler.frontend.values import External, PyFunction
from ptxd_compiler.inference.program import TypedFunction
from ptxd_compiler.ir import nodes as ir
from ptxd_compiler.source import Span


def no_effect(typed: TypedFunction) -> Iterator[Diagnostic]:
    function = typed.function
    unused = set(_expression_statements(function_body(function.node)))
    for op in function.ops() if unused else ():
        if op.node in unused and (fact := typed.facts[op.id]):
            span = function.span(op)
            if isinstance(op.node, ast.Compare) and getattr(op, "callee", None) == "operator.eq":
                yield _warning("this compares, and stores nothing", "to assign, write `=`", span)
            elif not isinstance(op.node, ast.Compare) and isinstance(fact.static, External | PyFunction):
                yield _warning(
                    f"this names `{span.text}`, but does not call it", f"write `{span.text}()`", span
                )

    arrays = {each.name for each in function.params if isinstance(typed.fact(each).type, types.Array)}
    for each in function.assignments:
        if each.name in arrays and each.block in typed.reachable and _is_lost(typed, each):
            message = f"this rebinds the name `{each.name}`, and stores nothing in the array"
            yield _warning(message, f"assign an element, as in `{each.name}[i] = ...`", function.span(each))


def _is_lost(typed: TypedFunction, assignment: ir.Mention) -> bool:
    # A phi that nothing reads is dropped, and has no id.
    fact = typed.facts[assignment.value.id] if assignment.value.id >= 0 else None
    return fact is not None and isinstance(fact.type, types.Scalar) and not assignment.value.users


def _expression_statements(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    pending = list(body)
    for node in pending:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Name | ast.Attribute | ast.Compare):
            yield node.value
        for block in ("body", "orelse", "cases"):
            pending += getattr(node, block, ())


def _warning(message: str, hint: str, span: Span) -> Diagnostic:
    return Problem(Code.NO_EFFECT, message, hint, span).diagnostic()
