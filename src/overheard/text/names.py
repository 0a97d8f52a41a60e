"""The key that all spellings of one name share."""

import polars as pl

from overheard.text.everyday import everyday_words
from overheard.text.folding import fold

_ARTICLE = r"^the\s+(\S)|(\S),\s*the$"
_AND = r"&(?:amp;)?|\s\+\s|[\s-]'?n'?[\s-]|'n'"
_NOT_A_LETTER = r"[^\p{L}\p{N}\p{M}]+"
_PLAIN = pl.col("plain")
_WORDS = (
    pl.when(_PLAIN.str.contains(r"[\p{L}\p{N}]"))
    .then(
        _PLAIN.str.replace(_ARTICLE, "${1}${2}")
        .str.replace_all(_AND, " and ")
        .str.replace_all(r"([a-z])!([a-z]{2})", "${1}i${2}")
        .str.replace_all(r"([a-z])\$|\$([a-z])", "${1}s${2}")
        .str.replace_all("'", "", literal=True)
        .str.replace_all(_NOT_A_LETTER, " ")
        .str.strip_chars(" ")
    )
    .otherwise(_PLAIN.str.replace_all(r"\s+", ""))
    .alias("words")
)
_JOINED = pl.col("words").str.replace_all(" ", "", literal=True)


def name_key(names: pl.Series) -> pl.Series:
    """Each name's letters and digits run together, without its article.

    >>> name_key(pl.Series(["Beatles, The", "Ke$ha", "Guns N' Roses", "!!!", "D:Ream"])).to_list()
    ['beatles', 'kesha', 'gunsandroses', '!!!', 'd ream']

    Pieces that would run together into an everyday word stay apart, since D:Ream is not Dream.
    """
    if names.is_empty():
        return names.cast(pl.String)
    plain = fold(names).str.strip_chars().to_frame("plain")
    words, joined = plain.lazy().select(_WORDS).with_columns(joined=_JOINED).collect()
    # A set, since ``is_in`` would hash all those words anew for each few names.
    everyday = everyday_words()
    is_word = pl.Series([key in everyday and len(key) > 2 for key in joined.to_list()])
    return words.zip_with(is_word, joined).rename(names.name)


def has_article(names: pl.Series) -> pl.Series:
    """Whether each name is written with "The", before it or after a comma."""
    return names.str.contains(f"(?i){_ARTICLE}")


def best_spelling(name: pl.Expr) -> list[pl.Expr]:
    """Sort keys that put ``Björk`` before ``Bjork``, and both before ``BJORK`` and ``bjork``."""
    return [
        name.str.contains(r"(?i),\s*the$"),
        name == name.str.to_lowercase(),
        name == name.str.to_uppercase(),
        ~name.str.contains(r"(?i)^the\s"),
        name.str.len_chars().cast(pl.Int64) - name.str.len_bytes(),
        name.str.len_chars(),
        name,
    ]
