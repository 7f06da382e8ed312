"""The CPU's primitives. A kernel becomes a function that runs one thread, given that thread's state."""

from collections.abc import Sequence

from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.library import thread_state as state
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.module import Module, SharedArray
from ptxd_compiler.lowering.target import Position, Slot, Traits, WarpOperation
from ptxd_compiler.lowering.values import (
    BYTES,
    F32,
    F64,
    FALSE,
    I8,
    I16,
    I32,
    I64,
    ONE,
    VOID,
    ZERO,
    Value,
    integer,
    real,
    zero,
)

START, RESUME, TRAITS = "ptxd$start", "ptxd$resume", "ptxd$traits"

_DEADLOCK = Problem(
    Code.DEADLOCK,
    "this waits for threads that are waiting somewhere else, so none of them can go on",
    "let every thread of the block, or of the mask, reach the same call: move it out of the `if`",
)
_STACK_OVERFLOW = Problem(
    Code.STACK_OVERFLOW, "the recursion is too deep", "check its base case, or write it as a loop"
)
_MAX_ALIGNMENT = 16


class CpuTarget:
    checks_indices = True
    waits_in_calls = False
    is_debuggable = False
    context: tuple[str, ...] = ("i64*",)
    global_space = 0

    def __init__(self) -> None:
        self._traits = Traits(False, False, False)
        # The handle of a kernel that is a coroutine.
        self._coroutine: Value | None = None

    def begin_kernel(self, b: Emitter, slots: Sequence[Slot], traits: Traits) -> list[Value]:
        self._traits = traits
        if traits.waits or traits.spins:
            self._begin_coroutine(b)
        block = _address(b, state.PARAMETERS)
        return [b.load(b.bitcast(b.item_at(block, integer(at)), f"{type}*"), 1) for type, at, *_ in slots]

    def _begin_coroutine(self, b: Emitter) -> None:
        """Called with no frame, it only says how large a frame it needs."""
        null = zero(BYTES)
        id = b.call("token", "llvm.coro.id", integer(0, I32), null, null, null)
        frame, begin, measure = _address(b, state.FRAME), b.new_block(), b.new_block()
        b.branch(b.is_zero(_fixed(b, state.FRAME)), measure, begin)
        b.enter(measure)
        _set(b, state.RESULT, b.call(I64, "llvm.coro.size.i64"))
        b.end("ret void")
        b.enter(begin)
        self._coroutine = b.call(BYTES, "llvm.coro.begin", id, frame)
        # Unless the handle escapes, LLVM takes the frame for private and drops the stores to it.
        _set(b, state.FRAME, b.emit(I64, f"ptrtoint {self._coroutine} to i64"))

    def finish_kernel(self, b: Emitter, name: str, attributes: str) -> None:
        b.enter(b.exit)
        if self._coroutine:
            b.call(VOID, "llvm.coro.end", self._coroutine, FALSE, Value("token", "none"))
            attributes = f" presplitcoroutine{attributes}"
            resume = Emitter(b.module, self, b.options, VOID)
            resume.call(VOID, "llvm.coro.resume", _address(resume, state.FRAME))
            resume.end("ret void")
            resume.define(RESUME, (), "")
        b.end("ret void")
        b.module.definitions[START] = b.render(f"void @{START}({b.context[0]}){attributes}")
        words = ", ".join(
            f"i64 {int(each)}" for each in (*self._traits, b.module.prints, b.module.shared_bytes)
        )
        b.module.variable(TRAITS, "constant", 0, "[5 x i64]", f"[{words}]", 8)

    def render(self, module: Module) -> str:
        return module.render("")

    def guard_stack(self, b: Emitter) -> None:
        top = b.emit(I64, f"ptrtoint {b.call(BYTES, 'llvm.stacksave.p0')} to i64")
        b.check(b.compare("gt", top, _fixed(b, state.STACK_LIMIT)), "RecursionError", _STACK_OVERFLOW)

    def after_call(self, b: Emitter) -> None:
        with b.when(b.not_(b.is_zero(_get(b, state.HAS_ENDED)))):
            b.end_thread()

    def end_thread_in_function(self, b: Emitter) -> None:
        _set(b, state.HAS_ENDED, ONE)
        b.end("ret void" if b.result == VOID else f"ret {b.result} zeroinitializer")

    def error_record(self, b: Emitter) -> Value:
        return b.bitcast(_address(b, state.ERROR_RECORD), "i64*")

    def position(self, b: Emitter, which: Position, axis: int) -> Value:
        return b.resize(_fixed(b, getattr(state, which.name) + axis), I32)

    def lane(self, b: Emitter) -> Value:
        return b.resize(_fixed(b, state.LANE), I32)

    def constant_space(self, size: int) -> int:
        return 0

    def static_shared(self, b: Emitter, array: SharedArray) -> Value:
        return b.offset(_address(b, state.STATIC_SHARED), integer(array.offset))

    def dynamic_shared(self, b: Emitter, alignment: int) -> tuple[Value, Value]:
        return _address(b, state.DYNAMIC_SHARED), b.resize(_fixed(b, state.DYNAMIC_SHARED_BYTES), I32)

    def local(self, b: Emitter, item: str, count: int, size: int, alignment: int) -> Value:
        data = b.alloca(item, count, min(alignment, _MAX_ALIGNMENT))
        b.call(VOID, "llvm.memset.p0.i64", b.bitcast(data, BYTES), zero(I8), integer(size), FALSE)
        return data

    def hinted_load(self, b: Emitter, hint: str, pointer: Value) -> Value:
        return b.emit(pointer.type[:-1], f"load volatile {pointer.type[:-1]}, {pointer}, align 1")

    def hinted_store(self, b: Emitter, hint: str, pointer: Value, value: Value) -> None:
        b.store(pointer, value, 1)

    def atomic(self, b: Emitter, operation: str, pointer: Value, value: Value) -> Value | None:
        opcode = {"inc": "uinc_wrap", "dec": "udec_wrap"}.get(operation, operation)
        return b.emit(value.type, f"atomicrmw {opcode} {pointer}, {value} monotonic")

    def barrier(self, b: Emitter, vote: Value | None = None) -> Value:
        return self._wait(b, state.AT_BARRIER, {state.VALUE: vote or ZERO})

    def grid_barrier(self, b: Emitter) -> None:
        self._wait(b, state.AT_GRID_BARRIER, {})

    def warp(self, b: Emitter, operation: WarpOperation, mask: Value, value: Value, lane: Value) -> Value:
        return self._wait(b, operation.value, {state.MASK: mask, state.VALUE: value, state.SOURCE_LANE: lane})

    def _wait(self, b: Emitter, status: int, words: dict[int, Value]) -> Value:
        for word, value in {**words, state.SITE: b.site("RuntimeError", _DEADLOCK)}.items():
            _set(b, word, b.resize(value, I64, signed=False))
        self._suspend(b, status)
        return b.resize(_get(b, state.RESULT), I32)

    def _suspend(self, b: Emitter, status: int) -> None:
        # A device function that is compiled alone never runs, and a recursive one cannot suspend.
        if self._coroutine and b.result is None:
            _set(b, state.STATUS, integer(status))
            resumed = b.new_block()
            b.branch(
                b.is_zero(b.call(I8, "llvm.coro.suspend", Value("token", "none"), FALSE)), resumed, b.exit
            )
            b.enter(resumed)

    def fence(self, b: Emitter, scope: str) -> None:
        b.do("fence seq_cst")

    def sleep(self, b: Emitter, nanoseconds: Value) -> None:
        """A GPU may also sleep for no time at all."""

    def let_others_run(self, b: Emitter) -> None:
        self._suspend(b, state.READY)

    def flushed(self, b: Emitter, value: Value) -> Value:
        size = b.call(F32, "llvm.fabs.f32", value, attributes="readnone")
        signed_zero = b.call(F32, "llvm.copysign.f32", zero(F32), value, attributes="readnone")
        return b.select(b.pure("i1", f"fcmp olt {size}, {real(2.0**-126, F32).text}"), signed_zero, value)

    def hidden(self, b: Emitter, value: Value) -> Value:
        """LLVM folds a function to the value that it has when it runs."""
        return value

    def approximate_sqrt(self, b: Emitter, value: Value) -> Value:
        return b.math("sqrt", value)

    def half_arithmetic(self, b: Emitter, operation: str, *operands: Value) -> Value:
        """float64 holds any such result so nearly that rounding it again changes nothing."""
        wide = [
            b.pure(F64, f"fpext {b.libdevice('half2float', each, result=F32)} to double") for each in operands
        ]
        return self.double_to_half(
            b, b.fma(*wide) if operation == "fma" else b.float_operation(f"f{operation}", *wide)
        )

    def double_to_half(self, b: Emitter, value: Value) -> Value:
        """Through float32, with the last bit set if anything was cut, so that only one rounding counts."""
        cut = b.libdevice("double2float_rz", value, result=F32)
        is_inexact = b.fcompare("one", b.pure(F64, f"fpext {cut} to double"), value)
        marked = b.bitwise("or", b.bitcast(cut, I32), b.resize(is_inexact, I32))
        return b.libdevice("float2half_rn", b.bitcast(marked, F32), result=I16)

    def print(self, b: Emitter, format: Value, values: Sequence[Value]) -> None:
        b.module.definitions["printf"] = "declare i32 @printf(i8*, ...)"
        b.emit(I32, f"call i32 (i8*, ...) @printf({', '.join(map(str, (format, *values)))})")


def _get(b: Emitter, word: int) -> Value:
    return b.load(b.item_at(b.context[0], integer(word)), 8)


def _set(b: Emitter, word: int, value: Value) -> None:
    b.store(b.item_at(b.context[0], integer(word)), value, 8)


def _fixed(b: Emitter, word: int) -> Value:
    """A word that does not change while a thread lives."""
    return b.pure(I64, f"load i64, {b.item_at(b.context[0], integer(word))}, align 8")


def _address(b: Emitter, word: int) -> Value:
    return b.pure(BYTES, f"inttoptr {_fixed(b, word)} to i8*")
