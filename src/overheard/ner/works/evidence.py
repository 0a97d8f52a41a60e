"""Every use of some phrases in posts, and what speaks for and against its being a title.

Evidence is in powers of ten, as Zipf frequencies are, so that the two can be added.
"""

import numpy as np
import polars as pl

from overheard.text.folding import fold
from overheard.text.frequency import LEAST_ZIPF, zipf
from overheard.text.tokens import Ints
from overheard.text.words import Words

#: What each sign that a phrase is a title counts for.
WEIGHTS = {
    "marked": 2.5,  # the reader's belief that just these words are a title
    "part": -2.5,  # its belief that they are part of a longer name or title
    "quoted": 1.5,
    "capitals": 0.8,  # for each of up to two
    "lower_case": -0.6,  # for each of up to three other words that show the writer to use capitals
    "introduced": 1.0,  # by a word such as "song"
    "alone": 0.3,  # between punctuation, as in a list
    "collocation": -1.0,  # how closely they go with a word beside them: "red carpet"
    "compound": -3.0,  # joined to another word by a sign: "08:30", "K-Solo"
}

_OPENING, _CLOSING = list("\"“„«‘'*`「『"), list("\"”“»’'*`」』")
_KINDS = """
    song songs track tracks album albums single ep lp record mv video remix cover lyrics era vinyl
    cd deluxe cancion disco tema musica chanson titre lied canzone brano
""".split()  # noqa: SIM905
#: The Zipf frequency of a word that is too rare for the table.
_RARE_WORD = 2.0
#: Words that make a title go together more often than chance would have it.
_IDIOM = 0.8


def title_uses(
    texts: pl.Series, languages: pl.Series, spans: pl.DataFrame, phrases: pl.Series
) -> pl.DataFrame:
    """Each use's ``post``, ``start``, ``end``, ``phrase``, ``evidence`` and Zipf ``chance``."""
    words = Words(texts)
    held = words.terms.str.split(" ").explode().implode()
    phrases = phrases.filter(phrases.str.splitn(" ", 2).struct[0].is_in(held)).unique()
    first, last, row = words.find(phrases)
    uses = pl.DataFrame(
        {
            "post": words.post[first],
            "start": words.start[first],
            "end": words.end[last],
            "phrase": phrases.gather(row),
            "language": languages.gather(words.post[first]),
        }
    )
    signs = _written(words, first, last, uses["language"]).hstack(_read(uses, spans))
    evidence = pl.sum_horizontal(pl.col(name) * weight for name, weight in WEIGHTS.items())
    distinct = uses.select("phrase", "language").unique()
    chances = distinct.with_columns(chance=_chance(*distinct))
    uses = uses.hstack(signs).with_columns(evidence=evidence)
    return uses.join(chances, on=["phrase", "language"], nulls_equal=True).drop("language")


def _written(words: Words, first: Ints, last: Ints, languages: pl.Series) -> pl.DataFrame:
    """What capitals, punctuation and the words on each side show."""
    plain, post = fold(words.bare), words.post[first]
    opens_line = words.each(words.pieces.str.contains("\n", literal=True)) > 0
    opens_line[np.flatnonzero(np.diff(words.post, prepend=-1))] = True
    closes_line = np.r_[opens_line[1:], True]
    following = np.minimum(last + 1, len(opens_line) - 1)

    def beside(is_so: pl.Series, at_edge: bool = False) -> tuple[Ints, Ints]:
        each = words.each(is_so)
        before = np.where(opens_line[first], at_edge, each[first - 1])
        return before, np.where(closes_line[last], at_edge, each[following])

    def within(counted: Ints) -> Ints:
        total = np.r_[0, np.cumsum(counted)]
        return np.asarray(total[last + 1] - total[first])

    def elsewhere(counted: Ints) -> Ints:
        return np.asarray(np.bincount(words.post, counted)[post] - within(counted))

    # A capital says nothing at the start of a sentence, on "I", or where all words have one.
    is_sign = ~words.bare.str.contains(r"[\p{L}\p{N}]")
    opens_sentence = opens_line | np.roll(words.each(plain.is_in(list(".!?"))) > 0, 1)
    is_long = words.bare.str.len_chars() > 3
    capital = words.each(words.bare.str.contains(r"^\p{Lu}") & ~plain.str.contains(r"^i(?:$|')"))
    small = words.each(words.bare.str.contains(r"^\p{Ll}") & is_long)
    telling = capital * ~opens_sentence
    is_prose = elsewhere(small) >= 0.5 * elsewhere(capital) + 1e-9
    kind_before, kind_after = beside(plain.is_in(_KINDS))

    terms = words.terms.gather(words.piece)
    has_before, has_after = beside(~is_sign)
    collocation = np.maximum(
        has_before * _association(terms.gather(first - 1), terms.gather(first), languages),
        has_after * _association(terms.gather(last), terms.gather(following), languages),
    )
    quoted = beside(words.bare.is_in(_OPENING))[0] & beside(words.bare.is_in(_CLOSING))[1]
    introduced = kind_before | kind_after
    is_unspaced = (words.each(words.pieces == words.bare) > 0) & ~opens_line
    is_word = words.each(~is_sign) > 0
    joins = (words.each(plain.is_in(list("-:._@"))) > 0) & is_unspaced
    joins &= np.roll(is_unspaced & is_word, -1) & np.roll(is_word, 1)
    columns = {
        "quoted": quoted,
        "capitals": np.minimum(within(telling), 2) * (within(small) == 0) * is_prose,
        "lower_case": (within(capital) == 0) * (within(small) > 0) * elsewhere(telling).clip(0, 3),
        "introduced": introduced,
        "alone": (has_before == 0) & (has_after == 0),
        "collocation": collocation * (introduced == 0),
        "compound": joins[first - 1] | (joins[following] & (following > last)),
    }
    return pl.DataFrame(columns).cast(pl.Float64)


