"""The records of an embedded collection, in one SQLite file."""

import io
import json
import sqlite3
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any

import polars as pl
import polars.selectors as cs

from overheard.errors import UnavailableError
from overheard.records import IDENTITY, NAMES, PLAY, STORED_POST, TIME
from overheard.storage.fields import FACETS, KEYED_POST, having, stored_as
from overheard.storage.interface import (
    EVERY_POST,
    RECORD_TABLES,
    TABLES,
    Hit,
    PostFilter,
    in_batches,
)

_ROWS_AT_ONCE = 2_000
_MOST_TO_SCAN_FOR = 50
_SEPARATOR = "\x1f"  # between the names in a list; readers keep control characters out of names


def _columns(schema: pl.Schema) -> list[str]:
    kinds = {TIME: "INTEGER", pl.Int64(): "INTEGER", pl.Float64(): "REAL"}
    return [f"{name} {kinds.get(dtype, 'TEXT')}" for name, dtype in schema.items()]


_SCHEMA = (
    "TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value TEXT)",
    "TABLE IF NOT EXISTS posts (key INTEGER PRIMARY KEY, source TEXT, id TEXT, "
    "UNIQUE (id, source))",
    "TABLE IF NOT EXISTS memberships (artist TEXT, key INTEGER, PRIMARY KEY (artist, key)) "
    "WITHOUT ROWID",
    f"TABLE IF NOT EXISTS plays ({', '.join(_columns(PLAY))})",
    "TABLE IF NOT EXISTS tables (name TEXT PRIMARY KEY, parquet BLOB)",
)
_INDEXES = (
    "INDEX IF NOT EXISTS unnamed_posts ON posts (key) WHERE named IS NULL",
    "INDEX IF NOT EXISTS reposts ON posts (repost_of) WHERE repost_of IS NOT NULL",
    "INDEX IF NOT EXISTS replies ON posts (parent) WHERE parent IS NOT NULL",
    "INDEX IF NOT EXISTS stale_queue ON posts (changed)",
    "UNIQUE INDEX IF NOT EXISTS play_identities ON plays (id, ifnull(station, ''))",
    "INDEX IF NOT EXISTS plays_by_time ON plays (start)",
)


