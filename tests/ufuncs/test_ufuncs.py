"""`vectorize`, `guvectorize` and `cuda.reduce` through the Python client."""

import math
from collections import namedtuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ptxd import cuda, float32, float64, guvectorize, vectorize
from ptxd._context import Context
from ptxd.errors import CompileError, NumbaWarning

pytestmark = pytest.mark.usefixtures("connected")
SIGNATURES = ["int32(int32, int32)", "float32(float32, float32)", "float64(float64, float64)"]
each_dtype = pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])


@vectorize(SIGNATURES, target="cuda")
def add(a, b):
    """The sum."""
    return a + b


@guvectorize(["void(float64[:], int64, float64[:], float64[:])"], "(n),()->(n),()", target="cuda")
def running(row, power, partial, total):
    total[0] = 0
    for i in range(len(row)):
        total[0] += row[i] ** power
        partial[i] = total[0]


@cuda.reduce
def largest(a, b):
    return max(a, b)


def numbers(shape, dtype, order="C"):
    return np.asarray(np.random.default_rng(1).integers(-99, 99, shape), dtype, order)


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@each_dtype
def test_scalars_give_a_scalar(dtype):
    result = add(dtype(1), dtype(2))
    assert (type(result), result) == (dtype, 3)


@each_dtype
def test_a_long_array(dtype):
    a = numbers(1_000_001, dtype)
    same(add(a, a[::-1]), a + a[::-1])


@each_dtype
@pytest.mark.parametrize("orders", ["CC", "FF", "CF"])
def test_any_number_of_dimensions_in_any_order(dtype, orders):
    for ndim in range(1, 8):
        a, b = (numbers((2, 3, 2, 4, 1, 3, 2)[:ndim], dtype, order) for order in orders)
        result = add(a, 2 * b)
        same(result, a + 2 * b)
        assert result.flags.f_contiguous == (a + b).flags.f_contiguous


def test_operands_broadcast():
    a, b = numbers((4, 1, 3), np.float32), numbers((5, 1), np.float32)
    same(add(a, b), a + b)
    same(add(a[:0], b), a[:0] + b)


def test_a_python_number_gives_way_to_the_arrays_type():
    a = numbers(4, np.float32)
    same(add(a, 0.1), a + 0.1)
    same(add(a, np.float64(0.1)), a + np.float64(0.1))


def test_a_lone_number_is_converted_if_no_signature_takes_it():
    halve = vectorize(["float32(float32)"], target="cuda")(lambda x: x / 2)
    assert (halve(3), halve(np.float64(5))) == (1.5, 2.5)
    with pytest.raises(TypeError, match="no signature"):
        halve(np.zeros(2))


@each_dtype
@pytest.mark.parametrize("shape", [(7,), (3, 5)])
def test_out_on_the_host_and_on_the_device(dtype, shape):
    a = numbers(shape, dtype)
    host, device = np.zeros((2, *shape), dtype)[1], cuda.device_array(shape, dtype)
    assert add(a, a, out=host) is host
    assert add(a, a, out=device) is device
    same(host, a + a)
    same(device.copy_to_host(), a + a)


@each_dtype
def test_device_arrays_stay_on_the_device(dtype, monkeypatch):
    a, stream = numbers((4, 6), dtype), cuda.stream()
    resident = cuda.to_device(a, stream)
    with monkeypatch.context() as patched:
        for transfer in ("upload", "download"):
            patched.setattr(Context, transfer, lambda *args: pytest.fail("an array crossed"))
        result = add(add(resident, resident[0], stream=stream), dtype(1))
    assert cuda.is_cuda_array(result)
    same(result.copy_to_host(stream=stream), a + a[0] + 1)


def test_an_output_may_overlap_an_input():
    a = numbers(5000, np.int32)
    resident = cuda.to_device(a)
    add(resident[:-1], resident[1:], out=resident[1:])
    same(resident.copy_to_host()[1:], a[:-1] + a[1:])


