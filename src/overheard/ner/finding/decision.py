"""Is this use of a phrase a musician's name? One small network says, with a calibrated score.

It sees the use and the words around it, what is known of the name, and the evidence of the whole
collection. Word lists and patterns are only its features.
"""

import numpy as np
import polars as pl

from overheard.ner.finding.background import commonness
from overheard.ner.finding.forms import HAS_LETTERS
from overheard.ner.finding.grouping import LINKS
from overheard.ner.finding.uses import CONTEXT, sum_uses
from overheard.ner.finding.weights import shipped
from overheard.ner.taggers.arrays import Floats
from overheard.ner.taggers.lexicon import find
from overheard.records import SUMS
from overheard.text.names import has_article
from overheard.text.tokens import Ints, ranges
from overheard.threads import one_blas_thread

#: Below its threshold a use is nobody's. That is higher for a name which only one post, or a dozen
#: at most, bears out, since a mistake there makes a whole artist who does not exist.
IS_ACCEPTED = pl.col("score") >= (
    pl.when(pl.col("is_given") | pl.col("is_catalogued") | (pl.col("artist_named") > 3.5)).then(0.5)
    .when(pl.col("artist_named") >= 1.5).then(0.85)
    .otherwise(0.93)
)  # fmt: skip

LEADING_SIGNS = (
    pl.col("name").str.extract(r"^([^\p{L}\p{N}]*)[\p{L}\p{N}]").str.len_chars().fill_null(0)
)

_NOT_FEATURES = [
    "post",
    "start",
    "end",
    "article_start",
    "form",
    "name",
    "artist",
    "shown",
    *CONTEXT,
]
_ROWS_AT_ONCE = 20_000


def profiles(forms: pl.DataFrame, evidence: pl.DataFrame, *apart: str) -> pl.DataFrame:
    """All that the decision takes from outside a post, for each ``form`` and ``article`` in use.

    ``forms`` has ``form``, ``name``, ``is_variant`` and the columns of ``with_artists``. The
    evidence is rounded, so that one more post seldom changes it for all the others.
    """
    rows = evidence.join(forms, on=_shared(evidence, forms))
    uses, named = pl.col("uses"), pl.col("named") / 1000
    whole = pl.coalesce("artist", "form")

    def steps(count: pl.Expr) -> pl.Expr:
        return ((1 + count).log(2) * 2).round() / 2

    def tenths(part: pl.Expr, count: pl.Expr, prior: float = 0) -> pl.Expr:
        return ((part / 1000 + prior * 0.01) / (count + 0.01) * 10).round() / 10

    name, of_artist = pl.col("name"), pl.col("named").sum().over(whole, *apart) / 1000
    with_article = pl.when("article").then("the " + pl.col("form")).otherwise("form")
    described = rows.select(
        *apart,
        "form",
        "article",
        "artist",
        "shown",
        name=name.str.replace(r"(?i)^the\s+|,\s*the$", ""),
        is_variant="is_variant",
        is_given="is_given",
        is_catalogued="is_catalogued",
        **{f"is_{link}": pl.col("link") == link for link in LINKS},
        takes_article=has_article(rows["name"]),
        is_stylised=~name.str.contains(r"^(?:[A-Z]?[a-z']+ ?)+$|^[0-9 ]+$|^@"),
        is_latin=pl.col("form").str.contains("[a-z]"),
        is_signs=~pl.col("form").str.contains(HAS_LETTERS),
        is_number=~pl.col("form").str.contains(r"\p{L}"),
        words=(pl.col("form").str.count_matches(" ", literal=True) + 1).clip(upper_bound=5),
        letters=pl.col("form").str.len_bytes().clip(upper_bound=16).log(2),
        form_uses=steps(uses),
        form_named=steps(named),
        **{f"share_{each}": tenths(pl.col(each), uses) for each in SUMS[1:-1]},
        share_named_topic=tenths(pl.col("named_topic"), named, 0.5),
        share_of_form=tenths(uses * 1000, uses.sum().over("form", *apart)),
        artist_named=steps(of_artist),
        artist_topic=tenths(pl.col("named_topic").sum().over(whole, *apart), of_artist, 0.5),
    )
    return described.hstack(commonness(rows.select(with_article).to_series()))


def features(
    uses: pl.DataFrame, known: pl.DataFrame, texts: pl.Series, *apart: str
) -> pl.DataFrame:
    """The ``uses`` in order, with their ``profiles`` and with how they stand to each other."""
    rows = uses.join(known, on=["form", "article", *apart])
    rows = _without_joint_credits(rows.sort("post", "start", -pl.col("end"), "form"))
    whole = texts.to_list()
    places = rows.select("post", "name", (pl.col("start") - LEADING_SIGNS).clip(0))
    verbatim = [
        whole[post].startswith(name, start)
        for post, name, start in zip(*(column.to_list() for column in places), strict=True)
    ]
    rows = rows.with_columns(pl.Series("verbatim", verbatim, pl.Boolean), **_rivals(rows))
    # "MØ" and "R.E.M." are not the common words that they fold to.
    is_distinct = (
        pl.col("verbatim") & pl.col("name").str.contains(r"[^A-Za-z0-9' ,-]") & ~pl.col("is_signs")
    )
    return rows.with_columns(pl.col("elsewhere", "ordinary", "rarest") * ~is_distinct)


