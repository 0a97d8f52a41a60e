"""The annotator that stores each post's mentions."""

from functools import partial

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.indexer.annotations.catalogues import full_catalogue, given_roster, listed_stamp
from overheard.indexer.annotator import Annotator
from overheard.records import ATTRIBUTION, MENTION, json_lists, json_rows
from overheard.text.roster import Roster


def _mentions(catalogue: Catalogue, roster: Roster, posts: pl.DataFrame) -> pl.DataFrame:
    """A Contributor that gave its post an artist has that name. Others are looked up."""
    from overheard.ner.finding.spans import read_spans
    from overheard.ner.naming import default_mentions, linker_for, name_mentions

    texts, (topic, spans) = posts["text"], read_spans(posts["spans"])
    found = with_attributions(default_mentions(texts, spans, catalogue), posts)
    named = _placed(name_mentions(texts, found, topic, linker_for(found, catalogue), roster), posts)
    return json_lists(named, MENTION, posts.height).to_frame("mentions")


ANNOTATOR = Annotator(
    "Naming entities",
    reads=["text", "spans", "attributions", "artists"],
    prepare=lambda view: partial(_mentions, full_catalogue(view), given_roster(view)),
    version=listed_stamp,
)


def with_attributions(mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Put the words that gave each post an artist in place of any mention that they overlap."""
    from overheard.ner.finding.spans import with_texts

    found = (
        json_rows(posts["attributions"], ATTRIBUTION)
        .drop_nulls("start")
        .select(
            "post",
            "start",
            "end",
            "score",
            label=pl.lit("Contributor"),
            is_faint=False,
            name="artist",
            name_score="score",
        )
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
