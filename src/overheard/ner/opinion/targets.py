"""Opinions of targets, frames in and frames out."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from overheard.catalogue.catalogue import built_in_catalogue
from overheard.ner.entities import Texts, as_posts, entities_in
from overheard.ner.opinion.masking import mask
from overheard.ner.opinion.model import OpinionModel, load_opinion_model
from overheard.ner.reader import verdicts
from overheard.ner.taggers import load_tagger
from overheard.records import NAMES, OPINIONS


def judge(
    targets: pl.DataFrame, model: OpinionModel, prior: Sequence[float] = (1, 1, 1)
) -> pl.DataFrame:
    """The ``opinion`` of each row's target, and as ``score`` the probability of that opinion.

    ``targets`` has the columns that ``masked`` reads. ``prior`` says how common each of
    ``OPINIONS`` is among such posts; by default a rare one is found as often as a common one.
    """
    texts = pl.Series(masked(targets), dtype=pl.String)
    distinct = texts.unique(maintain_order=True)  # reposts, and "A - B", mask alike
    shares = pl.DataFrame(model.probabilities(distinct.to_list()), OPINIONS, orient="row")
    answers = verdicts(shares, prior).with_columns(text=distinct)
    return texts.to_frame("text").join(answers, on="text", maintain_order="left").drop("text")


def masked(targets: pl.DataFrame) -> list[str]:
    """Each row's ``text``, with marks for its names and titles.

    The target goes by ``names``, which the text need not hold. ``others`` names the post's other
    artists, and ``mentions`` is a list of each one's ``start``, ``end``, ``label`` and ``name``.
    """
    # Flat columns come into Python several times faster than lists of structs.
    lengths = targets["mentions"].list.len().fill_null(0)
    flat = targets.filter(lengths > 0)["mentions"].explode().struct.unnest()
    found = flat.select("start", "end", "label", "name").iter_rows()
    columns = (targets[name].to_list() for name in ("text", "names", "others"))
    return [
        mask(text, names, others, list(islice(found, length)))
        for text, names, others, length in zip(*columns, lengths.to_list(), strict=True)
    ]


def artist_targets(posts: pl.DataFrame) -> pl.DataFrame:
    """A row for each ``artist`` among each post's ``artists``, ready to be judged."""
    return (
        posts.filter(pl.col("artists").list.len() > 0)
        .with_columns(artist="artists")
        .explode("artist")
        .with_columns(names=pl.concat_list("artist"))
        .with_columns(others=pl.col("artists").list.set_difference("names"))
    )


def with_mentions(posts: pl.DataFrame) -> pl.DataFrame:
    """Add the ``mentions`` that the fast tagger finds in each ``text``."""
    found = (
        entities_in(posts.select("text"), load_tagger(), built_in_catalogue())
        .group_by(row=pl.col("post_id").cast(pl.UInt32))
        .agg(mentions=pl.struct("start", "end", "text", "label", "name"))
    )
    numbered = posts.with_row_index("row", offset=1)
    return numbered.join(found, on="row", how="left", maintain_order="left").drop("row")


def named_targets(posts: pl.DataFrame) -> pl.DataFrame:
    """Make each ``text`` and ``artist`` ready to be judged. With no artist, the whole text is."""
    names = pl.concat_list("artist").list.drop_nulls()
    return with_mentions(posts).with_columns(names=names, others=pl.lit([], NAMES))


def find_opinions(texts: Texts, model: str | Path = "fast") -> pl.DataFrame:
    """What each text thinks of each artist in it, as an ``opinion`` and its ``score``.

    ``texts`` are strings, numbered from 1, or a frame of ``text`` and perhaps ``id``. A frame with
    an ``artist`` column is judged on that artist alone. ``model`` is ``fast``, ``neural`` or a
    folder that ``train_opinions`` wrote.

    >>> find_opinions("I love Blur but can't stand Oasis").select("artist", "opinion").rows()
    [('Blur', 'positive'), ('Oasis', 'negative')]
    """
    judged_by = load_opinion_model(model)
    posts = as_posts(texts).select("text", "source", post_id="id")
    if isinstance(texts, pl.DataFrame) and "artist" in texts.columns:
        targets = named_targets(posts.with_columns(texts["artist"].cast(pl.String)))
    else:
        field = pl.element().struct.field
        artists = pl.coalesce(field("name"), field("text")).filter(field("label") == "Contributor")
        named = pl.col("mentions").list.eval(artists.unique(maintain_order=True))
        targets = artist_targets(with_mentions(posts).with_columns(artists=named))
    return targets.select("post_id", "source", "artist").hstack(judge(targets, judged_by))
