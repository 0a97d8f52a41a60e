"""From a file's own columns, or its records, to one column of text for each field."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import polars as pl

from overheard.records import NAMES
from overheard.sources.io.row_log import RowLog
from overheard.sources.layouts.dialect import NOT_MUSIC, PRIVATE, REMOVED
from overheard.sources.layouts.escapes import GARBLING, MARKUP, Escape, restored
from overheard.sources.layouts.layout import PLAIN, Layout
from overheard.sources.options import MAX_JSON_DEPTH, ReadOptions
from overheard.sources.tables.cells import TOO_DEEP, Cells, Records
from overheard.sources.tables.columns import Field, Kind, Numbered
from overheard.sources.tables.objects import ITEM_BREAK
from overheard.sources.tables.planning import Pick, Plan
from overheard.sources.tables.table import Table, schema_of, tidied

_RECORDS_AT_ONCE = 5000


class Arranger:
    """Arranges one file's rows. Its first rows settle where the fields are."""

    def __init__(
        self,
        kind: Kind,
        options: ReadOptions,
        row_log: RowLog,
        format: str,
        layout: Layout = PLAIN,
        *,
        trusted: bool = False,
    ) -> None:
        self.plan = Plan(kind, layout, options, row_log, trusted)
        self._fields = [*kind.fields, *(Field(name, kept=True) for name in layout.keep)]
        self._is_listed, self._is_plain = kind.listed, not (trusted or layout.name)
        self._count = 0
        rows, native = schema_of(kind).to_frame(), trusted or bool(layout.source)
        self.empty = Table(kind, rows, format, row_log, self.plan.headers, layout, native)

    def tables(self, records: Iterable[Numbered]) -> Iterator[Table]:
        """Arrange JSON values, in tables. The last is empty, and carries the final counts."""
        layout, row_log = self.empty.layout, self.empty.row_log
        if layout.records:
            records = ((line, each) for line, outer in records for each in layout.records_in(outer))
        pending = iter(records)
        while part := list(islice(pending, _RECORDS_AT_ONCE)):
            objects, lines = [], []
            for line, record in part:
                if isinstance(record, dict) or (self._is_listed and isinstance(record, str | int)):
                    objects.append(
                        record if type(record) is dict else {self._fields[0].name: record}
                    )
                    lines.append(line)
                else:
                    row_log.bad(line, "is not a JSON object")
            if objects:
                yield self.table(Records(objects, lines))
        row_log.settle(self._count)
        yield self.empty

    def table(self, cells: Cells) -> Table:
        """Arrange a run of the file's rows."""
        self.plan.cover(cells)
        self._count += len(cells.lines)
        self.empty.row_log.settle(self._count)
        fields = {each.name: self._values(cells, each) for each in self._fields}
        if "former_text" in fields and not self.plan.is_own:
            fields |= self._other_readings(cells, fields["text"], fields["author"])
        rows = cells.lines.to_frame().with_columns(**fields, others=cells.others(self.plan.claimed))
        table = replace(self.empty, rows=rows)
        self._sift(table, cells)
        table.keep(*(f.name for f in self._fields if f.kept and f.name in self.plan.picks))
        table.rows = table.rows.select(self.empty.rows.columns)
        return table

    def _values(self, cells: Cells, field: Field) -> pl.Series:
        """A field in each row, as its author wrote it."""
        stated = self.empty.layout.escapes
        if self.plan.is_own or not (field.mended or field.kept):
            escapes = []
        elif field.name == "text":
            escapes = [*(stated or MARKUP), *GARBLING]
        else:  # of a layout's escapes, only a wrong encoding reaches beyond the text
            escapes = [*{*stated} & {"latin-1"}, "entities", *GARBLING]
        values = self._read(cells, field, self.plan.picks.get(field.name, ()), escapes)
        return self._trimmed(values) if field.name in ("text", "title") else values

    def _trimmed(self, texts: pl.Series) -> pl.Series:
        pattern = self.empty.layout.remove
        return texts.str.replace_all(pattern, "") if pattern else texts

    def _read(
        self, cells: Cells, field: Field, picks: Iterable[Pick], escapes: Sequence[Escape] = ()
    ) -> pl.Series:
        values = [_text(pick, cells, field, self.plan.is_own, escapes) for pick in picks]
        if not values:
            none = (
                pl.Series([[]], dtype=NAMES) if field.many else pl.Series([None], dtype=pl.String)
            )
            return none.new_from_index(0, len(cells.lines))
        items = pl.concat_str(values, separator=ITEM_BREAK, ignore_nulls=True).str.split(ITEM_BREAK)
        return pl.select(items if field.many else pl.coalesce(values)).to_series()

    def _other_readings(
        self, cells: Cells, text: pl.Series, author: pl.Series
    ) -> dict[str, pl.Series]:
        """The texts and authors that another release, or other rows, may have given each post.

        A text may have kept its markup, and may or may not have had its title put before it.
        ``indexer/identity.py`` looks a post up under each of them.
        """
        picks, fields = self.plan.picks, {each.name: each for each in self._fields}
        own, markup = picks.get("text", []), self.empty.layout.escapes or MARKUP
        titled = [Pick(t.columns + p.columns) for t in picks.get("context", [])[:1] for p in own]
        untitled = [Pick(pick.columns[1:]) for pick in own if len(pick.columns) > 1]
        texts = []
        for each in {*map(tuple, (own, titled, untitled, picks.get("former_text", ())))} - {()}:
            raw = self._read(cells, fields["text"], each)
            texts += [raw, restored(raw, markup)]
        for other in filter(None, (titled, untitled)):
            texts.append(self._read(cells, fields["text"], other, [*markup, *GARBLING]))
        rivals = {*picks.get("author", ()), *self.plan.other_authors}
        authors = [tidied(self._read(cells, fields["author"], [pick])) for pick in rivals]
        others = {
            "other_texts": [each for each in map(self._trimmed, texts) if not each.equals(text)]
        }
        others["other_authors"] = [each for each in authors if not each.equals(author)]
        return {
            name: pl.select(pl.concat_list(each)).to_series()
            for name, each in others.items()
            if each
        }

    def _sift(self, table: Table, cells: Cells) -> None:
        """Leave out the rows that the layout names, and refuse records that cannot be kept."""
        reason, first = pl.lit(None, pl.String), self._fields[0]
        for name, rule in reversed([*table.layout.leave_out.items()]):
            for path, pattern in rule.items():
                if column := cells.find(path):
                    values = cells.text(column, Field(path, verbatim=True)).fill_null("")
                    matches = values.str.contains(rf"(?is)^(?:{pattern})(?:\.0)?$")
                    reason = pl.when(matches).then(pl.lit(name)).otherwise(reason)
        names = [each.name for pick in self.plan.picks.get(first.name, ()) for each in pick.columns]
        lacks = self._is_plain and first.verbatim and cells.lacks(names)
        table.rows = table.rows.with_columns(reason=reason, lacks=lacks)
        for name in table.layout.leave_out:
            is_withdrawn = name in (PRIVATE, REMOVED, NOT_MUSIC) and "withdrawn" in table.rows
            (table.withdraw if is_withdrawn else table.leave_out)(pl.col("reason") == name, name)
        table.reject(pl.col("lacks"), f"has no {first.name}")
        table.reject(pl.col("others") == TOO_DEEP, f"is nested over {MAX_JSON_DEPTH} levels deep")


def _text(
    pick: Pick, cells: Cells, field: Field, as_it_is: bool, escapes: Sequence[Escape]
) -> pl.Expr:
    parts = [pl.lit(restored(cells.text(column, field), escapes)) for column in pick.columns]
    if not (as_it_is or field.raw):
        parts = [pl.when(part != "").then(part) for part in parts]
    if pick.template or len(parts) == 1:
        return pl.format(pick.template, *parts) if pick.template else parts[0]
    joint = ITEM_BREAK if field.many else "\n"
    return pl.concat_str(parts, separator=joint, ignore_nulls=True).replace("", None)
