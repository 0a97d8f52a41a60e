"""The work on a share of a load that needs no right to write.

The commit still screens and merges every row. It uses a prepared one only if that is what it would
have made itself.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from overheard.indexer.attribution import Presumption
from overheard.indexer.erasing.screening import Admission
from overheard.indexer.loads import Load, Step
from overheard.indexer.merge import identified, merge_posts
from overheard.indexer.origins import origin
from overheard.indexer.spool import Spool
from overheard.indexer.update import with_terms
from overheard.ner.finding.spans import tag_spans
from overheard.records import IDENTITY, STORED_POST, conform
from overheard.storage.interface import Backend, PostFilter, Reader
from overheard.storage.sharing import PATCHED, Crew, SharedWriter


class Prepared:
    """A load, the number of its ingest, and what has been made of its shares."""

    def __init__(self, load: Load, number: int) -> None:
        self.load, self.number = load, number
        self._results = Spool()
        self._of_step: dict[tuple[int, bool], list[tuple[int, int]]] = defaultdict(list)

    def close(self) -> None:
        self._results.close()

    def keep(self, share: int, result: pl.DataFrame) -> None:
        self._of_step[self.load.kinds[share]].append((share, self._results.add(result)))

    def steps(self, writer: SharedWriter) -> Iterator[Step]:
        """Each step with its ``spans``, once its patches have been offered to ``writer``."""
        for number, step in enumerate(self.load):
            patched = (self._results[place] for _, place in self._of_step[number, True])
            writer.offer(pl.concat([PATCHED.to_frame(), *patched]))
            tagged = [
                self.load.shares[share].select("text").hstack(self._results[place])
                for share, place in self._of_step[number, False]
            ]
            spans = pl.concat(tagged).drop_nulls().unique("text") if tagged else None
            yield step._replace(spans=spans)


class Preparer:
    """Threads may share one."""

    def __init__(self, backend: Backend, crew: Crew) -> None:
        self._backend, self._crew = backend, crew
        self._lock = threading.Lock()
        self._revision = ""

    def __call__(self, prepared: Prepared, share: int) -> pl.DataFrame:
        """The ``spans`` of each row or, if they have an artist column, the ``PATCHED`` posts."""
        load, number = prepared.load, prepared.number
        rows, (step, is_named) = load.shares[share], load.kinds[share]
        if not is_named:
            new = self._new(rows.with_row_index("row"))
            spans = pl.repeat(None, rows.height, dtype=pl.String, eager=True).rename("spans")
            return spans.scatter(new["row"], tag_spans(new["text"])).to_frame()
        if (new := self._new(rows)).is_empty():
            return PATCHED.to_frame()
        _, batch, files, _ = load.outline(step)
        nothing = STORED_POST.to_frame()
        posts = merge_posts(new, nothing, batch, load.options.replace, nothing[IDENTITY]).new
        posts = conform(posts.with_columns(origin(files, number), changed=number), STORED_POST)
        with self._lock:
            artists = self._presumption.artists(posts["named"])
        with self._crew.patch() as patch:
            return patch.add_posts(with_terms(posts.with_columns(artists), self._engine))

    def _new(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Those that the collection would take, and does not have."""
        posts = identified(rows)
        with self._backend.read() as reader:
            with self._lock:
                self._follow(reader)
                posts = self._admission.admit(posts, Counter())
            if reader.state.posts and not posts.is_empty():
                for held in reader.posts(PostFilter(ids=posts["id"].to_list()), IDENTITY):
                    posts = posts.join(held, on=IDENTITY, how="anti", maintain_order="left")
        return posts

    def _follow(self, reader: Reader) -> None:
        if reader.state.revision != self._revision:
            self._admission = Admission(reader)
            self._presumption = Presumption(reader.table("artists"), reader.table("names"))
            self._revision, self._engine = reader.state.revision, reader.state.engine
