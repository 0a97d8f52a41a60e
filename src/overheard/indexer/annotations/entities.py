"""The Contributors and Works in a collection's posts."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.catalogues import full_catalogue
from overheard.indexer.annotations.links import LINK_ITEM
from overheard.indexer.annotations.scheduled import named_by_links, named_by_plays, with_matched
from overheard.indexer.annotations.works import TITLE
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.spool import by_text_size
from overheard.ner.entities import Texts, added_rows, entities_in, named, tag_texts
from overheard.ner.mention_rows import KEYED_MENTION, widened
from overheard.ner.reader import with_texts
from overheard.ner.taggers import Tagger, load_tagger
from overheard.records import MENTION, ORDER, STORED_POST, json_rows
from overheard.sources import Source

STORED_COLUMNS = ["mentions", "titles", "links"]

_PLACE = ["post", "start", "end"]
#: The identities and times of some posts, and their mentions, whose ``post`` is a row of those.
_Part = tuple[pl.DataFrame, pl.DataFrame]


def collection_entities(
    snapshot: Snapshot,
    model: str | Path = "fast",
    texts: Texts | None = None,
    catalogue: Source | Sequence[Source] | None = None,
) -> pl.DataFrame:
    """The mentions in a collection's posts, or else in ``texts``, named from its catalogue.

    The default model's are stored with the posts, and another's are cached. A mention of the play
    that its post is linked to takes its name from that play. With a thesis model, the mentions are
    the union of the model's and those of the thesis's matcher.
    """
    tagger, added = load_tagger(model), added_rows(catalogue)
    if texts is not None or not snapshot.state.posts:
        known = full_catalogue(snapshot, added), snapshot.vocabulary.roster
        return entities_in([] if texts is None else texts, tagger, *known)
    if model == "fast" and added is None:
        return snapshot.cached("entities", lambda: _stored(snapshot))

    def compute() -> pl.DataFrame:
        posts, mentions = _in_order(_tagged_apart(snapshot, tagger, added))
        with_schedule = with_matched if tagger.kind == "thesis" else named_by_links
        return widened(with_schedule(snapshot, mentions, posts), posts)

    return (
        snapshot.cached(f"entities {tagger.fingerprint}", compute) if added is None else compute()
    )


def _stored(snapshot: Snapshot) -> pl.DataFrame:
    parts, batches = [], annotated_posts(snapshot, [*ORDER, "text", *STORED_COLUMNS])
    for posts in chain([STORED_POST.to_frame()], batches):
        links = json_rows(posts["links"], LINK_ITEM)
        mentions = named_by_plays(snapshot, _with_titles(posts), links)
        times = posts["created_at"].gather(mentions["post"])
        parts.append(widened(mentions, posts).with_columns(times))
    rows = pl.concat(parts).sort("created_at", "source", "post_id", maintain_order=True)
    return rows.drop("created_at")


def _with_titles(posts: pl.DataFrame) -> pl.DataFrame:
    """The stored mentions, with each of a post's works in place of those that it overlaps."""
    mentions = json_rows(posts["mentions"], MENTION)
    titles = json_rows(posts["titles"], TITLE).drop_nulls("start")
    titles = titles.select(*_PLACE, "score", label=pl.lit("Work"), name="work", name_score="score")
    # Where the two agree, the score of the span is still the reader's.
    titles = titles.update(mentions.filter(label="Work").select(*_PLACE, "score"), on=_PLACE)
    overlapped = mentions.join(titles, on="post").filter(
        pl.col("start") < pl.col("end_right"), pl.col("end") > pl.col("start_right")
    )
    kept = mentions.join(overlapped, on=_PLACE, how="anti")
    return pl.concat([kept, with_texts(titles, posts["text"])], how="diagonal").sort(_PLACE)


def _tagged_apart(
    snapshot: Snapshot, tagger: Tagger, added: pl.DataFrame | None
) -> Iterator[_Part]:
    known = full_catalogue(snapshot, added), snapshot.vocabulary.roster
    for batch in snapshot.posts(columns=[*ORDER, "text"]):
        for posts in by_text_size(batch.with_columns(key=pl.col("text").hash())):
            yield posts.select(ORDER), named(posts, tag_texts(posts, tagger), *known)


def _in_order(parts: Iterator[_Part]) -> _Part:
    """All the posts by time, and their mentions likewise."""
    posts, mentions, first = [], [], 0
    for rows, found in parts:
        posts.append(rows)
        narrow = found.cast({name: kind for name, kind in KEYED_MENTION.items() if name != "key"})
        mentions.append(narrow.drop("artist").with_columns(pl.col("post") + first))
        first += rows.height
    in_order = pl.concat(posts).with_row_index("read").sort(ORDER)
    place = in_order["read"].arg_sort()
    found = pl.concat(mentions)
    found = found.with_columns(post=place.gather(found["post"])).sort("post", "start")
    return in_order.drop("read"), found
