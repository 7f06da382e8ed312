"""A function compiled for one signature."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TextIO, TypeVar

from ptxd import _context, _strides, types
from ptxd._constants import Decorated, as_decorated, read_signature, read_type, request_fields
from ptxd.cuda._reporting import give_warnings, print_dumps
from ptxd.types._tagged import type_to_json

_Value = TypeVar("_Value")


class BySignature(dict[tuple[types.Type, ...], _Value]):
    """Keyed by argument types. A signature in any spelling, Numba's own types too, finds its entry."""

    def __getitem__(self, signature: Any) -> _Value:
        return super().__getitem__(read_signature(signature).args)

    def __contains__(self, signature: object) -> bool:
        return super().__contains__(read_signature(signature).args)

    def get(self, signature: Any, default: Any = None) -> Any:
        return super().get(read_signature(signature).args, default)


@dataclass(frozen=True)
class _Redecorated:
    _ptxd_function_: Decorated


def fields_for(function: Any, signature: types.Signature, options: Mapping[str, Any]) -> dict[str, Any]:
    """A request for one signature of a function, with options in place of its decorator's."""
    decorated = as_decorated(function)
    if decorated is None:
        raise TypeError(f"{function!r:.60} is not a function written in Python")
    states_result = signature.return_type is not None and options.get("device")
    if decorated.options != options or (states_result and decorated.signatures != (signature,)):
        function = _Redecorated(Decorated(decorated.py_func, "cuda", options, (signature,)))
    # A request's list of types has no place for a result, so that travels as the decorator's signature.
    listed = {} if states_result else {"signature": [type_to_json(each) for each in signature.args]}
    return request_fields(function) | listed


def result_type(reply: Mapping[str, Any], args: tuple[types.Type, ...]) -> types.Type:
    spelt = reply["signature"].removesuffix(f"({', '.join(map(str, args))})")
    try:
        found: types.Type = read_type(spelt)
    except TypeError:
        # A record's or a named tuple's class is not in the reply, but types are equal when their names are.
        return types.Type(spelt)
    return found


class Overload:
    """What kernels and device functions share. On the CPU target it describes the code for a GPU."""

    def __init__(self, fields: dict[str, Any], reply: dict[str, Any], args: tuple[types.Type, ...]) -> None:
        # The request is kept, so that a later report shows the values that this compilation saw.
        self._fields = fields if reply["arch"] == "cpu" else fields | {"arch": reply["arch"]}
        self._reply = reply
        self.argument_types = args
        self.signature = types.Signature(result_type(reply, args), args)
        give_warnings(reply)
        print_dumps(reply["kernel"], self._output)

    def _output(self, name: str, cc: tuple[int, int] | None = None) -> str:
        fields = self._fields | ({"arch": f"sm_{cc[0]}{cc[1]}"} if cc else {})
        return str(_context.compile_kernel(**fields, outputs=[name])["outputs"][name])

    def inspect_llvm(self) -> str:
        """The LLVM IR that libNVVM gets."""
        return self._output("llvm")

    def inspect_asm(self, cc: tuple[int, int] | None = None) -> str:
        """The PTX, for the compute capability `cc` if it is given."""
        return self._output("ptx", cc)

    # A kernel is always one whole program, so linking changes nothing.
    inspect_lto_ptx = inspect_asm

    def inspect_sass(self) -> str:
        """The disassembled machine code."""
        return self._output("sass")

    def inspect_sass_cfg(self) -> NoReturn:
        raise NotImplementedError("the service draws no graph of SASS; `inspect_sass()` gives its text")

    def inspect_types(self, file: TextIO | None = None) -> None:
        """Print the source, with the type of each variable."""
        print(self._output("types"), file=file)


class DeviceOverload(Overload):
    """A device function, compiled alone."""

    def __init__(self, fields: dict[str, Any], args: tuple[types.Type, ...]) -> None:
        super().__init__(fields, _context.compile_kernel(**fields, outputs=[]), args)


class KernelOverload(Overload):
    """A kernel that is ready to launch."""

    def __init__(self, fields: dict[str, Any], args: tuple[types.Type, ...]) -> None:
        self._kernel = _context.current().kernel(**fields)
        super().__init__(fields, self._kernel.reply, args)
        launch = self._reply["launch"]
        self.entry_name: str = launch["entry"]
        self.cooperative: bool = launch["cooperative"]
        self._written = [each["written"] for each in launch["arguments"]]
        self._names = [each["name"] for each in launch["arguments"]]

    @functools.cached_property
    def _resources(self) -> dict[str, int]:
        is_gpu = self._reply["arch"] != "cpu"
        return dict(
            (self._reply if is_gpu else _context.compile_kernel(**self._fields, outputs=[]))["resources"]
        )

    @property
    def regs_per_thread(self) -> int:
        return self._resources["registers"]

    @property
    def const_mem_size(self) -> int:
        return self._resources["constant_bytes"]

    @property
    def shared_mem_per_block(self) -> int:
        return self._resources["shared_bytes"]

    @property
    def local_mem_per_thread(self) -> int:
        return self._resources["stack_bytes"]

    @property
    def max_threads_per_block(self) -> int:
        return self._resources["max_threads_per_block"]

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        """The most blocks of this size that a launch with grid-wide synchronisation may have."""
        threads = math.prod(_strides.as_sizes(blockdim, "blockdim"))
        return _context.current().active_blocks(self._kernel, threads, dynsmemsize)
