"""`ptxd.Client`: the service's routes, on source text."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, Self, TypedDict, Unpack
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from ptxd._arguments import argument_to_json
from ptxd._transport import Transport
from ptxd.types import Signature, Type
from ptxd.types._tagged import type_to_json


class KernelFields(TypedDict, total=False):
    """What to compile, beside the source. The HTTP reference describes each field."""

    kernel: str | None
    signature: str | Signature | Sequence[Type | str] | None
    options: Mapping[str, Any] | None
    constants: Mapping[str, Any] | None
    modules: Mapping[str, str] | None
    filename: str | None
    module: str | None


class RunResult(TypedDict):
    arrays: dict[str, NDArray[Any]]
    stdout: str
    target: str
    kernel_ms: float


class Client:
    """A connection to a service, safe to use from several threads.

    `url` defaults to `PTXD_URL`. With neither, a private local service starts at the first request, and
    ends with the program. Methods raise the exceptions of `ptxd.errors`.
    """

    def __init__(self, url: str | None = None, *, api_key: str | None = None) -> None:
        self._transport = Transport(url, api_key)

    @property
    def url(self) -> str:
        """The service's address. Reading it starts a private service if one is needed."""
        return self._transport.url

    def compile(
        self,
        source: str,
        *,
        arch: str | None = None,
        outputs: Sequence[str] | None = None,
        **fields: Unpack[KernelFields],
    ) -> dict[str, Any]:
        """The reply of `POST /v1/compile`."""
        return self._post("/v1/compile", source=source, arch=arch, outputs=outputs, **fields)

    def resources(
        self,
        source: str | None = None,
        *,
        ptx: str | None = None,
        kernels: Sequence[str | Mapping[str, Any]] | None = None,
        archs: Sequence[str] | None = None,
        block: int | Sequence[int] | None = None,
        shared_bytes: int | None = None,
        **fields: Unpack[KernelFields],
    ) -> dict[str, Any]:
        """The reply of `POST /v1/resources`. A kernel that fails is a result, and raises nothing."""
        return self._post(
            "/v1/resources",
            source=source,
            ptx=ptx,
            kernels=kernels,
            archs=archs,
            block=block,
            shared_bytes=shared_bytes,
            **fields,
        )

    def _post(self, path: str, /, **fields: object) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        return dict(self._transport.request("POST", path, headers, content=_to_json(**fields)).json())

    def artifact(self, id: str, output: str) -> bytes:
        """One output of the compilation that has this `id`."""
        path = f"/v1/artifacts/{quote(id, safe='')}/{quote(output, safe='')}"
        return self._transport.request("GET", path).content

    def run(
        self,
        source: str,
        *,
        grid: int | Sequence[int] | None = None,
        block: int | Sequence[int] | None = None,
        args: Mapping[str, object] | None = None,
        shared_bytes: int = 0,
        returns: Sequence[str] | None = None,
        target: str | None = None,
        timeout_s: float | None = None,
        **fields: Unpack[KernelFields],
    ) -> RunResult:
        """Launch a kernel on arguments by name. Results are new arrays: those passed in do not change."""
        if isinstance(args, list | tuple) and args:
            raise TypeError("`args` goes by the names of the kernel's parameters, as in {'x': x, 'n': 4}")
        arrays = {name: value for name, value in (args or {}).items() if isinstance(value, np.ndarray)}
        body = _to_json(
            source=source,
            grid=grid,
            block=block,
            args={
                name: argument_to_json(value) for name, value in (args or {}).items() if name not in arrays
            },
            shared_bytes=shared_bytes,
            returns=returns,
            target=target,
            timeout_s=timeout_s,
            **fields,
        )
        parts = {"json": io.BytesIO(body)} | {f"args.{name}": _npy(array) for name, array in arrays.items()}
        reply = self._transport.request("POST", "/v1/run", {"Accept": "application/x-npz"}, files=parts)
        with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
            names = archive.namelist()
            return RunResult(
                arrays={
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in names
                    if name.endswith(".npy")
                },
                stdout=archive.read("stdout.txt").decode() if "stdout.txt" in names else "",
                target=reply.headers["Ptxd-Target"],
                kernel_ms=float(reply.headers["Ptxd-Kernel-Ms"]),
            )

    def info(self) -> dict[str, Any]:
        """The reply of `GET /v1/info`."""
        return dict(self._transport.request("GET", "/v1/info").json())

    def close(self) -> None:
        """Close the connections. A private service stays, for the program's other clients."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _npy(array: NDArray[Any]) -> io.BytesIO:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file


def _to_json(**fields: object) -> bytes:
    given = {name: value for name, value in fields.items() if value is not None}
    return json.dumps(given, default=_to_plain).encode()


def _to_plain(value: object) -> Any:
    match value:
        case Signature(return_type=result, args=args):
            # Only text can state a result type, and only the tagged form can state a record.
            return list(args) if result is None or result.name == "void" else str(value)
        case Type():
            return type_to_json(value)
        case np.integer() | np.floating() | np.bool_():
            return value.item()
        case Mapping():
            return dict(value)
        case set() | frozenset():
            return sorted(value)
        case PurePath():
            raise TypeError(f"the service reads no files; in place of {value!r}, pass its `read_text()`")
    raise TypeError(f"a value of class {type(value).__name__} has no JSON form")
