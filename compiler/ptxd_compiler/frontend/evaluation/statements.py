"""The effects of statements."""

import ast
import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ptxd_compiler.errors import Problem
from ptxd_compiler.frontend.evaluation import classes, operators
from ptxd_compiler.frontend.evaluation.expressions import Expressions
from ptxd_compiler.frontend.evaluation.failures import UnknownValue, not_evaluated
from ptxd_compiler.frontend.evaluation.frames import DELETED, ClassScope, Frame
from ptxd_compiler.frontend.evaluation.parts import changeable_parts
from ptxd_compiler.frontend.syntax import BINARY, bound_names, mentioned_names, own_nodes
from ptxd_compiler.frontend.values import ExceptionClass, External, Namespace


class Jump(enum.Enum):
    BREAK = enum.auto()
    CONTINUE = enum.auto()


class Returned(NamedTuple):
    value: Any


# How a statement ends, when the next one does not follow it.
Exit = Jump | Returned | None


class Statements(Expressions):
    """Evaluates statements too."""

    @property
    def values(self) -> dict[str, Any]:
        return self.frame.values if self.frame else self.moment.values

    def execute(self, node: ast.stmt) -> Exit:
        try:
            self.budget.spend(1)
            return self._execute(node)
        except Exception as error:
            raise self.located(error, node) from None

    def block(self, body: Sequence[ast.stmt]) -> Exit:
        for node in body:
            if (ending := self.execute(node)) is not None:
                return ending
        return None

    def body(self, body: Sequence[ast.stmt]) -> Exit:
        """Run a function or a class. A failure that affects only the names it binds leaves those unknown."""
        for node in body:
            try:
                ending = self.execute(node)
            except Problem as problem:
                if not self._is_contained(node):
                    raise
                self.values.update(dict.fromkeys(bound_names(node), problem))
            else:
                if ending is not None:
                    return ending
        return None

    def _is_contained(self, node: ast.stmt) -> bool:
        nodes = list(own_nodes([node]))
        self.budget.spend(len(nodes))
        leaves = (ast.Return, ast.Yield, ast.YieldFrom, ast.Global, ast.Nonlocal)
        if isinstance(node, ast.Raise) or any(isinstance(each, leaves) for each in nodes):
            return False
        names = mentioned_names(node)
        frames = self.frame.chain() if self.frame else ()
        touched = [value for frame in frames for name, value in frame.values.items() if name in names]
        return not changeable_parts(tuple(touched), self.budget)

    def _execute(self, node: ast.stmt) -> Exit:
        match node:
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AugAssign():
                self._augment(node)
            case ast.If():
                return self.block(node.body if operators.truth(self.evaluate(node.test)) else node.orelse)
            case ast.Return():
                return Returned(node.value and self.evaluate(node.value))
            case ast.Expr():
                self.evaluate(node.value)
            case ast.FunctionDef() | ast.ClassDef():
                self.values[node.name] = self._decorated(node)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self.values[alias.asname or alias.name.partition(".")[0]] = self.home.imported(
                        node, alias
                    )
            case ast.For() | ast.While():
                return self._repeat(node)
            case ast.AnnAssign():
                if node.value:
                    self.assign(node.target, self.evaluate(node.value))
            case ast.Delete():
                for target in node.targets:
                    self._delete(target)
            case ast.Break():
                return Jump.BREAK
            case ast.Continue():
                return Jump.CONTINUE
            case ast.Assert():
                if not operators.truth(self.evaluate(node.test)):
                    raise UnknownValue("this assertion fails")
            case ast.Raise():
                raise UnknownValue("the program raises an exception here")
            case ast.Pass():
                pass
            case _:
                raise not_evaluated(f"this `{type(node).__name__.lower()}` statement")
        return None

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, list(self.budget.iterate(value)))
        elif isinstance(target, ast.Subscript):
            self._store(self.evaluate(target.value), self.evaluate(target.slice), value)
        elif isinstance(target, ast.Attribute):
            self._set_attribute(target, value)

    def _store(self, container: Any, index: Any, value: Any) -> None:
        self.moment.check_changeable(container)
        operators.store(self.budget, container, index, value)

    def _set_attribute(self, target: ast.Attribute, value: Any) -> None:
        holder = self.evaluate(target.value)
        if not (isinstance(holder, Namespace) and isinstance(holder.scope, ClassScope)):
            raise not_evaluated("an assignment to this attribute")
        self.moment.check_changeable(holder)
        holder.scope.values[target.attr] = self.home.class_overrides(holder.name).get(target.attr, value)

    def _unpack(self, targets: list[ast.expr], items: list[Any]) -> None:
        for index, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                end = len(items) - (len(targets) - index - 1)
                items[index:end] = [items[index:end]]
        if len(items) != len(targets):
            raise ValueError(f"{len(items)} values for {len(targets)} names")
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _augment(self, node: ast.AugAssign) -> None:
        def combine(old: Any) -> Any:
            in_place = isinstance(old, list | dict | set | np.ndarray)
            if in_place:
                self.moment.check_changeable(old)
            name = BINARY[type(node.op)]
            return operators.binary(self.budget, name, old, self.evaluate(node.value), in_place)

        if isinstance(node.target, ast.Subscript):
            container, index = self.evaluate(node.target.value), self.evaluate(node.target.slice)
            self._store(container, index, combine(operators.subscript(self.budget, container, index)))
        else:
            self.assign(node.target, combine(self.evaluate(node.target)))

    def _delete(self, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id] = DELETED
        elif isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self._delete(each)
        elif isinstance(target, ast.Subscript):
            container, index = self.evaluate(target.value), self.evaluate(target.slice)
            self.moment.check_changeable(container)
            self.budget.weigh((container, index))
            del container[index]
        else:
            raise not_evaluated("`del` of an attribute")

    def _repeat(self, node: ast.For | ast.While) -> Exit:
        if isinstance(node, ast.For):
            rounds = self.budget.iterate(self.evaluate(node.iter))
        else:
            rounds = iter(lambda: operators.truth(self.evaluate(node.test)), False)
        for item in rounds:
            if isinstance(node, ast.For):
                self.assign(node.target, item)
            ending = self.block(node.body)
            if ending is Jump.BREAK:
                return None
            if isinstance(ending, Returned):
                return ending
        return self.block(node.orelse)

    def _decorated(self, node: ast.FunctionDef | ast.ClassDef) -> Any:
        decorators = [(each, self.evaluate(each)) for each in node.decorator_list]
        value = self.define(node) if isinstance(node, ast.FunctionDef) else self._class(node)
        for place, decorator in reversed(decorators):
            try:
                value = self.call(decorator, [value], {})
            except Exception as error:
                raise self.located(error, place) from None
        return value

    def _class(self, node: ast.ClassDef) -> object:
        bases = self.items(node.bases)
        if classes.is_exception(bases):
            return ExceptionClass(node.name)
        if node.keywords:
            raise not_evaluated("a class with a metaclass or other keywords")
        self.budget.spend(200 + 50 * len(node.body))
        overrides = {} if self.frame else self.home.class_overrides(node.name)
        inner = self.inside(Frame(dict(overrides), self.closure, "class"))
        base = classes.enum_base(bases)
        members: dict[str, Any] = {}
        for each in node.body:
            if base and isinstance(each, ast.FunctionDef):
                members[each.name] = inner.define(each)
            elif base and isinstance(each, ast.Assign) and inner._is_auto(each.value):
                number = classes.next_enum_value(base, inner.values)
                for target in each.targets:
                    inner.assign(target, number)
            else:
                inner.body([each])
            inner.values.update(overrides)
        kept = {name: value for name, value in inner.values.items() if value is not DELETED}
        return classes.make_class(node, bases, kept | members)

    def _is_auto(self, node: ast.expr) -> bool:
        return (
            isinstance(node, ast.Call) and not node.args and External("enum.auto") == self.evaluate(node.func)
        )
