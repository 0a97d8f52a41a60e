"""Indexes that a later Pyserini wrote."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

import overheard
from tests.made_up import posts_by, tf

pytestmark = pytest.mark.parametrize("engine", ["lucene"], indirect=True)


def claim_a_later_lucene(folder):
    """Change the commit point's major versions, with checksums as its writer would leave."""
    file = folder / "indexes" / "_posts" / "segments_1"
    content = bytearray(file.read_bytes())
    content[35] = content[38] = 99  # after the header: the writer's version, then the creator's
    content[-8:] = zlib.crc32(content[:-8]).to_bytes(8)
    file.write_bytes(content)
    with closing(sqlite3.connect(folder / "records.sqlite")) as database, database:
        (sealed,) = database.execute("SELECT value FROM meta WHERE name = 'indexes'").fetchone()
        number, files = json.loads(sealed)
        files["_posts/segments_1"][2] = zlib.crc32(content)
        sealed = json.dumps([number, files])
        database.execute("UPDATE meta SET value = ? WHERE name = 'indexes'", [sealed])


def test_they_are_refused_until_they_are_rebuilt(engine, tmp_path):
    overheard.open(tmp_path, engine=engine).ingest(posts_by(A="jazz"))
    claim_a_later_lucene(tmp_path)
    collection = overheard.open(tmp_path)
    for use in (collection.info, lambda: collection.ingest(posts_by(A=["jazz", "rock"]))):
        with pytest.raises(overheard.UnavailableError, match=r"another version.*rebuild"):
            use()
    collection.rebuild()
    assert tf(collection) == {"A": {"jazz": 1}}
