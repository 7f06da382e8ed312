"""New shapes for views. Lowering drops tests that `MAX_EXTENT` decides, so no view may exceed it."""

import math
from collections.abc import Sequence

from ptxd_compiler.artifact import MAX_EXTENT
from ptxd_compiler.lowering.emitter import Emitter, failure
from ptxd_compiler.lowering.indices import shape_pattern
from ptxd_compiler.lowering.values import F64, I64, ONE, TRUE, ZERO, Value, real


def fitted(b: Emitter, given: Sequence[Value], count: Value) -> tuple[Value, ...]:
    """A shape of `count` elements, with its one negative extent worked out."""
    is_open = [b.is_negative(each) for each in given]
    fixed = [b.select(flag, ONE, each).within(0, 1 << 63) for flag, each in zip(is_open, given, strict=True)]
    product, open_count = ONE, ZERO
    for flag, each in zip(is_open, fixed, strict=True):
        product, open_count = b.mul(product, each), b.add(open_count, b.resize(flag, I64))
    rest = b.divide(count, b.extreme("max", product, ONE))[0] if b.constant(open_count) != 0 else ONE
    total = b.mul(product, b.select(b.is_zero(open_count), ONE, rest))
    fits = b.all(b.compare("eq", total, count), b.compare("le", open_count, ONE), _is_modest(b, fixed))
    message = f"cannot reshape {{0}} elements into shape {shape_pattern(1, len(given))}"
    b.check(fits, "ValueError", failure(message, "make the sizes equal; one extent may be -1"), count, *given)
    return tuple(
        b.select(flag, rest, each).within(0, MAX_EXTENT) for flag, each in zip(is_open, fixed, strict=True)
    )


def _is_modest(b: Emitter, extents: Sequence[Value]) -> Value:
    """Whether a shape is within the limit on every array, even where its product would wrap or be zero."""
    if math.prod(max(1, b.bounds(each)[1]) for each in extents) <= MAX_EXTENT:
        return TRUE
    product = real(1.0, F64)
    for each in extents:
        product = b.float_operation(
            "fmul", product, b.pure(F64, f"sitofp {b.extreme('max', each, ONE)} to double")
        )
    return b.fcompare("ole", product, real(MAX_EXTENT, F64))


def check_growth(b: Emitter, shape: Sequence[Value]) -> None:
    """For a view with more elements than its source. Only an empty or a broadcast one can have too many."""
    if b.checks_indices:
        problem = failure(f"this view's shape has more than {MAX_EXTENT} elements", "view a smaller part")
        b.check(_is_modest(b, shape), "ValueError", problem)
