"""Whether two compilers' results agree."""

import math

import numpy as np

# The compilers fuse different multiply-adds. That moves a float by its last bits, and in rare cases
# flips the comparison that decides an integer. `difference` says what these numbers bound.
FLOAT_TOLERANCES = {"float32": 1e-4, "float64": 1e-11}
INTEGER_TOLERANCE = 1e-4


def difference(actual: np.ndarray, expected: np.ndarray) -> float:
    """For floats, the largest error over the largest value. For integers, the share that is not equal."""
    unequal = np.count_nonzero(actual != expected)
    if not unequal or expected.dtype.kind != "f":
        return unequal / expected.size
    relative = float(np.abs(actual - expected).max() / max(expected.max(), -expected.min()))
    return math.inf if math.isnan(relative) else relative


def check_close(actual: np.ndarray, expected: np.ndarray, what: str) -> float:
    """Gives the difference."""
    found = difference(actual, expected)
    if found > FLOAT_TOLERANCES.get(expected.dtype.name, INTEGER_TOLERANCE):
        raise RuntimeError(f"{what} is wrong by {found:.3g}")
    return found
