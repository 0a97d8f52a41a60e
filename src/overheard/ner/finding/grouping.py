"""Whose name is this? Aliases, short names and typos are put under one artist.

Each step gives links: a ``key``, the ``target`` key that it stands for (null for nobody) and the
kind of ``link``. The first link for a key holds. A name's ``weight`` is its ``mentions``, and a few
more if it is known.
"""

import polars as pl

from overheard.text.frequency import look_up, zipf
from overheard.text.names import name_key

#: A short name goes to the artist who has this share of all that it could mean.
_CLEAR = 2 / 3
#: A typo goes to a name that is this many times commoner.
_COMMONER = 4
#: Shorter names, and fewer initials, are too often another act's own.
_SHORTEST_TYPO, _FEWEST_INITIALS = 7, 4

_JOINT_CREDIT = r"(?i)^(.+?)(?:,? (?:&|and|e|y|et|und|x|\+|vs\.?|ft\.?|feat\.?|meets) | ?/ ?)(.+)$"
#: Where one name may stand within another, as a pattern and its group.
_PARTS = (
    (_JOINT_CREDIT, 1),
    (_JOINT_CREDIT, 2),
    (r"(?i)^(.+) (?:trio|quartet|quintet|sextet|band|big band|group|orchestra)$", 1),
    (r"^(\S+ \S+) ", 1),
    (r" (\S+ \S+)$", 1),
)
_IS_ONE_WORD = ~pl.col("phrase").str.contains(" ", literal=True)
_IS_NEW = ~pl.col("is_given") & pl.col("entry").is_null()


def with_roots(names: pl.DataFrame, aliases: pl.DataFrame, short: pl.DataFrame) -> pl.DataFrame:
    """Add each name's ``link``, and as ``root`` the key of its artist, or null.

    ``names`` has a row for each ``key``, as ``table`` makes it. ``aliases`` has the ``key`` and
    ``target`` of each listed alias, and ``short`` the ``key`` and ``entry`` of the catalogue's
    short names.
    """
    key, heads = pl.col("key"), _heads(names)
    same_entry = names.join(heads, on="entry").filter(key != pl.col("target"))
    links = _first(
        # A listed name is always an artist of its own, and an alias of two of them is nobody's.
        names.filter("is_listed").select("key", target="key", link=pl.lit("")),
        aliases.select("key", pl.when(key.is_unique()).then("target"), link=pl.lit("alias")),
        same_entry.select("key", "target", link=pl.lit("alias")),
        _not_one_act(names),
    )
    acts = names.join(links.filter(pl.col("link") != ""), "key", "anti")
    links = _first(links, _short_names(acts, short.join(heads, on="entry")), _typos(names))
    # A column says that its name is an artist's, so it cannot be nobody's.
    in_column = names.filter(pl.col("in_column") > 0)["key"].implode()
    links = links.remove(pl.col("target").is_null(), key.is_in(in_column))

    root = key
    for _ in range(3):  # a typo of a short name of an alias
        root = root.replace(links["key"], links["target"])
    rows = names.join(links.drop("target"), on="key", how="left")
    return rows.with_columns(pl.col("link").fill_null(""), root=root)


