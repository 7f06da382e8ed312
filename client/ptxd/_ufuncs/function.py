"""What every kind of ufunc has: a Python function, its signatures, and a kernel for each use."""

import functools
import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ptxd import _recording, types
from ptxd._constants import as_decorated, read_signature, request_fields
from ptxd._context import Context, Kernel, View
from ptxd._core_dimensions import launch_size
from ptxd._host.functions import kernel_options
from ptxd._host.signatures import choose
from ptxd._ufuncs.operands import Operand, operand_type, type_key
from ptxd.types._tagged import type_to_json


class DeviceFunction:
    def __init__(
        self, function: Any, kind: str, signatures: Any, options: Mapping[str, Any], layout: str | None = None
    ) -> None:
        decorated = as_decorated(function)
        if decorated is None:
            raise TypeError(f"`{kind}` takes a Python function, not {function!r:.60}")
        self.py_func = decorated.py_func
        _recording.note_origin(self.py_func)
        functools.update_wrapper(self, self.py_func)  # type: ignore[arg-type]
        listed = signatures if isinstance(signatures, list) or not signatures else [signatures]
        if isinstance(signatures, tuple) and all(
            isinstance(each, str | tuple) or hasattr(each, "args") for each in signatures
        ):
            listed = signatures
        self._signatures = tuple(map(read_signature, listed))
        code = self.py_func.__code__
        self._names: tuple[str, ...] = code.co_varnames[: code.co_argcount]
        for each in self._signatures:
            if len(each.args) != len(self._names):
                raise TypeError(
                    f"`{self.py_func.__name__}` takes {len(self._names)} arguments, so {each} does not fit"
                )
        options = kernel_options({**decorated.options, **options})
        self._ptxd_function_ = (self.py_func, kind, options, self._signatures, layout)
        self._kernels: dict[Hashable, Kernel] = {}
        self._choices: dict[object, types.Signature] = {}
        self._lock = threading.Lock()
        # As in Numba, signatures freeze the function's globals here.
        self._fields = request_fields(self) if self._signatures else None

    def _choose(self, inputs: Sequence[Operand]) -> types.Signature | None:
        """As NumPy does; failing that, as Numba does, which converts a number to any type of its kind."""
        if not self._signatures:
            return None
        key = tuple(
            (type(each), (each if isinstance(each, View) else np.asarray(each)).dtype) for each in inputs
        )
        if key not in self._choices:
            self._choices[key] = self._match(inputs)
        return self._choices[key]

    def _match(self, inputs: Sequence[Operand]) -> types.Signature:
        stand_ins = [np.empty(0, each.dtype) if isinstance(each, View) else each for each in inputs]
        try:
            return choose(self.py_func.__name__, self._signatures, stand_ins)
        except TypeError:
            weak = [each.item() if isinstance(each, np.number) else each for each in stand_ins]
            return choose(self.py_func.__name__, self._signatures, weak)

    def _kernel(
        self, context: Context, signature: types.Signature | None, operands: Mapping[str, Any]
    ) -> Kernel:
        """The kernel for views and NumPy scalars, by name."""
        # The signatures live as long as this does.
        key = context.device["arch"], id(signature), *operands, *map(type_key, operands.values())
        with self._lock:
            if key not in self._kernels:
                fields = dict(self._fields or request_fields(self))
                fields["argument_types"] = {
                    name: type_to_json(operand_type(each)) for name, each in operands.items()
                }
                if signature is not None:
                    fields["signature"] = _spelt(signature)
                self._kernels[key] = context.kernel(**fields)
                _recording.note(self, fields)
            return self._kernels[key]


def _spelt(signature: types.Signature) -> Any:
    """Only text can state a result, and only the tagged form can state a record."""
    has_result = signature.return_type not in (None, types.void)
    return str(signature) if has_result else list(map(type_to_json, signature.args))


def result_dtype(kernel: Kernel) -> np.dtype[Any]:
    output = kernel.launcher.argument_types[-1]
    assert isinstance(output, types.Array)
    return types.as_dtype(output.dtype)


def may_raise(kernel: Kernel) -> bool:
    """A new output must then be zeroed, or it would show what a freed array held."""
    return bool(kernel.reply["launch"]["ufunc"].get("may_raise"))


def launch(context: Context, kernel: Kernel, operands: Mapping[str, Any], loop: tuple[int, ...]) -> None:
    if all(loop):
        # A service of an earlier release says nothing of lanes.
        lanes = kernel.reply["launch"]["ufunc"].get("lanes", 1)
        size = launch_size(loop, kernel.reply["resources"]["max_threads_per_block"], lanes)
        context.launch(kernel, list(operands.values()), *size)
