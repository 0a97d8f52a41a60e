"""The API page: the OpenAPI description, cut down, with an example of each operation."""

import json
import shlex
from contextlib import suppress
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response

from overheard.errors import NotFoundError
from overheard.web.rendering import render, url

Schema = dict[str, Any]

router = APIRouter(include_in_schema=False)


class Parameter(NamedTuple):
    name: str
    values: str
    default: str
    description: str


class Operation(NamedTuple):
    method: str
    path: str
    description: str
    parameters: list[Parameter]
    fields: list[list[str]]  # of each kind of row that it gives
    address: str  # of the example: a path with its query
    body: str  # of the example: JSON, quoted for a shell, or nothing


@router.get("/api")
def api_page(request: Request) -> Response:
    return render(
        request,
        "api.html",
        operations=_operations(request.app.openapi(), _samples(request)),
        site=str(request.base_url)[:-1],
        has_token="authorization" in request.headers,
        edits=request.app.state.edits,
    )


def _samples(request: Request) -> dict[str, Any]:
    """A value for each required parameter or field, from the collection, so that examples run."""
    collection, artist = request.app.state.collection, "Radiohead"
    link = {
        "post_id": "1",
        "source": "file",
        "play_id": "1",
        "station": None,
        "opinion": "positive",
    }
    with suppress(NotFoundError):  # this page is of use before there is a collection
        artist = collection.artists(n=1)["artist"].first() or artist
        if request.app.state.edits:
            link = next(collection.links().iter_rows(named=True), link)
    text = f"loving this {artist} song"
    return {
        "artist": artist,
        "text": text,
        "texts": [text],
        "post": link["post_id"],
        "source": link["source"],
        "plays": [link["play_id"]],
        "station": link["station"],
        "opinion": link["opinion"],
        "kind": "request",
    }


def _operations(openapi: Schema, samples: dict[str, Any]) -> list[Operation]:
    models = openapi["components"]["schemas"]
    return [
        Operation(
            method.upper(),
            path,
            operation["description"],
            [_parameter(parameter) for parameter in operation.get("parameters", [])],
            _fields(_json_schema(operation["responses"]["200"]), models),
            _address(path, operation, samples),
            _body(operation, models, samples),
        )
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    ]


def _address(path: str, operation: Schema, samples: dict[str, Any]) -> str:
    given = {}
    for parameter in operation.get("parameters", []):
        name = parameter["name"]
        if parameter["required"] or (path, name) == ("/api/tags", "artist"):
            choices = parameter["schema"].get("enum")
            given[name] = choices[0] if choices else samples.get(name, samples["artist"])
    return url(path, **given)


def _body(operation: Schema, models: Schema, samples: dict[str, Any]) -> str:
    if "requestBody" not in operation:
        return ""
    model = _model(_json_schema(operation["requestBody"]), models)
    wanted = [*model["required"], "source", "station"]  # these two tell like ids apart
    fields = {name: samples[name] for name in model["properties"] if name in wanted}
    return shlex.quote(json.dumps(fields, ensure_ascii=False))


def _json_schema(message: Schema) -> Schema:
    return dict(message["content"]["application/json"]["schema"])


def _model(schema: Schema, models: Schema) -> Schema:
    return dict(models[schema["$ref"].rpartition("/")[2]])


def _parameter(parameter: Schema) -> Parameter:
    schema = parameter["schema"]
    kind = schema.get("anyOf", [schema])[0]
    if "maximum" in kind:
        values = f"{kind['minimum']:,.0f} to {kind['maximum']:,.0f}"
    else:
        values = " | ".join(kind.get("enum", [kind.get("format", "text")]))
    default = "required" if parameter["required"] else str(schema.get("default", ""))
    return Parameter(parameter["name"], values, default, parameter.get("description", ""))


def _fields(schema: Schema, models: Schema) -> list[list[str]]:
    if "anyOf" in schema:
        return [fields for kind in schema["anyOf"] for fields in _fields(kind, models)]
    properties = _model(schema, models)["properties"]
    return _fields(properties["rows"]["items"], models) if "rows" in properties else [[*properties]]
