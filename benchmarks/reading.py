"""Reading twarc's JSON Lines against twarc-csv, and peak memory as a dump grows to 2 GB.

twarc needs older libraries, so it gets an environment of its own:

    python -m venv twarc-env
    twarc-env/bin/pip install twarc twarc-csv 'pandas<3' 'setuptools<81'
    python -m benchmarks.reading twarc-env/bin/twarc2 [--pages 500] [--gigabytes 2]
"""

import argparse
import os
import random
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import orjson
import zstandard

from benchmarks.measure import command, compare, python, seconds

READ = """
import sys
from overheard.sources import ReadOptions, read_posts
assert sum(batch.rows.height for batch in read_posts(sys.argv[1], ReadOptions()))
"""
TEXT = "the new album is a slow loud gorgeous mess of guitars &amp; strings 🎻 live tonight"


def text(chance: random.Random) -> str:
    return " ".join(chance.choices(TEXT.split(), k=chance.randint(8, 40)))


def twarc_page(number: int, chance: random.Random) -> dict:
    """A made-up page of a hundred posts with twarc's fields; a third are reposts."""

    def user(id: int) -> dict:
        counts = dict.fromkeys(("followers_count", "following_count", "tweet_count"), id % 999)
        return {
            "id": str(id),
            "username": f"user{id}",
            "name": f"User {id}",
            "description": text(chance),
            "created_at": "2012-03-04T05:06:07.000Z",
            "profile_image_url": f"https://example.org/{id}.jpg",
            "protected": False,
            "verified": False,
            "public_metrics": counts,
        }

    def post(id: int) -> dict:
        counts = dict.fromkeys(
            ("retweet_count", "reply_count", "like_count", "quote_count"), id % 9
        )
        return {
            "id": str(id),
            "conversation_id": str(id),
            "author_id": str(id % 10**9),
            "text": text(chance),
            "created_at": "2021-09-22T16:38:35.000Z",
            "lang": "en",
            "source": "Twitter Web App",
            "reply_settings": "everyone",
            "possibly_sensitive": False,
            "entities": {"hashtags": [{"start": 0, "end": 4, "tag": "live"}]},
            "public_metrics": counts,
        }

    first = 1_440_000_000_000_000_000 + 200 * number
    posts, originals = (
        [post(first + n) for n in range(100)],
        [post(first + 100 + n) for n in range(33)],
    )
    for repost, original in zip(posts, originals, strict=False):
        repost["referenced_tweets"] = [{"type": "retweeted", "id": original["id"]}]
    users = [user(int(each["author_id"])) for each in posts + originals]
    return {
        "data": posts,
        "includes": {"users": users, "tweets": originals},
        "meta": {"result_count": 100},
        "__twarc": {"url": "https://example.org/", "version": "2.14.0", "retrieved_at": "2021"},
    }


def write_dump(path: Path, gigabytes: float) -> None:
    """A made-up Reddit dump of that size when unpacked."""
    chance = random.Random(0)
    bodies = cycle([f"{text(chance)} {text(chance)}" for _ in range(10_007)])
    comment = {"subreddit": "music", "author": "ann", "link_id": "t3_a", "edited": False}
    comment |= {f"unused_field_{n}": None for n in range(45)}  # a real comment has some 1,300 bytes
    with zstandard.open(path, "wb") as out:
        written = number = 0
        while written < gigabytes * 1e9:
            own = {"id": f"{number:x}", "created_utc": 1_300_000_000 + number, "body": next(bodies)}
            line = orjson.dumps(comment | own) + b"\n"
            out.write(line)
            written, number = written + len(line), number + 1


def twarc_seconds(twarc2: Path, pages: Path, folder: Path) -> float:
    """twarc-csv on every core, each with its share of the file, writing only what we read."""
    lines, cores = pages.read_bytes().splitlines(keepends=True), os.cpu_count() or 1
    for core in range(cores):
        (folder / f"{core}.jsonl").write_bytes(b"".join(lines[core::cores]))

    def convert(core: int) -> None:
        # twarc wants a key even to convert a file, and calls nobody with it.
        words = [twarc2, "--bearer-token", "none", "csv", "--hide-progress"]
        words += ["--output-columns", "id,text,created_at,author.username,lang"]
        subprocess.run([*words, f"{core}.jsonl", f"{core}.csv"], cwd=folder, check=True)

    with ThreadPoolExecutor(cores) as pool:
        return seconds(lambda: list(pool.map(convert, range(cores))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twarc2", type=Path, help="twarc's command")
    parser.add_argument("--file", type=Path, help="a file of twarc's, in place of made-up pages")
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--gigabytes", type=float, default=2)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder, pages = Path(name), arguments.file
        if pages is None:
            pages, chance = folder / "pages.jsonl", random.Random(0)
            lines = (orjson.dumps(twarc_page(n, chance)) for n in range(arguments.pages))
            pages.write_bytes(b"\n".join(lines) + b"\n")
        theirs = twarc_seconds(arguments.twarc2.resolve(), pages, folder)
        compare("Reading twarc pages", python("-c", READ, pages).seconds, theirs, "twarc-csv")

        for gigabytes in (arguments.gigabytes / 4, arguments.gigabytes):
            write_dump(folder / "dump.zst", gigabytes)
            costs = {
                "read": python("-c", READ, folder / "dump.zst"),
                "ingested": command("ingest", folder / "dump.zst", "-c", folder / str(gigabytes)),
            }
            for how, (time, megabytes, _) in costs.items():
                print(f"A dump of {gigabytes:g} GB {how}: {time:.0f} s, peak {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
