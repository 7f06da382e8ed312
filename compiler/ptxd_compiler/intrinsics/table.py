"""How an intrinsic is declared: a type rule that returns its own lowering.

A rule takes a `Fact` for each argument. It is pure, as inference may ask more than once. It returns a
`Fact` when the result is known while compiling, an `Overload` to emit code, or a `Delegate` to call a
function in `library/`; or it raises a `Problem`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cache
from typing import Any, TypeVar

from ptxd.types import Type
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.typesystem.binding import Parameters
from ptxd_compiler.typesystem.conversions import best_match
from ptxd_compiler.typesystem.facts import Fact


class Effect(Flag):
    NONE = 0
    # Waits for other threads.
    WAITS = auto()
    # Gives a result through which a loop can watch other threads.
    POLLS = auto()
    # Says that a loop around it may be waiting for other threads.
    SPINS = auto()
    ALLOCATES_LOCAL = auto()
    COOPERATIVE = auto()
    # Loads so much at once that to unroll a loop around it would only cost registers.
    LOADS_WIDELY = auto()


@dataclass(slots=True)
class Overload:
    """`emit` takes an `Emitter` and the arguments' data (see `lowering.layout`), and gives the result's."""

    result: Type | Fact
    emit: Callable[..., Any]
    # The types to convert the arguments to first; None, or a missing entry, leaves one as it is.
    params: Sequence[Type | None] = ()
    # The arguments whose memory it may write.
    writes: tuple[int, ...] = ()
    effects: Effect = Effect.NONE
    # The type to convert the result to afterwards.
    returns: Type | None = None
    # The arguments that it gets, which the fields above count among.
    uses: range | None = None

    @property
    def result_type(self) -> Type:
        return self.result.type if isinstance(self.result, Fact) else self.result


@dataclass(slots=True)
class Delegate:
    """A call of `function`, written as "module.name", in the kernel-language library."""

    function: str
    params: Sequence[Type | None] = ()
    # Constants to pass after the call's own arguments.
    extra: Sequence[Fact] = ()
    returns: Type | None = None
    uses: range | None = None


Outcome = Fact | Overload | Delegate
_Function = TypeVar("_Function", bound=Callable[..., Outcome])


def using(arguments: range, outcome: Outcome) -> Outcome:
    """The outcome of a rule that was asked about only some of a call's arguments."""
    return outcome if isinstance(outcome, Fact) else replace(outcome, uses=arguments)


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Outcome]
    # Sees optionals and `IntEnum` members as they are, not as the values in them.
    is_raw: bool = False
    # Combines its arguments, so under `literals="float32"` an integer beside a float32 becomes one.
    mixes: bool = False

    @property
    def parameters(self) -> Parameters:
        return _signature(self.function)[0]

    def __call__(self, facts: Sequence[Fact]) -> Outcome:
        """`facts` has one for each named parameter, and then those that `*args` takes."""
        names, positional = self.parameters.names, self.parameters.positional
        if positional == len(names):
            return self.function(*facts)
        keywords = dict(zip(names[positional:], facts[positional:], strict=False))
        return self.function(*facts[:positional], *facts[len(names) :], **keywords)

    def default(self, name: str) -> Fact:
        return _signature(self.function)[1][name]


@cache
def _signature(function: Callable[..., Outcome]) -> tuple[Parameters, dict[str, Fact]]:
    declared = inspect.signature(function).parameters.values()
    named = [each for each in declared if each.kind is not each.VAR_POSITIONAL]
    # A `partial` turns the keywords that it binds into parameters with defaults.
    named = [each for each in named if each.default is each.empty or isinstance(each.default, Fact)]
    defaults = {each.name: each.default for each in named if each.default is not each.empty}
    positional = sum(each.kind is not each.KEYWORD_ONLY for each in named)
    takes_more = any(each.kind is each.VAR_POSITIONAL for each in declared)
    return Parameters(tuple(each.name for each in named), positional, defaults, takes_more), defaults


@dataclass
class Table:
    """The intrinsics of one topic."""

    functions: dict[str, Rule] = field(default_factory=dict)
    # Names that are read rather than called, such as `cuda.laneid`.
    values: dict[str, Rule] = field(default_factory=dict)
    # By the class of the receiver's type, which is the rule's first argument.
    attributes: dict[tuple[type[Type], str], Rule] = field(default_factory=dict)
    methods: dict[tuple[type[Type], str], Rule] = field(default_factory=dict)

    def function(
        self, *names: str, raw: bool = False, mixes: bool = False
    ) -> Callable[[_Function], _Function]:
        return _register(self.functions, names, raw, mixes)

    def value(self, *names: str) -> Callable[[_Function], _Function]:
        return _register(self.values, names)

    def attribute(self, receiver: type[Type], *names: str) -> Callable[[_Function], _Function]:
        return _register(self.attributes, [(receiver, name) for name in names])

    def method(self, receiver: type[Type], *names: str) -> Callable[[_Function], _Function]:
        return _register(self.methods, [(receiver, name) for name in names])

    def include(self, other: Table) -> None:
        for name in ("functions", "values", "attributes", "methods"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if repeated := ours.keys() & theirs.keys():
                raise ValueError(f"declared twice: {repeated}")
            ours.update(theirs)


def _register(
    rules: dict[Any, Rule], keys: Sequence[Any], raw: bool = False, mixes: bool = False
) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        rules.update(dict.fromkeys(keys, Rule(function, raw, mixes)))
        return function

    return register


class ArgumentProblem(Problem):
    """A problem whose place is one argument of the call."""

    def __init__(self, about: Fact, code: Code, message: str, hint: str) -> None:
        super().__init__(code, message, hint)
        self.about = about


Cases = tuple[tuple[Type, ...], ...]


def each_of(listed: Sequence[Type], arity: int = 1) -> Cases:
    """For each type, the case in which all arguments have it."""
    return tuple((each,) * arity for each in listed)


def choose(cases: Cases, *arguments: Fact) -> tuple[Type, ...] | None:
    """The case that Numba would convert the arguments to."""
    return _choose(cases, tuple(each.type for each in arguments))


@cache
def _choose_among_scalars(cases: Cases, given: tuple[Type, ...]) -> int | None:
    return best_match(given, cases)


def _choose(cases: Cases, given: tuple[Type, ...]) -> tuple[Type, ...] | None:
    if given in cases:
        return given
    # Only NumPy's few scalar types may enter the cache, which outlives the compilation.
    is_scalar = all(hasattr(each, "bitwidth") for each in given)
    index = _choose_among_scalars(cases, given) if is_scalar else None
    return None if index is None else cases[index]
