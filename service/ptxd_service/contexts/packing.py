"""Checks a launch's values and packs them. Code on the CPU is memory-safe only because of these checks."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ptxd import types
from ptxd_compiler.artifact import Launch, Param
from ptxd_service.execution.device import Allocation
from ptxd_service.execution.parameters import array_types, check_alignment, check_view
from ptxd_service.execution.views import View
from ptxd_service.problems import bad_argument

_KNOWN_VIEWS = 256


@dataclass
class _Slot:
    """One value of a launch command, and the parameters that it fills."""

    param: Param
    # For an array or a record: its type, and the parameters that hold its extents and strides.
    type: types.Array | None = None
    derived: list[Param] = field(default_factory=list)
    # The slots that say whether the optionals around this one are present.
    guards: list[int] = field(default_factory=list)
    # A program launches on the same few arrays again and again, so each is checked once.
    known: dict[object, tuple[Allocation, tuple[int, ...]]] = field(default_factory=dict)


class Packer:
    """What one kernel's types decide, worked out once."""

    def __init__(self, launch: Launch, buffers: Mapping[int, Allocation]) -> None:
        self._buffers = buffers
        self._max_extent = launch.max_extent
        self._slots: list[_Slot] = []
        arrays = array_types(launch)
        layout, end = "<", 0
        for number, param in enumerate(launch.params):
            code = {"value": f"{param.size}s", "present": "?", "data": "Q"}.get(param.role, "q")
            assert param.offset >= end and struct.calcsize(f"<{code}") == param.size
            layout, end = f"{layout}{param.offset - end}x{code}", param.offset + param.size
            if param.role in ("shape", "stride"):
                owner = self._slots[-1]
                assert (owner.param.argument, owner.param.path) == (param.argument, param.path)
                owner.derived.append(param)
            else:
                self._slots.append(_Slot(param, arrays.get(number)))
        for slot in self._slots:
            slot.guards = [index for index, each in enumerate(self._slots) if _guards(each.param, slot.param)]
        self._pack = struct.Struct(f"{layout}{launch.params_size - end}x").pack

    def pack(self, values: Sequence[Any]) -> bytes:
        """The parameter block. Raises `ServiceError`, or `ValueError` and its like for a malformed value."""
        fields: list[object] = []
        for slot, value in zip(self._slots, values, strict=True):
            if value is None:
                fields += self._absent(slot, values)
            elif slot.type is not None:
                known = slot.known.get(value)
                # The buffer may have been freed since, and its number given to another.
                is_valid = known and known[0] is self._buffers.get(value[0])
                fields += known[1] if known and is_valid else self._checked(slot, value)
            elif slot.param.role == "present" or len(value) == slot.param.size:
                fields.append(value)
            else:
                raise bad_argument(slot.param.argument, f"has {len(value)} bytes, and not {slot.param.size}")
        return self._pack(*fields)

    def _absent(self, slot: _Slot, values: Sequence[Any]) -> Sequence[object]:
        if all(values[each] for each in slot.guards):
            raise bad_argument(slot.param.argument, "is missing")
        return [b""] if slot.param.role == "value" else [0] * (1 + len(slot.derived))

    def _checked(self, slot: _Slot, value: Any) -> tuple[int, ...]:
        assert slot.type is not None
        number, offset, shape, strides = value
        if not all(type(each) is int for each in (number, offset, *shape, *strides)):
            raise TypeError("a view must be made of integers")
        if number not in self._buffers:
            raise bad_argument(slot.param.argument, "lies in a buffer that does not exist")
        dtype = slot.type.dtype.numpy_dtype
        view = View(
            allocation=self._buffers[number], offset=offset, dtype=dtype, shape=shape, strides=strides
        )
        check_view(slot.param.argument, view, slot.type, self._max_extent)
        check_alignment(slot.param, view)
        axes = [(shape if each.role == "shape" else strides)[each.axis] for each in slot.derived]
        if len(slot.known) >= _KNOWN_VIEWS:
            slot.known.clear()
        words = (view.address, *axes)
        slot.known[value] = view.allocation, words
        return words


def _guards(guard: Param, param: Param) -> bool:
    encloses = guard.argument == param.argument and param.path[: len(guard.path)] == guard.path
    return guard.role == "present" and encloses
