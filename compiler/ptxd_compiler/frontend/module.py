"""Loads a request's own module, and the files of the compiler's library."""

from __future__ import annotations

import functools
import importlib.resources
import re

from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.bindings.scope import ModuleScope
from ptxd_compiler.frontend.parsing import make_source
from ptxd_compiler.frontend.program import Program
from ptxd_compiler.frontend.signatures import to_signature
from ptxd_compiler.frontend.values import External, Scope
from ptxd_compiler.request import CompileRequest
from ptxd_compiler.source import Source

_DEFAULT_FILENAME = "<source>"
_LIBRARY = "ptxd_compiler.library"
_FILE_NAME = re.compile(r"[\w./\\~@-]{1,250}\.py")


def load_main(request: CompileRequest) -> ModuleScope:
    """The request's own module. Nothing in it is evaluated yet."""
    if _FILE_NAME.fullmatch(request.source):
        hint = "send its text: `-F source=@FILE` with curl, or `Path(FILE).read_text()` from Python"
        raise Problem(Code.NO_SUCH_KERNEL, "the source is only the name of a file", hint)
    source = make_source(request.filename or _DEFAULT_FILENAME, request.source)
    main = Program(request.modules, request.constants).add_main(source, request.module)
    main.program.constants.read_signature = lambda text: to_signature(main.interpreter(), text)
    return main


class _Library(Program):
    """The program of one library file, whose imports reach its siblings."""

    def find(self, dotted: str) -> object | None:
        if dotted == f"{_LIBRARY}.primitives":
            return External("primitives")
        package, _, name = dotted.rpartition(".")
        if package == _LIBRARY:
            return _library_module(name).namespace if _library_file(name).is_file() else None
        return self._load(dotted).namespace if dotted == _LIBRARY else super().find(dotted)


def _library_file(name: str) -> importlib.resources.abc.Traversable:
    return importlib.resources.files("ptxd_compiler") / "library" / f"{name}.py"


@functools.cache
def _library_module(name: str) -> ModuleScope:
    source = Source(
        f"ptxd_compiler/library/{name}.py", _library_file(name).read_text("utf-8"), is_library=True
    )
    return ModuleScope(_Library({}, {}), f"{_LIBRARY}.{name}", source, _LIBRARY)


def library_scope(name: str) -> Scope:
    """The names that the kernel-language file `library/<name>.py` defines."""
    return _library_module(name)
