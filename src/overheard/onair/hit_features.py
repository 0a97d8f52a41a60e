"""The features of a hit, from which the ``cue`` network says whether it is used as a name."""

import polars as pl

from overheard.catalogue.wording import proper_words
from overheard.ner.reader import Readings
from overheard.onair.model import logit
from overheard.onair.tracks import CueKind
from overheard.text.everyday import FUNCTION_WORDS
from overheard.text.frequency import LEAST_ZIPF, look_up

#: The Zipf frequency of the commonest words.
_COMMONEST = 7.5
#: The word before a phrase says much: "a beach house", "the beach house", "this Beach House".
_WORDS_BEFORE = {
    "after_a": ["a", "an", "my", "our", "your", "his", "her", "their"],
    "after_the": ["the"],
    "after_this": ["this", "that", "these", "some"],
}


def hit_features(hits: pl.DataFrame, words: pl.DataFrame, readings: Readings) -> pl.DataFrame:
    """Its kind of cue, how common its words are, how it is typed and what the reader says of it."""
    term, is_telling = pl.col("term"), pl.col("slot").is_not_null()
    languages = readings.posts["language"]
    inside = (
        hits.select(at=pl.int_ranges("first", pl.col("last") + 1)).with_row_index().explode("at")
    )
    inside = words[inside["at"]].with_columns(inside["index"])
    phrases = (
        inside.hstack(_frequency(inside["plain"], languages.gather(inside["post"])))
        .group_by("index", maintain_order=True)
        .agg(
            pl.col("is_shouted", "is_accented", "is_hashtag", "is_handle").any(),
            phrase=pl.col("plain").filter(term.is_not_null()).str.join(" "),
            words=term.count(),
            rarest=pl.col("zipf").filter(is_telling).min().fill_null(_COMMONEST),
            surprise=(_COMMONEST - pl.col("zipf")).filter(is_telling).sum().clip(0, 12),
            is_proper=term.is_in(proper_words()).all(),
            has_everyday_words=pl.col("is_everyday").filter(is_telling).all(),
            is_broken=term.is_null().any(),
            capitals=pl.col("is_capital").sum(),
        )
    )
    post = words.group_by("post", maintain_order=True).agg(
        words=term.count(), capitals=pl.col("is_capital").sum()
    )[hits["post"]]
    opening, closing = words[hits["first"]], words[hits["last"]]
    before, after = words[hits["first"] - 1], words[hits["last"] + 1]
    others, other_capitals = (post[name] - phrases[name] for name in ("words", "capitals"))
    language = languages.gather(hits["post"])
    return hits.select(
        *((pl.col("kind") == kind.value).alias(kind.name.lower()) for kind in CueKind),
        *("is_work", "is_misspelt", "is_part_of_tag", "is_classical", "article", "details"),
        *phrases.drop("index", "phrase", "words", "capitals"),
        *_frequency(phrases["phrase"], language),
        *_overlapping_spans(hits, readings.spans),
        *readings.posts[hits["post"]].select(
            logit("music"), logit("reaction"), logit("request"), logit("other")
        ),
        closing["is_owner"],
        is_performer=pl.col("role") == "performer",
        is_composer=pl.col("role") == "composer",
        words=phrases["words"].clip(upper_bound=4),
        letters=phrases["phrase"].str.len_chars().clip(upper_bound=18),
        is_reworded=phrases["words"] != pl.col("terms").str.count_matches(" ") + 1,
        follows=_frequency(before["plain"] + " " + opening["plain"], language)["zipf"],
        leads=_frequency(closing["plain"] + " " + after["plain"], language)["zipf"],
        **{
            name: before["term"].is_in(each).fill_null(False)
            for name, each in _WORDS_BEFORE.items()
        },
        after_function_word=before["term"].is_in(FUNCTION_WORDS).fill_null(False),
        before_function_word=after["term"].is_in(FUNCTION_WORDS).fill_null(False),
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


def _frequency(phrases: pl.Series, languages: pl.Series) -> pl.DataFrame:
    found = look_up(phrases.fill_null(""), languages)
    return found.with_columns(pl.col("zipf").clip(LEAST_ZIPF - 0.5))


def _overlapping_spans(hits: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """The best score of a span on each hit: of its label, of the other label, and much longer."""
    hits = hits.select("post", "start", "end", "is_work").with_row_index()
    is_longer = pl.col("end_span") - pl.col("start_span") > pl.col("end") - pl.col("start") + 4
    score, is_alike = pl.col("score"), pl.col("is_work") == pl.col("is_work_span")
    overlaps = (
        hits.join(spans, on="post", suffix="_span")
        .filter(pl.col("start_span") < pl.col("end"), pl.col("start") < pl.col("end_span"))
        .group_by("index")
        .agg(
            span=score.filter(~is_longer & is_alike).max(),
            other_span=score.filter(~is_longer & ~is_alike).max(),
            longer_span=score.filter(is_longer).max(),
        )
    )
    found = hits.select("index").join(overlaps, on="index", how="left", maintain_order="left")
    return found.drop("index").fill_null(0)
