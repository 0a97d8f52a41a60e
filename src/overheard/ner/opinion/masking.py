"""Replace the names and titles in a post with marks, so that their words never count."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import polars as pl
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

# Private-use characters stand for the target, any other artist, and any other title.
TARGET, OTHER, TITLE = "\ue000", "\ue001", "\ue002"

Span = tuple[int, int]
#: A mention's start, end, label and formal name.
Found = tuple[int, int, str, str | None]

# Names that the reader is sure of, and that say nothing.
_STAND_INS = str.maketrans({TARGET: "Tom Waits", OTHER: "Neil Young", TITLE: "Abbey Road"})
_PLACES = pl.List(pl.Struct({"start": pl.Int64, "end": pl.Int64}))

_MARKS = re.compile(f"[{TARGET}{OTHER}{TITLE}]")
_WORD = re.compile(r"[^\W_]+")
_EDITION = re.compile(r"\s+(?:[(\[]|- |f(?:ea)?t\.? ).*")
_OBJECT_FOLLOWS = re.compile(r" (?:this|that|it|these|them|you)\b", re.IGNORECASE)


def mask(
    text: str, names: Sequence[str], others: Sequence[str] = (), mentions: Sequence[Found] = ()
) -> str:
    """Mark the target, which goes by ``names``, and the ``others`` and ``mentions`` beside it.

    The names are looked for as well as the mentions, since a tagger misses some.
    """
    text = _MARKS.sub(" ", text)
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    spans = {(*span, TARGET) for name in names for span in _places(text, lowered, name)}
    targets = [(start, end) for start, end, _ in spans]
    spans |= {(*span, OTHER) for name in others for span in _places(text, lowered, name)}
    for start, end, label, name in mentions:
        # An unknown Contributor around the target has mostly taken in the words beside it.
        is_guess = label == "Contributor" and name is None
        if (start, end) in targets or (is_guess and any(start <= a < b <= end for a, b in targets)):
            continue
        is_target = name in names or _is_part(lowered[start:end], names)
        spans.add((start, end, TARGET if is_target else TITLE if label == "Work" else OTHER))

    pieces, done = [], 0
    for start, end, mark in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mark]
        else:  # overlapping spans are one name, and the target's mark sorts first
            pieces[-1] = min(pieces[-1], mark)
        done = max(done, end)
    return "".join(pieces) + text[done:]


def with_stand_ins(masked: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """Masked texts with a name for each mark, and the places of the target in each."""
    name, texts, places = TARGET.translate(_STAND_INS), [], []
    for text in masked:
        parts = [part.translate(_STAND_INS) for part in text.split(TARGET)]
        ends = accumulate(len(part) + len(name) for part in parts[:-1])
        texts.append(name.join(parts))
        places.append([{"start": end - len(name), "end": end} for end in ends])
    return pl.Series(texts, dtype=pl.String), pl.Series(places, dtype=_PLACES)


def _is_part(mention: str, names: Sequence[str]) -> bool:
    """Whether its words are in one of the names, perhaps misspelt: "kanye", "tchaikovski"."""
    said = _words(mention)
    for words in map(_words, names):
        for word in said:
            if word not in words and not (
                len(word) > 4 and extractOne(word, words, scorer=ratio, score_cutoff=82)
            ):
                break
        else:
            return bool(said)
    return False


def _places(text: str, lowered: str, name: str) -> list[Span]:
    """Where ``name`` is written. A lone word may also be meant as a word: "Garbage are garbage"."""
    words = _words(name, keep_edition=False)
    found = list(_runs(lowered, words))
    if name.lower().startswith("the "):
        found += _runs(lowered, ("the", *words))
    if len(words) > 1:
        return found + list(_runs(lowered, ("".join(words),)))  # as in a hashtag
    found = [span for span in found if not _OBJECT_FOLLOWS.match(text, span[1])]
    return [(start, end) for start, end in found if text[start].isupper()] or found[:1]


def _runs(lowered: str, words: Sequence[str]) -> Iterator[Span]:
    """The spans where ``words`` follow each other, whatever punctuation parts them."""
    start = lowered.find(words[0]) if words else -1
    while start >= 0:
        end = start
        if not (start and lowered[start - 1].isalnum()):
            for word in words:
                if not (match := _WORD.search(lowered, end)) or match[0] != word:
                    break
                end = match.end()
            else:
                yield start, end
        start = lowered.find(words[0], start + 1)


@lru_cache(maxsize=1 << 16)
def _words(name: str, keep_edition: bool = True) -> tuple[str, ...]:
    words = _WORD.findall((name if keep_edition else _EDITION.sub("", name)).lower())
    return tuple(words[1:] if len(words) > 1 and words[0] == "the" else words)