def microseconds(time: datetime) -> int:
    """How times are stored and indexed."""
    return (time - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


#: The tables that a process has last read or written, each with the mark of that version.
Parsed = dict[str, tuple[str | None, pl.DataFrame]]


class SqliteStore:
    """The records as one open transaction sees them."""

    def __init__(self, database: sqlite3.Connection, parsed: Parsed | None = None) -> None:
        self._database = database
        self._parsed = {} if parsed is None else parsed
        self._tables: dict[str, pl.DataFrame] = {}

    def meta(self, name: str) -> str | None:
        row = self._database.execute("SELECT value FROM meta WHERE name = ?", [name]).fetchone()
        return None if row is None else str(row[0])

    def has_meta(self) -> bool:
        columns = self._database.execute("SELECT name FROM pragma_table_info('meta')")
        return {name for (name,) in columns} >= {"name", "value"}

    def put_meta(self, name: str, value: str) -> None:
        self._database.execute("REPLACE INTO meta VALUES (?, ?)", [name, value])

    def complete_schema(self) -> None:
        """Make whatever is missing, in a new collection or one of an earlier format."""
        run = self._database.execute
        for statement in _SCHEMA:
            run(f"CREATE {statement}")
        present = {name for (name,) in run("SELECT name FROM pragma_table_info('posts')")}
        for name, column in zip(STORED_POST, _columns(STORED_POST), strict=True):
            if name not in present:
                run(f"ALTER TABLE posts ADD COLUMN {column}")
        for statement in _INDEXES:
            run(f"CREATE {statement}")

    def drop_posts_and_derived_tables(self) -> None:
        run, kept = self._database.execute, json.dumps(list(RECORD_TABLES))
        run("DROP TABLE posts")
        run("DROP TABLE memberships")
        run(f"DELETE FROM tables WHERE name NOT IN {_LIST}", [kept])
        run(
            f"DELETE FROM meta WHERE name LIKE 'table %' AND substr(name, 7) NOT IN {_LIST}", [kept]
        )
        self._tables.clear()
        self.complete_schema()

    def pack_tables(self, schemas: Mapping[str, pl.Schema]) -> None:
        """Move tables that format 1 kept row by row to where ``table`` reads them."""
        for name, schema in schemas.items():
            rows = self._database.execute(f"SELECT * FROM {name} ORDER BY rowid").fetchall()
            self._database.execute(f"DROP TABLE {name}")
            self.put_table(name, _frame(rows, schema))

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            mark, last = self.meta(f"table {name}"), self._parsed.get(name)
            if not (mark and last and last[0] == mark):
                last = self._parsed[name] = mark, self._read_table(name)
            self._tables[name] = last[1]
        return self._tables[name]

    def _read_table(self, name: str) -> pl.DataFrame:
        row = self._database.execute("SELECT parquet FROM tables WHERE name = ?", [name]).fetchone()
        try:
            return pl.read_parquet(row[0]) if row else TABLES[name].to_frame()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise UnavailableError(
                f"The collection's table of {name} is damaged. Restore it from a backup."
            ) from error

    def put_table(self, name: str, rows: pl.DataFrame) -> None:
        rows.write_parquet(file := io.BytesIO(), compression="lz4", statistics=False)
        self._database.execute("REPLACE INTO tables VALUES (?, ?)", [name, file.getbuffer()])
        self.put_meta(f"table {name}", mark := uuid.uuid4().hex)
        self._tables[name] = rows = rows.rechunk()
        self._parsed[name] = mark, rows

    def posts(
        self, where: PostFilter = EVERY_POST, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """Only a reader or a writer, which have an index, can test ``holding``."""
        return self.select_posts(where, columns or STORED_POST.names())

    def select_posts(
        self, where: PostFilter, columns: Sequence[str], keys: Sequence[int] | None = None
    ) -> Iterator[pl.DataFrame]:
        """Like ``posts``, among those with these ``keys``."""
        needed = [*columns, *map(stored_as, where.values)]
        schema = pl.Schema({name: KEYED_POST[name] for name in needed})
        condition, values = _condition(
            {
                f"key IN {_LIST}": keys,
                f"key IN (SELECT key FROM memberships WHERE artist IN {_LIST})": where.artists,
                "created_at >= ?": where.since,
                "created_at < ?": where.until,
                "ifnull(station = ?, true)": where.station,
                f"id IN {_LIST}": where.ids,
                f"repost_of IN {_LIST}": where.reposts_of,
                f"parent IN {_LIST}": where.parents,
            }
        )
        if where.unnamed:
            condition += " AND named IS NULL"
        for field, wanted in where.values.items():  # a quick test; ``having`` makes the exact one
            if field in FACETS:
                condition += f" AND {field} IS NOT NULL"
                if 0 < len(wanted) <= _MOST_TO_SCAN_FOR:
                    condition += f" AND ({' OR '.join([f'instr({field}, ?)'] * len(wanted))})"
                    values += wanted
        if where.changed is not None:
            condition += " AND key IN (SELECT key FROM posts WHERE changed >= ? AND changed < ?)"
            values += [where.changed.start, where.changed.stop]
        cursor = self._database.execute(
            f"SELECT {', '.join(schema)} FROM posts WHERE {condition} ORDER BY key", values
        )
        parts = iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), [])
        return in_batches(having(_frame(rows, schema), where.values)[columns] for rows in parts)

    def find_keyed_posts(self, identities: pl.DataFrame) -> pl.DataFrame:
        rows: list[Any] = []
        columns = ", ".join(KEYED_POST)
        if self.last_key():
            for source, ids in identities.group_by("source").agg(pl.col("id").sort()).iter_rows():
                query = f"SELECT {columns} FROM posts WHERE id IN {_LIST} AND source = ?"
                rows += self._database.execute(query, [json.dumps(ids), source])
        return _frame(rows, KEYED_POST)

    def find_posts(self, identities: pl.DataFrame) -> pl.DataFrame:
        return self.find_keyed_posts(identities).drop("key")

    def hits(self, searches: Sequence[Mapping[int, float]]) -> list[list[Hit]]:
        """The posts that each search of an index has found, from their scores by key."""
        rows = self._database.execute(
            "SELECT key, id, text, created_at, source, artists, author FROM posts "
            f"WHERE key IN {_LIST}",
            [str(list(chain(*searches)))],
        )
        posts = {row[0]: row for row in rows}
        return [
            [
                Hit(id, text, time, own[key], source, names.split(_SEPARATOR) if names else (), by)
                for key, id, text, time, source, names, by in map(posts.__getitem__, own)
            ]
            for own in searches
        ]

    def sums_by_artist(self, counts: Mapping[int, int]) -> Counter[str]:
        """Add up a number that is given for each post, by its key."""
        query = f"SELECT key, artists FROM posts WHERE key IN {_LIST} AND artists IS NOT NULL"
        sums = Counter[str]()
        for key, names in self._database.execute(query, [str(list(counts))]):
            for artist in names.split(_SEPARATOR):
                sums[artist] += counts[key]
        return sums

    def last_key(self) -> int:
        return int(self._database.execute("SELECT max(key) FROM posts").fetchone()[0] or 0)

    def insert_posts(self, posts: pl.DataFrame) -> None:
        self._insert("posts", posts.select(*KEYED_POST))

    def insert_memberships(self, posts: pl.DataFrame) -> None:
        self._for_memberships("INSERT INTO memberships SELECT ?, value FROM json_each(?)", posts)

    def update_posts(self, old: pl.DataFrame, new: pl.DataFrame) -> None:
        """Overwrite keyed posts, row for row and in place: a scan under way meets none twice."""
        columns = [name for name in STORED_POST if not old[name].equals(new[name])]
        if not columns:
            return
        assignments = ", ".join(f"{name} = ?" for name in columns)
        rows = _stored(new.select(*columns, "key")).iter_rows()
        self._database.executemany(f"UPDATE posts SET {assignments} WHERE key = ?", rows)
        moved = old["artists"] != new["artists"]
        self._delete_memberships(old.filter(moved))
        self.insert_memberships(new.filter(moved))

    def annotate_posts(self, rows: pl.DataFrame, as_of: int) -> None:
        columns = rows.drop(IDENTITY).columns
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._database.executemany(
            f"UPDATE posts SET {assignments} WHERE source = ? AND id = ? AND changed <= ?",
            _stored(rows.select(*columns, *IDENTITY, as_of=as_of)).iter_rows(),
        )

    def remove_posts(self, posts: pl.DataFrame) -> None:
        keys = json.dumps(posts["key"].to_list())
        self._database.execute(f"DELETE FROM posts WHERE key IN {_LIST}", [keys])
        self._delete_memberships(posts)

    def plays(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        station: str | None = None,
    ) -> pl.DataFrame:
        condition, values = _condition(
            {"start >= ?": since, "start < ?": until, "ifnull(station = ?, true)": station}
        )
        rows = self._database.execute(f"SELECT * FROM plays WHERE {condition}", values)
        return _frame(rows.fetchall(), PLAY)

    def find_plays(self, ids: pl.Series) -> pl.DataFrame:
        query = f"SELECT * FROM plays WHERE id IN {_LIST}"
        return _frame(self._database.execute(query, [json.dumps(ids.to_list())]).fetchall(), PLAY)

    def put_plays(self, plays: pl.DataFrame) -> None:
        self._insert("plays", plays, verb="REPLACE")

    def delete_plays(self, identities: pl.DataFrame) -> None:
        rows = identities.select("id", "station").iter_rows()
        self._database.executemany("DELETE FROM plays WHERE id = ? AND station IS ?", rows)

    def _delete_memberships(self, posts: pl.DataFrame) -> None:
        self._for_memberships(f"DELETE FROM memberships WHERE artist = ? AND key IN {_LIST}", posts)

    def _for_memberships(self, statement: str, posts: pl.DataFrame) -> None:
        members = posts.select("artists", "key").explode("artists").drop_nulls()
        keys = members.group_by("artists").agg("key").sort("artists").iter_rows()
        self._database.executemany(statement, ((artist, str(own)) for artist, own in keys))

    def _insert(self, table: str, rows: pl.DataFrame, verb: str = "INSERT") -> None:
        # Binding is most of the cost, so empty columns are left out and rows go many at a time.
        filled = [column for column in _stored(rows) if column.null_count() < rows.height]
        names = ", ".join(column.name for column in filled)
        places = f"({', '.join('?' * len(filled))})"
        values = list(chain.from_iterable(zip(*(c.to_list() for c in filled), strict=True)))
        step = 250 * len(filled)
        for start in range(0, len(values), step or 1):
            run = values[start : start + step]
            tuples = ", ".join([places] * (len(run) // len(filled)))
            self._database.execute(f"{verb} INTO {table} ({names}) VALUES {tuples}", run)


#: A list of any length in one parameter.
_LIST = "(SELECT value FROM json_each(?))"


def _condition(tests: dict[str, Any]) -> tuple[str, list[Any]]:
    """Join the tests that have a value."""

    def bound(value: datetime | int | str | Sequence[Any]) -> int | str:
        if isinstance(value, datetime):
            return microseconds(value)
        return value if isinstance(value, str | int) else json.dumps(list(value))

    given = {test: bound(value) for test, value in tests.items() if value is not None}
    return " AND ".join(given) or "true", list(given.values())


def _stored(rows: pl.DataFrame) -> pl.DataFrame:
    names = cs.list().list.join(_SEPARATOR).replace("", None)
    return rows.with_columns(cs.datetime().dt.epoch("us"), names)


def _frame(rows: list[Any], schema: pl.Schema) -> pl.DataFrame:
    def column(name: str, dtype: pl.DataType, values: Sequence[Any]) -> pl.Series:
        if dtype == NAMES:
            lists = pl.Series(name, values, pl.String).str.split(_SEPARATOR)
            return lists.fill_null(pl.lit([], NAMES))
        return pl.Series(name, values, pl.Int64 if dtype == TIME else dtype).cast(dtype)

    if not rows:
        return schema.to_frame()
    return pl.DataFrame(map(column, schema.names(), schema.dtypes(), zip(*rows, strict=True)))
