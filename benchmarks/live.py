"""A post a second with the app open: latency, and the server's memory, CPU time and disk.

python -m benchmarks.live [--seconds 60] [--artists 3000] [--posts 300000] [--at FOLDER]

One post in ten is about a new artist. One client asks each question in turn, five times a second.
A collection that ``--at`` names is changed, and built only if it is not there. Needs Linux.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx

import overheard
from benchmarks import corpus

QUESTIONS = {
    "similar": "/api/similar?artist={}",
    "tags": "/api/tags?artist={}",
    "profile": "/api/profile?artist={}",
    "search": "/api/search?q=sad+jazz&at={}",
    "map": "/api/map?at={}",
    "page": "/artist?name={}",
}
PERIODS = 4


def keep_writing(folder: Path, artists: list[str]) -> None:
    collection = overheard.open(folder)
    for second in range(int(time.time()), sys.maxsize):
        artist = artists[second % len(artists)] if second % 10 else f"Newcomer {second}"
        collection.ingest([{"artist": artist, "text": f"sad jazz by {artist}, take {second}"}])
        time.sleep(max(second + 1 - time.time(), 0))


def usage(pid: int) -> tuple[float, float]:
    """Seconds of CPU time so far, and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def watch(client: httpx.Client, pid: int, folder: Path, artists: list[str], seconds: float) -> str:
    waits, earlier = defaultdict(list), set()
    start, cpu = time.perf_counter(), usage(pid)[0]
    while time.perf_counter() < start + seconds:
        for name, path in QUESTIONS.items():
            reply = client.get(path.format(artists[len(waits[name]) % len(artists)]))
            waits[name].append(reply.raise_for_status().elapsed.total_seconds())
            earlier.add(reply.headers.get("overheard-as-of"))
            time.sleep(max(0.2 - waits[name][-1], 0))
    used, memory = usage(pid)
    du = subprocess.run(["du", "-sm", folder], capture_output=True, text=True, check=False)
    times = (f"{n} {statistics.median(w) * 1000:.0f}/{max(w) * 1000:.0f}" for n, w in waits.items())
    return (
        f"{memory:.0f} MB, {(used - cpu) / (time.perf_counter() - start):.2f} of a core, "
        f"{du.stdout.split()[0]} MB on disk, {len(earlier - {None})} earlier states; "
        f"median/longest ms: {', '.join(times)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--at", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.at or Path(scratch) / "collection"
        with overheard.open(folder) as collection:
            if not collection.exists():
                with corpus.generated(given) as (data, _):
                    collection.ingest(data.posts, tags=data.tags)
            collection.similar(), collection.map(), collection.search("music")
            artists = collection.artists(n=200)["artist"].reverse().to_list()
        command = [sys.executable, "-m", "overheard", "serve", "-c", folder, "--port", "0"]
        writer = multiprocessing.get_context("spawn").Process(
            target=keep_writing, args=(folder, artists), daemon=True
        )
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
            try:
                url = re.search(r"http://[\d.:]+\d", server.stderr.readline())[0]
                with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                    watch(client, server.pid, folder, artists, 1)  # warm
                    print("No writes:", watch(client, server.pid, folder, artists, 5), flush=True)
                    writer.start()
                    for period in range(1, PERIODS + 1):
                        seen = watch(client, server.pid, folder, artists, given.seconds / PERIODS)
                        print(f"Period {period}:", seen, flush=True)
                        assert writer.is_alive()
            finally:
                if writer.is_alive():
                    writer.terminate()
                    writer.join()
                server.terminate()
                sys.stderr.write(server.stderr.read())


if __name__ == "__main__":
    main()
