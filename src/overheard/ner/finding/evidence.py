"""What a collection shows of each phrase, in steps so coarse that one post seldom moves any."""

import math

import polars as pl

from overheard.text.frequency import LEAST_ZIPF

#: What the frequency of a word that is too rare for the table is taken to be.
_RARE = LEAST_ZIPF - 0.5


def word_counts(counts: pl.DataFrame) -> pl.DataFrame:
    """Each word in a post or a context, with its ``uses`` and the means of its other counts."""
    rows = counts.filter(pl.col("name") == "", (pl.col("uses") > 0) | (pl.col("in_context") > 0))
    uses = pl.col("uses").clip(1)
    return rows.select(
        "phrase",
        "uses",
        pl.col("capitals", "lower", "tags", "everyday") / uses,
        word_music=pl.col("music") / 1000 / uses,
        usual_zipf=(pl.col("zipf") / 1000 / uses).clip(_RARE),
    )


def with_evidence(rows: pl.DataFrame, counts: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """Add ``records.EVIDENCE`` to the phrases of the names that ``table`` has grouped.

    Of the artist, it has their ``prior``, the log of the reader's mentions and the share of those
    in posts on music. Of the phrase: the log of its mentions, and the share of the reader's marks
    that call it a title. The rest is of its rarest word, and ``excess`` is the log of how much
    commoner that is here than in its language at large.
    """
    whole = pl.coalesce("root", "key")
    by_artist = rows.unique("key").group_by(whole.alias("whole"))
    artists = by_artist.agg(
        pl.col("prior").max(), of_artist=pl.sum("named"), on_music=pl.sum("named_music")
    )
    marks = counts.filter(pl.col("named") + pl.col("titled") > 0)
    marks = marks.group_by("phrase").agg(pl.col("named", "titled").sum() / 1000)
    rarest = (
        rows.select("phrase", word=pl.col("phrase").str.split(" "))
        .explode("word")
        .join(words.rename({"phrase": "word"}), on="word")
        .sort("uses", "word")
        .unique("phrase", keep="first")
    )
    rows = rows.drop("prior", "named").with_columns(whole=whole).join(artists, on="whole")
    rows = rows.join(marks, "phrase", "left").join(rarest, "phrase", "left")
    rows = rows.with_columns(pl.col("named", "titled", *words.columns[1:]).fill_null(0))

    uses, named, of_artist = pl.col("uses"), pl.col("named"), pl.col("of_artist") / 1000
    size = 2 ** round(math.log2(1 + words["uses"].sum()))
    expected = size * 10 ** (pl.col("usual_zipf") - 9)
    return rows.with_columns(
        _steps(pl.col("capitals", "lower", "tags", "word_music"), 0.2),
        usual_zipf=_steps(pl.col("usual_zipf"), 0.5),
        artist_named=_steps((1 + of_artist).log(2), 0.5),
        artist_music=_steps(pl.col("on_music") / 1000 / (of_artist + 0.05), 0.2),
        is_variant=pl.col("phrase").ne_missing(pl.col("own_phrase")),
        named=_steps((1 + named).log(2), 0.5),
        titled=_steps(pl.col("titled") / (pl.col("titled") + named + 0.5), 0.2),
        uses=_steps((1 + uses).log(2), 1),
        named_share=_steps((named / uses.clip(1)).clip(0, 1).sqrt(), 0.125),
        # One use more than was expected proves nothing.
        excess=_steps(((uses + 1) / (expected + 2)).log10().clip(0, 3), 0.5),
    )


def _steps(values: pl.Expr, step: float) -> pl.Expr:
    return (values / step).round() * step
