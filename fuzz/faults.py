"""Break small embedded collections, and check that each is as it was before a write or after it.

    python -m fuzz.faults [kill interrupt fill crowd damage] [--engine lucene] [--rounds N]

Each broken command is then run again, and must finish its job and do no more. Commands run through
the command line, in processes forked from one that has done the imports.
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import polars as pl

import overheard
from overheard.cli import main as command_line
from overheard.progress import reporting_to
from overheard.storage.folder.generations import LINK
from tests.made_up import ARTISTS, found, frame, posts_by, random_posts, tf

#: A word that only the posts to be forgotten hold.
SECRET = "qzxwvjk"
ERASURES = ("forget", "author", "before", "retention", "remove", "source", "deletion")
WRITES = ("ingest", "first ingest", *ERASURES, "plays")

_SECRET_IDS = ["10000000000000001", "10000000000000002"]
_LARGEST_DISK = 100_000_000
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    ["overheard.cli.app", "overheard.collection", "overheard.sources", "tests.made_up"]
)

Line = tuple[str, int]  # a function's full name, and a line number


class Fault(NamedTuple):
    """A signal, sent after some ``seconds`` or at a ``line``; or a limit on the size of files."""

    signal: int = 0
    seconds: float | None = None
    line: Line | None = None
    file_size: int | None = None


class Outcome(NamedTuple):
    status: int
    message: str
    seconds: float
    lines: list[Line]  # of the storage code, in the order first reached


class Trial:
    """One write to copies of one collection, with the answers from before and after it."""

    def __init__(self, scratch: Path, engine: str, write: str, disk: Path | None = None) -> None:
        self.engine, self.write = engine, write
        self.folder = (disk or scratch) / "collection"
        self._original = scratch / "original"
        self._original.mkdir()
        self.arguments = _commands(scratch, engine)[write]
        if write != "first ingest":
            with overheard.open(self._original, engine=engine) as collection:
                _fill(collection, scratch / "inbox.jsonl")
                if write in ERASURES:
                    collection.entities()  # a cache that outlives revisions, and holds text
        self.before = observed(self._original)

    @cached_property
    def rehearsal(self) -> tuple[Outcome, dict[str, Any] | None]:
        """How the write goes when nothing breaks, and the answers that it leaves."""
        self.reset()
        outcome = self.run(Fault())
        after = observed(self.folder)
        assert outcome.status == 0 and after != self.before, outcome.message  # noqa: PT018
        return outcome, after

    def reset(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._original, self.folder, symlinks=True)

    def run(self, fault: Fault) -> Outcome:
        (reports, reporter), (errors, error_writer) = (_PROCESSES.Pipe(False) for _ in range(2))
        arguments = [*self.arguments, "-c", str(self.folder)]
        victim = _PROCESSES.Process(
            target=_suffer, args=(fault, arguments, self._original, reporter, error_writer)
        )
        victim.start()
        reporter.close()
        error_writer.close()
        reports.recv()
        start, lines = time.monotonic(), []
        if fault.seconds is not None and not reports.poll(fault.seconds):
            os.kill(victim.pid, fault.signal)
        with suppress(EOFError):
            lines = reports.recv()
        seconds = time.monotonic() - start
        with os.fdopen(errors.fileno(), closefd=False) as stream:
            message = stream.read()
        victim.join()
        return Outcome(victim.exitcode, message, seconds, lines)

    def check(self, outcome: Outcome) -> str:
        """Say which state the write left, and see that running it again finishes the job."""
        after = self.rehearsal[1]
        with never_rebuilding():
            now = observed(self.folder)
        assert now in (self.before, after), "the answers are neither the old ones nor the new"
        assert outcome.status != 0 or now == after, "a write that reported success was lost"
        if now == after:
            self._check_erased("opening the collection")
        again = self.run(Fault())
        # A removal that finds its job done says that there is nothing to remove.
        is_done = now == after and self.arguments[0] == "remove" and again.status == 1
        assert again.status == 0 or is_done, again.message
        assert observed(self.folder) == after, "running it again gave other answers"
        generations = list(self.folder.glob(f"{LINK}-*"))
        assert generations == [(self.folder / LINK).resolve()], f"left over: {generations}"
        self._check_erased("running it again")
        return "after" if now == after else "before"

    def _check_erased(self, step: str) -> None:
        if self.write in ERASURES:
            caches = (self.folder / cache.name for cache in self._original.glob("cache-*"))
            left = [*filter(Path.exists, caches), *holders(self.folder)]
            assert not left, f"after {step}, the text is still in {left}"


def _commands(scratch: Path, engine: str) -> dict[str, list[str]]:
    """Each of ``ERASURES`` is another way to erase the two posts that hold the secret."""
    posts, tags, notices = (scratch / name for name in ("posts.jsonl", "tags.csv", "gone.jsonl"))
    frame(*random_posts(300, seed=1)[100:]).write_ndjson(posts)
    frame(*({"artist": name, "tag": "delta blues"} for name in ARTISTS)).write_csv(tags)
    notices.write_text("\n".join(json.dumps({"id": id, "action": "delete"}) for id in _SECRET_IDS))
    ingest = ["ingest", str(posts), "--tags", str(tags), "--replace", "--engine", engine]
    return {
        "ingest": ingest,
        "first ingest": ingest,
        "forget": ["forget", *(f"--post={id}" for id in _SECRET_IDS)],
        "author": ["forget", "--author", "loner"],
        "before": ["forget", "--before", "1960-01-01T00:00Z"],
        "retention": ["retention", "--days", str((datetime.now(UTC).year - 1960) * 365)],
        "remove": ["remove", str(scratch / "inbox.jsonl")],
        "source": ["remove", "--source", "x"],
        "deletion": ["ingest", str(notices)],
        "plays": ["remove", "--plays"],
    }


def _fill(collection: overheard.Collection, inbox: Path) -> None:
    """With an earlier ingest of the same file, and a second station, for a rerun to harm."""
    play = frame({"start": "2024-07-01T10:00Z", "title": "So What"})
    frame(*random_posts(150)).write_ndjson(inbox)
    collection.ingest(inbox, plays=[play, play.with_columns(station=pl.lit("One"))])
    secrets = posts_by(Burzum=f"{SECRET} jazz", Loner=f"{SECRET} by Miles {SECRET.title()}")
    secrets.with_columns(
        id=pl.Series(_SECRET_IDS), author=pl.lit("loner"), created_at=pl.lit("1950-01-01T00:00Z")
    ).write_ndjson(inbox)
    collection.ingest(inbox, source="x")


def observed(folder: Path) -> dict[str, Any] | None:
    """The answers of the collection in ``folder``, if there is one. Some come from caches."""
    with overheard.open(folder) as collection:
        if not collection.exists():
            return None
        info, query = collection.info().row(0, named=True), f"jazz OR {SECRET}"
        return info | {
            "tf": [tf(collection, terms) for terms in info["term_sets"]],
            "posts": collection.search(query, "posts", n=1000).drop("score").sort("id").rows(),
            "artists": sorted(collection.search(query)["artist"]),
            "similar": collection.similar().rows(),
        }


def holders(folder: Path) -> list[Path]:
    """The files that hold the secret."""
    files = (file for file in folder.rglob("*") if file.is_file())
    return [file for file in files if SECRET.encode() in file.read_bytes().lower()]


@contextmanager
def never_rebuilding() -> Iterator[None]:
    """A rebuild would give the right answers, and so hide a broken index."""

    def listen(task: str, *_: object) -> None:
        assert task != "Indexing posts", "the indexes had to be rebuilt"

    with reporting_to(listen):
        yield


def _suffer(
    fault: Fault, arguments: list[str], original: Path, reporter: Connection, errors: Connection
) -> None:
    with suppress(overheard.NotFoundError):
        overheard.open(original).revision()  # starts Java, where no moment is of interest
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(errors.fileno(), 2)
    if fault.file_size is not None:
        sys.dont_write_bytecode = True  # Python would keep a cut-off file
        resource.setrlimit(resource.RLIMIT_FSIZE, (fault.file_size, fault.file_size))
    reached: dict[Line, None] = {}

    def trace(frame: FrameType, event: str, _: object) -> Callable[..., object] | None:
        if event == "call":
            return trace if f"overheard{os.sep}storage" in frame.f_code.co_filename else None
        line = frame.f_code.co_qualname, frame.f_lineno
        if event == "line" and line not in reached:
            reached[line] = None
            if line == fault.line:
                signal.raise_signal(fault.signal)
        return trace

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[1:] = arguments
    reporter.send("started")
    sys.settrace(trace)
    try:
        command_line()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.settrace(None)
        reporter.send(list(reached))


def _moment(trial: Trial, number: int, draw: random.Random) -> Fault:
    """The clock lands inside native code; a line finds steps too brief for the clock."""
    rehearsal = trial.rehearsal[0]
    if draw.random() < 0.5:
        return Fault(number, seconds=draw.uniform(0.01, rehearsal.seconds))
    # The later a line is first reached, the more there is to lose.
    return Fault(number, line=rehearsal.lines[int(len(rehearsal.lines) * draw.random() ** 0.3)])


def stop(trial: Trial, fault: Fault) -> str:
    trial.reset()
    outcome = trial.run(fault)
    with _noting(fault, outcome):
        assert outcome.status in (0, 130 if fault.signal == signal.SIGINT else -fault.signal)
        assert "Traceback" not in outcome.message
        return f"{'stopped' if outcome.status else 'finished'}, {trial.check(outcome)}"


def stop_at_random(trial: Trial, draw: random.Random, number: int) -> str:
    """Draw again if the write finishes first, so that every round is a real fault."""
    while (result := stop(trial, _moment(trial, number, draw))).startswith("finished"):
        pass
    return result


def fill(trial: Trial, draw: random.Random, most: int = 400_000) -> str:
    """Leave little room on a small disk of its own, or else limit the size of each file."""
    assert trial.rehearsal
    trial.reset()
    disk, ballast = trial.folder.parent, trial.folder.with_name("ballast")
    room = draw.randrange(most)
    if disk.is_mount():
        room *= 2  # for all the files together
        ballast.write_bytes(bytes(shutil.disk_usage(disk).free - room))
        fault = Fault()
    else:
        fault = Fault(file_size=room)
    outcome = trial.run(fault)
    ballast.unlink(missing_ok=True)
    with _noting(f"room for {room} bytes", outcome):
        if outcome.status:
            assert outcome.status == 1
            assert outcome.message.startswith("Error: ")
            assert outcome.message.count("\n") == 1
        return f"{'refused' if outcome.status else 'finished'}, {trial.check(outcome)}"


def crowd(trial: Trial, draw: random.Random, turns: int = 5) -> str:
    """Two processes add posts in pairs, and forget some, while this one reads."""
    trial.reset()
    writers = [
        _PROCESSES.Process(
            target=_write_pairs, args=(trial.folder, trial.engine, name, turns, draw.random())
        )
        for name in ("Left", "Right")
    ]
    for writer in writers:
        writer.start()
    with overheard.open(trial.folder) as collection, never_rebuilding():
        while any(writer.is_alive() for writer in writers):
            with suppress(overheard.NotFoundError):
                _count_pairs(collection)
            time.sleep(0.02)
        assert [writer.exitcode for writer in writers] == [0, 0], "a writer failed"
        assert _count_pairs(collection) == 2 * (turns - 1), "a write was lost"
    return "consistent"


def _write_pairs(folder: Path, engine: str, name: str, turns: int, seed: float) -> None:
    collection, doomed = overheard.open(folder, engine=engine), int(seed * turns)
    for turn in range(turns):
        ids = [f"{name}{turn}{half}" for half in "ab"]
        collection.ingest(frame(*({"id": id, "artist": name, "text": "paired"} for id in ids)))
        if turn == doomed:
            collection.forget(ids)


def _count_pairs(collection: overheard.Collection) -> int:
    with collection.snapshot() as now:
        stored = now.artists().select("artist", "posts").rows()
        records = sum(posts for artist, posts in stored if artist in ("Left", "Right"))
        vectors = sum(counts.get("paired", 0) for counts in tf(now).values())
        assert records == vectors == len(found(now, "paired")), "records and indexes disagree"
    assert records % 2 == 0, "half of a write was seen"
    return records // 2


def _flip_a_bit(file: Path, draw: random.Random) -> None:
    """As a failing disk does, which leaves the file's time alone."""
    status, content = file.stat(), bytearray(file.read_bytes())
    content[draw.randrange(len(content))] ^= 1 << draw.randrange(8)
    file.write_bytes(content)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


