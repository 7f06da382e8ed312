"""Malformed commands. Each ends a context, so they go to an executor in this process, which costs less."""

import random
from types import SimpleNamespace

import msgpack
import pytest

from ptxd._context import protocol
from ptxd_service.contexts.executor import Executor
from ptxd_service.contexts.streams import CpuStream
from ptxd_service.execution.devices import open_device
from ptxd_service.problems import ServiceError

NAMES = [value for name, value in vars(protocol).items() if name.isupper() and value == name.lower()]
ODD = [
    None,
    -1,
    0,
    1,
    2,
    63,
    65,
    2**63,
    2**64 - 1,
    -(2**63),
    0.5,
    True,
    b"",
    b"x",
    "x",
    [],
    [1],
    [[1]],
    {"a": 1},
]


@pytest.fixture(scope="module")
def run():
    """Runs one batch in a new executor, whose buffers 1 and 2 have 64 bytes each."""
    quota = SimpleNamespace(reserve=lambda total: None, available=lambda: 0)
    device = open_device("cpu")

    def run_batch(*commands):
        executor = Executor(device, CpuStream(), quota, None, 100)
        for batch in ([["allocate", 1, 64]], [["allocate", 2, 64]], commands):
            reply = executor.run_batch(memoryview(b"".join(map(msgpack.packb, batch))))
        return reply

    return run_batch


@pytest.mark.parametrize(
    "commands",
    [
        [7],
        [[]],
        [["format"]],
        [["synchronize", 1]],
        [["synchronize"], ["free", 1]],
        [["allocate", 1, 8]],
        [["allocate", 3, -1]],
        [["allocate", 3, 1.5]],
        [["upload", 3, 0, b"x"]],
        [["upload", 1, -1, b"x"]],
        [["upload", 1, 64, b"x"]],
        [["upload", 1, 0, "text"]],
        [["download", 1, 1, 64]],
        [["download", 1, -1, 1]],
        [["download", 1, 0, -1]],
        [["download", 1, 0, 1 << 40]],
        [["zero", 3]],
        [["share", "../name"]],
        [["upload_shared", 1, 0, 0, 8]],
        [["download_shared", 1, 0, 0, 8]],
        [["copy", 1, 1, 2, 0, 64]],
        [["copy", 1, 0, 2, 1, 64]],
        [["copy", 1, 0, 2, 0, -1]],
        [["copy", 1, 0, 1, 4, 8]],
        [["launch", 1, "", [1, 1, 1, 1, 1, 1, 0], []]],
        [["elapsed", 1, 2]],
    ],
    ids=str,
)
def test_a_malformed_command_is_refused(run, commands):
    with pytest.raises(ServiceError, match="a batch is malformed"):
        run(*commands)


@pytest.mark.parametrize("name", NAMES)
def test_any_command_is_answered_or_refused(run, name):
    pick = random.Random(name).choices
    for count in [*range(6)] * 20:
        try:
            assert run([name, *pick(ODD + [1] * 8, k=count)]).keys() <= {"result", "error"}
        except ServiceError as error:
            assert error.code == "invalid_request"
