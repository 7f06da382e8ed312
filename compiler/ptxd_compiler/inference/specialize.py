"""Types a program: each function once for each list of argument types that it is called with."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from ptxd import types
from ptxd.diagnostics import Diagnostic
from ptxd.types import Signature, Type
from ptxd_compiler.errors import MAX_ERRORS, Code, CompileError, Problem, note, place_of
from ptxd_compiler.frontend.ssa import build_function
from ptxd_compiler.frontend.ssa.names import parameters
from ptxd_compiler.frontend.syntax import default_nodes
from ptxd_compiler.frontend.values import PyFunction
from ptxd_compiler.inference.calls import Calls, Evaluated, Keywords
from ptxd_compiler.inference.program import Argument, Resolution, TypedFunction
from ptxd_compiler.inference.solver import Solver
from ptxd_compiler.intrinsics.checks import expect_convertible
from ptxd_compiler.ir import nodes as ir
from ptxd_compiler.options import Options, parse_options
from ptxd_compiler.source import Span
from ptxd_compiler.typesystem.binding import Parameters, bind
from ptxd_compiler.typesystem.conversions import best_match
from ptxd_compiler.typesystem.facts import Fact, fact_of_members, fact_of_type, fact_of_value
from ptxd_compiler.typesystem.internal import NestedFunction, members

_MAX_CALL_DEPTH = 64
_MAX_NOTES = 8


def specialize(definition: PyFunction, signature: Signature, options: Options) -> TypedFunction:
    """Type an entry function and all that it calls, or raise `CompileError`."""
    specializer = Specializer()
    arguments = _complete(definition, [Argument(fact_of_type(each)) for each in signature.args], {}, options)
    result = signature.return_type if options.device else types.none
    typed = specializer.typed(
        definition, tuple(_as_parameter(each.fact) for each in arguments), options, result
    )
    if typed.errors:
        raise CompileError(sorted(_independent(typed.errors), key=place_of)[:MAX_ERRORS])
    return typed


def _independent(errors: list[Diagnostic]) -> Iterable[Diagnostic]:
    # A global that a kernel assigns has no known value either, which is the same mistake.
    assigned = {(each.file, each.line) for each in errors if each.code == Code.READ_ONLY}
    unique: dict[Hashable, Diagnostic] = {}
    for each in errors:
        if each.code != Code.UNRESOLVED_CONSTANT or (each.file, each.line) not in assigned:
            key = (each.file, each.message) if each.code == Code.UNKNOWN_NAME else (each.code, place_of(each))
            unique.setdefault(key, each)
    return unique.values()


class Specializer:
    def __init__(self) -> None:
        self._functions: dict[object, ir.Function] = {}
        self._nested: dict[tuple[PyFunction, ir.InnerFunction], NestedFunction] = {}
        self._typed: dict[Hashable, TypedFunction] = {}
        self._in_progress: list[TypedFunction] = []
        # The result that a function showed, while unfinished, to one that it calls and that calls it back.
        self._promised: dict[TypedFunction, Type] = {}

    def nested(self, parent: PyFunction, inner: ir.InnerFunction) -> NestedFunction:
        if isinstance(parent, NestedFunction) and parent.inner is inner:
            return parent
        made = NestedFunction(inner.name, inner.node, parent.source, parent.scope, inner=inner)
        return self._nested.setdefault((parent, inner), made)

    def typed(
        self, definition: PyFunction, params: tuple[Fact, ...], options: Options, result: Type | None
    ) -> TypedFunction:
        key = (definition, tuple(map(_key, params)), options, result)
        if (known := self._typed.get(key)) is not None:
            return known
        if len(self._in_progress) >= _MAX_CALL_DEPTH:
            message = f"calls nest more than {_MAX_CALL_DEPTH} deep, each with new functions or types"
            raise Problem(Code.BAD_RECURSION, message, "pass the same types on every recursive call")
        function = self._build(definition)
        typed = self._typed[key] = TypedFunction(
            definition, function, options, params, [None] * function.size
        )
        self._in_progress.append(typed)
        Solver(typed, Calls(typed, self).evaluate, result).solve()
        self._in_progress.pop()
        if not typed.errors and self._promised.get(typed, typed.result_type) != typed.result_type:
            typed.errors.append(_needs_signature(typed).diagnostic(Span(function.source, function.node)))
        return typed

    def _build(self, definition: PyFunction) -> ir.Function:
        inner = definition.inner if isinstance(definition, NestedFunction) else None
        if definition.source.is_library and inner is None:
            return _build_library(definition)
        key = inner or definition.node
        if key not in self._functions:
            self._functions[key] = build_function(definition.name, definition.node, definition.source, inner)
        return self._functions[key]

    def call(
        self,
        caller: TypedFunction,
        op: ir.Op,
        definition: PyFunction,
        positional: list[Argument],
        keywords: Keywords,
        closure: Argument | None = None,
    ) -> Evaluated:
        options = _callee_options(definition, caller.options)
        arguments = _complete(definition, positional, keywords, caller.options, closure)
        result = None
        if definition.signatures:
            signature = _declared_signature(definition, arguments)
            arguments = list(map(Argument.converted, arguments, signature.args))
            result = signature.return_type
        given = tuple(each.fact for each in arguments)
        # Constants would multiply the specialisations, so they are passed on only where one is needed.
        callee = self.typed(definition, tuple(fact_of_type(each.type) for each in given), options, result)
        if any(each.code == Code.NEEDS_CONSTANT for each in callee.errors):
            callee = self.typed(definition, tuple(map(_as_parameter, given)), options, result)
        if callee.errors:
            raise _failure(callee, caller.function.span(op))
        if callee is not caller and callee in self._in_progress:
            if callee.result is None:
                raise _needs_signature(callee)
            self._promised[callee] = callee.result.type
            return fact_of_type(callee.result.type), Resolution(callee, arguments)
        if callee.result is None or callee is caller:
            return callee.result and fact_of_type(callee.result.type), Resolution(callee, arguments)
        return _as_parameter(callee.result), Resolution(callee, arguments)


# Bounded, since the kernels generated for ufuncs count as library too.
@lru_cache(maxsize=512)
def _build_library(definition: PyFunction) -> ir.Function:
    return build_function(definition.name, definition.node, definition.source)


def _as_parameter(fact: Fact) -> Fact:
    """A constant that crosses a call is no longer a literal, so no branch is pruned on it."""
    return fact._replace(is_literal=fact_of_type(fact.type).is_literal)


def _key(fact: Fact) -> Hashable:
    if fact.items:
        return fact.type, tuple(map(_key, fact.items))
    is_number = isinstance(fact.constant, int | float | complex)
    return fact.type, repr(fact.constant) if is_number else id(fact.constant)


def _callee_options(definition: PyFunction, caller: Options) -> Options:
    """As in Numba, a decorated function has its own `fastmath` and `debug`. The rest pass down."""
    if definition.source.is_library:
        # Its float literals then take the precision of the values that they meet.
        return replace(_inherit(caller), literals="float32")
    if definition.kind == "plain":
        return _inherit(caller)
    if definition.kind in ("guvectorize", "reduce"):
        message = f"`{definition.name}` is launched from the host, and a kernel cannot call it"
        raise Problem(
            Code.NOT_CALLABLE, message, "move its body into a `device=True` function, and call that"
        )
    inherited = {"boundscheck": caller.boundscheck, "literals": caller.literals}
    given = {name: value for name, value in definition.options.items() if value is not None}
    return replace(parse_options(inherited | given), device=True)


def _inherit(caller: Options) -> Options:
    names = ("fastmath", "debug", "opt", "boundscheck", "literals")
    return Options(device=True, **{name: getattr(caller, name) for name in names})


def _complete(
    definition: PyFunction,
    positional: list[Argument],
    keywords: Keywords,
    options: Options,
    closure: Argument | None = None,
) -> list[Argument]:
    """One argument for each parameter of the function's IR."""
    declared = definition.node.args
    takes_more = declared.vararg is not None
    names = tuple(each.arg for each in parameters(definition.node))[: -1 if takes_more else None]
    defaulted = list(default_nodes(definition.node.args))
    held = [closure.member(at) for at in range(1, len(members(closure.fact.type)))] if closure else []
    captured = len(held) - len(defaulted) if closure else 0

    def default(name: str) -> Argument:
        if closure:
            return held[captured + defaulted.index(name)]
        return Argument(fact_of_value(definition.defaults[name], options.literals == "float32"))

    accepted = Parameters(names, len(names) - len(declared.kwonlyargs), defaulted, takes_more)
    bound = bind(definition.name, accepted, positional, keywords, default)
    if takes_more:
        pack = tuple(bound[len(names) :])
        gathered = fact_of_members(types.Tuple(each.fact.type for each in pack), [each.fact for each in pack])
        bound[len(names) :] = [Argument(gathered, pack=pack)]
    return held[:captured] + bound