HARMS: dict[str, Callable[[Path, random.Random], object]] = {
    "a flipped bit": _flip_a_bit,
    "noise": lambda file, draw: file.write_bytes(draw.randbytes(file.stat().st_size)),
    "cut short": lambda file, draw: os.truncate(file, draw.randrange(file.stat().st_size)),
    "deleted": lambda file, _: file.unlink(),
}


def kinds_of_file(folder: Path) -> dict[str, list[Path]]:
    """The files of the indexes and caches, by their endings."""
    kinds: dict[str, list[Path]] = {}
    for file in sorted([*folder.glob(f"{LINK}-*/*/*"), *folder.glob("cache-*/*")]):
        if file.stat().st_size:
            kinds.setdefault(file.suffix or file.name.partition("_")[0], []).append(file)
    return kinds


def damage(trial: Trial, draw: random.Random, kind: str, harm: str) -> str:
    trial.reset()
    file = draw.choice(kinds_of_file(trial.folder)[kind])
    HARMS[harm](file, draw)
    with _noting(file, harm):
        assert observed(trial.folder) == trial.before, "the answers have changed"
        if not file.parent.name.startswith("cache-"):
            assert not file.parent.exists(), "the damage went unnoticed"
    return "mended"


@contextmanager
def _noting(*circumstances: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for given in circumstances:
            error.add_note(str(given[:2] if isinstance(given, Outcome) else given))
        raise


def _rounds(
    name: str, trials: dict[str, Trial], count: int
) -> Iterator[tuple[Trial, Callable[[Trial, random.Random], str]]]:
    if name == "damage":
        trial = trials["ingest"]
        trial.reset()
        for kind in kinds_of_file(trial.folder):
            for harm in HARMS:
                yield trial, partial(damage, kind=kind, harm=harm)
        return
    run = {
        "kill": partial(stop_at_random, number=signal.SIGKILL),
        "interrupt": partial(stop_at_random, number=signal.SIGINT),
        "fill": fill,
        "crowd": crowd,
    }[name]
    for number in range(max(1, count // 20) if run is crowd else count):
        yield trials[WRITES[number % len(WRITES)]], run


def main() -> None:
    every = ["kill", "interrupt", "fill", "crowd", "damage"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", default=every, metavar="|".join(every))
    parser.add_argument("--engine", choices=["tantivy", "lucene"], default="tantivy")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--disk", type=Path, help="an empty tmpfs of 10 to 100 MB to fill")
    given = parser.parse_args()
    if unknown := set(given.faults) - set(every):
        parser.error(f"no such fault: {', '.join(unknown)}")
    if disk := given.disk and given.disk.resolve():
        is_small = disk.is_mount() and shutil.disk_usage(disk).total <= _LARGEST_DISK
        if not is_small or any(disk.iterdir()):
            parser.error(f"{disk} is not a small, empty file system")

    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        homes = {write: Path(tempfile.mkdtemp(dir=scratch)).resolve() for write in WRITES}
        trials = {write: Trial(homes[write], given.engine, write, disk) for write in WRITES}
        for name in given.faults:
            results: Counter[str] = Counter()
            for number, (trial, run) in enumerate(_rounds(name, trials, given.rounds)):
                try:
                    results[run(trial, random.Random(f"{given.seed} {name} {number}"))] += 1
                except Exception as error:
                    results["FAILED"] += 1
                    notes = getattr(error, "__notes__", [])
                    print(f"{name} {number}, {trial.write}: {error!r}", *notes, sep="\n  ")
                shutil.rmtree(trial.folder, ignore_errors=True)
            print(f"{name}: {dict(results.most_common())}", flush=True)
            failures += results["FAILED"]
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
