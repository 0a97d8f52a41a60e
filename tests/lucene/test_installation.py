"""What the Lucene engine needs, and what it says when that is missing."""

import os
import subprocess
import sys

import pytest

import overheard
from tests.made_up import posts_by, tf

pytestmark = pytest.mark.parametrize("engine", ["lucene"], indirect=True)

INGEST = ("ingest", "posts.csv", "--engine", "lucene")


@pytest.fixture(autouse=True)
def posts(engine, tmp_path):
    (tmp_path / "posts.csv").write_text("artist,text\nNina Simone,calm jazz\n")


@pytest.mark.parametrize(
    ("release", "fault"),
    [
        ('JAVA_VERSION="17.0.15"', "holds Java 17"),
        ('JAVA_VERSION="1.8.0_402"', "holds Java 8"),
        ('JAVA_VERSION="21.0.4"\nMODULES="java.base"', "lacks the module jdk.incubator.vector"),
    ],
)
def test_a_java_that_will_not_do_is_named(command, tmp_path, release, fault):
    (tmp_path / "release").write_text(release)
    said = command(*INGEST, status=1, env={**os.environ, "JAVA_HOME": str(tmp_path)}).stderr
    assert fault in said
    assert "openjdk=21" in said
    assert not overheard.exists(tmp_path / "overheard-data")


def test_a_collection_can_leave_lucene_where_there_is_no_java(command, tmp_path):
    overheard.open(tmp_path / "overheard-data", engine="lucene").ingest(posts_by(A="jazz"))
    no_java = {**os.environ, "PATH": "", "JAVA_HOME": "", "JDK_HOME": "", "JRE_HOME": ""}
    assert "JDK 21 or later, and none was found" in command("info", status=1, env=no_java).stderr
    command("rebuild", "--engine", "tantivy", env=no_java)
    assert tf(overheard.open(tmp_path / "overheard-data")) == {"A": {"jazz": 1}}


def test_a_mistyped_java_option_is_one_line(command):
    said = command(*INGEST, status=1, env={**os.environ, "JAVA_TOOL_OPTIONS": "-Xmx8gb"}).stderr
    assert (
        said
        == "Error: Java would not start. Check JAVA_HOME, and any options in JAVA_TOOL_OPTIONS.\n"
    )


def test_java_is_silent_and_only_pyclass_is_imported(tmp_path):
    script = """
import sys, overheard
collection = overheard.open("data", engine="lucene")
collection.ingest("posts.csv")
assert collection.search("jazz")["artist"].to_list() == ["Nina Simone"]
assert collection.profile("Nina Simone")["term"].sort().to_list() == ["calm", "jazz"]
print(*(name for name in sys.modules if name.startswith(("pyserini.", "torch"))))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    # pyclass itself imports the module that sets the class path, whose name has changed.
    assert set(done.stdout.split()) - {"pyserini.setup", "pyserini._jvm"} == {"pyserini.pyclass"}
