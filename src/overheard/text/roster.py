"""The known artists, by every name that they go by."""

from functools import cached_property

import polars as pl
from rapidfuzz import fuzz, process

from overheard.errors import NotFoundError
from overheard.text.analysis import analyse_one
from overheard.text.folding import fold
from overheard.text.names import name_key
from overheard.text.phrases import spellings


class Roster:
    """``names`` has each ``key`` once, with a ``name``, its ``artist`` and their ``origin``."""

    def __init__(self, names: pl.DataFrame) -> None:
        self.names = names.drop_nulls("artist")
        self.rejected = names.filter(pl.col("artist").is_null())["key"]

    @cached_property
    def origins(self) -> pl.DataFrame:
        """Each ``artist`` in order, with the ``origin``: ``listed``, ``column`` or ``found``."""
        return self.names.select("artist", "origin").unique().sort("artist")

    @cached_property
    def artists(self) -> list[str]:
        """The formal names, sorted."""
        return self.origins["artist"].to_list()

    @cached_property
    def artist_of(self) -> dict[str, str]:
        """The formal name for each name and alias."""
        own = {artist: artist for artist in self.artists}
        return dict(self.names.select("name", "artist").iter_rows()) | own

    @cached_property
    def forms(self) -> pl.DataFrame:
        """Each analysed form of each name: ``terms``, ``joined``, ``name`` and ``artist``."""
        forms = spellings(self.names["name"])
        return forms.hstack(self.names[forms["phrase"]]).drop("phrase", "key", "origin")

    @cached_property
    def _folded(self) -> pl.Series:
        return fold(self.names["name"])

    def resolve(self, names: pl.Series) -> pl.Series:
        """The formal name for each of ``names``, or null."""
        keys = name_key(names)
        # Narrowed first, or each call would build a table of every name.
        known = self.names.select("key", "artist").filter(pl.col("key").is_in(keys.implode()))
        return keys.replace_strict(*known, default=None, return_dtype=pl.String)

    def find(self, name: str) -> str:
        """The artist that someone means by typing ``name``; the error suggests near ones."""
        if artist := self.artist_of.get(name) or self.resolve(pl.Series([name])).item():
            return str(artist)
        spelt_alike = self.forms.filter(pl.col("terms") == analyse_one(name))["artist"].unique()
        if len(spelt_alike) == 1:
            return str(spelt_alike.item())
        near = " or ".join(map(repr, self.suggest(name, 3)))
        raise NotFoundError(f"No artist {name!r}." + (f" Did you mean {near}?" if near else ""))

    def suggest(self, typed: str, limit: int) -> list[str]:
        """Artists whose name starts like ``typed``, has a word that does, or is spelt like it."""
        key, keys = " ".join(fold(pl.Series([typed[:200]])).item().split()), self._folded
        rows = [
            *keys.str.starts_with(key).arg_true().head(limit),
            *keys.str.contains(f" {key}", literal=True).arg_true().head(limit),
        ]
        if len(rows) < limit:
            alike = process.extract(
                key, keys.to_list(), scorer=fuzz.WRatio, score_cutoff=72, limit=limit * 3
            )
            # Part of a name may be typed, but a short name within a long text is no suggestion.
            rows += [row for name, _, row in alike if len(name) > 0.6 * len(key)]
        return list(dict.fromkeys(self.names["artist"].gather(rows)))[:limit]
