"""The source of each kind of ufunc kernel. Only parameter names, which the parser gave, enter its text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ptxd import types
from ptxd._core_dimensions import CoreDimensions, elementwise_layout
from ptxd.types import Signature, Type
from ptxd_compiler.artifact import Ufunc
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.entry_signature import output_name
from ptxd_compiler.frontend.syntax import positional_names
from ptxd_compiler.frontend.values import PyFunction
from ptxd_compiler.request import VECTOR_BYTES
from ptxd_compiler.typesystem.conversions import conversion

PREFIX = "_ptxd_"
_EACH_POSITION = "for $i in $range({start}$cuda.grid(1), {count}, $cuda.gridsize(1)):"

_MOST_LANES = 8
# Only threads with elements have a total, so no identity is needed. Each warp combines its own, and the first
# warp then combines the warps'. The first barrier tells the assembler that no shuffle is divergent.
_REDUCTION = """\
$partial = $cuda.shared.array(32, $dtype)
$thread, $first, $step = $cuda.threadIdx.x, $cuda.grid(1), $cuda.gridsize(1)
$live = $min(values.size - ($first - $thread), $cuda.blockDim.x)
$total = $zero
if $thread < $live:
{first}
    for $i in $range($rest, values.size, $step):
        $total = $dtype($core($total, values[$i]))
