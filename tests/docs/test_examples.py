"""Runs the code blocks of the README and the manual. A new block is run unless it is listed here.

- `sh` and `python` must succeed, in a small project. What Python prints must be in a comment of the block.
- `json` is a request, for the `POST` route that its section names last.
- A `json` block straight after one of these is part of its reply, and a `text` block is what it prints.
"""

import json
import re
import shutil

import pytest
import yaml

from docs.pages import PAGES, blocks
from live_service import ROOT, hungry, ok, wait_until

# By page, then by a piece of the block.
CANNOT_RUN = {
    "README.md": {"make serve": "it installs packages, and serves for ever"},
    "inspecting.md": {
        "ncu --": "needs a GPU and NVIDIA's tools",
        "cuda-gdb -ex": "needs a GPU and NVIDIA's tools",
    },
    "operations.md": {
        "─→": "a diagram",
        "redis.internal": "needs other hosts",
        "proxy_pass": "needs nginx",
    },
}
# An empty piece stands for the whole page.
TESTED_BY = {
    "architecture.md": {"": "test_architecture.py"},
    "diagnostics.md": {"": "tests/diagnostics/test_docs.py"},
    "ci.md": {
        "[tool.ptxd]": "tests/check/test_docs.py",
        "jq -en": "tests/check/test_docs.py",
        "regressed:": "test_a_regression_is_reported_as_shown",
        "ptxd-baseline": "test_a_regression_is_reported_as_shown",
        "runs-on": "test_the_commands_of_the_ci_recipes",
        "repos:": "test_the_commands_of_the_ci_recipes",
    },
    "modules.md": {"np.hanning": "test_a_module_resolves_as_its_comments_say"},
    "operations.md": {'"request_id"': "test_the_log_has_the_fields_shown"},
}
LISTED = [(page, piece) for each in (CANNOT_RUN, TESTED_BY) for page in each for piece in each[page]]
BLOCKS = [block for page in PAGES for block in blocks(page)]

FLOW = hungry(2, '@cuda.jit("void(f8[:, ::1])")').replace("def k(a):", "def advect(rows):\n    a = rows[0]")
PROJECT = {
    "src/flow.py": FLOW,
    "tests/gpu/test_flow.py": (
        "import numpy as np\nfrom src.flow import advect\n\n"
        "def test_advect():\n    advect[1, 1](np.ones((1, 2)))\n"
    ),
}


def matching(page, piece):
    return [each for each in BLOCKS if each.page == page and piece in each.text]


def shown(page, piece):
    (block,) = matching(page, piece)
    return block.text


def run_by_default():
    for page in PAGES:
        for number, block in enumerate(blocks(page), 1):
            if not any(block in matching(*each) for each in LISTED):
                yield pytest.param(block, id=f"{page.stem}-{number}-{block.language}")


def outline(text):
    """Without what another toolchain would change: the counts, their bars, and the padding."""
    return [re.sub(r"\d+", "0", line).replace("█", "").split() for line in text.splitlines()]


def is_part(part, whole):
    if isinstance(part, dict):
        return all(name in whole and is_part(each, whole[name]) for name, each in part.items())
    return part == whole


@pytest.fixture
def in_project(tmp_path, service, execute):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    # By itself, curl succeeds whatever the reply's status.
    (tmp_path / ".curlrc").write_text('fail-with-body\nnoproxy = "*"\n')

    def run(language, text, status=0, **variables):
        text = text.replace("http://127.0.0.1:8000", service.url)
        return execute(language, text, status, PTXD_URL=service.url, CURL_HOME=str(tmp_path), **variables)

    return run


@pytest.mark.parametrize(("page", "piece"), LISTED)
def test_a_listed_piece_names_one_block(page, piece):
    assert len(matching(page, piece)) == 1 or (not piece and matching(page, piece))


@pytest.mark.parametrize("block", list(run_by_default()))
def test_example(block, service, in_project):
    assert block.language in ("sh", "python", "json"), f"test this block, or list it:\n{block.text}"
    reply = json.loads(block.output) if block.output and block.output.startswith("{") else None
    if block.language == "json":
        routes = re.findall(r"`POST (/\S+)`", block.prose)
        assert routes, f"name this request's route in its section, or list it:\n{block.text}"
        answer = ok(service.http.post(routes[-1], json=json.loads(block.text)))
        assert all(each["resources"] for each in answer.get("results", ())), answer
        printed = json.dumps(answer)
    else:
        # 22 is curl's status for an HTTP error.
        printed = in_project(block.language, block.text, 22 if reply and "code" in reply else 0)

    if reply:
        # The service picks the device of a request that names none.
        assert is_part(reply, json.loads(printed) | {"target": "cpu"}), printed
    elif block.output:
        assert outline(printed) == outline(block.output), printed
    elif block.language == "python":
        comments = re.findall(r"^.*\bprint\(.*  # (.*)$", block.text, re.MULTILINE)
        lines = printed.splitlines()
        assert len(lines) == len(comments) and all(map(str.endswith, comments, lines)), printed


def test_a_regression_is_reported_as_shown(tmp_path, in_project):
    update, check = shown("ci.md", "--update").splitlines()
    in_project("sh", update.replace("--arch sm_80", ""))
    written = json.loads((tmp_path / "kernels.json").read_text())
    assert outline(str(written["kernels"])) == outline(
        str(json.loads(shown("ci.md", "ptxd-baseline"))["kernels"])
    )
    assert written.keys() == json.loads(shown("ci.md", "ptxd-baseline")).keys()

    costlier = hungry(18).partition("def k(a):")[2]
    (tmp_path / "src" / "flow.py").write_text(FLOW.partition("\n    v0")[0] + costlier)
    printed = in_project("sh", check, status=1)
    assert [each for each in outline(shown("ci.md", "regressed:")) if each not in outline(printed)] == [], (
        printed
    )


def test_the_commands_of_the_ci_recipes(tmp_path, in_project):
    (tmp_path / "pyproject.toml").write_text('[tool.ptxd]\npaths = ["src"]\n')
    steps = yaml.safe_load(shown("ci.md", "runs-on"))["jobs"]["kernels"]["steps"]
    commands = [each["run"] for each in steps if each.get("run", "").startswith("ptxd")]
    commands.append(yaml.safe_load(shown("ci.md", "repos:"))["repos"][0]["hooks"][0]["entry"])
    in_project("sh", "\n".join(commands), GITHUB_STEP_SUMMARY="summary.md")
    assert "advect" in (tmp_path / "summary.md").read_text()


def test_a_module_resolves_as_its_comments_say(service):
    def compiled(expression, **fields):
        kernel = f"from numba import cuda\n@cuda.jit('void(f8[:])')\ndef k(a):\n    a[0] = {expression}\n"
        return service.compile(shown("modules.md", "np.hanning") + kernel, **fields)

    ok(compiled("WEIGHTS[TILE - 1] + SIZE", constants={"SIZE": 1024}))
    for unknown in ("DATA[0]", "SIZE"):
        assert [each["code"] for each in compiled(unknown).json()["diagnostics"]] == ["E0005"]


def test_the_log_has_the_fields_shown(service):
    sent = service.http.get("/v1/info").headers["x-request-id"]
    # The line is written after the reply.
    wait_until(lambda: sent in service.log.read_text())
    (line,) = (each for each in service.logged() if each.get("request_id") == sent)
    assert list(line) == list(json.loads(shown("operations.md", '"request_id"')))
