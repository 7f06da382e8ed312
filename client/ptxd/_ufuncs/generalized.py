"""`guvectorize`."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ptxd import _context, types
from ptxd._context import Context, View
from ptxd._core_dimensions import CoreDimensions
from ptxd._host.signatures import element_dtype
from ptxd._ufuncs import operands
from ptxd._ufuncs.function import DeviceFunction, launch
from ptxd._ufuncs.operands import Operand
from ptxd.cuda._arrays import DeviceNDArray
from ptxd.errors import NumbaWarning


class Generalized(DeviceFunction):
    """A function of rows that fills its last parameters, applied along the operands' leading axes."""

    def __init__(self, function: Any, signatures: Any, layout: str, options: Mapping[str, Any]) -> None:
        self._dimensions = CoreDimensions.parse(layout)
        super().__init__(function, "guvectorize", signatures, options, layout)
        self.signature = layout
        self.nin, self.nout = len(self._dimensions.inputs), len(self._dimensions.outputs)
        if not self._signatures or self.nin + self.nout != len(self._names):
            raise TypeError(f"`guvectorize` needs signatures, and a parameter for each operand of {layout!r}")
        for each in self._signatures:
            if each.return_type not in (None, types.void):
                raise TypeError(
                    f"a `guvectorize` function stores its results and returns nothing, unlike {each}"
                )

    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        """Each result is its `out`; or a device array if any argument is one; or else a host array."""
        given = list(args[self.nin :]) or (list(out) if isinstance(out, tuple) else [out] * (out is not None))
        if (
            len(args) < self.nin
            or len(given) not in (0, self.nout)
            or (out is not None and len(args) > self.nin)
        ):
            raise TypeError(
                f"`{self.py_func.__name__}` takes {self.nin} inputs, and then all {self.nout} outputs or none"
            )
        given = given or [None] * self.nout
        inputs = list(map(operands.as_operand, args[: self.nin]))
        signature = self._choose_or_narrow(inputs)
        dtypes = list(map(element_dtype, signature.args))
        targets = [
            None if each is None else operands.as_output(each, dtype)
            for each, dtype in zip(given, dtypes[self.nin :], strict=True)
        ]
        known = [None if each is None else each.shape for each in targets]
        if known[0] is not None and len(known[0]) == len(self._dimensions.outputs[0]):
            inputs = list(map(_without_unit_loop, inputs, self._dimensions.inputs))
        loop, shapes = self._dimensions.resolve(list(map(operands.shape_of, inputs)), known)

        context = _context.current()
        results = [
            operands.allocate(context, shape, dtype, zeroed=True)
            if target is None
            else _placed(context, target, dtype)
            for target, shape, dtype in zip(targets, shapes, dtypes[self.nin :], strict=True)
        ]
        placed = [_placed(context, each, dtype) for each, dtype in zip(inputs, dtypes, strict=False)]
        named = dict(zip(self._names, (*placed, *results), strict=True))
        kernel = self._kernel(context, signature, named)
        launch(context, kernel, named, loop)

        for argument, host, view in zip(
            kernel.reply["launch"]["arguments"], (*inputs, *targets), named.values(), strict=True
        ):
            if argument["written"] and isinstance(host, np.ndarray) and host.flags.writeable:
                np.copyto(host, operands.to_host(context, view), "unsafe")
        is_resident = any(isinstance(each, View) for each in inputs)
        returned = [
            own
            if own is not None
            else DeviceNDArray._of(view)
            if is_resident
            else operands.to_host(context, view)
            for own, view in zip(given, results, strict=True)
        ]
        return returned[0] if self.nout == 1 else tuple(returned)

    def _choose_or_narrow(self, inputs: list[Operand]) -> types.Signature:
        """As in Numba, host arrays that fit no signature are narrowed to the first of their kind."""
        try:
            return self._choose(inputs) or self._signatures[0]
        except TypeError:
            for signature in self._signatures:
                if all(map(_can_narrow, inputs, map(element_dtype, signature.args))):
                    message = f"`{self.py_func.__name__}` narrows its inputs to fit {signature}"
                    warnings.warn(f"{message}; convert them, or add a signature", NumbaWarning, stacklevel=3)
                    return signature
            raise


def _can_narrow(operand: Operand, dtype: np.dtype[Any]) -> bool:
    if isinstance(operand, View):
        return operand.dtype == dtype
    array = np.asarray(operand)
    is_same_kind = np.can_cast(array.dtype, dtype, "same_kind")
    return is_same_kind and (dtype.kind not in "iu" or np.array_equal(array, array.astype(dtype)))


def _without_unit_loop(operand: Operand, core: tuple[str, ...]) -> Operand:
    """As in Numba, an array of one item stands for that item where the outputs leave no room for a loop."""
    extra = len(operands.shape_of(operand)) - len(core)
    if extra <= 0 or operands.shape_of(operand)[:extra] != (1,) * extra:
        return operand
    if isinstance(operand, View):
        return operand._replace(shape=operand.shape[extra:], strides=operand.strides[extra:])
    return np.asarray(operand).squeeze(tuple(range(extra)))


def _placed(context: Context, operand: Operand, dtype: np.dtype[Any]) -> Any:
    """A row is passed as a view, so an array must have the declared dtype."""
    if isinstance(operand, View):
        if operand.dtype != dtype:
            raise TypeError(
                f"a device array of {operand.dtype} cannot stand for one of {dtype}; add a signature"
            )
        return operand
    if isinstance(operand, np.ndarray):
        return operands.on_device(context, operand.astype(dtype, copy=False))
    return np.array(operand, dtype)[()]