$cuda.syncthreads()
for $stage in $range(2):
    for $gap in (16, 8, 4, 2, 1):
        $other = $cuda.shfl_down_sync(0xFFFFFFFF, $total, $gap)
        if $thread % 32 < $gap and $thread + $gap < $live:
            $total = $dtype($core($total, $other))
    if $stage == 0:
        if $thread % 32 == 0:
            $partial[$thread // 32] = $total
        $cuda.syncthreads()
        if $thread >= 32:
            return
        $total, $live = $partial[$thread], ($live + 31) // 32
if $thread == 0:
    if init is None:
        if $live > 0:
            out[$cuda.blockIdx.x] = $total
    else:
        out[$cuda.blockIdx.x] = $core($total, init) if $live > 0 else init"""
_FIRST_ELEMENT = "    $total, $rest = $dtype(values[$first]), $first + $step"
_FIRST_GROUPS = """\
    $groups = values.size // {lanes}
    if $groups >= $step and {is_aligned}:
        $lanes = $load_lanes(values, $first, {lanes})
        $total, $rest = {started}, $groups * {lanes} + $first
        for $i in $range($first + $step, $groups, $step):
            $lanes = $load_lanes(values, $i, {lanes})
            $total = {continued}
    else:
    """


@dataclass
class Kernel:
    operands: dict[str, Type]
    lines: list[str]
    ufunc: Ufunc
    constants: dict[str, object] = field(default_factory=dict)

    @property
    def body(self) -> list[str]:
        """In `lines`, `$` starts a name that is not the user's."""
        return [line.replace("$", PREFIX) for line in self.lines]


def _bad(message: str, hint: str) -> Problem:
    return Problem(Code.BAD_SIGNATURE, message, hint)


def _element(type: Type) -> Type:
    return type.dtype if isinstance(type, types.Array) else type


def _ndim(type: Type) -> int:
    return type.ndim if isinstance(type, types.Array) else 0


def _check_converts(name: str, given: Type, wanted: Type) -> None:
    if not isinstance(wanted, types.Scalar | types.Record) or conversion(given, wanted) is None:
        raise _bad(
            f"`{name}` cannot take {given} as {wanted}", "convert the array, or add a signature for it"
        )


def _output(name: str, given: Type) -> types.Array:
    if not isinstance(given, types.Array) or not given.mutable:
        raise _bad(
            f"the output `{name}` must be a writable array, but is {given}", "leave it out to get a new one"
        )
    return given


def _count_lanes(arrays: Iterable[Type], widest_item: int) -> int:
    """How many elements of each fill at most one wide access; 1 unless all are contiguous rows of numbers."""
    sizes = [
        each.dtype.numpy_dtype.itemsize
        if isinstance(each, types.Array)
        and (each.ndim, each.layout) == (1, "C")
        and isinstance(each.dtype, types.Integer | types.Float | types.Boolean)
        else VECTOR_BYTES
        for each in arrays
    ]
    return min(VECTOR_BYTES // max(sizes), _MOST_LANES) if max(sizes) <= widest_item else 1


def _is_aligned(name: str, lanes: int) -> str:
    return f"$address_of({name}) % ({lanes} * {name}.itemsize) == 0"


def _in_groups(names: Sequence[str], arrays: Sequence[str], out: str, lanes: int) -> list[str]:
    """Does as many whole groups of elements as the arrays allow, and sets `$done` to their size."""
    tests = [_is_aligned(name, lanes) for name in (*arrays, out)]
    tests += [f"{name}.size == {out}.size" for name in arrays]
    calls = [
        f"$core({', '.join(f'$lanes_{name}[{at}]' if name in arrays else name for name in names)})"
        for at in range(lanes)
    ]
    return [
        f"$groups = {out}.size // {lanes} if {' and '.join(tests)} else 0",
        _EACH_POSITION.format(start="", count="$groups"),
        *(f"    $lanes_{name} = $load_lanes({name}, $i, {lanes})" for name in arrays),
        f"    $store_lanes({out}, $i, {', '.join(calls)})",
        f"$done = $groups * {lanes}",
    ]


def vectorized(
    function: PyFunction, signature: Signature, given: Mapping[str, Type], widest_item: int
) -> Kernel:
    """Without operand types, the kernel is for contiguous 1-d arrays."""
    names, result = positional_names(function.node.args), signature.return_type
    if not all(isinstance(each, types.Scalar | types.Record) for each in (result, *signature.args)):
        hint = 'declare it as "float32(float32, float32)"; for whole rows, use `guvectorize`'
        raise _bad(f"a `vectorize` function takes numbers and returns one, but this is {signature}", hint)
    assert result is not None
    operands = {name: given.get(name, type[::1]) for name, type in zip(names, signature.args, strict=True)}
    for name, wanted in zip(names, signature.args, strict=True):
        _check_converts(name, _element(operands[name]), wanted)
    out = output_name(function)
    operands[out] = _output(out, given.get(out, types.Array(result, max(map(_ndim, operands.values())), "C")))
    _check_converts(out, result, _element(operands[out]))
    arrays = [name for name in names if isinstance(operands[name], types.Array)]
    lanes = _count_lanes((operands[name] for name in (*arrays, out)), widest_item)
    lines = [
        *(f"$spread_{name} = $broadcast({name}, {out}.shape)" for name in names),
        *(_in_groups(names, arrays, out, lanes) if lanes > 1 else ["$done = 0"]),
        _EACH_POSITION.format(start="$done + ", count=f"{out}.size"),
        f"    $at = $unravel($i, {out}.shape)",
        f"    {out}[$at] = $core({', '.join(f'$element($spread_{name}, $at)' for name in names)})",
    ]
    layout = elementwise_layout(len(names))
    return Kernel(
        operands, lines, Ufunc(kind="vectorize", layout=layout, signature=str(signature), lanes=lanes)
    )


def generalized(
    function: PyFunction, signature: Signature, given: Mapping[str, Type], _widest_item: int
) -> Kernel:
    """Without operand types, the kernel loops over one leading axis of every operand."""
    assert function.layout is not None
    try:
        dimensions = CoreDimensions.parse(function.layout)
    except ValueError as error:
        raise _bad(
            str(error), "name each operand's axes, and give every output's size among the inputs"
        ) from None
    names, cores = positional_names(function.node.args), (*dimensions.inputs, *dimensions.outputs)
    if len(cores) != len(names):
        message = f"the layout has {len(cores)} operands, but `{function.name}` takes {len(names)}"
        raise _bad(message, "the function takes its outputs as its last parameters")
    depths = [
        _ndim(given[name]) - len(core) for name, core in zip(names, cores, strict=True) if name in given
    ]
    depth = max([0, *depths]) if depths else 1
    kernel = Kernel({}, [], Ufunc(kind="guvectorize", layout=function.layout, signature=str(signature)))
    arguments = []
    for at, (name, core, declared) in enumerate(zip(names, cores, signature.args, strict=True)):
        is_output = at >= len(dimensions.inputs)
        if _ndim(declared) not in ((len(core),) if core else (1,) if is_output else (0, 1)):
            message = f"`{name}` is declared as {declared}, but the layout gives it ({', '.join(core)})"
            raise _bad(message, "give it an array type with an axis for each; a lone output is `float64[:]`")
        type = given.get(name, types.Array(_element(declared), depth + len(core), "C"))
        if _ndim(type) < len(core) or (is_output and _output(name, type).ndim != depth + len(core)):
            message = f"`{name}` has {_ndim(type)} dimensions, which do not fit ({', '.join(core)})"
            raise _bad(message, f"give it {depth + len(core)}")
        arguments.append(_pass(kernel, name, type, declared, len(core), is_output))
    loop = f"$loop = {names[-1]}.shape[:{depth}]"
    count = " * ".join(["1", *(f"$loop[{axis}]" for axis in range(depth))])
    call = ["    $at = $unravel($i, $loop)", f"    $core({', '.join(arguments)})"]
    kernel.lines = [loop, *kernel.lines, _EACH_POSITION.format(start="", count=count), *call]
    return kernel


def _pass(kernel: Kernel, name: str, type: Type, declared: Type, axes: int, is_output: bool) -> str:
    """Add an operand to a `guvectorize` kernel. Gives the expression for its part in one call."""
    dtype = _element(declared)
    _check_converts(name, _element(type), dtype)
    if not isinstance(type, types.Array):
        kernel.operands[name] = type
        if not isinstance(declared, types.Array):
            return name
        kernel.constants[f"dtype_{name}"] = dtype
        kernel.lines += [f"$held_{name} = $cuda.local.array(1, $dtype_{name})", f"$held_{name}[0] = {name}"]
        return f"$held_{name}"
    # A row is passed as a view, so its elements cannot be converted on the way.
    kernel.operands[name] = type.copy(dtype=dtype) if isinstance(declared, types.Array) else type
    if not is_output:
        kernel.lines.append(f"{name} = $broadcast({name}, $loop + {name}.shape[{type.ndim - axes}:])")
    return f"{name}[$at + (None,)]" if isinstance(declared, types.Array) and not axes else f"{name}[$at]"


def reduction(
    function: PyFunction, signature: Signature, given: Mapping[str, Type], widest_item: int
) -> Kernel:
    """Each block reduces its share of `values` into one element of `out`, and then adds `init` if any."""
    dtype = signature.return_type if function.signatures else signature.args[0]
    if not isinstance(dtype, types.Scalar) or len(signature.args) != 2 or signature.return_type is None:
        raise _bad(
            f"a reduction combines two numbers into one, but this is {signature}", "write `def f(a, b)`"
        )
    _check_converts("the result", signature.return_type, dtype)
    values = given.get("values", signature.args[0][::1])
    if _ndim(values) != 1:
        raise _bad(f"a reduction takes a 1-d array, but `values` is {values}", "flatten it first")
    _check_converts("values", _element(values), dtype)
    init = types.none if given.get("init", types.none) == types.none else dtype
    operands = {"values": values, "init": init, "out": dtype[::1]}
    first = _FIRST_ELEMENT
    if (lanes := _count_lanes([values], widest_item)) > 1:
        started, continued = _chained("$dtype($lanes[0])", range(1, lanes)), _chained("$total", range(lanes))
        is_aligned = _is_aligned("values", lanes)
        first = (
            _FIRST_GROUPS.format(lanes=lanes, is_aligned=is_aligned, started=started, continued=continued)
            + first
        )
    ufunc = Ufunc(kind="reduce", layout="(n),()->(1)", signature=str(signature), lanes=lanes)
    return Kernel(
        operands,
        _REDUCTION.format(first=first).splitlines(),
        ufunc,
        {"dtype": dtype, "zero": np.zeros((), dtype.numpy_dtype)[()]},
    )


def _chained(total: str, lanes: range) -> str:
    for at in lanes:
        total = f"$dtype($core({total}, $lanes[{at}]))"
    return total
