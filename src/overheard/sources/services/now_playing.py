"""Plays from a station's now-playing URL.

AzuraCast, Spinitron and KEXP give their last plays with ids and times, so a song that is polled
twice is the same play. Icecast gives only the present title, and a play starts when that changes.
"""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import polars as pl

from overheard.errors import InputError
from overheard.records import Batch
from overheard.sources.fields import read_options
from overheard.sources.plays import read_plays
from overheard.sources.services.http import Client, RefusedError, secret
from overheard.sources.services.run import Run

#: A title that comes back within this many seconds of its start, as after a jingle, is still on.
_REPEAT = 15 * 60
#: When polling resumes, the last title is taken to be the same play for this long.
_LONGEST_PLAY = 90 * 60
_KEYS = {"access-token", "access_token", "api_key", "apikey", "key", "token", "password"}


class NowPlaying:
    """Polls one URL. Which service it is shows in the reply."""

    def __init__(self, url: str, station: str | None, mount: str | None, tz: str | None) -> None:
        address, _, query = url.partition("#")[0].partition("?")
        self._params = dict(parse_qsl(query))
        if not _KEYS.isdisjoint(map(str.lower, self._params)):
            raise InputError("Leave the key out of the URL. For Spinitron, set SPINITRON_API_KEY.")
        try:
            self.client = Client("now-playing", address.rstrip("/"))
        except InputError:
            raise InputError(
                "The URL must look like https://host/path, with no password."
            ) from None
        self.client.repair = _with_quoted_titles
        self._path = "/" * address.endswith("/")
        key = secret("SPINITRON_API_KEY") if address.rstrip("/").endswith("/api/spins") else None
        self._token = key and self.client.guard(key)
        self._options = read_options(station=station, tz=tz, skip_bad=True)
        self._mount = mount and "/" + mount.lstrip("/")
        self._mark = f"{address.split(self.client.host)[-1]} {self._mount} {station}"
        self._last_rows = pl.DataFrame()
        self._is_watching = False

    def poll(self, run: Run) -> None:
        """Add the plays that are new or changed since the last poll."""
        reply = self.client.call(self._path, self._params, token=self._token)
        if reply.status != 200 or not isinstance(reply.body, dict | list):
            is_denied = reply.status in (401, 403)
            remedy = "Spinitron needs SPINITRON_API_KEY." if is_denied else "Check the URL."
            raise self.client.refusal(reply, remedy)
        if "icestats" in reply.fields:
            self._poll_icecast(reply.fields["icestats"], run)
            return
        for batch in self._batches(reply.body if isinstance(reply.body, list) else [reply.body]):
            if not batch.rows.equals(self._last_rows):
                run.add_plays(batch)
                self._last_rows = batch.rows

    def _batches(self, records: list[Any]) -> list[Batch]:
        try:
            batches = list(read_plays(records, self._options)) if records else []
        except InputError:
            raise RefusedError(
                f"{self.client.host} sent no plays in a known form. Give the URL of Icecast's "
                "status-json.xsl, AzuraCast's /api/nowplaying/STATION, Spinitron's /api/spins or "
                "KEXP's /v2/plays/."
            ) from None
        return [
            replace(batch, rows=self._own(batch.rows), origin="now-playing") for batch in batches
        ]

    def _own(self, plays: pl.DataFrame) -> pl.DataFrame:
        """AzuraCast names its stations itself, and while one is off air gives a play numbered 0."""
        plays = plays.filter(pl.col("id").ne_missing("0"))
        if self._options.station is None:
            return plays
        if plays["station"].n_unique() > 1:
            raise InputError(
                "The URL is for several stations. Leave out --station, or name one in it."
            )
        return plays.with_columns(station=pl.lit(self._options.station))

    def _poll_icecast(self, status: dict[str, Any], run: Run) -> None:
        now, mark = time.time(), run.marks.get(self._mark, {})
        playing = _by_mount(status.get("source") or [])
        # Streams of one programme change title a moment apart, so the first choice is kept.
        mount = self._mount or mark.get("mount") or _only_mount(playing)
        if mount and playing and mount not in playing:
            run.collected.notes.append(f"{mount} has no title. These have: {', '.join(playing)}.")
        if mount not in playing:
            return
        song, recent = playing[mount], mark.get("recent", [])
        is_unchanged = bool(recent) and recent[-1][0] == song
        is_unchanged = is_unchanged and (self._is_watching or now - recent[-1][1] < _LONGEST_PLAY)
        recent = [each for each in recent if now - each[1] < _REPEAT]
        self._is_watching = True
        if is_unchanged or any(earlier == song for earlier, _ in recent):
            return
        artist, title = song.split(" - ", 1) if " - " in song else (None, song)
        start = datetime.fromtimestamp(int(now), UTC).isoformat()
        for batch in self._batches([{"start": start, "artist": artist, "title": title}]):
            run.add_plays(batch)
        run.mark(self._mark, {"mount": mount, "recent": [*recent, [song, now]]})


def _with_quoted_titles(reply: bytes) -> bytes:
    """Icecast 2.4 leaves a text bare if it looks like a number: 1979, 3.10 or a lone dash."""
    if b'"icestats"' not in reply[:100]:
        return reply
    return re.sub(rb'([{,]\s*"\w+":)(?!\s*null\b)([^"{\[,}\n]+)(?=[,}])', rb'\1"\2"', reply)


def _by_mount(sources: Any) -> dict[str, str]:
    """Each stream's "Artist - Title". One stream is an object, and several are a list."""
    playing = {}
    for source in [sources] if isinstance(sources, dict) else sources:
        # Ogg streams give the artist apart.
        parts = (str(source.get(name) or "").strip(" -") for name in ("artist", "title"))
        if song := " - ".join(filter(None, parts)):
            playing[urlsplit(source.get("listenurl", "")).path or "/"] = song
    return playing


def _only_mount(playing: dict[str, str]) -> str | None:
    if len(set(playing.values())) > 1:
        raise InputError(f"The server has several streams. Give --mount: {', '.join(playing)}.")
    return min(playing, default=None)
