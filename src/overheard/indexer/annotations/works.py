"""The songs and albums that each post is about, and its opinion of each."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from overheard.catalogue.entries import SEEN
from overheard.catalogue.phrases import listed_titles
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.catalogues import (
    full_catalogue,
    given_catalogue,
    given_stamp,
)
from overheard.indexer.annotations.credited import WORK_MERGES, merges
from overheard.indexer.annotations.opinion_corrections import opinion_corrections, overruled
from overheard.indexer.annotations.refits import collection_refit, refit_version
from overheard.indexer.annotator import Annotator
from overheard.indexer.reviews import answers_to, with_answers
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import dictionary
from overheard.ner.reader import opinions_of, unpack
from overheard.ner.refitting import Refit, refitted_verdicts
from overheard.ner.works.finding import marked_titles, music_weights, with_context, works_in
from overheard.ner.works.table import music_share, title_table
from overheard.onair.spellings import merged
from overheard.records import CONTEXT, MENTION, json_lists, json_rows, value_lists
from overheard.storage.cache import stamp_of
from overheard.storage.interface import PostFilter
from overheard.text.phrases import spellings

#: An item of ``titles``: a use of a work's title, or a work of the context, which has no place.
#: ``score`` is how likely it is to be that work. All uses of one work share an opinion.
TITLE = pl.Struct(
    {
        **dict.fromkeys(["start", "end"], pl.Int64),
        **dict.fromkeys(["work", "artist"], pl.String),
        "score": pl.Float64,
        "opinion": pl.String,
        "sureness": pl.Float64,
    }
)
_WORK = ["post", "work", "artist"]
_MARKED = pl.Schema(
    {"artist": pl.String(), "text": pl.String(), "posts": pl.UInt32(), "in_context": pl.Boolean()}
)
#: A context's reading is not kept, so one that names no artist gets this weight as music.
_MUSIC_IN_A_CONTEXT = 0.01


def _annotate(
    titles: pl.DataFrame,
    on_music: float,
    merged_titles: pl.DataFrame,
    corrections: pl.DataFrame,
    answers: pl.DataFrame,
    refit: Refit | None,
    posts: pl.DataFrame,
) -> pl.DataFrame:
    readings = unpack(posts["reading"])
    music = music_weights(readings.posts["music"], on_music)
    read = posts.select("text", "artists", readings.posts["language"], music)
    own = works_in(read, readings.spans, json_rows(posts["mentions"], MENTION), titles)
    found = with_context(own, _of_contexts(posts, titles), posts["artists"])
    found = found.with_columns(merged(found["work"], merged_titles))
    found, _ = with_answers(found, "work", posts, answers)

    works = found.group_by(_WORK).agg(places=pl.struct("start", "end"))
    judged = refitted_verdicts(refit, posts[works["post"]], opinions_of(readings, works))
    works = works.hstack(judged.rename({"score": "sureness"}))
    works = works.hstack(posts.select("source", post_id="id")[works["post"]])
    works = overruled(works, corrections, pl.concat_list("work"), "sureness")
    found = found.join(works, on=_WORK, maintain_order="left")
    return pl.select(
        works=value_lists(found, "work", posts.height),
        titles=json_lists(found, TITLE, posts.height),
    )


def _of_contexts(posts: pl.DataFrame, titles: pl.DataFrame) -> pl.DataFrame:
    """The works in each post's context. A thread's title is weighed once for all its comments."""
    threads = posts.select("artists", "context_mentions", text=CONTEXT, row=pl.int_range(pl.len()))
    threads = threads.drop_nulls("text").group_by(pl.exclude("row"), maintain_order=True).agg("row")
    mentions = json_rows(threads["context_mentions"], MENTION)
    spans = mentions.select("post", "start", "end", "score", is_work=pl.col("label") == "Work")
    read = threads.with_columns(language=pl.lit(None, pl.String), music=_MUSIC_IN_A_CONTEXT)
    found = works_in(read, spans, mentions, titles)
    return found.with_columns(post=threads["row"].gather(found["post"])).explode("post")


def _titles(snapshot: Snapshot) -> pl.DataFrame:
    """The collection's ``title_table``."""

    def make() -> pl.DataFrame:
        posts = pl.DataFrame(
            list(snapshot.vocabulary.posts_of.items()),
            {"artist": pl.String, "posts": pl.Int64},
            orient="row",
        )
        names = snapshot.table("names").select("key", "artist").join(posts, on="artist")
        counts, terms = snapshot.cached("marked titles", marked), spellings(pl.Series(dictionary()))
        return title_table(listed(snapshot), counts, names, snapshot.state.posts, terms["terms"])

    def marked() -> pl.DataFrame:
        parts = [_MARKED.to_frame()]
        for posts in annotated_posts(snapshot, ["artists", "mentions", "context_mentions"]):
            for column in ("mentions", "context_mentions"):
                rows = marked_titles(json_rows(posts[column], MENTION), posts["artists"])
                counts = rows.group_by("artist", "text").agg(posts=pl.n_unique("post"))
                parts.append(counts.with_columns(in_context=column == "context_mentions"))
        return (
            pl.concat(parts).group_by("artist", "text").agg(pl.sum("posts"), pl.any("in_context"))
        )

    return snapshot.memo("titles", make)


def listed(snapshot: Snapshot) -> pl.DataFrame:
    """The titles in the catalogues, and those that have been played."""
    given = snapshot.cached(
        "listed titles",
        lambda: listed_titles(given_catalogue(snapshot).works),
        given_stamp(snapshot),
    )
    if not snapshot.state.plays:
        return given
    played = full_catalogue(snapshot).works.filter(source=SEEN)
    titles = snapshot.cached("played titles", lambda: listed_titles(played), stamp_of(played))
    return pl.concat([given, titles])


def _on_music(snapshot: Snapshot) -> float:
    return music_share(sum(snapshot.vocabulary.posts_of.values()), snapshot.state.posts)


def _version(snapshot: Snapshot) -> str:
    merged_titles = stamp_of(merges(snapshot, WORK_MERGES).with_row_index())
    return f"{_on_music(snapshot):.1f} {merged_titles} {refit_version(snapshot, 'opinions')}"


ANNOTATOR = Annotator[Snapshot](
    "Finding works",
    reads=["text", "context", "parent_title", "reading", "artists", "mentions", "context_mentions"],
    prepare=lambda snapshot: partial(
        _annotate,
        _titles(snapshot),
        _on_music(snapshot),
        merges(snapshot, WORK_MERGES),
        opinion_corrections(snapshot),
        answers_to(snapshot, "works"),
        collection_refit(snapshot, "opinions"),
    ),
    version=_version,
    # The other rows change only with this version or with that of the mentions.
    summary=lambda snapshot: _titles(snapshot).filter("may_change"),
)


def stored_works(
    snapshot: Snapshot, where: PostFilter, columns: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Batches with a ``TITLE`` for each post and work, and some ``columns`` of the post."""
    for posts in annotated_posts(snapshot, [*columns, "titles"], where):
        rows = json_rows(posts["titles"], TITLE).unique(_WORK, keep="first", maintain_order=True)
        yield rows.drop("post").with_columns(posts[name].gather(rows["post"]) for name in columns)
