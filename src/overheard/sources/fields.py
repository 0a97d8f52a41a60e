"""The kinds of input, whose fields are in ``data/fields.toml``, and the checks that they share."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from importlib.resources import files
from typing import Any

import polars as pl

from overheard.errors import InputError
from overheard.sources.io.row_log import quoted
from overheard.sources.layouts import platforms
from overheard.sources.layouts.layout import own_layouts
from overheard.sources.options import MAX_POST_CHARS, ReadOptions
from overheard.sources.tables.choosing import ROUNDED
from overheard.sources.tables.columns import Field, Kind
from overheard.sources.tables.table import Table

KINDS = {
    name: Kind(name, [Field(key, **each) for key, each in kind.pop("fields").items()], **kind)
    for name, kind in tomllib.loads((files("overheard.data") / "fields.toml").read_text()).items()
}
POSTS = replace(KINDS["posts"], recognise=platforms.posts)
PLAYS = replace(KINDS["plays"], recognise=platforms.plays)
ARTISTS, TAGS, TERMS = KINDS["artists"], KINDS["tags"], KINDS["terms"]
_IDS = pl.col("^(former_)?id$")
_SUFFIX = (
    r"(?i)(.)(?: [-–] (?:topic|tema|thema|sujet|thème|tópico|тема|トピック|주제)"
    r"|(?: [-–|])? [(\[]?official(?: (?:youtube |artist )?(?:channel|page|music))?[)\]]?"
    r"| \((?:[1-9]\d?|(?:\w+ ){0,2}(?:band|group|duo|musician|singer|rapper|composer))\))$"
)


def read_options(columns: Any = (), layouts: Any = (), **others: Any) -> ReadOptions:
    """Options as Python code gives them: ``columns`` may be a dict, and ``layouts`` one path."""
    if unknown := others.keys() - {each.name for each in fields(ReadOptions)}:
        raise InputError(f"There is no option {quoted(min(unknown))} for reading.")
    try:
        given = columns.items() if isinstance(columns, Mapping) else columns or ()
        pairs = [
            (name, str(header))
            for name, some in given
            for header in (
                some if isinstance(some, list | tuple) else ["" if some is None else some]
            )
        ]
    except (TypeError, ValueError):
        raise InputError("Give columns as a dict, such as {'text': 'Words'}.") from None
    paths = [layouts] if isinstance(layouts, str | os.PathLike) else layouts or ()
    return ReadOptions(columns=pairs, layouts=paths, **others)


def check_columns(options: ReadOptions) -> None:
    """Refuse a ``--column`` or a layout that names a field which no such file has."""
    every = (each for kind in KINDS.values() for each in kind.fields)
    usable = {each.name for each in every if not (each.internal or each.former)}
    named = [("--column", name, usable) for name, _ in options.columns]
    for layout in own_layouts(options.layouts):
        usable = {each.name for each in KINDS[layout.kind].fields if not each.former}
        named += [(f"The layout {layout.name}", name, usable) for name in layout.fields]
    for where, name, usable in named:
        if name not in usable:
            raise InputError(
                f"{where}: there is no field {quoted(name)}. "
                f"Write FIELD=HEADER, with one of: {', '.join(sorted(usable))}."
            )


def check_length(table: Table) -> None:
    """Refuse a text that is longer than any post."""
    too_long = pl.col("text").str.len_chars() > MAX_POST_CHARS
    table.reject(too_long, f"its text is over {MAX_POST_CHARS:,} characters long")


def check_ids(table: Table) -> None:
    """Undo what a spreadsheet does to ids: 12.0 is 12, but 1.23457E+18 has lost its digits."""
    if not table.rows.select(pl.any_horizontal(_IDS.str.contains_any([".", ","]).any())).item():
        return
    table.reject(
        pl.col("id").str.contains(ROUNDED),
        "was rounded, probably by a spreadsheet; export the ids as text",
        "id",
    )
    whole = pl.when(_IDS.str.contains(r"^\d+\.0$").all()).then(_IDS.str.strip_suffix(".0"))
    table.rows = table.rows.with_columns(whole.otherwise(_IDS).name.keep())


def one_spelling(table: Table, column: str) -> None:
    """Give a label that a file spells as "Pop", "POP" and "pop." its commonest spelling."""
    label = pl.col(column)
    spellings = table.rows.group_by(column, maintain_order=True).len().drop_nulls()
    key = label.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    usual = spellings.select(
        label.sort_by(-pl.col("len").cast(pl.Int64), maintain_order=True).first().over(key)
    )
    table.rows = table.rows.with_columns(label.replace(spellings[column], usual[column]))


def plain_artist(names: pl.Expr) -> pl.Expr:
    """Artists' names without what YouTube, Discogs and Wikipedia add to them."""
    channel = names.str.extract(r"^(.+?) ?(?:Official)?VEVO$")
    words = channel.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.replace_all(r"\bMc ", "Mc")
    return pl.coalesce(words, names).str.replace(_SUFFIX, "$1")


def gather_extra(table: Table) -> None:
    """Make ``extra`` one JSON object of an export's own and any columns that no field claims."""
    extra, others = pl.col("extra"), pl.col("others")
    if "extra" in table.headers:
        kept = pl.when(extra.str.contains(r"\S") & ~extra.str.contains(r"^\{\s*\}\s*$")).then(extra)
        is_object = extra.str.starts_with("{") & extra.str.json_path_match("$").is_not_null()
        table.reject(kept.is_not_null() & ~is_object, "is not a JSON object", "extra")
        merged = kept.str.strip_chars_end().str.strip_suffix("}") + "," + others.str.slice(1)
        others = pl.coalesce(merged, kept, others)
    table.rows = table.rows.with_columns(extra=others)
