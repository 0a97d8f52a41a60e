"""Options that several commands share."""

from typing import Annotated, Any, Literal

import typer

from overheard.errors import InputError

DEFAULT_COLLECTION = "overheard-data"


def text_option(metavar: str, help: str, *names: str) -> object:
    """An option that takes free text."""
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


CollectionOption = Annotated[
    str,
    typer.Option(
        "--collection",
        "-c",
        envvar="OVERHEARD_COLLECTION",
        metavar="DIR|URL",
        help="A folder, or https://host:9200/name on a cluster.",
    ),
]
Format = Literal["table", "jsonl", "csv"]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")
]
_N = ("-n", "--top")
LimitOption = Annotated[
    int | None, typer.Option(*_N, min=0, metavar="N", help="Print at most this many rows.")
]
TopOption = Annotated[int, typer.Option(*_N, min=0, metavar="N", help="How many rows to rank.")]
TimeZoneOption = Annotated[
    str | None,
    typer.Option("--tz", metavar="ZONE", help="Zone of times that name none: Europe/London, UTC."),
]
SinceOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="From this ISO 8601 date or time on.")
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Before this ISO 8601 date or time.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="FIELD=VALUE",
        help="Only posts with this value in a field or a column of yours. May be repeated.",
    ),
]
ColumnOption = Annotated[
    list[str] | None, text_option("FIELD=HEADER", "Where a field is: a header, path or number.")
]
EncodingOption = Annotated[str | None, text_option("NAME", "If not UTF-8, UTF-16 or Windows-1252.")]
SkipBadOption = Annotated[bool, typer.Option("--skip-bad", help="Report bad rows and go on.")]
ArtistOption = Annotated[str | None, text_option("NAME", "Only this artist.")]
TextArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[TEXT]", help="One post.", show_default=False)
]
TermsOption = Annotated[str, typer.Option("--terms", metavar="SET", help="The term set.")]
WeightingOption = Annotated[
    Literal["tf", "tfidf"], typer.Option("--weighting", help="How terms are weighed.")
]


def pairs(
    values: list[str] | None, option: str, form: str, *, may_be_empty: bool = False
) -> list[tuple[str, str]]:
    """Split the values of an ``option`` that takes the ``form`` NAME=VALUE."""
    split = [value.partition("=") for value in values or ()]
    for name, equals, value in split:
        if not (name and equals and (value or may_be_empty)):
            raise InputError(f"{option} takes {form}, not {name + equals + value!r}.")
    return [(name, value) for name, _, value in split]


def reading(column: list[str] | None, encoding: str | None) -> dict[str, Any]:
    """``--column`` and ``--encoding``, as fields of ``ReadOptions``."""
    columns = pairs(column, "--column", "FIELD=HEADER", may_be_empty=True)
    return {"columns": columns, "encoding": encoding}


def where_values(where: list[str] | None) -> dict[str, list[str]]:
    """``--where``, as the API takes it."""
    from overheard.indexer.slices import parse_where

    return parse_where(where)


def one_post(words: list[str]) -> list[str]:
    """The words of a TEXT argument as a list of one text, with any stray bytes replaced."""
    return [" ".join(words).encode(errors="replace").decode()]
