"""The signature for which a request's function is compiled."""

import ast
from collections.abc import Mapping
from typing import Any

from ptxd import types
from ptxd.types import Signature, Type
from ptxd_compiler.errors import Code, Problem, did_you_mean
from ptxd_compiler.frontend.bindings.scope import ModuleScope
from ptxd_compiler.frontend.kernels import UFUNC_KINDS
from ptxd_compiler.frontend.signatures import decorator_signatures, request_signature, request_type
from ptxd_compiler.frontend.syntax import positional_names
from ptxd_compiler.frontend.values import PyFunction
from ptxd_compiler.options import Options
from ptxd_compiler.request import CompileRequest
from ptxd_compiler.typesystem.conversions import Conversion, conversion


def choose_signature(
    request: CompileRequest, main: ModuleScope, name: str, function: PyFunction
) -> Signature:
    """The request's signature, else the decorator's, the arguments' types, or an entry of `SIGNATURES`."""
    if request.signature is not None:
        return request_signature(main.interpreter(), request.signature)
    declared = function.signatures
    if len(declared) != 1 and request.argument_types is not None:
        if function.kind in UFUNC_KINDS:
            given = _ufunc_inputs(function, operand_types(request, main, function))
        else:
            given = _argument_types(main, function, request.argument_types)
        return _best(function, given) if declared else Signature(None, given)
    declared = declared or listed_signatures(main, name)
    if len(declared) == 1:
        return declared[0]
    if declared:
        hint = f"pass one as `signature`: {'; '.join(map(str, declared))}"
        raise Problem(Code.BAD_SIGNATURE, f"`{function.name}` has {len(declared)} signatures", hint)
    if count := count_required_arguments(function):
        example = ", ".join(["float32[::1]"] * count)
        hint = f'pass `signature`, such as "({example})", or give one to the decorator'
        raise Problem(
            Code.BAD_SIGNATURE, f"the types of the arguments of `{function.name}` are not given", hint
        )
    return Signature(None, ())


def count_required_arguments(function: PyFunction) -> int:
    """For how many arguments a signature must give types."""
    names = [each for each in positional_names(function.node.args) if each not in function.defaults]
    return len(names) or int(function.node.args.vararg is not None)


def signature_table(main: ModuleScope) -> dict[Any, Any]:
    """The module's `SIGNATURES`, if it has such a dict. Raises `Problem` if its value cannot be known."""
    try:
        table = main.lookup("SIGNATURES")
    except KeyError:
        return {}
    return table if isinstance(table, dict) else {}


def listed_signatures(main: ModuleScope, name: str) -> tuple[Signature, ...]:
    """A kernel's entry in `SIGNATURES`, which is written as a decorator's first argument is."""
    try:
        listed = signature_table(main).get(name)
    except Problem:
        return ()
    return decorator_signatures(main.interpreter(), listed)


def _read_types(
    main: ModuleScope, function: PyFunction, given: Mapping[str, Any], known: list[str]
) -> dict[str, Type]:
    for name in given:
        if name not in known:
            hint = did_you_mean(name, known) or f"its parameters are ({', '.join(known)})"
            raise Problem(Code.BAD_SIGNATURE, f"`{function.name}` has no parameter `{name}`", hint)
    return {name: request_type(main.interpreter(), each) for name, each in given.items()}


def _check_given(function: PyFunction, names: list[str], found: Mapping[str, Type]) -> None:
    for name in names:
        if name not in found:
            hint = f"give an argument for each of ({', '.join(names)})"
            raise Problem(Code.BAD_SIGNATURE, f"there is no argument for `{name}` of `{function.name}`", hint)


def output_name(function: PyFunction) -> str:
    """The name of a `vectorize` function's output."""
    name = "out"
    while name in positional_names(function.node.args):
        name += "_"
    return name


def operand_types(request: CompileRequest, main: ModuleScope, function: PyFunction) -> dict[str, Type]:
    if function.kind not in UFUNC_KINDS:
        return {}
    names = positional_names(function.node.args)
    known = {"reduce": ["values", "init", "out"], "vectorize": [*names, output_name(function)]}
    return _read_types(main, function, request.argument_types or {}, known.get(function.kind, names))


