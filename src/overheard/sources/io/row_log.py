"""Counts the rows that a file's reader skips, so that none is lost in silence."""

from collections import Counter
from dataclasses import dataclass, field

from overheard.errors import InputError


class WrongKindError(InputError):
    """A file that holds something else than was asked for. In a folder it is passed over."""


@dataclass(slots=True)
class RowLog:
    """The rows of one file that were left out on purpose, and those that were bad."""

    origin: str
    skip_bad: bool = False
    unit: str = "line"
    left_out: Counter[str] = field(default_factory=Counter)
    bad_rows: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # where each field was found
    notes: dict[str, str] = field(default_factory=dict)  # on fields that were not

    def at(self, line: int) -> str:
        """Name a place in the file."""
        return f"{self.origin}, {self.unit} {line}"

    def bad(self, line: int, problem: str) -> None:
        """Note a bad row. Unless the user chose to go on, ``settle`` then stops at it."""
        self.bad_rows.append(f"{self.at(line)}: {problem}")

    def settle(self, good: int, field: str | None = None) -> None:
        """Stop at the first bad row. Skipping is advised only if it keeps most of the rows."""
        if self.skip_bad or not (count := len(self.bad_rows)):
            return
        remedy = "Correct it, or pass --skip-bad." if count <= good else "Correct the file."
        if count > good and field in self.columns:
            none = "" if field in ("start", "end") else f" (--column {field}= for none)"
            remedy = f"Correct it, or pass --column {field}=HEADER{none}."
        if count > max(good, 1):
            remedy = f"{count:,} of {count + good:,} rows are bad. {remedy}"
        raise InputError(f"{self.bad_rows[0]}. {remedy}")

    def drain(self) -> tuple[Counter[str], tuple[str, ...]]:
        """Hand over what was noted since the last call."""
        noted = +self.left_out, tuple(self.bad_rows)
        self.left_out, self.bad_rows = Counter(), []
        return noted


def quoted(value: object) -> str:
    """Show a value in a message: on one line, and cut if it is long."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
