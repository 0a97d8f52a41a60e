"""One spelling for each artist and title, in a log and among listeners' requests."""

import polars as pl

from overheard.catalogue.credits import split_credits
from overheard.catalogue.names import NameIndex
from overheard.catalogue.spelling import SpellingIndex
from overheard.catalogue.wording import keys_of, standard_terms
from overheard.text.names import name_key

#: One letter makes a shorter name another: Blur and Blue.
_MIN_MISSPELT_LETTERS = 6
#: "Part II" is no misspelling of "Part I", nor "in D major" of "in A major".
_NUMBER_OR_NOTE = r"\b(?:\d+|[ivx]+|[a-g])\b"


def merged(names: pl.Series, merges: pl.DataFrame) -> pl.Series:
    """Apply corrections in order. Each makes its ``subject`` a spelling of its ``value``."""
    rows = pl.DataFrame({"name": names, "key": name_key(names)})
    changes = zip(
        name_key(merges["subject"]), name_key(merges["value"]), merges["value"], strict=True
    )
    for old, key, name in changes:
        is_meant = pl.col("key").is_in([old, key])
        rows = rows.with_columns(
            name=pl.when(is_meant).then(pl.lit(name)).otherwise("name"),
            key=pl.when(is_meant).then(pl.lit(key)).otherwise("key"),
        )
    return rows["name"].rename(names.name)


def with_merged_credits(
    plays: pl.DataFrame, merges: pl.DataFrame, index: NameIndex
) -> pl.DataFrame:
    """The plays, with ``merged`` applied to each name in "Lee, Ann feat. Bo Day" and the like."""
    cells = pl.concat([plays["composer"], plays["artist"], plays["performers"].explode()])
    cells = cells.drop_nulls().unique()
    names = pl.Series(split_credits(cells.to_list(), index), dtype=pl.List(pl.String))
    credits = pl.DataFrame({"cell": cells, "name": names}).explode("name").drop_nulls()
    changed = (
        credits.with_columns(new=merged(credits["name"], merges))
        .filter((pl.col("new") != pl.col("name")).any().over("cell"))
        .group_by("cell")
        .agg(pl.col("new").unique(maintain_order=True).str.join("; "))
    )
    return plays.with_columns(
        pl.col("composer", "artist").replace(*changed),
        pl.col("performers").list.eval(pl.element().replace(*changed)),
    )


def commonest_spellings(rows: pl.DataFrame) -> pl.Series:
    """For each ``name``, the spelling that stands for all those near it in the same ``scope``.

    That is one that ``is_known``, or else the commonest. Two known names are never joined.
    """
    terms = standard_terms(rows["name"])
    rows = rows.with_columns(
        key=keys_of(terms), numbers=terms.str.extract_all(_NUMBER_OR_NOTE).list.join(" ")
    )
    name, is_known = pl.col("name"), pl.col("is_known")
    ranked = (
        rows.filter(pl.col("key") != "")
        .group_by("scope", "key")
        .agg(
            name.filter(is_known == is_known.any()).mode().min(),
            pl.col("numbers").min(),
            is_known.any(),
            pl.len(),
        )
        .sort("is_known", "len", "key", descending=[True, True, False])
    )
    doubtful = ranked.filter(~is_known, pl.col("key").str.len_chars() >= _MIN_MISSPELT_LETTERS)
    keys = doubtful["key"].unique().to_list()
    near = dict(zip(keys, SpellingIndex(ranked["key"]).near(keys), strict=True))
    chosen: dict[tuple[str | None, str, str], tuple[int, str]] = {}  # each with its rank
    spellings = []
    for rank, (scope, key, spelt, numbers, known, _) in enumerate(ranked.iter_rows()):
        others = () if known else near.get(key, ())
        alike = [chosen[each] for other in others if (each := (scope, other, numbers)) in chosen]
        if not alike:
            chosen[scope, key, numbers] = (rank, spelt)
        spellings.append(min(alike)[1] if alike else spelt)
    ranked = ranked.select("scope", "key", spelling=pl.Series(spellings, dtype=pl.String))
    rows = rows.join(ranked, ["scope", "key"], "left", nulls_equal=True, maintain_order="left")
    return rows["spelling"].fill_null(rows["name"])
