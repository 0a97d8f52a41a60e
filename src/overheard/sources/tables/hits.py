"""Posts that are documents of Elasticsearch or OpenSearch, in a saved reply or straight from one.

Fields have the dotted names that Kibana shows, however a document nests them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import polars as pl

from overheard.sources.io.files import File
from overheard.sources.io.row_log import RowLog
from overheard.sources.layouts import platforms
from overheard.sources.layouts.dialect import Record, part, translate
from overheard.sources.layouts.layout import PLAIN
from overheard.sources.options import ReadOptions
from overheard.sources.tables.arranging import Arranger
from overheard.sources.tables.cells import Records
from overheard.sources.tables.columns import Kind, Numbered
from overheard.sources.tables.headers import known
from overheard.sources.tables.table import Table

_FORMAT = "search hits"
_HITS_AT_ONCE = 5000

#: A shorter id is an index's own numbering, which the next index may start again.
_SHORTEST_GLOBAL_ID = 10
_GENERATION = re.compile(r"^\.ds-|(?:[-_.]v?\d+|[-_.]?\*)+$")


def family(index: str) -> str:
    """An index's name without the date or number that a rollover or a reindex changes."""
    return _GENERATION.sub("", index) or index


def hits_in(value: Any) -> list[Record] | None:
    """The hits of a reply to ``_search`` or ``_msearch``, or one that a tool saved alone."""
    if not isinstance(value, dict):
        return None
    if {"_id", "_index"} <= value.keys() and isinstance(
        value.get("_source", value.get("fields")), dict
    ):
        return [value]
    for wrapper in ("rawResponse", "responses", "hits"):
        if isinstance(inner := value.get(wrapper), dict):
            return hits_in(inner)
        if isinstance(inner, list):
            found = [hits for each in inner if (hits := hits_in(each)) is not None]
            return [*chain(*found)] if len(found) == len(inner) else None
    return None


def saved_tables(values: Iterable[Numbered], kind: Kind, file: File) -> Iterator[Table]:
    """The tables of a file's JSON values. Messages count hits, since a reply is often one line."""
    row_log = RowLog(file.origin, file.options.skip_bad, "hit")

    def hits() -> Iterator[Record]:
        for line, value in values:
            if (found := hits_in(value)) is None:
                file.row_log.bad(line, "holds no search hits with their fields")
            yield from found or ()

    for table in hit_tables(hits(), kind, file.options, row_log):
        left_out, bad_rows = file.row_log.drain()
        row_log.left_out += left_out
        row_log.bad_rows += bad_rows
        row_log.settle(table.rows.height)
        yield table


def hit_tables(
    hits: Iterable[Record],
    kind: Kind,
    options: ReadOptions,
    row_log: RowLog,
    sample: Sequence[Record] = (),
) -> Iterator[Table]:
    """Rows are numbered from 1. The ``sample`` helps to settle where the fields are."""
    within_hit = re.compile(r"^(?:hits\.hits\.)?_source\.")
    options = replace(options, columns=[(n, within_hit.sub("", at)) for n, at in options.columns])
    asked = {"_id", "_index"} & {path for _, path in options.columns}

    def fields(hit: Record) -> Record:
        return _flat(_document(hit)) | {name: hit.get(name) for name in asked}

    pending, done = iter(hits), 0
    run = list(islice(pending, _HITS_AT_ONCE))
    first = [*sample, *run[:1000]]
    if dialect := platforms.owner(map(_document, first[:20]), options):
        arranger = Arranger(kind, options, row_log, dialect.name, trusted=True)
    else:
        cells = Records([*map(fields, first)])
        layouts = (layout for layout, _ in known([kind], options) if layout.fits(cells))
        layout = next(layouts, PLAIN)
        arranger = Arranger(kind, options, row_log, layout.name or _FORMAT, layout)
        if first:
            arranger.plan.cover(cells)
    while run:
        records: Iterable[Numbered] = enumerate(
            map(_document if dialect else fields, run), done + 1
        )
        if dialect:
            records = translate(records, (dialect, *platforms.DIALECTS), row_log)
        for table in arranger.tables(records):
            yield _identified(table, run, done + 1, options)
        done, run = done + len(run), list(islice(pending, _HITS_AT_ONCE))
    yield _identified(arranger.empty, [], 1, options)


def _document(hit: Record) -> Record:
    named = part(hit, "fields").items()
    return part(hit, "_source") or {n: values for n, values in named if not n.endswith(".keyword")}


def _flat(document: Record) -> Record:
    """As a server sees it: objects in a list pool their values, and a list of one is that value."""
    found: Record = {}
    # The list grows as it is read, with whatever an object or a list holds.
    for name, value in (pending := [*document.items()]):
        if type(value) is dict:
            pending += [(f"{name}.{key}", inner) for key, inner in value.items()]
        elif type(value) is list:
            pending += [(name, item) for item in value or [None]]
        elif name not in found:
            found[name] = value
        elif type(found[name]) is list:
            found[name].append(value)
        else:
            found[name] = [found[name], value]
    return found


def _identified(table: Table, hits: list[Record], first: int, options: ReadOptions) -> Table:
    """A post without an id has its document's, and one without a platform its index as source."""
    if table.native or table.rows.is_empty():
        return table
    own = [hits[line - first] for line in table.rows["line"]]
    ids = pl.Series([str(hit["_id"]) for hit in own])
    indexes = pl.Series([str(hit.get("_index") or "index") for hit in own])
    families = indexes.replace({index: family(index) for index in indexes.unique()})
    id = pl.col("id").str.strip_chars().replace("", None).fill_null(ids)
    source = pl.when(id.str.len_chars() < _SHORTEST_GLOBAL_ID).then(indexes).otherwise(families)
    table.rows = table.rows.with_columns(
        id,
        pl.col("source").fill_null(pl.lit(options.source) if options.source else source),
        former_id=id,
    )
    return table
