"""How often the formal names that mentions are given are right, and how often they get one."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.repertoire import name_keys
from overheard.catalogue.titles import Title, agreement, parse_titles
from overheard.catalogue.wording import key_of, terms_of
from overheard.errors import InputError
from overheard.eval import bootstrap
from overheard.eval.report import Report
from overheard.ner.linking import link_mentions
from overheard.records import Mention
from overheard.sources import Field, Kind, ReadOptions, Source, read_table
from overheard.sources.catalogue import read_catalogues

_NAMED_MENTIONS = Kind(
    "named mentions",
    [
        Field("text", "query post", required=True, verbatim=True),
        Field("mention", required=True),
        Field("label", "type", required=True),
        Field("name", "formal_name wiki_name", required=True),
    ],
)
_LABELS = {"contributor": "Contributor", "artist": "Contributor", "work": "Work", "woa": "Work"}
#: In the name column: this mention must not be given a name.
NO_NAME = "-"
_CAPTIONS = {
    "scores": "precision: the share of the names given that are right, with its 95% bootstrap "
    "interval. coverage: the share of mentions that get a name; for a Contributor, of those that "
    "the catalogue holds. baseline: the precision of leaving the same mentions as written. "
    "Mentions whose right name is not known are left out.",
    "mistakes": "Each wrong name, and each Contributor in the catalogue that got none.",
}


def evaluate_names(sources: Sequence[Source], catalogue: Source | Sequence[Source] = ()) -> Report:
    """Link the mentions of tables with ``text``, ``mention``, ``label`` and the right ``name``."""
    rows = pl.concat(_read(source) for source in sources).unique(maintain_order=True)
    known = Catalogue(read_catalogues(catalogue))
    rows = _linked(rows, known).drop_nulls("name")
    if rows.is_empty():
        raise InputError("No mention has a name to compare with. Fill in the name column.")

    names = [page_title(name) for name in rows["name"]]
    held = known.names.known(names)
    is_work, has_name = pl.col("label") == "Work", pl.col("name") != NO_NAME
    rows = rows.with_columns(
        is_right=_are_right(rows["given"], names, held, rows["label"]) & has_name,
        is_right_as_written=_are_right(rows["mention"], names, held, rows["label"]) & has_name,
        is_due=has_name & (is_work | pl.Series([name is not None for name in held])),
    )
    groups = {label: rows.filter(label=label) for label in ("Contributor", "Work")} | {"all": rows}
    is_missed = pl.col("given").is_null() & pl.col("is_due") & ~is_work
    mistakes = rows.filter(pl.col("given").is_not_null() & ~pl.col("is_right") | is_missed)
    return Report(
        "Formal names",
        tables={"scores": pl.DataFrame([_scores(*group) for group in groups.items()])},
        details={"mistakes": mistakes.select("label", "mention", "name", "given", "text")},
        captions=_CAPTIONS,
    )


def page_title(name: str) -> str:
    """A name as it is written, even if it is given as a Wikipedia page: ``Gnash_(musician)``."""
    return re.sub(r"_\([^()]*\)$", "", unquote(name)).replace("_", " ")


def _read(source: Source) -> pl.DataFrame:
    table = read_table(source, _NAMED_MENTIONS, ReadOptions())
    text, mention, label = pl.col("text"), pl.col("mention"), pl.col("label").str.to_lowercase()
    table.reject(
        ~label.is_in(list(_LABELS)).fill_null(False), "is not Contributor or Work", "label"
    )
    is_in_text = text.str.contains(mention, literal=True).fill_null(False)
    table.reject(~is_in_text, "is not in the text", "mention")
    return table.rows.select(text, mention, label.replace(_LABELS), "name")


def _linked(rows: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Add ``given``, the name that each mention gets among the other mentions of its text."""
    rows = rows.with_columns(
        start=pl.Series([_start(text, mention) for text, mention in rows["text", "mention"].rows()])
    ).sort("text", "start")
    posts: dict[str, list[Mention]] = {}
    for text, mention, label, start in rows["text", "mention", "label", "start"].rows():
        posts.setdefault(text, []).append(Mention(start, start + len(mention), mention, label))
    linked = link_mentions(list(posts), list(posts.values()), catalogue)
    return rows.with_columns(
        given=pl.Series([m.name for post in linked for m in post], dtype=pl.String)
    )


def _start(text: str, mention: str) -> int:
    whole = re.search(rf"(?<!\w){re.escape(mention)}(?!\w)", text)
    return whole.start() if whole else text.index(mention)


def _are_right(
    answers: pl.Series, names: list[str], held: list[str | None], labels: pl.Series
) -> pl.Series:
    """Whether each answer is the wanted name, or what the catalogue has ``held`` under it."""
    given = answers.fill_null("").to_list()
    columns = (terms_of(names), terms_of(given), parse_titles(names), parse_titles(given))
    return pl.Series(
        [
            answer != ""
            and (
                key_of(wanted_terms.split()) == key_of(given_terms.split())
                or (answer == listed if label == "Contributor" else _is_same_work(wanted, title))
            )
            for label, answer, listed, wanted_terms, given_terms, wanted, title in zip(
                labels, given, held, *columns, strict=True
            )
        ]
    )


def _is_same_work(wanted: Title, given: Title) -> bool:
    """Catalogues punctuate titles differently, and give more or fewer of their details."""
    agreed = agreement(wanted, given)
    if agreed is None:
        return False
    if not set(name_keys(wanted.part or wanted.names)).isdisjoint(
        name_keys(given.part + given.names)
    ):
        return True
    return "opus" in agreed or {"form", "number"} <= agreed or {"form", "key"} <= agreed


def _scores(label: str, rows: pl.DataFrame) -> dict[str, object]:
    named = rows.drop_nulls("given")
    precision = bootstrap.interval(named["is_right"].to_list())
    return {
        "label": label,
        "mentions": rows.height,
        "named": named.height,
        "precision": precision.value,
        "low": precision.low,
        "high": precision.high,
        "coverage": rows.filter("is_due")["given"].is_not_null().mean(),
        "baseline": named["is_right_as_written"].mean(),
    }
