"""`ptxd.Client`."""

import collections
import pickle
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ptxd
from live_service import SAXPY, SAXPY_SIGNATURE, children_of, environment, is_running, kernel, wait_until
from ptxd import types
from ptxd.errors import CompileError, KernelError, RequestError, ServiceUnreachable


@pytest.fixture
def client(service):
    with ptxd.Client(service.url) as connected:
        yield connected


def test_compile_gives_the_reply_and_artifact_its_files(client):
    reply = client.compile(SAXPY, signature=SAXPY_SIGNATURE, arch="sm_80", options={"fastmath": True})
    assert client.artifact(reply["id"], "ptx").decode() == reply["outputs"]["ptx"]
    assert ".ftz." in reply["outputs"]["ptx"]


def test_a_signature_may_be_made_of_types(client):
    signature = types.void(types.float32, types.float32[::1], types.float32[::1])
    assert client.compile(SAXPY, signature=signature)["signature"] == SAXPY_SIGNATURE
    assert client.compile(SAXPY, signature=signature.args)["signature"] == SAXPY_SIGNATURE


def test_run_returns_new_arrays(client):
    x, y = np.arange(8, dtype=np.float32)[::2], np.ones(4, np.float32)
    result = client.run(SAXPY, grid=1, block=np.int64(4), args={"a": np.float32(2), "x": x, "y": y})
    np.testing.assert_array_equal(result["arrays"]["y"], 2 * x + 1, strict=True)
    assert y.tolist() == [1] * 4


def test_run_takes_pythons_values(client):
    body = "out[0] = z.imag + size.height + pair[1][1] + items[1]\nout[1] = missing\nprint('é')"
    source = "# coding: latin-1\n" + kernel("z, size, pair, items, missing, out", body)
    size = collections.namedtuple("Size", "width height")(1, np.int8(20))
    args = {"z": 1j, "size": size, "pair": (0, np.array([0, 300])), "items": [0, 4000], "missing": np.nan}
    result = client.run(source, grid=1, block=1, args=args | {"out": {"dtype": "f8", "shape": [2]}})
    np.testing.assert_array_equal(result["arrays"]["out"], [4321, np.nan])
    assert result["stdout"] == "é\n"


def test_a_compile_error_shows_the_line(client):
    with pytest.raises(CompileError) as raised:
        client.compile(kernel("x", "x[0.5] = 1"), signature="void(f4[:])", filename="mine.py")
    assert "--> mine.py:5:" in str(raised.value)
    assert "x[0.5] = 1" in str(raised.value)
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics


@pytest.mark.parametrize("name", ["saxpy.py", "/home/me/my-kernels/saxpy.py"])
def test_a_files_name_in_place_of_its_text_is_explained(client, name):
    with pytest.raises(CompileError, match=r"only the name of a file(.|\n)*source=@"):
        client.compile(name)
    with pytest.raises(TypeError, match="read_text"):
        client.compile(Path(name))


def test_arguments_by_position_are_explained(client):
    with pytest.raises(TypeError, match="names of the kernel's parameters"):
        client.run(SAXPY, grid=1, block=1, args=[2, np.ones(1), np.ones(1)])


def test_a_failing_kernel_is_a_kernel_error(client):
    with pytest.raises(KernelError) as raised:
        client.run(kernel("x", "x[9] = 1"), grid=1, block=1, args={"x": np.zeros(2)}, target="cpu")
    assert raised.value.problem["exception"] == "IndexError"


def test_a_refusal_has_the_services_code(client):
    with pytest.raises(RequestError, match="POST the source") as raised:
        client.artifact("no?such#id", "ptx")
    assert (raised.value.status, raised.value.code) == (404, "artifact_not_found")


def test_no_service_is_a_clear_error_without_the_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ServiceUnreachable, match=f"no service answers at http://{address}"):
            ptxd.Client(f"http://me:secret@{address}").info()


def test_the_client_alone_says_how_to_get_a_service(monkeypatch):
    monkeypatch.delenv("PTXD_URL", raising=False)
    monkeypatch.setitem(sys.modules, "ptxd_service", None)
    with pytest.raises(ServiceUnreachable, match="Set PTXD_URL"):
        ptxd.Client().info()


@pytest.mark.parametrize("killed", [False, True])
def test_a_private_service_is_shared_and_ends_with_the_program(tmp_path, killed):
    code = "import ptxd; ptxd.Client().info(); print(ptxd.Client().info()['version'], flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], env=environment(tmp_path), **pipes) as program:
        assert program.stdout.readline().strip() == ptxd.__version__
        (service,) = children_of(program.pid)
        processes = [service, *children_of(service)]
        if killed:
            program.kill()
        else:
            program.communicate("\n")
    wait_until(lambda: not any(map(is_running, processes)))
