"""Is this use of a phrase a musician's name?

A known name that could be nothing else is one. Of any other a small network decides, from the use,
the words around it, and the evidence of the whole collection.
"""

from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit

from overheard.ner.finding import WEIGHTS
from overheard.ner.finding.uses import NEIGHBOURS, Text
from overheard.ner.taggers.arrays import Arrays, Floats
from overheard.records import EVIDENCE
from overheard.text.frequency import look_up
from overheard.text.tokens import Ints
from overheard.threads import one_blas_thread

FEATURES = [
    *EVIDENCE,
    *("is_alias", "is_short", "is_guess"),
    *("words", "letters", "is_number", "is_stylised", "is_unusual"),
    *("zipf", "is_everyday", "is_english", "music", "in_longer"),
    *("is_lower", "is_upper", "capitalised", "signs", "is_possessive", "is_hashtag", "is_handle"),
    *("opens_sentence", "other_words", "other_capitals"),
    *("zipf_before", "zipf_after", "capital_before", "capital_after"),
    *("as_name", "as_title", "in_name", "in_title", "holds_name", "other_names", "other_titles"),
]

#: The least score of a name that is beyond doubt.
SURE = 0.95
_LEAST_PRIOR = -4.5
_ROWS_AT_ONCE = 50_000


def described_uses(text: Text, table: pl.DataFrame) -> pl.DataFrame:
    """Each use of a ``phrase`` of the table, with its ``FEATURES`` and whether it ``is_sure``."""
    table = table.drop_nulls("phrase")
    uses = text.uses(table["phrase"])
    return with_features(uses.join(table, on="phrase", maintain_order="left"), text.texts)


def with_features(rows: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Add what follows from the uses, which are in order, and their rows of the table."""
    phrase, name, last = pl.col("phrase"), pl.col("name"), pl.col("last")
    bare = phrase.str.strip_prefix("the ")
    words = rows.select("language", word=bare.str.split(" ")).with_row_index("row").explode("word")
    is_unusual = ~look_up(words["word"], words["language"])["is_everyday"]
    unusual = words.filter(is_unusual, pl.col("word").str.contains(r"\p{L}{3}|^\p{Lo}$"))["row"]

    # The signs in a name as it is spelt belong to the mention: "+44", "Joey Bada$$".
    own = pl.col("start") - name.str.extract(
        r"^([^\p{L}\p{N}]*)[\p{L}\p{N}]"
    ).str.len_chars().fill_null(0)
    whole, places = texts.to_list(), rows.select("post", "name", own.clip(0))
    is_verbatim = pl.Series(
        [whole[post].startswith(name, at) for post, name, at in places.iter_rows()],
        dtype=pl.Boolean,
    )
    rows = rows.with_columns(
        start=pl.when(is_verbatim).then(own).otherwise("start"),
        end=pl.when(is_verbatim)
        .then(pl.max_horizontal("end", own + name.str.len_chars()))
        .otherwise("end"),
        is_alias=pl.col("link") == "alias",
        is_short=pl.col("link").is_in(["short", "initials"]),
        is_guess=pl.col("link").is_in(["typo", "initials"]),
        words=(bare.str.count_matches(" ", literal=True) + 1).clip(upper_bound=4),
        letters=bare.str.len_bytes().clip(upper_bound=16).log(2),
        is_number=~phrase.str.contains(r"\p{L}"),
        # "MØ" and "R.E.M." are not the common words that they fold to.
        is_stylised=name.str.contains(r"\p{L}.*[^A-Za-z0-9' ,-]|[^A-Za-z0-9' ,-].*[\p{L}\p{N}]")
        & is_verbatim,
        is_unusual=pl.int_range(pl.len()).is_in(unusual.implode()),
        # German gives every noun a capital.
        capitalised=pl.col("capitalised")
        * ~(pl.col("language").eq_missing("de") & pl.col("is_everyday")),
        is_english=pl.col("language").fill_null("en") == "en",
        in_longer=last <= last.cum_max().shift(fill_value=-1),
    )
    return rows.with_columns(is_sure=_is_sure())


def _is_sure() -> pl.Expr:
    """A known name with a word that is not an everyday one in the post's language.

    One word must also be no part of a longer name or title, and either no commoner than its fame
    explains (Madonna, but not Texas) or ten times commoner here than elsewhere.
    """
    prior, zipf = pl.col("prior"), pl.col("zipf")
    is_taught = (pl.col("artist_named") >= 2.5) & (pl.col("artist_music") > 0.9)
    is_known = (prior >= _LEAST_PRIOR) | (is_taught & (pl.col("titled") == 0))
    is_other_word = (pl.col("is_variant") > 0) & (zipf > 0)  # Go_A, run together, is Goa
    is_whole = ~pl.col("is_short") & ~pl.col("is_guess") & ~is_other_word

    is_beside_capital = pl.col("capital_before") | pl.col("capital_after")
    is_in_phrase = pl.col("zipf_before") + pl.col("zipf_after") > 0  # as in "Boris Johnson"
    is_part = ((pl.col("in_name") + pl.col("in_title") > 0.3) | is_in_phrase) & is_beside_capital
    is_rare = (zipf < (prior + 6.5).clip(1, 4)) & (pl.col("letters") >= 2)
    is_marked = (pl.col("word_music") > 0.1) & (pl.col("artist_named") > 0)
    is_topical = (zipf < 4) & (pl.col("excess") >= 1) & is_marked
    is_full_name = (pl.col("words") > 1) & (pl.col("letters") > 2.7)
    is_telling = is_full_name | ((is_rare | (is_topical & (prior >= _LEAST_PRIOR))) & ~is_part)
    return is_known & is_whole & pl.col("is_unusual") & is_telling


def inputs(rows: pl.DataFrame, vocabulary: list[str]) -> tuple[Floats, Ints]:
    """The numbers that the network takes, and for each neighbour a row of its word weights."""
    numbers = rows.select(pl.col(FEATURES).cast(pl.Float32)).to_numpy(order="c")
    size = len(vocabulary) + 1
    places = pl.col(*NEIGHBOURS).replace_strict(
        vocabulary, range(size - 1), default=size - 1, return_dtype=pl.Int64
    )
    return numbers, rows.select(places).to_numpy() + size * np.arange(len(NEIGHBOURS))


@one_blas_thread()
def scores(rows: pl.DataFrame) -> pl.Series:
    """The probability that each of the ``described_uses`` names a musician."""
    weights, odds = _weights(), [np.zeros(0, np.float32)]
    for part in rows.iter_slices(_ROWS_AT_ONCE):
        numbers, places = inputs(part, weights["vocabulary"].tolist())
        hidden = numbers @ weights["numbers"] + weights["words"][places].sum(1) + weights["bias"]
        odds.append(np.maximum(hidden, 0) @ weights["last"] + weights["last_bias"])
    # However much a band is discussed, its name inside a plain title is the title's.
    chances = np.minimum(expit(np.concatenate(odds)), 1 - rows["in_title"].to_numpy() ** 2)
    chances = np.maximum(chances, SURE * rows["is_sure"].to_numpy())
    return pl.Series("score", chances, pl.Float64).round(2)


@cache
def _weights() -> Arrays:
    with np.load(WEIGHTS, allow_pickle=False) as archive:
        return dict(archive)
