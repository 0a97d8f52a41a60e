"""Every example on the API page runs as printed, in a real shell against a real server."""

import html
import os
import re
import shutil
import subprocess

import httpx
import pytest

import overheard

TOKEN = "a long enough secret"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
def test_every_example_runs_as_printed(serving, fill, tmp_path):
    fill(overheard.open(tmp_path)).close()
    with serving(tmp_path, TOKEN, ["--edit"]) as server:
        page = httpx.get(f"{server.url}/api", auth=("producer", TOKEN)).text
        blocks = re.findall(r"<pre><code>(.*?)</code></pre>", page, re.DOTALL)
        examples = [html.unescape(re.sub(r"<[^>]+>", "", block)) for block in blocks]
        assert sum("--json" in example for example in examples) >= 4
        for example in examples:
            ran = subprocess.run(
                ["sh", "-c", f"{example} --silent --fail-with-body"],
                env={**os.environ, "OVERHEARD_TOKEN": TOKEN},
                capture_output=True,
            )
            assert ran.returncode == 0, (example, ran.stdout)
    assert TOKEN not in page
    assert "Nothing here writes" not in page


def test_a_read_only_server_says_so(client):
    assert "Nothing here writes" in client.get("/api").text
