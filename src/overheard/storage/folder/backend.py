"""A collection in a folder: records in SQLite, and a generation of indexes that goes with them."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from overheard.errors import InputError, NotFoundError, UnavailableError
from overheard.progress import report
from overheard.storage.cache import clear_caches, other_caches
from overheard.storage.folder.engines import index_classes
from overheard.storage.folder.generations import delete_generations, numbered
from overheard.storage.folder.reader import FolderReader, Opened
from overheard.storage.folder.records_file import (
    RecordsFile,
    Version,
    folder_mode,
    is_foreign,
)
from overheard.storage.folder.scrubbing import scrub
from overheard.storage.folder.sqlite import Parsed, SqliteStore
from overheard.storage.folder.state import stored_generation, stored_state
from overheard.storage.folder.term_vectors import TermVectors
from overheard.storage.folder.writer import FolderWriter
from overheard.storage.interface import (
    FORMAT,
    BusyError,
    DamagedIndexError,
    State,
    Store,
)
from overheard.storage.leftovers import confirm_deleted
from overheard.storage.migrations import FORMAT_1_TABLES

#: How long a process that stays open trusts the index files before it checks them again.
TRUST_SECONDS = 5.0


class _Records(SqliteStore):
    def __init__(self, database: sqlite3.Connection, state: State) -> None:
        super().__init__(database)
        self.state = state


def refuse_inside_collection(path: str | os.PathLike[str]) -> None:
    """A file there could replace the collection's own, and would pass for erased when it is not."""
    for folder in Path(os.path.realpath(path)).parents:
        with suppress(UnavailableError, PermissionError):
            if FolderBackend(folder).exists():
                raise InputError(f"{path} is inside the collection {folder}. Name another place.")


