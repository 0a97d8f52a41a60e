"""The works of each post: known titles, others that the reader marked, or else its context's."""

import polars as pl

from overheard.ner.taggers.crf import without_overlaps
from overheard.ner.works.evidence import title_uses
from overheard.text.analysis import analyse

#: A work that a post is about. One that it takes from its context has no ``start`` or ``end``.
FOUND = pl.Schema(
    {
        **dict.fromkeys(["post", "start", "end"], pl.Int64()),
        **dict.fromkeys(["work", "artist"], pl.String()),
        "score": pl.Float64(),
    }
)

_PLACE = ["post", "start", "end"]
#: A post that has artists is this much less likely to be on a title of someone else's.
_ANOTHER_ARTIST = -0.5
#: The Zipf frequency at which a title's words name something else, such as a film or a place.
#: Quotation marks and capitals cannot tell those from a song.
_OTHER_THINGS = 1.0
#: Even among fans, some posts are on something else.
_MOST_MUSIC = 0.9
#: The reader must be this sure of a title that nothing else bears out.
_LEAST_SCORE = 0.7
_EVENT = r"(?i)\b(?:tour|festival|awards?)$"


def marked_titles(mentions: pl.DataFrame, artists: pl.Series) -> pl.DataFrame:
    """The Works among some ``mentions`` that have an ``artist``, and whether each ``is_credited``.

    One that no name stands beside goes to the post's artist, if it names nobody else.
    """
    is_work, artist = pl.col("label") == "Work", pl.col("artist")
    only, sole = pl.col("only"), artists.list.first().set(artists.list.len() != 1, None)
    names_another = (~is_work & pl.col("name").ne_missing(only)).any().over("post")
    rows = mentions.with_columns(only=sole.gather(mentions["post"])).with_columns(
        is_credited=artist.is_not_null(),
        artist=artist.fill_null(pl.when(~names_another).then(only)),
    )
    is_sure = (pl.col("score") >= _LEAST_SCORE) & ~pl.col("text").str.contains(_EVENT)
    is_title = is_work & (is_sure | pl.col("name").is_not_null())
    return rows.filter(is_title, artist.is_not_null()).select(
        *_PLACE, "artist", "score", "is_credited", text=pl.coalesce("name", "text")
    )


def music_weights(music: pl.Series, share: float) -> pl.Series:
    """What the reader's belief that posts are on ``music`` leaves of a title's chance.

    ``share`` is the collection's ``music_share``. The higher it is, the less a doubt counts.
    """
    belief, usual = music.clip(0.01) ** 2, min(10**share, _MOST_MUSIC)
    return (belief / (usual * belief + 1 - usual)).rename("music")


def works_in(
    posts: pl.DataFrame, spans: pl.DataFrame, mentions: pl.DataFrame, titles: pl.DataFrame
) -> pl.DataFrame:
    """The ``FOUND`` rows of posts with ``text``, ``artists``, ``language`` and ``music_weights``.

    ``spans`` are the reader's, and ``titles`` is a ``title_table``.
    """
    listed = _listed(posts, spans, mentions, titles.drop_nulls("work"))
    marked = marked_titles(mentions, posts["artists"])
    spelt = (
        marked.with_columns(phrase=analyse(marked["text"]))
        .join(titles.filter(pl.col("work").is_null()), on="phrase", how="anti")
        .join(titles.select("phrase", "artist", "work"), on=["phrase", "artist"], how="left")
    )
    # A known title goes before the reader's guess, unless the post gives that to someone else.
    rank = pl.when("is_credited").then(2).otherwise(0)
    rows = pl.concat(
        [
            listed.with_columns(rank=pl.when("is_own").then(3).otherwise(1)),
            spelt.with_columns(work=pl.coalesce("work", "text"), rank=rank),
        ],
        how="diagonal_relaxed",
    ).sort(*_PLACE, "rank", "score", "artist", "work")
    rows = rows.unique(_PLACE, keep="last", maintain_order=True)
    length = pl.col("end") - pl.col("start")
    order = rows.select(*_PLACE, order=length + 2.0 * pl.col("rank"))
    return rows[without_overlaps(*(column.to_numpy() for column in order))].select(FOUND.names())


def with_context(own: pl.DataFrame, of_context: pl.DataFrame, artists: pl.Series) -> pl.DataFrame:
    """A post that names no work takes its context's, unless it is about another artist."""
    held = pl.lit(artists).gather("post")
    taken = of_context.join(own, on="post", how="anti").filter(
        held.list.contains(pl.col("artist")) | (held.list.len() == 0)
    )
    taken = taken.unique(["post", "work", "artist"], keep="first", maintain_order=True)
    nowhere = pl.lit(None, pl.Int64)
    return pl.concat([own, taken.with_columns(start=nowhere, end=nowhere)]).sort(
        "post", "start", "work"
    )


def _listed(
    posts: pl.DataFrame, spans: pl.DataFrame, mentions: pl.DataFrame, titles: pl.DataFrame
) -> pl.DataFrame:
    """The uses of ``titles`` that are likelier than not to mean them."""
    uses = title_uses(posts["text"], posts["language"], spans, titles["phrase"])
    names = mentions.filter(label="Contributor").drop_nulls("name").select(_PLACE)
    inside = uses.join(names, on="post").filter(
        pl.col("start_right") <= pl.col("start"), pl.col("end_right") >= pl.col("end")
    )
    uses = uses.join(inside, on=_PLACE, how="anti")
    titles = titles.filter(pl.col("phrase").is_in(uses["phrase"].implode()))

    artists = posts.select(post=pl.int_range(pl.len()), artist="artists").explode("artist")
    own = uses.join(artists, on="post").join(titles, on=["phrase", "artist"])
    likeliest = titles.sort(pl.col("usual") + pl.col("share"), "artist").unique(
        "phrase", keep="last"
    )
    others = uses.join(likeliest, on="phrase")
    has_artists = pl.lit(posts["artists"].list.len() > 0).gather("post")
    music = pl.lit(posts["music"]).gather("post")
    topic = pl.when(has_artists).then(_ANOTHER_ARTIST).otherwise(music.log10())
    rows = pl.concat(
        [
            own.with_columns(prior=0.0, is_own=True),
            others.with_columns(prior=pl.col("share") + topic, is_own=False),
        ],
        how="diagonal",
    )
    chance = pl.col("chance")
    otherwise = pl.max_horizontal(chance - pl.col("evidence"), chance.clip(None, _OTHER_THINGS))
    odds = pl.col("usual") + pl.col("prior") - otherwise
    return (
        rows.with_columns(odds=odds.round(3))
        .filter(pl.col("odds") > 0)
        .with_columns(score=(1 / (1 + 10 ** -pl.col("odds"))).round(3))
    )
