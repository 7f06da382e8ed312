"""A variant's code is leaner than the general kernel's, and gives the same bits."""

import re

import numpy as np
import pytest
from hypothesis import Phase, assume, given

from libdevice.comparison import EXACT, mismatch
from live_service import kernel, program
from oracle.grammar import Needs
from oracle.programs import examples, programs
from oracle.running import IMPORTS, ROWS, Rejected, dtype_of, inputs_for, ptxd_types
from ptxd_compiler.lowering.emitter import EVEN_FUNCTIONS, ODD_FUNCTIONS
from ptxd_compiler.lowering.folding import is_approximate
from ptxd_compiler.pipeline import compile_kernel
from ptxd_compiler.request import CompileRequest, LaunchFacts
from ptxd_compiler.targets.libdevice import libdevice_functions, libdevice_text, split_definitions
from ptxd_service.execution.oneshot import run_kernel
from variants.support import run_variant

PRELUDE = "import math\nfrom numba import float32, int32\nfrom numba.cuda import libdevice"
# In a variant each has a constant operand.
APPROXIMATE = [
    "libdevice.rsqrtf(float32(n))",
    "math.sin(float32(n) / float32(7))",
    "math.exp(float32(a.size))",
    "math.log(float32(2.5) if n > 3 else float32(7.5))",
    "math.sqrt(float32(cuda.blockDim.x + n))",
    "a[0] / float32(n)",
    "math.pow(float32(n), a[0])",
    "math.tanh(halved(n))",
    "math.tanh(math.pow(a[0], int32(n >> 6 & 1)) * float32(0.3))",
    "math.cbrt(n / 7)",
    "math.log(n / 7) + libdevice.rsqrt(n / 7)",
]
HALVED = """
@cuda.jit(device=True)
def halved(n):
    x = float32(9)
    for _ in range(n):
        x *= float32(0.5)
    return x
"""


def both(device, request, args, *geometry):
    """The arguments after the general kernel has run, and after the variant has."""
    general = compile_kernel(request)
    first, second = ({name: np.copy(x) if np.ndim(x) else x for name, x in args.items()} for _ in range(2))
    assert run_kernel(device, general, first, *geometry).error is None
    assert run_variant(device, request, general, second, *geometry).error is None
    return first, second


def approximate_request(expressions, arch):
    body = "\n".join(f"a[{at + 1}] = {each}" for at, each in enumerate(expressions))
    source = kernel("a, n", body, PRELUDE + HALVED, "@cuda.jit(fastmath=True)")
    return CompileRequest(source=source, kernel="k", signature="f4[::1], i8", arch=arch, outputs=("sass",))


def test_known_shapes_and_overlaps_keep_a_sum_in_a_register():
    source, signatures = program("applications/first_matmul")
    request = CompileRequest(source=source, signature=signatures["product"])
    facts = LaunchFacts(
        (1, 1, 1, 8, 8, 1, 0),
        (None, 8, 8) * 3,
        (True, False, False) * 3,
        (True, False, False) * 2 + (False,) * 3,
    )
    general, variant = (compile_kernel(request, facts=each).outputs["ptx"] for each in (None, facts))
    assert general.count("st.global") > 1 and "ld.global.nc" not in general
    assert variant.count("st.global") == 1 and "ld.global.nc.v4" in variant and "bra" not in variant


@pytest.mark.parametrize("expression", APPROXIMATE)
def test_the_assembler_cannot_fold_an_approximate_instruction(expression):
    request = approximate_request([expression], "sm_90")
    facts = LaunchFacts((1, 1, 1, 1, 1, 1, 0), (None, 9, 5))
    general, variant = (compile_kernel(request, facts=each).outputs["sass"] for each in (None, facts))
    assert set(re.findall(r"MUFU\.\w+", variant)) == set(re.findall(r"MUFU\.\w+", general)) != set()


def test_what_an_earlier_pass_has_stored_is_hidden_too():
    body = "for j in range(n):\n    a[1 + j] = libdevice.rsqrtf(a[0])\n    a[0] = float32(n)"
    request = CompileRequest(source=kernel("a, n", body, PRELUDE), signature="f4[::1], i8", outputs=("sass",))
    variant = compile_kernel(request, facts=LaunchFacts(values=(None, 9, 2)))
    assert variant.outputs["sass"].count("MUFU.RSQ") == 2


def test_an_operand_that_depends_on_data_costs_nothing_more():
    source = kernel("a, b, x", "a[0] = math.exp(a[0] * 2)\na[1] = math.exp(b[0]) + math.exp(x)", PRELUDE)
    ptx = compile_kernel(CompileRequest(source=source, signature="f4[:], f4[:], f4")).outputs["ptx"]
    assert "dynamic_smem_size" not in ptx


