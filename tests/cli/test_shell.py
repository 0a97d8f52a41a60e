"""What a shell can do to a command: stray bytes and closed pipes."""

import os
import re
import subprocess
import sys

import polars as pl
import pytest

import overheard


@pytest.fixture
def ingested(tmp_path):
    posts = pl.DataFrame({"artist": [f"Band {n}" for n in range(400)], "text": "loud"})
    overheard.open(tmp_path / "overheard-data").ingest(posts.with_row_index("id"))


def test_bytes_that_are_not_text_get_a_message_unless_they_name_a_file(command, tmp_path):
    name = os.fsdecode(b"caf\xe9.csv")
    assert "is not utf-8 text" in command("similar", name, status=1).stderr
    (tmp_path / name).write_text("text\nhello\n")
    assert "1 new" in command("ingest", name).stderr


@pytest.mark.usefixtures("ingested")
@pytest.mark.parametrize("arguments", [["artists"], ["export", "posts", "-n", "1"]])
def test_a_reader_that_has_left_is_no_failure(tmp_path, arguments):
    gone, pipe = os.pipe()
    os.close(gone)
    done = subprocess.run(
        [sys.executable, "-m", "overheard", *arguments],
        cwd=tmp_path,
        stdout=pipe,
        stderr=subprocess.PIPE,
    )
    os.close(pipe)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("group", [[], ["collect"], ["correct"], ["eval"]])
def test_no_commands_summary_is_cut_short(command, group):
    listed = re.findall(r"(?m)^  [a-z-]+  +\w.*", command(*group, "--help").stdout)
    assert len(listed) > 5
    assert [line for line in listed if line.endswith("...")] == []


@pytest.mark.usefixtures("ingested")
@pytest.mark.parametrize("name", ["plays", "links"])
def test_an_empty_answer_says_that_there_is_no_log(command, name):
    assert "ingest --plays" in command(name).stderr
