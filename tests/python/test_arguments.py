"""What a launch takes, and how host arrays travel."""

import collections
import enum

import numpy as np
import pytest

from ptxd import cuda, float32, float64, int32, types

pytestmark = pytest.mark.usefixtures("connected")
cpu_only = pytest.mark.parametrize("connected", ["cpu"], indirect=True)

POINT = np.dtype([("tag", "i1"), ("x", "f8"), ("when", "M8[s]")], align=True)
Pair = collections.namedtuple("Pair", "scale data")


class Mode(enum.IntEnum):
    FAST = 3
    SLOW = 7


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@cuda.jit
def store(out, value):
    out[0] = value


@cuda.jit
def assign(target, source):
    for index in np.ndindex(target.shape):
        target[index] = source[index] + 1


@cpu_only
@pytest.mark.parametrize(
    "value",
    [
        *(True, -(2**63), 2**64 - 1, float("inf"), 1 - 2j),
        *(np.int8(-3), np.float16(0.1), np.float32(0.1), np.complex64(1j)),
        *(np.datetime64("2020-02-29"), np.timedelta64(5, "ms")),
    ],
    ids=repr,
)
def test_a_number_arrives_with_its_type(value):
    out = np.zeros(1, np.asarray(value).dtype)
    kernel = cuda.jit(store)
    kernel[1, 1](out, value)
    assert out[0] == value
    assert kernel.signatures[0][1] == types.from_dtype(out.dtype)


@cpu_only
def test_a_time_is_converted_only_to_a_finer_unit():
    milliseconds = types.NPTimedelta("ms")
    kernel, out = cuda.jit((milliseconds[::1], milliseconds))(store), np.zeros(1, "m8[ms]")
    kernel[1, 1](out, np.timedelta64(2, "s"))
    assert out[0] == np.timedelta64(2000, "ms")
    for wrong in (np.timedelta64(2, "us"), 2):
        with pytest.raises(TypeError, match="No matching definition"):
            kernel[1, 1](out, wrong)


def test_tuples_may_be_named_nested_and_hold_arrays():
    @cuda.jit
    def kernel(pair, more):
        pair.data[0] = pair.scale * more[0][0] + more[1][1] + len(more[2])

    host = np.zeros(1)
    kernel[1, 1](Pair(2, host), (cuda.to_device([10.0]), (0, 0.5), ()))
    assert host[0] == 20.5


@cpu_only
def test_the_items_of_a_tuple_are_converted():
    @cuda.jit((float64[::1], types.UniTuple(int32, 2)))
    def kernel(out, pair):
        out[0] = pair[0] + pair[1]

    kernel[1, 1](out := np.zeros(1), (1.9, 2))
    assert out[0] == 3
    with pytest.raises(TypeError, match="No matching definition"):
        kernel[1, 1](out, (1, 2, 3))


@cpu_only
def test_a_flag_arrives_as_a_flag():
    access = enum.Flag("Access", {"NONE": 0, "READ": 1})

    @cuda.jit
    def kernel(out, given):
        out[0] = 1 if given else 2

    for given, expected in [(access.NONE, 2), (access.READ, 1)]:
        kernel[1, 1](out := np.zeros(1), given)
        assert out[0] == expected


@cpu_only
def test_enums_arrive():
    @cuda.jit
    def kernel(out, mode, colour):
        out[0] = mode + (100 if colour == Colour.BLUE else 0)

    for mode, colour, expected in [(Mode.FAST, Colour.BLUE, 103), (Mode.SLOW, Colour.RED, 7)]:
        kernel[1, 1](out := np.zeros(1), mode, colour)
        assert out[0] == expected


@cpu_only
@pytest.mark.parametrize("signature", [None, (float64[::1], types.optional(float32), "optional(f8[::1])")])
def test_none_may_stand_for_a_number_or_an_array(signature):
    @cuda.jit(signature)
    def kernel(out, number, array):
        out[0] = 0
        if number is not None:
            out[0] += number
        if array is not None:
            out[0] += array[0]

    for number, array, expected in [(None, None, 0), (1.5, None, 1.5), (2, cuda.to_device([4.0]), 6)]:
        kernel[1, 1](out := np.ones(1), number, array)
        assert out[0] == expected


@cpu_only
def test_a_kernel_may_have_defaults():
    @cuda.jit
    def kernel(out, value=5):
        out[0] = value

    kernel[1, 1](out := np.zeros(1))
    assert out[0] == 5
    kernel[1, 1](out, 6)
    assert out[0] == 6


@cpu_only
def test_a_kernel_may_gather_its_arguments():
    @cuda.jit
    def kernel(value=5, *arrays):
        arrays[-1][0] = value + len(arrays)

    kernel[1, 1](1, np.zeros(1), host := np.zeros(1))
    kernel[1, 1](1, device := cuda.device_array(1))
    assert (host[0], device[0]) == (3, 2)


class Foreign:
    @property
    def __cuda_array_interface__(self):
        return {"shape": (1,), "typestr": "<f8", "data": (4096, False), "version": 3}


@cpu_only
@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        ([1.0], ValueError, r"np\.array"),
        (store, ValueError, "inside a function that takes it"),
        ("text", ValueError, "class str"),
        (2**64, ValueError, "64 bits"),
        (np.array([None]), TypeError, "dtype object"),
        (np.zeros(1, ">f8"), TypeError, "byte order"),
        (np.ma.zeros(1), TypeError, "masked"),
        (Foreign(), NotImplementedError, "no pointer"),
    ],
)
def test_what_no_kernel_takes_is_refused(value, error, words):
    with pytest.raises(error, match=words):
        store[1, 1](np.zeros(1), value)


