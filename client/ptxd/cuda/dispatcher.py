"""What `cuda.jit` returns: it compiles a function for each set of argument types, and launches it."""

import functools
import inspect
import operator
import threading
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple, NoReturn, Self, TextIO

from ptxd import _context, _recording, types
from ptxd._constants import Decorated, exception_class, freeze, read_signature
from ptxd.cuda import _argument_types as arguments
from ptxd.cuda._arrays import DeviceNDArray
from ptxd.cuda._overloads import BySignature, DeviceOverload, KernelOverload, fields_for
from ptxd.cuda._staging import Staging
from ptxd.cuda._streams import check_stream
from ptxd.errors import KernelError

__all__ = ["CUDADispatcher"]

_Dim3 = tuple[int, int, int]
_FORALL_THREADS = 256
_SHARED_COMES_FOURTH = "shared memory comes fourth, as in `kernel[blocks, threads, 0, nbytes]`"


class _Choice(NamedTuple):
    """What one combination of argument fingerprints launches."""

    overload: KernelOverload
    needs_staging: bool


class CUDADispatcher:
    """A kernel or a device function. Launch a kernel with `kernel[blocks, threads](arguments)`."""

    __name__: str
    __qualname__: str

    def __init__(self, py_func: FunctionType, targetoptions: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, py_func, updated=())
        self.py_func = py_func
        """The function as it was written, for the host to call."""
        self.targetoptions = dict(targetoptions)
        """The options of its decorator."""
        self.overloads: BySignature[Any] = BySignature()
        """What has been compiled, by argument types."""
        self.specializations: BySignature[CUDADispatcher] = BySignature()
        """What `specialize` has made, by argument types."""
        self._ptxd_function_ = Decorated(py_func, "cuda", self.targetoptions)
        _recording.note_origin(py_func)
        self._star_name = inspect.getargs(py_func.__code__).varargs
        self._can_compile = True
        self._specialized = False
        self._waits = bool(targetoptions.get("debug"))
        self._choices: dict[tuple[object, ...], _Choice] = {}
        self._lock = threading.RLock()

    def _declare(self, signatures: Sequence[types.Signature], is_single: bool) -> Self:
        """Compile these signatures now, and no others later."""
        self._ptxd_function_ = Decorated(freeze(self.py_func), "cuda", self.targetoptions, tuple(signatures))
        for each in signatures:
            self.compile(each)
        self._can_compile, self._specialized = False, is_single
        return self

    def __repr__(self) -> str:
        return f"CUDADispatcher({self.py_func!r})"

    def __reduce__(self) -> str:
        # By name, as a function is, so that a kernel can be handed to a child process.
        return self.__qualname__

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if self.targetoptions.get("device"):
            advice = f"call it from a kernel, or call `{self.__name__}.py_func` on the host"
            raise ValueError(f"`{self.__name__}` is a device function; {advice}")
        advice = f"write `{self.__name__}[blocks, threads](…)`"
        raise ValueError(f"the kernel `{self.__name__}` has no launch configuration; {advice}")

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        if type(configuration) is tuple and len(configuration) == 2:
            grid, block = configuration
            if type(grid) is int and type(block) is int:
                return functools.partial(self._launch, (grid, 1, 1), (block, 1, 1), 0)
            return functools.partial(self._launch, _dim3(grid, "griddim"), _dim3(block, "blockdim"), 0)
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise ValueError("a launch takes [griddim, blockdim], and then maybe a stream and shared bytes")
        return self.configure(*configuration)

    # Without this, `__getitem__` would make a kernel look like a sequence.
    __iter__ = None

    def configure(
        self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """The same as `kernel[griddim, blockdim, stream, sharedmem]`."""
        check_stream(stream, _SHARED_COMES_FOURTH)
        grid, block = _dim3(griddim, "griddim"), _dim3(blockdim, "blockdim")
        return functools.partial(self._launch, grid, block, operator.index(sharedmem or 0))

    def call(
        self, args: Sequence[Any], griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0
    ) -> None:
        """The same as `kernel[griddim, blockdim, stream, sharedmem](*args)`."""
        self.configure(griddim, blockdim, stream, sharedmem)(*args)

    def forall(self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0) -> Callable[..., None]:
        """A 1-d launch of at least `ntasks` threads, in blocks of `tpb`. The kernel must check its index."""
        if ntasks < 0:
            raise ValueError(f"`forall` cannot have a negative task count, such as {ntasks}")

        def launch(*args: Any) -> None:
            if ntasks:
                kernel = self if self._can_compile or self._specialized else self.specialize(*args)
                most = kernel._choose(args).overload._kernel.reply["resources"]["max_threads_per_block"]
                threads = tpb or min(_FORALL_THREADS, most)
                kernel[(ntasks + threads - 1) // threads, threads, stream, sharedmem](*args)

        return launch

    def _launch(self, grid: _Dim3, block: _Dim3, shared_bytes: int, /, *args: Any, **keywords: Any) -> None:
        if keywords:
            raise TypeError(f"a launch of `{self.__name__}` takes its arguments by position only")
        overload, needs_staging = self._choose(args)
        context = _context.current()
        try:
            if needs_staging:
                staging = Staging(context, *self._packed(args, overload), overload._written)
                context.launch(
                    overload._kernel, staging.arguments, grid, block, shared_bytes, wait=self._waits
                )
                staging.copy_back()
            else:
                ready = [each._view if type(each) is DeviceNDArray else each for each in args]
                context.launch(overload._kernel, ready, grid, block, shared_bytes, wait=self._waits)
        except KernelError as error:
            cls = exception_class(self, error.problem["exception"]) if error._is_awaited else None
            if cls is None:
                raise
            # Not by a call, since the class may want other arguments than a message.
            raise cls.__new__(cls, str(error)) from None

    def _packed(
        self, args: tuple[Any, ...], overload: KernelOverload
    ) -> tuple[tuple[Any, ...], tuple[types.Type, ...]]:
        """The arguments and their types. The compiled kernel takes its `*args` as one tuple."""
        wanted = overload.argument_types
        if self._star_name not in overload._names:
            return args, wanted
        at = overload._names.index(self._star_name)
        return (*args[:at], args[at:]), (*wanted[:at], types.Tuple(wanted[at:]))

    def _choose(self, args: tuple[Any, ...]) -> _Choice:
        key = tuple(map(arguments.fingerprint, args))
        choice = self._choices.get(key)
        if choice is None:
            if self.targetoptions.get("device"):
                raise RuntimeError(f"`{self.__name__}` is a device function, so it cannot be launched")
            with self._lock:
                overload = self._compile_for(args) if self._can_compile else self._best_overload(args)
                is_ready = self._star_name is None and all(map(arguments.is_ready, args))
                choice = self._choices[key] = _Choice(overload, not is_ready)
        return choice

    def _compile_for(self, args: tuple[Any, ...]) -> Any:
        try:
            inspect.signature(self.py_func, follow_wrapped=False).bind(*args)
        except TypeError as error:
            raise TypeError(f"the kernel `{self.__name__}` cannot take these arguments: {error}") from None
        return self.compile(tuple(map(arguments.argument_type, args)))

    def _best_overload(self, args: tuple[Any, ...]) -> Any:
        costs = {each: arguments.cost(args, each) for each in self.overloads}
        least = min(costs.values())
        best = [each for each, cost in costs.items() if cost == least]
        if arguments.Conversion.IMPOSSIBLE in least:
            self._refuse("No matching definition", args, self.signatures)
        if len(best) > 1 and arguments.Conversion.UNSAFE in least:
            self._refuse("Ambiguous overloading", args, best)
        return self.overloads[best[0]]

    def _refuse(
        self, problem: str, args: tuple[Any, ...], candidates: list[tuple[types.Type, ...]]
    ) -> NoReturn:
        given = tuple(map(arguments.argument_type, args))
        taken = " or ".join(map(str, candidates))
        raise TypeError(f"{problem} of `{self.__name__}` for the argument types {given}; it takes {taken}")

    def compile(self, sig: Any) -> Any:
        """The overload for a signature, compiled now unless it has been."""
        signature = read_signature(sig, self.py_func.__globals__)
        is_device = self.targetoptions.get("device")
        if not is_device and signature.return_type not in (None, types.void):
            advice = "add `device=True` if it is a device function"
            raise TypeError(f"a kernel must have a void return type, not {signature.return_type}; {advice}")
        with self._lock:
            if signature.args not in self.overloads:
                if not self._can_compile:
                    raise RuntimeError(
                        f"Compilation disabled: `{self.__name__}` takes only {self.signatures}"
                    )
                fields = fields_for(self, signature, self.targetoptions)
                overload = (DeviceOverload if is_device else KernelOverload)(fields, signature.args)
                self.overloads[signature.args] = overload
                if not is_device:
                    _recording.note(self, fields)
            return self.overloads[signature.args]

    def get_overload(self, sig: Any) -> Any:
        """The overload for a signature that has been compiled."""
        args = read_signature(sig, self.py_func.__globals__).args
        if args not in self.overloads:
            raise KeyError(f"`{self.__name__}` has not been compiled for {args}, but for {self.signatures}")
        return self.overloads[args]

    def typeof_pyval(self, val: Any) -> types.Type:
        """The type that a value has as an argument."""
        return arguments.argument_type(val)

    def compile_device(self, args: Sequence[Any], return_type: Any = None) -> Any:
        """The overload of a device function for these argument types."""
        if not self.targetoptions.get("device"):
            as_device = CUDADispatcher(self.py_func, self.targetoptions | {"device": True})
            return as_device.compile_device(args, return_type)
        result = None if return_type is None else arguments.type_or_type_of(return_type)
        return self.compile(types.Signature(result, read_signature(tuple(args)).args))

    def disable_compile(self, val: bool = True) -> None:
        """From now on, convert arguments to the signatures that exist."""
        with self._lock:
            if val and not self.overloads:
                raise RuntimeError(f"`{self.__name__}` has no signature yet, so it must be able to compile")
            self._can_compile = not val
            self._choices = {}

    def recompile(self) -> None:
        """Compile every signature again, with the values that the function's globals have now."""
        with self._lock:
            if self._ptxd_function_.signatures:
                self._ptxd_function_ = self._ptxd_function_._replace(py_func=freeze(self.py_func))
            for args, old in list(self.overloads.items()):
                self.overloads[args] = type(old)(fields_for(self, old.signature, self.targetoptions), args)
            self._choices = {}

    def specialize(self, *args: Any) -> "CUDADispatcher":
        """A dispatcher with the one signature that these values or types make."""
        if self._specialized:
            raise RuntimeError("Dispatcher already specialized")
        given = tuple(map(arguments.type_or_type_of, args))
        with self._lock:
            if given not in self.specializations:
                fresh = CUDADispatcher(self.py_func, self.targetoptions)
                self.specializations[given] = fresh._declare([types.Signature(None, given)], is_single=True)
            return self.specializations[given]

    @property
    def specialized(self) -> bool:
        """Whether it was made for a single signature."""
        return self._specialized

    @property
    def signatures(self) -> list[tuple[types.Type, ...]]:
        """The argument types of each overload."""
        return list(self.overloads)

    @property
    def nopython_signatures(self) -> list[types.Signature]:
        """The signature of each overload, with its result type."""
        return [each.signature for each in self.overloads.values()]

    def get_regs_per_thread(self, signature: Any = None) -> Any:
        """Registers of a thread. With no signature, a dict by signature unless this is specialised."""
        return self._resource(signature, "regs_per_thread")

    def get_const_mem_size(self, signature: Any = None) -> Any:
        """Bytes of constant memory, in the same forms as `get_regs_per_thread`."""
        return self._resource(signature, "const_mem_size")

    def get_shared_mem_per_block(self, signature: Any = None) -> Any:
        """Bytes of static shared memory, in the same forms as `get_regs_per_thread`."""
        return self._resource(signature, "shared_mem_per_block")

    def get_local_mem_per_thread(self, signature: Any = None) -> Any:
        """Bytes of local memory, in the same forms as `get_regs_per_thread`."""
        return self._resource(signature, "local_mem_per_thread")

    def get_max_threads_per_block(self, signature: Any = None) -> Any:
        """The largest block that can be launched, in the same forms as `get_regs_per_thread`."""
        return self._resource(signature, "max_threads_per_block")

    def inspect_llvm(self, signature: Any = None) -> Any:
        """The LLVM IR of one signature, or a dict by signature."""
        return self._each(signature, operator.methodcaller("inspect_llvm"))

    def inspect_asm(self, signature: Any = None) -> Any:
        """The PTX of one signature, or a dict by signature."""
        return self._each(signature, operator.methodcaller("inspect_asm"))

    # A kernel is always one whole program, so linking changes nothing.
    inspect_lto_ptx = inspect_asm
    """The same as `inspect_asm`."""

    def inspect_sass(self, signature: Any = None) -> Any:
        """The machine code of one signature, or a dict by signature."""
        if self.targetoptions.get("device"):
            raise RuntimeError("a device function has no SASS of its own; inspect a kernel that calls it")
        return self._each(signature, operator.methodcaller("inspect_sass"))

    def inspect_sass_cfg(self, signature: Any = None) -> Any:
        """Not supported; see `inspect_sass`."""
        return self._each(signature, operator.methodcaller("inspect_sass_cfg"))

    def inspect_types(self, file: TextIO | None = None) -> None:
        """Print the source of each overload, with the type of each variable."""
        self._each(None, operator.methodcaller("inspect_types", file))

    def _resource(self, signature: Any, name: str) -> Any:
        if self.targetoptions.get("device"):
            raise RuntimeError("a device function has no resources of its own; ask a kernel that calls it")
        if signature is None and self._specialized:
            signature = self.signatures[0]
        return self._each(signature, operator.attrgetter(name))

    def _each(self, signature: Any, get: Callable[[Any], Any]) -> Any:
        if signature is not None:
            return get(self.get_overload(signature))
        return BySignature({args: get(each) for args, each in list(self.overloads.items())})


def _dim3(given: Any, name: str) -> _Dim3:
    sizes = given if isinstance(given, (tuple, list)) else (given,)
    if given is None or not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name} must be 1, 2 or 3 integers, not {given!r}")
    try:
        return (*map(operator.index, sizes), 1, 1)[:3]  # type: ignore[return-value]
    except TypeError:
        raise TypeError(f"{name} must be made of integers, not {given!r}; `//` gives one") from None
