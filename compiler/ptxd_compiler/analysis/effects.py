"""What each function may do besides giving a result."""

from dataclasses import dataclass, field

import numpy as np

from ptxd_compiler.errors import Code, CompileError, Problem
from ptxd_compiler.inference.program import Resolution, TypedFunction, functions_of
from ptxd_compiler.intrinsics.checks import READ_ONLY_HINT
from ptxd_compiler.intrinsics.table import Effect, Overload
from ptxd_compiler.ir import nodes as ir
from ptxd_compiler.typesystem.facts import Fact
from ptxd_compiler.typesystem.internal import points_to_memory

# Stands among parameter numbers for the memory of constant arrays.
_FROZEN = -1


@dataclass
class Effects:
    flags: Effect = Effect.NONE
    # The parameters whose memory it may write, and those that its result may point into.
    writes: set[int] = field(default_factory=set)
    returns: set[int] = field(default_factory=set)
    # Loops that may be waiting for another thread, and so must let it run.
    spinning: set[ir.Loop] = field(default_factory=set)
    # Loops in which no load can move to an earlier pass, since they write or wait, or none needs to.
    writing: set[ir.Loop] = field(default_factory=set)
    is_recursive: bool = False
    call_sites: int = 0


def analyze_effects(entry: TypedFunction) -> dict[TypedFunction, Effects]:
    functions = functions_of(entry)
    effects = {each: Effects() for each in functions}
    for function in functions:
        for _, callee in function.callees():
            effects[callee].call_sites += 1
    for function in functions:
        if effects[function].call_sites > (function is not entry):
            reached = functions_of(function)
            effects[function].is_recursive = any(to is function for at in reached for _, to in at.callees())
    order = callees_first(entry)
    has_cycle = any(each.is_recursive for each in effects.values())
    while any([_update(each, effects) for each in order]) and has_cycle:  # noqa: C419
        pass
    for function in functions:
        _check_recursion(function, effects[function])
    return effects


def callees_first(entry: TypedFunction) -> list[TypedFunction]:
    order: list[TypedFunction] = []
    seen = set()

    def visit(function: TypedFunction) -> None:
        seen.add(function)
        for _, callee in function.callees():
            if callee not in seen:
                visit(callee)
        order.append(function)

    visit(entry)
    return order


def _update(function: TypedFunction, effects: dict[TypedFunction, Effects]) -> bool:
    own = effects[function]
    before = own.flags, len(own.writes), len(own.returns)
    roots = _roots(function, effects)
    for op, call in function.calls.items():
        if isinstance(call.callee, Overload):
            flags, writes = call.callee.effects, call.callee.writes
            if flags and Effect.POLLS in flags and op.users:
                flags |= Effect.SPINS
        else:
            flags, writes = effects[call.callee].flags, tuple(effects[call.callee].writes)
        if flags:
            own.flags |= flags
            own.spinning.update(op.block.loops() if Effect.SPINS in flags else ())
        if writes or flags:
            own.writing.update(op.block.loops())
        if writes:
            own.writes |= _reached(call, writes, roots)
            if _FROZEN in own.writes:
                problem = Problem(Code.READ_ONLY, "this writes to a constant array", READ_ONLY_HINT)
                raise CompileError([problem.diagnostic(function.function.span(op))])
    for block in function.reachable:
        if isinstance(last := block.ops[-1], ir.Return):
            own.returns |= roots.get(last.value, set())
    return before != (own.flags, len(own.writes), len(own.returns))


def _roots(function: TypedFunction, effects: dict[TypedFunction, Effects]) -> dict[ir.Op, set[int]]:
    """For each value that holds an address, the parameters that it may point into."""
    holders = [
        op
        for op in function.function.ops()
        if (fact := function.facts[op.id]) is not None and points_to_memory(fact.type)
    ]
    roots: dict[ir.Op, set[int]] = {op: set() for op in holders}
    pending = holders[::-1]
    while pending:
        op = pending.pop()
        if isinstance(op, ir.Param):
            found = {op.index}
        elif isinstance(op, ir.Phi):
            found = {root for each in function.incoming(op).values() for root in roots.get(each, ())}
        elif (call := function.calls.get(op)) is None:
            found = {_FROZEN}
        elif isinstance(call.callee, Overload):
            found = _reached(call, tuple(range(len(call.arguments))), roots)
        else:
            returned = effects[call.callee].returns
            found = _reached(call, tuple(returned - {_FROZEN}), roots) | (returned & {_FROZEN})
        if not found <= roots[op]:
            roots[op] |= found
            pending += [user for user in op.users if user in roots]
    return roots


def _reached(call: Resolution, indices: tuple[int, ...], roots: dict[ir.Op, set[int]]) -> set[int]:
    found: set[int] = set()
    for argument in (call.arguments[index] for index in indices):
        found.update(*(roots.get(source, ()) for source in argument.sources()))
        if argument.source is None and _holds_array(argument.fact):
            found.add(_FROZEN)
    return found


def _holds_array(fact: Fact) -> bool:
    return isinstance(fact.constant, np.ndarray) or any(map(_holds_array, fact.items or ()))


def may_return_local(function: TypedFunction, effects: Effects) -> bool:
    return Effect.ALLOCATES_LOCAL in effects.flags and points_to_memory(function.result_type)


def _check_recursion(function: TypedFunction, effects: Effects) -> None:
    if effects.is_recursive and may_return_local(function, effects):
        message = f"`{function.function.name}` is recursive, and may return one of its own local arrays"
        problem = Problem(Code.BAD_RECURSION, message, "make the array in the caller, and pass it in")
        raise CompileError([problem.diagnostic(function.function.span(function.function.blocks[0].ops[0]))])