def test_only_a_written_array_comes_back(calls):
    target, source = np.zeros(3), np.arange(3.0)
    assign[1, 1](target, source)
    assert target.tolist() == [1, 2, 3]
    assert (calls.count("upload"), calls.count("download")) == (2, 1)


def test_a_launch_that_writes_no_host_array_captures_them_and_does_not_wait(calls):
    target, source = cuda.device_array(3), np.arange(3.0)
    assign[1, 1](target, source)
    source[:] = -1
    assign[1, 1](target, target)
    assert "ask_synchronized" not in calls
    assert target.copy_to_host().tolist() == [2, 3, 4]


@cpu_only
def test_a_write_through_a_view_or_a_function_comes_back():
    @cuda.jit(device=True)
    def bump(row):
        cuda.atomic.add(row, 0, 1)

    @cuda.jit
    def kernel(a, b, first):
        bump((a if first else b)[1])

    a, b = np.zeros((2, 2)), np.zeros((2, 2))
    kernel[1, 3](a, b, False)
    assert (a.sum(), b[1, 0]) == (0, 3)


@cpu_only
def test_hints_say_which_way_an_array_travels():
    kept, fresh, both = np.ones(2), np.ones(2), np.ones(2)
    assign[1, 1](cuda.In(kept), both)
    assign[1, 1](cuda.Out(fresh), cuda.Out(np.full(2, 9.0)))
    assign[1, 1](cuda.InOut(both), both)
    assert (kept[0], fresh[0], both[0]) == (1, 1, 2)


@cpu_only
def test_a_read_only_array_is_read_and_never_written():
    frozen, out = np.broadcast_to(np.arange(3.0), (2, 3)), np.zeros((2, 3))
    declared = cuda.jit("void(f8[:, :], f8[:, :])")(assign)
    declared[1, 1](out, frozen)
    assert out.tolist() == [[1, 2, 3]] * 2
    with pytest.raises(TypeError, match="read-only"):
        declared[1, 1](frozen, out)
    with pytest.raises(cuda.errors.TypingError, match="read-only"):
        assign[1, 1](frozen, out)


VIEWS = {
    "fortran": lambda a: a.T,
    "gaps": lambda a: a[::2, 1::2],
    "reversed": lambda a: a[::-1, ::-1],
    "empty": lambda a: a[:0],
    "0-d": lambda a: a[1, 2, ...],
}


@cpu_only
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_host_view_is_written_and_nothing_round_it(view):
    actual, expected, source = np.zeros((4, 6)), np.zeros((4, 6)), np.arange(24.0).reshape(4, 6)
    assign[1, 1](view(actual), view(source))
    view(expected)[...] = view(source) + 1
    np.testing.assert_array_equal(actual, expected)


OVERLAPS = {
    "same": lambda a: (a, a),
    "shifted": lambda a: (a[1:], a[:-1]),
    "mirrored": lambda a: (a[::-1], a),
    "interleaved": lambda a: (a[1::2], a[::2]),
    "other dtype": lambda a: (a[1:], a.view(np.int32)[:-2:2]),
    "itself": lambda a: (np.lib.stride_tricks.as_strided(a, (4,), (0,)),) * 2,
}


@pytest.mark.parametrize("views", OVERLAPS.values(), ids=OVERLAPS)
def test_overlapping_host_arrays_keep_their_overlap(views):
    actual, expected = np.arange(8) * 10, np.arange(8) * 10
    assign[1, 1](*views(actual))
    assign.py_func(*views(expected))
    np.testing.assert_array_equal(actual, expected)


def test_a_record_is_written_where_it_lies():
    @cuda.jit
    def move(point, points):
        point.x += 1
        points[0].x = points[1].x

    host = np.zeros(2, POINT)
    move[1, 1](host[1], host)
    assert host["x"].tolist() == [1, 1]
    device = cuda.to_device(host)
    move[1, 1](device[1], device)
    assert device.copy_to_host()["x"].tolist() == [2, 2]
    records = np.rec.array(host)
    move[1, 1](records[1], records)
    assert records.x.tolist() == [2, 2]


def test_an_unaligned_array_works_unless_a_signature_promises_alignment():
    host = np.zeros(3, [("tag", "i1"), ("x", "f8")])
    device = cuda.to_device(host)
    assign[1, 1](device["x"], np.arange(3.0))
    assert device.copy_to_host()["x"].tolist() == [1, 2, 3]
    declared = cuda.jit("void(f8[:], f8[:])")(assign)
    declared[1, 1](host["x"], np.arange(3.0))
    assert host["x"].tolist() == [1, 2, 3]
    with pytest.raises(TypeError, match="aligned=False"):
        declared[1, 1](device["x"], np.arange(3.0))


@cpu_only
def test_one_long_axis_fits_either_order():
    kernel, column = cuda.jit("void(f8[::1, :], f8[:, ::1])")(assign), cuda.to_device(np.zeros((3, 1)))
    kernel[1, 1](column, column)
    assert column.copy_to_host().tolist() == [[1]] * 3


@cpu_only
@pytest.mark.parametrize("make", [cuda.pinned_array, cuda.mapped_array, cuda.managed_array])
def test_pinned_mapped_and_managed_arrays_are_host_arrays_for_kernels(make):
    array = make((2, 3), np.float64, order="F")
    array[:] = 4
    assign[1, 1](array, array)
    assert isinstance(array, np.ndarray) and array.flags.f_contiguous and (array == 5).all()


@cpu_only
def test_mapping_a_host_array_lets_kernels_write_it():
    host = np.zeros(3)
    with cuda.pinned(host), cuda.mapped(host) as mapped:
        assign[1, 1](mapped, mapped)
        assert mapped.copy_to_host().tolist() == [1, 1, 1]
    assert host.tolist() == [1, 1, 1]
