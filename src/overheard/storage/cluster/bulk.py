"""Bulk requests: several at a time, in bounded memory, with every item checked."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Literal

import polars as pl

from overheard.errors import UnavailableError
from overheard.storage.cluster.columns import ColumnFields
from overheard.storage.cluster.connection import Connection, Json, attempts, may_pass
from overheard.storage.cluster.indexes import create_index, refresh

REQUEST_BYTES = 4_000_000
THREADS = 4
_MOST_WAITING = 16

Action = Literal["create", "update", "delete"]

# Sent twice, a create meets itself and a delete finds nothing.
_HARMLESS = {"create": 409, "update": 404, "delete": 404}

# What a caller may want to hear of: a bad document, or one that has changed since it was found.
_REFUSED = {"create": 400, "update": 409}

#: Told the position of a row that the server will never take as it is, and why.
OnRefusal = Callable[[int, str], None]


def encoded(*fields: pl.Expr | str, **named: pl.Expr) -> pl.Expr:
    """A JSON object for each row."""
    return pl.struct(
        *fields, *(value.alias(name) for name, value in named.items())
    ).struct.json_encode()


class Bulk:
    """A failure is raised by a later call, at the latest by ``drain``."""

    def __init__(self, connection: Connection, check: Callable[[], None]) -> None:
        self._connection = connection
        self._check = check
        self._pool = ThreadPoolExecutor(THREADS)
        self._waiting: deque[Future[None]] = deque()
        self._created: dict[str, Future[None]] = {}
        self._fields: dict[str, ColumnFields] = {}
        self._too_large = math.inf  # the smallest body that the server has refused for its size

    def create_index(self, index: str, definition: Json) -> None:
        """Items for the index wait until it is there."""
        self._created[index] = self._submit(
            partial(create_index, self._connection, index, definition)
        )

    def add(self, index: str, rows: pl.DataFrame, on_refusal: OnRefusal | None = None) -> None:
        """Store each row as a document, under its ``key``."""
        if "columns" in rows.columns and rows["columns"].list.len().sum():
            rows = self._fields_of(index).added_to(rows)
        filled = [column.name for column in rows if column.null_count() < rows.height]
        lines = pl.concat_str(
            pl.lit('{"create":{"_id":"'), "key", pl.lit('"}}\n'), encoded(*filled)
        )
        for start, run in _runs(rows.select(filled)):
            self._queue(index, "create", run, lines, on_refusal, start)

    def refresh(self, index: str) -> None:
        """Have the index write its segments once all that is queued has been stored."""
        self._submit(partial(self._refresh_after, list(self._waiting), index))

    def retire(self, index: str, found: pl.DataFrame, write: int, on_refusal: OnRefusal) -> None:
        """Mark documents, if each is still at the ``_seq_no`` at which it was ``found``."""
        target = encoded(
            _id=pl.col("key").cast(pl.String),
            if_seq_no=pl.col("_seq_no"),
            if_primary_term=pl.col("_primary_term"),
        )
        change = pl.lit(f'}}\n{{"doc":{{"retired":{write}}}}}')
        lines = pl.concat_str(pl.lit('{"update":'), target, change)
        self._queue(index, "update", found, lines, on_refusal)

    def delete(self, index: str, found: pl.DataFrame) -> None:
        lines = pl.concat_str(pl.lit('{"delete":{"_id":"'), "key", pl.lit('"}}'))
        self._queue(index, "delete", found, lines)

    def drain(self) -> None:
        """Wait until everything is stored."""
        while self._waiting:
            self._waiting.popleft().result()

    def close(self) -> None:
        """Drop what has not been sent, and see out what has."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        wait([work for work in self._waiting if not work.cancelled()])

    def _fields_of(self, index: str) -> ColumnFields:
        if index not in self._fields:
            if index in self._created:
                self._created[index].result()
            self._fields[index] = ColumnFields(self._connection, index)
        return self._fields[index]

    def _queue(
        self,
        index: str,
        action: Action,
        rows: pl.DataFrame,
        lines: pl.Expr,
        on_refusal: OnRefusal | None = None,
        start: int = 0,
    ) -> None:
        def send() -> None:
            items = rows.select(item=lines).with_row_index("row", start)
            if index in self._created:
                self._created[index].result()
            self._send(index, action, items, on_refusal)

        self._submit(send)

    def _refresh_after(self, earlier: list[Future[None]], index: str) -> None:
        wait(earlier)
        refresh(self._connection, [index])

    def _submit(self, work: Callable[[], None]) -> Future[None]:
        while self._waiting and (len(self._waiting) >= _MOST_WAITING or self._waiting[0].done()):
            self._waiting.popleft().result()
        self._waiting.append(self._pool.submit(work))
        return self._waiting[-1]

    def _send(
        self, index: str, action: Action, items: pl.DataFrame, on_refusal: OnRefusal | None
    ) -> None:
        for _ in attempts():
            self._check()
            body = (items["item"].str.join("\n") + "\n").cast(pl.Binary).item()
            reply = self._post(index, body, is_divisible=items.height > 1)
            if reply is None:
                for half in items.iter_slices(-(-items.height // 2)):
                    self._send(index, action, half, on_refusal)
                return
            again: list[int] = []
            for position, item in enumerate(reply["items"] if reply["errors"] else ()):
                (outcome,) = item.values()
                status, error = outcome["status"], outcome.get("error")
                if status < 300:
                    continue
                if may_pass(status, error):
                    again.append(position)
                    failure: UnavailableError = self._connection.explain(status, error)
                elif on_refusal and status == _REFUSED[action]:
                    on_refusal(items["row"][position], self._connection.reason(error))
                elif status != _HARMLESS[action]:
                    raise self._connection.explain(status, error)
            if not again:
                return
            items = items[again]
        raise failure

    def _post(self, index: str, body: bytes, is_divisible: bool) -> Json | None:
        """None if the body must be split: proxies and Amazon set limits that they do not tell."""
        if is_divisible and len(body) > self._too_large * 3 / 4:
            return None
        reply = self._connection.send(
            "POST",
            f"{index}/_bulk",
            body,
            expect=[413] * is_divisible,
            filter_path="errors,items.*.status,items.*.error",
        )
        if reply.status == 413:
            self._too_large = min(self._too_large, len(body))
            return None
        return self._connection.parse(reply)


def _runs(rows: pl.DataFrame) -> list[tuple[int, pl.DataFrame]]:
    """Slices of about ``REQUEST_BYTES``, each with the position of its first row."""
    texts = (pl.col(pl.String).str.len_bytes().cast(pl.Int64).fill_null(0),)
    nested = rows.select(pl.selectors.nested()).estimated_size() / max(rows.height, 1)
    size = pl.sum_horizontal(*texts) + 20 * rows.width + int(nested)
    numbers = rows.select(size.cum_sum() // REQUEST_BYTES).to_series()
    starts = numbers.is_first_distinct().arg_true().to_list()
    return [(a, rows[a:b]) for a, b in zip(starts, [*starts[1:], rows.height], strict=False)]
