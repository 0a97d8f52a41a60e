"""Which of several columns holds a field. Their values decide; where they cannot, the user must."""

import re
from collections.abc import Sequence

import polars as pl

from overheard.errors import InputError
from overheard.sources.io.row_log import quoted
from overheard.sources.tables.cells import Cells, Column
from overheard.sources.tables.columns import Field, Kind, candidates, header_key
from overheard.sources.tables.spellings import time_parts

SAMPLE_ROWS = 2000
ROUNDED = r"^\d[.,]\d+[eE]\+?\d\d$"  # what a spreadsheet makes of a long id

_TITLE = Field("title", "subject headline", verbatim=True)
_REPLIES = ("comment", "reply")


class Chooser:
    """Chooses each field's columns in turn. ``free`` has the unused ones, by ``header_key``."""

    def __init__(
        self, cells: Cells, kind: Kind, free: dict[str, list[str]], origin: str, has_zone: bool
    ) -> None:
        self._cells, self._kind, self._free = cells, kind, free
        self._origin, self._has_zone = origin, has_zone
        self.text: list[str] = []  # the columns of the post's text
        self._taken: list[str] = []

    def choose(self, field: Field) -> list[list[str]]:
        """The field's columns, and then any that fill their gaps."""
        found = candidates(field, self._free, self._kind.stems)
        found = [names for names in found if self._cells.holds(names[0], field)]
        # In a table of comments, "Comment Date" comes before "Date", and "Post Date" is not theirs.
        level = next(filter(None, map(self._level, self.text + self._taken)), "")
        found.sort(
            key=lambda names: (
                header_key(names[0]) != "id",
                not self._level(names[0]) == level == "comment",
            )
        )
        if level and field.test != "unique" and not field.shared:
            found = [names for names in found if self._level(names[0]) in ("", level)]
        if field.test == "time":
            found = [each for each in found if not _is_relative(self._sample(each, field))]
        if field.gathers or len(found) < (1 if field.test in ("prose", "unique") else 2):
            return found
        samples = [self._sample(names, field) for names in found]
        if field.test == "prose":
            best = self._prose(found, samples, field) if len(found) > 1 else 0
        else:
            scores = [self._score(*each, field) for each in zip(found, samples, strict=True)]
            best, *tied = (at for at, score in enumerate(scores) if score == max(scores))
            if scores[best] < 0:
                return []
            for at in tied if self.text and not level else ():
                if {self._level(found[each][0]) for each in (best, at)} == {"post", "comment"}:
                    raise self._ambiguous(field, found[best][0], found[at][0])
        # Any name of an author is better than none. Other fields take no overlapping column.
        filled = samples[best].is_not_null()
        chosen = [found[best]] + [
            names
            for names, sample in zip(found, samples, strict=True)
            if sample.filter(~filled).count()
            and (field.test == "handle" or not sample.filter(filled).count())
            and field.name != "duration"
        ]
        self._taken += found[best] if field.test == "unique" else []
        if field.test != "prose":
            return chosen
        self.text = [name for names in chosen for name in names]
        return [self._title(self._sample(self.text, field)) + self.text]

    def _sample(self, names: Sequence[str], field: Field) -> pl.Series:
        parts = [self._cells.text(Column(name), field).head(SAMPLE_ROWS) for name in names]
        joined = pl.concat_str(parts, separator=" ", ignore_nulls=True)
        return pl.select(joined.str.strip_chars().replace("", None)).to_series()

    def _level(self, name: str) -> str:
        """Whether a header speaks of a post or of a comment on one."""
        stem = next(filter(header_key(name).startswith, self._kind.stems), None)
        is_word = name.lower().startswith(("posted", "commenter"))
        return "" if not stem or is_word else "comment" if stem in _REPLIES else "post"

    def _score(self, names: list[str], sample: pl.Series, field: Field) -> float:
        """How well values suit a field: 0 if there are none, and less if they cannot be it."""
        values, key = sample.drop_nulls(), header_key(names[0])
        if values.is_empty():
            return 0
        if field.test == "handle":
            is_handle = values.str.contains(r"\s").sum() <= len(values) / 50
            return 1 if key.endswith("id") else 2 + is_handle
        if field.test == "unique":
            texts = self._sample(self.text, _TITLE) if self.text else sample
            pairs = pl.DataFrame({"id": sample, "text": texts}).drop_nulls().unique()
            lost = pairs.height - pairs["id"].n_unique()
            if values.str.contains(ROUNDED).any():
                return 0.5  # to be refused with its cause, unless another column is whole
            allowed = max(pairs.height / 2, 2) if key == "id" else pairs.height / 10
            return -1 if lost > allowed else 1 if lost else 2
        if field.test == "time":
            return self._time_score(values.head(50), key)
        return 1

    def _time_score(self, values: pl.Series, key: str) -> float:
        """Prefer a time of day to a bare date, and a time that needs no --tz to one that does."""
        parts = time_parts(values)
        parses, exact, placed = (
            parts.select(pl.any_horizontal(pl.col("epoch", *each).is_not_null()).mean()).item()
            > 0.5
            for each in (["year", "serial"], ["clock"], ["offset"])
        )
        placed = placed or self._has_zone or re.search("utc|gmt", key)
        return 1 + exact + bool(exact and placed) if parses else 0.5

    def _prose(self, found: list[list[str]], samples: list[pl.Series], field: Field) -> int:
        """Choose the most varied text: in a table of comments, the post's own is repeated."""
        variety = [
            each.filter(each.str.contains(r"\S\s+\S|\P{ASCII}")).n_unique() for each in samples
        ]
        first, *rest = sorted(range(len(found)), key=lambda at: variety[at] < 0.9 * max(variety))
        named = [at for at, names in enumerate(found) if header_key(names[0]) == field.name]
        if named and variety[named[0]] >= max(variety) * 0.8:
            return first if _is_in(samples[named[0]], samples[first]) else named[0]
        for at in rest:
            if variety[at] >= 0.9 * max(variety) > 0 and not _is_in(samples[at], samples[first]):
                raise self._ambiguous(field, found[first][0], found[at][0])
        return first

    def _title(self, texts: pl.Series) -> list[str]:
        """A title belongs to its post's text, but not to each comment in its thread."""
        for names in candidates(_TITLE, self._free, self._kind.stems):
            if header_key(names[0]) == "posttitle" and self._level(self.text[0]) != "post":
                continue
            titles = self._sample(names, _TITLE)
            pairs = pl.DataFrame({"title": titles, "text": texts}).drop_nulls("title").unique()
            both = pairs.drop_nulls()
            is_own = pairs["title"].n_unique() > 0.7 * pairs.height
            if is_own and (self._level(self.text[0]) != "comment" or both.is_empty()):
                return [] if both.height == pairs.height and _is_in(titles, texts) else names
        return []

    def _ambiguous(self, field: Field, *names: str) -> InputError:
        options = " or ".join(f"--column {quoted(f'{field.name}={name}')}" for name in names)
        return InputError(
            f"{self._origin}: {field.name} could be {' or '.join(map(quoted, names))}, and their "
            f"values do not tell which. Pass {options}."
        )


def _is_relative(times: pl.Series) -> bool:
    return bool(times.str.contains(r"(?i)\bago\b|^(true|false|yes|no)$").sum() > times.count() / 2)


def _is_in(some: pl.Series, others: pl.Series) -> bool:
    """Whether texts mostly start with words that are in the others, where rows have both."""
    starts, whole = (each.str.to_lowercase().str.replace_all(r"\W", "") for each in (some, others))
    shared = pl.select(pl.lit(whole).str.contains(pl.lit(starts.str.head(15)), literal=True))
    return bool(shared.to_series().sum() >= shared.drop_nulls().height / 2)
