"""The phrases of posts that could stand for a play nearby: by a cue, or by describing its work."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from overheard.catalogue.spelling import SpellingIndex
from overheard.catalogue.titles import STRUCTURAL, Title, agreement, describe
from overheard.catalogue.vocabulary import CATALOGUES, TITLE_GLUE
from overheard.onair.tracks import CueKind, Track, cue_rows
from overheard.text.everyday import common_words
from overheard.text.tokens import ranges

_KEY_WORDS = ["major", "minor", "flat", "sharp"]
_NOTES = [*"abcdefg", "ab", "bb", "db", "eb", "gb"]
_MIN_TAG_PIECE = 5
_LONGEST_DESCRIPTION = 30  # words
#: A phrase that a post repeats is looked at this many times.
_MAX_REPEATS = 3


def find_hits(words: pl.DataFrame, near: pl.DataFrame, tracks: Sequence[Track]) -> pl.DataFrame:
    """A row for each phrase (rows ``first`` to ``last`` of ``words``) and each play that it fits.

    ``near`` pairs each ``post`` with each ``play`` around it. A hit has the columns of its cue. If
    its ``role`` is ``other_work``, it names or describes another work by someone on the play.
    """
    cues, owners = cue_rows(tracks, near["play"].unique())
    named = _named(_phrases(words, cues), near, cues, owners)
    people = named.filter(~pl.col("role").is_in(["work", "other_work"]))
    hits = pl.concat([named, _described(words, near, people, tracks)], how="diagonal_relaxed")
    is_other_work, is_guess = (
        pl.col("role") == "other_work",
        pl.col("is_misspelt") | pl.col("is_part_of_tag"),
    )
    hits = (
        hits.with_columns(pl.col(pl.Boolean).fill_null(False), pl.col("details").fill_null(0))
        .join(people.select("post", "play", is_named=True).unique(), ["post", "play"], "left")
        .filter(~is_other_work | pl.col("is_named"))
        .sort("first", "last", "play", is_other_work, is_guess, "kind", "role", "name", "terms")
        .unique(["first", "last", "play"], keep="first", maintain_order=True)
        .drop("is_named")
    )
    hits = _outside_longer_names(hits, words.height)
    # The "the" of "The Cure" is part of the hit, and ``article`` is -1 where a post leaves it out.
    is_there = (words["term"].gather(hits["first"] - 1) == "the").fill_null(False)
    is_wanted = pl.col("terms").str.starts_with("the ") & ~pl.col("key").str.starts_with("the")
    hits = hits.with_columns(
        pl.col("first") - (is_wanted & is_there),
        article=is_wanted * (2 * is_there.cast(pl.Int8) - 1),
        is_classical=pl.Series([track.is_classical for track in tracks]).gather(hits["play"]),
        is_work=pl.col("role").is_in(["work", "other_work"]),
    )
    return hits.with_columns(
        words["start"].gather(hits["first"]), words["end"].gather(hits["last"])
    )


def _named(
    phrases: pl.DataFrame, near: pl.DataFrame, cues: pl.DataFrame, owners: pl.DataFrame
) -> pl.DataFrame:
    """Each phrase with each of its cues nearby. The large joins are of numbers alone."""
    keys = pl.col("key").cast(pl.Enum(phrases["key"].unique()), strict=False).to_physical()
    on_air = cues.select("owner", keys).with_row_index("cue").drop_nulls().join(owners, on="owner")
    found = (
        phrases.select("post", keys)
        .with_row_index("phrase")
        .join(near.select("post", "play"), on="post")
        .join(on_air, on=["play", "key"])
    )
    return phrases[found["phrase"]].with_columns(found["play"], *cues[found["cue"]].drop("owner"))


def _phrases(words: pl.DataFrame, cues: pl.DataFrame) -> pl.DataFrame:
    """Each run of words whose key is a cue's. It grows by a word while it begins any such key."""
    keys = cues["key"].unique().sort()
    readings = _readings(words, cues)
    following_words = readings.filter(~pl.col("is_part_of_tag"))
    runs = readings.rename({"term": "key"}).with_columns(first="last")
    found = [runs.clear()]
    while len(keys) and not runs.is_empty():
        distinct = runs["key"].unique()
        following = keys.gather(keys.search_sorted(distinct).clip(upper_bound=len(keys) - 1))
        begun = distinct.filter(
            pl.select(pl.lit(following).str.starts_with(pl.lit(distinct))).to_series()
        )
        runs = runs.filter(pl.col("key").is_in(begun.implode()))
        found.append(
            runs.filter(pl.col("key").is_in(distinct.filter(following == distinct).implode()))
        )
        runs = (
            runs.filter(~pl.col("is_part_of_tag"))
            .with_columns(pl.col("slot") + 1)
            .join(following_words, on="slot", suffix="_next")
            .filter(~(pl.col("is_misspelt") & pl.col("is_misspelt_next")))
            .with_columns(
                pl.col("key") + pl.col("term"),
                pl.col("is_misspelt") | pl.col("is_misspelt_next"),
                last="last_next",
            )
            .select(runs.columns)
        )
    phrases = pl.concat(found).drop("slot").sort("first", "last")
    return phrases.filter(pl.int_range(pl.len()).over("post", "key") < _MAX_REPEATS)


