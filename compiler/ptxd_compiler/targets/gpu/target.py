"""The GPU's primitives, in NVVM IR."""

from collections.abc import Sequence

from ptxd_compiler.artifact import ERROR_RECORD_WORDS, ERRORS_SYMBOL
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.module import Module, SharedArray
from ptxd_compiler.lowering.target import MAX_PRINTED_VALUES, Position, Slot, Traits, WarpOperation
from ptxd_compiler.lowering.values import BITS, BYTES, F32, I1, I8, I16, I32, I64, VOID, ZERO, Value, integer
from ptxd_compiler.request import VECTOR_BYTES

_HEADING = (
    'target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-'
    'f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"\n'
    'target triple = "nvptx64-nvidia-cuda"'
)
_GLOBAL, _SHARED, _CONSTANT = 1, 3, 4
_CONSTANT_BANK_BYTES = 64 << 10
_REGISTERS = {
    Position.THREAD_INDEX: "tid",
    Position.BLOCK_INDEX: "ctaid",
    Position.BLOCK_SIZE: "ntid",
    Position.GRID_SIZE: "nctaid",
}
_CONSTRAINTS = {"i16": "h", "i32": "r", "i64": "l", "float": "f", "double": "d"}


class GpuTarget:
    checks_indices = False
    waits_in_calls = True
    is_debuggable = True
    context: tuple[str, ...] = ()
    global_space = _GLOBAL

    def __init__(self) -> None:
        self._slots: Sequence[Slot] = ()
        self._constant_bytes = 0
        self._dynamic_alignment = 16

    def begin_kernel(self, b: Emitter, slots: Sequence[Slot], traits: Traits) -> list[Value]:
        self._slots = slots
        return [Value(each.type, f"%p{index}") for index, each in enumerate(slots)]

    def finish_kernel(self, b: Emitter, name: str, attributes: str) -> None:
        b.enter(b.exit)
        b.end("ret void")
        module = b.module
        parameters = ", ".join(f"{_with_facts(each)} %p{index}" for index, each in enumerate(self._slots))
        module.definitions[name] = b.render(f"void @{name}({parameters}){attributes}")
        properties = {"kernel": 1, "maxnreg": b.options.max_registers}
        properties |= zip(
            ("maxntidx", "minctasm", "cluster_max_blocks"), b.options.launch_bounds, strict=False
        )
        function = f"void ({', '.join(each.type for each in self._slots)})* @{name}"
        for key, value in properties.items():
            if value is not None:
                module.name_metadata(
                    "nvvm.annotations", module.metadata(f'!{{{function}, !"{key}", i32 {value}}}')
                )

    def render(self, module: Module) -> str:
        module.name_metadata("nvvmir.version", module.metadata("!{i32 2, i32 0, i32 3, i32 1}"))
        return module.render(_HEADING)

    def guard_stack(self, b: Emitter) -> None:
        """The hardware faults when the stack runs out."""

    def after_call(self, b: Emitter) -> None:
        """A thread that has ended does not return."""

    def end_thread_in_function(self, b: Emitter) -> None:
        _assembly(b, VOID, "exit;", has_effects=True)
        b.end("unreachable")

    def error_record(self, b: Emitter) -> Value:
        type = f"[{ERROR_RECORD_WORDS} x i64]"
        return b.module.variable(ERRORS_SYMBOL, "global", _GLOBAL, type, "zeroinitializer", 8, I64)

    def position(self, b: Emitter, which: Position, axis: int) -> Value:
        return _special(b, f"{_REGISTERS[which]}.{'xyz'[axis]}", *which.bounds(axis, b.module.facts))

    def lane(self, b: Emitter) -> Value:
        return _special(b, "laneid", 0, 31)

    def constant_space(self, size: int) -> int:
        if self._constant_bytes + size > _CONSTANT_BANK_BYTES:
            return _GLOBAL
        self._constant_bytes += size
        return _CONSTANT

    def static_shared(self, b: Emitter, array: SharedArray) -> Value:
        name, type = f"shared${array.offset}", f"[{array.size} x i8]"
        return b.module.variable(name, "internal global", _SHARED, type, "undef", array.alignment)

    def dynamic_shared(self, b: Emitter, alignment: int) -> tuple[Value, Value]:
        if alignment > self._dynamic_alignment:
            self._dynamic_alignment = alignment
            b.module.definitions.pop("shared$dynamic", None)
        data = b.module.variable(
            "shared$dynamic", "external global", _SHARED, "[0 x i8]", "", self._dynamic_alignment
        )
        return data, _dynamic_shared_bytes(b)

    def local(self, b: Emitter, item: str, count: int, size: int, alignment: int) -> Value:
        return b.alloca(item, count, alignment)

    def hinted_load(self, b: Emitter, hint: str, pointer: Value) -> Value:
        type = pointer.type[:-1]
        register = I16 if type == I8 else type
        value = _assembly(b, register, f"ld.{hint}.b{BITS[type]} $0, [$1];", pointer, has_effects=True)
        return b.resize(value, type)

    def hinted_store(self, b: Emitter, hint: str, pointer: Value, value: Value) -> None:
        held = b.resize(value, I16) if value.type == I8 else value
        _assembly(b, VOID, f"st.{hint}.b{BITS[value.type]} [$0], $1;", pointer, held, has_effects=True)

    def atomic(self, b: Emitter, operation: str, pointer: Value, value: Value) -> Value | None:
        bits = BITS[value.type]
        if operation == "fadd":
            return b.call(value.type, f"llvm.nvvm.atomic.load.add.f{bits}.p0f{bits}", pointer, value)
        return (
            b.call(I32, f"llvm.nvvm.atomic.load.{operation}.32.p0i32", pointer, value) if bits == 32 else None
        )

    def barrier(self, b: Emitter, vote: Value | None = None) -> Value:
        if vote is None:
            return b.call(VOID, "llvm.nvvm.barrier0")
        return b.call(I32, "llvm.nvvm.barrier0.popc", b.resize(vote, I32))

    def grid_barrier(self, b: Emitter) -> None:
        """Each block's first thread signs in. The last to do so starts a new round, which frees the rest."""
        arrived = b.module.variable(
            "grid$barrier", "internal global", _GLOBAL, "[2 x i32]", "zeroinitializer", 4, I32
        )
        rounds, one = b.item_at(arrived, integer(1)), integer(1, I32)
        self.barrier(b)
        with b.when(b.all(*(b.is_zero(b.position(Position.THREAD_INDEX, axis)) for axis in range(3)))):
            x, y, z = (b.position(Position.GRID_SIZE, axis) for axis in range(3))
            others = b.sub(b.mul(b.mul(x, y), z), one)
            current = b.emit(I32, f"load volatile i32, {rounds}, align 4")
            self.fence(b, "gl")
            earlier = self.atomic(b, "inc", arrived, others)
            assert earlier is not None
            with b.when(b.compare("eq", earlier, others)):
                self.fence(b, "gl")
                b.emit(I32, f"atomicrmw add {rounds}, {one} monotonic")
            waiting, freed = b.new_block(), b.new_block()
            b.jump(waiting)
            b.enter_loop(waiting)
            b.branch(
                b.compare("eq", b.emit(I32, f"load volatile i32, {rounds}, align 4"), current), waiting, freed
            )
            b.enter(freed)
            self.fence(b, "gl")
        self.barrier(b)

    def warp(self, b: Emitter, operation: WarpOperation, mask: Value, value: Value, lane: Value) -> Value:
        match operation:
            case WarpOperation.SYNC:
                return b.call(VOID, "llvm.nvvm.bar.warp.sync", mask)
            case WarpOperation.ACTIVE_MASK:
                return _assembly(b, I32, "activemask.b32 $0;", has_effects=True)
            case WarpOperation.MATCH:
                return b.call(I32, f"llvm.nvvm.match.any.sync.{value.type}", mask, value)
            case WarpOperation.BALLOT:
                pair = b.call("{i32, i1}", "llvm.nvvm.vote.sync", mask, integer(3, I32), value)
            case _:
                last_lane = integer(0 if operation is WarpOperation.SHUFFLE_UP else 31, I32)
                mode = integer(operation.value, I32)
                pair = b.call("{i32, i1}", "llvm.nvvm.shfl.sync.i32", mask, mode, value, lane, last_lane)
        return b.unpack(pair, (I32, I1))[0]

    def fence(self, b: Emitter, scope: str) -> None:
        b.call(VOID, f"llvm.nvvm.membar.{scope}")

    def sleep(self, b: Emitter, nanoseconds: Value) -> None:
        _assembly(b, VOID, "nanosleep.u32 $0;", nanoseconds, has_effects=True)

    def let_others_run(self, b: Emitter) -> None:
        """Since `sm_70`, the hardware lets every thread advance."""

    def flushed(self, b: Emitter, value: Value) -> Value:
        return value

    def hidden(self, b: Emitter, value: Value) -> Value:
        # A zero that only the launch knows.
        zero = b.shift("lshr", _dynamic_shared_bytes(b), integer(31, I32))
        bits = b.bitcast(value, f"i{BITS[value.type]}")
        return b.bitcast(b.bitwise("xor", bits, b.resize(zero, bits.type)), value.type)

    def approximate_sqrt(self, b: Emitter, value: Value) -> Value:
        return _assembly(b, F32, f"sqrt.approx{'.ftz' * b.options.fastmath}.f32 $0, $1;", b.unfolded(value))

    def half_arithmetic(self, b: Emitter, operation: str, *operands: Value) -> Value:
        registers = ", ".join(f"${index}" for index in range(len(operands) + 1))
        return _assembly(b, I16, f"{operation}.rn.f16 {registers};", *operands)

    def double_to_half(self, b: Emitter, value: Value) -> Value:
        return _assembly(b, I16, "cvt.rn.f16.f64 $0, $1;", value)

    def print(self, b: Emitter, format: Value, values: Sequence[Value]) -> None:
        assert len(values) <= MAX_PRINTED_VALUES
        buffer = b.alloca(I64, max(len(values), 1), 8)
        for index, value in enumerate(values):
            b.store(b.bitcast(b.item_at(buffer, integer(index)), f"{value.type}*"), value, 8)
        b.call(I32, "vprintf", format, b.bitcast(buffer, BYTES))


