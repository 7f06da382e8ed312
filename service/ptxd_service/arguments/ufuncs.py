"""What a run of a ufunc may leave out: its outputs, and the size of its launch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ptxd._core_dimensions import CoreDimensions, launch_size
from ptxd.types._tagged import type_from_json
from ptxd_compiler.artifact import Artifact, Launch
from ptxd_service.arguments.budget import ArrayBudget
from ptxd_service.problems import ProblemCode, ServiceError, bad_argument


def optional_names(launch: Launch) -> list[str]:
    if launch.ufunc is None:
        return []
    required = 1 if launch.ufunc.kind == "reduce" else len(CoreDimensions.parse(launch.ufunc.layout).inputs)
    return [each.name for each in launch.arguments[required:]]


def complete(artifact: Artifact, args: dict[str, Any], budget: ArrayBudget) -> tuple[int, int]:
    """Add what is missing to `args`. Gives the grid and the block."""
    launch, resources = artifact.launch, artifact.resources
    assert launch and launch.ufunc and resources
    dimensions = CoreDimensions.parse(launch.ufunc.layout)
    inputs, outputs = launch.arguments[: len(dimensions.inputs)], launch.arguments[len(dimensions.inputs) :]
    if (
        launch.ufunc.kind == "reduce"
        and args.setdefault("init", None) is None
        and not np.size(args["values"])
    ):
        raise bad_argument("values", "is empty, so it has no result", "give an `init`")
    try:
        loop, shapes = dimensions.resolve(
            [np.shape(args[each.name]) for each in inputs], [_shape(args, each.name) for each in outputs]
        )
    except ValueError as error:
        raise ServiceError(ProblemCode.BAD_ARGUMENT, str(error), "shapes broadcast as in NumPy") from None
    for output, shape in zip(outputs, shapes, strict=True):
        if output.name not in args:
            dtype = getattr(type_from_json(output.type), "dtype").numpy_dtype  # noqa: B009
            budget.charge(output.name, shape, dtype.itemsize)
            args[output.name] = np.zeros(shape, dtype)
    if launch.ufunc.kind == "reduce":
        return 1, resources.max_threads_per_block
    return launch_size(loop, resources.max_threads_per_block, launch.ufunc.lanes)


def _shape(args: Mapping[str, Any], name: str) -> tuple[int, ...] | None:
    return np.shape(args[name]) if name in args else None
