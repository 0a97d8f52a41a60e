"""Compressed files, archives, folders and standard input."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from types import SimpleNamespace

import pytest
import zstandard

from overheard.errors import InputError
from overheard.sources import ReadOptions, read_posts

CONTENT = b"".join(b'{"id": "%d", "text": "post %d"}\n' % (n, n) for n in range(300))


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        entry = tarfile.TarInfo("./data/posts.jsonl")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.compress,
    "zst in frames": lambda data: zstandard.compress(data[:99]) + zstandard.compress(data[99:]),
    "zip": lambda data: zipped({"__MACOSX/._a.json": b"\0", "a.json.gz": gzip.compress(data)}),
    "tar.gz": tarred,
}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_packed_files_are_read_from_a_path_or_a_pipe(posts, pack, small_blocks, monkeypatch):
    assert posts(pack(CONTENT)).line == list(range(1, 301))
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(pack(CONTENT))))
    assert sum(batch.rows.height for batch in read_posts("-", ReadOptions())) == 300


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_a_download_that_was_cut_short_is_refused(posts, pack):
    with pytest.raises(InputError, match="damaged or cut short"):
        posts(pack(CONTENT)[:-200])


def test_a_reddit_dump_with_a_long_window_opens(posts):
    parameters = zstandard.ZstdCompressionParameters(window_log=31, write_content_size=False)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    line = b'{"id":"a","subreddit":"jazz","created_utc":"1300000000","body":"Monk"}\n'
    packed = packer.compress(line) + packer.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 2**31
    assert posts(packed, "RC_2011-03.zst").text == ["Monk"]


def test_archives_within_archives_have_a_limit(posts):
    content = CONTENT
    for _ in range(6):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="more than 4 levels"):
        posts(content)


def test_a_folder_is_read_and_its_other_files_are_named(posts, write, tmp_path):
    write("text\none\n", "in/a.csv")
    write("artist,tag\nCan,dub\n", "in/b.csv")
    write([{"text": "two"}], "in/more/c.jsonl")
    write("text\nhidden\n", "in/.git/d.csv")
    write("# About", "in/README.md")
    read = posts(tmp_path / "in")
    assert read.text == ["one", "two"]
    assert [batch.format for batch in read.batches] == [
        "CSV",
        "passed over",
        "JSON Lines",
    ]


def test_a_folder_without_posts_is_refused(posts, write, tmp_path):
    write("", "empty/notes.md")
    write("artist,tag\nCan,dub\n", "other/b.csv")
    with pytest.raises(InputError, match="holds no files of posts"):
        posts(tmp_path / "empty")
    with pytest.raises(InputError, match=r"b\.csv: no text column"):
        posts(tmp_path / "other")
    with pytest.raises(InputError, match="no such file"):
        posts(tmp_path / "missing.csv")


@pytest.mark.parametrize(
    "content",
    [
        bytes(range(256)) * 9,
        b"t\0e\0x\0t\0\n\0a\0",
        b"PAR1\x15 and no more",
        b"\xd0\xcf\x11\xe0 and no more",
    ],
)
def test_binary_rubbish_gets_a_message(posts, content):
    with pytest.raises(InputError, match="input: not "):
        posts(content)
