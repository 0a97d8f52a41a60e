"""Find analysed phrases again in the original text, for snippets and highlights."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from overheard.text.analysis import UNSPACED, analyse

Span = tuple[int, int]

# Words and the gaps between them: together they cover the text, so lengths add up to offsets.
_PIECE = rf"[{UNSPACED}]|[^\s{UNSPACED}]+|\s+"
_OUTER_PUNCTUATION = "\"'“”‘’()[]{}.,;:?*"
SNIPPET_LENGTH = 160


def find_spans(texts: Sequence[str], phrases: Iterable[str]) -> list[list[Span]]:
    """For each text, the sorted and disjoint code-point spans of the words that hold a phrase."""
    pieces = (
        pl.DataFrame({"piece": texts}, schema={"piece": pl.String})
        .with_row_index("text")
        .with_columns(pl.col("piece").str.extract_all(_PIECE))
        .explode("piece")
        .drop_nulls()
        .with_columns(end=pl.col("piece").str.len_chars().cum_sum().over("text"))
    )
    words = (
        pieces.with_columns(term=analyse(pieces["piece"]).str.extract_all("[^ ]+"))
        .explode("term")
        .drop_nulls()
        .group_by("text")
        .agg("term", "piece", "end")
    )
    wanted: dict[str, list[list[str]]] = {}
    for phrase in map(str.split, phrases):
        wanted.setdefault(phrase[0], []).append(phrase)

    spans: list[list[Span]] = [[] for _ in texts]
    for text, terms, written, ends in words.iter_rows():
        for first, term in enumerate(terms):
            for phrase in wanted.get(term, ()):
                last = first + len(phrase) - 1
                if terms[first : last + 1] == phrase:
                    start = ends[first] - len(written[first].lstrip(_OUTER_PUNCTUATION))
                    closing = len(written[last]) - len(written[last].rstrip(_OUTER_PUNCTUATION))
                    _add(spans[text], start, ends[last] - closing)
    return spans


def _add(spans: list[Span], start: int, end: int) -> None:
    if spans and start <= spans[-1][1]:
        start, earlier_end = spans.pop()
        end = max(end, earlier_end)
    spans.append((start, end))


def snippets(texts: Sequence[str], phrases: Sequence[str]) -> list[str]:
    """About a line of each text, around one of ``phrases``, cut between words."""
    long = [text for text in texts if len(text) > SNIPPET_LENGTH]
    if not long:
        return list(texts)
    # A phrase is nearly always written as it is analysed, which is far quicker to look for.
    plainly = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases))})(?!\w)", re.IGNORECASE)
    places = {text: found.span() for text in long if (found := plainly.search(text))}
    if rest := [text for text in long if text not in places]:
        for text, spans in zip(rest, find_spans(rest, phrases), strict=True):
            places[text] = spans[0] if spans else (0, 0)
    return [_cut(text, *places[text]) if text in places else text for text in texts]


def _cut(text: str, first: int, first_end: int) -> str:
    start = max(0, min(first - SNIPPET_LENGTH // 3, len(text) - SNIPPET_LENGTH))
    end = max(start + SNIPPET_LENGTH, first_end)
    if start > 0 and (space := text.find(" ", start, first)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", first_end, end)) >= 0:
        end = space
    return ("…" if start > 0 else "") + text[start:end] + ("…" if end < len(text) else "")
