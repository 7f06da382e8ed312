"""`vectorize`, `guvectorize` and `cuda.reduce` over HTTP."""

import numpy as np
import pytest

from live_service import ok, problem, said
from ptxd_compiler.pipeline import compile_kernel
from ptxd_compiler.request import CompileRequest
from ptxd_service.execution.oneshot import run_kernel

SOURCE = """
from numba import cuda, guvectorize, vectorize

@vectorize(["float32(float32, float32)", "float64(float64, float64)"], target="cuda")
def scale(x, factor):
    return x * factor

@vectorize(["int32(int32, int32)"], target="cuda")
def shadow(out, range):
    return out - range

@guvectorize(["void(float64[:, ::1], float64[:], float64[:], int64[:])"], "(m,n),(n)->(m),()", target="cuda")
def apply(matrix, vector, product, count):
    count[0] = matrix.size
    for i in range(len(matrix)):
        product[i] = 0
        for j in range(len(vector)):
            product[i] += matrix[i, j] * vector[j]

@guvectorize(["void(int64[:], int64[:], int64[:])"], "(n),()->(n)", target="cuda")
def shift(row, by, out):
    for i in range(len(row)):
        out[i] = row[i] + by[0]

@vectorize(["int64(int64)"], target="cuda")
def wrong(n):
    return n.lenght

largest = cuda.reduce(lambda a, b: max(a, b))
"""


@pytest.fixture
def run(service, device):
    def run(kernel, **args):
        return service.arrays(SOURCE, args, kernel=kernel, target=device.target, grid=None, block=None)

    return run


def test_a_vectorize_function_broadcasts_and_returns_out(run):
    x, factor = np.arange(600, dtype=np.float32).reshape(200, 3), np.float32([[1, 2, 4]])
    (out,) = run("scale", x=x, factor=factor).values()
    np.testing.assert_array_equal(out, x * factor, strict=True)


def test_the_operands_choose_the_signature(run):
    out = run("scale", x=np.arange(4), factor=0.1)["out"]
    np.testing.assert_array_equal(out, np.arange(4) * 0.1, strict=True)


def test_numbers_alone_give_an_array_with_no_axes(run):
    np.testing.assert_array_equal(run("scale", x=3.0, factor=0.5)["out"], np.array(1.5), strict=True)


def test_a_given_output_is_filled(run):
    out = run("scale", x=np.arange(3.0), factor=2.0, out=np.zeros((2, 3), np.float32))["out"]
    np.testing.assert_array_equal(out, np.float32([[0, 2, 4]] * 2), strict=True)


def test_parameters_may_have_any_name(run):
    assert run("shadow", out=np.int32([5, 6]), range=1)["out_"].tolist() == [4, 5]


def test_a_guvectorize_function_loops_over_leading_axes(run):
    matrices, vector = np.arange(24.0).reshape(2, 4, 3), np.array([1.0, -2, 3])
    arrays = run("apply", matrix=matrices, vector=vector)
    np.testing.assert_array_equal(arrays["product"], matrices @ vector)
    assert arrays["count"].tolist() == [12, 12]


@pytest.mark.parametrize("by", [5, np.array([1, 2])])
def test_a_lone_input_declared_as_an_array_takes_a_number_or_one_for_each_row(run, by):
    rows = np.arange(6).reshape(2, 3)
    np.testing.assert_array_equal(run("shift", row=rows, by=by)["out"], rows + np.reshape(by, (-1, 1)))


@pytest.mark.parametrize("size", [1, 3, 1023, 5000])
def test_a_reduction_needs_no_identity(run, size):
    values = -1 - np.random.default_rng(size).permutation(size)
    assert run("largest", values=values)["out"].tolist() == [-1]
    assert run("largest", values=values, init=7)["out"].tolist() == [7]


def test_a_ufunc_compiles_to_a_kernel_over_contiguous_arrays(service):
    reply = ok(service.compile(SOURCE, kernel="scale", signature="float32(float32, float32)"))
    assert reply["signature"] == "void(float32[::1], float32[::1], float32[::1])"
    assert reply["launch"]["ufunc"]["layout"] == "(),()->()"
    assert ".entry scale(" in reply["outputs"]["ptx"]
    assert reply["resources"]["registers"] > 0


def test_an_error_names_only_the_users_code(service):
    (found,) = problem(service.compile(SOURCE, kernel="wrong"), 422, "compile_error")["diagnostics"]
    assert (found["source_line"].strip(), found["notes"]) == ("return n.lenght", [])


@pytest.mark.parametrize(
    ("kernel", "args", "words"),
    [
        ("scale", {"x": {"shape": [2]}, "factor": {"shape": [3]}}, "(2,), (3,) cannot be broadcast"),
        ("scale", {"x": {"shape": [2]}, "factor": 1, "out": {"shape": [1]}}, "the result has shape (2,)"),
        ("apply", {"matrix": {"shape": [2, 3]}, "vector": {"shape": [4]}}, "`n` is 3"),
        ("largest", {"values": {"shape": [0]}}, "`init`"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(service, kernel, args, words):
    reply = service.run(SOURCE, args, kernel=kernel, grid=None, block=None)
    assert words in said(problem(reply, 422, "bad_argument"))


@pytest.mark.parametrize(("grid", "block"), [(1, 1), (3, 7), (2, 50), (5, 1000), (40, 64)])
def test_any_launch_covers_all_elements_and_each_block_with_any_stores_its_result(
    service, device, grid, block
):
    values = np.random.default_rng(block).permutation(2001).astype(np.float32)
    options = {"target": device.target, "grid": grid, "block": block}
    scaled = service.arrays(
        SOURCE, {"x": values, "factor": values, "out": 0 * values}, kernel="scale", **options
    )
    np.testing.assert_array_equal(scaled["out"], values * values)
    args = {"values": values + 1, "out": np.zeros(grid, np.float32)}
    request = CompileRequest(source=SOURCE, kernel="largest", signature="f4(f4, f4)", arch=device.arch)
    run_kernel(device, compile_kernel(request), args | {"init": None}, grid, block)
    assert (args["out"].max(), np.count_nonzero(args["out"])) == (2001, min(grid, -(-2001 // block)))


@pytest.mark.parametrize(("kernel", "accesses"), [("scale", ["ld", "st"]), ("largest", ["ld"])])
def test_a_light_function_moves_16_bytes_at_a_time(service, kernel, accesses):
    reply = ok(service.compile(SOURCE, kernel=kernel, signature="float32(float32, float32)"))
    assert reply["launch"]["ufunc"]["lanes"] == 4
    assert all(f"{each}.global.v4" in reply["outputs"]["ptx"] for each in accesses)
