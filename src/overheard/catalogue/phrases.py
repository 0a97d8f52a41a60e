"""The phrases by which a catalogue's songs and albums are looked for in posts."""

import math

import polars as pl

from overheard.catalogue.entries import SEEN, built_in_names
from overheard.catalogue.names import Rank
from overheard.text.analysis import analyse
from overheard.text.names import best_spelling, name_key
from overheard.text.phrases import spellings

#: What a catalogue adds to a title, and listeners leave out.
_EDITION = (
    r"(?i)\s*[(\[][^()\[\]]*\b(?:version|edition|deluxe|remaster\w*|soundtrack|ep|mixtape|explicit"
    r"|feat|ft|featuring|from)\b[^()\[\]]*[)\]]|\s-\s[^-]*\bremaster.*"
)
#: Other ways to write a title, and how many powers of ten rarer each is than the title itself.
_REWRITES = (
    (r"\s*[(\[][^()\[\]]*[)\]]\s*", " ", 0.3),
    (r":\s.*", "", 0.5),
    (r"(?i)in['’](\s|$)", "ing${1}", 0.0),
    (r"['’.]", "", 0.0),
    (r"(?i)^(?:the|a|to)\s+(\S+\s)", "${1}", 0.5),
    (r"^(\S+\s[^,/]+)[,/].*", "${1}", 0.7),
    (r"^(\w{4,})s\s", "${1} ", 0.7),
)
#: The same for its initials, as in "TPAB".
INITIALS = 1.0
_AND = r"(?i),\s+|/|\s+(?:&|\+|x|and|with|vs\.?)\s+"
_NOBODY = ["variousartists", "soundtrack", "originalsoundtrack", "unknown"]
#: The logarithm of the share of posts on music that are on a musician whose fame is 0.
_UNKNOWN = -7.0


def title_phrases(titles: pl.Series) -> pl.DataFrame:
    """Each analysed ``phrase`` of each ``title``, and how much ``rarer`` it is than the title."""
    rows = titles.unique().to_frame("title").with_columns(text="title", rarer=0.0)
    text = pl.col("text")
    terms = analyse(rows["text"].str.replace_all("['’]", ""))
    initials = rows.with_columns(phrase=terms, rarer=INITIALS).filter(
        pl.col("phrase").str.contains(r"^(?:[a-z0-9]+ ){2,}[a-z0-9]+$")
    )
    initials = initials.with_columns(pl.col("phrase").str.replace_all("([^ ])[a-z]* ?", "${1}"))
    for pattern, replacement, rarer in _REWRITES:
        others = rows.filter(text.str.contains(pattern)).with_columns(
            text.str.replace_all(pattern, replacement), pl.col("rarer") + rarer
        )
        rows = pl.concat([rows, others])
    forms = spellings(rows["text"])
    # "Some Day" run together is a word, but a hashtag is never one that short.
    forms = forms.remove(pl.col("joined") & (pl.col("terms").str.len_chars() < 8))
    rows = pl.concat([rows[forms["phrase"]].with_columns(phrase=forms["terms"]), initials])
    return rows.group_by("title", "phrase").agg(pl.col("rarer").min())


def listed_titles(works: pl.DataFrame) -> pl.DataFrame:
    """A row for each ``phrase`` of each ``work`` by each ``artist``, among a catalogue's ``works``.

    The artist has a ``key``, a count of ``works``, and as ``share`` the logarithm of how likely a
    post is to be on them before any post has been read.
    """
    work = pl.col("work")
    bare = work.str.replace_all(_EDITION, "")
    rows = _by_artist(works).with_columns(pl.when(bare != "").then(bare).otherwise(work))
    rows = rows.with_columns(work_key=name_key(rows["work"]))
    rows = rows.sort("source", *best_spelling(work)).with_columns(
        work.first().over("artist", "work_key")
    )
    # A part of a built-in classical work goes by its own name.
    part = pl.when(pl.col("section").is_not_null()).then(work.str.extract(r": (.+)$"))
    titles = rows.with_columns(title=pl.concat_list(pl.coalesce(part, work), "aliases"))
    titles = titles.explode("title").drop_nulls("title")
    titles = titles.join(title_phrases(titles["title"]), on="title")
    titles = titles.sort("rarer", "source", work.str.len_chars(), work)
    titles = titles.unique(["artist", "phrase"], keep="first")
    titles = titles.select("phrase", "rarer", "work", "artist", is_played=pl.col("source") == SEEN)
    return titles.join(_artists(rows), on="artist")


def _artists(works: pl.DataFrame) -> pl.DataFrame:
    rows = works.group_by("artist").agg(
        works=pl.n_unique("work_key"), is_listed=pl.col("section").is_null().any()
    )
    fame = built_in_names().rows.select("fame", artist="contributor").unique()
    rows = rows.with_columns(key=name_key(rows["artist"])).join(fame, on="artist", how="left")
    # A user who lists few artists cares about each. The count is rounded, since plays add to it.
    each_listed = -math.ceil(2 * math.log10(1 + rows["is_listed"].sum())) / 2
    share = pl.max_horizontal(
        pl.when("is_listed").then(each_listed), _UNKNOWN + pl.col("fame").fill_null(0)
    )
    return rows.select("artist", "key", "works", share=share).remove(pl.col("key").is_in(_NOBODY))


def _by_artist(works: pl.DataFrame) -> pl.DataFrame:
    """A duet, such as "Lady Gaga & Ariana Grande", belongs to each of its well-known singers."""
    known = built_in_names().rows.filter(rank=Rank.NAME.value)
    credits = works.select("contributor").unique().filter(pl.col("contributor").str.contains(_AND))
    parts = (
        credits.join(known, on="contributor", how="anti")
        .with_columns(part=pl.col("contributor").str.replace_all(_AND, "\n").str.split("\n"))
        .explode("part")
    )
    stars = known.filter(pl.col("name").str.contains(" ") | (pl.col("fame") >= 3))
    parts = parts.with_columns(key=name_key(parts["part"])).join(
        stars.select("key", artist="contributor").unique(), on="key"
    )
    rows = works.join(parts.select("contributor", "artist"), on="contributor", how="left")
    return rows.with_columns(pl.col("artist").fill_null(pl.col("contributor")))