def features_apart(
    uses: pl.DataFrame, forms: pl.DataFrame, texts: pl.Series, groups: Ints
) -> pl.DataFrame:
    """The ``features`` that each use would have, were its post's group a collection by itself."""
    uses = uses.with_columns(group=groups[uses["post"].to_numpy()])
    keys = _shared(uses, forms)
    evidence = sum_uses(uses, "group").join(forms.select(*keys, "is_given"), on=keys)
    is_sought = pl.col("is_given") | (pl.col("named").sum().over("group", "form") >= 100)
    known = profiles(forms, evidence.filter(is_sought).drop("is_given"), "group")
    return features(uses, known, texts, "group").drop("group")


def inputs(rows: pl.DataFrame, vocabulary: np.ndarray) -> tuple[Floats, Ints]:
    """The numbers that the network takes, and the place of each context word in ``vocabulary``."""
    dense = rows.select(pl.exclude(_NOT_FEATURES).cast(pl.Float32)).to_numpy(order="c")
    hashes = rows.select(*CONTEXT).to_numpy(order="c").ravel()
    words = np.full(len(hashes), len(vocabulary))
    known, places = find(vocabulary, hashes)
    words[known] = places
    return dense, words.reshape(-1, len(CONTEXT))


@one_blas_thread()
def scores(rows: pl.DataFrame) -> pl.Series:
    """The probability that each row of ``features`` names a musician."""
    weights, parts = shipped("decision"), [np.zeros(0, np.float32)]
    for part in rows.iter_slices(_ROWS_AT_ONCE):
        dense, words = inputs(part, weights["vocabulary"])
        context = weights["context"][np.arange(len(CONTEXT)), words].reshape(len(words), -1)
        hidden = np.hstack([dense, context]) @ weights["first"] + weights["first_bias"]
        hidden = np.maximum(hidden, 0) @ weights["second"] + weights["second_bias"]
        parts.append(np.maximum(hidden, 0) @ weights["last"] + weights["last_bias"])
    odds = np.concatenate(parts).astype(np.float64)
    return pl.Series("score", np.round((1 + np.tanh(odds / 2)) / 2, 2))


def _shared(rows: pl.DataFrame, forms: pl.DataFrame) -> list[str]:
    """A form may stand for a name of its own in each group."""
    return [key for key in ("form", "group") if key in rows and key in forms]


def _nested(rows: pl.DataFrame) -> tuple[Ints, Ints]:
    """Each pair of an outer use and one within it. In their order, those come straight after."""
    start, end = (rows["post"].to_numpy() * 2**32 + rows[at].to_numpy() for at in ("start", "end"))
    following = np.searchsorted(start, end) - np.arange(len(rows)) - 1
    outer = np.repeat(np.arange(len(rows)), following)
    inner = ranges(np.arange(len(rows)) + 1, following)
    is_within = end[inner] <= end[outer]
    return outer[is_within], inner[is_within]


def _without_joint_credits(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop "A & B", and tell the uses at its two ends what the tagger said of it."""
    outer, inner = _nested(rows)
    start, end = rows["start"].to_numpy(), rows["end"].to_numpy()
    is_half = rows["is_joint"].to_numpy()[outer] & (
        (start[inner] == start[outer]) | (end[inner] == end[outer])
    )
    passed = np.zeros(len(rows), np.float32)
    np.maximum.at(passed, inner[is_half], rows["named"].to_numpy()[outer[is_half]])
    return rows.with_columns(in_joint_credit=passed).filter(~pl.col("is_joint")).drop("is_joint")


def _rivals(rows: pl.DataFrame) -> dict[str, pl.Expr | pl.Series]:
    """The best-attested use around each, within it, and taken for a title elsewhere in its post."""
    standing = pl.col("form_named") * pl.col("share_named") + 2 * pl.col("is_given")
    standing *= pl.col("artist").is_not_null()
    strength = rows.select(standing).to_series().to_numpy()
    outer, inner = _nested(rows)
    around, within = np.zeros((2, len(rows)), np.float32)
    np.maximum.at(around, inner, strength[outer])
    np.maximum.at(within, outer, strength[inner])
    # In "Creep - Radiohead" the tagger may have the two the wrong way round.
    as_title = standing * pl.col("titled")
    best = as_title.max().over("post")
    return {
        "outer_rival": pl.Series(around),
        "inner_rival": pl.Series(within),
        "title_rival": pl.when(as_title < best).then(best).otherwise(0),
    }
