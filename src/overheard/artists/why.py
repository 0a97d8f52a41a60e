"""Why a post belongs to an artist."""

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.snapshot import Snapshot
from overheard.ner.finding.known import Source
from overheard.ner.reader import with_texts
from overheard.records import ATTRIBUTION, STORED_POST, json_rows
from overheard.storage.interface import PostFilter
from overheard.text.analysis import analyse

_COLUMNS = ["source", "id", "text", "context", "named", "artists", "attributions"]

_KNOWN_FROM = {
    Source.LIST: "on your list",
    Source.ALIAS: "on your list",
    Source.COLUMN: "in an artist column",
    Source.TAGS: "among your tags",
    Source.CATALOGUE: "in the catalogue",
    Source.LOG: "in the play log",
    Source.READER: "known only from the posts",
}
_LINKS = {
    "alias": "an alias",
    "short": "a short name",
    "initials": "the initials",
    "typo": "a misspelling",
}


def why(snapshot: Snapshot, artist: str | None, post: str | None, n: int) -> pl.DataFrame:
    """A row for each mention that gave a post an artist, the least sure first."""
    name = None if artist is None else snapshot.artist(artist)
    where = PostFilter(None if name is None else [name], ids=None if post is None else [post])
    if (
        post is not None
        and next(snapshot.reader.posts(PostFilter(ids=[post]), ["id"]), None) is None
    ):
        raise NotFoundError(f"No post has the id {post!r}.")
    rows = _mentions(STORED_POST.to_frame())
    for posts in snapshot.reader.posts(where, _COLUMNS):
        own = _mentions(posts) if name is None else _mentions(posts).filter(artist=name)
        rows = pl.concat([rows, own]).sort("score", "source", "post_id", "artist").head(n)

    because = (
        pl.when(pl.col("mention").is_not_null()).then(_reasons(snapshot, rows["mention"]))
        .when("is_inherited").then(pl.format('its context, "{}", names the artist', "context"))
        .otherwise(pl.lit("its artist column"))
    )  # fmt: skip
    return rows.select(
        "post_id", "artist", "mention", "score", because.alias("because"), "text", "source"
    )


def _reasons(snapshot: Snapshot, mentions: pl.Series) -> pl.Series:
    """What the collection shows of each mention, and where its artist is known from."""
    rows = mentions.to_frame("mention").with_columns(phrase=analyse(mentions.fill_null("")))
    is_asked = pl.col("phrase").is_in(rows["phrase"].implode())
    marks = (
        snapshot.table("name_counts")
        .filter(is_asked)
        .group_by("phrase")
        .agg(pl.sum("named", "named_music"))
    )
    known = snapshot.table("phrases").filter(is_asked).select("phrase", "link", "source")
    for table in (marks, known):
        rows = rows.join(table, on="phrase", how="left", maintain_order="left")
    times = (pl.col("named") / 1000).round().cast(pl.Int64)
    on_music = (100 * pl.col("named_music") / pl.col("named")).round().cast(pl.Int64, strict=False)
    tagged = (
        pl.when(times > 0)
        .then(
            pl.format(
                "is tagged as a musician in {} of its uses, {}% of them in posts on music",
                times,
                on_music,
            )
        )
        .otherwise(pl.lit("was not tagged as a musician"))
    )
    link = pl.col("link").replace_strict(_LINKS, default="the name")
    source = pl.col("source").replace_strict(
        {each.value: words for each, words in _KNOWN_FROM.items()}, default="known"
    )
    reason = pl.format('"{}" {}. It is {} of an artist who is {}', "mention", tagged, link, source)
    return rows.select(reason).to_series()


def _mentions(posts: pl.DataFrame) -> pl.DataFrame:
    found = json_rows(posts["attributions"], ATTRIBUTION)
    named = with_texts(found.drop_nulls("start"), posts["text"])
    inherited = found.filter(pl.col("start").is_null()).with_columns(is_inherited=True)
    given = posts.select(post=pl.int_range(pl.len()), artist="artists", score=1.0)
    given = given.filter(posts["named"].list.len() > 0).explode("artist").drop_nulls()
    rows = pl.concat([named.rename({"text": "mention"}), inherited, given], how="diagonal")
    about = posts.select("source", "text", "context", post_id="id")
    return rows.hstack(about[rows["post"]]).drop("post", "start", "end")
