"""The signatures of host functions: choosing one for a call, and holding values to it."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ptxd import types


def element_dtype(type: types.Type) -> np.dtype[Any]:
    return types.as_dtype(type.dtype if isinstance(type, types.Array) else type)


def choose(name: str, signatures: Sequence[types.Signature], inputs: Sequence[Any]) -> types.Signature:
    """The signature that matches exactly, or else the first that takes the inputs without loss."""
    dtypes = [np.asarray(each).dtype for each in inputs]
    # As in NumPy, a Python number gives way to the arrays beside it.
    is_weak = [type(each) in (int, float, complex) for each in inputs]
    # With no array beside them, they give way only if no signature takes them at their full width.
    attempts = [[False] * len(inputs), is_weak] if all(is_weak) else [is_weak]

    def takes(signature: types.Signature, casting: Any, is_weak: list[bool]) -> bool:
        return all(
            wanted.kind in "iufc" and np.result_type(wanted, value) == wanted
            if weak
            else np.can_cast(dtype, wanted, casting)
            for value, dtype, weak, wanted in zip(
                inputs, dtypes, is_weak, map(element_dtype, signature.args), strict=False
            )
        )

    for weak, casting, signature in itertools.product(attempts, ("equiv", "safe"), signatures):
        if takes(signature, casting, weak):
            return signature
    given, known = ", ".join(map(str, dtypes)), "; ".join(map(str, signatures))
    raise TypeError(f"no signature of `{name}` takes ({given}) without loss; it has {known}")


def widened(value: Any) -> Any:
    """Compiled code does integer arithmetic in 64 bits, where NumPy's scalars wrap at their own size."""
    if isinstance(value, np.integer) and value.itemsize < 8:
        return np.int64(value)
    return value


def converted(value: Any, type: types.Type | None) -> Any:
    """A number as the Python number that it is once it has a declared type. Anything else is left alone."""
    if isinstance(type, types.Number | types.Boolean) and isinstance(
        value, int | float | np.number | np.bool
    ):
        return type(value).item()
    return value
