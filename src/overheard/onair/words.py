"""Posts as one frame of words, each with its standard term and the way that it was typed."""

import numpy as np
import polars as pl

from overheard.catalogue.vocabulary import MINOR_WORDS
from overheard.catalogue.wording import standard_terms
from overheard.text.tokens import tokenise

#: The symbols for the punctuation that is kept. ``_EDGE`` stands at each end of a post.
_EDGE, _STOP = "^", "|"
_MARKS = {**dict.fromkeys(".,;:!-(", _STOP), "?": "?", '"': '"', "'": '"', ">": ">", "://": "://"}


def read_words(texts: pl.Series) -> pl.DataFrame:
    """A row for each word and mark of each post, in order.

    ``at`` numbers the rows, ``plain`` is the word folded, ``term`` is null for a mark, and ``slot``
    numbers the words that count in a key, with a gap between posts. ``start`` and ``end`` are
    places in the text.
    """
    tokens = tokenise(texts.to_list())
    typed, plain, term = pl.col("typed").str.strip_chars(), pl.col("plain"), pl.col("term")
    forms = pl.DataFrame({"plain": tokens.plain}, {"plain": pl.String}).with_columns(
        typed=pl.Series([form.encode(errors="replace") for form in tokens.forms]).cast(pl.String)
    )
    forms = forms.select(
        "plain",
        term=pl.when(~plain.is_in(["'s", "'t"]))
        .then(standard_terms(forms["plain"]))
        .str.extract_all(r"\w+"),
        mark=plain.str.replace(r"^([.-])[.-]+$", "$1").replace_strict(_MARKS, default=None),
        is_spaced=pl.col("typed") != typed,
        is_capital=typed.str.contains(r"^\p{Lu}") & (plain != "i"),
        is_shouted=typed.str.contains(r"^\p{Lu}{2,}$"),
        is_accented=typed.str.contains(r"[\p{L}--[a-zA-Z]]"),
    )
    places = {name: getattr(tokens, name)[tokens.owned] for name in ("post", "start", "end")}
    is_first = pl.col("post") != pl.col("post").shift(fill_value=-1)
    is_sharp = (plain == "#") & ~pl.col("is_spaced") & plain.shift().is_in(list("abcdefg"))
    is_negated = (plain.shift(-1) == "'t").fill_null(False)  # "can't" is one term, as in analysis
    words = (
        forms[tokens.form[tokens.owned]]
        .with_columns(**places)
        .with_columns(
            plain=pl.when(is_negated).then(plain + "t").otherwise(plain),
            term=pl.when(is_sharp & ~is_first)
            .then(pl.lit(["sharp"]))
            .when(is_negated)
            .then(pl.concat_list(plain + "t"))
            .otherwise(term),
            end=pl.col("end") + 2 * is_negated,
            is_hashtag=pl.when(pl.col("is_spaced") | is_first).then(plain == "#").forward_fill(),
            is_handle=plain.str.starts_with("@"),
            is_owner=(plain.shift(-1) == "'s"),
        )
        .explode("term", empty_as_null=True)
        .filter(term.is_not_null() | pl.col("mark").is_not_null())
        .drop("is_spaced")
    )
    edges = pl.DataFrame({"post": np.arange(len(texts))}).with_columns(mark=pl.lit(_EDGE))
    is_telling = term.is_not_null() & ~term.is_in(MINOR_WORDS)
    return (
        pl.concat([edges, words, edges], how="diagonal_relaxed")
        .sort("post", maintain_order=True)
        .with_columns(pl.col(pl.Boolean).fill_null(False))
        .with_columns(
            at=pl.int_range(pl.len()),
            slot=pl.when(is_telling).then(is_telling.cum_sum() + pl.col("post")),
        )
    )
