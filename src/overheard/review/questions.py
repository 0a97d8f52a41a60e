"""Every question that can be asked about a slice of posts, with the model's guess at its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from overheard.errors import InputError
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.links import LINK_ITEM
from overheard.indexer.annotations.opinions import OPINION_ITEM
from overheard.indexer.annotations.refits import request_scores
from overheard.indexer.annotations.requests import collection_requests
from overheard.indexer.annotations.works import TITLE
from overheard.indexer.reviews import QUESTION, answers_to, true_subjects
from overheard.indexer.snapshot import Snapshot
from overheard.ner.reader import unpack
from overheard.onair.schedule import MAX_LENGTH
from overheard.records import ATTRIBUTION, IDENTITY, OPINIONS, STORED_POST, json_rows
from overheard.storage.interface import PostFilter
from overheard.text.names import name_key

#: What can be reviewed, and the stored column that its questions come from.
COLUMNS = {
    "artists": "attributions",
    "works": "titles",
    "opinions": "opinions",
    "links": "links",
    "requests": "reading",
}

#: Those whose questions ask whether a name is there.
NAMED = ("artists", "works", "links")

_FACETS = {"artists": "artists", "works": "works", "opinions": "opinion", "links": "plays"}

#: A question is about a post and a ``subject``: an artist, a title, a play's id, or nothing. The
#: ``guess`` never rests on its own answer, while ``shown`` is what the collection now says.
QUESTIONS = pl.Schema(
    {
        **dict.fromkeys([*QUESTION, "text", "guess", "shown"], pl.String()),
        "score": pl.Float64(),  # the probability that the guess is right
    }
)

#: What to press for each answer, at a terminal and on the page.
KEYS = {"negative": "1", "neutral": "2", "positive": "3", "yes": "y", "no": "n"}

#: The question about a subject, and about a post in which none was found.
_WORDING = {
    "artists": ("Is it about the artist {}?", "Is it about any artist?"),
    "works": ("Is it about the song or album {}?", "Is it about any song or album?"),
    "opinions": ("What does it think of {}?", "What does it think?"),
    "links": ("Is it about {}, as played on air?", "Is it about anything played on air?"),
    "requests": ("Does it ask for {}?", "Does it ask for music to be played or recommended?"),
}
_YES, _NO = pl.lit("yes"), pl.lit("no")


def checked(what: str) -> str:
    """What a user means to review."""
    if what.lower() not in COLUMNS:
        raise InputError(f"Cannot review {what!r}. Choose from {', '.join(COLUMNS)}.")
    return what.lower()


def choices(what: str) -> Sequence[str]:
    """The answers that any question of this kind takes."""
    return OPINIONS if what == "opinions" else ("yes", "no")


def questions(
    snapshot: Snapshot, what: str, where: PostFilter
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ``QUESTIONS`` of a slice, sorted, and the same as the answers have left them."""
    # An answer must not move its question out of the slice, so this facet is tested row by row.
    facet, wanted = _FACETS.get(what), dict(where.facets)
    where = replace(
        where,
        artists=None if facet == "artists" else where.artists,
        values={field: values for field, values in where.values.items() if field != facet},
    )
    columns = [*IDENTITY, "text", "reading", "artists", "station", "created_at", COLUMNS[what]]
    batches = annotated_posts(snapshot, list(dict.fromkeys(columns)), where)
    now = pl.concat(chain([QUESTIONS.to_frame()], _of_batches(snapshot, what, batches)))
    rows = _as_first_asked(now, answers_to(snapshot, what)) if what in NAMED else now

    subject, guess, is_meant = pl.col("subject"), pl.col("guess"), pl.lit(True)
    if facet in wanted:
        is_meant = (subject if what in NAMED else guess).is_in(list(wanted[facet]))
    if what == "opinions" and "artists" in wanted:
        is_meant &= subject.is_in(list(wanted["artists"]))
    return rows.filter(is_meant).unique(QUESTION).sort(QUESTION), now.filter(is_meant)


def worded(snapshot: Snapshot, what: str, subjects: pl.Series) -> pl.Series:
    """Each question in words. A play goes by its title and its artist."""
    if what in ("opinions", "links"):
        plays = (
            snapshot.plays()
            .filter(pl.col("id").is_in(subjects.implode()))
            .unique("id", keep="last")
        )
        credit = pl.coalesce("artist", "composer")
        labels = plays.select(pl.concat_str("title", credit, separator=" by ", ignore_nulls=True))
        subjects = subjects.replace(plays["id"], labels.to_series())
    named, unnamed = _WORDING[what]
    return pl.select(question=pl.format(named, subjects).fill_null(unnamed)).to_series()


