"""What the compiler is asked for. Plain data that is cheap to import: no LLVM, no CUDA."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

Output = Literal["ptx", "cubin", "sass", "llvm", "ir", "cfg", "bytecode", "types", "lines"]
OUTPUTS: tuple[Output, ...] = get_args(Output)

# The `arch` that asks for native code for this machine's processor.
CPU = "cpu"
# The widest load or store of a GPU.
VECTOR_BYTES = 16


class LaunchFacts(NamedTuple):
    """What a variant of a kernel may assume. None stands for a number that can be anything.

    No request holds these: code that is launched where they are false is not memory-safe.
    """

    # The grid's three sizes, the block's, and the bytes of dynamic shared memory.
    geometry: Sequence[int | None] = (None,) * 7
    # Each of the rest has an item for each of the launch's `params`. Only integers can be known.
    values: Sequence[int | None] = ()
    # Whether an address is a multiple of `VECTOR_BYTES`.
    is_aligned: Sequence[bool] = ()
    # Whether nothing writes to an array while the kernel runs.
    is_frozen: Sequence[bool] = ()


@dataclass(frozen=True, kw_only=True)
class CompileRequest:
    """One kernel or device function to compile. Every field has a JSON form."""

    source: str
    kernel: str | None = None
    # Text in any of Numba's spellings, or a list with a tagged type or a text for each argument.
    signature: str | list[Any] | None = None
    # Tagged types by parameter name, from a launch's arguments. They give the signature where neither
    # the request nor the decorator has one, and choose among the decorator's when it has several.
    # For a ufunc, they are the types of the operands.
    argument_types: dict[str, Any] | None = None
    arch: str = "sm_90"
    options: dict[str, Any] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)
    filename: str | None = None
    module: str | None = None
    outputs: tuple[Output, ...] = ("ptx",)
