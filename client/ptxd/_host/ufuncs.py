"""`vectorize` for the CPU targets: NumPy's looping, around a Python function."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ptxd._constants import read_signature
from ptxd._host.functions import Wrapper, kernel_options
from ptxd._host.signatures import choose, element_dtype, widened


class HostUfunc(Wrapper):
    """A ufunc that calls its function once for each element."""

    nout = 1

    def __init__(self, function: Any, signatures: Sequence[Any], options: Mapping[str, Any]) -> None:
        super().__init__(function)
        self.nin: int = self.py_func.__code__.co_argcount
        self.nargs = self.nin + 1
        self._signatures = tuple(map(read_signature, signatures))
        for each in self._signatures:
            if len(each.args) != self.nin:
                raise TypeError(f"`{self.__name__}` takes {self.nin} arguments, so {each} does not fit it")
        # NumPy reduces over several axes only if it is given an identity, even None.
        identity = options.get("identity")
        self.identity = None if identity == "reorderable" else identity
        self._ufunc_options = {} if identity is None else {"identity": self.identity}
        self._ptxd_function_ = (self.py_func, "vectorize", kernel_options(options), self._signatures, None)

    def __call__(self, *args: Any, out: Any = None, where: Any = True, **keywords: Any) -> Any:
        if len(args) == self.nargs and out is None:
            *inputs, out = args
        elif len(args) == self.nin:
            inputs = list(args)
        else:
            raise TypeError(f"`{self.__name__}` takes {self.nin} inputs, but was given {len(args)}")
        if where is True:
            return self._apply("__call__", inputs, out=out, **keywords)
        out = out[0] if isinstance(out, tuple) else out
        shape = np.broadcast_shapes(*map(np.shape, (*inputs, where, out)))
        mask = np.broadcast_to(where, shape)
        chosen = [each if np.ndim(each) == 0 else np.broadcast_to(each, shape)[mask] for each in inputs]
        values = self._apply("__call__", chosen, **keywords)
        out = np.zeros(shape, values.dtype) if out is None else out
        out[mask] = values
        return out

    def outer(self, a: Any, b: Any, **keywords: Any) -> Any:
        """The function of every pair of elements."""
        return self._apply("outer", [a, b], **keywords)

    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None, **keywords: Any) -> Any:
        """Combine the elements along an axis."""
        return self._apply("reduce", [array], axis=axis, dtype=dtype, out=out, **keywords)

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        """Every partial result of `reduce`."""
        return self._apply("accumulate", [array], axis=axis, dtype=dtype, out=out)

    def reduceat(self, array: Any, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        """`reduce` over the slices that start at `indices`."""
        return self._apply("reduceat", [array], indices=indices, axis=axis, dtype=dtype, out=out)

    def at(self, array: np.ndarray[Any, Any], indices: Any, *other: Any) -> None:
        """Apply in place, once for each index, even one that repeats."""
        places = np.arange(array.size).reshape(array.shape)[indices]
        for place, *rest in np.broadcast(places, *other):
            array.flat[place] = self(array.flat[place], *rest)

    def _apply(
        self,
        method: str,
        inputs: Sequence[Any],
        out: Any = None,
        dtype: Any = None,
        casting: Any = "same_kind",
        **keywords: Any,
    ) -> Any:
        # A reduction feeds both parameters from one array.
        operands = inputs if len(inputs) == self.nin else [np.asarray(inputs[0], dtype)] * self.nin
        if self._signatures:
            signature = choose(self.__name__, self._signatures, operands)
            dtypes = list(map(element_dtype, signature.args))
            if signature.return_type is not None:
                dtype = dtype or element_dtype(signature.return_type)
        else:
            dtypes = [np.asarray(each).dtype for each in operands]

        def element(*values: Any) -> Any:
            return self.py_func(*map(widened, values))

        ufunc = np.frompyfunc(element, self.nin, 1, **self._ufunc_options)
        # A kernel's integers wrap without a word.
        with np.errstate(over="ignore"):
            objects = np.asarray(getattr(ufunc, method)(*map(_scalars, inputs, dtypes), **keywords), object)
        result = np.array(objects.tolist()).reshape(objects.shape)
        if dtype is not None or not result.size:
            result = result.astype(dtype or functools.reduce(np.promote_types, dtypes))
        out = out[0] if isinstance(out, tuple) else out
        if out is None:
            return result[()]
        np.copyto(out, result, casting)
        return out


def _scalars(value: Any, dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """An array of NumPy's scalars. `astype(object)` gives Python's, which raise on a division by zero."""
    array = np.asarray(value, dtype)
    return np.fromiter(array.flat, object, array.size).reshape(array.shape)
