"""`ptxd run` behaves as `python` does."""

import signal
import subprocess

import pytest

DESCRIBES_ITSELF = """
import sys
print(__name__, __file__, __spec__ and __spec__.name, sys.argv, sys.path, sys.stdin.read())
print(sys.modules["__main__"].__dict__ is globals(), "numpy" in sys.modules, "click" in sys.modules)
"""


def outcome(done):
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "args",
    [
        ["tools/show.py", "--help", "-m", "--", "two words", ""],
        ["-m", "tools.show", "-h"],
        ["-m", "tools"],
        ["tools"],
    ],
    ids=" ".join,
)
def test_a_program_sees_what_it_would_under_python(with_numba, args):
    with_numba.write("tools/show.py", DESCRIBES_ITSELF)
    with_numba.write("tools/__main__.py", DESCRIBES_ITSELF)
    done = with_numba.run(*args, input="typed")
    assert outcome(done) == outcome(with_numba.python(*args, input="typed"))
    assert done.stdout.startswith("__main__ ") and done.stdout.endswith("typed\nTrue False False\n")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("raise SystemExit(7)", 7),
        ("def f():\n    1 / 0\nf()", 1),
        ("def f(:", 1),
        ("import os\nos.kill(os.getpid(), 15)", -15),
    ],
    ids=["exit", "exception", "syntax", "killed"],
)
def test_a_program_ends_as_it_would_under_python(with_numba, source, status):
    with_numba.write("ends.py", source)
    done = with_numba.run("ends.py")
    assert outcome(done) == outcome(with_numba.python("ends.py"))
    assert done.returncode == status


def test_a_signal_reaches_the_programs_handler(with_numba):
    source = (
        "import signal, sys\nsignal.signal(15, lambda *_: sys.exit(9))\nprint(flush=True)\nsys.stdin.read()"
    )
    command = [with_numba.executable, "-m", "ptxd", "run", "-c", source]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **with_numba.options()
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 9


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "give a script"),
        (["-m"], "give a script"),
        (["-I", "a.py"], "-I"),
        (["absent.py"], "absent.py"),
        (["python", "a.py"], "leave out 'python'"),
        (["pytest"], "ptxd run -m pytest"),
    ],
)
def test_wrong_usage_is_status_2(with_numba, args, said):
    done = with_numba.run(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_a_script_may_have_the_name_of_a_command(with_numba):
    with_numba.write("pytest", "print('mine')")
    assert outcome(with_numba.run("pytest")) == (0, "mine\n", "")


def test_the_users_own_sitecustomize_still_runs(without_numba):
    without_numba.write("site/sitecustomize.py", "MARK = 'ran'")
    source = "import sitecustomize, numba; print(sitecustomize.MARK, numba.float32)"
    assert without_numba.output(source, PYTHONPATH="site") == "ran float32\n"


def test_a_child_in_an_environment_without_ptxd_is_left_alone(without_numba, install):
    other = install(None)
    done = without_numba.run("-c", f"import os; os.execl({str(other)!r}, {str(other)!r}, '-c', 'print(1)')")
    assert outcome(done) == (0, "1\n", "")


PRINTS_A_RESULT = """
import numpy as np
from numba import cuda

@cuda.jit
def größe(maß):
    # Größe, é
    maß[0] = 15

maß = np.zeros(1)
größe[1, 1](maß)
print(maß[0], flush=True)
größe[1, 1](1.5)
"""


@pytest.mark.parametrize(
    "content",
    [
        PRINTS_A_RESULT.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# coding: latin-1{PRINTS_A_RESULT}".encode("latin-1"),
        PRINTS_A_RESULT.replace("    ", "\t").replace("\n\n", "\n\f\n").rstrip().encode(),
    ],
    ids=["BOM and CRLF", "Latin-1", "tabs and form feeds"],
)
def test_a_script_is_read_as_python_reads_it(without_numba, content):
    path = without_numba.directory / "mes données 数" / "1st try.v2"
    path.parent.mkdir()
    path.write_bytes(content)
    done = without_numba.run(path.relative_to(without_numba.directory))
    assert (done.returncode, done.stdout) == (1, "15.0\n"), done.stderr
    assert f'File "{path}", line 13, in <module>' in done.stderr
    assert "1st try.v2:8:" in done.stderr and "maß[0] = " in done.stderr


def test_a_programs_log_has_nothing_of_ptxds(without_numba):
    source = """
        import logging
        import numpy as np
        from numba import cuda

        logging.basicConfig(level=logging.INFO, format="%(message)s")
        logging.info(cuda.to_device(np.arange(3)).copy_to_host())
    """
    without_numba.write("program.py", source)
    assert without_numba.run("program.py").stderr == "[0 1 2]\n"
