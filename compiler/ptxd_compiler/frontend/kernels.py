"""Finds the kernels of a module, and the one that a request means."""

import ast
from collections.abc import Iterator

from ptxd_compiler.errors import Code, Problem, did_you_mean
from ptxd_compiler.frontend.attributes import static_attribute
from ptxd_compiler.frontend.bindings.scope import ModuleScope
from ptxd_compiler.frontend.bindings.steps import Step
from ptxd_compiler.frontend.syntax import dotted_name, unwrap_calls
from ptxd_compiler.frontend.values import Namespace, PyFunction

UFUNC_KINDS = ("vectorize", "guvectorize", "reduce")
_MAX_LISTED = 20


def is_kernel(function: PyFunction) -> bool:
    if function.kind == "cuda":
        return function.options.get("device") in (None, False)
    return function.kind in UFUNC_KINDS


def choose_function(main: ModuleScope, name: str | None) -> tuple[str, PyFunction]:
    """The function of this name, or the module's only kernel, with the name that it goes by."""
    if name is not None:
        return name, _named(main, name)
    functions, problems = module_functions(main)
    kernels = {name: each for name, each in functions.items() if is_kernel(each)}
    # A definition that cannot be evaluated may be the kernel that the user means.
    if problems and not kernels:
        raise next(iter(problems.values()))
    kernels = {name: each for name, each in kernels.items() if each.kind == "cuda"} or kernels
    decorated = {name: each for name, each in functions.items() if each.kind != "plain"}
    choices = kernels or decorated or functions
    if not choices:
        hint = "define one, with `@cuda.jit` above its `def`"
        raise Problem(Code.NO_SUCH_KERNEL, "the source has no kernel", hint)
    if len(choices) + len(problems) > 1:
        names = [*choices, *problems]
        what = "kernels" if kernels else "functions and no kernel"
        raise Problem(
            Code.NO_SUCH_KERNEL,
            f"the source has {len(names)} {what}",
            f"pass one as `kernel`: {_list(names)}",
        )
    return next(iter(choices.items()))


def module_functions(main: ModuleScope) -> tuple[dict[str, PyFunction], dict[str, Problem]]:
    """The functions that a module defines, and why each of its other `jit` definitions cannot be known."""
    functions: dict[str, PyFunction] = {}
    problems: dict[str, Problem] = {}
    for name, is_jitted in dict(_candidates(main)).items():
        try:
            value = main.lookup(name)
        except KeyError:
            continue
        except Problem as problem:
            # Without a place, it is not a failure but a decorator that has no function yet.
            if is_jitted and (problem.span or problem.code is not Code.UNSUPPORTED_FEATURE):
                problems[name] = problem
            continue
        if isinstance(value, PyFunction) and value not in functions.values():
            functions[name] = value
    return functions, problems


def _candidates(main: ModuleScope) -> Iterator[tuple[str, bool]]:
    for step in main.outline.steps:
        if isinstance(step.node, ast.FunctionDef):
            yield step.node.name, any(_is_jit(main, each) for each in step.node.decorator_list)
        elif isinstance(step.node, ast.Assign | ast.AnnAssign) and _may_make_function(main, step):
            yield from ((name, _is_jit(main, step.node.value)) for name in step.binds if name.isidentifier())
    yield from ((name, True) for name in main.program.constants.function_keys() if "." not in name)


def _is_jit(main: ModuleScope, node: ast.expr | None) -> bool:
    """Whether this looks like a kernel's decorator."""
    if node is None:
        return False
    callee, keywords = unwrap_calls(node)
    name = main.outline.origin(callee) or dotted_name(callee) or ""
    return name.endswith(("cuda.jit", "vectorize")) and not any(each.arg == "device" for each in keywords)


def _may_make_function(main: ModuleScope, step: Step) -> bool:
    """Whether to evaluate an assignment in search of a kernel. Host data must stay unevaluated."""
    node = getattr(step.node, "value", None)
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.Lambda)
    node, _ = unwrap_calls(node)
    callee = dotted_name(node) or ""
    if callee.endswith(("jit", "vectorize", "reduce")):
        return True
    for binder in main.outline.binders(callee.partition(".")[0]):
        if isinstance(binder.node, ast.FunctionDef):
            inner = (ast.FunctionDef, ast.Lambda)
            has_inner = any(isinstance(x, inner) for each in binder.node.body for x in ast.walk(each))
            if has_inner or main.outline.may_mention(binder.node, ["jit"]):
                return True
        elif binder.is_import:
            origin = main.outline.origin(node) or ""
            if origin.endswith("jit") or (main.program.sources and not origin.startswith(("numpy", "numba"))):
                return True
        elif main.outline.may_mention(binder.node, ["jit"]):
            return True
    return False


def _named(main: ModuleScope, dotted: str) -> PyFunction:
    first, *path = dotted.split(".")
    holder: object = main.namespace
    try:
        value = static_attribute(holder, first)
    except AttributeError:
        value = main.program.find(first) if path else None
    name = first
    for name in path if value is not None else ():
        try:
            holder, value = value, static_attribute(value, name)
        except AttributeError:
            holder, value = value, None
            break
    if isinstance(value, PyFunction):
        return value
    scope = holder.scope if isinstance(holder, Namespace) else None
    functions = module_functions(scope)[0] if isinstance(scope, ModuleScope) else {}
    kernels = [each for each, function in functions.items() if is_kernel(function)]
    listed = f"the {'kernels' if kernels else 'functions'} are {_list(kernels or list(functions))}"
    hints = [did_you_mean(name, functions or (scope.names() if scope else ())), listed if functions else None]
    hint = " ".join(filter(None, hints)) or "define it at the top level of the source, with `@cuda.jit`"
    what = f"there is no kernel `{dotted:.80}`" if value is None else f"`{dotted:.80}` is not a function"
    raise Problem(Code.NO_SUCH_KERNEL, what, hint)


def _list(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:_MAX_LISTED]) + (
        ", ..." if len(names) > _MAX_LISTED else ""
    )
