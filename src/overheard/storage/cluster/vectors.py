"""Term frequencies of the artists' documents. A key's document never changes, so they are kept.

They are counted here from each document's ``terms``: as JSON, the server's own term vectors are
larger than the text, and several times slower to make and to parse.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from overheard.progress import report
from overheard.records import ALL_TERMS
from overheard.storage.cache import Cache
from overheard.storage.cluster.bulk import THREADS
from overheard.storage.cluster.connection import Connection, MissingIndexError
from overheard.storage.cluster.paging import Wanted, search
from overheard.storage.cluster.queries import any_of
from overheard.storage.matrix import TermMatrix
from overheard.text.numbering import encode
from overheard.text.phrases import POST_BREAK

_VECTOR = pl.Schema({"key": pl.Int64(), "term": pl.List(pl.String), "tf": pl.List(pl.Int32)})

#: How much to ask for at once, in words of text; a document counts for a hundred more.
_REQUEST_WORDS = 500_000


def term_vectors(
    connection: Connection, index: str, term_set: str, documents: pl.DataFrame, cache: Cache
) -> TermMatrix:
    """The counts of ``documents`` (``key``, ``artist``, ``length``), parts added up."""
    name = f"term vectors of {term_set}"
    kept = cache.load(name)
    vectors = [_VECTOR.to_frame() if kept is None else kept.join(documents, on="key", how="semi")]
    missing = documents.join(vectors[0], on="key", how="anti", maintain_order="left")
    request = (pl.col("length") + 100).cum_sum() // _REQUEST_WORDS
    requests = missing.group_by(request, maintain_order=True).agg("key")["key"].to_list()
    pool = ThreadPoolExecutor(THREADS)
    try:
        for fetched in pool.map(partial(_fetch, connection, index), requests):
            vectors.append(fetched)
            report("Fetching term vectors", len(vectors) - 1, len(requests))
    finally:
        pool.shutdown(cancel_futures=True)
    rows = pl.concat(vectors)
    if requests:
        cache.save(name, rows)
    return _matrix(rows.join(documents, on="key"), term_set)


def _fetch(connection: Connection, index: str, keys: list[int]) -> pl.DataFrame:
    body = {"query": any_of("key", keys), "size": len(keys), "sort": ["_doc"]}
    documents = search(connection, index, body, Wanted({"terms": pl.String})).rows
    if documents.height < len(keys):
        raise MissingIndexError
    split = documents["terms"].str.split(" ")
    terms, words = encode(split.explode())
    starts = np.concatenate([[0], split.list.len().cum_sum()]).astype(np.int32)
    uses = sparse.csr_array((np.ones(len(words), np.int32), words, starts), (len(keys), len(terms)))
    counts = uses.tocsc().tocsr()  # which sorts in linear time
    counts.sum_duplicates()
    cells = pl.DataFrame(
        {
            "key": np.repeat(documents["key"].to_numpy(), np.diff(counts.indptr)),
            "term": terms.gather(counts.indices),
            "tf": counts.data,
        }
    )
    return cells.filter(pl.col("term") != "").group_by("key").agg(pl.all())


def _matrix(rows: pl.DataFrame, term_set: str) -> TermMatrix:
    tokens, columns = encode(rows["term"].explode().drop_nulls())
    counts = rows["tf"].explode().drop_nulls().to_numpy()
    if term_set == ALL_TERMS:
        counts = counts * (tokens != POST_BREAK).to_numpy()[columns]
    else:
        tokens, moved = encode(tokens.str.replace_all("_", " "))
        columns = moved[columns]
    starts = np.concatenate([[0], rows["term"].list.len().cum_sum()]).astype(np.int64)
    matrix = sparse.csr_array((counts, columns, starts), (rows.height, len(tokens)), copy=True)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return TermMatrix.add_up([TermMatrix(matrix, rows["artist"].to_list(), tokens)])
