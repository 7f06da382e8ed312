"""Counts and timings of one process. `docs/operations.md` lists them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ptxd_service.fleet import WorkerState

MEDIA_TYPE = prometheus.CONTENT_TYPE_PLAIN_0_0_4
COUNTERS = ("compilations", "variants", "assemblies", "cache_hits", "cache_misses", "runs")
_SECONDS = (0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
_OF_WORKERS = {
    "compilations": "Compilations begun.",
    "variants": "Compilations of variants begun.",
    "assemblies": "Trips through NVIDIA's tools.",
    "runs": "Launches of /v1/run.",
}
_OF_DEVICES = {
    "memory_bytes": "The device's memory.",
    "held_bytes": "Memory that the arrays of contexts hold.",
    "contexts": "Open contexts.",
    "runs": "Runs that are under way or wait.",
}


class Metrics:
    def __init__(self) -> None:
        self.counters = Counter(dict.fromkeys(COUNTERS, 0))
        self.in_flight = 0
        self._requests = prometheus.Counter(
            "ptxd_requests", "Requests answered.", ["route", "status"], registry=None
        )
        self._durations = prometheus.Histogram(
            "ptxd_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS, registry=None
        )
        self._stages = prometheus.Histogram(
            "ptxd_compile_stage_seconds", "Time in each stage.", ["stage"], buckets=_SECONDS, registry=None
        )

    def note_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._durations.labels(route).observe(seconds)

    def note_stages(self, timings_ms: Mapping[str, float]) -> None:
        for stage, each in timings_ms.items():
            self._stages.labels(stage).observe(each / 1000)

    def page(self, workers: Sequence[WorkerState], depths: Mapping[str, int]) -> bytes:
        return prometheus.generate_latest(_Page([*self._own(depths), *_of_workers(workers)]))

    def _own(self, depths: Mapping[str, int]) -> Iterator[Metric]:
        for each in (self._requests, self._durations, self._stages, prometheus.PROCESS_COLLECTOR):
            yield from each.collect()
        yield GaugeMetricFamily("ptxd_requests_in_flight", "Requests under way.", self.in_flight)
        yield CounterMetricFamily("ptxd_cache_hits", "Compilations spared.", self.counters["cache_hits"])
        yield CounterMetricFamily("ptxd_cache_misses", "Compilations needed.", self.counters["cache_misses"])
        queues = GaugeMetricFamily("ptxd_queue_depth", "Work that is not finished.", labels=["queue"])
        for name, depth in depths.items():
            queues.add_metric([name], depth)
        yield queues


def _of_workers(workers: Sequence[WorkerState]) -> Iterator[Metric]:
    yield GaugeMetricFamily(
        "ptxd_workers", "Workers that take work.", sum(not x.is_draining for x in workers)
    )
    for name, text in _OF_WORKERS.items():
        counter = CounterMetricFamily(f"ptxd_{name}", text, labels=["worker"])
        for worker in workers:
            counter.add_metric([worker.name], worker.counters.get(name, 0))
        yield counter
    for name, text in _OF_DEVICES.items():
        gauge = GaugeMetricFamily(f"ptxd_device_{name}", text, labels=["worker", "device"])
        for worker in workers:
            for number, device in enumerate(worker.devices):
                label = f"gpu{number}" if device.target == "gpu" else "cpu"
                gauge.add_metric([worker.name, label], getattr(device, name))
        yield gauge


class _Page:
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> list[Metric]:
        return self._metrics
