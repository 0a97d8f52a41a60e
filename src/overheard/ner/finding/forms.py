"""The phrases to look for in posts: what the tagger proposes, and what the user has given.

A *form* is a name's terms without a leading "the". A name that has no letter or digit, such as
"!!!", is its own form.
"""

import polars as pl

from overheard.ner.finding.spans import read_spans, with_texts
from overheard.text.analysis import analyse
from overheard.text.names import name_key
from overheard.text.phrases import spellings
from overheard.text.words import Words

#: How a handle or a hashtag dresses a name up: @samsmithworld, #officialadele.
BEFORE_A_NAME = "the|real|thereal|iam|its|official"
AFTER_A_NAME = "official|music|musicuk|world|band|vevo|live|hq|tv|uk|online|tour|[0-9]{1,4}"
_TAG = rf"(?i)[@#](?:(?:{BEFORE_A_NAME})[a-z]{{5,}}|[a-z]{{5,}}(?:{AFTER_A_NAME}))(?-u:\b)"

HAS_LETTERS = r"[\p{L}\p{N}]"

_LEAST_SCORE = 0.1
_LONGEST_NAME = 60
_LONGEST_RUN = 5
#: A name is also looked for run together, as in a hashtag, once its scores add up to this.
_TO_RUN_TOGETHER = 1500


def proposals(posts: pl.DataFrame) -> pl.DataFrame:
    """Each ``name`` that may be a musician's, with its ``score`` in thousandths over all posts."""
    _, spans = read_spans(posts["spans"])
    is_likely = ~pl.col("is_work") & (pl.col("score") >= _LEAST_SCORE)
    spans = spans.filter(is_likely, pl.col("end") - pl.col("start") <= _LONGEST_NAME)
    name = pl.col("text").str.replace_all("&amp;", "&").str.replace_all(r"[\s\p{Cc}]+", " ")
    tagged = with_texts(spans, posts["text"]).select(
        name=name, score=(pl.col("score") * 1000).round()
    )
    handles = posts.select(name=pl.col("text").str.extract_all(_TAG).explode().drop_nulls())
    handles = handles.select("@" + pl.col("name").str.slice(1).str.to_lowercase().alias("name"))
    handles = handles.select(name=pl.first(), score=pl.lit(1.0))
    names = pl.concat([tagged.filter(pl.col("name").str.contains(HAS_LETTERS)), handles])
    return names.group_by("name").agg(pl.col("score").sum().cast(pl.Int64))


def form_of(names: pl.Series) -> pl.Series:
    """The form that each name is written in."""
    forms = _without_article(analyse(names.str.replace(r"(?i),\s*the$", "")))
    return forms.zip_with(names.str.contains(HAS_LETTERS), names.str.strip_chars()).rename("form")


def sought_forms(given: pl.Series, proposed: pl.DataFrame) -> pl.DataFrame:
    """Each ``form`` with the ``key`` and ``name`` that it stands for.

    ``is_variant`` marks one that nobody was seen to write, such as a name run together.
    """
    names = pl.concat(
        [
            given.to_frame("name").with_columns(score=pl.lit(2**40, pl.Int64)),
            proposed.select("name", "score"),
        ]
    )
    names = names.with_columns(form_of(names["name"]), key=name_key(names["name"]))
    is_common = pl.col("score").sum().over("key") >= _TO_RUN_TOGETHER
    common = names.filter(is_common, pl.col("name").str.contains(HAS_LETTERS))
    common = common.sort("score", "name", descending=[True, False]).unique(
        ["key", "form"], keep="first"
    )
    variants = with_variants(common)
    bare = common.with_columns(pl.col("form").str.replace_all(" ", "", literal=True))
    bare = bare.filter(pl.col("form").str.len_chars() > 2, pl.col("form").str.contains("^[ -~]+$"))
    rows = pl.concat(
        [
            names.with_columns(is_variant=False),
            pl.concat([variants, bare]).with_columns(is_variant=True),
        ]
    )
    # A variant of a name that the user gave comes before what the tagger made of it.
    is_given = pl.col("score") >= 2**40
    return (
        rows.filter(pl.col("form") != "")
        .sort(~is_given, "is_variant", -pl.col("score"), "name")
        .unique("form", keep="first", maintain_order=True)
        .select("form", "key", "name", "is_variant")
    )


def with_variants(names: pl.DataFrame) -> pl.DataFrame:
    """A row for each ``form`` that each ``name`` could be written in."""
    varied = spellings(names["name"])
    return names[varied["phrase"]].with_columns(form=_without_article(varied["terms"]))


def occurring(forms: pl.Series, texts: pl.Series) -> pl.Series:
    """Those of ``forms`` that a few texts may hold. It takes far less than finding where."""
    words = Words(texts)
    terms = words.terms.gather(words.piece).str.extract_all("[^ ]+").explode().drop_nulls()
    runs = [terms]
    for step in range(1, _LONGEST_RUN):
        runs.append(runs[-1] + " " + terms.shift(-step))
    held = pl.concat(runs).drop_nulls().implode()
    long = forms.filter(forms.str.count_matches(" ", literal=True) >= _LONGEST_RUN)
    starts = long.str.split(" ").list.head(_LONGEST_RUN).list.join(" ")
    whole = " ".join(texts)
    signs = [form for form in forms.filter(~forms.str.contains(HAS_LETTERS)) if form in whole]
    parts = [forms.filter(forms.is_in(held)), long.filter(starts.is_in(held))]
    return pl.concat([*parts, pl.Series(signs, dtype=pl.String)]).unique()


def _without_article(terms: pl.Series) -> pl.Series:
    return terms.str.strip_prefix("the ")