def _declared_signature(definition: PyFunction, arguments: Sequence[Argument]) -> Signature:
    given = [each.fact.type for each in arguments]
    index = best_match(given, [each.args for each in definition.signatures])
    if index is not None:
        return definition.signatures[index]
    if len(definition.signatures) == 1 and len(wanted := definition.signatures[0].args) == len(given):
        for argument, type, name in zip(arguments, wanted, parameters(definition.node), strict=True):
            expect_convertible(argument.fact, type, f"`{name.arg}` of `{definition.name}`")
    message = f"no signature of `{definition.name}` takes ({', '.join(map(str, given))})"
    hint = f"it is declared for {' and '.join(map(str, definition.signatures))}; add one, or remove them all"
    raise Problem(Code.BAD_ARGUMENT, message, hint)


def _needs_signature(typed: TypedFunction) -> Problem:
    message = f"the result of `{typed.function.name}` depends on a function that calls it back"
    hint = 'declare its result, as in `@cuda.jit("float64(float64)", device=True)`'
    return Problem(Code.BAD_RECURSION, message, hint)


def _failure(callee: TypedFunction, call: Span) -> Exception:
    if callee.function.source.is_library:
        first = callee.errors[0]
        return Problem(Code(first.code), first.message, first.hint or "")
    step = note(f"in `{callee.title}`, called here", call)
    # A long chain keeps its innermost calls, and the one in the kernel.
    return CompileError(replace(each, notes=(*each.notes[:_MAX_NOTES], step)) for each in callee.errors)
