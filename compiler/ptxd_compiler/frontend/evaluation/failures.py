"""Why a value cannot be known."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.source import Span


class UnknownValue(Problem):
    """A value that only running the program would give. The message is the reason, as a clause."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(Code.UNRESOLVED_CONSTANT, reason, "pass the value in `constants`", span)

    def about(self, name: str) -> Problem:
        """The error for a kernel that reads `name`, spelt as `constants` would spell it."""
        message = f"the value of `{name}` is not known without running the program: {self.message}"
        hint = f'pass it in `constants`, as in {{"{name}": ...}}, or make it an argument of the kernel'
        return Problem(self.code, message, hint, self.span)


class AbsentImport(Problem):
    """An import that certainly raises `ImportError`."""


class Restart(BaseException):
    """Abandons an evaluation so that it can start again in another way; no handler of errors may catch it."""


def not_evaluated(what: str) -> UnknownValue:
    return UnknownValue(f"ptxd does not evaluate {what}")


@contextmanager
def without_warnings() -> Iterator[None]:
    """What Python or NumPy only warns about, such as an overflow, is no failure of an evaluation."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield
