"""The Contributors and Works in posts, with their formal names."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from overheard.catalogue.catalogue import Catalogue, built_in_catalogue
from overheard.errors import InputError
from overheard.ner.mention_rows import KEYED_MENTION, mention_rows, widened
from overheard.ner.naming import default_mentions, name_mentions
from overheard.ner.reader import load_reader, unpack
from overheard.ner.taggers import Tagger, load_tagger
from overheard.progress import report
from overheard.sources import Source
from overheard.sources.catalogue import read_catalogues
from overheard.text.roster import Roster

Texts = str | Sequence[str] | pl.DataFrame

_TEXTS_AT_ONCE = 20_000


def find_entities(
    texts: Texts, model: str | Path = "fast", catalogue: Source | Sequence[Source] | None = None
) -> pl.DataFrame:
    """One row for each mention, with its offsets, ``label`` and formal ``name``.

    Args:
        texts: Strings, which are numbered from 1, or a frame of ``id`` and ``text``.
        model: ``fast``, ``neural``, ``thesis``, or a folder that ``train_tagger`` wrote.
        catalogue: Files or frames of contributors and works, to add to the built-in one.

    >>> find_entities("more Shosty please")["name"].item()
    'Dmitri Shostakovich'
    """
    added = added_rows(catalogue)
    known = built_in_catalogue() if added is None else Catalogue(added)
    return entities_in(texts, load_tagger(model), known)


def added_rows(catalogue: Source | Sequence[Source] | None) -> pl.DataFrame | None:
    rows = read_catalogues(() if catalogue is None else catalogue)
    return None if rows.is_empty() else rows


def entities_in(
    texts: Texts, tagger: Tagger, catalogue: Catalogue, roster: Roster | None = None
) -> pl.DataFrame:
    """``find_entities``, with what is known already loaded."""
    posts, parts = as_posts(texts).with_columns(key=pl.col("text").hash()), []
    for start in range(0, posts.height or 1, _TEXTS_AT_ONCE):
        report("Finding entities", start, posts.height)
        batch = posts.slice(start, _TEXTS_AT_ONCE)
        if tagger.fingerprint == load_tagger().fingerprint:
            whole, found = unpack(load_reader().read(batch["text"]))
            topic = whole["music"]
            mentions = default_mentions(batch["text"], found, catalogue)
            rows = name_mentions(batch["text"], mentions, topic, catalogue, roster)
        else:
            rows = named(batch, tag_texts(batch, tagger), catalogue, roster)
        parts.append(widened(rows, batch))
    return pl.concat(parts)


def as_posts(texts: Texts) -> pl.DataFrame:
    """The ``text``, ``id`` and ``source`` of each. One with no id is numbered from 1."""
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, pl.DataFrame):
        texts = pl.DataFrame({"text": list(texts)}, {"text": pl.String})
    if "text" not in texts.columns:
        raise InputError(f"The frame has no text column, only {', '.join(texts.columns)}. Add one.")
    given = texts.columns
    return texts.select(
        pl.col("text").cast(pl.String).fill_null(""),
        id=(pl.col("id") if "id" in given else pl.int_range(1, pl.len() + 1)).cast(pl.String),
        source=(pl.col("source") if "source" in given else pl.lit(None)).cast(pl.String),
    )


def tag_texts(texts: pl.DataFrame, tagger: Tagger) -> pl.DataFrame:
    """The mentions in each distinct ``text``, under its ``key``."""
    parts, distinct = [KEYED_MENTION.to_frame()], texts.unique("key", maintain_order=True)
    for number, batch in enumerate(distinct.iter_slices(_TEXTS_AT_ONCE)):
        report("Finding entities", number * _TEXTS_AT_ONCE, distinct.height)
        parts.append(mention_rows(batch["key"], tagger.tag(batch["text"].to_list())))
    return pl.concat(parts)


def named(
    posts: pl.DataFrame, tagged: pl.DataFrame, catalogue: Catalogue, roster: Roster | None
) -> pl.DataFrame:
    """The ``tagged`` mentions of each post in turn, with their names. ``post`` is its row."""
    rows = posts.select("key", post=pl.int_range(pl.len()))
    mentions = rows.join(tagged, on="key", maintain_order="left_right").drop("key")
    mentions = mentions.cast({"label": pl.String, "score": pl.Float64, "name_score": pl.Float64})
    topic = unpack(load_reader().read(posts["text"])).posts["music"]
    return name_mentions(posts["text"], mentions, topic, catalogue, roster)
