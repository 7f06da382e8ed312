"""`cuda.jit`."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, overload

from ptxd import types
from ptxd._constants import as_decorated, read_signature, remember_source
from ptxd.cuda._options import with_defaults
from ptxd.cuda._refusals import REASONS
from ptxd.cuda.dispatcher import CUDADispatcher

__all__ = ["jit"]

_Signatures = str | types.Signature | tuple[Any, ...] | list[Any] | None


@overload
def jit(
    func_or_sig: _Signatures = None,
    device: bool = ...,
    inline: str | bool = ...,
    forceinline: bool = ...,
    link: Sequence[Any] = ...,
    debug: bool | None = ...,
    opt: bool | None = ...,
    lineinfo: bool = ...,
    cache: bool = ...,
    launch_bounds: Any = ...,
    lto: bool | None = ...,
    shared_memory_carveout: str | int | None = ...,
    *,
    fastmath: Any = ...,
    max_registers: int | None = ...,
    boundscheck: bool | None = ...,
    literals: Any = ...,
    **kws: Any,
) -> Callable[[Any], CUDADispatcher]: ...
@overload
def jit(func_or_sig: Callable[..., Any], *args: Any, **options: Any) -> CUDADispatcher: ...
def jit(
    func_or_sig: Any = None,
    device: bool = False,
    inline: str | bool = "never",
    forceinline: bool = False,
    link: Sequence[Any] = (),
    debug: bool | None = None,
    opt: bool | None = None,
    lineinfo: bool = False,
    cache: bool = False,
    launch_bounds: Any = None,
    lto: bool | None = None,
    shared_memory_carveout: str | int | None = None,
    **kws: Any,
) -> Any:
    """Make a kernel, or with `device=True` a function for kernels to call.

    With a signature, or a list of them, it is compiled at once and takes no others. With none, each launch
    with new argument types compiles it.

    More options: `fastmath`, `max_registers`, `boundscheck` and `literals`. `cache`, `lto` and
    `shared_memory_carveout` change nothing.
    """
    if link:
        raise NotImplementedError(f"ptxd does not support `link=`: {REASONS['LinkableCode']}")
    calls = {"device": device, "inline": inline, "forceinline": forceinline}
    code = {"debug": debug, "opt": opt, "lineinfo": lineinfo, "launch_bounds": launch_bounds}
    options = with_defaults(calls | code | kws)
    if as_decorated(func_or_sig) is not None:
        return CUDADispatcher(_python_function(func_or_sig), options)
    if callable(func_or_sig) and not hasattr(func_or_sig, "return_type"):
        raise TypeError(
            f"`cuda.jit` takes a function written in Python or a signature, not {func_or_sig!r:.60}"
        )

    def decorate(function: Any) -> CUDADispatcher:
        dispatcher = CUDADispatcher(_python_function(function), options)
        if func_or_sig is None or func_or_sig == []:
            return dispatcher
        is_several = isinstance(func_or_sig, list)
        names = dispatcher.py_func.__globals__
        signatures = [read_signature(each, names) for each in (func_or_sig if is_several else [func_or_sig])]
        return dispatcher._declare(signatures, is_single=not is_several)

    return decorate


def _python_function(given: Any) -> FunctionType:
    decorated = as_decorated(given)
    if decorated is None or not isinstance(function := decorated.py_func, FunctionType):
        raise TypeError(f"`cuda.jit` takes a function written in Python, not {given!r:.60}")
    remember_source(function)
    return function