def _first(*links: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(links).unique("key", keep="first")


def _heads(names: pl.DataFrame) -> pl.DataFrame:
    """The key that speaks for each ``entry``: the user's name for it, or else its own."""
    order = ["is_listed", "is_given", pl.col("name") == pl.col("entry"), "mentions", "key"]
    rows = names.drop_nulls("entry").sort(order, descending=True)
    return rows.unique("entry", keep="first").select("entry", target="key")


def _not_one_act(names: pl.DataFrame) -> pl.DataFrame:
    """A new name that holds a better-known one: "Skrillex & Diplo", "Bill Evans Trio"."""
    new = names.filter(_IS_NEW, ~_IS_ONE_WORD).select("key", "name", "mentions")
    parts = pl.concat(new.with_columns(pl.col("name").str.extract(*part)) for part in _PARTS)
    parts = parts.drop_nulls()
    parts = parts.select("mentions", whole="key", key=name_key(parts["name"]))
    rows = parts.join(names.filter("is_telling").select("key", "weight"), on="key")
    rows = rows.filter(pl.col("weight") > pl.col("mentions"))
    return rows.select(key="whole", target=pl.lit(None, pl.String), link=pl.lit("several"))


def _short_names(names: pl.DataFrame, catalogued: pl.DataFrame) -> pl.DataFrame:
    """A surname, first name or set of initials means the artist who clearly dominates.

    Each artist whom it could mean counts for their weight. Its own mentions count for whoever the
    catalogue gives it to, and else a quarter of them for an act that goes by it alone.
    """
    holders = pl.concat(
        [
            _shortened(names),
            catalogued.select("key", "target", link=pl.lit("short"), is_vouched=True),
        ]
    )
    holders = holders.group_by("key", "target").agg(pl.col("link", "is_vouched").max())
    own = names.filter(_IS_ONE_WORD).select("key", "mentions", "in_column", own_fame="fame")
    rivals = names.select("fame", "weight", target="key", is_met=pl.col("mentions") > 0)
    rows = holders.join(own, on="key").join(rivals, on="target")
    # An act that the catalogue knows by this name keeps it, unless a more famous one wants it.
    rows = rows.filter(pl.col("own_fame").is_null() | (pl.col("fame") > pl.col("own_fame")))
    # A word, or a name in a column, is short only for someone whom the collection names in full.
    is_own = (pl.col("in_column") > 0) | look_up(rows["key"])["is_everyday"]
    rows = rows.filter(pl.col("is_met") | ~is_own)
    # Nor does a far less famous namesake count, unless named in full: Bach is Johann Sebastian.
    rows = rows.remove(~pl.col("is_met"), pl.col("fame") <= pl.col("fame").max().over("key") - 2)

    mentions, is_vouched = pl.col("mentions"), pl.col("is_vouched")
    worth = (pl.col("weight") + is_vouched * (mentions + 3)).round(2)
    # A column is surer than the reader: there, Drake is not Nick Drake, however few his posts.
    alone = (1 + mentions / 4 + 5 * pl.col("in_column")) * ~is_vouched
    by_key = rows.sort(worth, "target", descending=True).group_by("key")
    best = by_key.agg(
        pl.col("target", "link").first(),
        worth=worth.first(),
        total=worth.sum().round(2),
        alone=alone.first(),
    )
    worth, total, alone = pl.col("worth"), pl.col("total"), pl.col("alone")
    is_clear = worth >= _CLEAR * (total + alone)
    is_shared = (total > worth) & (total >= _CLEAR * (total + alone))
    return best.filter(is_clear | is_shared).select("key", pl.when(is_clear).then("target"), "link")


def _shortened(names: pl.DataFrame) -> pl.DataFrame:
    """Each ``key`` that a full name could be shortened to."""
    phrase = pl.col("phrase")
    full = names.filter(~_IS_ONE_WORD, pl.col("weight") >= 0.5)
    person = pl.when(~pl.col("name").str.contains(_JOINT_CREDIT), ~phrase.str.contains(r"\bthe "))
    initials = phrase.str.replace_all(r"(\S)\S* ?", "${1}")
    keys = (
        (person.then(phrase.str.extract(r"^(\S{3,}) \S+$")), "short"),
        (person.then(phrase.str.extract(r"^(?:\S+ ){1,2}(\S{3,})$")), "short"),
        (pl.when(initials.str.len_chars() >= _FEWEST_INITIALS).then(initials), "initials"),
    )
    return pl.concat(
        full.select(key=key, target="key", link=pl.lit(link), is_vouched=False)
        for key, link in keys
    ).drop_nulls()


def _typos(names: pl.DataFrame) -> pl.DataFrame:
    """A spelling with a word that nobody uses, one letter from a far commoner or a known name."""
    key, mentions = pl.col("key"), pl.col("mentions")
    rows = names.filter(key.str.len_chars() >= _SHORTEST_TYPO, ~key.str.contains("[0-9]"))
    asked = rows.filter(pl.col("entry").is_null(), ~pl.col("is_listed"), mentions > 0)
    words = asked.select("key", pl.col("phrase").str.split(" ")).explode("phrase")
    asked = asked.join(words.filter(zipf(words["phrase"]) == 0), "key", "semi")
    asked = asked.select("key", "phrase", least=_COMMONER * mentions + 6 * pl.col("in_column"))
    worth = mentions + _COMMONER * ~_IS_NEW
    targets = rows.filter(worth >= 3).select("phrase", target="key", worth=worth)
    pairs = _less_a_letter(asked).join(_less_a_letter(targets), on="phrase")
    pairs = pairs.filter(key != pl.col("target"), pl.col("worth") >= pl.col("least"))
    best = pairs.sort("worth", "target", descending=True).unique("key", keep="first")
    return best.select("key", "target", link=pl.lit("typo"))


def _less_a_letter(rows: pl.DataFrame) -> pl.DataFrame:
    """Two phrases one typo apart share a row here. Initials stay: Chet Faker is not Chet Baker."""
    phrase, at = pl.col("phrase"), pl.col("at")
    rows = rows.with_columns(at=pl.int_ranges(1, phrase.str.len_chars() + 1)).explode("at")
    head = phrase.str.head(at)
    return rows.filter(~head.str.ends_with(" ")).with_columns(head + phrase.str.slice(at + 1))
