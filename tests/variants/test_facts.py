"""What is read from a launch's parameters, and when a variant's assumptions hold of it."""

import functools
import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from live_service import kernel
from ptxd_compiler.pipeline import compile_kernel
from ptxd_compiler.request import CompileRequest
from ptxd_service.execution.device import Allocation
from ptxd_service.execution.facts import hold_of, in_common
from ptxd_service.execution.geometry import Geometry
from ptxd_service.execution.views import View
from variants.support import facts_of

MEMORY = Allocation(1 << 20, 1 << 12)


@functools.cache
def launch_for(signature, body="out[0, 0] = a[0, 0] + n"):
    return compile_kernel(CompileRequest(source=kernel("a, out, n, x", body), signature=signature)).launch


def view(offset, shape=(2, 4), strides=(16, 4)):
    return View(allocation=MEMORY, offset=offset, dtype=np.dtype("f4"), shape=shape, strides=strides)


def facts(a, out, n=1, x=0.5, grid=1, layout=":"):
    launch = launch_for(f"f4[:, {layout}], f4[:, {layout}], i4, f8")
    return facts_of(launch, {"a": a, "out": out, "n": n, "x": x}, Geometry.of(grid, 32))


def elements(view):
    indices = itertools.product(*map(range, view.shape))
    return {view.offset + np.dot(each, view.strides) for each in indices}


views = st.builds(
    view,
    st.integers(256, 288).map(lambda each: 4 * each),
    st.tuples(*[st.integers(0, 3)] * 2),
    st.tuples(*[st.integers(-8, 8).map(lambda each: 4 * each)] * 2),
)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(views, views)
def test_an_array_is_frozen_only_if_no_written_one_has_any_of_its_elements(a, out):
    read, written = elements(a), elements(out)
    is_frozen = facts(a, out).is_frozen
    assert not any(is_frozen[1:])
    if read & written:
        assert not is_frozen[0]
    elif read and written and (max(read) < min(written) or max(written) < min(read)):
        assert is_frozen[0]


def test_contiguous_arrays_may_touch_but_not_overlap():
    found = {at: facts(view(64), view(at), layout="::1").is_frozen[0] for at in (32, 36, 64, 92, 96)}
    assert found == {32: True, 36: False, 64: False, 92: False, 96: True}


def test_a_tuple_that_is_written_anywhere_is_written_everywhere():
    launch = launch_for("f4[:, :], UniTuple(f4[:, :], 2), i4, f8", "out[n][0, 0] = a[0, 0]")
    found = [
        facts_of(launch, {"a": view(0), "out": (view(64), view(at)), "n": 0, "x": 0}, Geometry.of(1, 1))
        for at in (0, 128)
    ]
    assert [sum(each.is_frozen) for each in found] == [0, 1]


def test_a_variant_holds_only_where_every_one_of_its_facts_does():
    assumed = facts(view(0), view(64))
    assert hold_of(assumed, facts(view(128), view(256), x=7.0))
    for other in (
        facts(view(4), view(64)),
        facts(view(64), view(64)),
        facts(view(0, shape=(1, 4)), view(64)),
        facts(view(16, strides=(-16, 4)), view(64)),
        facts(view(0), view(64), n=-1),
        facts(view(0), view(64), grid=2),
    ):
        assert not hold_of(assumed, other)
        common = in_common(assumed, other)
        assert hold_of(common, assumed) and hold_of(common, other)
