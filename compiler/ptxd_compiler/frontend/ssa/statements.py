"""Statements to SSA."""

import ast
from collections.abc import Callable

from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.ssa.expressions import OPERATORS, Expressions
from ptxd_compiler.frontend.ssa.graph import Graph, Join
from ptxd_compiler.frontend.ssa.names import Names, parameters
from ptxd_compiler.frontend.syntax import default_nodes, function_body
from ptxd_compiler.frontend.values import External
from ptxd_compiler.ir import nodes as ir
from ptxd_compiler.source import Source


def build_function(
    name: str, node: ast.FunctionDef | ast.Lambda, source: Source, inner: ir.InnerFunction | None = None
) -> ir.Function:
    """Never fails: what is not in the language becomes an `Invalid` operation."""
    captures = inner.captures if inner else ()
    graph = Graph(ir.Function(name, node, source))
    builder = _Statements(graph, Names(node, source, captures), inner.nonlocals if inner else ())
    declared = [*((each, node) for each in captures), *((each.arg, each) for each in parameters(node))]
    for index, (parameter, place) in enumerate(declared):
        graph.function.params.append(graph.add(ir.Param(place, parameter, index)))
        graph.assign(parameter, graph.function.params[-1], place)
    if node.args.kwarg:
        builder.invalid(node.args.kwarg)
    if inner and name not in builder.names.locals:
        builder.bind_own_name(inner)
    builder.body(function_body(node))
    if graph.is_reachable:
        builder.return_(node, builder.const(node, None))
    return graph.finish()


