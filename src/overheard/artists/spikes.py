"""What made a spike: the works and words that set its posts apart from the artist's others."""

from dataclasses import replace

import polars as pl

from overheard.artists.periods import period_names
from overheard.indexer.snapshot import Snapshot
from overheard.records import NAMES
from overheard.storage.interface import Period, PostFilter
from overheard.text.analysis import analyse
from overheard.text.everyday import FUNCTION_WORDS, common_words
from overheard.text.names import best_spelling, name_key

#: A smaller rise may be chance, and is not explained.
IS_SPIKE = (pl.col("rise") >= 2).fill_null(False)
#: A cause is in at least this many of a spike's posts, and this share of them.
_FEWEST_POSTS, _LEAST_SHARE = 2, 0.15
_MOST_WORKS, _MOST_WORDS = 3, 5
#: So many of a spike's posts are enough to tell its works.
_MOST_TAGGED = 200
#: A word must be this many times commoner in a spike than usual, and an everyday one the second.
_LEAST_RATIO, _LEAST_RATIO_IF_COMMON = 2, 6
_HANDLE = r"@\w+|/u/\w+"
_SPIKE = ["artist", "period"]


def with_causes(
    snapshot: Snapshot, rows: pl.DataFrame, period: Period, where: PostFilter
) -> pl.DataFrame:
    """Add ``works`` and ``words`` to the trends of periods."""
    spikes = rows.filter(IS_SPIKE).select(_SPIKE)
    if spikes.is_empty():
        return rows.with_columns(works=pl.lit([], NAMES), words=pl.lit([], NAMES))
    sample, uses = _read(snapshot, spikes, period, where)
    works = _works(sample)
    for name, causes in ("works", works), ("words", _words(uses, works)):
        rows = rows.join(causes, on=_SPIKE, how="left", maintain_order="left")
        rows = rows.with_columns(pl.col(name).fill_null(pl.lit([], NAMES)))
    return rows


def _read(
    snapshot: Snapshot, spikes: pl.DataFrame, period: Period, where: PostFilter
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A sample of each spike's posts, and how many of its artist's posts hold each word.

    Those outside any spike count under a null ``period``, and every post under a null ``word``.
    """
    artists = spikes["artist"].unique()
    samples: list[pl.DataFrame] = []
    counts: list[pl.DataFrame] = []
    chosen = replace(where, artists=artists.to_list(), since=None)
    for batch in snapshot.reader.posts(chosen, ["source", "id", "text", "created_at", "artists"]):
        posts = batch.drop_nulls("created_at").rename({"artists": "artist"}).explode("artist")
        posts = posts.filter(pl.col("artist").is_in(artists.implode()))
        posts = posts.with_columns(day=period_names(period, posts["created_at"])).join(
            spikes.with_columns(day="period"), on=["artist", "day"], how="left"
        )
        sample = pl.concat([*samples, posts.drop_nulls("period")]).sort("source", "id")
        samples = [sample.group_by(_SPIKE).head(_MOST_TAGGED).select(posts.columns)]
        words = analyse(posts["text"].str.replace_all(_HANDLE, "")).str.split(" ").list.unique()
        uses = posts.select(*_SPIKE, word=words).explode("word").drop_nulls("word")
        uses = pl.concat([uses, posts.select(_SPIKE)], how="diagonal")
        uses = pl.concat([*counts, uses.with_columns(posts=pl.lit(1, pl.Int64))])
        counts = [uses.group_by(*_SPIKE, "word").sum()]
    return samples[0], counts[0]


def _works(posts: pl.DataFrame) -> pl.DataFrame:
    """Every spike, with its most named works. Only its own posts are tagged, which is quick."""
    from overheard.ner.entities import find_entities

    sample = posts.with_columns(size=pl.len().over(_SPIKE)).with_row_index("post", offset=1)
    found = find_entities(sample["text"].to_list()).filter(label="Work")
    found = found.select(post=pl.col("post_id").cast(pl.UInt32), work=pl.coalesce("name", "text"))
    work, uses = pl.col("work"), pl.col("uses")
    named = (
        found.with_columns(key=name_key(found["work"]))
        .join(sample, on="post")
        .group_by(*_SPIKE, "size", "key")
        .agg(work.sort_by(best_spelling(work)).first(), uses=pl.n_unique("post"))
        .filter(uses >= _FEWEST_POSTS, uses >= _LEAST_SHARE * pl.col("size"))
        .sort(uses, work, descending=[True, False])
        .group_by(_SPIKE)
        .agg(works=work.head(_MOST_WORKS))
    )
    spikes = posts.select(_SPIKE).unique().join(named, on=_SPIKE, how="left")
    return spikes.with_columns(pl.col("works").fill_null(pl.lit([], NAMES)))


def _words(uses: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """The words whose share of a spike's posts most exceeds their share of the artist's others."""
    inside, size, word = pl.col("inside"), pl.col("size"), pl.col("word")
    uses = uses.with_columns(inside="posts", everywhere=pl.sum("posts").over("artist", "word"))
    sizes = uses.filter(word.is_null()).select(*_SPIKE, size="inside", all_size="everywhere")
    counted = (
        uses.drop_nulls()
        .join(sizes, on=_SPIKE)
        .filter(inside >= _FEWEST_POSTS, inside >= _LEAST_SHARE * size)
        .filter(word.str.len_bytes() > 2, ~word.is_in(list(FUNCTION_WORDS)))
    )
    # The artist's name says nothing, and the works are listed already.
    said = works.with_columns(pl.concat_list("artist", "works").list.join(" ").alias("word"))
    said = said.with_columns(analyse(said["word"]).str.split(" ")).explode("word")
    usual = (pl.col("everywhere") - inside + 0.5) / (pl.col("all_size") - size + 5)
    is_common = pl.col("word").is_in(list(common_words()))
    least = pl.when(is_common).then(_LEAST_RATIO_IF_COMMON).otherwise(_LEAST_RATIO)
    surprise = inside * (inside / size / usual / least).log()
    return (
        counted.join(said, on=[*_SPIKE, "word"], how="anti")
        .filter(surprise > 0)
        .sort(surprise, "word", descending=[True, False])
        .group_by(_SPIKE)
        .agg(words=pl.col("word").head(_MOST_WORDS))
    )
