"""The crawl that every platform shares: newest posts first, resumable after any page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Protocol

from overheard.errors import UnavailableError
from overheard.progress import report
from overheard.sources.layouts.dialect import Dialect, Record
from overheard.sources.options import ReadOptions
from overheard.sources.services.http import Client, RefusedError
from overheard.sources.services.run import Run

_MOST_EMPTY_PAGES = 20


class BadQueryError(Exception):
    """The service rejects this query, or the place in its results; others may still work."""


@dataclass(frozen=True, slots=True)
class Page:
    """Some of a query's results, newest first."""

    records: list[Record] = field(default_factory=list)  # one for each post
    cursor: str | None = None  # leads to older ones
    newest: str | None = None  # as ``since``, asks for what came after this page
    #: Posts from just before ``since``, where a service may have indexed some of them late.
    overlap: list[Record] = field(default_factory=list)


class Search(Protocol):
    """A platform that can be asked for posts."""

    source: str
    client: Client
    dialect: Dialect

    def query_for(self, artist: str) -> str:
        """The query that finds an artist's name; empty if none can."""

    def page(self, query: str, size: int, cursor: str | None, since: str | None) -> Page:
        """About ``size`` posts that are older than ``cursor`` and newer than ``since``."""


def as_phrase(artist: str) -> str:
    """The query for a name on a platform that searches for words."""
    words = artist.replace('"', " ").replace("\\", " ").split()
    return f'"{" ".join(words)}"' if words else ""


@dataclass(frozen=True, slots=True)
class Target:
    """What to ask for, and whose posts the results are."""

    query: str
    limit: int
    artist: str | None = None
    station: str | None = None
    paced: bool = False  # a query's later rounds keep to the limit too

    @property
    def key(self) -> str:
        return "\t".join((self.query, self.artist or "", self.station or ""))


@dataclass(slots=True)
class _Walk:
    """A walk from newer posts to older ones."""

    cursor: str | None = None
    count: int = 0
    newest: str | None = None
    satisfied: int = 0  # the limit that it last stopped at
    exhausted: bool = False
    overlap: int = 0  # how many posts it has read again
    is_restarted: bool = False  # its cursor expired, so it began again and runs to the limit


class _Mark:
    """How far a target has come: back into the past, and forward since the last round."""

    def __init__(self, stored: Record | None) -> None:
        stored = stored or {"round": 0, "past": {}, "news": None}
        self.round: int = stored["round"]
        self.past = _Walk(**stored["past"])
        self.news = stored["news"] and _Walk(**stored["news"])

    def stored(self) -> Record:
        news = self.news and asdict(self.news)
        return {"round": self.round, "past": asdict(self.past), "news": news}

    def owes_past(self, limit: int) -> bool:
        return not self.past.exhausted and self.past.satisfied < limit


def crawl(search: Search, targets: Sequence[Target], run: Run) -> None:
    """Finish the last round over the targets or, if it is complete, make another.

    A target's first round goes back up to its limit. Later ones fetch what is new: for an artist
    the newest up to the limit, and for a hashtag or query all of it, so that no gap is left. A
    paced query takes up to the limit, and its next round goes on from there.
    """
    marks = {target: _Mark(run.marks.get(target.key)) for target in targets}
    round = max((mark.round for mark in marks.values()), default=0)
    behind = [
        target
        for target, mark in marks.items()
        if mark.round < round or mark.owes_past(target.limit)
    ]
    if not behind:
        behind, round = list(marks), round + 1
    rejected = []
    for done, target in enumerate(behind):
        report(f"Collecting from {search.client.name}", done, len(behind))
        mark = marks[target]
        try:
            _Crawler(search, target, mark, run).catch_up(round)
        except BadQueryError as error:
            rejected.append(f"{target.query}: {error}")
            mark.past.satisfied, mark.news = target.limit, None
        mark.round = round
        run.mark(target.key, mark.stored())
    report(f"Collecting from {search.client.name}", len(behind), len(behind))
    if rejected:
        run.collected.notes += rejected[1:]
        # While other queries work, there is reason to go on following them.
        raise (RefusedError if len(rejected) == len(targets) else UnavailableError)(rejected[0])


@dataclass(slots=True)
class _Crawler:
    search: Search
    target: Target
    mark: _Mark
    run: Run

    def catch_up(self, round: int) -> None:
        mark, limit = self.mark, self.target.limit
        if mark.past.newest is None:  # nothing was found so far, so all that is there is past
            mark.past = _Walk()
        elif mark.news or (mark.round < round and not mark.owes_past(limit)):
            self._read_news()
        if mark.owes_past(limit):
            self._walk(mark.past, limit, None)

    def _read_news(self) -> None:
        mark, target = self.mark, self.target
        news = mark.news = mark.news or _Walk()
        limit = target.limit
        if not target.artist:
            limit = news.count + limit if target.paced else 2**31
        self._walk(news, limit, mark.past.newest)
        if target.paced and not news.exhausted and not news.is_restarted:
            self.run.collected.notes.append(f"{target.query} may have more, for the next round.")
        else:
            mark.past.newest, mark.news = news.newest or mark.past.newest, None

    def _walk(self, walk: _Walk, limit: int, since: str | None) -> None:
        seen, empty_pages = {walk.cursor}, 0
        while walk.count < limit and not walk.exhausted:
            wanted = limit - walk.count
            try:
                page = self.search.page(self.target.query, wanted, walk.cursor, since)
            except BadQueryError:
                # A stored place can expire: X forgets them after a week. Start from the top.
                if len(seen) > 1 or not (walk.cursor or since):
                    raise
                walk.cursor, walk.count, since, seen = None, 0, None, {None}
                limit, walk.is_restarted = self.target.limit, True
                continue
            if since and self.target.paced:  # the next round starts below this page
                wanted = len(page.records)
            self._keep(page.records[:wanted])
            walk.newest = walk.newest or page.newest
            if len(page.records) > wanted:  # a higher limit will have to read this page again
                break
            # The overlap stays within what earlier rounds have fetched.
            self._keep(page.overlap[: max(0, self.target.limit - walk.overlap)])
            walk.overlap += len(page.overlap)
            empty_pages = 0 if page.records or page.overlap else empty_pages + 1
            walk.exhausted = not page.cursor or page.cursor in seen
            walk.exhausted |= empty_pages >= _MOST_EMPTY_PAGES or walk.overlap >= self.target.limit
            walk.cursor, walk.count = page.cursor, walk.count + len(page.records)
            seen.add(page.cursor)
            self.run.mark(self.target.key, self.mark.stored())
        walk.satisfied = limit

    def _keep(self, records: list[Record]) -> None:
        options = ReadOptions(artist=self.target.artist, station=self.target.station)
        self.run.add_posts(records, self.search.dialect, self.target.query, options)
