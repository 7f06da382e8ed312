"""`cuda.reduce`, and a ufunc's `reduce`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ptxd import _context
from ptxd._context import Context, View
from ptxd._ufuncs import operands
from ptxd._ufuncs.function import DeviceFunction, may_raise, result_dtype
from ptxd._ufuncs.operands import Operand
from ptxd.cuda._arrays import DeviceNDArray

_BLOCK = 256
# Enough to fill the largest GPU, and few enough for one block to finish.
_MAX_BLOCKS = 2048
_ELEMENTS_PER_THREAD = 8


class Reduction(DeviceFunction):
    def __init__(self, function: Any, signatures: Any, options: Mapping[str, Any]) -> None:
        super().__init__(function, "reduce", signatures, options)

    def to_host(self, values: Operand, init: Any) -> Any:
        """`init` is combined last, unless it is None."""
        context = _context.current()
        return operands.to_host(context, self._reduce(context, values, init, None))[0]

    def to_device(self, values: Operand, init: Any, target: Any, name: str) -> None:
        """Stores the result as the first element of `target`, which the user has passed as `name`."""
        context = _context.current()
        is_row = isinstance(target, DeviceNDArray) and target.ndim == 1 and target.size
        first = target._view._replace(shape=(1,)) if is_row else None
        result = self._reduce(
            context, values, init, first if is_row and target._traits().is_aligned else None
        )
        if first is None or first.dtype != result.dtype:
            raise TypeError(
                f"`{name}` must be a 1-d device array of {result.dtype}, with an element to store into"
            )
        if result is not first:
            context.copy(first, result)

    def _reduce(self, context: Context, values: Operand, init: Any, into: View | None) -> View:
        """An array of one element, which is `into` if its dtype fits."""
        if not isinstance(values, View | np.ndarray) or len(values.shape) != 1:
            raise TypeError(f"a reduction takes a 1-d array, but this has shape {operands.shape_of(values)}")
        view = operands.on_device(context, values)
        blocks = min(view.shape[0] // (_BLOCK * _ELEMENTS_PER_THREAD), _MAX_BLOCKS)
        partial = self._pass(context, view, None, blocks, None) if blocks > 1 else view
        return self._pass(context, partial, init, 1, into)

    def _pass(self, context: Context, values: View, init: Any, blocks: int, into: View | None) -> View:
        start = None if init is None else np.asarray(init)[()]
        kernel = self._kernel(context, self._choose([values, values]), {"values": values, "init": start})
        # With no values and no `init`, too, the kernel stores nothing.
        may_skip = may_raise(kernel) or values.shape == (0,)
        if into is None or into.dtype != result_dtype(kernel) or may_skip:
            into = operands.allocate(context, (blocks,), result_dtype(kernel), zeroed=may_skip)
        context.launch(kernel, [values, start, into], blocks, _BLOCK)
        return into


class Reduce:
    """Makes a function of two numbers combine a whole array. It must not depend on their order."""

    def __init__(self, functor: Any) -> None:
        self._reduction = Reduction(functor, (), {})
        self._ptxd_function_ = self._reduction._ptxd_function_
        self.__name__, self.__doc__ = self._reduction.py_func.__name__, self._reduction.py_func.__doc__

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0
    ) -> Any:
        """Combine `init` and the first `size` elements. With `res`, the result stays there, at index 0."""
        if size is not None and len(operands.shape_of(arr)) == 1:
            arr = arr[:size]
        if res is None:
            return self._reduction.to_host(operands.as_operand(arr), init)
        self._reduction.to_device(operands.as_operand(arr), init, res, "res")
        return None
