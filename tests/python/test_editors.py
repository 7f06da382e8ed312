"""What an editor finds: it reads the source, and sees no name or docstring that is made at run time."""

import ast
import functools
import importlib
import inspect
import re
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pytest

import ptxd
from ptxd import config, cuda
from ptxd.cuda.cudadrv import devicearray, driver
from ptxd.cuda.dispatcher import CUDADispatcher
from ptxd_compiler.targets.libdevice import libdevice_functions

TYPICAL = """
import math
from typing import assert_type

import numpy as np

import ptxd
from ptxd import cuda, float32
from ptxd.cuda.cudadrv.devicearray import DeviceNDArray
from ptxd.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32

@cuda.jit(device=True, fastmath=True)
def bell(x):
    return math.exp(-x * x) * cuda.libdevice.fast_cosf(x)

@cuda.jit
def kernel(states, out):
    tile = cuda.shared.array((16, 16), float32)
    x, y = cuda.grid(2)
    if cuda.threadIdx.x + cuda.laneid < cuda.blockDim.x:
        tile[x, y] = bell(xoroshiro128p_uniform_float32(states, x))
    cuda.syncthreads()
    cuda.atomic.add(out, 0, float32(tile[y, x]) + cuda.float32x2(1, 2).x)

@cuda.jit(ptxd.void(float32[::1]), max_registers=32)
def clear(out):
    out[cuda.grid(1)] = 0

@ptxd.vectorize(["float32(float32)"], target="cuda")
def twice(x):
    return 2 * x

@cuda.reduce
def total(a, b):
    return a + b

stream = cuda.stream()
out = cuda.to_device(np.zeros(4, np.float32), stream=stream)
assert_type(out, DeviceNDArray)
clear.forall(len(out))(out)
kernel[(2, 2), (16, 16), stream](create_xoroshiro128p_states(32, seed=1), out)
out[1:] = 0
print(out.copy_to_host().sum(), total(twice(out)), np.asarray(out), kernel.inspect_asm())
print(cuda.device_array(4, float32).shape, cuda.local.array, cuda.get_current_device().WARP_SIZE)
ptxd.config.BOUNDSCHECK = 1
"""


def public(names):
    return {name for name in names if not name.startswith("_")}


def is_text(node):
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def declared(body):
    """Each name that these statements bind, and whether an editor has a docstring for it."""
    names = {}
    for node, following in zip_longest(body, body[1:]):
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                names[node.name] = bool(ast.get_docstring(node))
                if node.name == "__init__":
                    own = declared(node.body).items()
                    names = {x.removeprefix("self."): y for x, y in own if x.startswith("self.")} | names
            case ast.Assign() | ast.AnnAssign():
                for target in getattr(node, "targets", None) or [node.target]:
                    for name in map(ast.unparse, getattr(target, "elts", [target])):
                        names[name] = names.get(name) or is_text(following)
            case ast.If():
                names |= declared(node.body)
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                # Not every editor reads `__all__`.
                names |= {name: of_module(node.module)[name] for name in public(of_module(node.module))}
            case ast.ImportFrom() | ast.Import():
                names |= {each.asname or each.name: is_documented(node, each.name) for each in node.names}
    return names


def is_documented(statement, name):
    if not getattr(statement, "module", "").startswith("ptxd"):
        return False
    if inspect.ismodule(found := getattr(importlib.import_module(statement.module), name, None)):
        return bool(found.__doc__)
    return lambda: of_module(statement.module)[name]


@functools.cache
def of_module(name):
    return declared(ast.parse(inspect.getsource(importlib.import_module(name))).body)


def undocumented(names):
    def follow(answer):
        # Imports are followed late, since they go in circles.
        return follow(answer()) if callable(answer) else answer

    return {name for name in public(names) if not follow(names[name])}


@pytest.mark.parametrize("path", ["", ".cuda", ".cuda.cg", ".cuda.fp16", ".cuda.libdevice", ".types"])
def test_a_module_declares_and_documents_exactly_its_names(path):
    module = importlib.import_module(f"ptxd{path}")
    names = of_module(module.__name__)
    # A submodule becomes an attribute when something imports it, and editors list those by themselves.
    files = {each.stem for each in Path(module.__file__).parent.iterdir()} - set(names)
    assert public(names) == public(dir(module)) - files
    assert undocumented(names) == set()


def test_the_random_functions_are_documented_and_the_settings_declared():
    assert set(cuda.random.__all__) <= of_module("ptxd.cuda.random").keys()
    assert undocumented(of_module("ptxd.cuda.random")) & set(cuda.random.__all__) == set()
    assert public(dir(config)) <= of_module("ptxd.config").keys()


@pytest.mark.parametrize(
    "cls",
    [
        *(cuda.atomic, cuda.shared, cuda.local, cuda.const, type(cuda.threadIdx), CUDADispatcher),
        *(devicearray.DeviceNDArray, devicearray.DeviceRecord, devicearray.MappedNDArray),
        *(driver.Stream, driver.Event, driver.Device, driver.Context, ptxd.Client),
    ],
    ids=lambda cls: cls.__name__,
)
def test_a_class_documents_its_members(cls):
    names = {}
    for each in reversed(cls.__mro__):
        if each.__module__.startswith("ptxd"):
            names |= declared(ast.parse(inspect.getsource(each)).body[0].body)
    assert public(names) >= public(dir(cls)) - set(dir(np.ndarray))
    assert undocumented(names) == set()


def test_libdevices_stubs_state_the_types_that_the_compiler_has():
    assert public(dir(cuda.libdevice)) == set(libdevice_functions())
    for name, function in libdevice_functions().items():
        stub = getattr(cuda.libdevice, name)
        stated = [re.findall(r"\w+", each) for each in stub.__doc__.rpartition(": ")[2].split("->")]
        results = [each for each in (function.result, *function.outputs) if each != ptxd.void]
        assert stated == [list(map(str, function.parameters)), list(map(str, results))], name
        assert len(inspect.signature(stub).parameters) == len(function.parameters), name


def test_a_typical_program_has_no_type_errors(tmp_path):
    (tmp_path / "typical.py").write_text(TYPICAL)
    command = [sys.executable, "-m", "mypy", "--config-file=", "--check-untyped-defs", "typical.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
