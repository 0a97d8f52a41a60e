"""Fields and values as users type them, made into the exact ones that engines filter by."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from overheard.errors import InputError
from overheard.indexer.snapshot import Snapshot
from overheard.records import OPINIONS
from overheard.storage.fields import FACETS
from overheard.text.folding import fold

Value = str | int | float | bool
#: Fields with the value, or any of the values, that a post must have in each.
Where = Mapping[str, Value | Sequence[Value]]

#: The manual's names for the fields that are stored as lists. Either name can be typed.
_OTHER_NAMES = {"artist": "artists", "work": "works", "play": "plays"}
_INTERNAL = ("stances", "context_words")


def parse_where(tests: Iterable[str] | None) -> dict[str, list[str]]:
    """Read texts such as ``language=en``. Two for one field mean either value."""
    where: dict[str, list[str]] = {}
    for test in tests or ():
        field, _, value = test.partition("=")
        if not (field and value):
            raise InputError(f"A filter is written FIELD=VALUE, not {test!r}.")
        where.setdefault(field, []).append(value)
    return where


def field_named(snapshot: Snapshot, typed: str) -> str:
    """The facet or user's column that ``typed`` means. A user's own ``work`` comes before ours."""
    fields = [*(name for name in FACETS if name not in _INTERNAL), *snapshot.state.columns]
    if typed in fields:
        return typed
    known = _OTHER_NAMES | {field.lower(): field for field in fields}
    if field := known.get(typed.strip().lower()):
        return field
    documented = {field: name for name, field in _OTHER_NAMES.items()}
    names = ", ".join(documented.get(field, field) for field in fields if field != "lang")
    raise InputError(f"Posts have no field {typed!r}. Choose from {names}.")


def exact_values(snapshot: Snapshot, where: Where) -> dict[str, list[str]]:
    """For each field, its stored values that are spelt like those given, bar case and accents."""
    typed: dict[str, list[str]] = {}
    for name, given in where.items():
        typed.setdefault(field_named(snapshot, name), []).extend(_texts(given))
    return {field: _stored(snapshot, field, values) for field, values in typed.items()}


def without_opinions(where: Where) -> tuple[Where, list[str]]:
    """The tests of all other fields, and the opinions that are asked for."""
    names = [name for name in where if name.strip().lower() == "opinion"]
    opinions = [text.strip().lower() for name in names for text in _texts(where[name])]
    if unknown := set(opinions).difference(OPINIONS):
        raise InputError(f"No opinion {min(unknown)!r}. Choose positive, neutral or negative.")
    return {name: given for name, given in where.items() if name not in names}, opinions


def _texts(given: Value | Sequence[Value]) -> list[str]:
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [str(value).lower() if isinstance(value, bool) else str(value) for value in values]


def value_key(values: pl.Series) -> pl.Series:
    """What the spellings of one value share."""
    return fold(values).str.strip_chars()


def with_spellings_merged(counts: pl.DataFrame, field: str) -> pl.DataFrame:
    """Add up the ``posts`` of "london" and "London", under the commoner of the two."""
    if field == "artists":
        return counts
    value, posts = pl.col(field), pl.col("posts")
    spelt = counts.group_by(field).agg(posts.sum())
    commonest = value.sort_by(posts, value, descending=[True, False]).first()
    merged = spelt.select(commonest.over(pl.lit(value_key(spelt[field])))).to_series()
    respelt = counts.with_columns(value.replace(spelt[field], merged))
    return respelt.group_by(pl.exclude("posts")).sum()


def _stored(snapshot: Snapshot, field: str, typed: list[str]) -> list[str]:
    if field == "artists":
        return list(map(snapshot.artist, typed))

    def listed() -> pl.DataFrame:
        values = snapshot.reader.count_posts([field])[field]
        return pl.DataFrame({"value": values, "key": value_key(values)})

    # Saving annotations changes their values, and not the revision.
    stored = snapshot.memo(("values", field, snapshot.state.write), listed)
    keys = value_key(pl.Series(typed, dtype=pl.String))
    return stored.filter(pl.col("key").is_in(keys.implode()))["value"].sort().to_list() or typed
