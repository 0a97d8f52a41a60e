"""The opinion of any artist or work in a post, from its stored reading."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from overheard.ner.reader.readings import Readings, with_texts
from overheard.records import OPINIONS
from overheard.text.analysis import analyse


def opinions_of(
    readings: Readings, targets: pl.DataFrame, prior: Sequence[float] = (1, 1, 1)
) -> pl.DataFrame:
    """The ``opinion`` of each target, its ``score``, and the probability of each of ``OPINIONS``.

    A target has a ``post``, and either a ``start`` and an ``end`` or a list of such ``places``.
    A place takes the opinion of the span that fits it best or, with no span there, the post's
    opinion of whoever it is about. A target with no place takes the opinion of the whole post.
    ``prior`` is as for ``verdicts``.
    """
    numbered = targets.select(pl.col("post").cast(pl.Int64), target=pl.int_range(pl.len()))
    if "places" in targets.columns:
        places = numbered.with_columns(targets["places"]).explode("places").unnest("places")
    else:
        places = numbered.hstack(targets.select("start", "end"))
    start, end, span_start, span_end = map(pl.col, ("start", "end", "start_span", "end_span"))
    shared = pl.min_horizontal(end, span_end) - pl.max_horizontal(start, span_start)
    covered = pl.max_horizontal(end, span_end) - pl.min_horizontal(start, span_start)
    marked = (
        places.select("post", "target", pl.col("start", "end").cast(pl.Int64))
        .drop_nulls("start")
        .with_row_index("place")
        .join_where(
            readings.spans.rename(lambda name: name if name in OPINIONS else f"{name}_span"),
            pl.col("post") == pl.col("post_span"),
            start < span_end,
            end > span_start,
        )
        .sort(shared / covered, "score_span", span_start, "is_work_span")
        .unique("place", keep="last")
        .sort("place")
        .group_by("target")
        .agg(pl.col(OPINIONS).mean())
    )
    is_placed = pl.col("target").is_in(places.drop_nulls("start")["target"].implode())
    of_post = (
        pl.when(is_placed).then(f"subject_{each}").otherwise(each).alias(each) for each in OPINIONS
    )
    unmarked = numbered.hstack(readings.posts[numbered["post"]]).select(of_post)
    shares = numbered.join(marked, on="target", how="left", maintain_order="left").select(
        pl.col(each).fill_null(unmarked[each]) for each in OPINIONS
    )
    return verdicts(shares, prior).hstack(shares)


def verdicts(shares: pl.DataFrame, prior: Sequence[float] = (1, 1, 1)) -> pl.DataFrame:
    """The likeliest ``opinion`` of each row, and its probability as ``score``.

    ``shares`` has a column for each of ``OPINIONS``, and ``prior`` says how common each is among
    such posts. Both answers are null where the shares are.
    """
    odds = shares.select(OPINIONS).to_numpy() * prior
    score = pl.Series(np.round(odds.max(1) / odds.sum(1), 3), nan_to_null=True)
    opinion = pl.Series(OPINIONS).gather(odds.argmax(1))
    return pl.select(opinion=pl.when(score.is_not_null()).then(opinion), score=score)


def places_of(readings: Readings, texts: pl.Series, names: pl.Series) -> pl.Series:
    """For each text, the ``places`` of the spans that spell one of its list of ``names``.

    A span may hold only some of a name's words, as "kanye" does, or join them, as a hashtag does.
    """
    spans = with_texts(readings.spans.select("post", "start", "end"), texts)
    spans = spans.with_columns(said=analyse(spans["text"]))
    named = pl.select(post=pl.int_range(len(names)), name=names).explode("name").drop_nulls()
    named = named.with_columns(name=analyse(named["name"].cast(pl.String)))
    said, name = pl.col("said"), pl.col("name")
    is_part = pl.format(" {} ", name).str.contains(pl.format(" {} ", said), literal=True)
    is_joined = said.str.replace_all(" ", "") == name.str.replace_all(" ", "")
    found = (
        spans.join(named, on="post", maintain_order="left")
        .filter(is_part | is_joined, said != "")
        .group_by("post")
        .agg(places=pl.struct("start", "end").unique(maintain_order=True))
    )
    posts = pl.select(post=pl.int_range(len(texts)))
    return posts.join(found, on="post", how="left", maintain_order="left")["places"]