@each_dtype
@pytest.mark.parametrize("size", [8, 100, 1025, 70_001])
def test_reduce(dtype, size):
    a = numbers(size, dtype)
    results = [
        add.reduce(array, **keywords)
        for array in (a, cuda.to_device(a))
        for keywords in ({}, {"stream": cuda.stream()})
    ]
    assert [(type(each), each) for each in results] == [(dtype, a.sum())] * 4


@each_dtype
def test_tuples_are_arrays(dtype):
    pair = namedtuple("Pair", "x y")(dtype(1), dtype(2))
    rows = numbers(3, dtype), numbers(3, dtype) + 1
    for each in (tuple(pair), pair, rows):
        same(add(each, each), np.add(each, each))


def test_a_ufunc_keeps_its_name_and_doc():
    assert (add.__name__, add.__doc__, running.__name__) == ("add", "The sum.", "running")


def test_a_ufunc_with_no_signature_takes_the_arguments_types():
    @vectorize(target="cuda")
    def root(x):
        return math.sqrt(x)

    same(root(np.float32([4, 9])), np.float32([2, 3]))
    same(root(np.array([4, 9])), np.float64([2, 3]))


def test_signatures_freeze_globals():
    factor = 2

    @vectorize([float64(float64)], target="cuda")
    def scale(x):
        return factor * x

    factor = 3
    assert scale(1.0) == 2


def test_a_kernel_calls_a_ufunc():
    @cuda.jit
    def twice(a):
        a[0] = add(a[0], a[0])

    a = np.float32([1.5])
    twice[1, 1](a)
    assert a[0] == 3


def test_a_compile_error_shows_the_users_line():
    @vectorize([float32(float32)], target="cuda")
    def wrong(x):
        return x[0]

    with pytest.raises(CompileError, match=r"return x\[0\]"):
        wrong(np.float32([1]))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: add(np.zeros(2), np.zeros(3)), ValueError, "cannot be broadcast"),
        (lambda: add(np.zeros(2), 1, out=np.zeros(3)), ValueError, "cannot be broadcast"),
        (lambda: add(np.zeros(2), 1, out=np.zeros(2, int)), TypeError, "cannot be stored"),
        (lambda: add(np.zeros(2, complex), 1), TypeError, "no signature"),
        (lambda: add(1), TypeError, "takes 2 inputs"),
        (lambda: add.reduce(np.zeros(0)), TypeError, "empty"),
        (lambda: add.reduce(np.zeros((2, 2))), TypeError, "1-d"),
        (lambda: running(np.zeros(2), 1, np.zeros(3), np.zeros(())), ValueError, "`n` is 2"),
        (lambda: running(1.0, 1), ValueError, r"needs the axes \(n\)"),
    ],
)
def test_wrong_calls_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("place", [np.asarray, cuda.to_device], ids=["host", "device"])
def test_guvectorize_broadcasts_and_gives_each_output(place):
    rows, powers = numbers((3, 1, 5), np.float64), np.array([1, 2])
    partial, total = running(place(rows), powers)
    assert cuda.is_cuda_array(total) == (place is not np.asarray)
    same(np.asarray(partial), np.cumsum(rows ** powers[:, None], -1))
    same(np.asarray(total), np.sum(rows ** powers[:, None], -1))


def test_guvectorize_narrows_host_data_aloud_and_never_wraps():
    @guvectorize(["void(int32, int32[:])"], "()->()", target="cuda")
    def twice(x, out):
        out[0] = 2 * x

    assert twice(10) == 20
    with pytest.warns(NumbaWarning, match="narrows its inputs"):
        assert_array_equal(twice(np.arange(3)), np.int32([0, 2, 4]), strict=True)
    for unfit in (np.array([2**40]), np.array([0.5]), cuda.to_device(np.arange(3))):
        with pytest.raises(TypeError, match="no signature"):
            twice(unfit)


