"""The Contributors and Works in a collection's posts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from overheard.indexer.annotations.catalogues import full_catalogue
from overheard.indexer.annotations.followed import ORDER, followed_posts
from overheard.indexer.annotations.incremental import extended
from overheard.indexer.annotations.scheduled import named_by_links, with_matched
from overheard.indexer.annotations.works import WORKS, named_mentions
from overheard.indexer.spool import by_text_size
from overheard.indexer.view import View
from overheard.ner.entities import Texts, added_rows, entities_in, named, tag_texts
from overheard.ner.mention_rows import KEYED_MENTION, widened
from overheard.ner.taggers import Tagger, load_tagger
from overheard.sources import Source

#: The identities and times of some posts, and their mentions, whose ``post`` is a row of those.
_Part = tuple[pl.DataFrame, pl.DataFrame]


def collection_entities(
    view: View,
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
    if texts is not None or not view.state.posts:
        known = full_catalogue(view, added), view.vocabulary.roster
        return entities_in([] if texts is None else texts, tagger, *known)
    if model == "fast" and added is None:
        rows = followed_posts(view, "entities", WORKS, ["mentions", "renamings"], _stored)
        return rows.drop("created_at").rename({"id": "post_id"})

    def compute() -> pl.DataFrame:
        posts, mentions = _in_order(_tagged_apart(view, tagger, added))
        with_schedule = with_matched if tagger.kind == "thesis" else named_by_links
        return widened(with_schedule(view, mentions, posts), posts)

    return view.cached(f"entities {tagger.fingerprint}", compute) if added is None else compute()


def _stored(posts: pl.DataFrame) -> pl.DataFrame:
    mentions = named_mentions(posts)
    rows = widened(mentions, posts).rename({"post_id": "id"})
    return rows.with_columns(posts["created_at"].gather(mentions["post"]))


def _tagged_apart(view: View, tagger: Tagger, added: pl.DataFrame | None) -> Iterator[_Part]:
    def keyed() -> Iterator[pl.DataFrame]:
        for posts in view.posts(columns=[*ORDER, "text"]):
            yield from by_text_size(posts.with_columns(key=pl.col("text").hash()))

    tag = partial(tag_texts, tagger=tagger)
    tagged = extended(view.cache, f"tags {tagger.fingerprint}", "", keyed(), tag, KEYED_MENTION)
    known = full_catalogue(view, added), view.vocabulary.roster
    for posts in keyed():
        yield posts.select(ORDER), named(posts, tagged, *known)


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