def _of_batches(
    snapshot: Snapshot, what: str, batches: Iterator[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    find = {"opinions": _opinions, "requests": _requests}.get(what)
    for posts in batches:
        rows = find(snapshot, posts) if find else _found_or_not(snapshot, what, posts)
        about = posts.select("source", "text", post_id="id")[rows["post"]]
        yield rows.hstack(about).select(*QUESTIONS).cast(QUESTIONS)


def _opinions(snapshot: Snapshot, posts: pl.DataFrame) -> pl.DataFrame:
    items = json_rows(posts["opinions"], OPINION_ITEM)
    return items.with_columns(subject=pl.coalesce("artist", "play_id"), shown="opinion")


def _requests(snapshot: Snapshot, posts: pl.DataFrame) -> pl.DataFrame:
    def requested() -> pl.DataFrame:
        return collection_requests(snapshot).select("source", id="post_id", shown=_YES).unique()

    overruled = pl.concat(
        rows.select("source", id="post_id", is_overruled=True)
        for rows in (
            answers_to(snapshot, "requests"),
            snapshot.table("corrections").filter(kind="request"),
        )
    )
    rows = (
        posts.select(*IDENTITY, chance=request_scores(snapshot, posts), post=pl.int_range(pl.len()))
        .join(snapshot.memo("requested", requested), IDENTITY, "left")
        .join(overruled.unique(), IDENTITY, "left")
    )
    chance, shown = pl.col("chance"), pl.col("shown").fill_null("no")
    is_guessed = pl.when("is_overruled").then(chance >= 0.5).otherwise(shown == "yes")
    return rows.select(
        "post",
        subject=None,
        guess=pl.when(is_guessed).then(_YES).otherwise(_NO),
        shown=shown,
        score=pl.when(is_guessed).then(chance).otherwise(1 - chance),
    )


def _found_or_not(snapshot: Snapshot, what: str, posts: pl.DataFrame) -> pl.DataFrame:
    """A question on each thing that was found, and one on each post in which nothing was."""
    every = pl.select(post=pl.int_range(posts.height), subject=pl.lit(None, pl.String))
    readings = unpack(posts["reading"])
    if what == "links":
        found = json_rows(posts["links"], LINK_ITEM).rename({"play_id": "subject"})
        every = every.with_columns(
            subject=_on_air(snapshot, posts), chance=readings.posts["reaction"]
        )
    else:
        found = _artists(posts) if what == "artists" else json_rows(posts["titles"], TITLE)
        found = found.rename({"work" if what == "works" else "artist": "subject"})
        spans = readings.spans.filter(is_work=what == "works")
        every = every.join(spans.group_by("post").agg(chance=pl.max("score")), "post", "left")
    found = found.group_by("post", "subject").agg(pl.max("score")).with_columns(guess=_YES)
    missed = every.join(found, "post", "anti").select(
        "post", "subject", score=1 - pl.col("chance").fill_null(0), guess=_NO
    )
    return pl.concat([found, missed]).with_columns(shown="guess")


def _artists(posts: pl.DataFrame) -> pl.DataFrame:
    """One that the post's own column names is certain."""
    rows = (
        posts.select(artist="artists", post=pl.int_range(pl.len())).explode("artist").drop_nulls()
    )
    scores = json_rows(posts["attributions"], ATTRIBUTION)
    return rows.join(scores, ["post", "artist"], "left").with_columns(pl.col("score").fill_null(1))


def _on_air(snapshot: Snapshot, posts: pl.DataFrame) -> pl.Series:
    """The id of the play that had last begun on each post's station, or else on any."""
    station = pl.col("station").str.to_lowercase()
    plays = snapshot.plays().select(station, "start", play="id")
    timed = posts.select(station, start="created_at", post=pl.int_range(pl.len()))
    timed = timed.drop_nulls("start").sort("start")
    own, of_any = (
        timed.join_asof(plays, on="start", by=by, tolerance=MAX_LENGTH, check_sortedness=False)[
            "play"
        ]
        for by in ("station", None)
    )
    ids = pl.repeat(None, posts.height, dtype=STORED_POST["id"], eager=True)
    return ids.scatter(timed["post"], own.fill_null(of_any))


def _as_first_asked(rows: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Undo what answers have changed: each answered question comes back with its old guess."""
    post = ["source", "post_id"]
    asked = answers.drop_nulls("guess").join(rows.unique(post).select(*post, "text"), post)
    given = true_subjects(asked)
    others = (
        rows.join(asked, QUESTION, "anti", nulls_equal=True)
        .join(asked.select(*post, guess=_NO), [*post, "guess"], "anti")
        .with_columns(key=pl.col("subject").map_batches(name_key, pl.String))
        .join(given.with_columns(key=name_key(given["name"])), [*post, "key"], "anti")
    )
    return pl.concat([others, asked], how="diagonal").select(*QUESTIONS)
