"""`/v1/resources`: many kernels, many architectures, occupancy, and other compilers' PTX."""

import pytest
from cuda.bindings import driver

import ptxd
from live_service import SAXPY, SAXPY_SIGNATURE, USES_EVERY_MEMORY, LiveService, hungry, ok, problem, said
from ptxd._occupancy import occupancy
from ptxd_service.execution.gpu import call

MODULE = """
from numba import cuda, guvectorize, vectorize

@cuda.jit(["void(f4[::1])", "void(f8[::1])"])
def twice(a):
    a[0] *= 2

@cuda.jit("void(f4[::1])")
def wrong(a):
    a[0.5] = 1

@cuda.jit
def listed(a):
    a[0] = 1

@cuda.jit
def lazy(a):
    a[0] = 2

@cuda.jit("f4(f4)", device=True)
def helper(x):
    return x

@vectorize(["f4(f4, f4)"], target="cuda")
def add(x, y):
    return x + y

@guvectorize(["void(f4[:], f4[:])"], "(n)->()", target="cuda")
def first(row, out):
    out[0] = row[0]

@vectorize(["f4(f4)"])
def on_host(x):
    return x

def main():
    @cuda.jit
    def inner(a):
        a[0] = 3

SIGNATURES = {"listed": "i4[::1]"}
"""


def post(service, **fields):
    return service.http.post("/v1/resources", json=fields)


def only(service, source, **fields):
    (result,) = ok(post(service, source=source, **fields))["results"]
    return result


def test_every_declared_kernel_is_measured_and_a_failure_hides_none(service):
    reply = ok(post(service, source=MODULE, archs=["8.0", "sm_90"]))
    names = ["twice", "twice", "wrong", "listed", "add", "first"]
    assert [(x["kernel"], x["arch"]) for x in reply["results"]] == [
        (name, arch) for name in names for arch in ("sm_80", "sm_90")
    ]
    for each in reply["results"]:
        if each["kernel"] == "wrong":
            assert (each["resources"], each["diagnostics"][0]["line"]) == (None, 10)
        else:
            assert each["resources"]["registers"] > 0
    assert [x["kernel"] for x in reply["found"] if x["reason"]] == ["lazy", "main.<locals>.inner"]


def test_a_result_is_the_artifact_that_compile_gives(service):
    result = only(
        service, SAXPY, kernels=[{"kernel": "saxpy", "signature": SAXPY_SIGNATURE}], archs=["sm_75"]
    )
    compiled = ok(service.compile(SAXPY, kernel="saxpy", signature=SAXPY_SIGNATURE, arch="sm_75"))
    assert (result["id"], result["resources"], True) == (
        compiled["id"],
        compiled["resources"],
        compiled["cached"],
    )


def test_a_device_function_and_a_misspelt_name_say_why(service):
    with ptxd.Client(service.url) as client:
        helper, misspelt = client.resources(MODULE, kernels=["helper", "twise"])["results"]
    assert "device function" in helper["diagnostics"][0]["message"]
    assert "`twice`" in misspelt["diagnostics"][0]["hint"]


def test_max_registers_and_launch_bounds_take_effect(service):
    def used(**options):
        return only(service, hungry(48), options=options, arch="sm_90")["resources"]

    free, capped, bounded = used(), used(max_registers=32), used(launch_bounds=[1024, 1])
    assert (free["registers"] > 96, free["spill_store_bytes"]) == (True, 0)
    assert capped["registers"] <= 32 and capped["spill_store_bytes"] > 0
    assert bounded["registers"] <= 64 and bounded["max_threads_per_block"] == 1024


@pytest.mark.parametrize(
    ("arch", "registers", "shared", "block", "blocks", "limit", "step"),
    [
        ("sm_80", 32, 0, 256, 8, ("registers", "warps"), None),
        ("sm_80", 33, 0, 256, 6, ("registers",), 32),
        ("sm_80", 96, 0, 256, 2, ("registers",), 80),
        ("sm_86", 16, 0, 32, 16, ("blocks",), None),
        ("sm_75", 16, 20_000, 128, 3, ("shared_memory",), None),
        ("sm_90", 72, 0, 1024, 0, ("registers",), 64),
    ],
)
def test_occupancy_names_its_limit_and_its_next_step(arch, registers, shared, block, blocks, limit, step):
    used = {"registers": registers, "shared_bytes": shared, "barriers": 0, "max_threads_per_block": 1024}
    found = occupancy(arch, used, block)
    assert (found.blocks, found.limited_by, found.next_step and found.next_step.registers) == (
        blocks,
        limit,
        step,
    )


