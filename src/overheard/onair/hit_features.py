"""The features of a hit, from which the ``cue`` network says whether it is used as a name."""

import polars as pl

from overheard.catalogue.wording import proper_words
from overheard.ner.finding.alone import name_scores
from overheard.ner.finding.background import commonness
from overheard.ner.finding.spans import read_spans
from overheard.onair.tracks import CueKind
from overheard.onair.words import MUSICAL

#: The ``commonness`` of the commonest words, and the least that tells more than chance.
_COMMONEST, _RAREST = 15.0, 1.5


def hit_features(hits: pl.DataFrame, words: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Its kind of cue, how ordinary the phrase is, how it is typed and what ``ner`` says of it."""
    term, is_telling = pl.col("term"), pl.col("slot").is_not_null()
    inside = (
        hits.select(at=pl.int_ranges("first", pl.col("last") + 1)).with_row_index().explode("at")
    )
    inside = words[inside["at"]].with_columns(inside["index"])
    phrases = (
        inside.hstack(_commonness(inside["plain"].fill_null("")))
        .group_by("index", maintain_order=True)
        .agg(
            pl.col("is_shouted", "is_accented", "is_hashtag", "is_handle").any(),
            phrase=pl.col("plain").filter(term.is_not_null()).str.join(" "),
            words=term.count(),
            rarest=pl.col("ordinary").filter(is_telling).min(),
            surprise=(_COMMONEST - pl.col("elsewhere")).filter(is_telling).sum().clip(0, 36),
            is_proper=term.is_in(proper_words()).all(),
            is_english=pl.col("cluster").filter(is_telling).is_not_null().all(),
            is_broken=term.is_null().any(),
            capitals=pl.col("is_capital").sum(),
        )
    )
    post = words.group_by("post", maintain_order=True).agg(
        words=term.count(),
        capitals=pl.col("is_capital").sum(),
        is_musical=pl.col("class").is_in(MUSICAL).any(),
    )[hits["post"]]
    opening, closing = words[hits["first"]], words[hits["last"]]
    before, after = words[hits["first"] - 1], words[hits["last"] + 1]
    others, other_capitals = (post[name] - phrases[name] for name in ("words", "capitals"))
    return hits.select(
        *((pl.col("kind") == kind.value).alias(kind.name.lower()) for kind in CueKind),
        *("is_work", "is_slip", "is_piece", "article", "details", "frame"),
        *phrases.drop("index", "phrase", "words", "capitals"),
        *_commonness(phrases["phrase"]),
        *_by_ner(hits, posts),
        post["is_musical"],
        closing["is_owner"],
        is_performer=pl.col("role") == "performer",
        is_classical="is_classical",
        is_composer=pl.col("role") == "composer",
        words=phrases["words"].clip(upper_bound=4),
        letters=phrases["phrase"].str.len_chars().clip(upper_bound=18),
        is_reworded=phrases["words"] != pl.col("terms").str.count_matches(" ") + 1,
        follows=_commonness((before["plain"] + " " + opening["plain"]).fill_null(""))["ordinary"],
        leads=_commonness((closing["plain"] + " " + after["plain"]).fill_null(""))["ordinary"],
        capitals=phrases["capitals"] / phrases["words"],
        starts_sentence=before["mark"].is_not_null() | before["is_handle"],
        ends_sentence=after["mark"].is_not_null(),
        is_quoted=((before["mark"] == '"') & (after["mark"] == '"')).fill_null(False),
        capital_before=before["is_capital"] & before["slot"].is_not_null(),
        proper_before=before["term"].is_in(proper_words()).fill_null(False),
        capital_after=after["is_capital"] & ~closing["is_owner"],
        has_capitals=other_capitals > 0,
        share_of_capitals=other_capitals / others.clip(1),
        is_alone=others == 0,
        other_words=others.clip(upper_bound=60).log1p(),
    )


def _commonness(phrases: pl.Series) -> pl.DataFrame:
    distinct = phrases.unique()
    counts = commonness(distinct).select(pl.col("elsewhere", "ordinary").clip(_RAREST))
    return counts[phrases.cast(pl.Enum(distinct)).to_physical()]


def _by_ner(hits: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """The name decision on each hit, its post's topic, and the tagger's spans that overlap it."""
    rows = hits["post"].unique(maintain_order=True)
    posts, tagged = posts[rows], read_spans(posts["spans"].gather(rows))
    hits = hits.with_columns(pl.col("post").rle_id().cast(pl.Int64)).with_row_index()
    is_longer = pl.col("end_tagged") - pl.col("start_tagged") > pl.col("end") - pl.col("start") + 4
    score, is_alike = pl.col("score"), pl.col("is_work") == pl.col("is_work_tagged")
    overlaps = (
        hits.join(tagged.spans, on="post", suffix="_tagged")
        .filter(pl.col("start_tagged") < pl.col("end"), pl.col("start") < pl.col("end_tagged"))
        .group_by("index")
        .agg(
            tagged=score.filter(~is_longer & is_alike).max(),
            tagged_otherwise=score.filter(~is_longer & ~is_alike).max(),
            tagged_longer=score.filter(is_longer).max(),
        )
    )
    # Each is asked about under its own words, so that its score is the same beside any play.
    asked = hits.select("post", "start", "end").unique(maintain_order=True)
    typed = (
        posts["text"].gather(asked["post"]).str.slice(asked["start"], asked["end"] - asked["start"])
    )
    asked = asked.with_columns(name_scores(posts["text"], asked.with_columns(name=typed), tagged))
    return (
        hits.join(overlaps, on="index", how="left", maintain_order="left")
        .join(asked, on=["post", "start", "end"], maintain_order="left")
        .select(
            pl.col("^tagged.*$").fill_null(0), "name_score", topic=tagged.topic.gather(hits["post"])
        )
    )
