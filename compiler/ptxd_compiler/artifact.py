"""What the compiler gives back. Plain data that is cheap to import: no LLVM, no CUDA."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ptxd.diagnostics import Diagnostic, Note

ABI_VERSION = 1
# Generated code assumes that no array has more elements than this, in all or along one axis.
MAX_EXTENT = 1 << 48
# An error record is this many int64: the site's number from 1 (0 for no error), the block's x, y and z,
# the thread's x, y and z, and then the values that the site's message shows.
ERROR_RECORD_WORDS = 80
ERRORS_SYMBOL = "__ptxd_errors"


@dataclass(frozen=True, kw_only=True)
class Param:
    """One parameter of the entry function, and where it lies in the packed parameter block."""

    argument: str
    # Indices that lead to this value through the argument's tuples.
    path: tuple[int, ...] = ()
    # `data` is the address of an array's first element or of a record; `stride` is in bytes, and only an
    # array of layout "A" has it; `present` is false where an optional is None.
    role: Literal["value", "data", "shape", "stride", "present"]
    axis: int | None = None
    # A NumPy dtype name, or "pointer".
    type: str
    offset: int
    size: int
    # For `data`: the address and every stride must be a multiple of this.
    alignment: int | None = None


@dataclass(frozen=True, kw_only=True)
class KernelArgument:
    name: str
    # The tagged JSON form.
    type: Any
    # Whether the kernel may write to an array or a record in it.
    written: bool


@dataclass(frozen=True, kw_only=True)
class ErrorSite:
    """A place where a running kernel can fail."""

    # The name of the Python exception class.
    exception: str
    # Its message holds `{0}`, `{1}`, … for the record's values, and doubles other braces.
    diagnostic: Diagnostic


@dataclass(frozen=True, kw_only=True)
class Errors:
    """How errors return: the first thread to fail fills the global `symbol`, and ends."""

    symbol: str
    words: int = ERROR_RECORD_WORDS
    sites: tuple[ErrorSite, ...]

    def explain(self, record: Sequence[int]) -> ErrorSite:
        """The site that a filled record names, with its values, block and thread written in."""
        site = self.sites[record[0] - 1]
        where = Note(message=f"in block {tuple(record[1:4])}, thread {tuple(record[4:7])}")
        message = site.diagnostic.message.format(*record[7:])
        diagnostic = replace(site.diagnostic, message=message, notes=(*site.diagnostic.notes, where))
        return replace(site, diagnostic=diagnostic)


@dataclass(frozen=True, kw_only=True)
class Ufunc:
    """Marks a kernel that applies a function to whole arrays. It takes the inputs, then the outputs."""

    kind: Literal["vectorize", "guvectorize", "reduce"]
    # The operands' core dimensions, such as "(n),()->(n)".
    layout: str
    # The function's own types.
    signature: str
    # How many neighbouring elements a thread takes at once, where the arrays are aligned.
    lanes: int = 1
    # Whether the function may end its thread, and so leave an output as it was.
    may_raise: bool = False


@dataclass(frozen=True, kw_only=True)
class Launch:
    """All that a program needs to launch the code."""

    entry: str
    abi_version: int = ABI_VERSION
    arguments: tuple[KernelArgument, ...]
    params: tuple[Param, ...]
    params_size: int
    max_extent: int = MAX_EXTENT
    cooperative: bool
    # Whether it writes to the process's standard output, through C's `printf`.
    prints: bool
    errors: Errors | None
    ufunc: Ufunc | None = None


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What one thread or block uses. For the CPU, only `shared_bytes` and the thread limit mean anything."""

    registers: int = 0
    spill_store_bytes: int = 0
    spill_load_bytes: int = 0
    stack_bytes: int = 0
    shared_bytes: int = 0
    constant_bytes: int = 0
    barriers: int = 0
    max_threads_per_block: int = 1024
    # Recursion leaves the stack's size open: `stack_bytes` is then a lower bound.
    stack_unbounded: bool = False


@dataclass(frozen=True, kw_only=True)
class AssemblyJob:
    """All that decides the machine code, given the toolchain: the key of the second cache level."""

    llvm: str
    arch: str
    entry: str
    is_kernel: bool
    opt: bool
    flush_denormals: bool
    debug_info: Literal["none", "lines", "full"] = "none"


@dataclass(frozen=True, kw_only=True)
class Assembly:
    # Empty for the CPU.
    ptx: str
    # A cubin, or the CPU back end's code.
    binary: bytes
    # None for a device function.
    resources: Resources | None


@dataclass(frozen=True, kw_only=True)
class Artifact:
    kernel: str
    signature: str
    arch: str
    # None for a device function, like `resources`.
    launch: Launch | None
    resources: Resources | None
    binary: bytes
    # The requested text outputs, and always `ptx` for a GPU. The output `cubin` is `binary`.
    outputs: dict[str, str]
    diagnostics: tuple[Diagnostic, ...]
    timings_ms: dict[str, float]
    # Whether code that is made for one kind of launch may stand in for this.
    takes_variants: bool = False


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    """The versions that decide the generated code."""

    # The release, and a digest of the compiler's own source files.
    compiler: str
    nvvm: str
    nvjitlink: str
    llvm: str
    # This machine's processor and a digest of its features: CPU code is made for it alone.
    cpu: str
    architectures: tuple[str, ...]
    # The oldest CUDA driver versions that load the PTX and the cubin.
    min_driver_for_ptx: str
    min_driver_for_cubin: str
