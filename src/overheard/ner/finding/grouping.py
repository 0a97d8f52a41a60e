"""Whose name is this? Spellings, short names, initials and slips are put under one artist.

Every step goes by how often this collection uses each name, and doubt gives nobody.
"""

import math

import polars as pl
from rapidfuzz.distance import OSA

from overheard.catalogue.names import IS_CLASSICAL, NameIndex, Rank, is_slip
from overheard.catalogue.spelling import SpellingIndex
from overheard.catalogue.wording import ordinary_words
from overheard.ner.finding.background import commonness
from overheard.ner.finding.forms import AFTER_A_NAME, BEFORE_A_NAME
from overheard.text.names import name_key

#: How a name can stand for another.
LINKS = ["alias", "short", "initials", "slip", "handle", "joint"]

#: The share of all that a short name could mean which one artist must have.
_CLEAR = 0.8
#: What a catalogue's word is worth, in posts.
_CATALOGUED = 3.0
#: A name in a long list is less likely to be meant than one in a short list.
_LIST_WEIGHT, _MOST_FOR_LISTING = 600.0, 3.0
SHORTEST_SLIP = 7
#: From this ``commonness``, a phrase is one that people write with no musician in mind.
_A_WORD = 3
JOINT_CREDIT = r"(?i)^(.+?)(?: (?:&|and|x|\+|vs\.?|ft\.?|feat\.?|meets) | ?/ ?)(.+)$"
LED_BY = r"(?i)^(.+) (?:trio|quartet|quintet|sextet|band|big band|group|orchestra)$"

_LINK = pl.Schema({"key": pl.String(), "target": pl.String(), "link": pl.String()})


def listing_weight(listed: int) -> float:
    """What a place in a list of so many is worth, in posts. One more name seldom changes it."""
    return min(_MOST_FOR_LISTING, _LIST_WEIGHT / 2 ** (round(4 * math.log2(listed or 1)) / 4))


def link_names(
    names: pl.DataFrame, aliases: pl.DataFrame, index: NameIndex, listing: float
) -> pl.DataFrame:
    """For each ``key``, the ``target`` that it stands for (itself, or null) and by what ``link``.

    ``names`` has a row for each ``key``: its best spelling (``name``) and that one's ``form``,
    ``is_listed``, ``is_given`` (in a list, a column or tags), the ``posts`` that have it in their
    column, and how often the tagger ``named`` it and found it ``credited`` with a title.
    ``aliases`` has the ``key`` of each listed alias and the ``target`` that it is listed for.
    Whatever a step reads of another name must be among the ``ties`` of the two.
    """
    names = names.with_columns(
        *commonness(names["form"]),
        weight=pl.col("posts") + pl.col("named") + pl.col("is_listed") * listing,
    )
    names, catalogued = _with_catalogue(names, index)
    links = aliases.select("key", "target", link=pl.lit("alias"))
    links = links.with_columns(pl.when(pl.col("key").is_unique()).then("target"))
    links = links.join(names.filter("is_listed"), on="key", how="anti").unique("key")
    for step in (_same_entry, _handles, _ensembles, _joint_credits):
        links = pl.concat([links, step(names, _unsettled(names, links))])
    free = _unsettled(names, links).filter(pl.col("entry").is_null())
    links = pl.concat([links, _short_names(names, free, catalogued)])
    links = pl.concat([links, _slips(names, _unsettled(free, links))])

    # A column says that its name is an artist's, so it cannot be nobody's.
    in_column = names.filter(pl.col("posts") > 0)["key"].implode()
    links = links.filter(pl.col("target").is_not_null() | ~pl.col("key").is_in(in_column))
    rows = names.join(links, on="key", how="left").select(
        "key",
        "is_given",
        target=pl.when(pl.col("link").is_null()).then("key").otherwise("target"),
        link=pl.col("link").fill_null(""),
        formal=pl.when("is_given").then("name").otherwise(pl.coalesce("entry", "name")),
        is_catalogued=pl.col("entry").is_not_null(),
    )
    entries = rows.filter("is_catalogued")
    entries = entries.select("key", formal_key=name_key(entries["formal"]))
    return rows.with_columns(formal_key="key").update(entries, on="key")