def _readings(words: pl.DataFrame, cues: pl.DataFrame) -> pl.DataFrame:
    """Each word as typed, as each word that it could be a misspelling of, and as a tag's ends."""
    term, meant = pl.col("term"), pl.col("meant")
    words = words.drop_nulls("slot").rename({"at": "last"})
    listed = (
        cues.filter(pl.col("kind") <= CueKind.SURNAME.value)["terms"]
        .unique()
        .str.split(" ")
        .explode()
    )
    unusual = list(set(words["term"].unique()) - common_words())
    near = SpellingIndex(listed.filter(listed.str.len_chars() > 3)).near(unusual)
    misspelt = pl.DataFrame(
        [
            (word, each)
            for word, found in zip(unusual, near, strict=True)
            for each, edits in found.items()
            if each != word and (not edits or each[0] == word[0] or len(each) > 7)
        ],
        {"term": pl.String, "meant": pl.String},
        orient="row",
    )
    cut = pl.col("cut")
    tags = (
        words.filter(pl.col("is_hashtag") | pl.col("is_handle"))
        .with_columns(cut=pl.int_ranges(_MIN_TAG_PIECE, term.str.len_chars().cast(pl.Int64) - 1))
        .explode("cut", empty_as_null=False)
    )
    return pl.concat(
        rows.select(
            "post",
            "slot",
            "last",
            term=read,
            is_misspelt=is_misspelt,
            is_part_of_tag=is_part_of_tag,
        )
        for rows, read, is_misspelt, is_part_of_tag in (
            (words, term, False, False),
            (words.join(misspelt, on="term"), meant, True, False),
            (tags, term.str.head(cut), False, True),
            (tags.filter("is_hashtag"), term.str.tail(cut), False, True),
        )
    )


