"""The steps of finding artists, joined up for the names of one collection."""

from functools import cached_property

import polars as pl

from overheard.catalogue.names import IS_CLASSICAL, NameIndex, Rank
from overheard.ner.finding import decision
from overheard.ner.finding.forms import form_of, sought_forms
from overheard.ner.finding.grouping import link_names
from overheard.records import ATTRIBUTION, json_lists, value_lists
from overheard.text.names import best_spelling, has_article, name_key


class Names:
    """Every name that a collection has met, before any evidence is weighed.

    ``listed`` has the columns of ``ARTIST``, and ``tagged`` the artists that have known tags.
    ``spellings`` has each ``name`` with the ``posts`` that give it in their column and the
    tagger's ``score`` for it.
    """

    def __init__(
        self, listed: pl.DataFrame, tagged: pl.Series, spellings: pl.DataFrame, index: NameIndex
    ) -> None:
        self._index = index
        aliases = listed.select("artist", name="aliases").explode("name").drop_nulls()
        self._aliases = pl.DataFrame(
            {"key": name_key(aliases["name"]), "target": name_key(aliases["artist"])}
        ).unique()
        self._proposed = spellings.filter(pl.col("score") > 0)
        # By standing: a list's spelling comes before a column's, and a tagger's comes last.
        parts = [
            listed.select(name="artist"),
            aliases.select("name"),
            spellings.filter(pl.col("posts") > 0).select("name", "posts"),
            tagged.to_frame("name"),
            self._proposed.select("name", "score"),
        ]
        rows = pl.concat(
            (part.with_columns(standing=standing) for standing, part in enumerate(parts)),
            how="diagonal",
        ).fill_null(0)
        self._given = rows.filter(pl.col("standing") < 4)["name"].unique()
        self._rows = rows.with_columns(key=name_key(rows["name"]))

    @cached_property
    def forms(self) -> pl.DataFrame:
        """What to look for in posts. A given name brings the catalogue's other names for it."""
        return sought_forms(pl.concat([self._given, self._nicknames]), self._proposed)

    def linked(self, evidence: pl.DataFrame, listing: float) -> pl.DataFrame:
        """The rows of ``link_names``, each with its best spelling and that one's ``standing``."""
        name, standing = pl.col("name"), pl.col("standing")
        nicknames = self._nicknames.to_frame("name").with_columns(
            key=name_key(self._nicknames), standing=5
        )
        rows = pl.concat([self._rows, nicknames], how="diagonal").fill_null(0)
        # Writers drop capitals and articles far more often than they add them.
        care = pl.when(name == name.str.to_lowercase()).then(0.1).when(
            name == name.str.to_uppercase()
        ).then(0.5).when(name.str.starts_with("The ")).then(2.0).otherwise(1.0)  # fmt: skip
        names = (
            rows.sort(standing, -pl.col("score") * care, *best_spelling(name))
            .group_by("key")
            .agg(name.first(), standing.first(), pl.col("posts").sum())
            .with_columns(is_listed=standing == 0, is_given=standing < 4)
        )
        tagged = pl.DataFrame(schema={"key": pl.String, "named": pl.Int64, "credited": pl.Int64})
        if not evidence.is_empty():
            tagged = evidence.join(self.forms, on="form").select(tagged.columns)
        names = names.join(tagged.group_by("key").sum(), on="key", how="left").with_columns(
            pl.col("named", "credited").fill_null(0) / 1000
        )
        names = names.with_columns(form_of(names["name"]))
        links = link_names(names, self._aliases, self._index, listing)
        spelt = names.select("key", "name", "standing", in_column=pl.col("posts") > 0)
        return links.join(spelt, on="key", how="left")

    @cached_property
    def _nicknames(self) -> pl.Series:
        rows = self._index.rows
        given = self._rows.filter(pl.col("standing") < 4)
        named = rows.filter(pl.col("rank").is_in([Rank.OWN_NAME.value, Rank.NAME.value]))
        entries = named.join(given, on="key", how="semi")
        return other_names(self._index, entries).join(given, "key", "anti")["name"].unique()


def other_names(index: NameIndex, entries: pl.DataFrame) -> pl.DataFrame:
    """The rows of an index by which the ``contributor`` of each of these entries may be sought."""
    rows = index.rows.join(entries, on="contributor", how="semi")
    return rows.filter((pl.col("rank") <= Rank.ALIAS.value) | IS_CLASSICAL)


def described(forms: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """Some ``Names.forms``, each with the row of ``with_artists`` that it falls under."""
    return forms.join(groups.drop("name", "standing", "in_column"), on="key")


def attribute(uses: pl.DataFrame, profiles: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """The ``artists`` of each text, and the ``attributions`` that say why."""
    rows = decision.features(uses, profiles, texts)
    rows = rows.with_columns(decision.scores(rows)).filter(decision.IS_ACCEPTED)
    # A name within a longer one is no mention, whether or not the longer is anyone's we keep.
    reach = pl.col("post") * 2**32 + pl.col("end")
    rows = rows.filter(reach > reach.cum_max().shift(fill_value=-1))
    # A short name means whoever the same post names in full: "Clara Schumann ... Schumann".
    in_full = rows.filter(pl.col("words") > 1).select("post", pl.col("form").str.split(" "))
    in_full = in_full.explode("form").with_columns(is_short=True)
    rows = rows.join(in_full, ["post", "form", "is_short"], "anti", maintain_order="left")
    # Whoever is credited by one word goes by it, whatever the word is short for in other posts.
    rows = rows.remove(
        pl.col("is_short")
        & (pl.col("credited") > 0)
        & ~pl.col("is_catalogued")
        & ~pl.col("is_given")
    )
    rows = rows.drop_nulls("shown").with_columns(artist="shown")
    # The signs in a name as it is spelt belong to the mention: "+44", "Joey Bada$$".
    own = pl.col("start") - decision.LEADING_SIGNS
    end = pl.when("verbatim").then(own + pl.col("name").str.len_chars()).otherwise("end")
    start = (
        pl.when(has_article(rows["artist"]) & pl.col("article"))
        .then("article_start")
        .when("verbatim")
        .then(own)
        .otherwise("start")
    )
    return pl.select(
        artists=value_lists(rows, "artist", len(texts)),
        attributions=json_lists(
            rows.with_columns(start=start, end=pl.max_horizontal(end, "end")),
            ATTRIBUTION,
            len(texts),
        ),
    )
