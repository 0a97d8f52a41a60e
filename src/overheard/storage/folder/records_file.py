"""The SQLite file of a collection: whose it is, who may use it, and how it is opened."""

import os
import sqlite3
import stat
from pathlib import Path
from typing import NamedTuple

RECORDS = "records.sqlite"
_OUR_TABLES = {"meta", "posts", "memberships"}


class Version(NamedTuple):
    """What must stay the same for a connection to be used again."""

    inode: int
    #: SQLite's log cannot be made without the right to write, so a file that has none is read
    #: without locks. Its time and size then tell if someone else has changed it.
    frozen_at: tuple[int, int] | None


class RecordsFile:
    def __init__(self, home: Path) -> None:
        self.path = home / RECORDS
        self._log = Path(f"{self.path}-wal")

    @property
    def is_read_only(self) -> bool:
        """It looks for the file first, since another writer may be making it just now."""
        paths = self.path, self.path.parent
        return self.path.exists() and not all(os.access(path, os.W_OK) for path in paths)

    @property
    def mode(self) -> int:
        """The permissions that let nobody read a new file who cannot read this one."""
        file, folder = self.path.stat(), self.path.parent.stat()
        if file.st_mode & stat.S_IROTH and folder.st_mode & stat.S_IXOTH:
            return 0o666
        is_shared = file.st_mode & stat.S_IRGRP and folder.st_mode & stat.S_IXGRP
        return 0o660 if is_shared and file.st_gid == os.getegid() else 0o600

    def version(self) -> Version:
        is_frozen = self.is_read_only and not self._log.exists()
        return Version(self.path.stat().st_ino, self.time_and_size() if is_frozen else None)

    def time_and_size(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    def connect(self, version: Version | None = None) -> sqlite3.Connection:
        if not self.is_read_only:
            return self._connect("")
        return self._connect(
            "?immutable=1" if (version or self.version()).frozen_at else "?mode=ro"
        )

    def connect_to_read(self) -> sqlite3.Connection:
        """Closing an ordinary connection would move a log that was left behind into the file."""
        return self._connect("?mode=ro") if self._log.exists() else self.connect()

    def _connect(self, options: str) -> sqlite3.Connection:
        return sqlite3.connect(
            self.path.as_uri() + options, isolation_level=None, check_same_thread=False, uri=True
        )

    def delete(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)


def is_foreign(database: sqlite3.Connection) -> bool:
    """Whether this is some other program's database."""
    names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    return bool(names) and not names >= _OUR_TABLES


def folder_mode(mode: int) -> int:
    """The permissions of a folder for files that have ``mode``."""
    return (mode | 0o700 | (mode & 0o444) >> 2) & 0o777
