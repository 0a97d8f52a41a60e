"""Schemathesis makes up requests from the OpenAPI description and checks the replies against it."""

import os

import pytest
from hypothesis import HealthCheck, given, settings

from overheard.web import api, create_app

schemathesis = pytest.importorskip("schemathesis")

EXAMPLES = int(os.environ.get("OVERHEARD_TEST_EXAMPLES", "10"))
HOST = {"host": "localhost"}
CHECKS = [
    schemathesis.checks.not_a_server_error,
    schemathesis.checks.status_code_conformance,
    schemathesis.checks.response_schema_conformance,
]

#: Values that exist, so that requests get past "not found" to the code behind it.
KNOWN = {
    "artist": "Miles Davis",
    "terms": "dictionary",
    "station": "Radio/3?",
    "play": "a",
    "since": "2024-03-02",
    "until": "2025",
    "tz": "+05:30",
}


@pytest.fixture(scope="module")
def description(sample):
    return schemathesis.openapi.from_asgi("/api/openapi.json", create_app(sample), headers=HOST)


@pytest.mark.parametrize("route", api.router.routes, ids=lambda route: route.name)
def test_no_request_gets_a_server_error(description, route):
    operation = description.find_operation_by_id(route.name)
    valid, invalid = (operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(valid | invalid if operation.query or operation.body else valid)
    def ask(case):
        case.call_and_validate(headers=HOST, checks=CHECKS)
        if known := {name: KNOWN[name] for name in case.query or {} if name in KNOWN}:
            case.query.update(known)
            case.call_and_validate(headers=HOST, checks=CHECKS)

    ask()
