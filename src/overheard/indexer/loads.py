"""All that one ``ingest`` brings, as steps that a write or a dry run takes in order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from overheard.indexer.erasing.retention import apply_retention
from overheard.indexer.ingest import Ingest
from overheard.indexer.preview import Preview
from overheard.indexer.update import Update
from overheard.records import Batch

Kind = Literal["artists", "tags", "terms", "catalogue", "plays", "posts"]


class Step(NamedTuple):
    kind: Kind
    batch: Batch
    name: str | None = None  # of a term set, or the ``file_marks`` of posts

    def apply(self, ingest: Ingest | Preview) -> None:
        if self.kind == "posts":
            ingest.posts(self.batch, self.name)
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


def take_in(update: Update, steps: Iterable[Step], options: Options) -> Ingest:
    """Feed one ingest to an update."""
    apply_retention(update)
    ingest = Ingest(update, options.replace, options.skip_bad)
    update.set_finding(options.find_artists)
    for step in steps:
        step.apply(ingest)
    ingest.finish()
    update.bookmark(options.bookmarks)
    return ingest
