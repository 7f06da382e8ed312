"""Launches do not wait, run in order, and report their failures."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from contexts.support import KERNELS, next_line
from live_service import ok, wait_until
from ptxd._context import protocol
from ptxd.errors import CompileError, CudaAPIError, KernelError, OutOfDeviceMemory


def test_launches_return_while_the_device_is_busy_and_go_in_batches(session):
    a, _ = session.zeros(), session.kernel("add")
    before = ok(session.state())["accepted"]
    with session.paused():
        for each in range(1000):
            session.launch("add", a, each)
        # Nobody has waited, so they went in the background.
        wait_until(lambda: ok(session.state())["accepted"] > before)
        assert not session.context.is_done()
    assert session.read(a) == [sum(range(1000))]
    assert ok(session.state())["accepted"] - before < 30
    assert session.context.is_done()


def test_the_queue_is_bounded(session):
    a, host, queued = session.zeros(1 << 17), np.ones(1 << 17, np.int64), []

    def flood():
        for each in range(40):
            session.context.upload(a, host * each)
            queued.append(each)

    with ThreadPoolExecutor(1) as pool:
        with session.paused():
            flooding = pool.submit(flood)
            wait_until(lambda: len(queued) > protocol.WINDOW)
            with pytest.raises(TimeoutError):
                flooding.result(0.3)
            assert len(queued) <= 2 * protocol.WINDOW + 1
        flooding.result()
    assert set(session.read(a)) == {39}


def test_host_data_is_captured_before_the_call_returns(session):
    a, host, amount = session.zeros(1 << 18), np.full(1 << 18, 7), np.array(5)
    session.kernel("add")
    with session.paused():
        session.context.upload(a, host)
        session.launch("add", a, amount)
        host[:] = amount[...] = -1
    assert session.read(a) == [12] + [7] * (host.size - 1)


def test_copies_and_launches_keep_their_order(session):
    a, b = session.zeros(), session.zeros()
    session.launch("add", a, 1)
    session.context.copy(b, a)
    session.launch("add", a, 10)
    session.context.upload(a, np.array([100]))
    session.launch("add", a, 1000)
    assert (session.read(a), session.read(b)) == ([1100], [1])


def test_an_array_and_a_kernel_may_be_dropped_while_their_launch_is_queued(session):
    context, kept = session.context, session.zeros()
    for _ in range(3):
        dropped, kernel = session.zeros(), context.kernel(source=KERNELS, kernel="add")
        context.launch(kernel, (dropped, 4), 1, 1)
        context.copy(kept, dropped)
        context.launch(kernel, (kept, 1), 1, 1)
        del dropped, kernel
    assert session.read(kept) == [5]


@pytest.mark.parametrize("wait", ["synchronize", "read", "elapsed"])
def test_a_failure_surfaces_once_at_the_next_wait_and_names_its_launch(session, wait):
    context, a, mark = session.context, session.zeros(4), session.kernel("mark")
    event = context.record_event()
    context.launch(mark, (a, 0), 1, 1)
    session.launch("add", a, 1)
    label = next_line()
    context.launch(mark, (a, 4), 1, 1)
    context.launch(mark, (a, 3), 1, 1)
    waits = {"read": lambda: session.read(a), "elapsed": lambda: context.elapsed_ms(event, event)}
    with pytest.raises(KernelError) as raised:
        waits.get(wait, context.synchronize)()
    assert f"in the launch of `mark` at {label}" in str(raised.value)
    assert "a[index] = 1" in str(raised.value)
    assert session.read(a) == [2, 0, 0, 1]


def test_the_first_failure_is_raised_and_the_others_are_counted(session):
    context, a = session.context, session.zeros()
    first, second = (context.kernel(source=KERNELS, kernel="mark") for _ in range(2))
    context.launch(second, (a, 0), 1, 1)
    label = next_line()
    context.launch(first, (a, 5), 1, 1)
    context.launch(second, (a, 6), 1, 1)
    with pytest.raises(KernelError) as raised:
        context.synchronize()
    assert (raised.value.problem["label"], raised.value.__notes__) == (label, ["1 later command failed too"])
    context.synchronize()


def test_a_launch_that_waits_raises_the_kernels_own_exception(session):
    with pytest.raises(IndexError, match="in the launch of `mark`"):
        session.launch("mark", session.zeros(), 1, wait=True)
    session.launch("mark", session.zeros(), 0, wait=True)


def test_an_earlier_failure_does_not_hide_that_of_a_launch_that_waits(session):
    a, mark = session.zeros(), session.kernel("mark")
    session.launch("mark", a, 1)
    with pytest.raises(KernelError, match=r"support\.py"):
        session.context.launch(mark, (a, 2), 1, 1, wait=True)
    with pytest.raises(KernelError, match=r"test_launches\.py"):
        session.context.synchronize()


def test_printed_text_comes_in_order_by_the_next_wait(session, capsys):
    a = session.zeros()
    for times in (2, 1, 3):
        session.launch("say", a, times)
    session.context.synchronize()
    assert capsys.readouterr().out == "".join(f"line {each}\n" for each in (0, 1, 0, 0, 1, 2))


def test_events_follow_the_work_before_them(session):
    context, a, _ = session.context, session.zeros(), session.kernel("add")
    with session.paused():
        start = context.record_event()
        session.launch("add", a, 1)
        end = context.record_event()
        assert not context.is_done(end)
    wait_until(lambda: context.is_done(end))
    assert context.elapsed_ms(start, end) > 0


def test_an_impossible_launch_is_refused_at_the_call(session):
    context, a, add = session.context, session.zeros(), session.kernel("add")
    for geometry, words in [
        ((0, 1), "grid is 0"),
        ((1, (32, 33)), "1056 threads"),
        ((1, 1, 1 << 20), "dynamic shared memory"),
    ]:
        with pytest.raises(CudaAPIError, match=words):
            context.launch(add, (a, 1), *geometry)
    for args in [(a,), (1, 1), (a, "1"), (a._replace(dtype=np.dtype("f8")), 1)]:
        with pytest.raises(TypeError, match="`add`"):
            context.launch(add, args, 1, 1)
    context.launch(add, (a, 3), 1, 1, 100 << 10)
    assert session.read(a) == [3]


def test_a_cooperative_grid_must_fit_the_device(session):
    context, a, kernel = session.context, session.zeros(), session.kernel("add_together")
    most = context.active_blocks(kernel, 32)
    with pytest.raises(CudaAPIError, match=f"the device holds {most} "):
        context.launch(kernel, (a, 1), most + 1, 32)
    for _ in range(2):
        context.launch(kernel, (a, 1), 4, 32)
    assert session.read(a) == [2]


def test_a_view_outside_its_buffer_fails_its_launch(session):
    a = session.zeros(4)
    session.launch("add", a._replace(offset=8), 1)
    with pytest.raises(ValueError, match="`a` reaches outside its allocation, in the launch of `add`"):
        session.context.synchronize()
    assert session.read(a) == [0] * 4


def test_an_empty_view_may_start_anywhere(session, capsys):
    session.launch("say", session.zeros(0)._replace(offset=24), 1, wait=True)
    assert capsys.readouterr().out == "line 0\n"


def test_a_compile_error_leaves_the_context_working(session):
    with pytest.raises(CompileError, match=r"mine\.py:6"):
        session.context.kernel(source=KERNELS.replace("a[0]", "a[0.5]"), kernel="add", filename="mine.py")
    assert session.read(session.zeros()) == [0]


@pytest.mark.parametrize("size", [3, 1 << 16])
def test_fresh_memory_is_zeros(session, size):
    for _ in range(3):
        a = session.zeros(size)
        assert not any(session.read(a))
        session.context.upload(a, np.full(size, -1))
        del a


def test_memory_is_freed_with_its_array(session):
    gc.collect()
    session.context.spares.release()
    session.context.synchronize()
    before = ok(session.state())["held_bytes"]
    a = session.zeros(1 << 17)
    assert ok(session.state())["held_bytes"] == before + (1 << 20)
    del a
    wait_until(lambda: ok(session.state())["held_bytes"] == before)


def test_exhausted_memory_is_an_exception_that_keeps_the_context(session):
    a = session.zeros()
    session.launch("add", a, 2)
    free, total = session.context.memory_info()
    assert 0 < free <= total
    for size in (total + 1, 1 << 70):
        with pytest.raises(OutOfDeviceMemory, match="too little"):
            session.context.allocate(size)
    assert session.read(a) == [2]


def test_many_threads_share_a_context(session):
    shared, _, barrier = session.zeros(), session.kernel("add"), threading.Barrier(8)

    def work(amount):
        barrier.wait()
        for _ in range(10):
            own = session.zeros(2)
            session.context.upload(own, np.array([0, amount]))
            for _ in range(10):
                session.launch("add", own, amount)
                session.launch("add", shared, 1)
            assert session.read(own) == [10 * amount, amount]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert session.read(shared) == [800]
