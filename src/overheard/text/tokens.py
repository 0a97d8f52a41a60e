"""Cut posts into tokens, each with its place in the original text.

Unlike index terms, these keep their case and include punctuation, since both mark out names. Each
line of a post is read apart, and a long line in overlapping windows. HTML tags are no tokens, and
emoji only on request: they leave a gap, which no name crosses.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from overheard.text.folding import fold_each
from overheard.text.patterns import EMOJI, HTML_BREAK, HTML_TAG, SHORTCODE

Ints = NDArray[np.int64]

WINDOW = 100
_MARGIN = 20  # tokens at a window's edge that only give context

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
# The names of flags have a capital: ":Brazil:".
_EMOJI_RUN = rf"(?:{EMOJI}|{SHORTCODE}|(?<!\w):[A-Z][\w-]+:)+"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?:https?://|www\.)\S+
      | (?:(?<!\w)\#)?{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*
      | (?<=\w)['’](?i:s|t|m|d|re|ve|ll)\b
      | (?<!\w)@\w+
      | &(?:amp|quot|lt|gt|\#\d+);
      | [{_UNSPACED}]+
      | {_EMOJI_RUN}
      | \.{{2,}} | -{{2,}}
      | \S
    )""",
    re.VERBOSE,
)
_HASHTAG_JOINT = re.compile(r"(?<=#)(?=\w)|(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Z])")
_IS_EMOJI = re.compile(rf"\s*{_EMOJI_RUN}")
_HTML = re.compile(f"({HTML_BREAK})|{HTML_TAG}")
_GAP = "\u2001"  # a space that nobody types
_LINKS = ("http://", "https://", "www.")
_STAND_INS = {"&amp;": "&", "`": "'", "": "\ufffd"}


@dataclass(frozen=True)
class Tokens:
    """The tokens of some posts, window after window."""

    forms: list[str]  # the distinct tokens, each with the space before it
    plain: list[str]  # the same without the space, folded
    form: Ints  # by token: which of those it is
    start: Ints
    end: Ints
    post: Ints
    owned: NDArray[np.bool_]  # false in a margin: another window answers for that token
    follows_gap: NDArray[np.bool_]  # an HTML tag, or an emoji that was left out, comes just before
    lengths: Ints  # by window
    posts: int  # how many texts there were, blank ones included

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
    def is_emoji(self) -> NDArray[np.bool_]:
        """By form: whether it is a run of emoji or shortcodes."""
        return np.array([bool(_IS_EMOJI.match(form)) for form in self.forms], bool)

    def without_emoji(self) -> "Tokens":
        is_emoji = self.is_emoji[self.form]
        lengths = np.bincount(self.window[~is_emoji])
        follows_gap = self.follows_gap | np.roll(is_emoji, 1)
        follows_gap[self.firsts] = False
        marked = replace(self, follows_gap=follows_gap)
        return marked._of_rows(np.flatnonzero(~is_emoji), lengths[lengths > 0])

    def of_windows(self, windows: Ints) -> "Tokens":
        """The tokens of those windows alone."""
        lengths = self.lengths[windows]
        return self._of_rows(ranges(self.firsts[windows], lengths), lengths)

    def _of_rows(self, rows: Ints, lengths: Ints) -> "Tokens":
        is_used = np.bincount(self.form[rows], minlength=len(self.forms)) > 0
        return Tokens(
            forms=list(compress(self.forms, is_used.tolist())),
            plain=list(compress(self.plain, is_used.tolist())),
            form=(np.cumsum(is_used) - 1)[self.form[rows]],
            start=self.start[rows],
            end=self.end[rows],
            post=self.post[rows],
            owned=self.owned[rows],
            follows_gap=self.follows_gap[rows],
            lengths=lengths,
            posts=self.posts,
        )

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
    """Split ``texts`` into words and signs. A text that has neither gives no window."""
    return tokenise_with_emoji(texts).without_emoji()


def tokenise_with_emoji(texts: Sequence[str]) -> Tokens:
    """Like :func:`tokenise`, but each run of emoji is a token too."""
    flat: list[str] = []
    windows: list[tuple[int, int, int, int, int]] = []
    for post, text in enumerate(texts):
        offset = 0
        for line in _with_gaps(text).splitlines(keepends=True):
            for forms, skipped, owned_from, owned_to in _windows(_split(line.rstrip())):
                flat += forms
                windows.append((post, len(forms), offset + skipped, owned_from, owned_to))
            offset += len(line)

    index: dict[str, int] = defaultdict(count().__next__)  # numbers each form as it is first met
    form = np.fromiter(map(index.__getitem__, flat), np.int64, len(flat))
    posts, lengths, offsets, owned_froms, owned_tos = np.array(windows, np.int64).reshape(-1, 5).T
    widths = np.array([len(token) for token in index], np.int64)[form]
    firsts = np.cumsum(lengths) - lengths
    end = np.cumsum(widths)
    end += np.repeat(offsets - (end - widths)[firsts], lengths)
    place = np.arange(len(form)) - np.repeat(firsts, lengths)
    bare = [token.lstrip() for token in index]
    return Tokens(
        forms=list(index),
        plain=plain(bare),
        form=form,
        start=end - np.array(list(map(len, bare)), np.int64)[form],
        end=end,
        post=np.repeat(posts, lengths),
        owned=(place >= np.repeat(owned_froms, lengths)) & (place < np.repeat(owned_tos, lengths)),
        follows_gap=np.array([_GAP in token for token in index], bool)[form],
        lengths=lengths,
        posts=len(texts),
    )


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """``range(start, start + length)`` for each pair, joined."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def plain(tokens: Sequence[str]) -> list[str]:
    """Tokens without what writers vary, and with all links alike."""
    folded = map(str.strip, fold_each(tokens))
    return ["://" if word.startswith(_LINKS) else _STAND_INS.get(word, word) for word in folded]


def _with_gaps(text: str) -> str:
    """Blank out HTML tags, keeping every offset."""
    if "<" not in text:
        return text
    return _HTML.sub(lambda found: ("\n" if found[1] else _GAP) * len(found[0]), text)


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
