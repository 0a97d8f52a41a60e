"""Read someone else's indexes, and later only what they have gained, with searches alone.

Each shard numbers its writes (``_seq_no``), so that neither a time field nor the order in which
documents arrive matters. A write can become visible after one with a higher number, so the latest
documents read are also counted, and read again if the server's count differs at the next look.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from overheard.errors import UnavailableError
from overheard.storage.cluster.connection import Connection, Json, MissingIndexError
from overheard.storage.cluster.queries import all_of, any_of, either, within

_SETTINGS = ("uuid", "number_of_shards", "max_result_window", "disable_sequence_numbers")

PAGE_HITS = 5_000
_FIRST_PAGE = 500
_PAGE_BYTES = 16_000_000

#: More writes than a shard has under way at one time.
_UNSETTLED = 20_000

#: Keeps a query under 1,024 clauses.
_INDEXES_AT_ONCE = 200


class Mark(NamedTuple):
    """A shard has been read up to ``seen``. Above ``settled``, so many numbers had this sum."""

    settled: int = -1
    seen: int = -1
    documents: int = 0
    total: int = 0


@dataclass(frozen=True, order=True)
class Shard:
    index: str
    number: int
    uuid: str  # an index that is made again under its name numbers its writes afresh

    @property
    def key(self) -> str:
        return f"{self.uuid}/{self.number}"


class Gain(NamedTuple):
    """A shard's writes to be read, ``after`` one number and up to the ``last``."""

    shard: Shard
    after: int
    last: int
    settled: int  # what its mark will say


class Tail:
    """The indexes behind an address's name, which may be an alias, a data stream or a pattern."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._target = quote(connection.address.name, safe="*,")
        self._window = PAGE_HITS

    def shards(self) -> list[Shard]:
        path = f"{self._target}/_settings/" + ",".join(f"index.{name}" for name in _SETTINGS)
        try:
            found = self._connection.ask(
                "GET", path, expand_wildcards="open", include_defaults="true"
            )
        except MissingIndexError:
            found = {}
        if not found:
            raise UnavailableError(f"There is no index {self._connection.address}. Check the name.")
        settings = {
            index: of.get("defaults", {}).get("index", {}) | of["settings"]["index"]
            for index, of in sorted(found.items())
        }
        if any(
            str(of.get("disable_sequence_numbers")).lower() == "true" for of in settings.values()
        ):
            raise self._unnumbered()
        windows = (int(of.get("max_result_window", PAGE_HITS)) for of in settings.values())
        self._window = min(PAGE_HITS, *windows)
        return [
            Shard(index, number, of["uuid"])
            for index, of in settings.items()
            for number in range(int(of["number_of_shards"]))
        ]

    def gains(self, marks: Mapping[Shard, Mark]) -> list[Gain]:
        """What is still to be read. One request asks the same shard of many indexes."""
        gains: list[Gain] = []
        for number in {shard.number for shard in marks}:
            alike = [(shard, mark) for shard, mark in marks.items() if shard.number == number]
            for start in range(0, len(alike), _INDEXES_AT_ONCE):
                gains += self._gains(number, dict(alike[start : start + _INDEXES_AT_ONCE]))
        return sorted(gains)

    def pages(self, gain: Gain) -> Iterator[tuple[list[Json], Mark, int]]:
        """Hits in the order of their writes, the mark after them, and their size in bytes."""
        after, size, recent = gain.after, min(_FIRST_PAGE, self._window), list[int]()
        while True:
            body = {"query": _between(gain.shard, after, gain.last), "size": size}
            reply, length = self._search({**body, "sort": ["_seq_no"]}, gain.shard.number)
            hits = reply["hits"]["hits"]
            numbers = [hit["sort"][0] for hit in hits]
            recent += [number for number in numbers if number > gain.settled]
            after = max(numbers, default=after)  # a replica that lags may stop short of the last
            yield hits, Mark(min(gain.settled, after), after, len(recent), sum(recent)), length
            if len(hits) < size or after >= gain.last:
                return
            size = max(1, min(self._window, _PAGE_BYTES * size // length))

    def oldest(self) -> list[Json]:
        """Some hits that stay much the same from one look to the next."""
        body = {"size": min(_FIRST_PAGE, self._window), "sort": ["_seq_no"]}
        hits: list[Json] = self._search(body)[0]["hits"]["hits"]
        return hits

    def _gains(self, number: int, marks: Mapping[Shard, Mark]) -> Iterator[Gain]:
        stats = {"numbers": {"stats": {"field": "_seq_no"}}}
        read = {each.index: _between(each, mark.settled, mark.seen) for each, mark in marks.items()}
        body = {
            "size": 0,
            "query": either(*(_between(each, mark.settled) for each, mark in marks.items())),
            "aggs": {
                "read": {"filters": {"filters": read}, "aggs": stats},
                "all": {"terms": {"field": "_index", "size": len(marks)}, "aggs": stats},
            },
        }
        found = self._search(body, number)[0].get("aggregations")
        if not found:  # an alias's routing leaves this shard out
            return
        latest = {each["key"]: int(each["numbers"]["max"]) for each in found["all"]["buckets"]}
        for shard, mark in marks.items():
            now, last = (
                found["read"]["buckets"][shard.index]["numbers"],
                latest.get(shard.index, -1),
            )
            after = mark.seen
            if (now["count"], now["sum"] or 0) != (mark.documents, mark.total):
                after = mark.settled
            if last > mark.seen:
                yield Gain(shard, after, last, max(mark.seen, last - _UNSETTLED))
            elif after < mark.seen:
                yield Gain(shard, after, mark.seen, mark.settled)

    def _search(self, body: Json, shard: int | None = None) -> tuple[Json, int]:
        # Through the name that was given, for the sake of an alias's filter and the user's role.
        preference: Json = {} if shard is None else {"preference": f"_shards:{shard}"}
        try:
            reply = self._connection.send(
                "POST",
                f"{self._target}/_search",
                {**body, "track_total_hits": False},
                allow_partial_search_results="false",
                **preference,
            )
        except UnavailableError as error:
            if "answered 400" in str(error) and "_seq_no" in str(error):
                raise self._unnumbered() from None
            raise
        return self._connection.parse(reply), len(reply.body)

    def _unnumbered(self) -> UnavailableError:
        return UnavailableError(
            f"{self._connection.address} keeps no sequence numbers (_seq_no), by which Overheard "
            "tells what is new; time-series indexes drop them from Elasticsearch 9.4. Reindex it "
            "with index.disable_sequence_numbers set to false, or save its posts with elasticdump "
            "and ingest the file."
        )


def _between(shard: Shard, after: int, last: int | None = None) -> Json:
    until = None if last is None else last + 1
    return all_of(any_of("_index", [shard.index]), within("_seq_no", after + 1, until))
