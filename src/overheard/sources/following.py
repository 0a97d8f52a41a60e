"""Folders, files and pipes that are still being written: what each has ready, whenever asked."""

import os
import queue
import re
import sys
import threading
import time
from pathlib import Path

from overheard.errors import InputError
from overheard.sources.io.files import Excerpt, data_files, is_url
from overheard.sources.options import BLOCK_BYTES, MAX_LINE_BYTES
from overheard.sources.tables import json_records

Ready = list[Path | Excerpt]

#: Files of these kinds can be read up to their last whole record while they grow.
_BY_LINES = (".csv", ".tsv", ".tab", ".txt", ".jsonl", ".ndjson", ".log")
_READ = 2**16
_PAUSE = 15  # seconds that a writer may take between the two halves of a line
#: A quote opens a cell only at its start: in 12" vinyl it is just a character.
_RECORDS = re.compile(
    rb"""(?:(?:(?<![^,;\t|\n])"(?:[^"]++|"")*+"|(?<=[^,;\t|\n])"|[^"\n]++)*+\n)*+"""
)


def follower(source: str | os.PathLike[str]) -> "Folder | Pipe":
    """What follows a folder, a file, a named pipe, or ``-`` for standard input."""
    path = Path(source)
    if source == "-" or path.is_fifo():
        return Pipe(os.fspath(source))
    if is_url(source):
        raise InputError("A URL can only be an index of posts.")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    return Folder(path)


class Folder:
    """A file is ready when it is as it was at the last look. One that grows gives whole records.

    So does a fresh one that ends in the middle of a line, until it has been left alone for a while.
    """

    has_ended = is_behind = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._seen: dict[Path, tuple[int, int]] = {}
        self._given: dict[Path, tuple[int, int, bool]] = {}
        self._growing: set[Path] = set()

    def ready(self) -> Ready:
        """The files that have changed since they were last given."""
        before, self._seen, ready = self._seen, {}, Ready()
        for path in data_files(self._root):
            try:
                status = path.stat()
                self._seen[path] = state = status.st_size, status.st_mtime_ns
                if path not in before or not status.st_size:
                    continue
                by_lines = path.suffix.lower() in _BY_LINES
                if before[path] != state and by_lines:
                    self._growing.add(path)
                is_fresh = by_lines and abs(time.time() - status.st_mtime) < _PAUSE
                is_open = path in self._growing or (is_fresh and not _ends_a_line(path))
                if self._given.get(path) == (*state, is_open):
                    continue
                if is_open and (excerpt := _written(path)):
                    ready += [excerpt] * _has_records(excerpt.content)
                elif before[path] == state:
                    ready.append(path)
                else:
                    continue
                self._given[path] = *state, is_open
            except OSError:  # moved away since the folder was listed
                continue
        self._growing &= self._seen.keys()
        self._given = {path: state for path, state in self._given.items() if path in self._seen}
        return ready


class Pipe:
    """JSON Lines, or a table whose first line is its header. A thread reads it as it comes."""

    def __init__(self, name: str) -> None:
        self.has_ended = self.is_behind = False
        self._name = "standard input" if name == "-" else name
        self._header: bytes | None = None
        self._unfinished = b""
        self._pieces: queue.Queue[bytes] = queue.Queue(BLOCK_BYTES // _READ)
        threading.Thread(target=self._read, args=[name], daemon=True).start()

    def _read(self, name: str) -> None:
        try:
            # Unbuffered, since a buffer's lock would hold up the end of the process.
            with open(
                sys.stdin.fileno() if name == "-" else name, "rb", 0, closefd=name != "-"
            ) as pipe:
                while piece := pipe.read(_READ):
                    self._pieces.put(piece)
        finally:
            self._pieces.put(b"")

    def ready(self) -> Ready:
        """The whole records that have come since the last call, under the table's header."""
        pieces = [self._pieces.get() for _ in range(self._pieces.qsize())]
        self.has_ended, self.is_behind = b"" in pieces, len(pieces) == self._pieces.maxsize
        content = self._unfinished + b"".join(pieces)
        header = self._header or b""
        end = len(content) if self.has_ended else _whole(header + content) - len(header)
        content, self._unfinished = content[:end], content[end:]
        if len(self._unfinished) > MAX_LINE_BYTES:
            raise InputError(f"{self._name}: a record is over {MAX_LINE_BYTES >> 20} MB long.")
        if not content.strip():
            return []
        if self._header is None:
            self._header = (
                b"" if _is_json(content) else content.lstrip().partition(b"\n")[0] + b"\n"
            )
        return [Excerpt(self._name, header + content)]


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() in b"\r\n"


def _written(path: Path) -> Excerpt | None:
    """What is whole so far, unless the file is in UTF-16 and cannot be cut at a byte."""
    content = path.read_bytes()
    return None if b"\0" in content[:_READ] else Excerpt(str(path), content[: _whole(content)])


def _has_records(content: bytes) -> bool:
    return _is_json(content) or b"\n" in content.strip()


def _is_json(content: bytes) -> bool:
    return content[:_READ].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")


def _whole(content: bytes) -> int:
    """The length of the whole records. In a table, a line may end inside a quoted cell."""
    if _is_json(content):
        end = content.rfind(b"\n") + 1
        return len(content) if json_records.parses(content[end:]) else end
    records = _RECORDS.match(content)
    return records.end() if records else 0
