"""What a module's `import` statements bind."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

from ptxd_compiler.errors import Code, Problem, did_you_mean
from ptxd_compiler.frontend.attributes import static_attribute
from ptxd_compiler.frontend.bindings.steps import Step
from ptxd_compiler.frontend.evaluation.failures import AbsentImport, UnknownValue
from ptxd_compiler.frontend.libraries import library_member, star_names
from ptxd_compiler.frontend.values import External, Namespace

if TYPE_CHECKING:
    from ptxd_compiler.frontend.bindings.scope import ModuleScope


class Importer:
    """Follows the imports of the module `home`."""

    def __init__(self, home: ModuleScope) -> None:
        self.home = home
        self.program = home.program
        self.outline = home.outline
        # The lookups in progress, so that a cycle of `import *` ends.
        self._starring: set[tuple[Step, str]] = set()

    def module(self, node: Any) -> object:
        """The module that a `from` statement names."""
        parts = self.home.package.split(".") if self.home.package else []
        base = parts[: max(len(parts) - node.level + 1, 0)] if node.level else []
        return self._find(".".join([*base, *([node.module] if node.module else [])]))

    def _find(self, dotted: str) -> object:
        found = self.program.find(dotted)
        # A script finds the modules beside it by their short names.
        if found is None and self.home.package:
            found = self.program.find(f"{self.home.package}.{dotted}")
        if found is None:
            nearest = did_you_mean(dotted, self.program.sources)
            hint = (
                nearest or "pass its source in `modules`, or the values that the kernel reads in `constants`"
            )
            raise Problem(
                Code.MISSING_MODULE, f"the kernel needs the module `{dotted}`, which ptxd does not have", hint
            )
        return found

    def value(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> object:
        if isinstance(node, ast.Import):
            root = alias.name.partition(".")[0]
            return self._find(alias.name if alias.asname or self.program.find(root) is None else root)
        module = self.module(node)
        if scope := self._scope_of(module):
            # In a package's own `__init__`, `from . import x` must not find the `x` that it is binding.
            inner = self.program.find(f"{scope.name}.{alias.name}".lstrip("."))
            if inner is not None and (scope is self.home or not scope.outline.binders(alias.name)):
                return inner
            scope.importer._check_complete_for(self.home, alias.name)
        try:
            return static_attribute(module, alias.name)
        except AttributeError:
            known = module.scope.names() if isinstance(module, Namespace) else ()
            hint = (
                did_you_mean(alias.name, known) or "pass its source in `modules`, or its value in `constants`"
            )
            message = f"`{alias.name}` cannot be imported from `{'.' * node.level}{node.module or ''}`"
            is_whole = isinstance(module, Namespace) and module.name in self.program.sources
            raise (AbsentImport if is_whole else Problem)(Code.MISSING_MODULE, message, hint) from None

    def _check_complete_for(self, importer: ModuleScope, name: str) -> None:
        """In a cycle of imports, the importer sees this module half run, and perhaps an earlier value."""
        binders = self.outline.explicit_binders(name)
        if len(binders) < 2 or self.home.is_overridden(name):
            return
        short_name = importer.name.rpartition(".")[2]
        for step in self.outline.steps[binders[0].position : binders[-1].position]:
            if step.is_import and self.outline.may_mention(step.node, [short_name]):
                reason = "the modules import each other, and this line rebinds it"
                raise UnknownValue(reason, self.outline.span(binders[-1].node))

    def starred(self, step: Step, name: str) -> object:
        """What `from module import *` binds to a name. Raises `KeyError` if it leaves the name alone."""
        if failure := self.home.timeline.outcome(step).failure:
            earlier = [each for each in self.outline.explicit_binders(name) if each.position < step.position]
            # A file of settings replaces constants. A library hardly replaces an import or a definition.
            if earlier and isinstance(earlier[-1].node, ast.Assign | ast.AnnAssign):
                return failure
            raise KeyError(name)
        module = self.module(step.node)
        if isinstance(module, External) and name in (star_names(module) or ()) and not name.startswith("_"):
            return library_member(module, name)
        if not isinstance(module, Namespace) or (step, name) in self._starring:
            raise KeyError(name)
        self._starring.add((step, name))
        try:
            return self._public(module, name)
        except Problem as problem:
            return problem
        finally:
            self._starring.discard((step, name))

    def _public(self, module: Namespace, name: str) -> object:
        if not (scope := self._scope_of(module)):
            return module.scope.lookup(name)
        if not (scope.outline.binders(name) or scope.is_overridden(name) or scope.outline.binders("__all__")):
            raise KeyError(name)
        listed = scope.lookup("__all__") if "__all__" in scope.outline.bound() else None
        if name not in listed if isinstance(listed, list | tuple) else name.startswith("_"):
            raise KeyError(name)
        value = scope.lookup(name)
        if isinstance(value, External) and value.name == f"builtins.{name}":
            raise KeyError(name)
        return value

    def _scope_of(self, module: object) -> ModuleScope | None:
        scope = module.scope if isinstance(module, Namespace) else None
        return scope if isinstance(scope, type(self.home)) else None

    def guessed(self, name: str, position: int) -> object:
        """The value of a name that only an `import *` of unknown contents can have bound."""
        for step in self.outline.binders("*"):
            if step.position < position and self.home.timeline.branches.may_run(step):
                if failure := self.home.timeline.outcome(step).failure:
                    return failure
                library = self.module(step.node)
                # ptxd has no list of what these define, but the name can come from nowhere else.
                if (
                    isinstance(library, External)
                    and star_names(library) is None
                    and library.name.startswith("cuda.")
                ):
                    return library_member(library, name)
        raise KeyError(name)