def _described(
    words: pl.DataFrame, near: pl.DataFrame, people: pl.DataFrame, tracks: Sequence[Track]
) -> pl.DataFrame:
    """Hits such as "5th symphony" and "op 27 no 2", or with a name "7" and "the violin one"."""
    term, following = pl.col("term"), pl.col("term").shift(-1)
    is_glue = term.is_in(TITLE_GLUE - {*_KEY_WORDS, "no"})
    describes = (
        term.is_in(STRUCTURAL - {"and", "with", "march", "no"})
        | term.str.contains(r"^\d")
        | term.is_in(CATALOGUES | {"no"}) & pl.col("next_word").str.contains(r"^\d")
        | term.is_in(_NOTES)
        & (following.is_in(_KEY_WORDS) | (term.shift() == "in") & (term != "a"))
    ).fill_null(False)
    # The stop in "Op. 27" ends nothing.
    is_abbreviated = pl.col("mark").is_not_null() & term.shift().is_in(CATALOGUES | {"no"})
    runs = (
        words.with_columns(next_word=pl.coalesce(following, term.shift(-2)), before=term.shift())
        .filter(~is_abbreviated.fill_null(False) | (pl.col("mark") == "^"))
        .with_columns(run=(~describes).cum_sum(), describes=describes)
        .filter("describes")
        .filter(
            ~is_glue
            | ((~is_glue).cum_sum().over("run").is_between(1, (~is_glue).sum().over("run") - 1))
        )
        .group_by("run")
        .agg(
            pl.col("post", "before").first(),
            first=pl.col("at").min(),
            last=pl.col("at").max(),
            terms=term.head(_LONGEST_DESCRIPTION).str.join(" "),
        )
        .sort("first")
    )
    said = {terms: describe(terms) for terms in runs["terms"].unique()}

    def gives(*details: str) -> pl.Expr:
        return pl.col("terms").is_in(
            [
                terms
                for terms, title in said.items()
                if any(getattr(title, each) for each in details)
            ]
        )

    is_nth = (pl.col("before") == "the") & pl.col("terms").str.ends_with("th") & gives("number")
    is_beside = gives("number") & (pl.col("first") == pl.col("name_ends") + 1)
    stands_alone = gives("forms", "opus") | is_nth.fill_null(False)
    runs = runs.filter(pl.int_range(pl.len()).over("post", "terms") < _MAX_REPEATS)
    pairs = pl.concat(
        [
            runs.filter(stands_alone).join(near.select("post", "play"), on="post"),
            runs.filter(~stands_alone)
            .join(people.select("post", "play", name_ends="last"), on="post")
            .filter(is_beside | gives("instruments"))
            .drop("name_ends"),
        ]
    )
    fits = [_fit(said[terms], tracks[play].title) for terms, play in pairs["terms", "play"].rows()]
    details = pl.col("details")
    return (
        pairs.select(
            "post", "play", "first", "last", "terms", details=pl.Series(fits, dtype=pl.Int64)
        )
        .filter(details != 0)
        .with_columns(
            details.abs(),
            role=pl.when(details > 0).then(pl.lit("work")).otherwise(pl.lit("other_work")),
            kind=CueKind.DESCRIBED.value,
            key=pl.col("terms").str.replace_all(" ", ""),
        )
    )


def _fit(said: Title, work: Title) -> int:
    """How many details a description gives: above 0 if they fit the work, below if they do not."""
    agreed = agreement(said, work)
    is_lacking = said.number and agreed is not None and not agreed & {"number", "opus"}
    if agreed and not (is_lacking and (not said.forms or not work.opus)):
        return len(agreed) + ("opus" in agreed)
    if not said.forms and not said.opus and not (said.number and work.forms):
        return 0  # any work may have horns in it, and a number beside a song counts something else
    return -sum(map(bool, (said.forms, said.instruments, said.number, said.tonic, said.opus)))


def _outside_longer_names(hits: pl.DataFrame, words: int) -> pl.DataFrame:
    """Drop "Frank" in "Frank Ocean", and any part of a longer hit on the same play."""
    first, last = pl.col("first"), pl.col("last")
    whole = hits.filter(pl.col("kind") == CueKind.WHOLE.value, ~pl.col("is_misspelt"))
    lengths = (whole["last"] - whole["first"] + 1).to_numpy()
    longest = np.zeros(words, np.int64)
    np.maximum.at(longest, ranges(whole["first"].to_numpy(), lengths), lengths.repeat(lengths))
    around = pl.Series(np.minimum(longest[hits["first"]], longest[hits["last"]]))
    return (
        hits.filter(around <= last - first + 1)
        .sort("play", "first", "last", descending=[False, False, True])
        .filter((last > last.cum_max().shift(fill_value=-1)).over("play", "name"))
        .sort("first", "last", "play")
    )
