"""Labelled "Now Playing" posts, made from a play log as the thesis's bot would have posted it."""

import re
from typing import Any
from zlib import crc32

import polars as pl

from overheard.catalogue.credits import split_credits
from overheard.catalogue.entries import built_in_names
from overheard.ner.taggers.augment import Parts, post_of
from overheard.sources import ReadOptions, Source, read_plays
from overheard.sources.labelled import LabelledPost


def read_log(log: Source, **reading: Any) -> pl.DataFrame:
    """A log's plays. Only their titles and credits are used here, so any zone will do."""
    return pl.concat(batch.rows for batch in read_plays(log, ReadOptions(tz="UTC", **reading)))


def now_playing_posts(plays: pl.DataFrame) -> list[LabelledPost]:
    """One "Now Playing A, B - Title #a,#b URL" post for each distinct play that has a credit."""
    posts = {}
    for title, names in zip(plays["title"], contributors(plays), strict=True):
        if not names:
            continue
        parts: Parts = [("Now Playing ", None)]
        for name in names:
            parts += [(name, "Contributor"), (", ", None)]
        hashtags = ",".join("#" + re.sub(r"[\W_]", "", name.lower()) for name in names)
        link = f"https://example.org/{crc32(title.encode()):x}"
        parts[-1:] = [(" - ", None), (title, "Work"), (f" {hashtags} {link}", None)]
        post = post_of(parts)
        posts[post.text] = post
    return list(posts.values())


def credited_names(plays: pl.DataFrame) -> list[str]:
    """Every name that the plays credit, which the thesis adds to its gazetteers."""
    return [name for names in contributors(plays) for name in names]


def contributors(plays: pl.DataFrame) -> list[list[str]]:
    """The names credited in each play, composer first."""
    credits = plays.select(pl.concat_list("composer", "performers", "artist").list.drop_nulls())
    rows = credits.to_series().to_list()
    distinct = list(dict.fromkeys(credit for row in rows for credit in row))
    names = dict(zip(distinct, split_credits(distinct, built_in_names()), strict=True))
    return [list(dict.fromkeys(name for credit in row for name in names[credit])) for row in rows]
