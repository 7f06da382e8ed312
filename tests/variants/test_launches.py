"""Variants through the service: each is first earned, and then met with a launch that it must not serve."""

import itertools

import numpy as np
import pytest

from live_service import LiveService, ok, wait_until
from ptxd import _context, cuda
from ptxd.errors import KernelError
from ptxd_service.contexts.variants import MAX_VARIANTS

pytestmark = pytest.mark.usefixtures("connected", "no_cpu_warning")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """It compiles a variant at a kernel's second launch."""
    with LiveService(tmp_path_factory.mktemp("eager"), variant_patience=0) as running:
        yield running


@pytest.fixture
def served(service):
    """Makes a launch, and says whether a variant ran it."""

    def count():
        cuda.synchronize()
        return ok(service.http.get(f"/v1/contexts/{_context.current().id}"))["variant_launches"]

    def served(launch, *args):
        before = count()
        launch(*args)
        return count() > before

    return served


@pytest.fixture
def earn(served):
    return lambda launch, *args: wait_until(lambda: served(launch, *args))


@pytest.fixture
def before(service, earn):
    """The count of variants, once those that earlier tests ordered are made. They are made in order."""

    def last(a):
        a[0] = 1

    earn(new(last)[1, 1], cuda.device_array(1))
    return service.counters()["variants"]


def new(function, **options):
    """A kernel that has no variants yet."""
    return cuda.jit(function, **options)


def chain(source, target, n):
    for i in range(n):
        target[i] += source[i] + source[0]


def chained(source, target, n):
    chain(source, target, n)
    return target.tolist()


def test_overlapping_and_identical_arguments_get_the_general_kernel(served, earn):
    launch, memory = new(chain)[1, 1], cuda.to_device(np.arange(64))
    earn(launch, memory[:8], memory[32:40], 8)
    for start, is_apart in ((8, True), (0, False), (2, False), (6, False)):
        memory.copy_to_device(host := np.arange(64))
        assert served(launch, memory[:8], memory[start : start + 8], 8) or not is_apart
        chain(host[:8], host[start : start + 8], 8)
        assert memory.copy_to_host().tolist() == host.tolist()


@pytest.mark.parametrize(
    ("source", "n"),
    [(slice(1, 9), 8), (slice(0, 12), 8), (slice(0, 8), 5)],
    ids=["another alignment", "another shape", "another scalar"],
)
def test_a_launch_that_differs_gets_the_general_kernel_and_then_its_own(served, earn, source, n):
    launch, values, target = new(chain)[1, 1], cuda.to_device(np.arange(12)), cuda.device_array(8, np.int64)
    earn(launch, values[:8], target, 8)
    for is_earned in (False, True):
        target[:] = 0
        assert served(launch, values[source], target, n) == is_earned
        assert target.copy_to_host().tolist() == chained(np.arange(12)[source], np.zeros(8, int), n)
        earn(launch, values[source], target, n)


def test_negative_indices_and_strides(served, earn):
    def gather(source, indices, out):
        i = cuda.grid(1)
        out[i] = source[indices[i]] + source[i - 3]

    launch, host, picks = new(gather)[1, 4], np.arange(16) ** 2, np.int32([-1, 0, -8, 7])
    values, indices, out = cuda.to_device(host), cuda.to_device(picks), cuda.device_array(4, np.int64)
    for part in (slice(None, None, 2), slice(14, None, -2)):
        assert not served(launch, values[part], indices, out)
        earn(launch, values[part], indices, out)
        out[:] = 0
        assert served(launch, values[part], indices, out)
        assert out.copy_to_host().tolist() == (host[part][picks] + host[part][np.arange(4) - 3]).tolist()


def test_an_array_of_more_elements_than_32_bits_count(served, earn):
    def mark(grid, value):
        i = cuda.grid(1)
        for row in range(i * 4096 + 1, grid.shape[0], 4 * 4096):
            grid[row, -1 - i] = value + i

    launch, large = new(mark)[1, 4], cuda.device_array((32770, 1 << 16), np.uint8)
    earn(launch, large[:8], 1)
    assert not served(launch, large, 10)
    assert (large[32769, -1], large[28673, -4]) == (10, 13)
    earn(launch, large, 10)
    large[32769, -1] = large[28673, -4] = 0
    assert served(launch, large, 10)
    assert (large[32769, -1], large[28673, -4]) == (10, 13)


