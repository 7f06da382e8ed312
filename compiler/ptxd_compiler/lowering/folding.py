"""Keeps a variant's floats equal to those of its general kernel.

NVIDIA's assembler computes an approximate instruction itself when it sees a constant operand, and its result
is not the hardware's. A variant has more constants. So in both, such an operand is a literal of the source,
or depends on data, or is hidden from the assembler at the cost of one integer instruction.
"""

import functools
import re
from collections.abc import Mapping

from ptxd_compiler.artifact import Param
from ptxd_compiler.lowering.values import F32, F64, Value

# The functions that use a float32 estimate. The assembler leaves the float64 ones to the hardware.
_APPROXIMATE = re.compile(
    r"fast_.*|tanh|r?cbrt|erf|frsqrt_rn|(rsqrt|exp(2|10)?|pow|tanh?|cosh|sinh|a(sin|cos|tan)h?|r?cbrt|rhypot"
    r"|rnorm.d|[jy][01n]|cyl_bessel_i.|erf.*|normcdf(inv)?|[lt]gamma|fmod|remainder|remquo)f"
)
# Their result is a constant only if every operand is: no flag lets LLVM take `0 * x` for 0. That is not so of
# a function with two operands, such as `pow(x, 0)`.
_CARRIERS = re.compile(
    r"f(add|sub|mul|div|pext|ptrunc) |[su]itofp |[sz]ext |call \w+ @(llvm\.fma|__nv_\w+\([^,]*\)$)"
)
_ADDRESS = re.compile(r"(?:load|getelementptr|bitcast) [^*]*\* (%\w+)")
_REGISTER = re.compile(r"%\w+")


@functools.cache
def is_approximate(libdevice_name: str) -> bool:
    return bool(_APPROXIMATE.fullmatch(libdevice_name))


def as_literal(value: Value) -> Value:
    """A join drops this mark, also where a variant knows which way control goes."""
    return Value(value.type, value.text, value.bounds, ("literal",))


class Foldable:
    """Tells which registers of one LLVM function could become constants."""

    def __init__(self, instructions: Mapping[str, str]) -> None:
        self._instructions = instructions
        self._is_data: dict[str, bool] = {}
        # The kernel's arrays, and whether it may write to each.
        self._arrays: dict[str, bool] = {}
        self._first_store: int | None = None

    def note_parameter(self, value: Value, param: Param, is_written: bool) -> None:
        self._is_data[value.text] = value.type in (F32, F64)
        if param.role == "data":
            self._arrays[value.text] = is_written

    def note_store(self, registers_so_far: int) -> None:
        """From here on, a load may see what this thread has stored."""
        if self._first_store is None:
            self._first_store = registers_so_far

    def needs_hiding(self, value: Value) -> bool:
        return value.type in (F32, F64) and not value.made_by("literal") and not self._holds_data(value.text)

    def _holds_data(self, register: str) -> bool:
        pending, seen = [register], {register}
        while pending:
            current = pending.pop()
            instruction = self._instructions.get(current, "")
            if self._is_data.get(current) or (instruction.startswith("load ") and self._loads_data(current)):
                self._is_data[register] = True
                return True
            if current not in self._is_data and _CARRIERS.match(instruction):
                operands = [each for each in _REGISTER.findall(instruction) if each not in seen]
                pending += operands
                seen.update(operands)
        self._is_data |= dict.fromkeys(seen, False)
        return False

    def _loads_data(self, register: str) -> bool:
        """A load from a table or a local array may be folded, and so may one of what was just stored."""
        address = register
        while found := _ADDRESS.match(self._instructions.get(address, "")):
            address = found[1]
        is_early = self._first_store is None or int(register.removeprefix("%v")) <= self._first_store
        return address in self._arrays and (is_early or not self._arrays[address])
