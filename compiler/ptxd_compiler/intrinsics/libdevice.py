"""`cuda.libdevice`. A function that writes through pointers returns those values instead."""

from functools import partial

from ptxd import types
from ptxd_compiler.intrinsics.checks import expect_case
from ptxd_compiler.intrinsics.table import Outcome, Overload, Table
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.folding import is_approximate
from ptxd_compiler.lowering.layout import Data, register_type
from ptxd_compiler.lowering.values import BITS, VOID, Value
from ptxd_compiler.targets.libdevice import libdevice_functions
from ptxd_compiler.typesystem.binding import Parameters, bind
from ptxd_compiler.typesystem.facts import NONE, Fact

TABLE = Table()


def call_libdevice(name: str, *arguments: Fact) -> Outcome:
    function, shown = libdevice_functions()[name], f"cuda.libdevice.{name}"
    names = ("x", "y", "z", "w")[: len(function.parameters)]
    bind(shown, Parameters(names, len(names)), arguments, {}, lambda _: NONE)
    expect_case(shown, (function.parameters,), *arguments)
    returned = [] if function.result == types.void else [function.result]
    result = register_type(function.result) if returned else VOID
    if not function.outputs:
        return Overload(
            function.result, lambda b, *values: b.libdevice(name, *values, result=result), function.parameters
        )

    def emit(b: Emitter, *values: Value) -> Data:
        slots = [
            (b.alloca(each, 1, BITS[each] // 8), BITS[each] // 8)
            for each in map(register_type, function.outputs)
        ]
        operands = map(b.unfolded, values) if is_approximate(name) else values
        first = b.call(result, function.symbol, *operands, *(pointer for pointer, _ in slots))
        return (*[first] * len(returned), *(b.load(*each) for each in slots))

    return Overload(types.Tuple((*returned, *function.outputs)), emit, function.parameters)


for _name in libdevice_functions():
    TABLE.function(f"cuda.libdevice.{_name}")(partial(call_libdevice, _name))
