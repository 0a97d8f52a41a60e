"""Posts with labelled Contributors and Works: CoNLL columns, JSON spans, or a spaCy DocBin."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from overheard.errors import InputError, UnavailableError
from overheard.records import Label, Mention
from overheard.sources.io.files import File, open_files
from overheard.sources.options import ReadOptions
from overheard.sources.tables import json_records

_CONTRIBUTOR = "contributor contr artist musicalartist musicalgrp band composer performer musician"
_WORK = "work woa workofart musicalwork song track album composition"
_LABELS: dict[str, Label | None] = {
    **dict.fromkeys(_CONTRIBUTOR.split(), "Contributor"),
    **dict.fromkeys(_WORK.split(), "Work"),
    "o": None,
    "other": None,
}
_SPAN_FIELDS = ("entities", "spans", "ents", "mentions", "labels", "label")
_TAG_FIELDS = ("ner_tags", "tags", "labels")
_TAG = re.compile(r"(?:([BIESLU])[-_])?([^\W\d][\w/.-]*)", re.IGNORECASE)
_COLUMN_GAP = re.compile(r"[ \t]+")
_SPREADSHEET_ROW = re.compile(r"(.+)[,;]([^,;]+)")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_HEADINGS = ("token", "tokens", "word", "words", "form", "text")


@dataclass(frozen=True, slots=True)
class LabelledPost:
    """A text and its mentions, which are in order and do not overlap."""

    text: str
    mentions: tuple[Mention, ...] = ()


@dataclass(frozen=True, slots=True)
class Labelled:
    """The posts of some files, and how many spans were passed over under each other label."""

    posts: list[LabelledPost] = field(default_factory=list)
    other_labels: Counter[str] = field(default_factory=Counter)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.other_labels:
            listed = ", ".join(f"{name} ({n:,})" for name, n in self.other_labels.most_common(8))
            notes.append(
                f"Passed over spans labelled {listed}; --label NAME=Contributor|Work keeps one."
            )
        if cut := [m.text for post in self.posts for m in post.mentions if _cuts(post.text, m)]:
            notes.append(
                f"Spans that start or end inside a word: {len(cut):,}, such as {cut[0]!r}. "
                "Check that offsets count code points, not bytes or UTF-16 units."
            )
        return notes


#: Where a post is in its file, its text, and the start, end and label of each span.
_Record = tuple[str, str, list[tuple[int, int, str]]]


def read_labelled(
    *sources: str | os.PathLike[str],
    labels: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Labelled:
    r"""Read labelled posts, telling each file's format from its content.

    Args:
        sources: Files of CoNLL columns, JSON Lines spans or a spaCy DocBin.
        labels: ``Contributor``, ``Work`` or ``O`` for any label that is not a usual name for one
            (Artist, WoA, song...).
        encoding: If not UTF-8, UTF-16 or Windows-1252.

    >>> _ = Path("labels.bio").write_text("more O\nRavel B-Artist\n")
    >>> read_labelled("labels.bio").posts[0].text
    'more Ravel'
    """
    known = dict(_LABELS)
    for name, meaning in (labels or {}).items():
        if _key(meaning) not in _LABELS:
            raise InputError(f"--label {name}={meaning}: choose Contributor, Work or O.")
        known[_key(name)] = _LABELS[_key(meaning)]

    read = Labelled()
    for source in sources:
        for file in open_files(source, ReadOptions(encoding=encoding)):
            for where, text, spans in _records(file):
                read.other_labels.update(name for *_, name in spans if _key(name) not in known)
                kept = [(a, b, label) for a, b, name in spans if (label := known.get(_key(name)))]
                read.posts.append(_post(f"{file.origin}, {where}", text, kept))
    if not any(post.mentions for post in read.posts):
        remedy = read.notes or ["Give CoNLL columns, JSON Lines with spans, or a spaCy DocBin."]
        raise InputError(
            f"{', '.join(map(str, sources))}: no Contributor or Work is labelled. {remedy[0]}"
        )
    return read


def _cuts(text: str, mention: Mention) -> bool:
    pairs = (text[at - 1 : at + 1] for at in (mention.start, mention.end) if 0 < at < len(text))
    return any(pair[0].isalpha() and pair[1].islower() for pair in pairs)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _post(where: str, text: str, spans: list[tuple[int, int, Label]]) -> LabelledPost:
    mentions: list[Mention] = []
    for start, end, label in sorted(set(spans)):
        words = text[start:end]
        if not 0 <= start < end <= len(text) or words.isspace():
            raise InputError(
                f"{where}: the span {start} to {end} is blank or outside its text of {len(text)} "
                "characters. Count code points from 0, up to but not including the end."
            )
        start += len(words) - len(words.lstrip())
        if mentions and start < mentions[-1].end:
            raise InputError(f"{where}: {words!r} overlaps {mentions[-1].text!r}. Keep one span.")
        mentions.append(Mention(start, start + len(words.strip()), words.strip(), label))
    return LabelledPost(text, tuple(mentions))


def _records(file: File) -> Iterator[_Record]:
    if file.name.endswith(".spacy") or file.start.startswith(b"x\x9c"):
        return _docbin(file)
    is_json = json_records.is_json(file) or re.match(r'\s*\[\s*\[\s*"', file.head)
    return _json(file) if is_json else _conll(file)


def _conll(file: File) -> Iterator[_Record]:
    lines = (line.decode() for block in file.blocks() for line in block.splitlines())
    words: list[str] = []
    tags: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        word, *columns = _cells(line)
        if not line.strip(" \t,;") or word == "-DOCSTART-":
            if words:
                yield f"line {number - len(words)}", *_joined(words, tags)
            words, tags = [], []
        elif _ends_in_tag(columns):
            words.append(word)
            tags.append(columns[-1])
        elif not word.startswith("#") and _key(word) not in _HEADINGS:  # nor a comment or header
            raise InputError(
                f"{file.origin}, line {number}: {line[:60]!r} is not a token and its tag. Write "
                "one token on each line, then a tab and O, B-Work, I-Work or the like."
            )


def _cells(line: str) -> list[str]:
    """A line's columns, also as a spreadsheet saves them: with quotes, commas or semicolons."""
    word, *columns = _COLUMN_GAP.split(line.strip(" \t"))
    if not columns and (row := _SPREADSHEET_ROW.fullmatch(word)):
        word, *columns = row.groups()
    if _QUOTED.fullmatch(word):
        word = word[1:-1].replace('""', '"')
    return [word, *(column.strip('"') for column in columns)]


