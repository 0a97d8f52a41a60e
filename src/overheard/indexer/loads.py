"""All that one ``ingest`` brings, in a form that another worker can take over."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import chain
from typing import Any, Literal, NamedTuple

import polars as pl

from overheard.indexer.erasing.retention import apply_retention
from overheard.indexer.ingest import Ingest
from overheard.indexer.preview import Preview
from overheard.indexer.spool import Spool
from overheard.indexer.term_sets import analysis_fingerprint
from overheard.indexer.update import Update
from overheard.records import Batch
from overheard.storage.sharing import Crew

#: The ``_size`` of a share: some 10,000 short posts.
SHARE_BYTES = 2_000_000

_ABOUT_A_BATCH = [each.name for each in fields(Batch) if each.name not in ("rows", "former")]


Kind = Literal["artists", "tags", "terms", "catalogue", "plays", "posts"]


class Step(NamedTuple):
    kind: Kind
    batch: Batch
    name: str | None = None  # of a term set, or the ``file_marks`` of posts
    spans: pl.DataFrame | None = None  # of texts that have been tagged already

    def apply(self, ingest: Ingest | Preview) -> None:
        if self.kind == "posts":
            ingest.posts(self.batch, self.name, self.spans)
        elif self.kind == "terms":
            ingest.terms(self.name or "", self.batch)
        else:
            getattr(ingest, self.kind)(self.batch)


@dataclass(frozen=True)
class Options:
    replace: bool = False
    skip_bad: bool = False
    find_artists: bool | None = None
    bookmarks: Mapping[str, str] = field(default_factory=dict)


def take_in(
    update: Update, steps: Iterable[Step], options: Options, number: int | None = None
) -> Ingest:
    """Feed one ingest to an update. ``number`` is the ingest's, if not the write's own."""
    apply_retention(update)
    ingest = Ingest(update, options.replace, options.skip_bad, number)
    update.set_finding(options.find_artists)
    for step in steps:
        step.apply(ingest)
    ingest.finish()
    update.bookmark(options.bookmarks)
    return ingest


def worth_sharing(steps: Iterator[Step]) -> tuple[bool, Iterator[Step]]:
    """Whether they hold half a share of posts or more, and the same steps again."""
    first, total = [], 0
    while total < SHARE_BYTES / 2 and (step := next(steps, None)):
        first.append(step)
        total += _size(step.batch.rows) if step.kind == "posts" else 0
    return total >= SHARE_BYTES / 2, chain(first, steps)


def _size(posts: pl.DataFrame) -> int:
    """A measure of the work that posts make: their text, and a hundred bytes for each."""
    return int(posts["text"].str.len_bytes().cast(pl.Int64).sum()) + 100 * posts.height


def version() -> str:
    """Workers share only with those whose models, and Polars' hashes, are the same."""
    return f"{analysis_fingerprint()} {pl.__version__}"


class Load:
    """Steps that wait on disk, with their posts cut into shares.

    The same input gives the same ``id`` and shares on any machine, and when it is read again.
    """

    def __init__(self, steps: Iterable[Step], options: Options) -> None:
        self.shares = Spool()
        #: For each share, the number of its step and whether its posts have an artist column.
        self.kinds: list[tuple[int, bool]] = []
        self._frames = Spool()
        self._steps: list[dict[str, Any]] = []
        self._digest = hashlib.blake2b(version().encode(), digest_size=16)
        for step in steps:
            self._add(step)
        self.options = replace(options, bookmarks=dict(options.bookmarks))
        self._manifest = json.dumps([self._steps, asdict(self.options)])
        self._digest.update(self._manifest.encode())
        self.id = self._digest.hexdigest()

    def __iter__(self) -> Iterator[Step]:
        return (_step(about, self._frames.__getitem__) for about in self._steps)

    def outline(self, number: int) -> Step:
        """A step without its rows."""
        return _step(self._steps[number], lambda _: pl.DataFrame())

    def close(self) -> None:
        self.shares.close()
        self._frames.close()

    def offer(self, crew: Crew) -> None:
        """Put it where the other workers can ``fetch`` it."""
        for number, frame in enumerate(self._frames):
            crew.put(self.id, f"frame.{number}", frame)
        crew.put(self.id, "manifest", pl.DataFrame({"json": [self._manifest]}))

    @classmethod
    def fetch(cls, crew: Crew, id: str) -> "Load":
        """Raises ``GoneError`` if it has been committed, or discarded by an erasure."""
        steps, options = json.loads(crew.get(id, "manifest").item())
        read = (_step(step, lambda number: crew.get(id, f"frame.{number}")) for step in steps)
        return cls(read, Options(**options))

    def _add(self, step: Step) -> None:
        batch = step.batch
        about = {name: getattr(batch, name) for name in _ABOUT_A_BATCH}
        frames = {"rows": self._keep(batch.rows), "former": self._keep(batch.former)}
        if step.kind == "posts":
            self._cut(batch.rows.filter(~pl.col("deleted")))
        self._steps.append({"kind": step.kind, "name": step.name, "about": about, **frames})

    def _keep(self, rows: pl.DataFrame | None) -> int | None:
        if rows is None:
            return None
        self._digest.update(rows.hash_rows().to_numpy().tobytes())
        return self._frames.add(rows)

    def _cut(self, posts: pl.DataFrame) -> None:
        """The rows of one post stay together, as do equal texts that are to be tagged."""
        by_column = posts.group_by(is_named=pl.col("named").list.len() > 0, maintain_order=True)
        for (is_named,), rows in by_column:
            if (shares := _size(rows) / SHARE_BYTES) > 0.02:
                key = pl.coalesce("id", "text") if is_named else pl.col("text")
                number = (key.hash() % math.ceil(shares)).alias("share")
                for _, share in rows.group_by(number, maintain_order=True):
                    self.shares.add(share)
                    self.kinds.append((len(self._steps), bool(is_named)))


def _step(kept: dict[str, Any], frame: Callable[[int], pl.DataFrame]) -> Step:
    about = kept["about"]
    batch = Batch(
        frame(kept["rows"]),
        former=None if kept["former"] is None else frame(kept["former"]),
        **about | {"left_out": Counter(about["left_out"]), "notes": tuple(about["notes"])},
    )
    return Step(kept["kind"], batch, kept["name"])
