"""All that differs between the GPU and the CPU."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ptxd_compiler.lowering.module import Module, SharedArray
from ptxd_compiler.lowering.values import Bounds, Value
from ptxd_compiler.request import LaunchFacts

if TYPE_CHECKING:
    from ptxd_compiler.lowering.emitter import Emitter

# A GPU's `printf` drops any further values of one call.
MAX_PRINTED_VALUES = 32


class Position(Enum):
    """Each has its name in `cuda`, and its largest value along each axis."""

    THREAD_INDEX = "threadIdx", (1023, 1023, 63)
    BLOCK_INDEX = "blockIdx", (2**31 - 2, 65534, 65534)
    BLOCK_SIZE = "blockDim", (1024, 1024, 64)
    GRID_SIZE = "gridDim", (2**31 - 1, 65535, 65535)

    def __init__(self, spelling: str, largest: tuple[int, int, int]) -> None:
        self.spelling = spelling
        self.largest = largest
        self.smallest = int(spelling.endswith("Dim"))

    def bounds(self, axis: int, facts: LaunchFacts) -> Bounds:
        size = facts.geometry[axis + 3 * (self in (Position.THREAD_INDEX, Position.BLOCK_SIZE))]
        if size is None:
            return self.smallest, self.largest[axis]
        return (size, size) if self.smallest else (0, size - 1)


class WarpOperation(IntEnum):
    """The shuffles have their numbers in NVVM."""

    SHUFFLE = 0
    SHUFFLE_UP = 1
    SHUFFLE_DOWN = 2
    SHUFFLE_XOR = 3
    SYNC = 4
    BALLOT = 5
    MATCH = 6
    ACTIVE_MASK = 7


class Slot(NamedTuple):
    """A kernel's parameter: its LLVM type, where it lies in the packed block, and its `LaunchFacts`."""

    type: str
    offset: int
    is_aligned: bool
    is_frozen: bool


class Traits(NamedTuple):
    """How a kernel's threads depend on each other."""

    waits: bool
    spins: bool
    cooperative: bool


class Target(Protocol):
    """One object serves one module."""

    checks_indices: bool
    # Whether a function that waits for other threads can be called, rather than inlined.
    waits_in_calls: bool
    # Whether a debugger or a profiler can read the code's debug information.
    is_debuggable: bool
    # The types of the parameters that every function takes before its own.
    context: tuple[str, ...]
    # The address space of writable globals.
    global_space: int

    def begin_kernel(self, b: Emitter, slots: Sequence[Slot], traits: Traits) -> list[Value]:
        """The value of each parameter."""

    def finish_kernel(self, b: Emitter, name: str, attributes: str) -> None:
        """Return from the kernel, and add it to the module."""

    def render(self, module: Module) -> str: ...

    def guard_stack(self, b: Emitter) -> None:
        """Starts a recursive function."""

    def after_call(self, b: Emitter) -> None:
        """Follows a call of a function that may have ended the thread."""

    def end_thread_in_function(self, b: Emitter) -> None: ...

    def error_record(self, b: Emitter) -> Value: ...

    def position(self, b: Emitter, which: Position, axis: int) -> Value: ...

    def lane(self, b: Emitter) -> Value: ...

    def constant_space(self, size: int) -> int:
        """The address space for this many more bytes of constant data."""

    def static_shared(self, b: Emitter, array: SharedArray) -> Value: ...

    def dynamic_shared(self, b: Emitter, alignment: int) -> tuple[Value, Value]:
        """Its address, and its size in bytes."""

    def local(self, b: Emitter, item: str, count: int, size: int, alignment: int) -> Value: ...

    def hinted_load(self, b: Emitter, hint: str, pointer: Value) -> Value: ...

    def hinted_store(self, b: Emitter, hint: str, pointer: Value, value: Value) -> None: ...

    def atomic(self, b: Emitter, operation: str, pointer: Value, value: Value) -> Value | None:
        """`fadd`, `inc` or `dec`; None where there is no such instruction."""

    def barrier(self, b: Emitter, vote: Value | None = None) -> Value:
        """Wait for the block. With a vote, gives the number of threads whose vote is true."""

    def grid_barrier(self, b: Emitter) -> None: ...

    def warp(self, b: Emitter, operation: WarpOperation, mask: Value, value: Value, lane: Value) -> Value: ...

    def fence(self, b: Emitter, scope: str) -> None:
        """`scope` is cta, gl or sys."""

    def sleep(self, b: Emitter, nanoseconds: Value) -> None: ...

    def let_others_run(self, b: Emitter) -> None:
        """Ends each pass of a loop that may be waiting for another thread."""

    def flushed(self, b: Emitter, value: Value) -> Value:
        """A float32 with a denormal made zero, where the instructions do not do that themselves."""

    def hidden(self, b: Emitter, value: Value) -> Value:
        """The same float, in a form that no later tool can take for a constant."""

    def approximate_sqrt(self, b: Emitter, value: Value) -> Value: ...

    def half_arithmetic(self, b: Emitter, operation: str, *operands: Value) -> Value:
        """`add`, `sub`, `mul` or `fma` on float16, rounded once."""

    def double_to_half(self, b: Emitter, value: Value) -> Value: ...

    def print(self, b: Emitter, format: Value, values: Sequence[Value]) -> None:
        """As C's `printf`, with values of 64 bits each."""
