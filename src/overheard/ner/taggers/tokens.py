"""Cut posts into the tokens that a tagger labels, each with its place in the original text.

Unlike index terms, these keep their case and include punctuation, since both mark out names. Each
line of a post is tagged apart, and a long line in overlapping windows.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]  # a model as it is saved

WINDOW = 100
_MARGIN = 20  # tokens at a window's edge that only give context

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?:https?://|www\.)\S+
      | (?:(?<!\w)\#)?{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*
      | (?<=\w)['’](?i:s|t|m|d|re|ve|ll)\b
      | (?<!\w)@\w+
      | &(?:amp|quot|lt|gt|\#\d+);
      | [{_UNSPACED}]+
      | \.{{2,}} | -{{2,}}
      | \S[\ufe0f\U0001f3fb-\U0001f3ff]?
    )""",
    re.VERBOSE,
)
_HASHTAG_JOINT = re.compile(r"(?<=#)(?=\w)|(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Z])")
_LOOKALIKES = str.maketrans("’‘`´“”„«»–—―‐øłđ", '\'\'\'\'"""""----old')


@dataclass(frozen=True)
class Tokens:
    """The tokens of some posts, window after window."""

    forms: list[str]  # the distinct tokens, each with the space before it
    form: Ints  # by token: which of those it is
    start: Ints
    end: Ints
    post: Ints
    owned: NDArray[np.bool_]  # false in a margin: another window answers for that token
    lengths: Ints  # by window

    @cached_property
    def firsts(self) -> Ints:
        """Each window's first token."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def line(self) -> Ints:
        """A number for each token's line. Only a line's first window owns its first token."""
        return np.cumsum(self.owned[self.firsts], dtype=np.int64)[self.window]

    @cached_property
    def window(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def plain(self) -> list[str]:
        return [plain(form.lstrip()) for form in self.forms]

    def covering(self, spans: Sequence[tuple[int, int, int]]) -> tuple[Ints, Ints, Ints]:
        """Find (post, start, end) spans, given in order, in every window that holds them whole.

        Returns, for each find, the span's index and its first and last tokens.
        """
        post, start, end = np.array(spans, np.int64).reshape(-1, 3).T
        nothing = np.zeros(0, np.int64)
        if not len(post) or not len(self.post):
            return nothing, nothing, nothing
        span = np.searchsorted((post << 32) + start, (self.post << 32) + self.end) - 1
        inside = (span >= 0) & (post[span] == self.post) & (self.start < end[span])
        continues = inside[1:] & inside[:-1] & (np.diff(span) == 0) & (np.diff(self.window) == 0)
        first = np.flatnonzero(inside & ~np.r_[False, continues])
        last = np.flatnonzero(inside & ~np.r_[continues, False])
        whole = (self.start[first] <= start[span[first]]) & (self.end[last] >= end[span[last]])
        return span[first][whole], first[whole], last[whole]


def tokenise(texts: Sequence[str]) -> Tokens:
    """Split ``texts`` into tokens. A blank text gives no window."""
    flat: list[str] = []
    windows: list[tuple[int, int, int, int, int]] = []
    for post, text in enumerate(texts):
        offset = 0
        for line in text.splitlines(keepends=True):
            for forms, skipped, owned_from, owned_to in _windows(_split(line.rstrip())):
                flat += forms
                windows.append((post, len(forms), offset + skipped, owned_from, owned_to))
            offset += len(line)

    index: dict[str, int] = {}
    form = np.array([index.setdefault(token, len(index)) for token in flat], np.int64)
    posts, lengths, offsets, owned_froms, owned_tos = np.array(windows, np.int64).reshape(-1, 5).T
    widths = np.array([len(token) for token in index], np.int64)[form]
    firsts = np.cumsum(lengths) - lengths
    end = np.cumsum(widths)
    end += np.repeat(offsets - (end - widths)[firsts], lengths)
    place = np.arange(len(form)) - np.repeat(firsts, lengths)
    return Tokens(
        forms=list(index),
        form=form,
        start=end - np.array([len(token.lstrip()) for token in index], np.int64)[form],
        end=end,
        post=np.repeat(posts, lengths),
        owned=(place >= np.repeat(owned_froms, lengths)) & (place < np.repeat(owned_tos, lengths)),
        lengths=lengths,
    )


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """``range(start, start + length)`` for each pair, joined."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def hashed(words: Iterable[str]) -> Keys:
    return np.array([crc32(word.encode()) for word in words], np.uint32)


def _split(line: str) -> list[str]:
    forms: list[str] = _TOKEN.findall(line)
    if "#" not in line:
        return forms
    return [
        part
        for form in forms
        for part in (_HASHTAG_JOINT.split(form) if form.lstrip()[0] == "#" else [form])
    ]


def _windows(forms: list[str]) -> Iterator[tuple[list[str], int, int, int]]:
    """Each window's tokens, the characters before it, and the range of tokens that it owns."""
    first = skipped = 0
    while first + WINDOW < len(forms):
        # A name belongs to the window in which it starts, so the wider margin is on the right.
        yield forms[first : first + WINDOW], skipped, _MARGIN * bool(first), WINDOW - 2 * _MARGIN
        step = WINDOW - 3 * _MARGIN
        skipped += sum(map(len, forms[first : first + step]))
        first += step
    if forms:
        yield forms[first:], skipped, _MARGIN * bool(first), WINDOW


def plain(token: str) -> str:
    """A token without the case, accents and typography that writers vary."""
    token = token.casefold()
    if token.startswith(("http://", "https://", "www.")):
        return "://"
    if token.isascii():
        return "&" if token == "&amp;" else token
    letters = unicodedata.normalize("NFKD", token.translate(_LOOKALIKES))
    kept = (letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cs"))
    return "".join(kept).strip() or "\ufffd"
