"""The same indexes, loaded by the client's bulk helpers and read by ``mtermvectors``.

Documents and mappings are made by Overheard's own code, so only the work with the server differs.
SETTING is ``default``, or ``fastest``: parallel_bulk in large chunks, no refresh, orjson, and only
the frequencies of the term vectors, fetched in threads.

python -m benchmarks.cluster_script SETTING SERVER NAME POSTS TAGS OUT
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

import orjson
import polars as pl
from opensearchpy import JSONSerializer, OpenSearch, helpers
from sklearn.feature_extraction import DictVectorizer

from overheard.indexer.documents import Drafts, in_every_term_set
from overheard.indexer.term_sets import phrase_sets
from overheard.records import ALL_TERMS, PLAIN_SOURCE
from overheard.storage.cluster import layout
from overheard.storage.interface import TABLES
from overheard.text.analysis import analyse
from overheard.text.phrases import POST_BREAK

IDS_AT_ONCE = 100  # mtermvectors has no default
THREADS = 4
ONLY_FREQUENCIES = dict.fromkeys(
    ["field_statistics", "offsets", "payloads", "positions", "realtime"], False
)


class Orjson(JSONSerializer):
    def dumps(self, data: object) -> str | bytes:
        return data if isinstance(data, str | bytes) else orjson.dumps(data).decode()

    def loads(self, text: str) -> object:
        return orjson.loads(text)


def records(posts_file: str, tags_file: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each kind of index, and documents for it."""
    posts, tags = pl.read_ndjson(posts_file), pl.read_csv(tags_file)
    with_posts = posts["artist"].unique().to_list()
    posts = posts.with_columns(
        source=pl.lit(PLAIN_SOURCE),
        named=pl.concat_list("artist"),
        artists=pl.concat_list("artist"),
        terms=analyse(posts["text"]),
        created_us=pl.col("created_at").str.to_datetime(time_zone="UTC").dt.epoch("us"),
    ).drop("artist")
    yield layout.POSTS, posts

    known = sorted({*with_posts, *tags["artist"]})
    sets = phrase_sets(known, with_posts, tags, TABLES["terms"].to_frame())
    with closing(Drafts()) as drafts:
        drafts.add(posts)
        for term_set, documents in in_every_term_set(pl.concat(drafts.batches()), sets).items():
            lengths = pl.Series(documents.counts.counts.sum(axis=1))
            yield layout.documents_of(term_set), documents.rows.with_columns(length=lengths)


def main(setting: str, server: str, name: str, posts_file: str, tags_file: str, out: str) -> None:
    is_fastest, sizes = setting == "fastest", {}
    serializer = Orjson() if is_fastest else JSONSerializer()
    client = OpenSearch(server, timeout=120, serializer=serializer, pool_maxsize=THREADS)
    for kind, rows in records(posts_file, tags_file):
        index, definition = f"{name}.{kind}", layout.definition(kind, None, None)
        if not is_fastest:
            del definition["settings"]["refresh_interval"]
        client.indices.create(index=index, body=definition)
        documents = rows.with_row_index("key").with_columns(written=1).iter_rows(named=True)
        actions = ({"_index": index, "_id": row["key"], "_source": row} for row in documents)
        if is_fastest:
            stored = helpers.parallel_bulk(
                client, actions, THREADS, chunk_size=10_000, max_chunk_bytes=4_000_000
            )
            sizes[kind] = sum(1 for _ in stored)
        else:
            sizes[kind], _ = helpers.bulk(client, actions)
    client.indices.refresh(index=f"{name}.*")

    def fetch(kind: str, start: int) -> list[dict[str, int]]:
        body = {"ids": list(range(start, min(start + IDS_AT_ONCE, sizes[kind])))}
        options = {"fields": "terms", **ONLY_FREQUENCIES} if is_fastest else {}
        counts = []
        for document in client.mtermvectors(index=f"{name}.{kind}", body=body, **options)["docs"]:
            vector = document["term_vectors"].get("terms", {"terms": {}})["terms"]
            if kind == layout.documents_of(ALL_TERMS):
                vector.pop(POST_BREAK, None)
            counts.append({term: of["term_freq"] for term, of in vector.items()})
        return counts

    del sizes[layout.POSTS]
    totals = []
    with ThreadPoolExecutor(THREADS if is_fastest else 1) as pool:
        for kind, size in sizes.items():
            fetched = pool.map(partial(fetch, kind), range(0, size, IDS_AT_ONCE))
            matrix = DictVectorizer().fit_transform(chain.from_iterable(fetched))
            totals.append((matrix.shape[1], int(matrix.sum())))
    Path(out).write_text(str(sorted(totals)))


if __name__ == "__main__":
    main(*sys.argv[1:])
