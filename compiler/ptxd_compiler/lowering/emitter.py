"""What an intrinsic emits code with: the builder, the target, float arithmetic, calls and run-time checks."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ptxd.diagnostics import Note
from ptxd_compiler.artifact import ERROR_RECORD_WORDS, ErrorSite
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.lowering.builder import Builder
from ptxd_compiler.lowering.flow import Block
from ptxd_compiler.lowering.folding import Foldable, is_approximate
from ptxd_compiler.lowering.module import Module
from ptxd_compiler.lowering.target import Position, Target
from ptxd_compiler.lowering.values import BITS, F32, I1, I32, I64, VOID, ZERO, Bounds, Value, integer, real
from ptxd_compiler.options import Options
from ptxd_compiler.source import Span

_RECORD_HEAD_WORDS = 7
MAX_REPORTED_VALUES = ERROR_RECORD_WORDS - _RECORD_HEAD_WORDS
# f(-x) is -f(x) or f(x) to the last bit, so one call serves both.
ODD_FUNCTIONS = frozenset({"sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf", "cbrt"})
EVEN_FUNCTIONS = frozenset({"cos", "cosh"})


@dataclass
class Frame:
    """One function's part in an LLVM function, into which others may be inlined."""

    options: Options
    is_library: bool = False
    # The user's code that is being lowered, and the calls that lead to it.
    span: Span | None = None
    calls: tuple[tuple[str, Span], ...] = ()
    # Names the operation that is being lowered, in whichever copy of its function.
    place: Hashable = None


