"""Which variants of one kernel are worth compiling, and which of them a launch may run."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from ptxd_compiler.artifact import Artifact
from ptxd_compiler.request import LaunchFacts
from ptxd_service.contexts.kernels import Code
from ptxd_service.execution.device import Device
from ptxd_service.execution.facts import FactReader, hold_of, in_common
from ptxd_service.problems import ServiceError

MAX_VARIANTS = 12
_REMEMBERED = 256
_TRIAL_LAUNCHES = 128
_SHORT_S = 30e-6
# About what it takes to work out a route.
_PLAN_S = 50e-6
_FREE_PLANS = 128
_MOST_CHANGES = 16
_Value = TypeVar("_Value")


@dataclass(slots=True)
class _Kind:
    """Similar launches, and what has been true of them all."""

    facts: LaunchFacts
    launches: int = 0
    busy_s: float = 0


@dataclass(slots=True)
class Route:
    """Serves the launches that have one geometry and the same integers and addresses."""

    code: Code
    # Those of its kinds that could still get a better variant, the narrowest first.
    kinds: list[_Kind]
    # Of all the kernel's launches.
    account: _Kind
    # Whether no better code will ever come.
    is_final: bool = False

    def count(self) -> None:
        for each in self.kinds:
            each.launches += 1

    def charge(self, seconds: float) -> None:
        for each in (*self.kinds, self.account):
            each.busy_s += seconds

    def is_promising(self) -> bool:
        """False once its launches have shown themselves too short for the device to be kept waiting."""
        kind = self.kinds[-1]
        return kind.launches < _TRIAL_LAUNCHES or kind.busy_s > _SHORT_S * kind.launches


class Variants:
    """A launch is of two kinds: those with its shapes and grid, and all with its block and overlaps."""

    def __init__(self, device: Device, id: str, artifact: Artifact, general: Code, patience: float) -> None:
        self.id = id
        self.general = general
        # How much longer its launches may be held back for a first variant.
        self.hold_s = 1.0
        self._device = device
        self._reader = FactReader(general.launch)
        self._price_s = patience * sum(artifact.timings_ms.values()) / 1000
        # None stands for a variant that could not be made, or that is no gain.
        self._made: dict[LaunchFacts, Code | None] = {}
        self._kinds: dict[Hashable, _Kind] = {}
        self._routes: dict[Hashable, Route] = {}
        self._changes: Counter[int] = Counter()
        self._account = _Kind(LaunchFacts(), busy_s=_FREE_PLANS * _PLAN_S)
        self._planning_s = 0.0
        self._unplanned = Route(general, [], self._account)
        self._is_unloaded = False

    def route(self, sizes: Sequence[int], params: bytes) -> Route:
        """`sizes` and `params` have been checked."""
        key = sizes, self._reader.words(params)
        if route := self._routes.get(key):
            return route
        # Short launches that are all different would spend longer here than on the device.
        if self._planning_s > self._account.busy_s:
            return self._unplanned
        self._planning_s += _PLAN_S
        return _remember(self._routes, key, self._plan(self._reader.facts(*key)))

    def _plan(self, launch: LaunchFacts) -> Route:
        fitting = [facts for facts, code in self._made.items() if code and hold_of(facts, launch)]
        best = max(fitting, key=_count_known, default=None)
        route = Route((best and self._made[best]) or self.general, [], self._account)
        narrow = self._note(self._reader.without_scalars(launch), launch)
        broad = self._note((launch.geometry[3:6], launch.is_aligned, launch.is_frozen), launch)
        self._ignore_counters(narrow, launch)
        if len(self._made) < MAX_VARIANTS:
            known = _count_known(best) if best else 0
            route.kinds = [
                x for x in (narrow, broad) if x.facts not in self._made and _count_known(x.facts) > known
            ]
        route.is_final = not route.kinds
        return route

    def _note(self, key: Hashable, launch: LaunchFacts) -> _Kind:
        kind = self._kinds.pop(key) if key in self._kinds else _Kind(launch)
        _remember(self._kinds, key, kind)
        kind.facts = in_common(kind.facts, launch)
        return kind

    def _ignore_counters(self, kind: _Kind, launch: LaunchFacts) -> None:
        """A scalar such as a step's number would make every launch need a route of its own."""
        for at, (steady, now) in enumerate(zip(kind.facts.values, launch.values, strict=True)):
            if steady != now:
                self._changes[at] += 1
                if self._changes[at] == _MOST_CHANGES:
                    self._reader.ignore(at)

    def due(self, route: Route) -> LaunchFacts | None:
        """The facts of a variant, if one of the route's kinds has run long enough to repay it."""
        # Each costs twice the last, so that a program whose shapes drift is not always compiling.
        price_s = self._price_s * 2 ** len(self._made)
        for kind in route.kinds:
            if kind.busy_s >= price_s and kind.launches > 1 and kind.facts not in self._made:
                return kind.facts
        return None

    def add(self, facts: LaunchFacts, artifact: Artifact | None) -> None:
        self._made[facts] = None
        if (
            artifact
            and not self._is_unloaded
            and self._is_sound(code := Code(self._device, artifact, is_variant=True), facts)
        ):
            # A device that is full can still run the general kernel.
            with suppress(ServiceError):
                code.loaded()
                self._made[facts] = code
        self._routes.clear()
        for kind in self._kinds.values():
            if hold_of(kind.facts, facts):
                kind.launches, kind.busy_s = 0, 0

    def _is_sound(self, variant: Code, facts: LaunchFacts) -> bool:
        """Unrolling can make a variant spill, or leave it too many registers for its block."""
        ours, general = variant.resources, self.general.resources
        threads = math.prod(filter(None, facts.geometry[3:6]))
        return ours.spill_store_bytes <= general.spill_store_bytes and threads <= ours.max_threads_per_block

    def unload(self) -> None:
        for code in filter(None, self._made.values()):
            code.unload()
        self._is_unloaded = True


def _count_known(facts: LaunchFacts) -> int:
    numbers = (*facts.geometry, *facts.values)
    return len(numbers) - numbers.count(None) + sum(facts.is_aligned) + sum(facts.is_frozen)


def _remember(table: dict[Any, _Value], key: Hashable, value: _Value) -> _Value:
    if len(table) >= _REMEMBERED:
        del table[next(iter(table))]
    table[key] = value
    return value