def test_every_architecture_has_an_occupancy(service):
    archs = ok(service.http.get("/v1/info"))["architectures"]
    results = ok(post(service, source=SAXPY, signature=SAXPY_SIGNATURE, archs=archs, block=[16, 8]))[
        "results"
    ]
    assert [(x["occupancy"]["block"], x["occupancy"]["fraction"]) for x in results] == [(128, 1)] * len(archs)


@pytest.mark.gpu
@pytest.mark.parametrize("most", [24, 32, 37, 40, 48, 64, 72, 100, 168, 255, None])
def test_occupancy_equals_the_drivers(service, gpu, most):
    source, signature = (hungry(120), None) if most else (USES_EVERY_MEMORY, "f8[::1]")
    result = only(service, source, signature=signature, options={"max_registers": most})
    module = call(driver.cuModuleLoadData, service.http.get(f"/v1/artifacts/{result['id']}/cubin").content)
    function = call(driver.cuModuleGetFunction, module, b"k")
    allow = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    call(driver.cuFuncSetAttribute, function, allow, 60_000)
    for block in (1, 32, 33, 96, 128, 200, 256, 384, 512, 768, 1024):
        for shared in (0, 1, 6_000, 7_297, 20_000, 49_152, 60_000):
            expected = call(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor, function, block, shared)
            assert occupancy(gpu.arch, result["resources"], block, shared).blocks == expected, (block, shared)
    call(driver.cuModuleUnload, module)


@pytest.mark.parametrize("options", [{}, {"opt": False}, {"max_registers": 24}, {"launch_bounds": 64}])
@pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_120"])
def test_ptx_measures_as_its_source_does(service, arch, options):
    compiled = ok(service.compile(USES_EVERY_MEMORY, signature="f8[::1]", arch=arch, options=options))
    (result,) = ok(post(service, ptx=compiled["outputs"]["ptx"]))["results"]
    assert (result["id"], result["arch"], result["resources"]) == (None, arch, compiled["resources"])


def test_numbas_ptx_is_measured_however_it_was_saved(service):
    from numba import cuda, float32

    def fill(a):
        a[cuda.grid(1)] = 1

    ptx = cuda.compile_ptx(fill, (float32[::1],), device=False, abi="numba", cc=(8, 0))[0].rstrip("\0")
    (clean,) = ok(post(service, ptx=ptx))["results"]
    assert ok(post(service, ptx=f"{ptx}\0"))["results"] == [clean]
    assert "fill" in clean["kernel"] and clean["resources"]["registers"] > 0
    saved = f"\ufeff// größe\n{ptx}".replace("\n", "\r\n").encode()
    assert ok(service.http.post("/v1/resources", files={"ptx": ("fill.ptx", saved)}))["results"] == [clean]


@pytest.mark.parametrize(
    ("ptx", "words"),
    [
        ("hello", "not PTX"),
        (".version 8.0\n.target sm_80\n.address_size 64\n", "no `.entry`"),
        (".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\nnonsense;\n}", "does not assemble"),
    ],
)
def test_bad_ptx_says_why(service, ptx, words):
    (result,) = ok(post(service, ptx=ptx))["results"]
    assert result["resources"] is None and words in result["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "`source` is missing"),
        ({"source": SAXPY, "ptx": "x"}, "cannot both"),
        ({"ptx": "x", "options": {"opt": False}}, "no effect"),
        ({"source": SAXPY, "archs": ["sm_30"]}, "sm_75"),
        ({"source": SAXPY, "block": 2048}, "1024"),
        ({"source": SAXPY, "kernels": [{"kernal": "saxpy"}]}, "`kernel`"),
    ],
)
def test_a_bad_request_names_its_cause(service, fields, words):
    assert words in said(problem(post(service, **fields), 422, "invalid_request"))


def test_ptx_cannot_be_run(service):
    problem(service.http.post("/v1/run", json={"ptx": "x", "grid": 1, "block": 1}), 422, "invalid_request")


def test_too_many_results_are_refused_before_any_compiles(tmp_path):
    with LiveService(tmp_path, max_results=3) as service:
        assert problem(post(service, source=MODULE), 413, "too_large")["setting"] == "PTXD_MAX_RESULTS"
        assert not service.counters().get("compilations")
