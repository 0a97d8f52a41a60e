"""Index files that change along with a SQLite transaction.

Tantivy and Lucene never alter a file that they have written. So each write gets a new folder of
hard links to the last one's files and works there; the transaction's commit, which stores the new
folder's number, is the single moment at which records and indexes both change.
"""

import os
import re
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

#: A link to the current folder, for people and scripts. Overheard itself never follows it.
LINK = "indexes"


@dataclass(frozen=True)
class Generation:
    """One folder of indexes, with the size, time and checksum of each file when it was sealed."""

    home: Path
    number: int
    files: dict[str, list[int]]

    @property
    def folder(self) -> Path:
        return self.home / f"{LINK}-{self.number}"

    def is_intact(self) -> bool:
        """Whether every file is as it was sealed. Only one whose time has changed is read."""
        try:
            return all(
                _describe(self.folder / name, sealed)[::2] == sealed[::2]
                for name, sealed in self.files.items()
            )
        except OSError:
            return False

    def branch(self, empty: bool) -> "Generation":
        """Start the next generation, with this one's files unless it is to be ``empty``."""
        branch = Generation(self.home, self.number + 1, {} if empty else self.files)
        shutil.rmtree(branch.folder, ignore_errors=True)
        branch.folder.mkdir()
        for name in branch.files:
            copy = branch.folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(self.folder / name, copy)
            except OSError:  # FAT and some network drives have no hard links
                shutil.copy2(self.folder / name, copy)
        return branch

    def seal(self) -> "Generation":
        """Record the files as they are now, and make sure that they are on the disk."""
        files = {}
        for path in [*self.folder.rglob("*"), self.folder, self.home]:
            name = os.path.relpath(path, self.folder).replace(os.sep, "/")
            if path.is_file() and path.suffix != ".lock":
                files[name] = _describe(path, self.files.get(name))
            if files.get(name, []) != self.files.get(name):
                _flush(path)
        return Generation(self.home, self.number, files)

    def publish(self) -> None:
        """Point the link here and delete earlier generations; readers keep their open files."""
        link, draft = self.home / LINK, self.home / f"{LINK}-link"
        with suppress(OSError):  # not every file system has symbolic links
            if link.is_symlink() or not link.exists():
                draft.unlink(missing_ok=True)
                draft.symlink_to(self.folder.name, target_is_directory=True)
                draft.replace(link)
        delete_generations(self.home, below=self.number)


def delete_generations(home: Path, below: float = float("inf")) -> None:
    for folder in home.iterdir():
        numbered = re.fullmatch(rf"{LINK}-(\d+)", folder.name)
        if numbered and int(numbered[1]) < below:
            shutil.rmtree(folder, ignore_errors=True)


def _describe(path: Path, known: list[int] | None) -> list[int]:
    status = path.stat()
    if known and known[:2] == [status.st_size, status.st_mtime_ns]:
        return known
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return [status.st_size, status.st_mtime_ns, checksum]


def _flush(path: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, nor flush a file opened for reading
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
