"""The compose file, as Docker Compose itself reads it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FILE = Path(__file__).resolve().parents[2] / "docker-compose.yml"
SECRETS = {
    name: f"a-{name}" for name in ("ELASTIC_PASSWORD", "OVERHEARD_PASSWORD", "OVERHEARD_TOKEN")
}


def config(secrets, *options):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    compose = ["docker-compose", "--file", FILE, "--env-file", os.devnull, *options]
    return subprocess.run(
        [*compose, "config", "--format", "json"],
        env={"PATH": os.environ["PATH"], **secrets},
        capture_output=True,
        text=True,
    )


def test_security_is_on_and_ports_are_on_loopback():
    done = config(SECRETS)
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 2
    server = services["elasticsearch"]["environment"]
    assert server["xpack.security.enabled"] == server["xpack.security.http.ssl.enabled"] == "true"
    assert SECRETS["ELASTIC_PASSWORD"] not in json.dumps(services["overheard"])


def test_kibana_is_optional_and_signs_in_as_its_own_user():
    assert "kibana" not in json.loads(config(SECRETS).stdout)["services"]
    done = config({**SECRETS, "KIBANA_PASSWORD": "its-own"}, "--profile", "kibana")
    services = json.loads(done.stdout)["services"]
    kibana = services["kibana"]
    assert kibana["image"].split(":")[1] == services["elasticsearch"]["image"].split(":")[1]
    assert [port["host_ip"] for port in kibana["ports"]] == ["127.0.0.1"]
    assert kibana["environment"]["ELASTICSEARCH_PASSWORD"] == "its-own"
    assert SECRETS["ELASTIC_PASSWORD"] not in json.dumps(kibana)


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = config({**SECRETS, missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr
