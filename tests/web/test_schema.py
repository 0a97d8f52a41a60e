"""Schemathesis makes up requests from the OpenAPI description, and checks the replies against it."""

import os

import pytest
from hypothesis import HealthCheck, settings

from overheard.web import create_app

schemathesis = pytest.importorskip("schemathesis")

EXAMPLES = int(os.environ.get("OVERHEARD_TEST_EXAMPLES", "12"))

#: Values that exist, so that requests get past "not found" to the code behind it.
KNOWN = {
    "artist": "Miles Davis",
    "q": "jazz",
    "terms": "dictionary",
    "station": "Radio/3?",
    "play": "a",
    "since": "2024-03-02",
    "until": "2025",
    "tz": "+05:30",
}


@pytest.fixture(scope="module")
def description(client):
    return schemathesis.openapi.from_dict(client.get("/api/openapi.json").json())


schema = schemathesis.pytest.from_fixture("description")
