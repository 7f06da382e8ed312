"""Memory that the client reuses, and memory that it shares with its executor."""

import os
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from contexts.support import Session, read
from live_service import ok, wait_until
from ptxd._context import calls, context, protocol, shared_memory, spares
from ptxd.errors import ContextLost

WORDS = 3 * protocol.SHARED_BYTES // 16 + 5


@pytest.fixture
def sent(monkeypatch):
    """The names of the commands that go out."""
    names, pack = [], calls._pack
    monkeypatch.setattr(calls, "_pack", lambda command: names.append(command[0]) or pack(command))
    return names


def assert_round_trip(session, seed=0, words=WORDS):
    host, view = np.arange(words) + seed, session.zeros(words)
    session.context.upload(view, host)
    np.testing.assert_array_equal(read(session.context, view), host)


def test_a_freed_buffer_is_reused_as_zeros_with_no_wait(own_session, monkeypatch):
    monkeypatch.setattr(spares, "_KEPT_S", 600)
    first = own_session.zeros(3)
    own_session.launch("add", first, 5)
    number = first.buffer.number
    del first
    with own_session.paused():
        second = own_session.zeros(3)
    third = own_session.zeros(3)
    assert second.buffer.number == number != third.buffer.number
    assert own_session.read(second) == [0, 0, 0]


def test_spare_buffers_are_freed_soon_and_at_once_when_memory_is_asked_about(own_session, monkeypatch):
    own_session.zeros(1000)
    wait_until(lambda: ok(own_session.state())["held_bytes"] == 0)
    monkeypatch.setattr(spares, "_KEPT_S", 600)
    own_session.zeros(1000)
    assert ok(own_session.state())["held_bytes"] > 0
    own_session.context.memory_info()
    assert ok(own_session.state())["held_bytes"] == 0


def test_a_buffer_that_was_finalized_cannot_reach_its_memorys_next_owner(service):
    with Session(service) as session:
        old = session.zeros()
        old.buffer.__del__()
        new = session.zeros()
        session.launch("add", old, 1)
        with pytest.raises(ValueError, match="a buffer that does not exist"):
            session.context.synchronize()
        assert session.read(new) == [0]


def test_a_launch_that_was_prepared_does_not_outlive_its_buffer(service):
    with Session(service) as session:
        view = session.zeros()
        for _ in range(2):
            session.launch("spin", view, 0)
            session.context.calls.post((protocol.FREE, view.buffer.number))
        with pytest.raises(ValueError, match="a buffer that does not exist"):
            session.context.synchronize()


def test_large_arrays_cross_in_shared_memory(own_session, sent):
    assert_round_trip(own_session)
    sent.clear()
    assert_round_trip(own_session, seed=1)
    assert {protocol.UPLOAD_SHARED, protocol.DOWNLOAD_SHARED} <= set(sent)
    assert not {protocol.UPLOAD, protocol.DOWNLOAD} & set(sent)


@pytest.mark.parametrize("obstacle", ["another machine", "another user", "another file"])
def test_where_memory_cannot_be_shared_arrays_take_the_socket(service, monkeypatch, sent, obstacle):
    def refuse(_path):
        raise PermissionError

    if obstacle == "another machine":
        monkeypatch.setattr(context, "identify", lambda _: None)
    with Session(service) as session:
        if obstacle != "another machine":
            monkeypatch.setattr(os, "readlink", refuse if obstacle == "another user" else lambda _: "/a/file")
        assert_round_trip(session)
    assert {protocol.UPLOAD, protocol.DOWNLOAD} <= set(sent)
    assert not {protocol.UPLOAD_SHARED, protocol.DOWNLOAD_SHARED} & set(sent)


def test_threads_transfer_at_once(own_session):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda seed: assert_round_trip(own_session, seed, WORDS // 4), range(8)))


def test_an_interrupted_download_cannot_write_over_the_next_upload(service, monkeypatch):
    with Session(service) as session:
        assert_round_trip(session)
        old, send = session.zeros(WORDS), session.context.calls.send

        def interrupted(*question):
            if question[0] == protocol.DOWNLOAD_SHARED:
                # It goes out late, and no slot gets to know of it.
                pending.append(question)
                raise KeyboardInterrupt
            return send(*question)

        pending = []
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(session.context.calls, "send", interrupted)
            read(session.context, old)
        host, new = np.arange(WORDS), session.zeros(WORDS)
        with ThreadPoolExecutor(1) as thread, session.paused():
            send(*pending[0])
            uploading = thread.submit(session.context.upload, new, host)
            wait([uploading], timeout=0.2)
        uploading.result()
        np.testing.assert_array_equal(read(session.context, new), host)


@pytest.mark.parametrize("start", [-1, protocol.SHARED_BYTES - 7])
def test_a_copy_outside_the_shared_memory_ends_the_context(service, start):
    with Session(service) as session:
        assert_round_trip(session, words=shared_memory.SLOT_BYTES // 8)
        view = session.zeros()
        with pytest.raises(ContextLost, match="outside the shared memory"):
            session.context.ask_synchronized(protocol.DOWNLOAD_SHARED, view.buffer.number, 0, start, 8)