class _Statements(Expressions):
    def __init__(self, graph: Graph, names: Names, nonlocals: tuple[str, ...]) -> None:
        super().__init__(graph, names)
        self._nonlocals = nonlocals
        # For each enclosing loop, where `continue` and `break` go.
        self._loops: list[tuple[Join, Join]] = []
        self._is_unrolling = False

    def bind_own_name(self, inner: ir.InnerFunction) -> None:
        """Let an inner function call itself."""
        if not default_nodes(inner.node.args):
            definition = self.graph.variables[inner.name] = self.const(inner.node, inner)
            self.definitions[definition] = inner, []
            self.names.locals.add(inner.name)

    def body(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.graph.is_reachable:
                self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets=[ast.Name() as target], value=ast.Lambda() as function):
                self._assign(target, self.define(function))
            case ast.Assign():
                value = self.value(node.value)
                for each in node.targets:
                    self._assign(each, value)
            case ast.AugAssign():
                self._augment(node)
            case ast.If():
                self._if(node)
            case ast.For(iter=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))) if (
                name == "literal_unroll" and not self._is_unrolling
            ):
                self._unrolled_for(node)
            case ast.For():
                self._for(node, self.sequence(node.iter))
            case ast.While():
                self._loop(node, lambda body, done: self.condition(node.test, body, done))
            case ast.Expr(value=ast.Constant()) | ast.Pass() | ast.Global() | ast.AnnAssign(value=None):
                pass
            case ast.Nonlocal() if set(node.names) <= set(self._nonlocals) & self.graph.variables.keys():
                pass
            case ast.Expr():
                self.value(node.value)
            case ast.Return():
                self.return_(node, self.value(node.value) if node.value else self.const(node, None))
            case ast.AnnAssign(value=ast.expr() as expression):
                self._assign(node.target, self.value(expression))
            case ast.Continue() | ast.Break() if self._loops:
                self.graph.jump(self._loops[-1][isinstance(node, ast.Break)])
            case ast.Assert():
                self._assert(node)
            case ast.Raise(exc=ast.Call(func=kind, args=arguments, keywords=[])):
                self._raise(node, self.value(kind), *map(self.value, arguments))
            case ast.Raise(exc=ast.expr() as kind):
                self._raise(node, self.value(kind))
            case ast.Match():
                self._match(node)
            case ast.FunctionDef(decorator_list=[]):
                self.graph.assign(node.name, self.define(node), node)
            case ast.Delete() if all(isinstance(each, ast.Name) for each in node.targets):
                self.graph.variables.update(dict.fromkeys(self.names.assigned_in(node), self.graph.undefined))
            case _:
                # What it would have assigned is unknown rather than unassigned: no errors follow from it.
                self.graph.variables.update(dict.fromkeys(self.names.assigned_in(node), self.invalid(node)))

    def return_(self, node: ast.AST, value: ir.Op) -> None:
        if self._nonlocals:
            updated = [self.graph.read(name, node) for name in self._nonlocals]
            value = self.call(node, "syntax.tuple", value, *updated)
        self.graph.end(ir.Return(node, value))

    def _assign(self, target: ast.expr, value: ir.Op) -> None:
        match target:
            case ast.Name() if target.id in self.names.declared_global:
                message = (
                    f"a kernel cannot assign the global `{target.id}`: globals are frozen when it compiles"
                )
                self.invalid(target, Problem(Code.READ_ONLY, message, "pass an array, and store into it"))
            case ast.Name():
                self.graph.assign(target.id, value, target)
            case ast.Subscript():
                self.call(
                    target, "operator.setitem", self.value(target.value), self.value(target.slice), value
                )
            case ast.Attribute():
                self.call(target, f".{target.attr}=", self.value(target.value), value)
            case ast.Tuple() | ast.List():
                self._unpack(target, value)

    def _unpack(self, target: ast.Tuple | ast.List, value: ir.Op) -> None:
        star = next((at for at, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
        shape = self.const(target, len(target.elts)), self.const(target, star)
        items = self.call(target, "syntax.unpack", value, *shape)
        for index, each in enumerate(target.elts):
            item = self.call(each, "syntax.item", items, self.const(each, index))
            self._assign(each.value if isinstance(each, ast.Starred) else each, item)

    def _augment(self, node: ast.AugAssign) -> None:
        target, operator = node.target, f"operator.i{OPERATORS[type(node.op)].rstrip('_')}"
        if isinstance(target, ast.Name):
            self._assign(target, self.call(node, operator, self.value(target), self.value(node.value)))
            return
        place = [self.value(target.value)]
        if isinstance(target, ast.Subscript):
            place.append(self.value(target.slice))
            getter, setter = "operator.getitem", "operator.setitem"
        else:
            getter, setter = f".{target.attr}", f".{target.attr}="
        updated = self.call(node, operator, self.call(target, getter, *place), self.value(node.value))
        self.call(target, setter, *place, updated)

    def _if(self, node: ast.If) -> None:
        then, otherwise, done = self.joins(node, 3)
        self.condition(node.test, then, otherwise if node.orelse else done)
        for arm, statements in ((then, node.body), (otherwise, node.orelse)):
            if self.graph.enter(arm):
                self.body(statements)
                self.graph.jump(done)
        self.graph.enter(done)

    def _for(self, node: ast.For, items: ir.Op) -> None:
        """Every iterable is walked by a cursor, a plain integer, so that each loop is a counted one."""
        graph, at, cursor = self.graph, node.iter, f"for@{node.lineno}:{node.col_offset}"
        iterable = self.call(at, "syntax.iterable", items)
        graph.variables[cursor] = self.call(at, "syntax.first", iterable)

        def test(body: Join, done: Join) -> None:
            graph.branch(self.call(at, "syntax.more", iterable, graph.read(cursor, at)), body, done)

        def advance() -> None:
            position = graph.variables[cursor]
            item = self.call(at, "syntax.current", iterable, position)
            graph.variables[cursor] = self.call(at, "syntax.next", iterable, position)
            self._assign(node.target, item)

        self._loop(node, test, advance, cursor)

    def _unrolled_for(self, node: ast.For) -> None:
        """Items of mixed types each get a copy of the body. Inference prunes the spare copies."""
        graph, at = self.graph, node.iter
        items = self.sequence(at)
        uniform, exhausted, done = self.joins(node, 3)
        self._is_unrolling = True
        for index in range(ir.MAX_UNROLLED):
            body, following = self.joins(node, 2)
            position = self.const(at, index)
            graph.branch(
                self.call(at, "syntax.unrolls", items, position), body, exhausted if index else uniform
            )
            graph.enter(body)
            self._assign(node.target, self.call(at, "syntax.item", items, position))
            self._loops.append((following, done))
            self.body(node.body)
            self._loops.pop()
            graph.jump(following)
            if not graph.enter(following):
                break
        graph.jump(exhausted)
        if graph.enter(exhausted):
            self.body(node.orelse)
            graph.jump(done)
        graph.enter(uniform)
        self._for(node, items)
        graph.jump(done)
        graph.enter(done)
        self._is_unrolling = False

    def _loop(
        self,
        node: ast.For | ast.While,
        test: Callable[[Join, Join], None],
        advance: Callable[[], None] = lambda: None,
        *hidden: str,
    ) -> None:
        header, body = self.joins(node, 2, *hidden)
        exhausted, done = self.joins(node, 2)
        self.graph.open_loop(header)
        test(body, exhausted if node.orelse else done)
        self.graph.enter(body)
        advance()
        self._loops.append((header, done))
        self.body(node.body)
        self._loops.pop()
        self.graph.close_loop(header)
        if self.graph.enter(exhausted):
            self.body(node.orelse)
            self.graph.jump(done)
        self.graph.enter(done)

    def _assert(self, node: ast.Assert) -> None:
        holds, fails = self.joins(node, 2)
        self.condition(node.test, holds, fails)
        self.graph.enter(fails)
        message = [self.value(node.msg)] if node.msg else []
        self._raise(node, self.const(node, External("builtins.AssertionError")), *message)
        self.graph.enter(holds)

    def _raise(self, node: ast.stmt, *operands: ir.Op) -> None:
        self.call(node, "syntax.raise", *operands)
        self.graph.end(ir.Unreachable(node))

    def _match(self, node: ast.Match) -> None:
        subject = self.value(node.subject)
        (done,) = self.joins(node, 1)
        for case in node.cases:
            matched, guarded, missed = self.joins(node, 3)
            self._pattern(case.pattern, subject, matched, missed)
            self.graph.enter(matched)
            if case.guard:
                self.condition(case.guard, guarded, missed)
                self.graph.enter(guarded)
            self.body(case.body)
            self.graph.jump(done)
            if not self.graph.enter(missed):
                break
        self.graph.jump(done)
        self.graph.enter(done)

    def _pattern(self, node: ast.pattern, subject: ir.Op, matched: Join, missed: Join) -> None:
        match node:
            case ast.MatchValue():
                self.test(self.call(node, "operator.eq", subject, self.value(node.value)), matched, missed)
            case ast.MatchSingleton():
                is_it = self.call(node, "operator.is_", subject, self.const(node, node.value))
                self.test(is_it, matched, missed)
            case ast.MatchOr():
                for option in node.patterns[:-1]:
                    rest = Join(node, matched.names)
                    self._pattern(option, subject, matched, rest)
                    if not self.graph.enter(rest):
                        return
                self._pattern(node.patterns[-1], subject, matched, missed)
            case ast.MatchAs():
                if node.pattern:
                    bind = Join(node, matched.names)
                    self._pattern(node.pattern, subject, bind, missed)
                    self.graph.enter(bind)
                if node.name:
                    self.graph.assign(node.name, subject, node)
                self.graph.jump(matched)
            case _:
                invalid = self.invalid(node)
                self.graph.variables.update(dict.fromkeys(self.names.assigned_in(node), invalid))
                self.test(invalid, matched, missed)
