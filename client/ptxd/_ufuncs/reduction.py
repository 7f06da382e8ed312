"""`cuda.reduce`, and a ufunc's `reduce`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ptxd import _context
from ptxd._context import Context, View
from ptxd._ufuncs import operands
from ptxd._ufuncs.function import DeviceFunction, result_dtype
from ptxd._ufuncs.operands import Operand
from ptxd.cuda._arrays import DeviceNDArray

_BLOCK = 256
# Enough to fill the largest GPU, and few enough for one block to finish.
_MAX_BLOCKS = 2048
_ELEMENTS_PER_THREAD = 8


class Reduction(DeviceFunction):
    def __init__(self, function: Any, signatures: Any, options: Mapping[str, Any]) -> None:
        super().__init__(function, "reduce", signatures, options)

    def reduce(self, context: Context, values: Operand, init: Any, into: View | None = None) -> View:
        """An array of one element, which is `into` if its dtype fits. `init` is combined last, if any."""
        if not isinstance(values, View | np.ndarray) or len(values.shape) != 1:
            raise TypeError(f"a reduction takes a 1-d array, but this has shape {operands.shape_of(values)}")
        view = operands.on_device(context, values)
        blocks = min(view.shape[0] // (_BLOCK * _ELEMENTS_PER_THREAD), _MAX_BLOCKS)
        partial = self._pass(context, view, None, blocks, None) if blocks > 1 else view
        return self._pass(context, partial, init, 1, into)

    def _pass(self, context: Context, values: View, init: Any, blocks: int, into: View | None) -> View:
        start = None if init is None else np.asarray(init)[()]
        kernel = self._kernel(context, self._choose([values, values]), {"values": values, "init": start})
        if into is None or into.dtype != result_dtype(kernel):
            into = operands.allocate(context, (blocks,), result_dtype(kernel))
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
        context = _context.current()
        is_usable = isinstance(res, DeviceNDArray) and res.ndim == 1 and res.size and res._traits().is_aligned
        into = res._view._replace(shape=(1,)) if is_usable else None
        result = self._reduction.reduce(context, operands.as_operand(arr), init, into)
        if res is None:
            return operands.to_host(context, result)[0]
        if not isinstance(res, DeviceNDArray) or res.dtype != result.dtype or res.ndim != 1 or not res.size:
            raise TypeError(
                f"`res` must be a 1-d device array of {result.dtype}, with an element to store into"
            )
        if result is not into:
            context.copy(res._view._replace(shape=(1,)), result)
        return None