def _with_facts(slot: Slot) -> str:
    """Loads from a frozen array can move past any store, and take the read-only path."""
    return slot.type + " noalias readonly" * slot.is_frozen + f" align {VECTOR_BYTES}" * slot.is_aligned


def _dynamic_shared_bytes(b: Emitter) -> Value:
    return _assembly(b, I32, "mov.u32 $0, %dynamic_smem_size;")


def _special(b: Emitter, register: str, low: int, high: int) -> Value:
    name = f"llvm.nvvm.read.ptx.sreg.{register}"
    b.module.definitions.setdefault(name, f"declare i32 @{name}() readnone")
    bounds = b.module.metadata(f"!{{i32 {low}, i32 {integer(high + 1, I32).text}}}")
    return b.pure(I32, f"call i32 @{name}(), !range {bounds}", (low, high))


def _assembly(b: Emitter, result: str, text: str, *operands: Value, has_effects: bool = False) -> Value:
    constraints = [f"={_CONSTRAINTS[result]}"] if result != VOID else []
    constraints += [_CONSTRAINTS.get(each.type, "l") for each in operands] + ["~{memory}"] * has_effects
    function = f'asm {"sideeffect " * has_effects}"{text}", "{",".join(constraints)}"'
    attribute = "convergent" if has_effects else "readnone"
    call = f"call {result} {function}({', '.join(map(str, operands))}) {attribute}"
    if result == VOID:
        b.do(call)
        return ZERO
    return b.emit(result, call) if has_effects else b.pure(result, call)