@pytest.mark.parametrize("place", [np.array, cuda.to_device])
def test_guvectorize_takes_an_array_of_one_for_a_number(place):
    partial, total = np.zeros(3), np.zeros(())
    running(np.arange(3.0), place(np.array([2])), partial, total)
    assert (list(partial), total) == ([0, 1, 5], 5)


def test_guvectorize_converts_host_arrays_and_fills_given_outputs():
    partial, total = np.zeros(3, np.float32), np.zeros(())
    running([1, 2, 3], 2, partial, total)
    assert (partial.tolist(), total) == ([1, 5, 14], 14)
    assert running([1, 2, 3], 1)[1] == 6


@pytest.mark.parametrize("size", [1, 255, 4097, 600_000])
def test_cuda_reduce(size):
    a = -1.0 - np.random.default_rng(size).permutation(size)
    assert largest(a, init=-math.inf) == -1
    assert largest(cuda.to_device(a)[::-1]) == 0
    assert largest(a, size=1, init=-math.inf) == a[0]


def test_cuda_reduce_of_nothing_is_init_and_may_stay_on_the_device():
    result = cuda.to_device(np.int32([0, 5]))
    assert largest(np.zeros(0, np.int32), init=4) == 4
    assert largest(np.int32([3, 9]), res=result) is None
    assert result.copy_to_host().tolist() == [9, 5]


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.float16, np.int32, np.float64, np.complex64])
def test_groups_of_elements_at_any_alignment_and_with_any_rest(dtype):
    pick = vectorize(lambda mask, a, b: a if mask else b, target="cuda")
    a, mask = numbers(3000, np.int64).astype(dtype), np.arange(3000) % 3 == 0
    on_device, d_mask = cuda.to_device(a), cuda.to_device(mask)
    for first, shift, size in [(0, 0, 2999), (0, 0, 7), (16, 0, 2049), (1, 0, 100), (0, 1, 100), (0, 0, 1)]:
        out, expected = cuda.to_device(np.ones(3000, dtype)), np.ones(3000, dtype)
        part, into = slice(first, first + size), slice(shift, shift + size)
        pick(d_mask[part], on_device[part], on_device[:size], out=out[into])
        expected[into] = np.where(mask[part], a[part], a[:size])
        assert_array_equal(out.copy_to_host(), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64, np.complex64])
def test_a_reduction_counts_every_element_once_at_any_alignment(dtype):
    total, a = cuda.reduce(lambda a, b: a + b), numbers(20_000, np.int64).astype(dtype)
    on_device = cuda.to_device(a)
    for first, size in [
        (0, 31),
        (0, 33),
        (0, 1023),
        (0, 1024),
        (0, 2051),
        (0, 19_999),
        (1, 19_999),
        (4, 9001),
    ]:
        part = slice(first, first + size)
        assert total(on_device[part]) == a[part].sum(dtype=dtype)


def test_a_ufuncs_reduction_may_stay_on_the_device():
    out = cuda.to_device(np.int32([0, 5]))
    assert add.reduce(np.arange(10_000, dtype=np.int32), out=out) is out
    assert out.copy_to_host().tolist() == [49_995_000, 5]
    with pytest.raises(TypeError, match="`out` must be a 1-d device array of float64"):
        add.reduce(np.ones(3), out=out)


def test_a_reduction_of_nothing_shows_no_freed_array():
    cuda.to_device(np.full(1, 42.0))
    assert largest(np.zeros(0), init=None) == 0


def test_an_element_that_raises_is_zero_and_spoils_no_other():
    @vectorize(["int32(int32)"], target="cuda")
    def picky(x):
        if x == 1:
            raise ValueError("not one")
        return x + 100

    x = cuda.to_device(np.arange(8, dtype=np.int32))
    picky(x)
    cuda.to_device(np.full(8, 42, np.int32))
    assert picky(x).copy_to_host().tolist() == [100, 0, *range(102, 108)]
