"""Generates the kernel that applies a `vectorize`, `guvectorize` or `cuda.reduce` function to arrays."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ptxd import types
from ptxd.types import Signature
from ptxd_compiler.artifact import Ufunc
from ptxd_compiler.frontend.entry import Entry
from ptxd_compiler.frontend.values import External, PyFunction
from ptxd_compiler.inference.program import functions_of
from ptxd_compiler.inference.specialize import specialize
from ptxd_compiler.ir import nodes as ir
from ptxd_compiler.source import Source
from ptxd_compiler.ufuncs.kernels import PREFIX, generalized, reduction, vectorized

_PRIMITIVES = {
    name: External(f"primitives.{name}")
    for name in ("address_of", "broadcast", "element", "load_lanes", "store_lanes", "unravel")
}
# Memory does not limit a larger function, so a copy of it for each lane would only cost compile time.
_LIGHT_OPERATIONS = 40
_CHEAP = re.compile(r"syntax\..*|operator\.(?!.*(div|mod|pow)$).*")


@dataclass(frozen=True)
class _Names:
    """Its names have a prefix, so that the user's parameters cannot hide them."""

    values: Mapping[str, object]

    def lookup(self, name: str) -> object:
        return self.values[name.removeprefix(PREFIX)]

    def names(self) -> Iterable[str]:
        return self.values


def as_kernel(entry: Entry) -> tuple[Entry, Ufunc]:
    """The kernel to compile in place of a ufunc, and how to launch it. Raises `Problem` or `CompileError`."""
    function = entry.function
    signature = entry.signature
    if function.kind == "guvectorize":
        # Broadcasting can give any strides.
        arguments = (
            each.copy(layout="A") if isinstance(each, types.Array) else each for each in signature.args
        )
        signature = Signature(types.void, tuple(arguments))
    options = replace(entry.options, device=False)
    core = replace(function, kind="cuda", signatures=(signature,))
    # Typed alone, it gives errors that do not mention the generated kernel.
    typed = specialize(core, signature, replace(options, device=True))
    generate = {"vectorize": vectorized, "guvectorize": generalized, "reduce": reduction}[function.kind]
    callees = [op.callee for each in functions_of(typed) for op in each.calls if isinstance(op, ir.Call)]
    may_raise = options.debug or "syntax.raise" in callees
    # An exception would cost a thread all its elements.
    widest = _widest_item(callees) if options.opt and not may_raise else 0
    kernel = generate(function, Signature(typed.result_type, entry.signature.args), entry.operands, widest)

    text = f"def kernel({', '.join(kernel.operands)}):\n" + "".join(f"    {line}\n" for line in kernel.body)
    (node,) = ast.parse(text).body
    assert isinstance(node, ast.FunctionDef)
    names = {**_PRIMITIVES, **kernel.constants, "core": core, "cuda": External("cuda")}
    scope = _Names(names | {each: External(f"builtins.{each}") for each in ("range", "min")})
    definition = PyFunction(
        function.name, node, Source(f"<{function.kind}>", text, is_library=True), scope, "cuda"
    )
    wrapped = Entry(definition, Signature(types.void, tuple(kernel.operands.values())), options, entry.span)
    return wrapped, replace(kernel.ufunc, may_raise=may_raise)


def _widest_item(callees: Sequence[ir.Op | str]) -> int:
    """The largest size of element that a thread should take several of at once."""
    if len(callees) > _LIGHT_OPERATIONS:
        return 0
    # Arithmetic limits a float64 function that divides or calls another, and two at once need many registers.
    return 8 if all(isinstance(each, str) and _CHEAP.fullmatch(each) for each in callees) else 4