def _ends_in_tag(columns: list[str]) -> bool:
    """Whether the last column is O, a tag with a prefix or, on its own, a label that we know."""
    if not columns or not (tag := _TAG.fullmatch(columns[-1])):
        return False
    return bool(tag[1]) or tag[0] in "Oo" or (len(columns) == 1 and _key(tag[0]) in _LABELS)


def _joined(words: list[str], tags: list[str]) -> tuple[str, list[tuple[int, int, str]]]:
    """Join tokens with spaces, and read their tags as BIO, IOB1, BIOES, BILOU or bare labels."""
    spans: list[tuple[int, int, str]] = []
    start, open_label = 0, None
    for word, tag in zip(words, tags, strict=True):
        match = _TAG.fullmatch(tag)
        prefix, label = ((match[1] or "I").upper(), match[2]) if match else ("I", tag)
        if prefix in "IEL" and _key(label) == open_label:
            spans[-1] = (spans[-1][0], start + len(word), label)
        else:
            spans.append((start, start + len(word), label))
        open_label = _key(label) if prefix in "BI" else None
        start += len(word) + 1
    return " ".join(words), spans


def _json(file: File) -> Iterator[_Record]:
    for line, record in json_records.records(file):
        try:
            if spanned := _json_record(record):
                yield f"line {line}", *spanned
        except _MisplacedError as error:
            raise InputError(f"{file.origin}, line {line}: {error}") from None
        except (AttributeError, KeyError, TypeError, ValueError, IndexError):
            raise InputError(
                f"{file.origin}, line {line}: not a labelled post. Write "
                '{"text": "Bach", "entities": [{"start": 0, "end": 4, "label": "Contributor"}]}.'
            ) from None
    if file.row_log.left_out.total():
        raise InputError(f"{file.origin}: its last line is cut short. Complete or remove it.")


class _MisplacedError(Exception):
    """A span whose offsets do not give the words that it quotes."""


def _json_record(record: Any) -> tuple[str, list[tuple[int, int, str]]] | None:
    if isinstance(record, list):  # spaCy's [text, {"entities": ...}]
        record = {"text": record[0], **record[1]}
    fields = _lowered(record)
    if fields.get("answer") in ("reject", "ignore"):  # Prodigy's verdict on the whole example
        return None
    if "text" not in fields or "ner_tags" in fields:
        tags: list[str] = next((fields[name] for name in _TAG_FIELDS if name in fields), [])
        return _joined(fields["tokens"], tags)

    text = fields["text"]
    if not isinstance(text, str):
        raise TypeError(text)
    spans = []
    given: list[Any] = next((fields[name] for name in _SPAN_FIELDS if fields.get(name)), [])
    for span in given:
        quoted = None
        if isinstance(span, dict):
            parts = {name.removesuffix("_offset"): value for name, value in _lowered(span).items()}
            span, quoted = (parts["start"], parts["end"], parts["label"]), parts.get("text")
        start, end, label = _offset(span[0]), _offset(span[1]), span[2].strip()
        if quoted is not None and quoted != text[start:end]:
            raise _MisplacedError(
                f"{start} to {end} is {text[start:end]!r}, not {quoted!r}. "
                "Count code points, not bytes or UTF-16 units."
            )
        spans.append((start, end, label))
    return text, spans


def _offset(value: str | float) -> int:
    if float(value) % 1:
        raise ValueError(value)
    return int(float(value))


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in record.items()}


def _docbin(file: File) -> Iterator[_Record]:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise UnavailableError(
            f"{file.origin}: a DocBin needs spaCy. Run: pip install 'overheard[spacy]'"
        ) from None
    try:
        docs = list(DocBin().from_bytes(file.stream.read()).get_docs(Vocab()))
    except (KeyError, TypeError, ValueError, zlib.error):
        raise InputError(f"{file.origin}: not a DocBin. Save it with DocBin.to_disk.") from None
    for number, doc in enumerate(docs, 1):
        spans = doc.ents or doc.spans.get("sc", ())
        yield f"document {number}", doc.text, [(s.start_char, s.end_char, s.label_) for s in spans]
