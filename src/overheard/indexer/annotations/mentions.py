"""The annotator that stores each post's mentions."""

import polars as pl

from overheard.catalogue.lookups import lookup
from overheard.indexer.annotations.annotate import Annotator
from overheard.indexer.changes import Changes
from overheard.indexer.spool import by_text_size
from overheard.indexer.view import View
from overheard.ner.finding import MODEL_VERSION
from overheard.records import ATTRIBUTION, MENTION, json_lists, json_rows, value_lists
from overheard.storage.interface import EVERY_POST, PostFilter
from overheard.threads import in_threads

#: A work that is under an artist, and has no catalogue's name, looks up their other titles.
IS_UNCATALOGUED = pl.col("artist").is_not_null() & pl.col("name").is_null()
TITLE_KEY = pl.concat_str("artist", "text", separator="\x1f")

#: For more lookups than this, reading every post beats asking for those that have any.
_MOST_LOOKUPS = 2_000


class _Mentions(Annotator):
    """A Contributor that gave its post an artist has that name. Others are looked up."""

    name, task = "mentions", "Naming entities"
    fields, reads = ("spans", "mentions", "lookups"), ("text", "attributions", "artists")

    def version(self, view: View) -> str:
        return MODEL_VERSION

    def digests(self, view: View) -> pl.DataFrame:
        from overheard.indexer.annotations.catalogues import catalogue_digests

        return catalogue_digests(view)

    def touched(self, view: View, changes: Changes) -> list[PostFilter]:
        return [changes.posts, *having_lookups(changes.lookups)]

    def annotate(self, view: View, posts: pl.DataFrame) -> pl.DataFrame:
        from overheard.indexer.annotations.catalogues import full_catalogue, given_roster
        from overheard.ner.finding.spans import read_spans, with_spans
        from overheard.ner.naming import default_mentions, faint_lookups, linker_for, name_mentions

        catalogue, roster = full_catalogue(view), given_roster(view)

        def annotate(part: pl.DataFrame) -> pl.DataFrame:
            texts, (topic, spans) = part["text"], read_spans(part["spans"])
            found = with_attributions(default_mentions(texts, spans, catalogue), part)
            linker = linker_for(found, catalogue)
            named = _placed(name_mentions(texts, found, topic, linker, roster), part)
            keys = [
                faint_lookups(texts, spans, catalogue),
                linker.lookups(found),
                named.filter(IS_UNCATALOGUED).select("post", key=TITLE_KEY),
            ]
            lookups = pl.concat(keys).select("post", lookup(pl.col("key")).cast(pl.String))
            return part.select(
                "spans",
                mentions=json_lists(named, MENTION, part.height),
                lookups=value_lists(lookups, "lookup", part.height),
            )

        posts = with_spans(posts, posts["spans"].is_null())
        return pl.concat(in_threads(annotate, by_text_size(posts)))


MENTIONS = _Mentions()


def having_lookups(lookups: pl.Series) -> list[PostFilter]:
    """The posts whose mentions rest on any of these."""
    if len(lookups) > _MOST_LOOKUPS:
        return [EVERY_POST]
    return [PostFilter(values={"lookups": lookups.cast(pl.String).to_list()})] * (len(lookups) > 0)


def with_attributions(mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Put the words that gave each post an artist in place of any mention that they overlap."""
    from overheard.ner.finding.spans import with_texts

    found = json_rows(posts["attributions"], ATTRIBUTION).select(
        "post",
        "start",
        "end",
        "score",
        label=pl.lit("Contributor"),
        is_faint=False,
        name="artist",
        name_score="score",
    )
    rows = mentions.select(
        pl.col("post", "start", "end").cast(pl.Int64), "score", "label", "is_faint"
    )
    last = found.select("post", last_start="start", last_end="end").sort("last_start")
    rows = rows.sort("end").join_asof(
        last,
        left_on="end",
        right_on="last_start",
        by="post",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    rows = rows.filter(pl.col("last_end").fill_null(0) <= pl.col("start")).drop(
        "last_start", "last_end"
    )
    # Where the two agree, the score of the span is still the tagger's.
    found = found.update(
        mentions.filter(label="Contributor").select(
            pl.col("post", "start", "end").cast(pl.Int64), "score"
        ),
        on=["post", "start", "end"],
    )
    return with_texts(pl.concat([rows, found], how="diagonal").sort("post", "start"), posts["text"])


def _placed(mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """A work goes under one of its post's artists: its maker, or the only one there is."""
    artists = pl.col("artists").list
    own = pl.when(artists.contains(pl.col("artist"))).then("artist")
    is_alone = (artists.len() == 1) & ~(pl.col("label") == "Contributor").any().over("post")
    rows = mentions.with_columns(posts["artists"].gather(mentions["post"]))
    return rows.with_columns(artist=pl.when(is_alone).then(artists.first()).otherwise(own))
