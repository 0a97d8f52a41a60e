"""Checks a request against the ``elasticsearch`` package, generated from the API reference.

OpenSearch answers for the stand-in, so it alone cannot tell whether Elasticsearch knows a name.
"""

import inspect
import json
import re

from elasticsearch import Elasticsearch
from elasticsearch.dsl import field, query

_INDEX = r"/(?P<index>[^_/][^/]*)"
ENDPOINTS = {
    "info": "GET /",
    "get": f"GET {_INDEX}/_doc/[^/]+",
    "index": f"PUT {_INDEX}/_doc/[^/]+",
    "delete_by_query": f"POST {_INDEX}/_delete_by_query",
    "bulk": f"POST {_INDEX}/_bulk",
    "search": f"POST {_INDEX}/_search",
    "cluster.health": f"GET /_cluster/health{_INDEX}",
    "indices.create": f"PUT {_INDEX}",
    "indices.delete": f"DELETE {_INDEX}",
    "indices.refresh": f"POST {_INDEX}/_refresh",
    "indices.get_alias": f"GET {_INDEX}/_alias",
    "indices.get_mapping": f"GET {_INDEX}/_mapping",
    "indices.put_mapping": f"PUT {_INDEX}/_mapping",
    "indices.put_settings": f"PUT {_INDEX}/_settings",
    "indices.update_aliases": "POST /_aliases",
}
_OPAQUE_BODIES = ("index", "bulk", "indices.put_settings")


def check(request):
    """The name of the endpoint, which must take each of the request's parameters and fields."""
    line = f"{request.method} {request.path}"
    (endpoint,) = (name for name, pattern in ENDPOINTS.items() if re.fullmatch(pattern, line))
    method = Elasticsearch("http://127.0.0.1:1")  # never called
    for part in endpoint.split("."):
        method = getattr(method, part)
    body = json.loads(request.body) if request.body and endpoint not in _OPAQUE_BODIES else {}
    _check_names([*request.parameters, *body], method)

    filters = [action.get("add", {}).get("filter") for action in body.get("actions", ())]
    for clause in filter(None, [body.get("query"), *filters]):
        _check_query(clause)
    _check_fields(body.get("mappings", {}).get("properties", {}))
    return endpoint


def _check_names(names, function):
    unknown = {name.lstrip("_") for name in names} - inspect.signature(function).parameters.keys()
    assert not unknown, f"{function.__qualname__} takes no {unknown}"


def _check_query(clause):
    ((kind, arguments),) = clause.items()
    known = query.Query.get_dsl_class(kind)
    if kind == "bool":
        _check_names(arguments, known.__init__)
        for inner in arguments.values():
            for one in inner if isinstance(inner, list) else [inner]:
                _check_query(one)


def _check_fields(fields):
    for mapping in fields.values():
        known = field.Field.get_dsl_class(mapping["type"])
        _check_names(mapping.keys() - {"type"}, known.__init__)
        _check_fields(mapping.get("fields", {}))
