"""`vectorize`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ptxd import _context, types
from ptxd._context import Context, View
from ptxd._core_dimensions import CoreDimensions, Shape, elementwise_layout
from ptxd._ufuncs import operands
from ptxd._ufuncs.function import DeviceFunction, launch, may_raise, result_dtype
from ptxd._ufuncs.operands import Operand
from ptxd._ufuncs.reduction import Reduction
from ptxd.cuda._arrays import DeviceNDArray


class Vectorized(DeviceFunction):
    """A function of numbers, applied to each element of arrays that broadcast as in NumPy."""

    nout = 1

    def __init__(self, function: Any, signatures: Any, options: Mapping[str, Any]) -> None:
        super().__init__(function, "vectorize", signatures, options)
        self.nin = len(self._names)
        self.identity = None if options.get("identity") == "reorderable" else options.get("identity")
        self._dimensions = CoreDimensions.parse(elementwise_layout(self.nin))
        self._output = "out"
        while self._output in self._names:
            self._output += "_"

    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        """The result is `out`; or a device array if any argument is one; or else a host array or a number."""
        if len(args) == self.nin + 1 and out is None:
            args, out = args[:-1], args[-1]
        if len(args) != self.nin:
            raise TypeError(f"`{self.py_func.__name__}` takes {self.nin} inputs, but was given {len(args)}")
        out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
        inputs = list(map(operands.as_operand, args))
        signature = self._choose(inputs)
        given = None if out is None else operands.shape_of(operands.as_output(out, None))
        shape = self._result_shape(tuple(map(operands.shape_of, inputs)), given)

        context = _context.current()
        dtypes = [types.as_dtype(each) for each in signature.args] if signature else [None] * self.nin
        placed = [
            operands.on_device(context, each)
            if isinstance(each, View | np.ndarray)
            else np.array(each, dtype)[()]
            for each, dtype in zip(inputs, dtypes, strict=True)
        ]
        if signature and signature.return_type:
            dtype = types.as_dtype(signature.return_type)
        else:
            dtype = result_dtype(
                self._kernel(context, signature, dict(zip(self._names, placed, strict=True)))
            )
        target = None if out is None else operands.as_output(out, dtype)
        if isinstance(target, View):
            result = target
        elif target is None:
            result = operands.allocate(context, shape, dtype, operands.prefers_fortran(*inputs))
        else:
            result = operands.allocate(
                context, shape, target.dtype.newbyteorder("="), operands.prefers_fortran(target)
            )
        self._apply(context, signature, placed, result, is_new=result is not target)

        if isinstance(target, np.ndarray):
            context.download(result, target)
        if out is not None:
            return out
        is_resident = any(isinstance(each, View) for each in inputs)
        return DeviceNDArray._of(result) if is_resident else operands.to_host(context, result)

    def _result_shape(self, inputs: tuple[Shape, ...], out: Shape | None) -> Shape:
        if len(set(inputs)) == 1 and out in (None, inputs[0]):
            return inputs[0]
        return self._dimensions.resolve(inputs, [out])[0]

    def _apply(
        self,
        context: Context,
        signature: types.Signature | None,
        inputs: list[Any],
        result: View,
        is_new: bool,
    ) -> None:
        views = {
            at: _spread(context, each, result) for at, each in enumerate(inputs) if isinstance(each, View)
        }
        *merged, result = _merged([*views.values(), result])
        views = dict(zip(views, merged, strict=True))
        named = {name: views.get(at, inputs[at]) for at, name in enumerate(self._names)} | {
            self._output: result
        }
        kernel = self._kernel(context, signature, named)
        if is_new and may_raise(kernel):
            context.zero(result.buffer)
        launch(context, kernel, named, result.shape)

    @cached_property
    def _reduction(self) -> Reduction:
        return Reduction(self.py_func, list(self._signatures), self._ptxd_function_[2])

    def reduce(self, arg: Any, stream: Any = 0, *, out: Any = None) -> Any:
        """Combine a 1-d array's elements, in any order. With `out`, the result stays there, at index 0."""
        if self.nin != 2:
            raise TypeError(
                f"`reduce` needs a function of two numbers, but `{self.py_func.__name__}` takes {self.nin}"
            )
        values: Operand = operands.as_operand(arg)
        if operands.shape_of(values) == (0,) and self.identity is None:
            raise TypeError("an empty array has nothing to reduce, and the ufunc has no `identity`")
        init = self.identity if operands.shape_of(values) == (0,) else None
        if out is None:
            return self._reduction.to_host(values, init)
        self._reduction.to_device(values, init, out, "out")
        return out


def _spread(context: Context, source: View, result: View) -> View:
    """An input with the result's shape. One that the result would overwrite out of step is copied first."""
    if source.buffer is result.buffer and source != result:
        source = operands.copied(context, source)
    if source.shape == result.shape:
        return source
    strides = [
        0 if extent == 1 else stride for extent, stride in zip(source.shape, source.strides, strict=True)
    ]
    return source._replace(shape=result.shape, strides=(*[0] * (len(result.shape) - len(strides)), *strides))


def _merged(views: Sequence[View]) -> list[View]:
    """Views of one shape, with as few axes as they allow, in the order of the last one's memory."""
    shape = views[-1].shape
    if len(shape) == 1 and shape != (1,):
        return list(views)
    axes = sorted(
        (axis for axis, extent in enumerate(shape) if extent != 1), key=lambda at: -abs(views[-1].strides[at])
    )
    extents: list[int] = []
    strides: list[list[int]] = []
    for axis in axes:
        steps = [each.strides[axis] for each in views]
        if strides and strides[-1] == [step * shape[axis] for step in steps]:
            extents[-1] *= shape[axis]
            strides[-1] = steps
        else:
            extents.append(shape[axis])
            strides.append(steps)
    if not extents:
        return [each._replace(shape=(1,), strides=(each.dtype.itemsize,)) for each in views]
    return [
        each._replace(shape=tuple(extents), strides=own)
        for each, own in zip(views, zip(*strides, strict=True), strict=True)
    ]
