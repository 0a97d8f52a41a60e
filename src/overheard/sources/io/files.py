"""From a path to the files that it holds, and from their bytes to blocks of UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import zstandard

from overheard.errors import InputError
from overheard.sources.io.row_log import RowLog, WrongKindError
from overheard.sources.options import BLOCK_BYTES, MAX_ARCHIVE_DEPTH, MAX_LINE_BYTES, ReadOptions

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    # Reddit's dumps need a 2 GiB window, and pzstd starts a file with a skippable frame.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda packed: _Zstandard(packed),
}
_PACKED = re.compile(r"\.(gz|bz2|xz|zst|zstd)$", re.IGNORECASE)
_DATA = re.compile(
    r"(\.(csv|tsv|tab|txt|json|jsonl|ndjson|xlsx|xlsm|xls|ods|parquet|zip|tar|tgz|gz|bz2|xz|zstd?)"
    r"|(^|/)(deleted-|community-)?tweets?(-part\d+)?\.js|(^|/)playlist\.log[^/]*"
    r"|(^|/)mbdump/(artist|release-group))$",
    re.IGNORECASE,
)
_NOT_DATA = re.compile(r"(^|/)(\.[^./]|__MACOSX|~\$|(README|LICEN[CS]E)[^/]*$)", re.IGNORECASE)
_DAMAGE = (
    EOFError,
    OSError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PIECE = 2**17

#: Opens the file of that name beside another, or raises OSError or KeyError.
Beside = Callable[[str], IO[bytes]]


class _Zstandard(io.RawIOBase):
    """Unpacks every frame and, unlike the library's own reader, notices a download cut short."""

    _STEP = 2048  # at the format's highest ratio, this much unpacks to one block

    def __init__(self, packed: IO[bytes]) -> None:
        self._pieces = self._unpack(packed)
        self._piece = memoryview(b"")

    def _unpack(self, packed: IO[bytes]) -> Iterator[bytes]:
        codec = zstandard.ZstdDecompressor(max_window_size=2**31)
        frame = codec.decompressobj()
        while data := (frame.eof and frame.unused_data) or packed.read(self._STEP):
            if frame.eof:
                frame = codec.decompressobj()
            if piece := frame.decompress(data):
                yield piece
        if not frame.eof:
            raise EOFError("it ends in the middle of a frame")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._piece = self._piece or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._piece))
        buffer[:size], self._piece = self._piece[:size], self._piece[size:]
        return size


