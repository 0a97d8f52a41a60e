"""The last step of an erasure: rid SQLite's files of the rows that a commit has deleted.

``secure_delete`` is not enough, since it misses the copies that moving rows leaves in a page. Each
stage is noted in the records once it is done, so any process can go on from where another stopped.
"""

import sqlite3
import time

from overheard.errors import UnavailableError
from overheard.storage.folder.records_file import RECORDS
from overheard.storage.folder.sqlite import SqliteStore

_ANY_COMMAND = "Any command on the collection then finishes the erasure."

#: How long to wait for other writers and readers, in a command that erases and in any other.
_LONG_SECONDS, _BRIEF_SECONDS = 120.0, 0.2


def scrub(database: sqlite3.Connection, erasure: str, wait: bool) -> None:
    """Rewrite the file and empty its log."""
    store, wait_seconds = SqliteStore(database), _LONG_SECONDS if wait else _BRIEF_SECONDS
    database.execute(f"PRAGMA busy_timeout = {int(wait_seconds * 1000)}")
    try:
        if store.meta("vacuumed") != erasure:
            database.execute("VACUUM")
            store.put_meta("vacuumed", erasure)
        deadline = time.monotonic() + wait_seconds
        # SQLite waits for readers, but not for another process's checkpoint.
        while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                raise UnavailableError(
                    "The posts are gone from every answer, but a reader keeps their text in "
                    f"SQLite's log. Let it finish. {_ANY_COMMAND}"
                )
            time.sleep(0.05)
        store.put_meta("scrubbed", erasure)
    except sqlite3.OperationalError as error:
        is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
        remedy = "Let the other writer finish" if is_busy else "Make room for a copy of that file"
        raise UnavailableError(
            f"The posts are gone from every answer, but not from {RECORDS} ({error}). {remedy}. "
            f"{_ANY_COMMAND}"
        ) from error
