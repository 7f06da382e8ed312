"""`jit` and its relatives: Python on the host, and compiled where a kernel calls them."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from types import MethodType
from typing import Any, TypeVar

import numpy as np

from ptxd._constants import read_signature
from ptxd._host.signatures import converted
from ptxd.types import Signature

_T = TypeVar("_T")

# All else that the CPU's decorators take, such as `nogil` or `parallel`, means nothing in a kernel.
_KERNEL_OPTIONS = ("inline", "forceinline", "fastmath")


def kernel_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a CPU decorator's options that hold when a kernel calls the function."""
    return {name: options[name] for name in _KERNEL_OPTIONS if options.get(name) is not None}


class Wrapper:
    """A decorated function, which keeps its name and its docstring."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Any) -> None:
        self.py_func = getattr(function, "py_func", function)
        if not inspect.isfunction(self.py_func):
            raise TypeError(f"only a function written in Python can be decorated, not {function!r:.60}")
        functools.update_wrapper(self, self.py_func)  # type: ignore[arg-type]

    def __reduce__(self) -> str:
        # By name, as a function is, so that `multiprocessing` can send it.
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.__qualname__}>"


class HostFunction(Wrapper):
    """What `jit` and `njit` return."""

    def __init__(self, function: Any, signatures: Any, options: Mapping[str, Any]) -> None:
        super().__init__(function)
        if not isinstance(signatures, list):
            signatures = [] if signatures is None else [signatures]
        self.targetoptions = dict(options)
        # Numba lists here what it has compiled for the host, which is nothing.
        self.signatures: list[Any] = []
        self.nopython_signatures: list[Any] = []
        self._ptxd_function_ = (self.py_func, "cpu", kernel_options(options), tuple(signatures), None)
        self._only_signature: Signature | None = None
        if len(signatures) == 1:
            # It may name types that only Numba's CPU compiler has.
            with contextlib.suppress(TypeError):
                self._only_signature = read_signature(signatures[0])

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        if (stated := self._only_signature) is None:
            return self.py_func(*args, **keywords)
        if len(args) == len(stated.args):
            # NumPy's scalars stay, since a Python integer in their place would never wrap.
            args = tuple(
                each if isinstance(each, np.generic) else converted(each, type)
                for each, type in zip(args, stated.args, strict=True)
            )
        return converted(self.py_func(*args, **keywords), stated.return_type)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Mark a function that both the host and kernels call. On the host it runs as plain Python."""
    if options.get("target", "cpu") != "cpu":
        raise TypeError("`jit` has no other target than the CPU; use `cuda.jit` for a kernel")
    if inspect.isfunction(signature_or_function) or isinstance(signature_or_function, Wrapper):
        return HostFunction(signature_or_function, None, options)
    return lambda function: HostFunction(function, signature_or_function, options)


def njit(signature_or_function: Any = None, **options: Any) -> Any:
    """The same as `jit`."""
    return jit(signature_or_function, **options)


def register_jitable(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Return the function as it is: kernels can call plain functions."""
    return function if function is not None else lambda later: later


def is_jitted(function: object) -> bool:
    """Whether `jit` or `njit` made this."""
    return isinstance(function, HostFunction)


def jitclass(cls_or_spec: Any = None, spec: Any = None) -> Any:
    """Return the class as it is, for the host alone. The types of its fields are not checked."""
    return cls_or_spec if isinstance(cls_or_spec, type) else lambda cls: cls


def objmode(**result_types: Any) -> contextlib.AbstractContextManager[None]:
    """Do nothing: the function around the block is plain Python already."""
    return contextlib.nullcontext()


def prange(*bounds: int) -> range:
    """The same as `range`, on the host and in a kernel."""
    return range(*bounds)


def pndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """The same as `numpy.ndindex`."""
    return np.ndindex(*shape)


def literal_unroll(container: _T) -> _T:
    """Return the tuple, for a loop to run over."""
    return container


def literally(value: _T) -> _T:
    """Return the value. Kernels know which values are constants without being told."""
    return value