class Emitter(Builder):
    """Builds one LLVM function. `options` are those of the program's entry."""

    def __init__(self, module: Module, target: Target, options: Options, result: str | None) -> None:
        super().__init__()
        self.module = module
        self.target = target
        self.options = options
        # The LLVM result type; None for the kernel itself.
        self.result = result
        self.frame = Frame(options)
        self.context = [Value(type, f"%context{index}") for index, type in enumerate(target.context)]
        self.exit = self.new_block()
        self.foldable = Foldable(self.instructions)

    def store(self, pointer: Value, value: Value, alignment: int) -> None:
        self.foldable.note_store(self.count)
        super().store(pointer, value, alignment)

    def enter_loop(self, header: Block, bounds: Sequence[Bounds | None] = ()) -> list[Value] | None:
        # A store further down comes before the loads of the next pass.
        self.foldable.note_store(self.count)
        return super().enter_loop(header, bounds)

    def call(self, result: str, name: str, *arguments: Value, attributes: str = "") -> Value:
        """Call a function, and declare it if the module does not define it."""
        if name not in self.module.definitions:
            types = ", ".join(each.type for each in arguments)
            self.module.definitions[name] = f"declare {result} @{name}({types}) {attributes}".rstrip()
        instruction = f"call {result} @{name}({', '.join(map(str, arguments))})"
        if result == VOID:
            self.do(instruction)
            return ZERO
        return self.pure(result, instruction) if "readnone" in attributes else self.emit(result, instruction)

    def libdevice(self, name: str, *arguments: Value, result: str | None = None) -> Value:
        """Call `__nv_<name>`, which writes to no memory."""
        operands = map(self.unfolded, arguments) if is_approximate(name) else arguments
        return self.call(result or arguments[0].type, f"__nv_{name}", *operands, attributes="readnone")

    def math(self, name: str, *arguments: Value, result: str | None = None) -> Value:
        """Call the libdevice function for the precision of the first argument."""
        if arguments[0].made_by("negated") and name in ODD_FUNCTIONS | EVEN_FUNCTIONS:
            value = self.math(name, arguments[0].origin[1])
            return self.fneg(value) if name in ODD_FUNCTIONS else value
        return self.libdevice(name + "f" * (arguments[0].type == F32), *arguments, result=result)

    def position(self, which: Position, axis: int) -> Value:
        low, high = which.bounds(axis, self.module.facts)
        return integer(low, I32) if low == high else self.target.position(self, which, axis).within(low, high)

    def unfolded(self, value: Value) -> Value:
        """The operand for an approximate instruction. `folding.py` says why."""
        return (
            self.target.hidden(self, value)
            if self.options.opt and self.foldable.needs_hiding(value)
            else value
        )

    def flushed(self, value: Value) -> Value:
        return self.target.flushed(self, value) if self.options.fastmath and value.type == F32 else value

    def float_operation(self, opcode: str, x: Value, y: Value) -> Value:
        return self.flushed(self.pure(x.type, f"{opcode} {self.flushed(x)}, {self.flushed(y).text}"))

    def fmul(self, x: Value, y: Value) -> Value:
        origin = ("product", x, y) if self.options.opt and self.frame.options.opt else ()
        return Value(x.type, self.float_operation("fmul", x, y).text, None, origin)

    def fadd(self, x: Value, y: Value) -> Value:
        """Fusing is decided here and nowhere later, so that every back end rounds alike."""
        for product, addend in ((x, y), (y, x)):
            if product.made_by("product"):
                return self.fma(product.origin[1], product.origin[2], addend)
        return self.float_operation("fadd", x, y)

    def fsub(self, x: Value, y: Value) -> Value:
        if x.made_by("product") or y.made_by("product"):
            return self.fadd(x, self.fneg(y))
        return self.float_operation("fsub", x, y)

    def fneg(self, x: Value) -> Value:
        origin: tuple[object, ...] = "negated", x
        if x.made_by("product"):
            origin = "product", self.fneg(x.origin[1].unfused()), x.origin[2]
        return self.pure(x.type, f"fsub {real(-0.0, x.type)}, {x.text}", None, *origin)

    def fma(self, *operands: Value) -> Value:
        type = operands[0].type
        name = f"llvm.fma.f{BITS[type]}"
        return self.flushed(self.call(type, name, *map(self.flushed, operands), attributes="readnone"))

    def fdiv(self, x: Value, y: Value) -> Value:
        if self.frame.options.fastmath and x.type == F32:
            return self.libdevice("fast_fdividef", x, y)
        if x.made_by("negated"):
            return self.fneg(self.fdiv(x.origin[1], y))
        return self.float_operation("fdiv", x, y)

    def fcompare(self, predicate: str, x: Value, y: Value) -> Value:
        return self.pure(I1, f"fcmp {predicate} {self.flushed(x)}, {self.flushed(y).text}")

    @property
    def checks_indices(self) -> bool:
        return self.target.checks_indices or self.frame.options.boundscheck or self.options.boundscheck

    def check(self, holds: Value, exception: str, problem: Problem, *values: Value) -> None:
        """Report a problem and end the thread, unless a condition holds. `{0}`, … show the int64 values."""
        if self.constant(holds) == 1:
            return
        fails, passes = self.new_block(), self.new_block()
        self.branch(holds, passes, fails)
        self.enter(fails)
        self.fail(exception, problem, *values)
        self.enter(passes)

    def fail(self, exception: str, problem: Problem, *values: Value) -> None:
        if self.is_live:
            self.call(
                VOID, self._recorder(len(values)), *self.context, self.site(exception, problem), *values
            )
            self.end_thread()

    def site(self, exception: str, problem: Problem) -> Value:
        """The number under which the current place can report a problem."""
        notes = tuple(
            Note(message=f"in `{name}`, called here", **at.location()) for name, at in self.frame.calls
        )
        placed = Problem(problem.code, problem.message, problem.hint, self.frame.span, notes)
        self.module.sites.append(ErrorSite(exception=exception, diagnostic=placed.diagnostic()))
        return integer(len(self.module.sites))

    def end_thread(self) -> None:
        if self.result is None:
            self.jump(self.exit)
        else:
            self.target.end_thread_in_function(self)

    def define(self, name: str, parameters: Sequence[Value], linkage: str, attributes: str = "") -> None:
        """Add this finished function to the module."""
        listed = ", ".join(map(str, (*self.context, *parameters)))
        heading = f"{linkage} {self.result} @{name}({listed}) {attributes}"
        self.module.definitions[name] = self.render(heading.strip())

    def _recorder(self, count: int) -> str:
        """The function that fills the error record with this many values, unless another thread has."""
        name = f"record_error${count}"
        if name not in self.module.definitions:
            b = Emitter(self.module, self.target, self.options, VOID)
            site, *values = (Value(I64, f"%word{index}") for index in range(1 + count))
            record = self.target.error_record(b)
            with b.when(b.is_zero(b.compare_exchange(record, ZERO, site))):
                where = (Position.BLOCK_INDEX, Position.THREAD_INDEX)
                words = [b.resize(b.position(which, axis), I64) for which in where for axis in range(3)]
                for index, word in enumerate((*words, *values), 1):
                    b.store(b.item_at(record, integer(index)), word, 8)
            b.end("ret void")
            b.define(name, [site, *values], "internal", "cold")
        return name


def failure(message: str, hint: str) -> Problem:
    """A problem that a running kernel reports."""
    return Problem(Code.RAISED, message, hint)