class FolderBackend:
    """``engine`` is the one to write with; by default, the one that the collection has."""

    def __init__(self, folder: Path, engine: str | None = None) -> None:
        try:
            self.cache_home = self._home = folder.expanduser().absolute()
        except RuntimeError:
            raise InputError(f"{folder}: there is no such user. Check the path.") from None
        self._name = str(folder)
        self._records = RecordsFile(self._home)
        self._engine = engine
        self._idle: list[tuple[Version, sqlite3.Connection]] = []
        self._opened: Opened | None = None
        self._parsed: Parsed = {}
        self._checked = 0.0
        self._opening = threading.Lock()

    @property
    def mode(self) -> int:
        return self._records.mode

    def exists(self) -> bool:
        if not self._records.path.is_file():
            return False
        with self._stored() as store:
            return stored_state(store) is not None

    def check(self) -> None:
        """There is no server to wait for."""

    def prepare_copy(self, mode: int) -> None:
        refuse_inside_collection(self._home)
        self._make_home(folder_mode(mode))
        self._records.path.touch(mode)

    def state(self) -> State:
        with self._stored() as store:
            return self._state_in(store)

    @contextmanager
    def records(self) -> Iterator[Store]:
        with self._explained(), self._unchanged(self._version()), ExitStack() as stack:
            database = stack.enter_context(closing(self._records.connect_to_read()))
            database.execute("BEGIN")
            state = self._state_in(SqliteStore(database))
            if state.format < FORMAT:  # its tables are brought up to date in a nameless file
                stored, database = database, stack.enter_context(closing(sqlite3.connect("")))
                stored.backup(database)
                SqliteStore(database).complete_schema()
                if state.format == 1:
                    SqliteStore(database).pack_tables(FORMAT_1_TABLES)
            yield _Records(database, state)

    def is_intact(self) -> bool:
        if not self.exists():
            raise self._missing()
        with self._stored() as store:
            return stored_generation(self._home, store).is_intact(thorough=True)

    def finish_erasure(self, wait: bool = True) -> None:
        if self._records.is_read_only or not self._records.path.is_file():
            return
        with self._explained(), closing(self._records.connect()) as database:
            store = SqliteStore(database)
            if (stored := stored_state(store)) is None:
                return
            erasure = State.from_json(json.loads(stored)).erasure
            is_scrubbed = store.meta("scrubbed") == erasure
            if wait or not is_scrubbed:
                stored_generation(self._home, store).publish()
                clear_caches(self._home, keep=erasure)
            if not is_scrubbed:
                with nullcontext() if wait else suppress(UnavailableError):
                    scrub(database, erasure, wait)
        if wait:
            confirm_deleted(self._superseded)

    @contextmanager
    def read(self) -> Iterator[FolderReader]:
        with self._explained(), self._unchanged(version := self._version()):
            database = self._borrow(version)
            try:
                yield self._snapshot(database)
            finally:
                database.rollback()
                self._idle.append((version, database))

    @contextmanager
    def write(self, wait: bool = True) -> Iterator[FolderWriter]:
        self._require_writable()
        self._make_home()
        self.finish_erasure(wait=False)
        with self._explained(), closing(self._records.connect()) as database:
            self._lock(database, wait)
            with closing(FolderWriter(database, self._home, self._engine, self._parsed)) as writer:
                yield writer

    def drop(self) -> None:
        # Indexes show that damaged records are a collection's, or that a drop was cut off.
        if not (self._derived_folders() or self.exists()):
            raise self._missing()
        self._require_writable()
        self.close()
        with self._explained(), closing(self._records.connect()) as database:
            with suppress(sqlite3.DatabaseError):  # a damaged collection can still be dropped
                self._lock(database)
            self._records.delete()
            delete_generations(self._home)
            clear_caches(self._home)
        confirm_deleted(self._derived_folders)
        with suppress(OSError):  # the folder stays if it holds anything else
            self._home.rmdir()

    def close(self) -> None:
        self._opened = None
        self._parsed.clear()
        while self._idle:
            self._idle.pop()[1].close()

    def _derived_folders(self) -> list[Path]:
        return [*numbered(self._home), *other_caches(self._home, None)]

    def _superseded(self) -> list[Path]:
        with self._stored() as store:
            erasure = self._state_in(store).erasure
            current = stored_generation(self._home, store).number
        return [*other_caches(self._home, erasure), *numbered(self._home, lambda n: n < current)]

    def _state_in(self, store: SqliteStore) -> State:
        if (stored := stored_state(store)) is None:
            raise self._missing()
        return State.from_json(json.loads(stored))

    def _make_home(self, mode: int = 0o777) -> None:
        if self._home.is_file():
            raise InputError(f"{self._name} is a file. A collection is a folder.")
        self._home.mkdir(mode, parents=True, exist_ok=True)

    def _require_writable(self) -> None:
        if self._records.is_read_only:
            raise UnavailableError(
                f"{self._name} is read-only for this user. Change its permissions, or work on a "
                "copy: overheard copy"
            )

    @contextmanager
    def _stored(self) -> Iterator[SqliteStore]:
        """The records alone, whatever state the indexes are in."""
        self._version()
        with self._explained(), closing(self._records.connect()) as database:
            yield SqliteStore(database)

    def _version(self) -> Version:
        try:
            return self._records.version()
        except (FileNotFoundError, NotADirectoryError):
            raise self._missing() from None

    @contextmanager
    def _unchanged(self, version: Version) -> Iterator[None]:
        """Refuse what was read without locks, if someone has written meanwhile."""
        try:
            yield
        finally:
            if version.frozen_at and version.frozen_at != self._records.time_and_size():
                raise UnavailableError(
                    f"{self._name} changed while it was being read. Run the command again."
                )

    def _borrow(self, version: Version) -> sqlite3.Connection:
        """An idle connection to this version of the file, or a new one."""
        with suppress(IndexError):
            while (idle := self._idle.pop())[0] != version:
                idle[1].close()
            return idle[1]
        database = self._records.connect(version)
        database.execute("PRAGMA cache_size = -32000")
        return database

    def _snapshot(self, database: sqlite3.Connection) -> FolderReader:
        store, failed = SqliteStore(database), None
        while True:
            database.execute("BEGIN")
            stored = stored_state(store)
            if stored is None:
                raise self._missing()
            if stored == failed:
                raise DamagedIndexError(
                    f"An index in {self._name} is damaged. Run: overheard rebuild"
                )
            if opened := self._open_indexes(stored, store):
                return FolderReader(database, opened, self._parsed)
            # Either a writer has just moved on to the next generation, or the files are damaged.
            database.rollback()
            failed = stored

    def _open_indexes(self, stored: str, store: SqliteStore) -> Opened | None:
        with self._opening:
            if time.monotonic() - self._checked >= TRUST_SECONDS:
                if self._opened and not stored_generation(self._home, store).is_intact():
                    self._opened = None
                self._checked = time.monotonic()
            if self._opened is None or self._opened.stored != stored:
                state, generation = (
                    State.from_json(json.loads(stored)),
                    stored_generation(self._home, store),
                )
                if state.format < FORMAT or not generation.is_intact():
                    return None
                try:
                    indexes = index_classes(state.engine)[0](generation.folder)
                    vectors = TermVectors(generation.folder)
                except OSError:
                    return None
                self._opened = Opened(stored, state, indexes, vectors)
            return self._opened

    def _lock(self, database: sqlite3.Connection, wait: bool = True) -> None:
        """Become the one writer. Short waits keep Ctrl-C working."""
        database.execute("PRAGMA busy_timeout = 200")
        while True:
            try:
                if is_foreign(database):
                    raise InputError(
                        f"{self._records.path} is another program's database. Name another folder."
                    )
                database.executescript(
                    """
                    PRAGMA page_size = 16384;
                    PRAGMA journal_mode = WAL;
                    PRAGMA journal_size_limit = 0;
                    PRAGMA cache_size = -200000;
                    BEGIN IMMEDIATE;
                    """
                )
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            if not wait:
                raise BusyError(f"Another process is writing to {self._name}.")
            report("Waiting for another writer", 0)
            time.sleep(0.05)

    def _missing(self) -> NotFoundError:
        return NotFoundError(
            f"No collection at {self._name}. Make one with: overheard ingest POSTS (or name "
            "another with -c)."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            is_damaged = code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            remedy = (
                "Restore it from a backup." if is_damaged else "Check its disk and permissions."
            )
            raise UnavailableError(f"{self._records.path}: {error}. {remedy}") from error
