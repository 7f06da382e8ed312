"""Finds where a context's device spends its time, and has one variant at a time compiled for it."""

import threading
import time
from collections.abc import Sequence
from typing import Protocol

from ptxd_compiler.artifact import Artifact
from ptxd_compiler.request import LaunchFacts
from ptxd_service.contexts.streams import Stream
from ptxd_service.contexts.variants import Route, Variants

_SAMPLE_S = 0.002
_IDLE_SAMPLES = 10
# To sleep any sooner would leave the device idle between short launches.
_SPIN_S = 200e-6


class VariantCompiler(Protocol):
    def order_variant(self, id: str, facts: LaunchFacts) -> None:
        """It does not wait."""

    def finished_variants(self) -> list[Artifact | None]:
        """Those that have come since the last call, with None for one that failed. It does not wait."""


class Specialiser:
    def __init__(self, stream: Stream, compiler: VariantCompiler, patience: float) -> None:
        self.patience = patience
        self._stream = stream
        self._compiler = compiler
        self._ordered: tuple[Variants, LaunchFacts] | None = None
        self._is_sampling = threading.Event()
        threading.Thread(target=self._sample, daemon=True).start()

    def choose(self, variants: Variants, sizes: Sequence[int], params: bytes) -> Route:
        route = variants.route(sizes, params)
        if not self._is_sampling.is_set():
            self._is_sampling.set()
        if not route.kinds:
            return route
        route.count()
        waiting_since = None
        while not self._has_gained(variants, route):
            if route.code is not variants.general or not self._is_worth_waiting(
                variants, route, waiting_since
            ):
                break
            waiting_since = waiting_since or time.monotonic()
        else:
            route = variants.route(sizes, params)
        if waiting_since:
            variants.hold_s -= time.monotonic() - waiting_since
        return route

    def _has_gained(self, variants: Variants, route: Route) -> bool:
        """Takes a variant that has come, or orders one that is due. True if one of this kernel's has come."""
        if self._ordered is None:
            if facts := variants.due(route):
                self._ordered = variants, facts
                self._compiler.order_variant(variants.id, facts)
            return False
        owner, facts = self._ordered
        for artifact in self._compiler.finished_variants():
            owner.add(facts, artifact)
            self._ordered = None
        return self._ordered is None and owner is variants

    def _is_worth_waiting(self, variants: Variants, route: Route, since: float | None) -> bool:
        """A launch that is queued can no longer take a variant, and a loop queues a thousand in no time."""
        waited_s = time.monotonic() - since if since else 0
        if waited_s > _SPIN_S:
            time.sleep(_SPIN_S)
        return waited_s < variants.hold_s and route.is_promising() and self._stream.is_far_behind()

    def _sample(self) -> None:
        """To look at the device now and then costs a launch nothing, which events would not."""
        idle = 0
        while self._is_sampling.wait():
            time.sleep(_SAMPLE_S)
            if (launch := self._stream.running()) and launch.charge:
                launch.charge(_SAMPLE_S)
                idle = 0
            elif (idle := idle + 1) % _IDLE_SAMPLES == 0:
                self._is_sampling.clear()
