"""The table of a collection's names: each phrase to look for, whose it is, and its evidence."""

from functools import cache

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.ner.finding import known
from overheard.ner.finding.corrections import corrected
from overheard.ner.finding.evidence import with_evidence, word_counts
from overheard.ner.finding.grouping import with_roots
from overheard.ner.finding.known import IS_GIVEN, IS_KNOWN, Source, given_spellings
from overheard.ner.finding.phrases import sought_phrases
from overheard.records import PHRASE
from overheard.text.everyday import listed_words
from overheard.text.frequency import zipf
from overheard.text.names import best_spelling, name_key

_OCCASION = r"(?i)(?:festival|fest|awards?|records|recordings|radio|\btour|(?:19|20)[0-9]{2})$"
_NO_WORD = r"^\P{L}*[a-z]?\P{L}*$"

#: A name on a list this short is meant at least as often as a star's is.
_SHORT_LIST_PRIOR, _STAR = -3, 3


def name_table(
    counts: pl.DataFrame,
    listed: pl.DataFrame,
    tagged: pl.Series,
    logged: pl.Series,
    catalogue: Catalogue,
    corrections: pl.DataFrame,
    finds_artists: bool,
) -> pl.DataFrame:
    """The rows of ``records.PHRASE``, from the summed ``counts`` of a collection's posts.

    ``listed`` has the columns of ``records.ARTIST``. ``tagged`` has the artists with known tags,
    and ``logged`` those whom the play log credits. Unless it ``finds_artists``, only those that
    the user has given are anyone's.
    """
    words, spelt = word_counts(counts), counts.filter(pl.col("name") != "")
    aliases = listed.select("artist", name="aliases").explode("name").drop_nulls()
    in_column = spelt.filter(pl.col("in_column") > 0)
    given = [
        given_spellings(listed["artist"], Source.LIST, listed.height),
        given_spellings(aliases["name"], Source.ALIAS, listed.height),
        given_spellings(in_column["name"], Source.COLUMN, in_column["key"].n_unique()),
        given_spellings(tagged, Source.TAGS, len(tagged)),
        given_spellings(logged, Source.LOG, len(logged)),
    ]
    keys = pl.concat(rows["key"] for rows in (*given, spelt))
    catalogued = known.catalogued(catalogue.names, keys, words["phrase"])
    short = catalogued.filter("is_short")
    rows = pl.concat([*given, catalogued.remove("is_short").select(given[0].columns)])
    rows = pl.concat([rows, _proposed(spelt, rows, short, words)]).filter(pl.col("key") != "")

    entries = known.entries(rows, catalogued, catalogue.names)
    names = _without_other_things(_names(rows, spelt).join(entries, "key", "left"), catalogue)
    is_on_short_list = pl.col("is_listed") & (pl.col("prior") > _SHORT_LIST_PRIOR)
    names = names.with_columns(pl.max_horizontal("fame", pl.when(is_on_short_list).then(_STAR)))
    aliases = pl.select(key=name_key(aliases["name"]), target=name_key(aliases["artist"])).unique()
    names = _with_artists(with_roots(names, aliases, short), corrections, finds_artists)

    phrases = sought_phrases(rows, names, words)
    rows = names.rename({"phrase": "own_phrase"}).join(phrases, "key", "left")
    is_needed = pl.col("phrase").is_not_null() | pl.col("is_given") | pl.col("is_rejected")
    rows = with_evidence(rows, counts, words).filter(is_needed)
    return rows.select(*PHRASE).cast(PHRASE).sort("key", "phrase")


def roster_rows(table: pl.DataFrame, with_posts: pl.Series) -> pl.DataFrame:
    """The names that a user may type: all that they gave, and those of artists ``with_posts``."""
    is_given, has_posts = pl.col("is_given"), pl.col("artist").is_in(with_posts.implode())
    rows = table.filter(is_given | pl.col("is_rejected") | (has_posts & (pl.col("named") > 0)))
    formal = table.filter(is_given | has_posts).drop_nulls("artist")
    formal = formal.select("artist", "origin", name="artist").unique().sort("artist")
    formal = formal.with_columns(key=name_key(formal["name"]))
    rows = pl.concat(part.select("key", "name", "artist", "origin") for part in (rows, formal))
    return rows.unique("key", keep="first").sort("key")


