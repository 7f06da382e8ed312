"""A context's limits. Each refusal names its setting."""

import gc

import pytest

from contexts.support import KERNELS, Session, executors
from live_service import LiveService, is_running, kernel, ok, problem, wait_until
from ptxd.errors import ContextLost, OutOfDeviceMemory, RequestError, ServiceUnreachable

MIB = 1 << 20


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_contexts": 2, "max_device_bytes": "8MiB", "max_context_kernels": 2, "max_print_bytes": 14}
    times = {"context_lease_s": 3, "max_context_launch_s": 1}
    with LiveService(tmp_path_factory.mktemp("strict"), target="cpu", **limits, **times) as service:
        yield service


def test_info_lists_the_limits_of_contexts(service):
    limits = ok(service.http.get("/v1/info"))["limits"]
    names = "context_lease_s", "context_idle_s", "max_context_launch_s"
    assert [limits[each]["value"] for each in names] == [30 * 60, 12 * 3600, 600]


def test_a_tenants_contexts_share_its_limits(strict):
    with Session(strict) as first, Session(strict) as second:
        reply = strict.http.post("/v1/contexts", json={})
        assert problem(reply, 429, "too_many_contexts")["setting"] == "PTXD_MAX_CONTEXTS"
        assert int(reply.headers["Retry-After"]) > 0

        held = first.context.allocate(6 * MIB)
        assert second.context.memory_info()[0] == 2 * MIB
        with pytest.raises(OutOfDeviceMemory, match="PTXD_MAX_DEVICE_BYTES"):
            second.context.allocate(held.size)
        first.context.close()
        second.context.allocate(8 * MIB)


def test_garbage_is_collected_before_memory_counts_as_exhausted(strict):
    with Session(strict) as session:
        gc.disable()
        try:
            cycle = [session.context.allocate(8 * MIB)]
            cycle.append(cycle)
            del cycle
            session.context.allocate(8 * MIB)
        finally:
            gc.enable()


def test_kernels_printing_and_a_launchs_time_are_bounded(strict, capsys):
    with Session(strict) as session:
        context, a = session.context, session.zeros()
        for _ in range(2):
            session.launch("say", a, 3)
        context.synchronize()
        cut = "line 0\nline 1\n\n[output cut after 14 bytes; the setting is PTXD_MAX_PRINT_BYTES]\n"
        assert capsys.readouterr().out == 2 * cut

        second = context.kernel(source=KERNELS, kernel="add")
        with pytest.raises(RequestError, match="PTXD_MAX_CONTEXT_KERNELS"):
            session.kernel("spin")
        del second
        context.synchronize()

        session.launch("spin", a, 1)
        with pytest.raises(ContextLost, match=r"PTXD_MAX_CONTEXT_LAUNCH_S\), in the launch of `spin`"):
            context.synchronize()
        wait_until(lambda: not is_running(session.pid))


def test_a_lease_runs_out_unless_its_client_lives(strict):
    with Session(strict) as living:
        a = living.zeros()
        # With no owner, this is all that the service sees of a client that was killed on another machine.
        abandoned = f"/v1/contexts/{strict.http.post('/v1/contexts', json={}).json()['id']}"
        wait_until(lambda: executors(strict) == [living.pid])
        assert "PTXD_CONTEXT_LEASE_S" in problem(strict.http.get(abandoned), 410, "context_lost")["detail"]
        assert living.read(a) == [0]


def test_an_idle_context_ends_and_so_does_one_whose_service_stops(tmp_path, monkeypatch):
    monkeypatch.setenv("PTXD_RETRY_S", "0")
    with LiveService(tmp_path, target="cpu", context_idle_s=2) as service:
        with Session(service) as idle:
            wait_until(lambda: not is_running(idle.pid))
            with pytest.raises(ContextLost, match="PTXD_CONTEXT_IDLE_S"):
                idle.zeros()
        session = Session(service)
    with session, pytest.raises((ContextLost, ServiceUnreachable), match=r"stopped|has not come back"):
        assert not is_running(session.pid)
        session.zeros()


def test_the_time_limit_is_of_one_launch_and_not_of_a_run_of_equal_ones(tmp_path):
    source = kernel("a, n", "for i in range(n):\n    a[0] = a[0] * 3 + i")
    with (
        LiveService(tmp_path, max_context_launch_s=0.4, variants=False) as service,
        Session(service) as session,
    ):
        slow, a = session.context.kernel(source=source, signature="i8[::1], i8"), session.zeros()
        # Each takes about a millisecond.
        for _ in range(2000):
            session.context.launch(slow, (a, 1 << 20), 1, 1)
        session.context.synchronize()
        assert session.read(a) != [0]
