"""Generates the kernel that applies a `vectorize`, `guvectorize` or `cuda.reduce` function to arrays."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ptxd import types
from ptxd.types import Signature
from ptxd_compiler.artifact import Ufunc
from ptxd_compiler.frontend.entry import Entry
from ptxd_compiler.frontend.values import External, PyFunction
from ptxd_compiler.inference.program import functions_of
from ptxd_compiler.inference.specialize import specialize
from ptxd_compiler.source import Source
from ptxd_compiler.ufuncs.kernels import PREFIX, generalized, reduction, vectorized

_PRIMITIVES = {
    name: External(f"primitives.{name}")
    for name in ("address_of", "broadcast", "element", "load_lanes", "store_lanes", "unravel")
}
# Memory does not limit a larger function, so a copy of it for each lane would only cost compile time.
_LIGHT_OPERATIONS = 40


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
    is_light = options.opt and sum(len(each.calls) for each in functions_of(typed)) <= _LIGHT_OPERATIONS
    kernel = generate(function, Signature(typed.result_type, entry.signature.args), entry.operands, is_light)

    text = f"def kernel({', '.join(kernel.operands)}):\n" + "".join(f"    {line}\n" for line in kernel.body)
    (node,) = ast.parse(text).body
    assert isinstance(node, ast.FunctionDef)
    names = {**_PRIMITIVES, **kernel.constants, "core": core, "cuda": External("cuda")}
    scope = _Names(names | {each: External(f"builtins.{each}") for each in ("range", "min")})
    definition = PyFunction(
        function.name, node, Source(f"<{function.kind}>", text, is_library=True), scope, "cuda"
    )
    wrapped = Entry(definition, Signature(types.void, tuple(kernel.operands.values())), options, entry.span)
    return wrapped, kernel.ufunc