def _read(uses: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """What the reader made of each use."""
    start, end, score = pl.col("start"), pl.col("end"), pl.col("score")
    span_start, span_end = pl.col("start_right"), pl.col("end_right")
    rows = uses.select("post", "start", "end").with_row_index("use")
    # A title's own signs, as in "Help!", may be within the reader's span.
    is_same = ((start - span_start).abs() <= 1) & ((end - span_end).abs() <= 2)
    is_part = (span_start <= start) & (span_end >= end) & ~is_same
    found = (
        rows.join(spans, on="post")
        .filter(is_same | is_part)
        .group_by("use")
        .agg(
            marked=(score * is_same * pl.when("is_work").then(1.0).otherwise(0.5)).sum(),
            part=(score * is_part).sum(),
        )
    )
    found = rows.join(found, on="use", how="left", maintain_order="left").fill_null(0)
    return found.select(pl.col("marked").clip(0, 1).sqrt(), pl.col("part").clip(0, 1)).select(
        pl.all().round(3)
    )


def _association(left: pl.Series, right: pl.Series, languages: pl.Series) -> np.ndarray:
    """How many powers of ten more often two words meet than by chance, if that is notable."""
    pair = zipf(left + " " + right, languages)
    apart = zipf(left, languages) + zipf(right, languages) - 9
    return ((pair - apart - 0.5).clip(0, 2) * (pair > 0)).to_numpy()


def _chance(phrases: pl.Series, languages: pl.Series) -> pl.Series:
    """The Zipf frequency of each phrase in ordinary text, for a rare one from its word pairs."""
    word, language = pl.col("word"), pl.col("language")
    rows = pl.DataFrame({"word": phrases.str.split(" "), "language": languages}).with_row_index()
    rows = rows.explode("word").with_columns(pair=word.shift().over("index") + " " + word)
    rows = rows.with_columns(
        alone=zipf(rows["word"], rows["language"]).replace(0, _RARE_WORD),
        together=zipf(rows["pair"], rows["language"]),
    )
    alone, together, before = pl.col("alone"), pl.col("together"), pl.col("alone").shift()
    step = pl.when(together > 0).then(together - before).otherwise(alone - 9 + _IDIOM)
    step = pl.when(pl.col("pair").is_null()).then(alone).otherwise((step + _IDIOM).clip(None, 0))
    chain = (
        rows.with_columns(step=step)
        .group_by("index", maintain_order=True)
        .agg(pl.col("step").sum(), language.first())
    )
    # English phrases are in the table unless they are rarer than its least.
    is_english = language.fill_null("en") == "en"
    estimate = pl.when(is_english).then(pl.col("step").clip(None, LEAST_ZIPF)).otherwise("step")
    listed = zipf(phrases, languages)
    return chain.select(pl.when(listed > 0).then(listed).otherwise(estimate).round(1)).to_series()
