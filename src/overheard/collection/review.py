"""The methods by which users check the models, teach them, and correct their counts."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

import polars as pl

from overheard.collection.base import BaseCollection, Time, row_count
from overheard.errors import InputError
from overheard.indexer.slices import Where
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.update import updating
from overheard.progress import report
from overheard.review.storing import Stored, add_answers, undo_answers
from overheard.storage.interface import PostFilter

if TYPE_CHECKING:
    from overheard.review.status import Status
    from overheard.sources import Source

_SECONDS_BETWEEN_SAVES = 2


class Slice(TypedDict, total=False):
    """Which posts are meant."""

    artist: str | None
    station: str | None
    since: Time | None
    until: Time | None
    tz: str | None
    where: Where | None


class Asked(NamedTuple):
    """What a language model made of its questions."""

    number: int | None  # to undo its answers by
    stored: int
    dropped: int  # replies that were none of the allowed answers


class ReviewMethods(BaseCollection):
    def review(
        self,
        what: str,
        n: int = 100,
        *,
        sample: str = "doubtful",
        seed: int = 0,
        **posts: Unpack[Slice],
    ) -> pl.DataFrame:
        """Rows to judge, each with a ``question``, the model's ``guess`` and an empty ``answer``.

        Args:
            what: ``artists``, ``works``, ``opinions``, ``links`` or ``requests``.
            n: How many. Rows that have been answered are passed over.
            sample: ``doubtful``, which teaches most, or ``random``, which also corrects counts.
            seed: Another gives other rows.
            posts: Any of ``artist``, ``station``, ``since``, ``until``, ``tz`` and ``where``.

        >>> collection.review("opinions", 1, artist="Miles Davis")["question"].item()
        'What does it think of Miles Davis?'
        """
        from overheard.review.sheets import draw

        with self._reviewing(what, **posts) as asked:
            return draw(*asked, row_count(n), sample, seed, None)

    def answer_review(
        self, what: str, answers: "Source", *, encoding: str | None = None, skip_bad: bool = False
    ) -> Stored:
        """Store a person's answers. One bad row stores none, and an empty answer is passed over.

        Args:
            what: As for ``review``.
            answers: Its rows, with ``answer`` filled in.
            encoding: That of a file, if it is not UTF-8, UTF-16 or Windows-1252.
            skip_bad: Store the other rows, and say which were bad.

        >>> rows = collection.review("opinions", 3).with_columns(answer=pl.lit("neutral"))
        >>> collection.answer_review("opinions", rows)
        Stored(number=1, stored=3, repeated=0, gone=0, bad_rows=())
        """
        from overheard.review.questions import checked
        from overheard.review.sheets import read_answers
        from overheard.sources import ReadOptions

        options = ReadOptions(encoding=encoding, skip_bad=skip_bad)
        read = self._ask(read_answers, checked(what), answers, options)
        with updating(self._backend) as update:
            return add_answers(update, read.rows)._replace(bad_rows=read.bad_rows)

    def ask_model(
        self,
        what: str,
        url: str,
        model: str,
        n: int = 100,
        *,
        sample: str = "doubtful",
        seed: int = 0,
        announce: Callable[[int, str], None] = lambda posts, host: None,
        **posts: Unpack[Slice],
    ) -> Asked:
        """Have a language model answer ``review``, with the same ``what``, ``sample`` and ``seed``.

        Args:
            url: An OpenAI-compatible API. Its key, if any, is in ``OVERHEARD_LLM_KEY``.
            model: The model's name there, under which its answers are stored.
            n: Go on until it has given this many answers, counting those of earlier calls.
            announce: Is told how many posts will go to which host, before any does.
            posts: As for ``review``.

        >>> collection.ask_model("opinions", "http://localhost:11434", "qwen3")  # doctest: +SKIP
        """
        from overheard.reports.masking import without_contacts
        from overheard.review.asking import language_model
        from overheard.review.sheets import answered_by, draw

        if not model.strip():
            raise InputError("Name the language model, as its server does: --model NAME")
        with self._reviewing(what, **posts) as (snapshot, what, where):
            rows = draw(snapshot, what, where, row_count(n), sample, seed, model)
        rows = rows.with_columns(map(without_contacts, rows["text", "context"]))
        done, unsaved, saved_at = Asked(None, 0, 0), dict[str, str](), time.monotonic()

        def save() -> Asked:
            with updating(self._backend) as update:
                saved = add_answers(update, answered_by(model, unsaved), done.number)
            unsaved.clear()
            return Asked(saved.number, done.stored + saved.stored, done.dropped)

        with language_model(url, model) as asked:
            announce(rows.height, asked.host)
            try:
                for count, row in enumerate(rows.iter_rows(named=True)):
                    report(f"Asking {model}", count, rows.height)
                    if answer := asked.answer(what, row):
                        unsaved[row["key"]] = answer
                    else:
                        done = done._replace(dropped=done.dropped + 1)
                    if time.monotonic() > saved_at + _SECONDS_BETWEEN_SAVES:
                        done, saved_at = save(), time.monotonic()
            finally:
                done = save()
        return done

    def review_status(self, what: str, **posts: Unpack[Slice]) -> "Status":
        """Precision and corrected counts as ``rows``, and a paragraph on the ``method``.

        ``what`` and ``posts`` are as for ``review``.

        >>> collection.review_status("opinions").rows["value", "estimate", "needed"].row(0)
        ('negative', None, 30)
        """
        from overheard.review.status import status

        with self._reviewing(what, **posts) as asked:
            return status(*asked)

    def reviews(self, what: str) -> pl.DataFrame:
        """Every answer on ``what``, oldest first. The ``model`` of a person's is null.

        >>> collection.reviews("opinions").columns
        ['number', 'source', 'post_id', 'subject', 'guess', 'answer', 'model', 'sample']
        """
        from overheard.review.questions import checked

        with self.view() as snapshot:
            rows = snapshot.table("reviews").filter(what=checked(what)).drop("what")
        return rows.with_columns(pl.col("sample").str.extract(r"^(\w+)"))

    def undo_review(self, what: str, number: int | None = None) -> int:
        """Take back the answers on ``what`` with this ``number``, or the last, and count them.

        >>> _ = collection.answer_review("requests", [{"post_id": "demo-001", "answer": "no"}])
        >>> collection.undo_review("requests")
        1
        """
        from overheard.review.questions import checked

        self._require()
        with updating(self._backend) as update:
            return undo_answers(update, checked(what), number).height

    @contextmanager
    def _reviewing(
        self,
        what: str,
        artist: str | None = None,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
    ) -> Iterator[tuple[Snapshot, str, PostFilter]]:
        from overheard.reports.stations import check_station
        from overheard.review.questions import COLUMNS, checked

        # One artist's page does not wait for the whole collection.
        stored = [] if artist and what == "opinions" else [COLUMNS[checked(what)]]
        with self._slice(where, artist, since, until, tz, annotations=stored) as (snapshot, posts):
            check_station(snapshot, station)
            yield snapshot, checked(what), replace(posts, station=station)
