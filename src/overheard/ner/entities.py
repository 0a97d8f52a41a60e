"""The Contributors and Works in posts, with their formal names."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import polars as pl

from overheard.errors import InputError
from overheard.indexer.view import View
from overheard.ner.catalogue import Catalogue
from overheard.ner.incremental import extended
from overheard.ner.known import full_catalogue, full_stamp
from overheard.ner.linking import link_mentions
from overheard.ner.mention_rows import KEYED_MENTION, mention_rows, widened
from overheard.ner.scheduled import named_by_plays, with_matched
from overheard.ner.taggers import Tagger, load_tagger
from overheard.progress import report
from overheard.records import Mention
from overheard.sources import Source
from overheard.sources.catalogue import read_catalogues

Texts = str | Sequence[str] | pl.DataFrame

_TEXTS_AT_ONCE = 20_000


def find_entities(
    texts: Texts, model: str | Path = "fast", catalogue: Source | Sequence[Source] | None = None
) -> pl.DataFrame:
    """One row for each mention in ``texts``: strings, numbered from 1, or ``id`` and ``text``.

    ``catalogue`` adds files or frames of contributors and works to the built-in one.
    """
    return _in_texts(texts, load_tagger(model), Catalogue(_added(catalogue)))


def collection_entities(
    view: View,
    model: str | Path = "fast",
    texts: Texts | None = None,
    catalogue: Source | Sequence[Source] | None = None,
) -> pl.DataFrame:
    """The mentions in a collection's posts, or else in ``texts``, named from its catalogue.

    A text is tagged once, and named again only when the catalogue changes. A mention of the play
    that its post is linked to takes its name from that play. With a thesis model, the mentions are
    the union of the model's and those of the thesis's matcher.
    """
    tagger, added = load_tagger(model), _added(catalogue)
    if texts is not None:
        return _in_texts(texts, tagger, full_catalogue(view, added))
    compute = partial(_in_collection, view, tagger, added)
    return view.cached(f"entities {tagger.fingerprint}", compute) if added is None else compute()


def _added(catalogue: Source | Sequence[Source] | None) -> pl.DataFrame | None:
    rows = read_catalogues(() if catalogue is None else catalogue)
    return None if rows.is_empty() else rows


def _in_texts(texts: Texts, tagger: Tagger, catalogue: Catalogue) -> pl.DataFrame:
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, pl.DataFrame):
        texts = pl.DataFrame({"text": list(texts)}, {"text": pl.String})
    if "text" not in texts.columns:
        raise InputError(f"The frame has no text column, only {', '.join(texts.columns)}. Add one.")
    given = texts.columns
    posts = texts.select(
        pl.col("text").cast(pl.String).fill_null(""),
        id=(pl.col("id") if "id" in given else pl.int_range(1, pl.len() + 1)).cast(pl.String),
        source=(pl.col("source") if "source" in given else pl.lit(None)).cast(pl.String),
    ).with_columns(key=pl.col("text").hash())
    named = _named(_tagged(posts, tagger, posts.height), catalogue)
    return widened(_of_posts(posts, named), posts)


def _in_collection(view: View, tagger: Tagger, added: pl.DataFrame | None) -> pl.DataFrame:
    posts: list[pl.DataFrame] = []  # without their texts, of which only a batch is ever held

    def texts() -> Iterator[pl.DataFrame]:
        for batch in view.posts(columns=["source", "id", "text", "created_at"]):
            keyed = batch.with_columns(key=pl.col("text").hash())
            posts.append(keyed.select("source", "id", "created_at", "key"))
            yield keyed.select("key", "text")

    def tag(new: pl.DataFrame) -> pl.DataFrame:
        return _tagged(new, tagger, view.state.posts, done=sum(map(len, posts)) - new.height)

    catalogue = cache(partial(full_catalogue, view, added))
    tagged = extended(view.cache, f"tags {tagger.fingerprint}", "", texts(), tag, KEYED_MENTION)
    if not posts:
        return _in_texts([], tagger, catalogue())
    named = extended(
        view.cache,
        f"names {tagger.fingerprint}",
        full_stamp(view, added),
        _whole_texts(tagged),
        lambda new: _named(new, catalogue()),
        KEYED_MENTION,
    )
    del tagged
    in_order = pl.concat(posts).sort("created_at", "source", "id")
    posts.clear()
    mentions = _of_posts(in_order, named)
    del named
    with_schedule = with_matched if tagger.kind == "thesis" else named_by_plays
    return widened(with_schedule(view, mentions, in_order), in_order)


def _tagged(texts: pl.DataFrame, tagger: Tagger, total: int, done: int = 0) -> pl.DataFrame:
    parts = [KEYED_MENTION.to_frame()]
    for batch in texts.unique("key", maintain_order=True).iter_slices(_TEXTS_AT_ONCE):
        report("Finding entities", done, total)
        parts.append(mention_rows(batch["key"], tagger.tag(batch["text"].to_list())))
        done += batch.height
    return pl.concat(parts)


def _whole_texts(tagged: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Batches that part no text's mentions, which are together and in order."""
    start = 0
    for length in (tagged["key"].rle_id() // _TEXTS_AT_ONCE).rle().struct["len"]:
        yield tagged.slice(start, length)
        start += length


def _named(tagged: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    parts = [KEYED_MENTION.to_frame()]
    for batch in _whole_texts(tagged):
        posts: dict[int, list[Mention]] = {}
        for key, *mention in batch.iter_rows():
            posts.setdefault(key, []).append(Mention(*mention))
        names = [m.name for post in link_mentions(list(posts.values()), catalogue) for m in post]
        parts.append(batch.with_columns(name=pl.Series(names, dtype=pl.String)))
    return pl.concat(parts)


def _of_posts(posts: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """The mentions of each post in turn. ``post`` is its row."""
    rows = posts.select("key").with_row_index("post")
    return rows.join(mentions, on="key", maintain_order="left_right").drop("key")
