"""The fields of `/v1/resources`."""

import math
from dataclasses import replace
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ptxd._occupancy import MAX_BLOCK
from ptxd_compiler.architectures import normalize_arch
from ptxd_compiler.errors import did_you_mean
from ptxd_compiler.request import CompileRequest
from ptxd_service.api.requests import KernelBody, Name
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.settings import Limits

_ONLY_FOR_SOURCE = ("signature", "options", "constants", "modules", "module")
# A survey reads no architecture. With a fixed one, its cache entry serves them all.
_ANY_ARCH = ""


class KernelItem(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    kernel: Name
    signature: str | list[Any] | None = None
    options: dict[str, Any] | None = None
    constants: dict[str, Any] | None = None
    argument_types: dict[str, Any] | None = None


class ResourcesBody(KernelBody):
    source: str = Field(
        "",
        description="A Python file, unless `ptx` is given.",
        examples=KernelBody.model_fields["source"].examples,
    )
    kernel: Name | None = Field(None, description="Short for `kernels` with one item, as is `signature`.")
    signature: str | list[Any] | None = None
    ptx: str | None = Field(None, description="Another compiler's PTX. It is measured, and can never be run.")
    kernels: list[KernelItem] | None = Field(
        None,
        description="By default, every kernel that declares a signature. A name alone is an item too.",
        examples=[[{"kernel": "saxpy", "signature": "void(float32, float32[::1], float32[::1])"}]],
    )
    arch: str | None = Field(None, description="Short for `archs` with one item.")
    archs: list[str] | None = Field(None, min_length=1, examples=[["sm_80", "sm_90"]])
    block: int | list[int] | None = Field(
        None, description="For occupancy. By default 256 threads, or the kernel's limit if that is lower."
    )
    shared_bytes: int = Field(0, ge=0, lt=1 << 32, description="Dynamic shared memory, for occupancy.")
    by_block: bool = Field(False, description="Also give the occupancy for every multiple of 32 threads.")

    @field_validator("arch", mode="before")
    @classmethod
    def _normalize_arch(cls, arch: object) -> str:
        return normalize_arch(str(arch)[:40])

    @field_validator("archs", mode="before")
    @classmethod
    def _normalize_archs(cls, archs: object) -> list[str]:
        return [normalize_arch(str(each)[:40]) for each in (archs if isinstance(archs, list) else [archs])]

    @field_validator("kernels", mode="before")
    @classmethod
    def _read_items(cls, kernels: object) -> list[object]:
        items = kernels if isinstance(kernels, list) else [kernels]
        known = list(KernelItem.model_fields)
        for name in (name for each in items if isinstance(each, dict) for name in each if name not in known):
            advice = did_you_mean(name[:80], known) or f"the fields are {', '.join(known)}"
            raise ValueError(f"an item has the unknown field `{name:.80}`; {advice}")
        return [{"kernel": each} if isinstance(each, str) else each for each in items]

    @field_validator("block")
    @classmethod
    def _check_block(cls, block: int | list[int]) -> int | list[int]:
        sizes = block if isinstance(block, list) else [block]
        if not 1 <= len(sizes) <= 3 or min(sizes) < 1 or math.prod(sizes) > MAX_BLOCK:
            raise ValueError(f"a block has one to three axes, and 1 to {MAX_BLOCK} threads in all")
        return block

    @classmethod
    def parse(cls, fields: dict[str, Any], limits: Limits) -> Self:
        body = super().parse(fields, limits)
        given = body.model_fields_set
        if not given & {"source", "ptx"}:
            raise ServiceError(
                ProblemCode.INVALID_REQUEST, "the field `source` is missing", "send it, or `ptx`"
            )
        for one, other in (
            ("source", "ptx"),
            ("arch", "archs"),
            ("kernel", "kernels"),
            ("signature", "kernels"),
        ):
            if {one, other} <= given:
                detail = f"`{one}` and `{other}` cannot both be given"
                raise ServiceError(ProblemCode.INVALID_REQUEST, detail, "leave out one of them")
        if body.ptx is not None:
            for holder in (body, *(body.kernels or ())):
                for name in (*_ONLY_FOR_SOURCE, "argument_types"):
                    if getattr(holder, name, None):
                        detail = f"`{name}` has no effect on `ptx`, which is already compiled"
                        raise ServiceError(ProblemCode.INVALID_REQUEST, detail, "leave it out")
        return body

    def threads(self) -> int | None:
        return math.prod(self.block) if isinstance(self.block, list) else self.block

    def module_request(self) -> CompileRequest:
        return replace(self.to_request(_ANY_ARCH), kernel=None, signature=None)

    def kernel_requests(self) -> list[CompileRequest] | None:
        """None asks for the kernels that declare a signature."""
        if self.kernels is None:
            return None if self.kernel is None and self.signature is None else [self.to_request(_ANY_ARCH)]
        return [
            replace(
                self.module_request(),
                kernel=each.kernel,
                signature=each.signature,
                argument_types=each.argument_types,
                options=self.options | (each.options or {}),
                constants=self.constants | (each.constants or {}),
            )
            for each in self.kernels
        ]

    def entry_names(self) -> list[str] | None:
        if self.kernels is None:
            return None if self.kernel is None else [self.kernel]
        return [each.kernel for each in self.kernels]
