"""A kernel's arguments as a packed block of scalar parameters."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ptxd import types
from ptxd.types import Type
from ptxd_compiler.artifact import Param
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.layout import alignment_of, element_alignment, leaf_types, memory_type
from ptxd_compiler.lowering.target import Slot
from ptxd_compiler.lowering.values import BYTES, I1, I8, I64, Value, integer
from ptxd_compiler.request import LaunchFacts

# What every architecture since `sm_70` takes.
_MAX_BYTES = 32764


class ParameterBlock:
    def __init__(self, facts: LaunchFacts) -> None:
        self._facts = facts
        self.params: list[Param] = []
        self.slots: list[Slot] = []
        self.size = 0
        # For each slot, the types of the registers that it fills.
        self._leaves: list[list[str]] = []

    def add(self, argument: str, type: Type, path: tuple[int, ...] = ()) -> None:
        pointer = Param(argument=argument, path=path, role="data", type="pointer", offset=0, size=8)
        match type:
            case types.Array():
                self._place(
                    replace(pointer, alignment=element_alignment(type)), f"{memory_type(type.dtype)}*"
                )
                for role in ("shape", "stride") if type.layout == "A" else ("shape",):
                    for axis in range(type.ndim):
                        self._place(replace(pointer, role=role, axis=axis, type="int64"), I64)
            case types.Record():
                self._place(replace(pointer, alignment=alignment_of(type)), BYTES)
            case types.Scalar():
                value = replace(
                    pointer, role="value", type=type.numpy_dtype.name, size=type.numpy_dtype.itemsize
                )
                self._place(value, memory_type(type), leaf_types(type))
            case types.EnumMember():
                self.add(argument, type.dtype, path)
            case types.Optional():
                self._place(replace(pointer, role="present", type="bool", size=1), I8, [I1])
                self.add(argument, type.type, path)
            case types.Tuple():
                for index, item in enumerate(type.types):
                    self.add(argument, item, (*path, index))
            case _ if type != types.none:
                message = f"`{argument}` is {type}, which cannot be passed to a kernel"
                raise Problem(Code.BAD_SIGNATURE, message, "pass numbers, arrays, records or tuples of them")

    def _place(self, param: Param, type: str, leaves: list[str] | None = None) -> None:
        leaves = leaves or [type]
        offset = self.size + -self.size % (param.size // len(leaves))
        flags = self._facts.is_aligned, self._facts.is_frozen
        self.slots.append(Slot(type, offset, *(bool(each and each[len(self.params)]) for each in flags)))
        self.params.append(replace(param, offset=offset))
        self._leaves.append(leaves)
        self.size = offset + param.size
        if self.size > _MAX_BYTES:
            message = f"the kernel's parameters take more than {_MAX_BYTES} bytes"
            raise Problem(Code.TOO_MUCH_MEMORY, message, "pass long tuples as arrays")

    def registers(self, b: Emitter, values: Sequence[Value], written: Collection[str]) -> Iterator[Value]:
        """The leaves of the arguments, from the value of each slot. `written` names arguments."""
        numbers = self._facts.values or [None] * len(values)
        for param, given, leaves, number in zip(self.params, values, self._leaves, numbers, strict=True):
            b.foldable.note_parameter(given, param, param.argument in written)
            value = given if number is None else integer(number, given.type)
            if len(leaves) > 1:
                yield from b.unpack(value, leaves)
            else:
                yield b.compare("ne", value, integer(0, I8)) if leaves == [I1] else value
