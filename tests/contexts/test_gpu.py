"""What only a GPU does: it runs ahead of the executor, and it faults."""

import pytest

from contexts import fake_driver
from contexts.support import KERNELS, Session, next_line
from live_service import is_running, wait_until
from ptxd.errors import ContextLost, KernelError, OutOfDeviceMemory
from ptxd_service.contexts.gpu_stream import CAPACITY

FAR_AWAY = 1 << 40


def assert_a_fault_names_its_launch(session, wait):
    a, stray = session.zeros(), session.kernel("stray")
    session.launch("add", a, 1)
    session.launch("stray", a, 0)
    label = next_line()
    session.context.launch(stray, (a, FAR_AWAY), 1, 1)
    with pytest.raises(ContextLost, match="CUDA_ERROR_ILLEGAL_ADDRESS") as raised:
        session.launch("stray", a, 0)
        wait()
    assert f"in the launch of `stray` at {label};" in str(raised.value)
    wait_until(lambda: not is_running(session.pid))


@pytest.mark.parametrize("back_end", ["fake", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_fault_ends_the_context_and_names_its_launch(open_session, back_end):
    with open_session(back_end) as session:
        assert_a_fault_names_its_launch(session, session.context.synchronize)


@pytest.mark.parametrize("call", ["is_done", "memory_info"])
def test_any_call_of_the_drivers_may_be_the_one_that_meets_a_fault(open_session, call):
    with open_session("fake") as session:
        ask = getattr(session.context, call)
        assert_a_fault_names_its_launch(session, lambda: wait_until(lambda: ask() is None))


def test_a_gpu_without_stream_writes_names_the_launch_too(serve_fake_gpu):
    with serve_fake_gpu(virtual=True, max_context_launch_s=1) as service:
        with Session(service, "gpu") as session:
            assert_a_fault_names_its_launch(session, session.context.synchronize)
        with Session(service, "gpu") as session:
            a = session.zeros()
            for name in ("add", "spin", "add"):
                session.launch(name, a, 5 if name == "spin" else 1)
            with pytest.raises(ContextLost, match=r"PTXD_MAX_CONTEXT_LAUNCH_S.*launch of `spin`"):
                session.context.synchronize()


def test_the_device_is_described_as_its_driver_says(open_session):
    with open_session("fake") as session:
        device = session.context.device
        assert (device["name"], device["arch"], device["driver"]) == ("Fake GPU", "sm_90", "13.3")
        assert device["uuid"] == "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f"
        assert device["attributes"]["MULTIPROCESSOR_COUNT"] == 4
        assert "WARP_SIZE" not in device["attributes"]

        held = session.context.allocate(fake_driver.MEMORY_BYTES // 2)
        with pytest.raises(OutOfDeviceMemory, match="Fake GPU has too little free memory"):
            session.context.allocate(held.size)


@pytest.mark.parametrize("back_end", ["fake", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_failure_is_kept_through_more_launches_than_are_tracked_at_once(open_session, back_end):
    with open_session(back_end) as session:
        context, a, mark, add = (
            session.context,
            session.zeros(),
            session.kernel("mark"),
            session.kernel("add"),
        )
        label = next_line()
        context.launch(mark, (a, 1), 1, 1)
        for _ in range(CAPACITY):
            context.launch(add, (a, 1), 1, 1)
        with pytest.raises(KernelError) as raised:
            context.synchronize()
        assert (raised.value.problem["label"], session.read(a)) == (label, [CAPACITY])


def test_launches_that_are_held_back_for_a_variant_do_not_keep_the_executor_from_answering(open_session):
    source = KERNELS.replace("while cuda.atomic.add(a, 0, 0) != until:\n        pass", "a[0] = until")
    with open_session("fake") as session:
        # The fake driver goes by the name, so this never ends.
        endless, a = session.context.kernel(source=source, kernel="spin"), session.zeros()
        before = session.context.record_event()
        for _ in range(5):
            session.context.launch(endless, (a, 1), 1, 1)
        wait_until(lambda: session.context.is_done(before))
        wait_until(lambda: session.state().json()["variant_launches"])