def _ufunc_inputs(function: PyFunction, operands: Mapping[str, Type]) -> tuple[Type, ...]:
    """The element types that choose a ufunc's signature."""
    names = ["values"] if function.kind == "reduce" else positional_names(function.node.args)
    if function.kind == "guvectorize":
        if not function.signatures:
            hint = 'give it some, as in ["void(float32[:], float32[:])"]'
            raise Problem(Code.BAD_SIGNATURE, "a `guvectorize` function needs a signature", hint)
        names = names[: (function.layout or "").partition("->")[0].count("(")]
    _check_given(function, names, operands)
    return _elements(tuple(operands[name] for name in names)) * (2 if function.kind == "reduce" else 1)


def _argument_types(main: ModuleScope, function: PyFunction, given: Mapping[str, Any]) -> tuple[Type, ...]:
    arguments = function.node.args
    names = positional_names(arguments)
    known = [*names, *([arguments.vararg.arg] if arguments.vararg else [])]
    found = _read_types(main, function, given, known)
    rest = found.get(arguments.vararg.arg) if arguments.vararg else None
    while rest is None and names and names[-1] not in found and names[-1] in function.defaults:
        names.pop()
    _check_given(function, names, found)
    extra = () if rest is None else rest.types if isinstance(rest, types.Tuple) else (rest,)
    return (*(found[name] for name in names), *extra)


def _best(function: PyFunction, given: tuple[Type, ...]) -> Signature:
    """The declared signature that these types reach by the mildest conversions."""
    ranked = [
        (needed, signature)
        for signature in function.signatures
        if (needed := _conversions(function, given, signature)) is not None
    ]
    ranked.sort(key=lambda each: each[0])
    is_tied_and_unsafe = (
        len(ranked) > 1 and ranked[0][0] == ranked[1][0] and Conversion.UNSAFE in ranked[0][0]
    )
    if not ranked or is_tied_and_unsafe:
        what = "more than one signature" if ranked else "no signature"
        hint = f"pass arguments that fit one of: {'; '.join(map(str, function.signatures))}"
        raise Problem(Code.BAD_SIGNATURE, f"{what} of `{function.name}` takes {Signature(None, given)}", hint)
    return ranked[0][1]


def _conversions(
    function: PyFunction, given: tuple[Type, ...], signature: Signature
) -> list[Conversion] | None:
    """What the arguments need to fit a signature, worst first; None if they cannot."""
    wanted = signature.args
    if function.kind in UFUNC_KINDS:
        given, wanted = _elements(given), _elements(wanted[: len(given)])
    needed = [each for each in map(conversion, given, wanted) if each is not None]
    return sorted(needed, reverse=True) if len(needed) == len(given) == len(wanted) else None


def _elements(listed: tuple[Type, ...]) -> tuple[Type, ...]:
    return tuple(each.dtype if isinstance(each, types.Array) else each for each in listed)


def check_signature(function: PyFunction, signature: Signature, options: Options) -> None:
    """Raise `Problem` unless the function can be called with this signature."""
    arguments: ast.arguments = function.node.args
    names = positional_names(arguments)
    is_ufunc = function.kind in UFUNC_KINDS
    if is_ufunc and (arguments.vararg or not names or len(signature.args) != len(names)):
        message = f"the signature has {len(signature.args)} types, but `{function.name}` names {len(names)}"
        raise Problem(Code.BAD_SIGNATURE, message, "a ufunc names each operand, and has a type for each")
    required = [name for name in names if name not in function.defaults]
    count = len(signature.args)
    if count < len(required) or (count > len(names) and not arguments.vararg):
        takes = f"at least {len(required)}" if arguments.vararg else f"{len(required)} to {len(names)}"
        takes = str(len(names)) if len(required) == len(names) and not arguments.vararg else takes
        message = f"the signature has {count} type{'s' * (count != 1)}, but `{function.name}` takes {takes}"
        raise Problem(Code.BAD_SIGNATURE, message, f"give one type for each of ({', '.join(names)})")
    for each in arguments.kwonlyargs:
        if each.arg not in function.defaults:
            message = f"a signature cannot give the keyword-only parameter `{each.arg}`"
            raise Problem(Code.BAD_SIGNATURE, message, "give it a default, or move it before the `*`")
    if not (options.device or is_ufunc) and signature.return_type not in (None, types.void):
        message = f"a kernel returns nothing, but this signature returns {signature.return_type}"
        hint = f"write {Signature(types.void, signature.args)}, or set `device=True` for a device function"
        raise Problem(Code.BAD_SIGNATURE, message, hint)
