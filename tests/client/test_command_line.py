"""The command `ptxd`."""

import json
import socket
import subprocess

import pytest
from click.testing import CliRunner

from live_service import PROGRAMS, PTXD, ROOT, SAXPY, SAXPY_SIGNATURE, LiveService, environment, kernel
from ptxd._cli import main

SAXPY_FILE = str(ROOT / "examples" / "saxpy.py")


@pytest.fixture
def ptxd(service):
    return lambda *args, **more: CliRunner().invoke(main, args, env={"PTXD_URL": service.url}, **more)


def test_compile_prints_ptx_with_no_service_running(tmp_path):
    # A user's own files must not be taken for the service's modules.
    (tmp_path / "uvicorn.py").write_text("raise SystemExit('imported')")
    command = [*PTXD, "compile", SAXPY_FILE, "--signature", SAXPY_SIGNATURE, "--arch", "8.6"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert ".target sm_86" in done.stdout


def test_compile_prints_a_cubin_as_bytes(ptxd):
    result = ptxd("compile", "-", "--signature", SAXPY_SIGNATURE, "--output", "cubin", input=SAXPY)
    assert result.stdout_bytes.startswith(b"\x7fELF")


def test_compile_passes_on_options_constants_and_modules(ptxd, tmp_path):
    body = "s = cuda.shared.array(N * sizes.K, float32)\ns[n] = 1\ncuda.syncthreads()\nx[0] = s[n + 1]"
    (tmp_path / "k.py").write_text(kernel("x, n", body, "from numba import float32\nimport sizes\nN = 1"))
    (tmp_path / "sizes.py").write_text("K = 10")
    result = ptxd(
        *("compile", str(tmp_path / "k.py"), "--signature", "f4[:], i4", "--output", "resources"),
        *("--option", "launch_bounds=128", "--constant", "N=8", "--module", f"sizes={tmp_path / 'sizes.py'}"),
    )
    resources = json.loads(result.stdout)
    assert (resources["shared_bytes"], resources["max_threads_per_block"]) == (320, 128)


def test_a_kernel_that_does_not_compile_is_status_1(ptxd):
    path = PROGRAMS / "mistakes" / "float_used_as_index.py"
    result = ptxd("compile", str(path), "--signature", "f4[::1], f4[::1]")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("error[E0301]")
    assert f"{path}:11:" in result.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["missing.py"], "No such file"),
        ([str(ROOT)], "Is a directory"),
        ([SAXPY_FILE, "--output", "cubn"], "did you mean `cubin`?"),
        ([SAXPY_FILE, "--option", "fastmath"], "has no `=`"),
    ],
)
def test_wrong_usage_is_status_2(ptxd, args, words):
    result = ptxd("compile", *args)
    assert result.exit_code == 2
    assert words in result.stderr


def test_no_service_is_status_2():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = CliRunner().invoke(main, ["info"], env={"PTXD_URL": f"127.0.0.1:{unused.getsockname()[1]}"})
    assert result.exit_code == 2
    assert "ptxd serve" in result.stderr


@pytest.mark.parametrize(
    ("form", "words"),
    [("http://{}/v1", "remove `/v1`"), ("http://{}/docs/", "remove `/docs`"), ("https://{}", "has no TLS")],
)
def test_a_nearly_right_url_is_explained(service, form, words):
    url = form.format(service.url.removeprefix("http://"))
    result = CliRunner().invoke(main, ["info"], env={"PTXD_URL": url})
    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.parametrize(
    ("word", "meant"), [("help", "ptxd --help"), ("version", "ptxd --version"), ("a.py", "ptxd run a.py")]
)
def test_a_word_that_is_no_command_gets_a_suggestion(ptxd, word, meant):
    result = ptxd(word)
    assert result.exit_code == 2
    assert f"Did you mean '{meant}'?" in result.stderr


def test_help_cuts_no_commands_summary_short(ptxd):
    assert "..." not in ptxd("--help").stdout.split("Commands:")[1]


def test_info_names_the_service_without_its_password(service):
    url = service.url.replace("//", "//user:secret@")
    printed = CliRunner().invoke(main, ["info"], env={"PTXD_URL": url}).stdout
    assert printed.splitlines()[0].split() == ["address", service.url]


def test_serve_warns_of_a_misspelt_setting(tmp_path):
    with LiveService(tmp_path, api_keyz="a:secret", api_key="k", service_host="x", port="1") as running:
        warnings = [each["message"] for each in running.logged() if each["level"] == "warning"]
    assert warnings == ["PTXD_API_KEYZ is not a setting; did you mean PTXD_API_KEYS?"]


def test_info_shows_the_service_and_a_mismatch(ptxd, monkeypatch):
    monkeypatch.setattr("ptxd.__version__", "0.0.0")
    printed = ptxd("info").stdout
    assert all(each in printed for each in ("libNVVM", "sm_120", "PTXD_MAX_SOURCE_BYTES"))
    assert "note: this client is version 0.0.0" in printed


@pytest.mark.parametrize(
    ("args", "settings", "words"),
    [
        (["--host", "0.0.0.0"], {}, "not a loopback address"),
        ([], {"max_body_bytes": "lots"}, "PTXD_MAX_BODY_BYTES"),
        ([], {"default_arch": "hopper"}, "PTXD_DEFAULT_ARCH"),
        ([], {"api_keys": "secret"}, "PTXD_API_KEYS: item 1 must be tenant:key"),
        ([], {"api_keys": "a:secret,b:secret"}, "item 2 has the key of another tenant"),
        ([], {"api_keys": " , "}, "no tenant:key pair"),
        ([], {"api_keys": "a:secret", "operator_key": "secret"}, "must not also be a tenant's key"),
        ([], {"redis_url": "http://:secret@127.0.0.1"}, "redis://"),
        ([], {"redis_url": "redis://:secret@127.0.0.1:port"}, "redis://"),
        ([], {}, "Address already in use"),
    ],
)
def test_serve_refuses_to_start(tmp_path, args, settings, words):
    # The port is taken, so that even a guard that failed would open nothing.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*PTXD, "serve", "--port", str(taken.getsockname()[1]), *args]
        done = subprocess.run(command, env=environment(tmp_path, **settings), capture_output=True, text=True)
    assert done.returncode == 2
    assert words in done.stderr
    assert "secret" not in done.stderr