def with_artists(links: pl.DataFrame) -> pl.DataFrame:
    """Follow the rows of ``link_names`` to an ``artist``, or to null.

    ``is_given`` and ``is_catalogued`` then speak of that artist.
    """
    root, linked = pl.col("key"), links.filter(pl.col("link") != "")
    for _ in range(3):  # a slip of a short name of a catalogue's entry
        root = root.replace(linked["key"], linked["target"])
    roots = links.select("is_given", "is_catalogued", root="key", artist="formal")
    rows = links.select(pl.exclude("is_given", "is_catalogued"), root=root)
    rows = rows.join(roots, on="root", how="left").with_columns(pl.col(pl.Boolean).fill_null(False))
    return rows.drop("root", "target", "formal", "formal_key")


def family(links: pl.DataFrame, keys: pl.Series) -> pl.Series:
    """These keys, with all that could come under the same artists."""
    key = pl.col("key")
    pairs = pl.concat(
        links.select("key", other=other).filter(key != pl.col("other"))
        for other in ("target", "formal_key")
    )
    found = keys.drop_nulls().unique().rename("key")
    while True:
        is_met = pl.any_horizontal(pl.all().is_in(found.implode()))
        met, pairs = pairs.filter(is_met), pairs.remove(is_met)
        if met.is_empty():
            return found
        found = pl.concat([found, met["key"], met["other"]]).unique()


