"""One walk of a typed function emits its code, and that of the functions inlined into it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.analysis.effects import Effects
from ptxd_compiler.analysis.inlining import choose_inlined
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.inference.program import Argument, Resolution, TypedFunction
from ptxd_compiler.intrinsics.table import Effect, Overload
from ptxd_compiler.ir import nodes as ir
from ptxd_compiler.lowering.casts import convert
from ptxd_compiler.lowering.constants import constant
from ptxd_compiler.lowering.debugging.lines import LineInfo, Scope
from ptxd_compiler.lowering.debugging.variables import Variables
from ptxd_compiler.lowering.emitter import Emitter, Frame
from ptxd_compiler.lowering.flow import Block
from ptxd_compiler.lowering.folding import as_literal
from ptxd_compiler.lowering.layout import Data, flatten, leaf_types, unflatten
from ptxd_compiler.lowering.loop_bounds import LoopBounds, has_variable_step, steers
from ptxd_compiler.lowering.module import Module, symbol
from ptxd_compiler.lowering.target import Target
from ptxd_compiler.lowering.values import VOID, Bounds, Value
from ptxd_compiler.options import DebugInfo
from ptxd_compiler.source import Span
from ptxd_compiler.typesystem.conversions import without_none
from ptxd_compiler.typesystem.facts import Fact
from ptxd_compiler.typesystem.internal import CONFLICT, CURSOR, members

# To unroll a loop with a variable step, such as a grid-stride loop, every thread would first have to divide.
# That pays only where the loads of several passes can then overlap.
_NO_UNROLLING = "llvm.loop.unroll.runtime.disable"


class Functions:
    """Lowers the functions of one program into one module."""

    def __init__(
        self,
        module: Module,
        entry: TypedFunction,
        effects: dict[TypedFunction, Effects],
        target: Target,
        loops: LoopBounds,
        debug_info: DebugInfo,
    ) -> None:
        self.module = module
        self.effects = effects
        self.loops = loops
        self.target = target
        self.options = options = entry.options
        self.inlined = choose_inlined(entry, effects)
        self.lines: LineInfo | None = None
        if debug_info != "none" and target.is_debuggable:
            self.lines = LineInfo(self.module, _span(entry), debug_info == "full", options.opt)
        self._names: dict[TypedFunction, str] = {}

    def tagged(self, typed: TypedFunction, tag: str) -> str:
        """The symbol of one copy of a function. In C++'s spelling, a debugger finds it by its name alone."""
        name = symbol(typed.function.name)
        is_debugged = self.lines is not None and self.lines.is_full
        return f"_Z{len(name)}{name}B{len(tag) + 1}_{tag}v" if is_debugged else f"{name}${tag}"

    def begin(self, typed: TypedFunction, name: str, result: str | None) -> tuple[Emitter, Scope | None]:
        """Start an LLVM function that stands for a Python one."""
        b = Emitter(self.module, self.target, self.options, result)
        b.frame.span = span = _span(typed)
        if self.lines is None:
            return b, None
        scope = self.lines.function(typed.function.name, name, span)
        b.suffix = f", !dbg {self.lines.location(scope, span)}"
        return b, scope

    def inline(
        self, b: Emitter, typed: TypedFunction, arguments: Sequence[Data], scope: Scope | None
    ) -> Data:
        """Emit a function's body here. Gives its result, or None if it never returns."""
        outer, suffix = b.frame, b.suffix
        b.frame = Frame(typed.options, typed.function.source.is_library, outer.span, outer.calls)
        if outer.place and outer.span and not b.frame.is_library:
            if not outer.span.source.is_library:
                b.frame.calls = ((typed.title, outer.span), *outer.calls)
            if self.lines and scope:
                scope = self.lines.inlined(typed, typed.function.name, _span(typed), scope, outer.span)
        result = _Walk(self, b, typed, arguments, scope).run()
        b.frame, b.suffix = outer, suffix
        return result

    def call(self, b: Emitter, typed: TypedFunction, arguments: Sequence[Data]) -> Data:
        leaves = leaf_types(typed.result_type)
        result = b.call(result_type(leaves), self._define(typed), *b.context, *flatten(arguments))
        self.target.after_call(b)
        return unflatten(typed.result_type, iter([result] if len(leaves) == 1 else b.unpack(result, leaves)))

    def _define(self, typed: TypedFunction) -> str:
        if typed in self._names:
            return self._names[typed]
        effects = self.effects[typed]
        if effects.is_recursive and Effect.WAITS in effects.flags and not self.target.waits_in_calls:
            message = (
                f"`{typed.function.name}` is recursive and waits for other threads, which the CPU cannot do"
            )
            raise Problem(Code.BAD_RECURSION, message, "write the recursion as a loop, or run on a GPU")
        name = self._names[typed] = self.tagged(typed, str(len(self._names)))
        self.module.definitions[name] = ""
        b, scope = self.begin(typed, name, result_type(leaf_types(typed.result_type)))
        parameters, arguments = parameters_of(typed)
        if effects.is_recursive:
            self.target.guard_stack(b)
        return_(b, self.inline(b, typed, arguments, scope))
        attributes = "convergent" * (Effect.WAITS in effects.flags) + " noinline" * (not self.options.opt)
        b.define(name, parameters, "internal", attributes + debug_attribute(scope))
        return name


