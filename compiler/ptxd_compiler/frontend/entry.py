"""Chooses the function that a request asks for, with its signature and its options."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from ptxd.types import Signature, Type
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.entry_signature import check_signature, choose_signature, operand_types
from ptxd_compiler.frontend.evaluation.failures import UnknownValue, without_warnings
from ptxd_compiler.frontend.evaluation.frames import FunctionScope
from ptxd_compiler.frontend.kernels import choose_function
from ptxd_compiler.frontend.module import load_main
from ptxd_compiler.frontend.syntax import heading
from ptxd_compiler.frontend.values import PyFunction
from ptxd_compiler.options import Options, parse_options
from ptxd_compiler.request import CompileRequest
from ptxd_compiler.source import Span


@dataclass(frozen=True)
class Entry:
    """The function to compile. Its signature may stop short of parameters that have defaults."""

    function: PyFunction
    signature: Signature
    options: Options
    span: Span
    # For a ufunc, the types of those of its operands that the request gives.
    operands: Mapping[str, Type] = dataclasses.field(default_factory=dict)


def load_entry(request: CompileRequest) -> Entry:
    """Raises `Problem` if the request does not name one function and one signature that fits it."""
    main = load_main(request)
    name, function = choose_function(main, request.kernel)
    span = Span(function.source, heading(function.node))
    main.program.entry_name = name.rpartition(".")[2]
    if isinstance(function.scope, FunctionScope) and function.scope.position is not None:
        main.program.compiled_at = function.scope.home, function.scope.position
    try:
        parse_options({key: value for key, value in function.options.items() if key not in request.options})
    except Problem as problem:
        decorators = getattr(function.node, "decorator_list", None)
        problem.span = Span(function.source, decorators[0]) if decorators else span
        raise
    merged = {**function.options, **request.options}
    options = parse_options(merged)
    try:
        with without_warnings():
            signature = choose_signature(request, main, name, function)
            operands = operand_types(request, main, function)
        check_signature(function, signature, options)
    except UnknownValue as unknown:
        raise Problem(
            Code.BAD_SIGNATURE, f"the signature cannot be read: {unknown.message}", "write a simpler one"
        ) from None
    except Problem as problem:
        problem.span = problem.span or span
        raise
    if request.options:
        function = dataclasses.replace(function, options=merged)
    return Entry(function, signature, options, span, operands)
