"""The method that keeps a collection up with folders, pipes and indexes as they grow."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

from overheard.collection.base import Location
from overheard.collection.writes import WriteMethods
from overheard.errors import InputError, OverheardError, UnavailableError
from overheard.indexer.ingest import Tally

if TYPE_CHECKING:
    from overheard.sources.following import Ready


class FollowingMethods(WriteMethods):
    def follow(
        self,
        posts: Location | Iterable[Location] = (),
        *,
        plays: Location | Iterable[Location] = (),
        interval: float = 2,
        **options: Any,
    ) -> Iterator[list[Tally] | OverheardError]:
        """Ingest what arrives, and yield each commit's tallies, or an error that does not end it.

        A bad row is skipped and a bad file waits until it changes. The iterator ends when every
        source is a pipe that has closed.

        Args:
            posts: Folders, files, named pipes, URLs of indexes, or ``-`` for standard input.
            plays: Folders, files or pipes of play logs.
            interval: Seconds between looks.
            options: Those of ``ingest`` that say how to read, such as ``station`` and ``tz``.

        >>> pl.DataFrame({"text": ["Can - Spoon"]}).write_csv("inbox.csv")
        >>> [tally] = next(collection.follow("inbox.csv", interval=0.1))
        >>> tally.new
        1
        """
        from overheard.indexer.index_feed import IndexFeed
        from overheard.sources import ReadOptions, each_source, read_options
        from overheard.sources.following import follower
        from overheard.sources.io.files import is_url

        if not 0 < interval <= 86_400:
            raise InputError(
                f"The interval is {interval:g} seconds. Give more than 0, up to a day."
            )
        options["skip_bad"] = True
        given = [("plays", each) for each in each_source(plays)]
        given += [("posts", each) for each in each_source(posts)]
        if not given or not all(isinstance(each, str | os.PathLike) for _, each in given):
            raise InputError("Give a folder, a file or a pipe to follow, or the URL of an index.")
        names = options.keys() & {field.name for field in fields(ReadOptions)}
        reading = read_options(**{name: options[name] for name in names})
        open_feed = partial(
            IndexFeed, self._backend, self.bookmark, reading, bool(options.get("replace"))
        )
        with ExitStack() as stack:
            followed = [
                (kind, stack.enter_context(closing(open_feed(each))))
                if kind == "posts" and is_url(each)
                else (kind, follower(each))
                for kind, each in given
            ]
            yield from self._keep_up(followed, interval, options)

    def _keep_up(
        self, followed: list[tuple[str, Any]], interval: float, options: dict[str, Any]
    ) -> Iterator[list[Tally] | OverheardError]:
        from overheard.sources.following import Folder, Pipe

        while followed:
            for kind, source in followed:
                for outcome in self._committed(kind, source.ready(), interval, options):
                    # Only a file can be mended and read again.
                    if isinstance(outcome, InputError) and not isinstance(source, Folder):
                        raise outcome
                    yield outcome
            followed = [(kind, source) for kind, source in followed if not source.has_ended]
            try:
                yield from self._erase_expired()
                if followed and not any(source.is_behind for _, source in followed):
                    time.sleep(interval)
            except KeyboardInterrupt:
                for kind, source in followed:
                    if isinstance(source, Pipe) and (ready := source.ready()):
                        yield self._take(kind, ready, options)
                raise

    def _erase_expired(self) -> Iterator[OverheardError]:
        """Posts expire even when none arrive. Any read erases them."""
        try:
            if self.exists():
                self.revision()
        except UnavailableError as error:
            yield error

    def _take(self, kind: str, ready: "Ready", options: dict[str, Any]) -> list[Tally]:
        posts, plays = ([], ready) if kind == "plays" else (ready, [])
        return self.ingest(posts, plays=plays, **options)

    def _committed(
        self, kind: str, ready: "Ready", interval: float, options: dict[str, Any]
    ) -> Iterator[list[Tally] | OverheardError]:
        """Store all in one commit, or else by halves until a refused file is alone.

        A collection that is busy or down is waited for.
        """
        while ready:
            try:
                tallies = self._take(kind, ready, options)
            except UnavailableError as error:
                yield error
                time.sleep(interval)
                continue
            except InputError as error:
                if len(ready) == 1:
                    yield error
                else:
                    for half in (ready[: len(ready) // 2], ready[len(ready) // 2 :]):
                        yield from self._committed(kind, half, interval, options)
            else:
                yield tallies
            return