def _span(typed: TypedFunction) -> Span:
    return Span(typed.function.source, typed.function.node)


def debug_attribute(scope: Scope | None) -> str:
    return f" !dbg {scope.subprogram}" if scope else ""


def parameters_of(typed: TypedFunction) -> tuple[list[Value], Data]:
    """An LLVM function's parameters, and the same as its arguments."""
    type = types.Tuple(each.type for each in typed.params)
    parameters = [Value(leaf, f"%p{index}") for index, leaf in enumerate(leaf_types(type))]
    return parameters, unflatten(type, iter(parameters))


def result_type(leaves: Sequence[str]) -> str:
    return VOID if not leaves else leaves[0] if len(leaves) == 1 else f"{{{', '.join(leaves)}}}"


def return_(b: Emitter, result: Data) -> None:
    if b.is_live and b.result:
        leaves = flatten(result)
        b.end(f"ret {VOID if not leaves else leaves[0] if len(leaves) == 1 else b.pack(b.result, leaves)}")


class _Walk:
    def __init__(
        self,
        functions: Functions,
        b: Emitter,
        typed: TypedFunction,
        arguments: Sequence[Data],
        scope: Scope | None,
    ) -> None:
        self._functions = functions
        self._b = b
        self._typed = typed
        self._scope = scope
        self._values: dict[ir.Op, Data] = dict(zip(typed.function.params, arguments, strict=True))
        self._blocks: dict[ir.Block, Block] = defaultdict(b.new_block)
        self._guesses: list[tuple[ir.Phi, Block, int, Bounds]] = []
        self._counters: list[tuple[Block, int]] = []
        self._done = b.new_block()
        self._variables: Variables | None = None
        if functions.lines and functions.lines.is_full and scope and not b.frame.is_library:
            self._locate(typed.function.blocks[0].ops[0])
            self._variables = Variables(b, typed, functions.lines, scope)

    def run(self) -> Data:
        b, typed = self._b, self._typed
        blocks = typed.blocks()
        for block in blocks:
            if block.id == 0 or self._enter(block):
                self._block(block)
        for phi, header, index, guess in self._guesses:
            for _, arguments in header.incoming:
                self._functions.loops.check(phi, guess, arguments[index].bounds)
        for header, index in self._counters:
            if has_variable_step(header, index):
                header.mark_back_edges(f", !llvm.loop {self._functions.module.loop_hint(_NO_UNROLLING)}")
        leaves = b.enter(self._done)
        if leaves is None:
            return None
        if sum(isinstance(block.ops[-1], ir.Return) for block in blocks) > 1:
            leaves = [each.unfused() for each in leaves]
        return unflatten(typed.result_type, iter(leaves))

    def _phis(self, block: ir.Block) -> list[tuple[ir.Phi, Type]]:
        facts = self._typed.facts
        return [
            (phi, fact.type) for phi in block.phis if (fact := facts[phi.id]) and fact.type is not CONFLICT
        ]

    def _enter(self, block: ir.Block) -> bool:
        if (label := self._blocks.get(block)) is None or not label.incoming:
            return False
        phis = self._phis(block)
        if block.is_loop_header:
            leaves = self._b.enter_loop(label, self._guess(label, phis))
        else:
            leaves = self._b.enter(label)
        # Whether a join survives depends on the target, and fusing must not.
        remaining = (each.unfused() for each in leaves or ())
        for phi, type in phis:
            self._values[phi] = next(remaining) if type is CURSOR else unflatten(type, remaining)
        return True

    def _guess(self, header: Block, phis: list[tuple[ir.Phi, Type]]) -> list[Bounds | None]:
        initial = header.incoming[0][1]
        bounds: list[Bounds | None] = []
        for phi, type in phis:
            index = len(bounds)
            is_counter = type is CURSOR or (isinstance(type, types.Integer) and steers(phi))
            if is_counter and phi.block.loop in self._functions.effects[self._typed].writing:
                self._counters.append((header, index))
            if isinstance(type, types.Integer) and (
                guess := self._functions.loops.guess(phi, initial[index])
            ):
                self._guesses.append((phi, header, index, guess))
                bounds.append(guess)
            else:
                bounds += [None] * (1 if type is CURSOR else len(leaf_types(type)))
        return bounds

    def _block(self, block: ir.Block) -> None:
        b, typed = self._b, self._typed
        for position, op in enumerate(block.ops):
            if self._variables:
                self._variables.store(block, position, self._assigned)
            if (call := typed.calls.get(op)) is not None:
                self._locate(op)
                try:
                    self._call(op, call)
                except Problem as problem:
                    problem.span = problem.span or b.frame.span
                    raise
                if not b.is_live:
                    return
        last = block.ops[-1]
        if len(block.ops) == 1 or isinstance(last, ir.Branch):
            self._locate(last)
        if any(self._spins(block, each) for each in block.successors):
            b.target.let_others_run(b)
        match last:
            case ir.Jump():
                b.jump(self._blocks[last.target], self._edge(block, last.target))
            case ir.Branch():
                self._branch(last)
            case ir.Return():
                self._locate(last)
                b.jump(self._done, flatten(self._get(last.value, typed.result_type)))
            case _:
                b.end("unreachable")

    def _assigned(self, assignment: ir.Mention, wanted: Type) -> Data:
        is_parameter = isinstance(assignment.node, ast.arg)
        self._locate(self._typed.function.blocks[0].ops[0] if is_parameter else assignment)
        return self._get(assignment.value, wanted)

    def _spins(self, source: ir.Block, target: ir.Block) -> bool:
        return target.id <= source.id and target.loop in self._functions.effects[self._typed].spinning

    def _locate(self, op: ir.Op | ir.Mention) -> None:
        frame = self._b.frame
        frame.place = self._typed, op
        if not frame.is_library:
            frame.span = Span(self._typed.function.source, op.node)
            if self._scope and self._functions.lines:
                self._b.suffix = f", !dbg {self._functions.lines.location(self._scope, frame.span)}"

    def _branch(self, op: ir.Branch) -> None:
        targets = [each for each in (op.if_true, op.if_false) if (op.block, each) in self._typed.edges]
        labels = [self._blocks[each] for each in targets]
        arguments = [self._edge(op.block, each) for each in targets]
        if len(targets) == 1:
            self._b.jump(labels[0], arguments[0])
        else:
            self._b.branch(
                self._get(op.condition, types.boolean), labels[0], labels[1], (arguments[0], arguments[1])
            )

    def _edge(self, source: ir.Block, target: ir.Block) -> list[Value]:
        return [
            leaf
            for phi, type in self._phis(target)
            for leaf in flatten(self._get(phi.incoming[source], type))
        ]

    def _call(self, op: ir.Op, call: Resolution) -> None:
        b, callee = self._b, call.callee
        arguments = [self._argument(each) for each in call.arguments]
        if isinstance(callee, Overload):
            result = callee.emit(b, *arguments)
            result = () if result is None else result
        elif callee in self._functions.inlined:
            result = self._functions.inline(b, callee, arguments, self._scope)
        else:
            result = self._functions.call(b, callee, arguments)
        if b.is_live:
            # An earlier pass through a loop may have left the operation a wider type than its last.
            latest = self._typed.latest[op].type
            result = convert(b, result, callee.result_type, latest)
            self._values[op] = convert(b, result, latest, self._typed.fact(op).type)

    def _argument(self, argument: Argument) -> Data:
        if argument.pack is not None:
            return tuple(map(self._argument, argument.pack))
        if argument.source is None:
            return self._constant(argument.origin or argument.fact, argument.fact.type)
        if not argument.path:
            return self._get(argument.source, argument.fact.type)
        type = without_none(self._typed.fact(argument.source).type)
        value = self._get(argument.source, type)
        for index in argument.path:
            value, type = value[index], members(type)[index]
        return convert(self._b, value, type, argument.fact.type)

    def _get(self, op: ir.Op, wanted: Type) -> Data:
        fact = self._typed.fact(op)
        if op in self._values:
            return convert(self._b, self._values[op], fact.type, wanted)
        if isinstance(op, ir.Undefined):
            return convert(self._b, (), fact.type, wanted)
        latest = self._typed.latest[op]
        if latest.type == fact.type:
            return self._constant(latest, wanted)
        return convert(self._b, self._constant(latest, fact.type), fact.type, wanted)

    def _constant(self, fact: Fact, wanted: Type) -> Data:
        value = self._converted_constant(fact, wanted)
        return as_literal(value) if isinstance(wanted, types.Float) else value

    def _converted_constant(self, fact: Fact, wanted: Type) -> Data:
        # Under `literals="float32"`, a literal keeps all its digits until it meets its final type.
        inexact = types.Float | types.Complex
        if isinstance(fact.type, inexact) and isinstance(wanted, inexact):
            return constant(self._b, wanted, fact.constant)
        if isinstance(fact.type, types.Tuple) and isinstance(wanted, types.Tuple) and fact.items:
            return tuple(map(self._constant, fact.items, wanted.types))
        return convert(self._b, constant(self._b, fact.type, fact.constant), fact.type, wanted)
