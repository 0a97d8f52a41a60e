"""The methods that join posts to what was on air."""

from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from overheard.collection.base import BaseCollection, Time, read_time

if TYPE_CHECKING:
    from overheard.reports.station_day import StationDay
    from overheard.reports.station_report import StationReport


class OnAirMethods(BaseCollection):
    def plays(
        self,
        *,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
    ) -> pl.DataFrame:
        """What was on air, with the number of ``posts`` about each play.

        Args:
            station: Only this station's; ``-`` means the plays that name none.
            since: Only the plays from this time on.
            until: Only the plays before this time.
            tz: The zone of a time that has no offset.

        >>> collection.plays(station="Harbour Classical")["title"][0]
        'Suite bergamasque: III. Clair de lune'
        """
        from overheard.reports.plays import list_plays

        with self.view("links") as snapshot:
            return list_plays(snapshot, station, read_time(since, tz), read_time(until, tz))

    def links(
        self,
        *,
        method: str = "default",
        play: str | None = None,
        station: str | None = None,
        window: float | None = None,
        threshold: float | None = None,
    ) -> pl.DataFrame:
        """The plays that each post is about, with a ``score``, ``because`` and ``opinion``.

        Args:
            method: ``default``, or ``thesis`` for Porcaro 2018.
            play: Only the play with this id.
            station: Only this station's plays.
            window: The minutes that a post may come after a play's end (45); thesis: start (15).
            threshold: The lowest probability (0.5); thesis: the share of words needed (0.5).

        >>> collection.links(play="p001")["post_id"].to_list()
        ['onair-001', 'onair-002']
        """
        from overheard.indexer.annotations.links import judged_links
        from overheard.reports.stations import is_on_station

        with self.view("links") as snapshot:
            wanted = is_on_station(snapshot, station)
            links = judged_links(snapshot, method, play=play, window=window, threshold=threshold)
            return links.filter(wanted).drop("sureness")

    def unlinked(
        self,
        *,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
    ) -> pl.DataFrame:
        """The posts that are about no play, in order of time.

        Args:
            station: Only the posts to this station, or to none.
            since: Only the posts from this time on.
            until: Only the posts before this time.
            tz: The zone of a time that has no offset.

        >>> "onair-006" in collection.unlinked(station="Harbour Classical")["post_id"]
        True
        """
        from overheard.reports.unlinked import unlinked_posts

        with self.view("links") as snapshot:
            return unlinked_posts(snapshot, station, read_time(since, tz), read_time(until, tz))

    def requests(
        self,
        *,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        threshold: float | None = None,
    ) -> pl.DataFrame:
        """What listeners asked to hear: a row for each post and each ``artist`` or ``work``.

        ``people`` counts those who asked for the same in the period, and ``played_at`` is the
        start of the first play of it in the 24 hours after the post.

        Args:
            station: Only the posts to this station, or to none.
            since: Only the posts from this time on.
            until: Only the posts before this time.
            tz: The zone of a time that has no offset.
            threshold: The lowest probability of being a request (0.5).

        >>> collection.requests().filter(post_id="onair-006")["artist", "played_at"].row(0)
        ('Jean Sibelius', None)
        """
        from overheard.indexer.annotations.requests import collection_requests
        from overheard.reports.stations import check_station

        with self.view("reading") as snapshot:
            check_station(snapshot, station)
            period = read_time(since, tz), read_time(until, tz)
            return collection_requests(snapshot, station, *period, threshold)

    def report(
        self,
        *,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
    ) -> "StationReport":
        """What a station's listeners loved, hated and asked for in a period.

        Args:
            station: By default, the one with the most plays.
            since: By default, seven days before ``until``.
            until: The first moment after the period; by default, the end of the log's last day.
            tz: The zone of a time that has no offset; by default, the station's own.

        >>> week = collection.report(station="Tideway FM", since="2024-03-25", until="2024-04-01")
        >>> week.table("tracks")["plays"].sum()
        6
        """
        from overheard.reports.station_report import station_report

        with self.view("links") as snapshot:
            return station_report(snapshot, station, since, until, tz)

    def station_warnings(self) -> list[str]:
        """A sentence for each station whose posts cannot be linked, since no log has its name.

        >>> _ = collection.ingest([{"text": "lovely", "station": "Night FM"}])
        >>> collection.station_warnings()
        ["No log is for the station 'Night FM', so its 1 post cannot be linked. ..."]
        """
        from overheard.reports.stations import station_warnings

        return self._ask(station_warnings)

    def days(self) -> pl.DataFrame:
        """Each ``station`` and ``day`` that has ``plays``, by the station's own clock.

        >>> collection.days().row(0)
        ('Harbour Classical', datetime.date(2024, 3, 29), 7)
        """
        from overheard.reports.station_day import days

        return self._ask(days)

    def station_day(self, station: str | None = None, day: date | None = None) -> "StationDay":
        """A day's tracks, each with the posts about it.

        Args:
            station: By default, the first with plays on the day.
            day: By the station's own clock; by default, the latest with plays.

        >>> first = collection.station_day("Harbour Classical").tracks[0]
        >>> first.id, len(first.reactions)
        ('p001', 2)
        """
        from overheard.reports.station_day import station_day

        with self.view("links") as snapshot:
            return station_day(snapshot, station, day)
