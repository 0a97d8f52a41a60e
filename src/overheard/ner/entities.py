"""The Contributors and Works in posts, with their formal names."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import polars as pl

from overheard.errors import InputError
from overheard.indexer.view import View
from overheard.ner.catalogue import Catalogue
from overheard.ner.known import full_catalogue, listed_catalogue
from overheard.ner.linking import link_mentions
from overheard.ner.links import collection_links
from overheard.ner.onair.naming import names_from_plays
from overheard.ner.onair.tracks import Tracks
from overheard.ner.taggers import Tagger, load_tagger
from overheard.progress import report
from overheard.records import Mention
from overheard.sources import Source
from overheard.sources.catalogue import read_catalogues

Texts = Sequence[str] | pl.DataFrame

_MENTION = {
    "start": pl.Int64,
    "end": pl.Int64,
    "text": pl.String,
    "label": pl.String,
    "score": pl.Float64,
    "name": pl.String,
}
_COLUMNS = ["post_id", "start", "end", "text", "label", "name", "score", "source"]
_TEXTS_AT_ONCE = 20_000


def find_entities(
    texts: Texts, model: str | Path = "fast", catalogue: Source | Sequence[Source] | None = None
) -> pl.DataFrame:
    """One row for each mention in ``texts``: strings, numbered from 1, or ``id`` and ``text``.

    ``catalogue`` adds files or frames of contributors and works to the built-in one.
    """
    given = None if catalogue is None else read_catalogues(catalogue)
    return _in_texts(texts, load_tagger(model), Catalogue(given))


def collection_entities(
    view: View,
    model: str | Path = "fast",
    texts: Texts | None = None,
    catalogue: Source | Sequence[Source] | None = None,
) -> pl.DataFrame:
    """The mentions in a collection's posts, or else in ``texts``, named from its catalogue.

    A text is tagged once, and named again only when the catalogue changes. A mention of the play
    that its post is linked to takes its name from that play.
    """
    tagger = load_tagger(model)
    known, stamp = full_catalogue(
        view, read_catalogues(catalogue) if catalogue is not None else None
    )
    if texts is not None:
        return _in_texts(texts, tagger, known)

    def compute() -> pl.DataFrame:
        posts = _posts(view)
        tagged = _extended(view, f"tags {tagger.fingerprint}", "", posts, _tagging(tagger))

        def name(new: pl.DataFrame) -> pl.DataFrame:
            return _named(tagged.join(new, on="hash", how="semi", maintain_order="left"), known)

        named = _extended(view, f"names {tagger.fingerprint}", stamp, posts, name)
        return _named_by_plays(view, _of_posts(posts, named))

    return (
        view.cached(f"entities {tagger.fingerprint}", compute) if catalogue is None else compute()
    )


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
    ).with_columns(hash=pl.col("text").hash())
    return _of_posts(posts, _named(_tagging(tagger)(posts.unique("hash")), catalogue))


def _posts(view: View) -> pl.DataFrame:
    columns = ["source", "id", "text", "created_at"]
    batches = [batch.select(columns) for batch in view.posts(columns=columns)]
    posts = (
        pl.concat(batches) if batches else pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    )
    return posts.sort("created_at", "source", "id").with_columns(hash=pl.col("text").hash())


def _extended(
    view: View,
    name: str,
    stamp: str,
    posts: pl.DataFrame,
    compute: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """Rows for each distinct text, by its ``hash``: from the cache, or else computed and cached."""
    stamp = f"{stamp} {pl.__version__}"
    kept, texts = view.cache.load(name, stamp), posts.unique("hash")
    if kept is None:
        rows = compute(texts)
    else:
        new = texts.join(kept, on="hash", how="anti")
        current = kept.join(texts, on="hash", how="semi", maintain_order="left")
        if new.is_empty() and current.height == kept.height:
            return kept
        rows = pl.concat([current, compute(new)])
    view.cache.save(name, rows, stamp)
    return rows


def _tagging(tagger: Tagger) -> Callable[[pl.DataFrame], pl.DataFrame]:
    def tag(texts: pl.DataFrame) -> pl.DataFrame:
        parts = [_as_rows([], [])]
        for number, batch in enumerate(texts.iter_slices(_TEXTS_AT_ONCE)):
            report("Finding entities", number * _TEXTS_AT_ONCE, texts.height)
            parts.append(_as_rows(batch["hash"], tagger.tag(batch["text"].to_list())))
        return pl.concat(parts)

    return tag


def _as_rows(hashes: Iterable[int], posts: list[list[Mention]]) -> pl.DataFrame:
    """One row for each mention. A text with none keeps an empty row, to show that it is done."""
    rows: list[tuple[object, ...]] = []
    for key, mentions in zip(hashes, posts, strict=True):
        rows += [(key, m.start, m.end, m.text, m.label, m.score, m.name) for m in mentions] or [
            (key, *[None] * len(_MENTION))
        ]
    return pl.DataFrame(rows, {"hash": pl.UInt64, **_MENTION}, orient="row")


def _named(tagged: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Fill in ``name``. The rows of each text are together and in order."""
    batches = tagged.with_columns(batch=pl.col("hash").rle_id() // _TEXTS_AT_ONCE)
    parts = [_as_rows([], [])]
    for batch in batches.partition_by("batch", include_key=False):
        posts: dict[int, list[Mention]] = {}
        for key, start, end, text, label, score, _ in batch.iter_rows():
            mentions = posts.setdefault(key, [])
            if text is not None:
                mentions.append(Mention(start, end, text, label, score))
        parts.append(_as_rows(posts, link_mentions(list(posts.values()), catalogue)))
    return pl.concat(parts)


def _of_posts(posts: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    return (
        posts.select("source", "hash", post_id="id")
        .join(mentions.drop_nulls("text"), on="hash", maintain_order="left_right")
        .select(_COLUMNS)
    )


def _named_by_plays(view: View, mentions: pl.DataFrame) -> pl.DataFrame:
    links = collection_links(view)
    if links.is_empty():
        return mentions
    plays = view.plays().join(
        links,
        left_on=["station", "id"],
        right_on=["station", "play_id"],
        how="semi",
        nulls_equal=True,
    )
    tracks = Tracks(listed_catalogue(view)[0]).of(plays)
    linked = (
        mentions.with_row_index("row")
        .join(links.select("source", "post_id", "station", id="play_id"), on=["source", "post_id"])
        .join(
            plays.select("station", "id").with_row_index("play"),
            on=["station", "id"],
            nulls_equal=True,
        )
    )
    names = names_from_plays(
        [
            (text, label, name, tracks[play])
            for text, label, name, play in linked.select(
                "text", "label", "name", "play"
            ).iter_rows()
        ]
    )
    return mentions.with_columns(
        mentions["name"].clone().scatter(linked["row"], pl.Series(names, dtype=pl.String))
    )
