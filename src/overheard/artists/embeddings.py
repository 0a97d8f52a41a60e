"""Each artist as the mean of its posts' sentence embeddings. Needs the ``neural`` extra."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.repeats import gist
from overheard.artists.weighting import inverse
from overheard.hub import fetch_encoder
from overheard.indexer.snapshot import Snapshot
from overheard.progress import report
from overheard.text.analysis import URL
from overheard.text.patterns import REPOST

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WIDTH = 384
#: A mean hardly moves after this many posts, and it bounds the work on a much-discussed artist.
_POSTS_PER_ARTIST = 100
_MOST_TOKENS = 128
_BATCH = 32
_SCHEMA = pl.Schema({"key": pl.Binary(), "vector": pl.Array(pl.Float16, _WIDTH)})


def artist_embeddings(snapshot: Snapshot) -> NDArray[np.float64]:
    """A unit vector for each artist, measured from the average artist."""
    means = mean_embeddings(snapshot)
    centred = _unit(means - means.mean(axis=0))
    # The few directions in which artists differ most, such as titles against prose, are damped.
    spread, directions = np.linalg.eigh(centred.T @ centred)
    return _unit(centred @ (directions * inverse(spread + spread.mean()) ** 0.25))


def mean_embeddings(snapshot: Snapshot) -> NDArray[np.float64]:
    """A unit vector for each artist, in the encoder's own space."""
    cached = snapshot.cached("mean embeddings", lambda: pl.DataFrame({"mean": _means(snapshot)}))
    return cached["mean"].to_numpy()


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each of a few texts."""
    tokenizer, encoder = _encoder()
    import torch

    tokens = tokenizer(
        list(texts), padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
    )
    with torch.inference_mode():
        states = encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(dim=1).float()).numpy()


@cache
def _encoder() -> tuple[Any, Any]:
    return fetch_encoder(ENCODER, "--method default")


def _means(snapshot: Snapshot) -> NDArray[np.float64]:
    sample = _sample(snapshot)
    known = _embedded(snapshot, sample.unique("key")).with_row_index("column")
    uses = sample.join(known.select("key", "column"), on="key")
    rows = uses["artist"].cast(pl.Enum(snapshot.artists)).to_physical()
    members = sparse.csc_array(
        (np.ones(uses.height), (rows, uses["column"])), shape=(len(snapshot.artists), known.height)
    )
    sums = np.zeros((len(snapshot.artists), _WIDTH))
    for start in range(0, known.height, 50_000):
        part = slice(start, start + 50_000)
        sums += members[:, part] @ known["vector"][part].to_numpy().astype(np.float64)
    return _unit(sums)


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return vectors * inverse(np.linalg.norm(vectors, axis=1, keepdims=True))


def _sample(snapshot: Snapshot) -> pl.DataFrame:
    """Each artist's distinct texts with the lowest hashes: the same ones in any order of posts."""
    schema = {"artist": pl.String, "text": pl.String, "key": pl.Binary, "gist": pl.UInt64}
    sample = pl.DataFrame(schema=schema)
    for batch in snapshot.posts(columns=["artists", "text"]):
        posts = batch.filter(pl.col("artists").list.len() > 0)
        texts = posts["text"].str.replace_all(f"{REPOST}|{URL}", "").str.strip_chars()
        keys = [hashlib.blake2b(text.encode(), digest_size=12).digest() for text in texts]
        new = posts.select(
            artist="artists",
            text=texts,
            key=pl.Series(keys, dtype=pl.Binary),
            gist=gist(pl.col("text")),
        )
        sample = (
            pl.concat([sample, new.explode("artist")])
            .sort("key")
            .unique(["artist", "gist"], keep="first", maintain_order=True)
            .group_by("artist")
            .head(_POSTS_PER_ARTIST)
        )
    return sample


def _embedded(snapshot: Snapshot, texts: pl.DataFrame) -> pl.DataFrame:
    """The ``key`` and ``vector`` of each text. Only those not in the cache are encoded."""
    cached = snapshot.cache.load("embeddings", ENCODER)
    parts = [(_SCHEMA.to_frame() if cached is None else cached).join(texts, on="key", how="semi")]
    missing = texts.join(parts[0], on="key", how="anti")
    if not missing.is_empty():
        try:
            # Texts of like length need little padding.
            for part in _encode(missing.sort(pl.col("text").str.len_chars(), "key")):
                parts.append(part)  # one by one, so that an interrupted run keeps its work
        finally:
            snapshot.cache.save("embeddings", pl.concat(parts, rechunk=True), ENCODER)
    return pl.concat(parts, rechunk=True).sort("key")


def _encode(texts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for number, batch in enumerate(texts.iter_slices(_BATCH)):
        report("Embedding posts", number * _BATCH, texts.height)
        vectors = embed(batch["text"].to_list())
        yield pl.DataFrame({"key": batch["key"], "vector": vectors}).cast(_SCHEMA)
