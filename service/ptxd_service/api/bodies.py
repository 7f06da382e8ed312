"""Reads a POST in any of its three forms: JSON, a bare source with a query string, or a multipart form."""

import asyncio
import json
from collections.abc import Collection, Coroutine
from contextlib import ExitStack
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect

from ptxd_service.api import fields as decoding
from ptxd_service.api.multipart import read_form
from ptxd_service.api.requests import DECLARED_SAXPY
from ptxd_service.execution.job import Upload
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.settings import Limits, over_limit

_T = TypeVar("_T")
_SOURCE_TYPES = ("text/x-python", "text/plain")
_TYPES_HINT = (
    "send `Content-Type: application/json`, `text/x-python` for a bare source, or a multipart form (curl -F)"
)


async def read_fields(request: Request, files: ExitStack) -> tuple[dict[str, Any], dict[str, Upload]]:
    """The request's fields, and its uploaded arrays, which `files` closes."""
    limits: Limits = request.state.caller.limits
    raw_type, options = parse_options_header(request.headers.get("content-type", "application/json"))
    media_type = raw_type.decode("latin1").lower()
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise ServiceError(ProblemCode.UNSUPPORTED_MEDIA_TYPE, "the body is compressed", "send it as it is")
    query = _query(request)
    if media_type == "multipart/form-data":
        form = await read_form(request.stream(), options.get(b"boundary", b""), limits, files)
        fields = decoding.collect(query + form.fields)
        if isinstance(args := fields.get("args"), dict):
            for name in form.uploads.keys() & args.keys():
                raise decoding.given_twice(f"args.{name}")
        return fields | {"filename": fields.get("filename") or form.source_filename}, form.uploads
    if media_type in _SOURCE_TYPES:
        source = await _read(request, "max_source_bytes", limits.max_source_bytes)
        return decoding.collect([*query, ("source", source)]), {}
    if media_type != "application/json":
        detail = f"this route does not take the content type {media_type!r:.80}"
        raise ServiceError(ProblemCode.UNSUPPORTED_MEDIA_TYPE, detail, _TYPES_HINT)
    fields = decoding.decode_object(await _read(request, "max_body_bytes", limits.max_body_bytes), "the body")
    decoding.merge(fields, decoding.collect(query))
    return fields, {}


async def read_plain_fields(request: Request, advice_on_arrays: str) -> dict[str, Any]:
    with ExitStack() as files:
        fields, uploads = await read_fields(request, files)
    if uploads:
        raise ServiceError(ProblemCode.INVALID_REQUEST, "this route takes no arrays", advice_on_arrays)
    return fields


async def while_connected(request: Request, work: Coroutine[Any, Any, _T]) -> _T:
    """A caller that gives up frees its executor at once. The body must have been read."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        working.cancel()
        await asyncio.wait([working])
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


def _query(request: Request) -> list[tuple[str, bytes]]:
    # Latin-1 passes bytes through, so that values are decoded as a form's are.
    pairs = parse_qsl(request.scope["query_string"].decode("latin1"), True, encoding="latin1")
    return [(name.encode("latin1").decode(errors="replace"), value.encode("latin1")) for name, value in pairs]


async def _read(request: Request, setting: str, limit: int) -> bytes:
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                break
        else:
            return bytes(body)
    hint = "upload large arrays as .npy files in a multipart form" if setting == "max_body_bytes" else None
    raise over_limit("the body is too large", setting, limit, hint)


def described(model: type[BaseModel], *, bare_source: str | None = DECLARED_SAXPY) -> dict[str, Any]:
    """The three forms, for the API reference. Routes read their own bodies, so FastAPI cannot tell.

    `bare_source` is the example of the third form; None where a source is no request without a query.
    """
    as_json = _json_form(model)
    schema, example = as_json["schema"], as_json["example"]
    # The page sends every part that it lists, and makes up a value for one that has no example.
    parts = {name: _as_part(schema["properties"][name], value) for name, value in example.items()}
    form = {
        "type": "object",
        "description": "A part for any field of the JSON form. `source` and `args.NAME` may be files.",
        "properties": parts,
        "required": schema.get("required", []),
    }
    source = {"type": "string", "description": "The source. The other fields are query parameters."}
    content = {
        "application/json": as_json,
        "multipart/form-data": {"schema": form},
        _SOURCE_TYPES[0]: {"schema": source, "example": bare_source},
    }
    return {"requestBody": {"required": True, "content": content}}


def described_as_json(model: type[BaseModel], *, example_omits: Collection[str] = ()) -> dict[str, Any]:
    content = {"application/json": _json_form(model, example_omits)}
    return {"requestBody": {"required": True, "content": content}}


def _json_form(model: type[BaseModel], example_omits: Collection[str] = ()) -> dict[str, Any]:
    """The fields that have an example are a whole request together."""
    schema = model.model_json_schema()
    example = {
        name: field.examples[0]
        for name, field in model.model_fields.items()
        if field.examples and name not in example_omits
    }
    return {"schema": _inlined(schema, schema.pop("$defs", {})), "example": example}


def _as_part(field: dict[str, Any], example: object) -> dict[str, Any]:
    text = example if isinstance(example, str) else json.dumps(example)
    return {"type": "string", "description": field.get("description"), "examples": [text]}


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Within an OpenAPI document, a reference to the schema's own definitions would lead nowhere."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return {key: _inlined(each, definitions) for key, each in schema.items()}
