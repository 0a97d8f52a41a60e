import importlib.util
import json
import os
import shutil
import subprocess
import sys
import uuid
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import settings

import overheard
from overheard.indexer import annotated as annotations
from overheard.indexer import annotating

settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and samples beside the checkout, read in place."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test touches the collection or the caches of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("OVERHEARD_COLLECTION", raising=False)
        patch.setenv("OVERHEARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", params=["tantivy", "lucene", "cluster"])
def engine(request):
    if request.param == "cluster" and not os.environ.get("OVERHEARD_TEST_CLUSTER"):
        pytest.skip("OVERHEARD_TEST_CLUSTER names no Elasticsearch or OpenSearch server")
    if request.param == "lucene" and not importlib.util.find_spec("pyserini"):
        pytest.skip("the lucene extra is not installed")
    if request.param == "lucene" and not (os.environ.get("JAVA_HOME") or shutil.which("javac")):
        pytest.skip("there is no JDK")
    return request.param


@pytest.fixture(scope="module")
def new_collection(engine, tmp_path_factory):
    """Opens collections that do not exist yet, on each engine in turn."""
    opened = []

    def open_new():
        if engine == "cluster":
            server = os.environ["OVERHEARD_TEST_CLUSTER"].rstrip("/")
            opened.append(overheard.open(f"{server}/test-{uuid.uuid4().hex[:12]}"))
        else:
            opened.append(overheard.open(tmp_path_factory.mktemp("collection"), engine=engine))
        return opened[-1]

    yield open_new
    for collection in opened:
        if collection.exists():
            collection.drop()
        collection.close()


@pytest.fixture
def collection(new_collection):
    """An empty place for a collection, on each engine in turn."""
    return new_collection()


@pytest.fixture
def annotated(monkeypatch):
    """For each annotator, the ids of the posts that it has been given since, in order."""
    ids = defaultdict(list)

    def prepared(snapshot, name, prepare=annotations.prepared):
        annotate = prepare(snapshot, name)
        return lambda posts: ids[name].extend(posts["id"]) or annotate(posts)

    for module in (annotations, annotating):
        monkeypatch.setattr(module, "prepared", prepared)
    return ids


@pytest.fixture
def command(tmp_path):
    """Runs the real command line in a scratch folder; ``rows`` holds its JSON Lines output."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "overheard", *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            **({} if "input" in options else {"stdin": subprocess.DEVNULL}),
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        if "jsonl" in arguments:
            done.rows = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run
