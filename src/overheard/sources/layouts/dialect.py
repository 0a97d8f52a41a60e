"""What the readers of services' own JSON have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from overheard.sources.io.row_log import RowLog
from overheard.sources.tables.columns import Numbered

Record = dict[str, Any]

#: Each row under our field names or, for one that is left out, the reason.
Rows = Iterable[Record | str]

#: What picking fields out of JSON raises when it has another shape than the documented one.
MISSHAPEN = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError)

NOT_A_POST = "not posts"
OPTED_OUT = "author opted out of search"
PRIVATE = "private or direct"
REMOVED = "deleted or removed"
NOT_MUSIC = "not music"


@dataclass(frozen=True, slots=True)
class Dialect:
    """One service's JSON format: ``owns`` recognises a record, and ``rows`` reads it."""

    name: str
    owns: Callable[[Record], bool]
    rows: Callable[[Record], Rows]


def translate(
    records: Iterable[Numbered], dialects: Sequence[Dialect], row_log: RowLog
) -> Iterator[Numbered]:
    """Put each record under our field names, by the first of the dialects that owns it."""
    for line, record in records:
        owners = (each for each in dialects if isinstance(record, dict) and each.owns(record))
        if (dialect := next(owners, None)) is None:
            row_log.bad(line, f"is not a record of {dialects[0].name}")
            continue
        try:
            rows = list(dialect.rows(record))
        except MISSHAPEN as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else "a field is malformed"
            row_log.bad(line, f"is not a whole record of {dialect.name}: {fault}")
            continue
        # People add these to a platform's records when they collect them.
        added = {key: record[key] for key in ("artist", "station") if key in record}
        for row in rows:
            if isinstance(row, str):
                row_log.left_out[row] += 1
            else:
                yield line, added | row if added else row


def deletion(source: str, id: str) -> Record:
    """The row that removes a post."""
    return {"source": source, "id": id, "text": "", "created_at": None, "deleted": True}


def account_deletion(source: str, author: str) -> Record:
    """The row that removes all of an author's posts."""
    return deletion(source, "") | {"author": author}


def place_deletion(source: str, id: str) -> Record:
    """The row that removes a post's place."""
    return deletion(source, id) | {"place": "any"}


def withdrawal(source: str, id: str, reason: str) -> Record:
    """The row for a post that may not be stored. A stored copy of it is erased."""
    return {"source": source, "id": id, "text": "", "created_at": None, "withdrawn": reason}


def part(record: Record, key: str) -> Record:
    """An object within a record; empty if it is missing, null or something else."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}
