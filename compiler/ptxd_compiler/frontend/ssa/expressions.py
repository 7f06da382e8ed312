"""Expressions to SSA."""

import ast
from collections.abc import Sequence

from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.ssa.graph import Graph, Join
from ptxd_compiler.frontend.ssa.literals import fold
from ptxd_compiler.frontend.ssa.names import Names
from ptxd_compiler.frontend.ssa.unsupported import unsupported
from ptxd_compiler.frontend.syntax import BINARY, UNARY, default_nodes
from ptxd_compiler.ir import nodes as ir

OPERATORS = BINARY | UNARY | {ast.Not: "not_", ast.Is: "is_", ast.IsNot: "is_not"}


class Expressions:
    def __init__(self, graph: Graph, names: Names) -> None:
        self.graph = graph
        self.names = names
        # Inner functions by the constant that stands for each, with the values of their defaults.
        self.definitions: dict[ir.Op, tuple[ir.InnerFunction, list[ir.Op]]] = {}
        self._closing: list[ir.Op] = []

    def call(self, node: ast.AST, callee: str, *arguments: ir.Op) -> ir.Op:
        return self.graph.add(ir.Call(node, callee, arguments))

    def const(self, node: ast.AST, value: object) -> ir.Op:
        return self.graph.add(ir.Const(node, value))

    def invalid(self, node: ast.AST, problem: Problem | None = None) -> ir.Op:
        return self.graph.add(ir.Invalid(node, problem or unsupported(node)))

    def joins(self, node: ast.AST, count: int, *extra: str | None) -> list[Join]:
        names = (*self.names.assigned_in(node), *extra)
        return [Join(node, names) for _ in range(count)]

    def value(self, node: ast.expr) -> ir.Op:
        match node:
            case ast.Name():
                return self._name(node)
            case ast.Constant():
                return self.const(node, node.value)
            case ast.BinOp():
                return self._operator(node, node.op, self.value(node.left), self.value(node.right))
            case ast.Subscript():
                return self.call(node, "operator.getitem", self.value(node.value), self.value(node.slice))
            case ast.Attribute():
                return self.call(node, f".{node.attr}", self.value(node.value))
            case ast.Call():
                return self._call(node)
            case ast.Tuple():
                return self._tuple(node, node.elts)
            case ast.UnaryOp():
                return self._operator(node, node.op, self.value(node.operand))
            case ast.Compare(ops=[operator], comparators=[right]):
                return self._compare(node, operator, self.value(node.left), right)[0]
            case ast.Compare() | ast.BoolOp() | ast.IfExp():
                return self._choice(node)
            case ast.Slice():
                parts = (node.lower, node.upper, node.step)
                bounds = [self.value(each) if each else self.const(node, None) for each in parts]
                return self.call(node, "builtins.slice", *bounds)
            case ast.NamedExpr():
                value = self.value(node.value)
                self.graph.assign(node.target.id, value, node.target)
                return value
            case ast.Lambda():
                return self._close(self.define(node), node)
            case ast.JoinedStr():
                return self.call(node, "syntax.text", *map(self.value, node.values))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.value(node.value)
        return self.invalid(node)

    def sequence(self, node: ast.expr) -> ir.Op:
        """The value of something that is only searched or walked, where a list is as good as a tuple."""
        return self._tuple(node, node.elts) if isinstance(node, ast.List | ast.Set) else self.value(node)

    def condition(self, node: ast.expr, if_true: Join, if_false: Join) -> None:
        """Jump to one of two joins. Each comparison gets its own branch, so later code can rely on it."""
        match node:
            case ast.UnaryOp(op=ast.Not()):
                self.condition(node.operand, if_false, if_true)
            case ast.BoolOp():
                for operand in node.values[:-1]:
                    (rest,) = self.joins(node, 1)
                    ways = (rest, if_false) if isinstance(node.op, ast.And) else (if_true, rest)
                    self.condition(operand, *ways)
                    self.graph.enter(rest)
                self.condition(node.values[-1], if_true, if_false)
            case ast.Compare():
                left = self.value(node.left)
                for operator, right in zip(node.ops, node.comparators, strict=True):
                    holds, left = self._compare(node, operator, left, right)
                    rest = if_true if right is node.comparators[-1] else self.joins(node, 1)[0]
                    self.test(holds, rest, if_false)
                    if rest is not if_true:
                        self.graph.enter(rest)
            case _:
                self.test(self.value(node), if_true, if_false, node)

    def test(self, value: ir.Op, if_true: Join, if_false: Join, node: ast.AST | None = None) -> None:
        self.graph.branch(self.call(node or value.node, "builtins.bool", value), if_true, if_false)

    def _choice(self, node: ast.Compare | ast.BoolOp | ast.IfExp) -> ir.Op:
        graph = self.graph
        (done,) = self.joins(node, 1, None)
        if isinstance(node, ast.BoolOp):
            for operand in node.values[:-1]:
                (rest,) = self.joins(node, 1)
                value = graph.variables[None] = self.value(operand)
                ways = (rest, done) if isinstance(node.op, ast.And) else (done, rest)
                self.test(value, *ways, operand)
                graph.enter(rest)
            graph.variables[None] = self.value(node.values[-1])
            graph.jump(done)
        else:
            arms = self.joins(node, 2)
            self.condition(node.test if isinstance(node, ast.IfExp) else node, *arms)
            for arm, holds in zip(arms, (True, False), strict=True):
                graph.enter(arm)
                if isinstance(node, ast.IfExp):
                    graph.variables[None] = self.value(node.body if holds else node.orelse)
                else:
                    graph.variables[None] = self.const(node, holds)
                graph.jump(done)
        graph.enter(done)
        return graph.read(None, node)

    def _operator(self, node: ast.expr, operator: ast.AST, *operands: ir.Op) -> ir.Op:
        name = OPERATORS[type(operator)]
        written = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]  # type: ignore[attr-defined]
        literals = [
            op.value
            for op, at in zip(operands, written, strict=True)
            if type(op) is ir.Const and op.node is at
        ]
        if len(literals) == len(operands) and (folded := fold(name, *literals)) is not None:
            del self.graph.block.ops[-len(operands) :]
            return self.const(node, folded)
        return self.call(node, f"operator.{name}", *operands)

    def _compare(
        self, node: ast.AST, operator: ast.cmpop, left: ir.Op, right: ast.expr
    ) -> tuple[ir.Op, ir.Op]:
        """The result of one comparison, and its right operand."""
        if isinstance(operator, ast.In | ast.NotIn):
            container = self.sequence(right)
            found = self.call(node, "operator.contains", container, left)
            holds = found if isinstance(operator, ast.In) else self.call(node, "operator.not_", found)
            return holds, container
        other = self.value(right)
        return self.call(node, f"operator.{OPERATORS[type(operator)]}", left, other), other

    def _arguments(self, nodes: Sequence[ast.expr]) -> tuple[list[ir.Op], list[str | None]]:
        values = [self.value(each.value if isinstance(each, ast.Starred) else each) for each in nodes]
        return values, ["*" if isinstance(each, ast.Starred) else None for each in nodes]

    def _tuple(self, node: ast.AST, items: Sequence[ast.expr]) -> ir.Op:
        values, labels = self._arguments(items)
        return self.graph.add(ir.Call(node, "syntax.tuple", values, labels if any(labels) else ()))

    def _call(self, node: ast.Call) -> ir.Op:
        definition = self.graph.variables.get(node.func.id) if isinstance(node.func, ast.Name) else None
        if definition is None or definition not in self.definitions:
            definition, callee = None, self.value(node.func)
        values, labels = self._arguments(node.args)
        for keyword in node.keywords:
            values.append(self.value(keyword.value) if keyword.arg else self.invalid(keyword))
            labels.append(keyword.arg)
        if definition is not None:
            callee = self._close(definition, node.func, is_called=True)
        result = self.graph.add(ir.Call(node, callee, values, labels if any(labels) else ()))
        if definition is None or not (nonlocals := self.definitions[definition][0].nonlocals):
            return result
        for index, name in enumerate(nonlocals, 1):
            self.graph.assign(
                name, self.call(node, "operator.getitem", result, self.const(node, index)), node
            )
        return self.call(node, "operator.getitem", result, self.const(node, 0))

    def _name(self, node: ast.Name) -> ir.Op:
        if node.id not in self.names.locals:
            return self.graph.add(ir.Global(node, node.id))
        return self._variable(node.id, node)

    def _variable(self, name: str, node: ast.AST) -> ir.Op:
        value = self.graph.read(name, node)
        return self._close(value, node) if value in self.definitions else value

    def define(self, node: ast.FunctionDef | ast.Lambda) -> ir.Op:
        """A constant that stands for an inner function until something reads it."""
        inner = self.names.inner_function(node)
        defaults = [self.value(each) for each in default_nodes(node.args).values()]
        definition = self.const(node, inner)
        self.definitions[definition] = inner, defaults
        return definition

    def _close(self, definition: ir.Op, node: ast.AST, is_called: bool = False) -> ir.Op:
        """Python's closures see later assignments, so each use captures the variables anew."""
        inner, defaults = self.definitions[definition]
        if definition in self._closing:
            message = f"the inner function `{inner.name}` calls itself through another"
            return self.invalid(node, Problem(Code.BAD_RECURSION, message, "move both to module level"))
        if inner.nonlocals and not is_called:
            message = f"`{inner.name}` uses `nonlocal`, so only the function that defines it can call it"
            return self.invalid(node, Problem(Code.UNSUPPORTED_SYNTAX, message, "return the new values"))
        self._closing.append(definition)
        captured = [self._variable(name, node) for name in inner.captures]
        self._closing.pop()
        return self.call(node, "syntax.closure", definition, *captured, *defaults)