def _unsettled(names: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A listed name is always an artist of its own."""
    return names.filter(~pl.col("is_listed")).join(links, on="key", how="anti")


def _with_catalogue(names: pl.DataFrame, index: NameIndex) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Add the ``entry`` that each name is in full, and a row for any entry met only in short.

    Also returns the ``target`` that each short name could mean, with its worth (``prior``).
    """
    rows = index.rows.drop("name").join(names.select("key", "form"), on="key")
    # El-P is not ELP: a short key counts only if it is cut into words in the same way.
    is_alike = (pl.col("form") == pl.col("terms").str.strip_prefix("the ")) | ~pl.col(
        "form"
    ).str.contains("[^ ]{2} | [^ ]{2}")
    rows = rows.filter(
        is_alike | (pl.col("key").str.len_chars() > 4) | (pl.col("rank") == Rank.NAME.value)
    )
    rows = rows.filter(pl.col("rank") == pl.col("rank").min().over("key"))
    is_one_word = ~pl.col("form").str.contains(" ", literal=True)
    is_alias = pl.col("rank").is_in([Rank.OWN_ALIAS.value, Rank.ALIAS.value])
    is_short = (pl.col("rank") > Rank.ALIAS.value) | (
        is_one_word & (pl.col("rank") == Rank.ALIAS.value)
    )
    full = rows.filter(~is_short).unique(["key", "contributor"]).unique("key", keep="none")
    entries = pl.concat([full.select("key", entry="contributor"), by_given_names(names, index)])
    short = rows.filter(is_short, is_one_word).unique(["key", "contributor"])
    is_word = pl.col("key").is_in(list(ordinary_words()))
    is_telling = (is_alias | (pl.col("section") == "composers")) & ~is_word
    # A user who gives "Mozart" and not his full name means him, under that name.
    given = names.filter("is_given")
    meant = short.unique("key", keep="none").filter(is_telling).join(given, on="key", how="semi")
    meant = meant.select("key", entry="contributor")
    meant = meant.join(entries.join(given, on="key", how="semi"), on="entry", how="anti")
    entries = pl.concat([entries, meant])
    names = names.join(entries.unique("key", keep="first"), on="key", how="left")

    absent = pl.concat([short.select(entry="contributor"), entries.select("entry")]).unique()
    absent = absent.with_columns(key=name_key(absent["entry"]), name="entry", form=pl.lit(""))
    absent = absent.join(names, on="key", how="anti").sort("entry").unique("key", keep="first")
    names = pl.concat([names, absent], how="diagonal").with_columns(
        pl.col(pl.Boolean).fill_null(False), pl.selectors.numeric().fill_null(0)
    )
    prior = pl.when(is_telling & (pl.col("rank") < Rank.COMMON_SURNAME.value)).then(_CATALOGUED)
    catalogued = short.join(_heads(names), left_on="contributor", right_on="entry")
    return names, catalogued.select("key", "target", prior=prior.otherwise(0.0))


def by_given_names(names: pl.DataFrame, index: NameIndex) -> pl.DataFrame:
    """Classical musicians under initials or another transliteration: "J. S. Bach"."""
    surnames = index.rows.filter(IS_CLASSICAL, pl.col("rank") > Rank.ALIAS.value)["key"]
    fitting = names.filter(pl.col("form").str.extract(" ([^ ]+)$").is_in(surnames.implode()))
    found = index.find(fitting["name"].to_list(), misspelt=False)
    entries = pl.Series([who[0] if len(who) == 1 else None for who in found], dtype=pl.String)
    return fitting.select("key", entry=entries).drop_nulls()


def _heads(names: pl.DataFrame) -> pl.DataFrame:
    """The key that speaks for each ``entry``: the user's name for it, or else its own."""
    rows = names.drop_nulls("entry")
    is_own = rows["key"] == name_key(rows["entry"])
    rows = rows.with_columns(is_own=is_own).sort(
        "is_listed", "is_given", "is_own", "weight", "key", descending=True
    )
    return rows.unique("entry", keep="first").select("entry", target="key")


def _same_entry(names: pl.DataFrame, free: pl.DataFrame) -> pl.DataFrame:
    rows = free.join(_heads(names), on="entry").filter(pl.col("key") != pl.col("target"))
    return rows.select("key", "target", link=pl.lit("alias"))


def handle_cores() -> list[pl.Expr]:
    """The keys that a handle's ``key`` could be dressing up."""
    key, before, after = pl.col("key"), f"^(?:{BEFORE_A_NAME})", f"(?:{AFTER_A_NAME})$"
    start = key.str.replace(after, "")
    return [start, key.str.replace(before, ""), start.str.replace(before, "")]


def _handles(names: pl.DataFrame, free: pl.DataFrame) -> pl.DataFrame:
    """A handle is never an artist of its own: it means the name inside it, or nobody."""
    handles = free.filter(pl.col("name").str.starts_with("@"), ~pl.col("is_given"))
    is_telling = (pl.col("rarest") < 2) | pl.col("form").str.contains(" ", literal=True)
    known = names.filter((pl.col("weight") >= 2) | pl.col("is_given"), is_telling)
    keys = known.filter(~pl.col("name").str.starts_with("@"))["key"].implode()
    target = pl.coalesce(pl.when(core.is_in(keys)).then(core) for core in handle_cores())
    return handles.select("key", target=target, link=pl.lit("handle"))


def _ensembles(names: pl.DataFrame, free: pl.DataFrame) -> pl.DataFrame:
    """The "Bill Evans Trio" is Bill Evans, unless it is known by itself or better than he is."""
    rows = free.filter(pl.col("entry").is_null(), ~pl.col("is_given"))
    rows = rows.filter(pl.col("name").str.contains(LED_BY))
    rows = rows.with_columns(target=name_key(rows["name"].str.extract(LED_BY)))
    leaders = names.filter(pl.col("ordinary") < _A_WORD).select(target="key", own="weight")
    rows = rows.join(leaders, on="target").filter(pl.col("own") > pl.col("weight"))
    return rows.select("key", "target", link=pl.lit("alias"))


def _joint_credits(names: pl.DataFrame, free: pl.DataFrame) -> pl.DataFrame:
    """A credit such as "Skrillex & Diplo" is no third artist, where its halves are better known."""
    rows = free.filter(
        pl.col("entry").is_null(), ~pl.col("is_given"), pl.col("name").str.contains(JOINT_CREDIT)
    )
    is_known = pl.col("entry").is_not_null() | pl.col("is_given") | (pl.col("credited") > 1)
    sole = names.filter(is_known, pl.col("ordinary") < _A_WORD)
    first, second = (
        name_key(rows["name"].str.extract(JOINT_CREDIT, half)).replace_strict(
            sole["key"], sole["weight"] + 0.5, default=0, return_dtype=pl.Float64
        )
        for half in (1, 2)
    )
    weight = pl.col("weight")
    is_joint = (pl.min_horizontal(first, second) > weight) | (
        pl.max_horizontal(first, second) > 3 * weight
    )
    return rows.filter(is_joint).select("key", target=pl.lit(None, pl.String), link=pl.lit("joint"))


def short_forms(is_real: pl.Expr) -> dict[str, list[pl.Expr]]:
    """The keys that a ``name`` and its ``form`` may be shortened to, by each kind of link."""
    form = pl.col("form")
    words, is_one_act = form.str.split(" "), is_real & ~pl.col("name").str.contains(JOINT_CREDIT)
    return {
        "short": [
            pl.when(is_one_act).then(form.str.extract("^(?:[^ ]+ ){1,2}([^ ]{3,})$")),
            pl.when(is_one_act).then(form.str.extract("^([^ ]{3,}) [^ ]+$")),
        ],
        "initials": [
            pl.when(words.list.len() > 2).then(
                words.list.eval(pl.element().str.head(1)).list.join("")
            )
        ],
    }


def _short_names(names: pl.DataFrame, free: pl.DataFrame, catalogued: pl.DataFrame) -> pl.DataFrame:
    """A surname, first name or set of initials means the one artist who clearly has it."""
    form, weight = pl.col("form"), pl.col("weight")
    full = names.filter(form.str.contains(" ", literal=True), (weight >= 0.5) | pl.col("is_given"))
    # A name that is never credited may be a tagger's slip of the boundary: "Revolvr Bootleg".
    is_real = (
        pl.col("is_given")
        | pl.col("entry").is_not_null()
        | (pl.col("credited") > 0.5)
        | (weight >= 4)
    )
    entries = full.join(_heads(names), on="entry", how="left")
    holders = pl.concat(
        entries.select(
            part.alias("short"), target=pl.coalesce("target", "key"), held=weight, link=pl.lit(link)
        )
        for link, each in short_forms(is_real).items()
        for part in each
    ).rename({"short": "key"})
    own_weights = catalogued.join(names.select(target="key", held=weight), on="target")
    holders = (
        pl.concat([holders, own_weights.with_columns(link=pl.lit("short"))], how="diagonal")
        .join(free.filter(~form.str.contains("^[^ ]+ [^ ]{2}|[^ ]{2} ")), on="key", how="semi")
        .group_by("key", "target")
        .agg(pl.col("held").max(), pl.col("prior").max().fill_null(0), pl.col("link").max())
        # The more a short name is used, the more of its uses a catalogue's reading accounts for.
        .join(free.select("key", "weight"), on="key")
        .with_columns(
            worth=pl.col("held") + (pl.col("prior") > 0) * pl.max_horizontal("prior", "weight")
        )
        .drop("weight")
        .sort("worth", "target", descending=[True, False])
        .group_by("key")
        .agg(pl.all().first(), of_all=pl.col("worth").round(3).sum())
        .join(free, on="key")
        .join(
            names.select(
                target="key",
                is_two_words=form.str.count_matches(" ") == 1,
                is_known=pl.col("is_given") | pl.col("entry").is_not_null(),
            ),
            on="target",
        )
    )
    held, is_sure = pl.col("held"), pl.col("prior") > 0
    is_word = pl.col("key").is_in(list(ordinary_words())) | (pl.col("elsewhere") >= 2)
    is_initials = pl.col("link") == "initials"
    # Whoever is credited by one word goes by it: "Drake - Headlines" is not about Nick Drake.
    is_credited = (pl.col("credited") > 0.3 * pl.col("named") + 0.3) & ~(
        is_initials & (pl.col("key").str.len_chars() > 3)
    )
    # In a column, ATB and Burial are not After the Burial, however few their posts.
    is_rare = (
        pl.when(is_initials)
        .then(pl.col("key").str.len_chars() > 3)
        .otherwise(~is_word & pl.col("is_two_words"))
    )
    is_outweighed = (
        pl.when(pl.col("posts") > 0).then((held >= 10 * weight) & is_rare)
        .when(pl.col("ordinary") >= _A_WORD).then(False)
        .when(form.str.contains(" ", literal=True) & ~is_initials).then(False)
        .when(is_word).then((held >= pl.max_horizontal(8, weight)) & (pl.col("named") >= 2.5))
        .when(is_initials).then(held >= pl.max_horizontal(2.5, weight / 2))
        .otherwise((held >= weight / 4) & ((held >= 1.8) | pl.col("is_known")))
    )  # fmt: skip
    # A spelling that the user gave stays, unless the collection has the fuller name as well.
    is_sure &= ~pl.col("is_given") | (held > 0)
    is_clear = pl.col("worth") >= _CLEAR * pl.col("of_all")
    is_linked = is_clear & (is_sure | (is_outweighed & ~is_credited & ~(is_word & is_initials)))
    is_shared = ~is_credited & ~is_initials & (pl.col("of_all") >= pl.max_horizontal(1, weight / 2))
    return holders.filter(is_linked | (is_shared & ~pl.col("is_given"))).select(
        "key", pl.when(is_linked).then("target"), "link"
    )


def most_slips(length: int) -> int:
    """How many letters of a key this long may be wrong, unless it still sounds the same."""
    return 1 + (length >= 12)


def _slips(names: pl.DataFrame, free: pl.DataFrame) -> pl.DataFrame:
    """A rare spelling that is one slip from a far commoner name, and is no word itself."""
    is_long = pl.col("key").str.len_chars() >= SHORTEST_SLIP
    is_plain = ~pl.col("key").str.contains("[0-9]") & (pl.col("form") != "")
    targets = names.filter(is_long, is_plain, (pl.col("weight") >= 3) | pl.col("is_given"))
    asked = free.filter(is_long, is_plain, pl.col("weight") > 0)
    words = asked["form"].str.split(" ").explode().drop_nulls().unique()
    unheard = set(
        words.filter(commonness(words).select(pl.max_horizontal(pl.all()) == 0).to_series())
    )
    asked = asked.filter(
        pl.col("form").str.split(" ").list.eval(pl.element().is_in(list(unheard))).list.any()
    )
    if targets.is_empty() or asked.is_empty():
        return _LINK.to_frame()
    known = {key: rest for key, *rest in targets["key", "form", "weight", "is_listed"].iter_rows()}
    guesses = SpellingIndex(targets["key"]).near(asked["key"].to_list())
    links = []
    for (key, form, weight, posts), near in zip(
        asked["key", "form", "weight", "posts"].iter_rows(), guesses, strict=True
    ):
        fitting = [
            other
            for other, edits in near.items()
            if other[0] == key[0]
            and not unheard.isdisjoint(set(form.split()) - set(known[other][0].split()))
            and known[other][1] >= weight * (10 if posts else 1.5 if known[other][2] else 4)
            and (not edits or OSA.distance(key, other) <= most_slips(len(key)))
            and is_slip(form.split(), known[other][0], edits)
        ]
        if fitting:
            links.append((key, max(fitting, key=lambda other: (known[other][1], other)), "slip"))
    return pl.DataFrame(links, _LINK, orient="row")
