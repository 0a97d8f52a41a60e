"""How well posts are given their artists, against a labelled file."""

import polars as pl

from overheard.errors import InputError
from overheard.eval import bootstrap
from overheard.eval.report import Report
from overheard.indexer.snapshot import Snapshot
from overheard.records import STORED_POST
from overheard.sources import Field, Kind, ReadOptions, Source, read_table
from overheard.sources.layouts.escapes import GARBLING, MARKUP, restored
from overheard.storage.interface import PostFilter
from overheard.text.names import name_key

_LABELLED = Kind(
    "posts with their artists",
    [
        Field("id", "post_id post tweet_id"),
        Field("text", "body title tweet message", verbatim=True),
        Field("artist", "artists wanted", required=True),
    ],
)
_CAPTIONS = {
    "scores": "recall: the share of labelled (post, artist) pairs that were found. precision: the "
    "share of found pairs that are labelled, which understates it if only some artists are. "
    "false_alarms: the share of posts labelled with nobody that were given an artist. low and high "
    "bound a 95% bootstrap interval over posts.",
    "mistakes": "Each pair that was missed, or found but not labelled.",
}


def read_labels(labelled: Source, options: ReadOptions) -> pl.DataFrame:
    """Rows of ``id``, ``text`` and ``artist``, which is null for a post about nobody."""
    rows = read_table(labelled, _LABELLED, options).rows
    if rows["id"].is_null().all() and rows["text"].is_null().all():
        raise InputError("The labelled file needs a column of posts' ids, or of their texts.")
    rows = rows.with_columns(restored(rows["text"], (*MARKUP, *GARBLING)))  # as an ingest does
    numbered = pl.col("text").rank("dense").cast(pl.String)
    artist = pl.col("artist").str.split(";").list.eval(pl.element().str.strip_chars())
    rows = rows.select("text", artist, id=pl.col("id").fill_null(numbered)).explode("artist")
    return rows.with_columns(pl.col("artist").replace("", None))


def holds(snapshot: Snapshot, labels: pl.DataFrame) -> bool:
    """Whether the labelled posts are the collection's own, and came with no artists."""
    return _raw_posts(snapshot, labels).height == labels["id"].n_unique()


def _raw_posts(snapshot: Snapshot, labels: pl.DataFrame) -> pl.DataFrame:
    """The labelled posts that the collection holds with no artist column."""
    columns = ["id", "text", "artists"]
    where = PostFilter(ids=labels["id"].unique().to_list(), unnamed=True)
    posts = pl.concat(
        [STORED_POST.to_frame().select(columns), *snapshot.reader.posts(where, columns)]
    )
    same = posts.join(labels.select("id", wanted="text").unique(), on="id")
    return same.filter((pl.col("text") == pl.col("wanted")).fill_null(True)).select(columns)


def evaluate_artists(snapshot: Snapshot, labels: pl.DataFrame) -> Report:
    """A labelled name is right under any spelling that the collection has for the artist."""
    posts = _raw_posts(snapshot, labels).unique("id", keep="none")
    if missing := labels["id"].n_unique() - posts.height:
        raise InputError(
            f"{missing:,} of the labelled ids are not those of one post with no artist column. "
            "Ingest the posts without their artists, or give the file a column of their texts."
        )
    wanted = labels.drop_nulls("artist")
    ours = snapshot.vocabulary.roster.resolve(wanted["artist"]).fill_null(wanted["artist"])
    wanted = wanted.select("id", "artist", key=name_key(ours), is_wanted=True).unique(["id", "key"])
    found = posts.select("id", artist="artists").explode("artist").drop_nulls()
    found = found.with_columns(key=name_key(found["artist"]), is_found=True)
    pairs = wanted.join(found, on=["id", "key"], how="full", coalesce=True).fill_null(False)
    is_wanted, is_found = pl.col("is_wanted"), pl.col("is_found")
    counts = pairs.group_by("id").agg(
        right=(is_wanted & is_found).sum(), wanted=is_wanted.sum(), found=is_found.sum()
    )
    counts = posts.select("id").join(counts, on="id", how="left").fill_null(0).sort("id")
    alarms = counts.select(
        alarm=(pl.col("wanted") == 0) & (pl.col("found") > 0), none=pl.col("wanted") == 0
    )
    measures = {
        "recall": counts.select("right", "wanted"),
        "precision": counts.select("right", "found"),
        "false_alarms": alarms,
    }
    mistakes = (
        pairs.filter(is_wanted != is_found)
        .join(posts, on="id")
        .select(
            "id",
            pl.coalesce("artist", "artist_right"),
            mistake=pl.when(is_wanted).then(pl.lit("missed")).otherwise(pl.lit("not labelled")),
            text="text",
        )
    )
    return Report(
        "Artists of posts",
        tables={"scores": pl.DataFrame([_share(*each) for each in measures.items()])},
        details={"mistakes": mistakes.sort("id", "artist")},
        captions=_CAPTIONS,
    )


def _share(measure: str, counts: pl.DataFrame) -> dict[str, object]:
    rows = counts.cast(pl.Float64).to_numpy()
    rows = rows[rows[:, 1] > 0]
    row: dict[str, object] = {"measure": measure, "of": int(rows[:, 1].sum())}
    if not len(rows):
        return row | dict.fromkeys(["value", "low", "high"])
    share = bootstrap.interval(rows, lambda means: means[..., 0] / means[..., 1])
    return row | {"value": share.value, "low": share.low, "high": share.high}
