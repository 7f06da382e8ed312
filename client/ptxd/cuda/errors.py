"""`ptxd.errors`, under the path that numba-cuda also gives it."""

from ptxd import errors as _errors
from ptxd.errors import *  # noqa: F403

KernelRuntimeError = _errors.KernelError
"""Numba's name for `KernelError`."""