def _proposed(
    spelt: pl.DataFrame, known_names: pl.DataFrame, short: pl.DataFrame, words: pl.DataFrame
) -> pl.DataFrame:
    """The reader's spellings, and words that it never marked but may be short for a known name."""
    phrase = pl.col("phrase")
    parts = pl.concat(known_names["phrase"].str.extract(r"^(\S{3,}) (\S{3,})$", n) for n in (1, 2))
    unusual = words.filter(pl.col("everyday") < 0.5, phrase.is_in(parts.implode()))
    found = (
        spelt,
        unusual.with_columns(name=phrase.str.to_titlecase(), key="phrase"),
        short.filter(known.is_made_of(phrase, words["phrase"])),
    )
    rows = pl.concat(part.select("name", "key", "phrase") for part in found)
    return rows.with_columns(source=Source.READER.value, prior=known.UNKNOWN_PRIOR)


def _names(spellings: pl.DataFrame, spelt: pl.DataFrame) -> pl.DataFrame:
    """A row for each ``key``, with its best spelling and its sums."""
    name, source, prior = pl.col("name"), pl.col("source"), pl.col("prior")
    # Writers drop capitals, spaces and articles far more often than they add them.
    is_careless = (name == name.str.to_lowercase()) | name.str.contains(r"^\S+\p{Ll}\p{Lu}\S+$")
    care = (
        pl.when(IS_KNOWN).then(0)
        .when(is_careless).then(0.1)
        .when(name == name.str.to_uppercase()).then(0.5)
        .when(name.str.starts_with("The ")).then(2)
        .otherwise(1)
    )  # fmt: skip
    rows = spellings.join(spelt.select("name", "named"), on="name", how="left")
    rows = rows.sort(source, -pl.col("named").fill_null(0) * care, *best_spelling(name))
    names = rows.group_by("key").agg(pl.col("name", "phrase", "source").first(), prior.max())
    summed = pl.col("named", "named_music", "in_context", "in_column")
    names = names.join(spelt.group_by("key").agg(summed.sum()), "key", "left")
    mentions = pl.col("named") / 1000 + pl.col("in_column") + pl.col("in_context").clip(0, 3)
    return names.with_columns(summed.fill_null(0)).with_columns(
        is_listed=source == Source.LIST.value,
        is_given=IS_GIVEN,
        is_telling=pl.col("phrase").str.contains(" ") | (zipf(names["phrase"]) < 4),
        mentions=mentions,
        weight=mentions + (2000 * 10**prior).clip(0, 6).round(2),
    )


def _without_other_things(names: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """A new name is no artist if it is an event's, a genre's, or a title of someone discussed."""
    makers = names.filter(pl.col("mentions") >= 1)["entry"].drop_nulls()
    works = catalogue.works.filter(pl.col("contributor").is_in(makers.implode()))
    titles = name_key(pl.concat([works["work"], works["aliases"].explode().drop_nulls()]))
    others = pl.concat([_not_artists(), titles]).implode()
    is_other = pl.col("name").str.contains(f"{_OCCASION}|{_NO_WORD}") | pl.col("key").is_in(others)
    return names.filter(IS_KNOWN | ~is_other)


def _with_artists(
    names: pl.DataFrame, corrections: pl.DataFrame, finds_artists: bool
) -> pl.DataFrame:
    """Give each name its ``artist``, as the user's corrections have it, and what is theirs."""
    formal = pl.when("is_given").then("name").otherwise(pl.coalesce("entry", "name"))
    roots = names.select(root="key", artist=formal)
    rows = corrected(names.join(roots, on="root", how="left"), corrections)
    whole = pl.coalesce("shown", "key")
    source, is_given = pl.col("source").min().over(whole), pl.col("is_given").any().over(whole)
    is_found = ~is_given | (finds_artists & (pl.col("mentions") > 0).any().over(whole))
    origin = (
        pl.when(source <= Source.ALIAS.value).then(pl.lit("listed"))
        .when(source == Source.COLUMN.value).then(pl.lit("column"))
        .when(is_found).then(pl.lit("found"))
        .otherwise(pl.lit("listed"))
    )  # fmt: skip
    is_sought = pl.col("shown").is_not_null() & (is_given | finds_artists)
    return rows.with_columns(
        artist=pl.when(is_sought).then("shown"),
        origin=pl.when(is_sought).then(origin),
        is_rejected=pl.col("shown").is_null() & pl.col("artist").is_not_null(),
        source=source,
    )


@cache
def _not_artists() -> pl.Series:
    lists = (listed_words(name, "; ") for name in ("not-artists.txt", "dictionary.txt"))
    return name_key(pl.Series([name for names in lists for name in names]))
