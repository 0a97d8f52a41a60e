"""The one shape of everything that is worked out for each post and stored beside it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar

import polars as pl

from overheard.records import ANNOTATORS
from overheard.storage.fields import DEFERRED

if TYPE_CHECKING:
    from overheard.indexer.snapshot import Snapshot

#: From a batch of posts to an annotator's columns, row for row. It may run on another machine, so
#: it holds only what can be pickled: a ``partial`` of a module's function and some small tables.
Annotate = Callable[[pl.DataFrame], pl.DataFrame]

Tables = TypeVar("Tables")


@dataclass(frozen=True)
class Annotator(Generic[Tables]):
    """The ``ANNOTATOR`` of a file in ``annotations``. Its columns are in ``records.ANNOTATORS``."""

    #: What the progress bar says.
    task: str
    #: The columns that it is given besides the identity and its own. Some may be other annotators'.
    reads: Sequence[str]
    #: Looks up the small tables that it needs, and gives the function that annotates with them.
    prepare: Callable[[Tables], Annotate]
    #: Changes with whatever all its answers rest on, such as a model. Every post is then stale.
    version: Callable[[Tables], str] = lambda _: ""
    #: What it takes from the other posts, such as the titles that recur. Each row says which posts
    #: it bears on: by a ``phrase`` that they hold, or by facets, ``since`` and ``until``, where a
    #: null stands for any. Those posts are stale when their rows change, and all are if those go.
    summary: Callable[[Tables], pl.DataFrame] | None = None


def annotator(name: str) -> "Annotator[Snapshot]":
    """Importing one may load its models' libraries, so that waits until it is needed."""
    found: Annotator[Snapshot] = import_module(f"overheard.indexer.annotations.{name}").ANNOTATOR
    return found


def annotators_for(columns: Iterable[str]) -> list[str]:
    """Those that fill these columns, and those that they need, in the order in which they run."""
    wanted, names = set(columns).intersection(DEFERRED), []
    for name in reversed(ANNOTATORS):
        if wanted.intersection(ANNOTATORS[name]):
            names.append(name)
            wanted |= set(annotator(name).reads).intersection(DEFERRED)
    return names[::-1]


def columns_given(name: str) -> list[str]:
    return list(dict.fromkeys(["source", "id", *annotator(name).reads, *ANNOTATORS[name]]))
