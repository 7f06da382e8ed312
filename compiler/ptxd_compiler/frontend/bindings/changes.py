"""Finds every statement that may change a list, array or class in place, under any name.

The search follows one object through a module and its functions, ignoring the order of statements.
It may report a change that never happens: that costs an evaluation or an error, but never a wrong value.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ptxd_compiler.frontend.bindings import library_effects as effects
from ptxd_compiler.frontend.bindings.library_effects import Effect
from ptxd_compiler.frontend.bindings.outline import Outline
from ptxd_compiler.frontend.bindings.reach import DEEP, NOTHING, Reach, Shape, item, join, wrapped
from ptxd_compiler.frontend.bindings.steps import Step
from ptxd_compiler.frontend.evaluation.budget import Budget
from ptxd_compiler.frontend.evaluation.failures import UnknownValue
from ptxd_compiler.frontend.evaluation.methods import CHANGING_METHODS
from ptxd_compiler.frontend.libraries import BUILTIN_NAMES
from ptxd_compiler.frontend.syntax import (
    FunctionNode,
    bound_names,
    default_nodes,
    dotted_name,
    function_body,
    may_be_alias,
    own_nodes,
    parameter_names,
    positional_names,
)


@dataclass(frozen=True)
class Family:
    """The module-level names that may share an object, and all that may change it."""

    names: frozenset[str] = frozenset()
    # By the position of a step.
    changes: Mapping[int, ast.AST] = field(default_factory=dict)
    # Changes inside functions, which happen whenever those are called, with the step that holds each.
    hazards: tuple[tuple[ast.AST, Step], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.changes or self.hazards)

    def covers(self, other: Family) -> bool:
        return (
            other.names <= self.names
            and other.changes.keys() <= self.changes.keys()
            and set(other.hazards) <= set(self.hazards)
        )

    def __or__(self, other: Family) -> Family:
        hazards = tuple(dict.fromkeys((*self.hazards, *other.hazards)))
        return Family(self.names | other.names, {**other.changes, **self.changes}, hazards)


def find_family(
    outline: Outline, budget: Budget, names: Iterable[str], shape: Shape, attributes: Iterable[str] = ()
) -> Family:
    """The family of an object that has these global names, and these names as an attribute."""
    names, attributes = list(names), list(attributes)
    try:
        family = _Search(outline, budget, shape).module(names, attributes)
        if family.changes and not shape.is_array:
            # The changes may have put other containers inside this one.
            family = _Search(outline, budget, Shape(DEEP, False)).module(names, attributes)
    except RecursionError:
        raise UnknownValue("the code that uses it is nested too deeply") from None
    return family


def captured_change(
    outline: Outline, budget: Budget, function: FunctionNode, name: str, shape: Shape
) -> ast.AST | None:
    """Where a function inside `function` may change the object that is its local `name`."""
    search = _Search(outline, budget, shape)
    search.step = outline.steps[0]
    search.function(function, _Scope(), {name: search.whole})
    return next((node for node, _ in search.hazards), None)


@dataclass
class _Scope:
    """The names of a module or of one call."""

    names: dict[str, Reach] = field(default_factory=dict)
    result: Reach = NOTHING
    change: ast.AST | None = None
    # The function that is being searched, under each of its local names.
    owners: dict[str, ast.AST] = field(default_factory=dict)


class _Search:
    def __init__(self, outline: Outline, budget: Budget, shape: Shape) -> None:
        self.outline = outline
        self.budget = budget
        self.is_array = shape.is_array
        self.whole: Reach = frozenset({(0, shape.depth)})
        self.step: Step
        self.globals = _Scope()
        # Attributes and functions are told apart by name only.
        self.attributes: dict[str, Reach] = {}
        self.results: dict[str, Reach] = {}
        self.hazards: dict[tuple[ast.AST, Step], None] = {}
        self.calls: dict[tuple[ast.AST, frozenset[tuple[str, Reach]]], _Scope] = {}
        self.definitions: dict[str, list[ast.FunctionDef]] | None = None

    def module(self, names: list[str], attributes: list[str]) -> Family:
        self.globals.names = dict.fromkeys(names, self.whole)
        self.attributes = dict.fromkeys(attributes, self.whole)
        changes: dict[int, ast.AST] = {}
        before = None
        while before != (now := (dict(self.globals.names), dict(self.attributes), dict(self.results))):
            before = now
            self.calls.clear()
            for step in self.outline.steps:
                self.step = step
                self.globals.change = None
                self.statement(self.step.node, self.globals)
                if self.globals.change:
                    changes[self.step.position] = self.globals.change
        return Family(frozenset(self.globals.names), changes, tuple(self.hazards))

    def function(self, node: FunctionNode, outer: _Scope, given: Mapping[str, Reach]) -> _Scope:
        body = function_body(node)
        declared = {
            name
            for each in own_nodes(body)
            if isinstance(each, ast.Global | ast.Nonlocal)
            for name in each.names
        }
        own = {*parameter_names(node.args), *(name for each in body for name in bound_names(each))} - declared
        scope = _Scope({name: reach for name, reach in outer.names.items() if name not in own} | dict(given))
        scope.owners = outer.owners | dict.fromkeys(own, node)
        before = None
        while before != scope.names:
            before = dict(scope.names)
            for each in body:
                self.statement(each, scope)
        for name, reach in scope.names.items():
            if name not in own:
                join(outer.names, name, reach)
        return scope

    def definition(self, node: FunctionNode, scope: _Scope, cls: Reach = NOTHING) -> Reach:
        """Search a function for what it does to the names around it. Returns the reach of its result."""
        # Compiled code gets a frozen copy of a global.
        if any(each.endswith(("jit", "vectorize")) for each in _decorator_names(node)):
            return NOTHING
        given = {name: self.reach(each, scope) for name, each in default_nodes(node.args).items()}
        given |= dict.fromkeys({"cls"} & set(positional_names(node.args)), cls)
        # In a method, `type(self)` and `self.__class__` lead to the class too.
        given.setdefault("type", wrapped(cls))
        join(self.attributes, "__class__", cls)
        inner = self.function(node, scope, {name: reach for name, reach in given.items() if reach})
        if inner.change:
            self.hazards[inner.change, self.step] = None
        return inner.result

    def statement(self, node: ast.stmt, scope: _Scope, cls: Reach = NOTHING) -> None:
        self.budget.spend(1 + len(scope.names) // 4)
        if not cls and not self.outline.may_mention(node, (*scope.names, *self.attributes, *self.results)):
            return
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                join(self.results, node.name, self.definition(node, scope, cls))
            case ast.ClassDef():
                inner = _Scope(dict(scope.names))
                for each in node.body:
                    self.statement(each, inner, scope.names.get(node.name, NOTHING))
                    for name in bound_names(each):
                        join(self.attributes, name, inner.names.get(name, NOTHING))
                for base in node.bases:
                    join(scope.names, node.name, self.reach(base, scope))
                scope.change = scope.change or inner.change
            case ast.Assign() | ast.AnnAssign():
                reach = self.reach(node.value, scope)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.assign(target, reach, scope)
            case ast.AugAssign():
                self.change(self.reach(node.target, scope), node, scope)
                self.assign(node.target, self.copied(self.reach(node.value, scope)), scope)
            case ast.Delete():
                for target in node.targets:
                    self.assign(target, NOTHING, scope)
            case ast.Return():
                scope.result |= self.reach(node.value, scope)
            case _:
                self.parts(node, scope)

    def parts(self, node: ast.AST, scope: _Scope) -> None:
        if isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
            self.assign(node.target, item(self.reach(node.iter, scope)), scope)
        elif isinstance(node, ast.withitem) and node.optional_vars:
            self.assign(node.optional_vars, self.reach(node.context_expr, scope), scope)
        elif isinstance(node, ast.Match):
            reach = self.reach(node.subject, scope)
            for name in (name for case in node.cases for name in bound_names(case.pattern)):
                join(scope.names, name, reach | item(reach))
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.statement(child, scope)
            elif isinstance(child, ast.expr):
                self.reach(child, scope)
            else:
                self.parts(child, scope)

    def change(self, reach: Reach, node: ast.AST, scope: _Scope) -> None:
        if scope.change is None and any(wrapping == 0 for wrapping, _ in reach):
            scope.change = node

    def assign(self, target: ast.expr, reach: Reach, scope: _Scope) -> None:
        match target:
            case ast.Name():
                join(scope.names, target.id, reach)
            case ast.Tuple() | ast.List():
                for each in target.elts:
                    self.assign(each, item(reach), scope)
            case ast.Starred():
                self.assign(target.value, wrapped(reach), scope)
            case ast.Subscript():
                self.reach(target.slice, scope)
                self.change(self.reach(target.value, scope), target, scope)
                self.hold(
                    target.value, wrapped(reach | (item(reach) if self.slices(target) else NOTHING)), scope
                )
                # A store by a slice or by several indices is nearly always into an array, which copies.
                if not (self.is_array and isinstance(target.slice, ast.Slice | ast.Tuple)):
                    self.escape(target.value, reach, target, scope)
            case ast.Attribute():
                self.change(self.reach(target.value, scope), target, scope)
                join(self.attributes, target.attr, reach)

    def hold(self, container: ast.expr, reach: Reach, scope: _Scope) -> None:
        """Record that something was put into a container."""
        while isinstance(container, ast.Subscript):
            container, reach = container.value, wrapped(reach)
        if isinstance(container, ast.Name):
            join(scope.names, container.id, reach)
        elif isinstance(container, ast.Attribute):
            join(self.attributes, container.attr, reach)

    def escape(self, container: ast.expr, reach: Reach, node: ast.AST, scope: _Scope) -> None:
        """Count a store as a change if the container may have other names, which `hold` does not reach."""
        if not reach or scope.change or isinstance(container, ast.Attribute):
            return
        if isinstance(container, ast.Name):
            owner = scope.owners.get(container.id)
            places = [owner] if owner else [step.node for step in self.outline.binders(container.id)]
            nodes = [each for place in places for each in ast.walk(place)]
            self.budget.spend(len(nodes))
            if not may_be_alias(container.id, nodes):
                return
        scope.change = node

    def copied(self, reach: Reach) -> Reach:
        """The reach of a shallow copy. A copy of an array shares nothing with it."""
        return wrapped(item(frozenset(each for each in reach if each[0] or not self.is_array)))

    def slices(self, node: ast.Subscript) -> bool:
        axes = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if any(
            isinstance(x, ast.Slice) or (isinstance(x, ast.Constant) and x.value in (None, ...)) for x in axes
        ):
            return True
        return any(word in self.outline.text for word in ("slice(", "s_[", "newaxis"))

    def reach(self, node: ast.expr | None, scope: _Scope) -> Reach:
        self.budget.spend(1)
        match node:
            case None | ast.Constant():
                return NOTHING
            case ast.Name():
                return scope.names.get(node.id, NOTHING)
            case ast.Subscript():
                self.reach(node.slice, scope)
                reach = self.reach(node.value, scope)
                if not reach or self.slices(node):
                    return reach | item(reach)
                axes = len(node.slice.elts) if isinstance(node.slice, ast.Tuple) else 1
                inner = {(0, depth - axes) for wrapping, depth in reach if not wrapping and depth > axes}
                return item(frozenset(x for x in reach if x[0] or not self.is_array)) | inner
            case ast.Attribute():
                reach = self.reach(node.value, scope)
                if node.attr in effects.DESCRIBING_ATTRIBUTES:
                    return NOTHING
                if node.attr in CHANGING_METHODS:
                    # As in `add = table.append`, whose calls are not followed.
                    self.change(reach, node, scope)
                reach = reach if node.attr in effects.VIEW_ATTRIBUTES else item(reach)
                return reach | self.attributes.get(node.attr, NOTHING)
            case ast.Call():
                return self.call(node, scope)
            case ast.BinOp():
                reach = self.reach(node.left, scope) | self.reach(node.right, scope)
                return self.copied(reach) if isinstance(node.op, ast.Add | ast.Mult | ast.BitOr) else NOTHING
            case ast.Tuple() | ast.List() | ast.Set():
                return wrapped(self.union(node.elts, scope))
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                spread = self.union((value for key, value in pairs if key is None), scope)
                return wrapped(self.union(node.values, scope) | item(spread))
            case ast.Starred():
                return item(self.reach(node.value, scope))
            case ast.IfExp():
                self.reach(node.test, scope)
                return self.union((node.body, node.orelse), scope)
            case ast.BoolOp():
                return self.union(node.values, scope)
            case ast.NamedExpr():
                self.assign(node.target, reach := self.reach(node.value, scope), scope)
                return reach
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                inner_scope = _Scope(dict(scope.names))
                for clause in node.generators:
                    self.parts(clause, inner_scope)
                reach = self.reach(node.value if isinstance(node, ast.DictComp) else node.elt, inner_scope)
                scope.change = scope.change or inner_scope.change
                return wrapped(reach)
            case ast.Lambda():
                return wrapped(self.definition(node, scope))
            case ast.Yield() | ast.YieldFrom():
                reach = self.reach(node.value, scope)
                scope.result |= wrapped(reach | item(reach))
            case _:
                self.parts(node, scope)
        return NOTHING

    def union(self, nodes: Iterable[ast.expr], scope: _Scope) -> Reach:
        return NOTHING.union(*(self.reach(each, scope) for each in nodes))

    def call(self, node: ast.Call, scope: _Scope) -> Reach:
        given: dict[int | str | None, Reach] = {
            n: self.reach(each, scope) for n, each in enumerate(node.args)
        }
        given |= {each.arg: self.reach(each.value, scope) for each in node.keywords}
        given = {key: reach for key, reach in given.items() if reach}
        callee = _launched(node.func)
        name = getattr(callee, "attr", None) or getattr(callee, "id", "")
        result = self.results.get(name, NOTHING)
        if isinstance(callee, ast.Attribute):
            result |= self.method(self.reach(callee.value, scope), name, node, scope)
        else:
            result |= item(self.reach(callee, scope))
        if given and isinstance(callee, ast.Name) and (definitions := self.defined(name)):
            return result.union(*(self.enter(each, node, given, scope) for each in definitions))
        for key, reach in given.items():
            items = item(reach)
            match self.effect(callee, name, key, node):
                case Effect.VIEWS:
                    result |= reach | items
                case Effect.COLLECTS:
                    result |= wrapped(items)
                case Effect.PAIRS:
                    result |= wrapped(wrapped(items))
                case Effect.SHARES:
                    result |= _anyhow(reach)
                case Effect.STORES if isinstance(callee, ast.Attribute):
                    self.hold(callee.value, wrapped(reach), scope)
                    self.escape(callee.value, reach, node, scope)
                    result |= reach
                case Effect.STORES_ITEMS if isinstance(callee, ast.Attribute):
                    self.hold(callee.value, wrapped(items | item(items)), scope)
                    self.escape(callee.value, items, node, scope)
                case Effect.CHANGES_ITEMS:
                    self.change(items, node, scope)
                    result |= wrapped(items)
                case Effect.CHANGES:
                    scope.change = scope.change or node
                    result |= _anyhow(reach)
        return result

    def effect(self, callee: ast.expr, name: str, key: int | str | None, node: ast.Call) -> Effect:
        """What a function that the module does not define may do to the argument `key`."""
        if key in effects.OUTPUT_KEYWORDS:
            return Effect.CHANGES
        position = key if isinstance(key, int) else None
        if origin := self.outline.origin(callee):
            keywords = frozenset(each.arg or "" for each in node.keywords)
            return effects.library_effect(origin, position, keywords)
        if isinstance(callee, ast.Attribute):
            is_unbound = dotted_name(callee.value) in ("list", "dict", "set")
            return Effect.CHANGES if is_unbound else effects.method_effect(name, position)
        is_builtin = name in BUILTIN_NAMES and not self.outline.explicit_binders(name)
        return effects.builtin_effect(name) if is_builtin else Effect.CHANGES

    def method(self, receiver: Reach, name: str, node: ast.Call, scope: _Scope) -> Reach:
        if name in CHANGING_METHODS or name.startswith("__"):
            self.change(receiver, node, scope)
        if name in effects.VIEW_METHODS or any(each.arg == "copy" for each in node.keywords):
            return receiver
        if name in ("get", "pop", "setdefault"):
            return item(receiver)
        if name in ("items", "popitem"):
            return wrapped(self.copied(receiver)) | self.copied(receiver)
        return self.copied(receiver) if name in ("copy", "values", "_replace", "_asdict") else NOTHING

    def defined(self, name: str) -> list[ast.FunctionDef]:
        """The definitions that a call of this name may reach; none if it may reach anything else."""
        if self.definitions is None:
            self.definitions = defaultdict(list)
            for node in self.outline.statements:
                if isinstance(node, ast.FunctionDef):
                    self.definitions[node.name].append(node)
        others = [x for x in self.outline.explicit_binders(name) if not isinstance(x.node, ast.FunctionDef)]
        decorators = [each for node in self.definitions[name] for each in _decorator_names(node)]
        is_wrapped = not all(each.endswith(effects.PLAIN_DECORATORS) for each in decorators)
        return [] if others or is_wrapped else self.definitions[name]

    def enter(
        self,
        function: ast.FunctionDef,
        node: ast.Call,
        given: Mapping[int | str | None, Reach],
        scope: _Scope,
    ) -> Reach:
        """Follow the arguments into one of the module's functions."""
        positional, every = positional_names(function.args), parameter_names(function.args)
        is_spread = any(isinstance(each, ast.Starred) for each in node.args)
        bound: dict[str, Reach] = {}
        for key, reach in given.items():
            if isinstance(key, int) and key < len(positional) and not is_spread:
                join(bound, positional[key], reach)
            elif isinstance(key, str) and key in every:
                join(bound, key, reach)
            else:
                for name in every:
                    join(bound, name, reach | item(reach) | wrapped(reach))
        call = function, frozenset(bound.items())
        if call not in self.calls:
            self.calls[call] = _Scope()
            known = set(self.hazards)
            self.calls[call] = self.function(function, _Scope(), bound)
            # What an inner function does to an argument, it may do during this call.
            self.calls[call].change = self.calls[call].change or next(
                (x for x, _ in self.hazards.keys() - known), None
            )
        if self.calls[call].change:
            scope.change = scope.change or node
        return self.calls[call].result


def _decorator_names(node: FunctionNode) -> list[str]:
    decorators = getattr(node, "decorator_list", ())
    return [dotted_name(each.func if isinstance(each, ast.Call) else each) or "" for each in decorators]


def _launched(callee: ast.expr) -> ast.expr:
    """The kernel in `kernel[grid, block]` and `kernel.forall(n)`; any other callee as it is."""
    match callee:
        case ast.Subscript(value=kernel) | ast.Call(func=ast.Attribute(attr="forall", value=kernel)):
            return kernel
    return callee


def _anyhow(reach: Reach) -> Reach:
    """The reach of a result that may be the value, one of its items, or a container of either."""
    near = reach | item(reach)
    return near | wrapped(near)
