"""What the records say of the collection, and of the indexes that go with them."""

import json
import sqlite3
from pathlib import Path

from overheard.storage.folder.generations import Generation
from overheard.storage.folder.sqlite import SqliteStore


def stored_state(store: SqliteStore) -> str | None:
    try:
        return store.meta("state")
    except sqlite3.OperationalError:
        # A first write that has not finished has no such table, nor has another's database.
        return store.meta("state") if store.has_meta() else None


def stored_generation(home: Path, store: SqliteStore) -> Generation:
    return Generation(home, *json.loads(store.meta("indexes") or "[0, {}]"))
