"""The fields that a file can have, and the headers that could be theirs."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from overheard.sources.io.files import File

#: A record and the line on which it starts.
Numbered = tuple[int, Any]

#: The name of the service's format that a file is in, and its records under our field names.
Recognised = tuple[str, Iterator[Numbered]] | None


@dataclass(frozen=True, slots=True)
class Field:
    """One thing that a row can say, and the headers that people put above it."""

    name: str
    synonyms: str = ""  # other headers, likeliest first; "date+time" joins two columns
    required: bool = False
    verbatim: bool = False  # kept as written; other fields are trimmed and normalised
    many: bool = False  # a list: a JSON array, or one item from each of its columns
    separator: str | None = None  # what parts a list's items within one cell
    gathers: bool = False  # takes every header that it knows, not only the likeliest
    replaces: str | None = None  # will do where this required field is missing
    spare: bool = False  # and is read only then
    mended: bool = False  # holds words, in which entities and mojibake are undone
    internal: bool = False  # is read only from our own exports, platforms and known layouts
    inner: str = "name title #text"  # the keys to read, where a cell holds an object
    raw: bool = False  # an object without a name is taken whole, as JSON
    kept: bool = False  # is stored among the other columns, under its own name
    shared: bool = False  # its column stays among the others too
    test: Literal["filled", "prose", "unique", "time", "handle"] = "filled"  # to rank columns
    resembles: str = ""  # a pattern for headers to suggest, if no column was read
    shape: str = ""  # likewise for values
    former: str | None = None  # the field of which this is 0.1.0's reading


@dataclass(frozen=True, slots=True)
class Kind:
    """What a file is read as."""

    name: str  # in the plural, for messages
    fields: Sequence[Field]
    listed: bool = False  # a list without a header will do: each line is the first field
    export_headers: Sequence[str] = ()  # all present only in Overheard's own exports
    stems: Sequence[str] = ()  # words that may come before a header, as in "Comment Author"
    hint: str = ""  # for whoever gives a file without the required columns
    recognise: Callable[[File], Recognised] = lambda _: None  # the formats that need code


def header_key(header: str) -> str:
    """Reduce a header to what all its spellings share: "Created At" and createdAt are one."""
    folded = unicodedata.normalize("NFKC", header[:200]).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


@cache
def _spellings(field: Field, stems: tuple[str, ...]) -> dict[str, list[tuple[int, list[str]]]]:
    """A field's headers with their ranks, by the key of their first column."""
    names = field.synonyms.split()
    names = names if field.name in names or field.former else [field.name, *names]
    spellings: dict[str, list[tuple[int, list[str]]]] = {}
    for place, name in enumerate(names):
        for order, stem in enumerate(("", *stems)):
            parts = [stem + header_key(part) for part in name.split("+")]
            spellings.setdefault(parts[0], []).append((place + 1000 * order, parts))
    return spellings


def candidates(
    field: Field, free: Mapping[str, Sequence[str]], stems: Sequence[str] = ()
) -> list[list[str]]:
    """The columns, or pairs of them, that could be the field; ``free`` holds them by key."""
    spellings = _spellings(field, tuple(stems))
    found = sorted(each for key in spellings.keys() & free.keys() for each in spellings[key])
    keys = dict.fromkeys(tuple(parts) for _, parts in found if all(map(free.get, parts)))
    return [
        [name for key in each for name in free[key][: None if field.many else 1]] for each in keys
    ]
