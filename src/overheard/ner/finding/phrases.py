"""The phrases that stand for each name in posts: as it is spelt, run together, or in a handle."""

import polars as pl

from overheard.ner.finding.known import IS_KNOWN, UNKNOWN_PRIOR, is_made_of
from overheard.text.everyday import everyday_words
from overheard.text.phrases import spellings as variants_of

#: How a handle or a hashtag dresses a name up: @samsmithworld, #teamadele.
_BEFORE_A_NAME = "^(?:the|real|thereal|iam|its|official|team)"
_AFTER_A_NAME = r"(?:off?icial|music|musicuk|world|band|vevo|live|hq|tv|uk|online|tour|\d{1,4})$"

#: A name that only the reader knows is sought in other spellings once it has this weight.
_RECURRING = 1.5


def sought_phrases(
    spellings: pl.DataFrame, names: pl.DataFrame, words: pl.DataFrame
) -> pl.DataFrame:
    """Each ``phrase`` that is made of the collection's ``words``, with its name's ``key``."""
    is_met = (pl.col("mentions") > 0) | (pl.col("link") != "") | (pl.col("prior") > UNKNOWN_PRIOR)
    names = names.filter(is_met, pl.col("root").is_not_null())
    rows = spellings.join(names.select("key", "weight"), on="key").with_columns(is_variant=False)
    rows = pl.concat([rows, _variants(rows.filter(IS_KNOWN | (pl.col("weight") >= _RECURRING)))])
    rows = rows.filter(pl.col("phrase") != "", is_made_of(pl.col("phrase"), words["phrase"]))
    rows = rows.sort("is_variant", "source", -pl.col("weight"), "key")
    # A known name, however it is written, comes before what the reader made of it.
    parts = (rows.filter(IS_KNOWN), _in_handles(names, words), rows)
    return pl.concat(part.select("key", "phrase") for part in parts).unique("phrase", keep="first")


def _variants(rows: pl.DataFrame) -> pl.DataFrame:
    """With another "and" or apostrophe, without "The", and run together unless into a word."""
    phrase = pl.col("phrase")
    varied = variants_of(rows["name"].str.replace(r"(?i),\s*the$", ""))
    rows = rows[varied["phrase"]].with_columns(varied["joined"], phrase=varied["terms"])
    bare = rows.filter(phrase.str.starts_with("the ")).with_columns(phrase.str.strip_prefix("the "))
    joined = bare.filter(phrase.str.contains(" ", literal=True))
    joined = joined.with_columns(phrase.str.replace_all(" ", "", literal=True), joined=True)
    rows = pl.concat([rows, bare, joined]).remove("joined", phrase.is_in(list(everyday_words())))
    return rows.drop("joined").with_columns(is_variant=True)


def _in_handles(names: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    phrase, key = pl.col("phrase"), pl.col("key")
    start = phrase.str.replace(_AFTER_A_NAME, "")
    cores = (start, phrase.str.replace(_BEFORE_A_NAME, ""), start.str.replace(_BEFORE_A_NAME, ""))
    tags = words.filter(pl.col("tags") > 0)
    rows = pl.concat(tags.select("phrase", key=core) for core in cores).filter(key != phrase)
    is_established = (pl.col("weight") >= _RECURRING) | (pl.col("prior") > UNKNOWN_PRIOR)
    keys = names.filter(is_established, "is_telling", key.str.len_chars() > 4)["key"]
    return rows.filter(key.is_in(keys.implode()))
