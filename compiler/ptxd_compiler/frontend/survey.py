"""Lists a module's kernels with the signatures that they declare, and compiles none."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ptxd import types
from ptxd.types import Signature
from ptxd.types._tagged import type_to_json
from ptxd_compiler.errors import Problem
from ptxd_compiler.findings import FoundKernel, Place, Survey
from ptxd_compiler.frontend.bindings.outline import Outline
from ptxd_compiler.frontend.bindings.scope import ModuleScope
from ptxd_compiler.frontend.entry_signature import (
    count_required_arguments,
    listed_signatures,
    signature_table,
)
from ptxd_compiler.frontend.evaluation.failures import without_warnings
from ptxd_compiler.frontend.kernels import choose_function, is_kernel, module_functions
from ptxd_compiler.frontend.module import load_main
from ptxd_compiler.frontend.syntax import dotted_name, unwrap_calls
from ptxd_compiler.frontend.values import PyFunction
from ptxd_compiler.request import CompileRequest

_UFUNC_DECORATORS = ("vectorize", "guvectorize")
_UNREACHABLE = "it exists only while the program runs"


def survey(request: CompileRequest) -> Survey:
    """Every kernel, or the one that the request names. Raises `Problem` if the module does not parse."""
    main = load_main(request)
    with without_warnings():
        found = _all(main) if request.kernel is None else [_named(main, request.kernel)]
    return Survey(kernels=tuple(found))


def _all(main: ModuleScope) -> list[FoundKernel]:
    functions, problems = module_functions(main)
    found = {
        name: _described(main, name, each)
        for name, each in functions.items()
        if is_kernel(each) and not _is_host_ufunc(main, name, each)
    }
    for name, problem in problems.items():
        if not any(_only_for_host(step.node) for step in main.outline.binders(name)):
            found[name] = _failed(main, name, problem)
    for name in _only_listed(main, {*found, *functions}):
        found[name] = _named(main, name)
    found |= {each.kernel: each for each in _behind_own_decorators(main) if each.kernel not in found}
    # A kernel that went unlisted would pass a gate unseen, so the text is searched too.
    seen = {each.node for each in functions.values() if each.kind != "plain"}
    for name, node in _marked_as_kernels(main.outline):
        place = Place(file=main.source.filename, line=node.lineno)
        if node in seen or name in problems or any(each.definition == place for each in found.values()):
            continue
        if name not in found:
            found[name] = FoundKernel(kernel=name, line=node.lineno, definition=place, reason=_UNREACHABLE)
    return sorted(found.values(), key=lambda each: each.line or 0)


def _behind_own_decorators(main: ModuleScope) -> Iterator[FoundKernel]:
    """Functions that a decorator of the user's may make kernels, where that cannot be evaluated."""
    for node in (each.node for each in main.outline.steps if isinstance(each.node, ast.FunctionDef)):
        if any(_may_wrap_jit(main, each) for each in node.decorator_list):
            try:
                main.lookup(node.name)
            except KeyError:
                continue
            except Problem as problem:
                place = Place(file=main.source.filename, line=node.lineno)
                reason = f"its decorator cannot be evaluated: {problem.message}"
                yield FoundKernel(kernel=node.name, line=node.lineno, definition=place, reason=reason)


def _may_wrap_jit(main: ModuleScope, node: ast.expr) -> bool:
    node, _ = unwrap_calls(node)
    if (origin := main.outline.origin(node)) is None:
        binders = main.outline.binders((dotted_name(node) or "").partition(".")[0])
        return any(main.outline.may_mention(each.node, ["cuda"]) for each in binders)
    parts = set(origin.split("."))
    return any("cuda" in text for name, text in main.program.sources.items() if parts & set(name.split(".")))


def _named(main: ModuleScope, name: str) -> FoundKernel:
    try:
        return _described(main, *choose_function(main, name))
    except Problem as problem:
        return _failed(main, name, problem)


