"""What the reader found in some posts: as two frames, and as the text that is stored.

A stored reading is a JSON list of integers: the post's own numbers, and then each span's. Faint and
overlapping spans are kept, since the rest of a collection may bear them out.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from overheard.ner.reader.heads import KIND, KINDS, MUSIC, OPINION, SUBJECT
from overheard.ner.taggers import crf
from overheard.ner.taggers.arrays import Floats
from overheard.records import OPINIONS
from overheard.text.language import languages
from overheard.text.tokens import Ints

# A post has its language, whether that is understood, two opinions, its kinds and its topic. A span
# has its start, end, label, score and opinion. An opinion is its negative and positive shares.
_POST_NUMBERS, _SPAN_NUMBERS = 7 + len(KINDS), 6
_SIDES = [OPINIONS.index("negative"), OPINIONS.index("positive")]
_WORK = crf.LABELS.index("Work")


class Readings(NamedTuple):
    """Two frames, whose opinions are null where a post's language is beyond the model."""

    #: ``language``, ``understood``, and the probability of ``music``, of each of ``KINDS`` and of
    #: each of ``OPINIONS``, both for the whole post and, as ``subject_positive`` and so on, for
    #: whoever it is about.
    posts: pl.DataFrame
    #: ``post`` (its row), ``start``, ``end``, ``is_work``, ``score`` and each of ``OPINIONS``.
    spans: pl.DataFrame


def pack(
    language: pl.Series,
    understood: pl.Series,
    posts: Floats,
    span_post: Ints,
    places: Ints,
    chances: Floats,
) -> pl.Series:
    """The stored form of each post.

    ``posts`` has the probabilities of a post's classes. For each span, ``places`` has the start,
    end and label, and ``chances`` the score and the probabilities of the opinions.
    """
    code = (language.cast(pl.Enum(languages())).to_physical() + 1).fill_null(0).to_numpy()
    opinions = [posts[:, head][:, _SIDES] for head in (OPINION, SUBJECT)]
    shares = np.column_stack([*opinions, posts[:, KIND], posts[:, MUSIC][:, 1]])
    of_posts = np.column_stack([code, understood, _thousandths(shares)])
    sides = chances[:, 1:][:, _SIDES]
    of_spans = np.column_stack([places, _thousandths(chances[:, 0]), _thousandths(sides)])
    order = np.lexsort([*places.T[::-1], span_post])
    owners = np.arange(len(posts)).repeat(_POST_NUMBERS), span_post[order].repeat(_SPAN_NUMBERS)
    numbers = pl.DataFrame(
        {"post": np.r_[owners], "number": np.r_[of_posts.ravel(), of_spans[order].ravel()]}
    )
    lists = numbers.group_by("post", maintain_order=True).agg(pl.col("number").cast(pl.String))
    return "[" + lists["number"].list.join(",") + "]"


def unpack(stored: pl.Series) -> Readings:
    """What ``Reader.read`` found, as numbers."""
    numbers = stored.str.json_decode(pl.List(pl.Int64))
    head, rest = numbers.list.head(_POST_NUMBERS), numbers.list.slice(_POST_NUMBERS)
    code, flag, *shares = head.explode().drop_nulls().to_numpy().reshape(-1, _POST_NUMBERS).T
    language = pl.Series([None, *languages()], dtype=pl.String).gather(code)
    understood = pl.Series(flag > 0)
    posts = pl.DataFrame(
        {
            "language": language,
            "understood": understood,
            "music": shares[-1] / 1000,
            **_opinions(shares[0], shares[1], understood),
            **{kind: np.maximum(shares[4 + n], 1) / 1000 for n, kind in enumerate(KINDS)},
            **_opinions(shares[2], shares[3], understood, "subject_"),
        }
    )

    columns = rest.explode().drop_nulls().to_numpy().reshape(-1, _SPAN_NUMBERS).T
    start, end, label, score, negative, positive = columns
    post = np.repeat(np.arange(len(stored)), rest.list.len().to_numpy() // _SPAN_NUMBERS)
    places = {"post": post, "start": start, "end": end, "is_work": label == _WORK}
    opinions = _opinions(negative, positive, understood.gather(post))
    return Readings(posts, pl.DataFrame({**places, "score": score / 1000, **opinions}))


def likeliest(spans: pl.DataFrame) -> pl.DataFrame:
    """The spans that the tagger would give as its mentions."""
    spans = spans.filter(pl.col("score") > crf.THRESHOLD)
    columns = (spans[name].to_numpy() for name in ("post", "start", "end", "score"))
    return spans[crf.without_overlaps(*columns)]


def with_texts(spans: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Add the ``text`` of each span."""
    # Python finds a character at once, where a column of UTF-8 counts up to it.
    whole = texts.to_list()
    places = zip(*(spans[name].to_list() for name in ("post", "start", "end")), strict=True)
    words = [whole[post][start:end] for post, start, end in places]
    return spans.with_columns(text=pl.Series(words, dtype=pl.String))


def _thousandths(shares: Floats) -> Ints:
    return np.minimum(np.rint(shares * 1000), 1000).astype(np.int64)


def _opinions(
    negative: Ints, positive: Ints, understood: pl.Series, prefix: str = ""
) -> dict[str, pl.Series]:
    thousandths = np.maximum([negative, 1000 - negative - positive, positive], 1)
    shares = np.where(understood.to_numpy(), thousandths / 1000, np.nan)
    return {
        prefix + opinion: pl.Series(each, nan_to_null=True)
        for opinion, each in zip(OPINIONS, shares, strict=True)
    }
