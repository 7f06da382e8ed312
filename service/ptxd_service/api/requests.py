"""The fields of requests, whichever way they were sent."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from ptxd_compiler.architectures import normalize_arch
from ptxd_compiler.errors import did_you_mean
from ptxd_compiler.request import CPU, OUTPUTS, CompileRequest, Output
from ptxd_service.execution.geometry import Geometry
from ptxd_service.execution.job import missing_geometry
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.settings import Limits, over_limit

_SAXPY = """from numba import cuda

@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]
"""
_SAXPY_SIGNATURE = "void(float32, float32[::1], float32[::1])"
DECLARED_SAXPY = _SAXPY.replace("@cuda.jit", f'@cuda.jit("{_SAXPY_SIGNATURE}")')
_MOST_ERRORS = 20

Name = Annotated[str, Field(max_length=4096)]


class KernelBody(BaseModel):
    """The fields that say what to compile."""

    model_config = ConfigDict(extra="forbid", strict=True)

    source: str = Field(description="A Python file. It is parsed, never run.", examples=[_SAXPY])
    kernel: Name | None = Field(None, description="The function's name; by default the only kernel.")
    signature: str | list[Any] | None = Field(
        None,
        description="As Numba spells it, or a list of the arguments' types; by default the decorator's.",
        examples=[_SAXPY_SIGNATURE],
    )
    options: dict[str, Any] = Field({}, description="Override the options of `cuda.jit`.")
    constants: dict[str, Any] = Field({}, description="Override module-level names.")
    modules: dict[str, str] = Field({}, description="The sources of your own imports, by dotted name.")
    filename: Name | None = Field(None, description="The source's file name, for diagnostics.")
    module: Name | None = Field(None, description="The source's dotted name, for relative imports.")

    @classmethod
    def parse(cls, fields: dict[str, Any], limits: Limits) -> Self:
        """A field that is null counts as left out. Raises `ServiceError`."""
        body = cls._validated(fields)
        size = sum(len(each.encode()) for each in (body.source, *body.modules.values()))
        if size > limits.max_source_bytes:
            what = f"the source and its modules have {size} bytes"
            hint = "send only the modules that the kernel uses, and pass large tables as arguments"
            raise over_limit(what, "max_source_bytes", limits.max_source_bytes, hint)
        return body

    @classmethod
    def _validated(cls, fields: dict[str, Any]) -> Self:
        known = cls.model_fields
        try:
            return cls.model_validate({k: v for k, v in fields.items() if v is not None or k not in known})
        except ValidationError as error:
            # A misspelt field is the likelier cause of a missing one, so it comes first.
            details = sorted(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        by_field: dict[str, dict[str, Any]] = {}
        for each in details[:_MOST_ERRORS]:
            by_field.setdefault(str(each["loc"][0]), _explain(each, list(known)))
        errors = list(by_field.values())
        detail = "; ".join(each["message"] for each in errors)
        raise ServiceError(ProblemCode.INVALID_REQUEST, detail, errors[0]["hint"], errors=errors)

    def to_request(self, arch: str, outputs: tuple[Output, ...] = ()) -> CompileRequest:
        fields = {name: getattr(self, name) for name in KernelBody.model_fields}
        argument_types = getattr(self, "argument_types", None)
        return CompileRequest(**fields, argument_types=argument_types, arch=arch, outputs=outputs)


class CompileBody(KernelBody):
    arch: str | None = Field(None, description="Such as `sm_90`, `9.0` or `compute_90`.", examples=["sm_90"])
    outputs: list[Output] = Field(["ptx"], description="What the reply holds. `cubin` comes as base64.")
    argument_types: dict[str, Any] | None = Field(
        None,
        description="Types by parameter name, to choose a signature. For a ufunc, those of its operands.",
    )

    @field_validator("arch", mode="before")
    @classmethod
    def _normalize_arch(cls, arch: object) -> str:
        if str(arch).strip().lower() == CPU:
            raise ValueError('code for the CPU is made only to be run; POST to /v1/run with "target": "cpu"')
        return normalize_arch(str(arch)[:40])

    @field_validator("outputs", mode="before")
    @classmethod
    def _check_outputs(cls, outputs: object) -> object:
        return [parse_output(each) for each in (outputs if isinstance(outputs, list) else [outputs])]


class RunBody(KernelBody):
    grid: int | list[int] | None = Field(
        None, description="Blocks, along 1 to 3 axes. A ufunc needs none.", examples=[1]
    )
    block: int | list[int] | None = Field(None, description="Threads in a block, likewise.", examples=[32])
    shared_bytes: int = Field(0, lt=1 << 32, description="Dynamic shared memory for each block.")
    args: dict[str, Any] = Field(
        {},
        description="By parameter name: a `value`, nested `data` or a `shape` of zeros, and maybe a `dtype`.",
        examples=[{"a": {"value": 2}, "x": {"data": [1, 2]}, "y": {"shape": [2]}}],
    )
    returns: list[str] | None = Field(None, description="By default, the arrays that the kernel may write.")
    target: Literal["auto", "gpu", "cpu"] = "auto"
    timeout_s: float | None = Field(None, gt=0, allow_inf_nan=False, description="For the launch alone.")

    def geometry(self) -> Geometry | None:
        """None if the launch's size is left open, as only a ufunc's may be."""
        if self.grid is None and self.block is None:
            return None
        if self.grid is None or self.block is None:
            raise missing_geometry("grid" if self.grid is None else "block")
        return Geometry.of(self.grid, self.block, self.shared_bytes)


def parse_output(name: object) -> Output:
    """Raises `ValueError` that says what there is."""
    for output in OUTPUTS:
        if name == output:
            return output
    advice = did_you_mean(str(name)[:40], OUTPUTS) or f"the outputs are {', '.join(OUTPUTS)}"
    raise ValueError(f"there is no output {name!r:.40}; {advice}")


_WHOLE_NUMBERS = "must be a whole number, or a list of one to three"
_ONE_OF_SEVERAL_TYPES = {
    "grid": _WHOLE_NUMBERS,
    "block": _WHOLE_NUMBERS,
    "signature": "must be a string, or a list of types",
}


def _explain(error: ErrorDetails, known: list[str]) -> dict[str, Any]:
    field, hint = str(error["loc"][0])[:80], None
    if len(error["loc"]) > 1 and error["type"] == "missing":
        message = f"the field `{'.'.join(map(str, error['loc']))}` is missing"
    elif error["type"] == "extra_forbidden":
        message = f"unknown field `{field}`"
        hint = did_you_mean(field, known) or f"the fields are {', '.join(known)}"
    elif error["type"] == "missing":
        message = f"the field `{field}` is missing"
    elif field in _ONE_OF_SEVERAL_TYPES and error["type"] != "value_error":
        message = f"`{field}` {_ONE_OF_SEVERAL_TYPES[field]}, but is {error['input']!r:.60}"
    else:
        field = ".".join(map(str, error["loc"]))[:200]
        message = f"`{field}`: {error['msg'].removeprefix('Value error, ')}"
    return {"field": field, "message": message, "hint": hint}
