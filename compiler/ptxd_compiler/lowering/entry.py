"""Lowers a whole program, from the kernel or device function that the outside world calls."""

from collections.abc import Callable
from dataclasses import dataclass

from ptxd import types
from ptxd.types._tagged import type_to_json
from ptxd_compiler.analysis.effects import Effects
from ptxd_compiler.artifact import ERRORS_SYMBOL, Errors, KernelArgument, Launch
from ptxd_compiler.inference.program import TypedFunction
from ptxd_compiler.intrinsics.table import Effect
from ptxd_compiler.lowering.constants import constant
from ptxd_compiler.lowering.emitter import Emitter
from ptxd_compiler.lowering.functions import Functions, debug_attribute, parameters_of, result_type, return_
from ptxd_compiler.lowering.layout import ArrayValue, Data, flatten, leaf_types, unflatten
from ptxd_compiler.lowering.loop_bounds import LoopBounds
from ptxd_compiler.lowering.module import Module, symbol
from ptxd_compiler.lowering.parameters import ParameterBlock
from ptxd_compiler.lowering.target import Target, Traits
from ptxd_compiler.lowering.values import BYTES, I1, I8, I32, VOID, Value
from ptxd_compiler.options import DebugInfo
from ptxd_compiler.request import LaunchFacts


@dataclass(frozen=True)
class Lowered:
    llvm: str
    entry: str
    # None for a device function.
    launch: Launch | None
    shared_bytes: int
    takes_variants: bool


def lower(
    entry: TypedFunction,
    arity: int,
    effects: dict[TypedFunction, Effects],
    new_target: Callable[[], Target],
    facts: LaunchFacts | None,
    debug_info: DebugInfo,
) -> Lowered:
    """The signature gives the first `arity` arguments, and the rest take their defaults. Raises `Problem`."""
    name, loops = symbol(entry.function.name), LoopBounds()
    while True:
        functions = Functions(Module(facts), entry, effects, new_target(), loops, debug_info)
        launch = None
        if entry.options.device:
            _device_function(functions, entry, name)
        else:
            launch = _kernel(functions, entry, name, arity)
        if not loops.must_retry():
            break
    llvm, module = functions.target.render(functions.module), functions.module
    return Lowered(llvm, name, launch, module.shared_bytes, _takes_variants(entry, effects))


def _takes_variants(entry: TypedFunction, effects: dict[TypedFunction, Effects]) -> bool:
    """Blocks that wait for each other must all fit on the device, and a variant may need more registers."""
    waits = Effect.COOPERATIVE in effects[entry].flags or any(each.spinning for each in effects.values())
    return entry.options.opt and not (entry.options.debug or entry.options.device or waits)


def _kernel(functions: Functions, entry: TypedFunction, name: str, arity: int) -> Launch:
    effects, module = functions.effects[entry], functions.module
    # `*args` is the last parameter, and is always passed, if only as an empty tuple.
    rest = len(entry.params) - 1 if entry.function.node.args.vararg else None
    named = len(entry.function.node.args.posonlyargs + entry.function.node.args.args)
    passed = [each for each in entry.function.params if each.index < min(arity, named) or each.index == rest]
    block = ParameterBlock(module.facts)
    for param in passed:
        block.add(param.name, entry.params[param.index].type)

    module.definitions[name] = ""
    b, scope = functions.begin(entry, name, None)
    spins = any(each.spinning for each in functions.effects.values())
    traits = Traits(Effect.WAITS in effects.flags, spins, Effect.COOPERATIVE in effects.flags)
    values = functions.target.begin_kernel(b, block.slots, traits)
    written = {each.name for each in passed if each.index in effects.writes}
    registers = block.registers(b, values, written)
    arguments = [
        unflatten(fact.type, registers) if param in passed else constant(b, fact.type, fact.constant)
        for param, fact in zip(entry.function.params, entry.params, strict=True)
    ]
    arguments = [
        each._replace(owner="argument") if isinstance(each, ArrayValue) else each for each in arguments
    ]
    if entry.options.opt or ((traits.waits or traits.spins) and not functions.target.waits_in_calls):
        functions.inline(b, entry, arguments, scope)
    else:
        _call_unoptimized(functions, b, entry, arguments)
    b.jump(b.exit)
    functions.target.finish_kernel(b, name, debug_attribute(scope))

    return Launch(
        entry=name,
        arguments=tuple(
            KernelArgument(
                name=each.name,
                type=type_to_json(entry.params[each.index].type),
                written=each.name in written,
            )
            for each in passed
        ),
        params=tuple(block.params),
        params_size=block.size,
        cooperative=traits.cooperative,
        prints=module.prints,
        errors=Errors(symbol=ERRORS_SYMBOL, sites=tuple(module.sites)) if module.sites else None,
    )


def _call_unoptimized(functions: Functions, b: Emitter, entry: TypedFunction, arguments: list[Data]) -> None:
    """As in Numba, the body is a function of its own, which is handed a stack slot for its result."""
    name = functions.tagged(entry, "body")
    body, scope = functions.begin(entry, name, VOID)
    parameters, own_arguments = parameters_of(entry)
    slot = Value(f"{BYTES}*", "%result")
    functions.inline(body, entry, own_arguments, scope)
    body.store(slot, Value(BYTES, "null"), 8)
    body.end("ret void")
    body.define(name, [slot, *parameters], "internal", "convergent noinline" + debug_attribute(scope))
    b.call(VOID, name, *b.context, b.alloca(BYTES, 1, 8), *flatten(arguments))


def _device_function(functions: Functions, entry: TypedFunction, name: str) -> None:
    """With the C ABI it returns its result. With Numba's it stores it through a pointer, and returns 0."""
    leaves = [I8 if each == I1 else each for each in leaf_types(entry.result_type)]
    is_c = entry.options.abi == "c"
    b, scope = functions.begin(entry, name, result_type(leaves) if is_c else I32)
    type = types.Tuple(each.type for each in entry.params)
    registers = leaf_types(type)
    parameters = [Value(I8 if each == I1 else each, f"%p{index}") for index, each in enumerate(registers)]
    converted = (
        b.resize(each, I1) if leaf == I1 else each for each, leaf in zip(parameters, registers, strict=True)
    )
    result = functions.inline(b, entry, unflatten(type, converted), scope)
    values = [b.resize(each, I8) if each.type == I1 else each for each in flatten(result or ())]
    if is_c:
        return_(b, values)
    else:
        slot = Value(f"{result_type(leaves or [BYTES])}*", "%result")
        parameters.insert(0, slot)
        if values:
            b.do(f"store {values[0] if len(values) == 1 else b.pack(slot.type[:-1], values)}, {slot}")
        b.end("ret i32 0")
    b.define(name, parameters, "", debug_attribute(scope))
    # libNVVM drops a function that nothing uses.
    pointer = f"{b.result} ({', '.join(each.type for each in (*b.context, *parameters))})*"
    used = f'appending global [1 x i8*] [i8* bitcast ({pointer} @{name} to i8*)], section "llvm.metadata"'
    functions.module.definitions["llvm.used"] = f"@llvm.used = {used}"
