"""The bytes that stand for requests, artifacts and assemblies, in the cache and between processes."""

import json
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter

from ptxd_compiler.artifact import Artifact, Assembly, Toolchain
from ptxd_compiler.findings import Measurement, Survey
from ptxd_compiler.request import CompileRequest
from ptxd_service.processes.frames import pack, unpack

# Part of every key, so a change of format leaves old entries unread until they are evicted.
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Entry:
    """The first level's value. It keeps the request, so that further outputs can be made from an id."""

    request: str
    artifact: Artifact


Storable = Entry | Artifact | Assembly | Toolchain | Survey | Measurement
_Stored = TypeVar("_Stored", bound=Storable)
_adapters: dict[type, TypeAdapter[Any]] = {}


def encode(value: Storable) -> bytes:
    return pack(asdict(value))


def adapter(cls: type) -> TypeAdapter[Any]:
    """The first call for a class takes some milliseconds."""
    if cls not in _adapters:
        _adapters[cls] = TypeAdapter(cls)
    return _adapters[cls]


def decode(cls: type[_Stored], data: bytes) -> _Stored:
    """Raises `ValueError` for bytes that are not a `cls`."""
    value: _Stored = adapter(cls).validate_python(unpack(data))
    return value


def encode_request(request: CompileRequest) -> str:
    # JSON, since a constant may be an integer that is too large for msgpack.
    return json.dumps(vars(request))


def decode_request(data: str) -> CompileRequest:
    fields = json.loads(data)
    return CompileRequest(**fields | {"outputs": tuple(fields["outputs"])})