def _described(main: ModuleScope, name: str, function: PyFunction) -> FoundKernel:
    place = Place(file=function.source.filename, line=function.node.lineno)
    found = FoundKernel(kernel=name, line=_line(main, name), definition=place)
    try:
        signatures = function.signatures or listed_signatures(main, name)
    except Problem as problem:
        return _failed(main, name, problem)
    if not signatures and not count_required_arguments(function):
        signatures = (Signature(None, ()),)
    if signatures:
        return replace(found, signatures=tuple(map(_spelt, dict.fromkeys(signatures))))
    try:
        signature_table(main)
    except Problem:
        return replace(found, reason="it has no signature, and `SIGNATURES` cannot be evaluated")
    return replace(found, reason="it has no signature")


def _failed(main: ModuleScope, name: str, problem: Problem) -> FoundKernel:
    binders = main.outline.binders(name) or main.outline.binders("SIGNATURES")
    place = main.outline.span(binders[-1].node) if binders else None
    return FoundKernel(kernel=name, line=_line(main, name), diagnostics=(problem.diagnostic(place),))


def _line(main: ModuleScope, name: str) -> int | None:
    binders = main.outline.explicit_binders(name)
    return binders[-1].node.lineno if binders else None


def _spelt(signature: Signature) -> str | list[Any]:
    """Only text can state a result, and only the tagged form can state a record."""
    if signature.return_type in (None, types.void):
        return [type_to_json(each) for each in signature.args]
    return str(signature)


def _only_listed(main: ModuleScope, known: set[str]) -> Iterator[str]:
    """The further names in `SIGNATURES`: imported kernels, aliases, and mistakes."""
    try:
        table = signature_table(main)
    except Problem:
        return
    for name in table:
        try:
            if isinstance(name, str) and name not in known and listed_signatures(main, name):
                yield name
        except Problem:
            # A dict of this name may be about something else, such as file formats.
            continue


def _is_host_ufunc(main: ModuleScope, name: str, function: PyFunction) -> bool:
    statements = [function.node, *(step.node for step in main.outline.binders(name))]
    return function.kind in _UFUNC_DECORATORS and any(map(_only_for_host, statements))


def _only_for_host(statement: ast.AST) -> bool:
    """Whether it makes a ufunc whose `target` is plainly not `cuda`. Such a function is no kernel."""
    nodes = getattr(statement, "decorator_list", None) or [getattr(statement, "value", None)]
    for callee, keywords in (unwrap_calls(each) for each in nodes if each is not None):
        if (dotted_name(callee) or "").rpartition(".")[2] in _UFUNC_DECORATORS:
            targets = [each.value for each in keywords if each.arg in ("target", None)]
            return all(isinstance(each, ast.Constant) and each.value != "cuda" for each in targets)
    return False


def _marked_as_kernels(outline: Outline) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Each `def`, however deep, to which a kernel's decorator is applied, with `@` or by a call."""
    called_on = {
        node.args[0].id
        for node in ast.walk(outline.tree)
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Name)
        if _makes_kernel(outline, node)
    }
    for name, node in _definitions(outline.tree, ""):
        is_marked = node.name in called_on or any(_makes_kernel(outline, x) for x in node.decorator_list)
        if is_marked and not _only_for_host(node):
            yield name, node


def _definitions(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef):
            yield prefix + child.name, child
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _definitions(child, f"{prefix}{child.name}.<locals>.")
        elif isinstance(child, ast.ClassDef):
            yield from _definitions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, prefix)


def _makes_kernel(outline: Outline, node: ast.expr) -> bool:
    callee, given = unwrap_calls(node)
    keywords = {each.arg: each.value for each in given}
    name = outline.origin(callee) or dotted_name(callee) or ""
    if name.endswith(_UFUNC_DECORATORS):
        return "target" in keywords and getattr(keywords["target"], "value", "cuda") == "cuda"
    is_device = getattr(keywords.get("device"), "value", False) is True
    return name.endswith(("cuda.jit", "cuda.reduce", "cuda.Reduce")) and not is_device