def test_shapes_that_always_change_share_a_variant(service, served, before):
    def double(a, out):
        i = cuda.grid(1)
        if i < a.size:
            out[i] = 2 * a[i]

    kernel, a, out = new(double), cuda.to_device(np.arange(4096)), cuda.device_array(4096, np.int64)
    sizes = itertools.count(1)
    wait_until(lambda: served(kernel[-(-(n := next(sizes)) // 8), 8], a[:n], out[:n]))
    for n in itertools.islice(sizes, 300):
        kernel[-(-n // 8), 8](a[:n], out[:n])
    assert out.copy_to_host().tolist() == [2 * i * (i < n) for i in range(4096)]
    assert service.counters()["variants"] - before <= 3


def test_a_kernels_variants_are_bounded(service, served, earn, before):
    def count(a):
        cuda.atomic.add(a, 0, 1)

    kernel, a = new(count), cuda.device_array(1, np.int64)
    for threads in range(1, MAX_VARIANTS + 1):
        earn(kernel[1, threads], a)
    a[0] = 0
    assert not any(served(kernel[1, 100], a) for _ in range(20))
    assert (a[0], service.counters()["variants"] - before) == (2000, MAX_VARIANTS)


def test_a_step_counter_does_not_keep_a_kernel_from_its_variant(served):
    def add(a, step):
        a[0] += step

    launch, a, steps = new(add)[1, 1], cuda.device_array(1, np.int64), itertools.count()
    wait_until(lambda: served(launch, a, next(steps)))
    assert all(served(launch, a, next(steps)) for _ in range(200))
    assert a[0] == sum(range(next(steps)))


def test_threads_that_wait_for_each_other_never_get_a_variant(service, served, before):
    def relay(watched, flags):
        me = cuda.blockIdx.x
        while me and watched[me - 1] == 0:
            cuda.threadfence()
        flags[me] = watched[me - 1] + 1 if me else 1

    launch, flags = new(relay)[4, 1], cuda.device_array(4, np.int64)
    for _ in range(10):
        # A fill would launch a kernel, which earns a variant of its own.
        flags.copy_to_device(np.zeros(4, np.int64))
        assert not served(launch, flags, flags)
        assert flags.copy_to_host().tolist() == [1, 2, 3, 4]
    assert service.counters()["variants"] == before


def test_threads_may_signal_through_one_array_under_two_names(served, earn):
    def rounds(seen, told):
        t = cuda.threadIdx.x
        for _ in range(5):
            value = seen[63 - t]
            cuda.syncthreads()
            told[t] = value + t
            cuda.syncthreads()

    launch, (a, b) = new(rounds)[1, 64], (cuda.device_array(64, np.int64) for _ in range(2))
    earn(launch, a, b)
    assert not served(launch, a, a)
    earn(launch, a, a)
    a[:] = 0
    assert served(launch, a, a)
    assert a.copy_to_host().tolist() == [2 * 63 + t for t in range(64)]


def test_a_variant_reports_an_error_as_the_general_kernel_does(earn):
    def store(a, indices):
        a[indices[0]] = 1

    launch, a, indices = new(store, boundscheck=True)[1, 1], cuda.device_array(4), cuda.to_device([0])
    messages = []
    for _ in range(3):
        indices[0] = 4
        with pytest.raises(KernelError, match="index 4 is out of bounds") as caught:
            launch(a, indices), cuda.synchronize()
        messages.append(str(caught.value))
        indices[0] = 0
        earn(launch, a, indices)
    assert len(set(messages)) == 1


@pytest.mark.parametrize(
    "settings", [{"variants": False, "variant_patience": 0}, {"variant_patience": 1e6}], ids=str
)
def test_variants_can_be_switched_off_and_must_be_earned(tmp_path, monkeypatch, settings):
    with LiveService(tmp_path, **settings) as own:
        monkeypatch.setenv("PTXD_URL", own.url)
        _context.close()
        try:
            launch, a, b = new(chain)[1, 1], cuda.to_device(np.ones(2)), cuda.device_array(2)
            for _ in range(50):
                launch(a, b, 2)
            assert (b[1], own.counters()["variants"]) == (100, 0)
        finally:
            _context.close()
