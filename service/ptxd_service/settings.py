"""The service's settings, each read from a `PTXD_*` variable. `docs/service.md` describes them."""

import os
import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ptxd_compiler.architectures import normalize_arch
from ptxd_service.problems import ProblemCode, ServiceError

_OF_CLIENTS = {"PTXD_URL", "PTXD_API_KEY", "PTXD_RETRY_S"}

Bytes = Annotated[ByteSize, Field(gt=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def _cores(most: int) -> int:
    return min(most, len(os.sched_getaffinity(0)))


class Limits(BaseSettings):
    """What one request, context or tenant may take. `/v1/info` lists these."""

    model_config = SettingsConfigDict(env_prefix="PTXD_", env_ignore_empty=True, frozen=True)

    max_source_bytes: Bytes = ByteSize(512 << 10)
    max_body_bytes: Bytes = ByteSize(32 << 20)
    max_array_bytes: Bytes = ByteSize(8 << 30)
    max_run_bytes: Bytes = ByteSize(32 << 30)
    max_json_elements: PositiveInt = 1 << 23
    max_compile_s: Seconds = 60
    max_compile_memory_bytes: Bytes = ByteSize(2 << 30)
    default_timeout_s: Seconds = 60
    max_timeout_s: Seconds = 600
    max_print_bytes: Bytes = ByteSize(1 << 20)
    max_results: PositiveInt = 4096
    max_queued: PositiveInt = 1024
    max_requests_per_minute: PositiveInt = 1_000_000
    max_requests_in_flight: PositiveInt = 1024
    max_contexts: PositiveInt = 64
    max_device_bytes: Bytes = ByteSize(1 << 40)
    max_context_kernels: PositiveInt = 1 << 14
    max_context_launch_s: Seconds = 600
    context_lease_s: Seconds = 30 * 60
    context_idle_s: Seconds = 12 * 60 * 60

    def as_dict(self) -> dict[str, Any]:
        """The limits alone, which hold no secret."""
        return {name: getattr(self, name) for name in Limits.model_fields}


def _key(text: str) -> str:
    # No message here may quote a key.
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("a key must be ASCII letters, digits and punctuation, with no space")
    return text.strip()


def _tenants_by_key(pairs: object) -> object:
    if not isinstance(pairs, str):
        return pairs
    tenants: dict[str, str] = {}
    for number, pair in enumerate(filter(str.strip, re.split("[,\n]", pairs)), 1):
        tenant, _, key = map(str.strip, pair.partition(":"))
        if not key or not re.fullmatch(r"[A-Za-z0-9_.@-]{1,64}", tenant):
            raise ValueError(f"item {number} must be tenant:key, with a tenant of letters, digits and `_.@-`")
        if tenants.setdefault(_key(key), tenant) != tenant:
            raise ValueError(f"item {number} has the key of another tenant")
    if not tenants:
        raise ValueError("it holds no tenant:key pair")
    return tenants


def _names(text: object) -> object:
    return text.lower().replace(",", " ").split() if isinstance(text, str) else text


def _url(*schemes: str) -> AfterValidator:
    def check(text: str) -> str:
        # The parser's own messages may quote the password.
        with suppress(ValueError):
            parts = urlsplit(text := text.strip())
            is_placed = parts.path if parts.scheme == "unix" else parts.hostname and parts.port != 0
            if parts.scheme in schemes and is_placed:
                return parts.scheme + text[len(parts.scheme) :].rstrip("/")
        raise ValueError(f"it must be a URL that starts with {' or '.join(f'{x}://' for x in schemes)}")

    return AfterValidator(check)


_LOWER = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Key = Annotated[str, AfterValidator(_key)]
RedisUrl = Annotated[str, _url("redis", "rediss", "unix")]


class Settings(Limits):
    is_private: ClassVar[bool] = False

    target: Annotated[Literal["auto", "gpu", "cpu"], _LOWER] = "auto"
    default_arch: Annotated[str, AfterValidator(normalize_arch)] | None = None
    cache_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: platformdirs.user_cache_path("ptxd")
    )
    cache_bytes: Bytes = ByteSize(1 << 30)
    memory_cache_bytes: Bytes = ByteSize(64 << 20)
    compile_processes: PositiveInt = Field(default_factory=lambda: _cores(8))
    # At least two, so that one endless kernel does not hold up every other run.
    executor_processes: PositiveInt = Field(default_factory=lambda: max(2, _cores(4)))
    spare_processes: bool = True
    variants: bool = True
    # A kernel's time on the device before it gets a variant, as a multiple of its compile time.
    variant_patience: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.25
    drain_s: Seconds = 30
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _LOWER] = "info"
    # The tenant of each key.
    api_keys: Annotated[dict[str, str], NoDecode, BeforeValidator(_tenants_by_key)] = Field(
        default={}, repr=False
    )
    operator_key: Key | None = Field(default=None, repr=False)
    allowed_hosts: Annotated[frozenset[str], NoDecode, BeforeValidator(_names)] = frozenset()
    redis_url: RedisUrl | None = Field(default=None, repr=False)
    cache_redis_url: RedisUrl | None = Field(default=None, repr=False)
    cache_ttl_s: PositiveInt = 7 * 24 * 60 * 60
    worker_secret: Key | None = Field(default=None, repr=False)
    worker_url: Annotated[str, _url("http", "https")] | None = None

    @field_validator("operator_key", "worker_secret")
    @classmethod
    def _check_is_unique(cls, key: str | None, given: ValidationInfo) -> str | None:
        if key in given.data.get("api_keys", ()):
            raise ValueError("it must not also be a tenant's key")
        return key

    @classmethod
    def from_environment(cls) -> Self:
        return cls()

    def compile_command(self) -> tuple[str, str]:
        """The module of a compile process, and its argument."""
        return "ptxd_service.compiling.process", str(int(self.max_compile_memory_bytes))


class PrivateSettings(Settings):
    """Of a program's own service, which stands alone whatever else the shell is set up for."""

    is_private: ClassVar[bool] = True
    spare_processes: bool = False
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _LOWER] = "warning"

    @classmethod
    def from_environment(cls) -> Self:
        for name in (
            "api_keys",
            "operator_key",
            "redis_url",
            "cache_redis_url",
            "worker_secret",
            "worker_url",
        ):
            os.environ.pop(variable(name), None)
        return cls()


def variable(setting: str) -> str:
    return f"PTXD_{setting.upper()}"


def misspelt_variables() -> dict[str, str]:
    """Each variable that is nearly a setting, and that setting. Kubernetes sets unrelated `PTXD_*` too."""
    known = set(map(variable, Settings.model_fields))
    unknown = {name for name in os.environ if name.startswith("PTXD_")} - known - _OF_CLIENTS
    # Without their common prefix, which would make any two names look alike.
    words = [name.removeprefix("PTXD_") for name in known]
    near = {name: get_close_matches(name.removeprefix("PTXD_"), words, 1, 0.8) for name in sorted(unknown)}
    return {name: variable(found[0]) for name, found in near.items() if found}


def over_limit(
    what: str, setting: str, limit: float, hint: str | None = None, code: ProblemCode = ProblemCode.TOO_LARGE
) -> ServiceError:
    """A refusal that names the limit and its setting. `what` is a clause, such as "the body is too large"."""
    shown = int(limit) if limit == int(limit) else limit
    unit = " bytes" if setting.endswith("_bytes") else " s" if setting.endswith("_s") else ""
    detail = f"{what}: the limit is {shown}{unit} ({variable(setting)})"
    return ServiceError(code, detail, hint, limit=shown, setting=variable(setting))
