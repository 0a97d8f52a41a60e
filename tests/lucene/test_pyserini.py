"""Pyserini's own classes open the indexes and agree with us."""

import re
import subprocess
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import pytest

import overheard
from tests.made_up import ARTISTS, frame, posts_by, random_posts, tf

pytestmark = pytest.mark.parametrize("engine", ["lucene"], indirect=True)

DOCS = Path(__file__).parents[2] / "docs" / "for-researchers.md"


@pytest.fixture(scope="module", autouse=True)
def offline_pyserini(engine):
    if not version("pyserini").startswith("1."):
        pytest.skip("from 2.0, importing pyserini.index contacts GitHub")


def test_every_term_set_has_our_tf_and_df_after_rewrites(engine, tmp_path):
    collection, posts = overheard.open(tmp_path, engine=engine), random_posts(80)
    tags = frame(*({"artist": name, "tag": tag} for name in ARTISTS for tag in ("live", "of the")))
    collection.ingest([frame(*posts[:70]), posts_by(Quiet="hm", Gone="jazz")], tags=tags)
    collection.forget("Gone0")
    collection.ingest([frame(*posts[70:]), posts_by(Burzum=["indie rock, hip-hop", "宇多田"])])

    from pyserini.index.lucene import LuceneIndexReader

    term_sets = collection.info()["term_sets"].item()
    assert len(term_sets) == 6
    for terms in term_sets:
        ours = {
            artist: {term.replace(" ", "_"): count for term, count in counts.items()}
            for artist, counts in tf(collection, terms).items()
        }
        reader = LuceneIndexReader(str(tmp_path / "indexes" / terms))
        assert {artist: reader.get_document_vector(artist) for artist in ours} == ours
        assert reader.stats()["documents"] == len(ours)
        df = Counter(term for counts in ours.values() for term in counts)
        assert df
        assert {term.term: term.df for term in reader.terms()} == df


def test_a_small_write_reaches_pyserinis_documents_at_once(engine, tmp_path):
    from pyserini.index.lucene import LuceneIndexReader

    def vectors():
        reader = LuceneIndexReader(str(tmp_path / "indexes" / "all_terms"))
        return reader.stats()["documents"], reader.get_document_vector("A")

    collection = overheard.open(tmp_path, engine=engine)
    collection.ingest(posts_by(A=["jazz"] * 300, B="rock"))
    collection.ingest(frame({"id": "new", "artist": "A", "text": "jazz"}))
    collection.ingest(posts_by(C="folk"))
    assert tf(collection)["A"] == {"jazz": 301}
    assert vectors() == (3, {"jazz": 301})


def test_the_example_in_the_docs_prints_what_they_show(engine, tmp_path, command):
    command("demo")
    overheard.open(tmp_path / "overheard-demo").copy(
        overheard.open(tmp_path / "lucene-demo", engine=engine)
    )
    example = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", DOCS.read_text(), re.DOTALL)
    done = subprocess.run(
        [sys.executable, "-c", example[1]], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, example[2]), done.stderr
