"""`guvectorize` for the CPU targets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ptxd import types
from ptxd._constants import read_signature
from ptxd._core_dimensions import CoreDimensions
from ptxd._host.functions import Wrapper, kernel_options
from ptxd._host.signatures import choose, element_dtype, widened


class HostGufunc(Wrapper):
    """A generalised ufunc that calls its function once for each place along the operands' leading axes."""

    def __init__(
        self, function: Any, signatures: Sequence[Any], layout: str, options: Mapping[str, Any]
    ) -> None:
        super().__init__(function)
        self.signature = layout
        self._core = CoreDimensions.parse(layout)
        self._cores = (*self._core.inputs, *self._core.outputs)
        self.nin, self.nout = len(self._core.inputs), len(self._core.outputs)
        self.nargs = self.nin + self.nout
        self._signatures = tuple(map(read_signature, signatures))
        for each in self._signatures:
            if len(each.args) != self.nargs:
                raise TypeError(f"the layout {layout!r} has {self.nargs} operands, so {each} does not fit it")
        kept = kernel_options(options)
        self._ptxd_function_ = (self.py_func, "guvectorize", kept, self._signatures, layout)

    def __call__(self, *args: Any, out: Any = None, axis: int | None = None) -> Any:
        given = [*args[self.nin :], *(() if out is None else out if isinstance(out, tuple) else (out,))]
        if len(args) < self.nin or len(given) > self.nout:
            raise TypeError(f"`{self.__name__}` takes {self.nin} inputs, and up to {self.nout} outputs")
        given += [None] * (self.nout - len(given))
        declared = self._operand_types(args[: self.nin], given)
        if axis is not None and any(len(core) > 1 for core in self._cores):
            raise TypeError(f"`axis` needs operands of one core dimension at most, unlike {self.signature!r}")

        inputs = [
            _moved(np.asarray(value, element_dtype(type)), core, axis, -1)
            for value, type, core in zip(args, declared, self._core.inputs, strict=False)
        ]
        targets = [_moved(each, core, axis, -1) for each, core in zip(given, self._core.outputs, strict=True)]
        loop, shapes = self._core.resolve(
            [each.shape for each in inputs], [None if each is None else each.shape for each in targets]
        )
        outputs = [
            np.zeros(shape, element_dtype(type))
            if target is None
            else np.asarray(target, element_dtype(type))
            for target, shape, type in zip(targets, shapes, declared[self.nin :], strict=True)
        ]
        self._loop(loop, [*inputs, *outputs], declared)

        results = []
        for original, target, output, core in zip(given, targets, outputs, self._core.outputs, strict=True):
            if target is not None and target is not output:
                np.copyto(target, output)
            results.append(_moved(output, core, -1, axis)[()] if original is None else original)
        return results[0] if self.nout == 1 else tuple(results)

    def _operand_types(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> Sequence[types.Type]:
        if self._signatures:
            return choose(self.__name__, self._signatures, inputs).args
        if any(each is None for each in outputs):
            raise TypeError(f"`{self.__name__}` has no signatures, so pass its outputs as arguments")
        return [types.from_dtype(np.asarray(each).dtype) for each in (*inputs, *outputs)]

    def _loop(self, loop: tuple[int, ...], operands: Sequence[Any], declared: Sequence[types.Type]) -> None:
        views = []
        for number, (array, core, type) in enumerate(zip(operands, self._cores, declared, strict=True)):
            shape = (*loop, *array.shape[array.ndim - len(core) :])
            view = array if array.shape == shape else np.broadcast_to(array, shape)
            # A scalar that is written, or declared as an array, is passed as an array of one element.
            is_boxed = not core and (number >= self.nin or isinstance(type, types.Array))
            views.append(view[..., None] if is_boxed else view)
        with np.errstate(over="ignore"):
            for place in np.ndindex(loop):
                self.py_func(*(widened(view[place]) for view in views))


def _moved(array: Any, core: tuple[str, ...], source: int | None, destination: int | None) -> Any:
    """The array with its one core axis moved, if the call names an axis."""
    if array is None or not core or source is None or destination is None:
        return array
    return np.moveaxis(array, source, destination)