def test_the_functions_that_use_a_float32_estimate_are_known():
    definitions = split_definitions(libdevice_text())
    # `sqrt.approx` stands only in branches that a precise square root turns off.
    estimate = re.compile(r"(?<!\.sqrt)\.approx(\.ftz)?\.f(32)?\b")
    direct = {name for name, text in definitions.items() if estimate.search(text)}
    for name in libdevice_functions():
        assert is_approximate(name) == bool(
            direct & set(re.findall(r"@(\w+)", definitions[f"__nv_{name}"]))
        ), name


@pytest.mark.parametrize("n", [3, 5, 11])
def test_approximate_instructions_give_the_same_bits(device, n):
    args = {"a": np.full(len(APPROXIMATE) + 1, 1.7, np.float32), "n": n}
    request = approximate_request(APPROXIMATE, device.arch)
    general, variant = both(device, CompileRequest(**vars(request) | {"outputs": ()}), args, 1, 1)
    assert general["a"].tobytes() == variant["a"].tobytes() != args["a"].tobytes()


@examples(quick=25, long=400, phases=[Phase.generate])
@given(programs(Needs.FUSING | Needs.GPU_MEANING))
def test_a_generated_program_gives_the_same_bits_when_its_integers_are_known(device, generated):
    result_types = ptxd_types(generated)
    assume(not isinstance(result_types, Rejected))
    columns = dict(zip(generated.parameters, inputs_for(generated), strict=True))
    args = {name: each[0] if each.dtype.kind in "biu" else each for name, each in columns.items()}
    call = ", ".join(f"{name}[row]" if np.ndim(each) else name for name, each in args.items())
    signature = [type + "[::1]" * np.ndim(args[name]) for name, type in generated.parameters.items()]
    for name, type in zip(generated.results, result_types, strict=True):
        args[name] = np.zeros(ROWS, dtype_of(type))
        signature.append(f"{type}[::1]")
    source = (
        f"{IMPORTS}@cuda.jit(device=True)\n{generated.source}@cuda.jit\ndef k({', '.join(args)}):\n"
        f"    row = cuda.grid(1)\n    {''.join(f'{name}[row], ' for name in generated.results)} = f({call})\n"
    )
    request = CompileRequest(source=source, kernel="k", signature=signature, arch=device.arch)
    general, variant = both(device, request, args, ROWS // 128, 128)
    for name in generated.results:
        # Only a NaN may differ in its bits.
        for part in (np.real, np.imag):
            ours, theirs = part(variant[name]), part(general[name])
            assert (
                (ours == theirs) & (np.signbit(ours) == np.signbit(theirs))
                | np.isnan(ours) & np.isnan(theirs)
            ).all(), name


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_function_of_a_negated_value_is_that_of_the_negative_number(device, dtype):
    names = sorted(ODD_FUNCTIONS | EVEN_FUNCTIONS)
    lines = [
        f"out[0, {at}, i], out[1, {at}, i] = math.{name}(-x[i] / x[0]), math.{name}(negative[i] / x[0])"
        for at, name in enumerate(names)
    ]
    source = kernel("x, negative, out", "\n".join(["i = cuda.grid(1)", *lines]), PRELUDE)
    signature = f"{dtype}[::1], {dtype}[::1], {dtype}[:, :, ::1]"
    random = np.random.default_rng(0)
    x = np.concatenate(
        [[1.3, 0, np.inf, 1e30], random.normal(0, 1, 4092) * 10 ** random.uniform(-3, 6, 4092)]
    ).astype(dtype)
    out = np.zeros((2, len(names), len(x)), dtype)
    artifact = compile_kernel(CompileRequest(source=source, signature=signature, arch=device.arch))
    run_kernel(device, artifact, {"x": x, "negative": -x, "out": out}, 32, 128)
    found = [mismatch(name, [x], [out[0, at]], [out[1, at]], EXACT) for at, name in enumerate(names)]
    assert not any(found) and out.any()


def test_one_call_serves_a_value_and_its_negative():
    source = kernel("a", "x = a[0]\na[1], a[2] = math.erf(x / 3), math.erf(-x / 3)", PRELUDE)
    request = CompileRequest(source=source, signature="f8[::1],", outputs=("llvm",))
    assert compile_kernel(request).outputs["llvm"].count("call double @__nv_erf") == 1


@pytest.mark.parametrize(("stop", "step"), [(96, 32), (100, 32), (31, 32), (0, 32), (-65, -32), (-70, -32)])
def test_a_loop_from_the_threads_index_makes_the_passes_of_pythons(device, stop, step):
    body = "t = cuda.threadIdx.x\nfor i in range(t, stop, step):\n    a[t] = a[t] * 3 + i"
    request = CompileRequest(
        source=kernel("a, stop, step", body), signature="i8[::1], i8, i8", arch=device.arch
    )
    expected = [sum(i * 3**at for at, i in enumerate(reversed(range(t, stop, step)))) for t in range(32)]
    for result in both(device, request, {"a": np.zeros(32, np.int64), "stop": stop, "step": step}, 1, 32):
        assert result["a"].tolist() == expected