class _Rejoined(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot be rewound."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


@contextmanager
def _reading(origin: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, FileNotFoundError):
            raise InputError(f"{origin}: no such file. Check the path.") from None
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{origin}: cannot be read: {error.strerror}.") from None
        raise InputError(
            f"{origin}: damaged or cut short ({error}). Download or export it again."
        ) from None


@dataclass
class File:
    """One unpacked file, to be read once from start to end."""

    origin: str  # its name in messages
    name: str  # its own name in lower case, without the suffix of any compression
    stream: IO[bytes]
    options: ReadOptions
    start: bytes = b""  # the first bytes, which tell binary formats apart
    found: bool = False  # in a folder or archive, as opposed to named by the user
    beside: Beside | None = None
    row_log: RowLog = field(init=False)

    def __post_init__(self) -> None:
        self.row_log = RowLog(self.origin, self.options.skip_bad)

    def _read(self) -> bytes:
        with _reading(self.origin):
            return self.stream.read(BLOCK_BYTES)

    @cached_property
    def _opening(self) -> tuple[str, Iterator[bytes], bytes]:
        raw = self._read()
        encoding = self.options.encoding or self._encoding_of(raw)
        chunks = self._transcode(raw, encoding)
        return encoding, chunks, next(chunks, b"").removeprefix(codecs.BOM_UTF8)

    def _encoding_of(self, raw: bytes) -> str:
        from charset_normalizer import from_bytes

        # Emoji and stylised names look like noise to the library, so it weighs none; and a
        # "charset=" in a post says nothing about the file.
        match = from_bytes(
            _whole_characters(raw),
            cp_isolation=_ENCODINGS,
            steps=1,
            chunk_size=0,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise WrongKindError(
                f"{self.origin}: not text in UTF-8, UTF-16 or Windows-1252. "
                "If it is text, name its encoding with --encoding."
            )
        return match.encoding

    def _transcode(self, raw: bytes, encoding: str) -> Iterator[bytes]:
        try:
            b"\0\0\0\0".decode(encoding, "ignore")
            decoder = codecs.getincrementaldecoder(encoding)()
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding {encoding!r} is unknown. Use a name such as shift_jis or cp1251."
            ) from None
        as_it_is = codecs.lookup(encoding).name == "utf-8"
        line, unfinished = 1, b""
        while raw:
            pieces = []
            try:
                # Piece by piece, since one emoji makes a Python string four times the size.
                for at in range(0, len(raw), _PIECE):
                    text = decoder.decode(raw[at : at + _PIECE])
                    pieces.append(b"" if as_it_is else text.encode())
            except UnicodeError as error:
                line += raw.count(b"\n", 0, at + getattr(error, "start", 0))
                raise InputError(
                    f"{self.origin}, line {line}: not valid {encoding}. "
                    "Name the file's encoding with --encoding."
                ) from None
            if as_it_is:
                chunk, unfinished = unfinished + raw, decoder.getstate()[0]
                yield chunk.removesuffix(unfinished)
            else:
                yield b"".join(pieces)
            if len(raw) < BLOCK_BYTES:
                return
            line += byte_count(raw, b"\n")
            raw = self._read()

    @cached_property
    def head(self) -> str:
        """The start of the text, from which readers tell its format."""
        return self._opening[2][: 2**20].decode(errors="ignore")

    @property
    def first_chunk(self) -> bytes:
        """All the text that can be looked at without using the file up."""
        return self._opening[2]

    def described(self, format: str) -> str:
        """Add the encoding to a format's name where it was a guess."""
        guessed = self.options.encoding is None and self._opening[0] == "cp1252"
        return f"{format} in Windows-1252" if guessed else format

    def chunks(self) -> Iterator[bytes]:
        """The text as UTF-8, cut between any two characters."""
        yield self._opening[2]
        yield from self._opening[1]

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8, cut after line ends."""
        chunks = self.chunks()
        block = next(chunks)
        for chunk in chunks:
            cut = (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)
            if not cut and len(block) >= MAX_LINE_BYTES:
                raise InputError(
                    f"{self.origin}: has a line of over {MAX_LINE_BYTES >> 20} MB. "
                    "Write one record on each line."
                )
            if cut:
                yield block[:cut]
            block = block[cut:] + chunk
        yield block

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes in a form that formats with an index at their end can be read from."""
        with ExitStack() as stack:
            with _reading(self.origin):
                stream = self.stream
                if not _is_on_disk(stream):
                    stream = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(self.stream, stream)
                stream.seek(0)
            yield stream

    def sibling(self, name: str) -> Iterator["File"]:
        """The file of that name in the same folder or archive, if there is one."""
        if self.beside is None:
            return
        try:
            stream = self.beside(name)
        except (KeyError, RuntimeError, *_DAMAGE):
            return
        with stream:
            yield File(f"{name} beside {self.origin}", name, stream, self.options)


def byte_count(block: bytes, byte: bytes) -> int:
    """What ``block.count(byte)`` gives, several times faster."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))


def _whole_characters(raw: bytes) -> bytes:
    """A block can end inside a character, and so can the recording of a JSON stream."""
    end = len(raw)
    if end == BLOCK_BYTES or raw.startswith(b"{"):
        while end > 2 and raw[end - 1] >= 0x80:
            end -= 2
    return raw[:end]


def _is_on_disk(stream: IO[bytes]) -> bool:
    return isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable()


@dataclass(frozen=True)
class Excerpt(os.PathLike[str]):
    """The whole records that a file or pipe has so far. It is read in place of that ``name``."""

    name: str
    content: bytes = field(repr=False)

    def __fspath__(self) -> str:
        return self.name


def data_files(root: Path) -> list[Path]:
    """The files of data in a folder, at any depth, or else the one file."""
    if not root.is_dir():
        return [root]
    paths = sorted(root.rglob("*"))
    return [
        each for each in paths if _is_data(each.relative_to(root).as_posix()) and each.is_file()
    ]


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lstrip().lower().startswith(("http://", "https://"))


def open_files(source: str | os.PathLike[str], options: ReadOptions) -> Iterator[File]:
    """Yield each data file in a file, folder, archive or standard input, unpacked."""
    if is_url(source):  # which is not repeated, since it may hold a password
        raise InputError("A URL can only be an index of posts. Download a file first.")
    if source == "-":
        yield from _unpack(File("standard input", "", sys.stdin.buffer, options))
        return
    root = Path(source)
    if isinstance(source, Excerpt):
        yield from _unpack(
            File(source.name, root.name.lower(), io.BytesIO(source.content), options)
        )
        return
    with _reading(str(root)):
        folder, paths = root.is_dir(), data_files(root)
    for path in paths:
        origin = os.fsencode(path).decode(errors="replace")
        with _reading(origin):
            stream = path.open("rb")
        with stream:
            beside = partial(_open_beside, path)
            file = File(origin, path.name.lower(), stream, options, found=folder, beside=beside)
            yield from _unpack(file)


def _open_beside(path: Path, name: str) -> IO[bytes]:
    return path.with_name(name).open("rb")


def _is_data(path: str) -> bool:
    return bool(_DATA.search(path)) and not _NOT_DATA.search(path)


def _unpack(file: File, depth: int = 0) -> Iterator[File]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise InputError(
            f"{file.origin}: packed more than {MAX_ARCHIVE_DEPTH} levels deep. Unpack it first."
        )
    with _reading(file.origin):
        file.start = file.stream.read(512)
        if _is_on_disk(file.stream):
            file.stream.seek(-len(file.start), os.SEEK_CUR)
        else:
            file.stream = io.BufferedReader(_Rejoined(file.start, file.stream))
    for magic, unpacker in _UNPACKERS.items():
        if re.match(magic, file.start):
            with io.BufferedReader(unpacker(file.stream)) as stream:
                name = _PACKED.sub("", file.name)
                yield from _unpack(replace(file, name=name, stream=stream), depth + 1)
            return
    if file.start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield from _unzip(file, depth)
    elif file.start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in file.start[:257]:
        yield from _untar(file, depth)
    else:
        yield file


def _member(archive: File, path: str, stream: IO[bytes], beside: Beside | None = None) -> File:
    origin = f"{archive.origin}/{path.encode(errors='replace').decode()}"
    name = PurePosixPath(path).name.lower()
    return File(origin, name, stream, archive.options, found=True, beside=beside)


def _unzip(file: File, depth: int) -> Iterator[File]:
    def open_beside(path: str, name: str) -> IO[bytes]:
        return archive.open(str(PurePosixPath(path).with_name(name)))

    with file.seekable() as stream, _reading(file.origin):
        try:
            archive = zipfile.ZipFile(stream)
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None
        paths = sorted(archive.namelist())
        if "xl/workbook.xml" in paths or "content.xml" in paths:  # a spreadsheet is a zip too
            yield replace(file, stream=stream)
            return
        for path in filter(_is_data, paths):
            try:
                member = archive.open(path)
            except (RuntimeError, ValueError):
                raise InputError(
                    f"{file.origin}: {path} is encrypted, or packed in a way that Python cannot "
                    "read. Unpack the archive first."
                ) from None
            with member:
                beside = partial(open_beside, path)
                yield from _unpack(_member(file, path, member, beside), depth + 1)


def _untar(file: File, depth: int) -> Iterator[File]:
    with _reading(file.origin), tarfile.open(fileobj=file.stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and _is_data(entry.name) and (member := archive.extractfile(entry)):
                yield from _unpack(_member(file, entry.name, member), depth + 1)
