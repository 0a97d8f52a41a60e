"""Data augmentation: a labelled post as someone else might have typed it, with its labels."""

import re
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

from overheard.records import Label, Mention
from overheard.sources.labelled import LabelledPost

#: A post as a run of texts, each a mention or the words between two.
Parts = list[tuple[str, Label | None]]

_OPENINGS = ("@listener ", "RT @radio: ", "🎶 ", "🎻  ", "❤️ ", "#np ", "Wow! ", "* ", "1. ")
_ENDINGS = (" 😍", " 🔥🔥", "🎵", " 👏", " #music", " #NowPlaying", " @radio", " www.example.org")


def parts_of(post: LabelledPost) -> Parts:
    parts: Parts = []
    end = 0
    for mention in post.mentions:
        parts += [(post.text[end : mention.start], None), (mention.text, mention.label)]
        end = mention.end
    return [*parts, (post.text[end:], None)]


def post_of(parts: Iterable[tuple[str, Label | None]]) -> LabelledPost:
    text, mentions = "", []
    for words, label in parts:
        if label and (name := words.strip()):
            start = len(text) + words.index(name)
            mentions.append(Mention(start, start + len(name), name, label))
        text += words
    return LabelledPost(text, tuple(mentions))


def names_in(posts: Iterable[LabelledPost]) -> dict[Label, list[str]]:
    """Every mention's text, by label, to swap into other posts."""
    names: dict[Label, list[str]] = {}
    for post in posts:
        for mention in post.mentions:
            names.setdefault(mention.label, []).append(mention.text)
    return names


def swapped(post: LabelledPost, names: Mapping[Label, Sequence[str]], rng: Random) -> LabelledPost:
    """The same sentence about other Contributors and Works."""
    case = str.lower if post.text.islower() else str
    return post_of(
        (case(rng.choice(names[label])) if label else words, label)
        for words, label in parts_of(post)
    )


def retyped(post: LabelledPost, rng: Random, lower: float = 0.35) -> LabelledPost:
    """The post with some of: another case, no punctuation, typos, hashtags and emoji.

    ``lower`` is the chance that it all comes out in lower case.
    """
    parts = parts_of(post)

    def change(edit: Callable[[str], str], names: bool = True, others: bool = True) -> None:
        parts[:] = [
            (edit(words) if (names if label else others) else words, label)
            for words, label in parts
        ]

    if rng.random() < 0.1:
        change(lambda words: mistyped(words, rng))
    if rng.random() < 0.03 and post.mentions:
        at = 2 * rng.randrange(len(post.mentions)) + 1
        name, label = parts[at]
        if len(name) < 25 and parts[at - 1][0][-1:] in ("", " ") and parts[at + 1][0][:1] in " .!":
            parts[at : at + 1] = [("#", None), (hashtagged(name), label)]
    if rng.random() < lower:
        change(str.lower)
        if rng.random() < 0.5:
            change(lambda words: re.sub(r"(?<=\w)['’](?=\w)", "", words))
            parts = _unpunctuated(parts, rng)
    elif (draw := rng.random()) < 0.1:
        change(str.lower, others=False)
    elif draw < 0.14:
        change(lambda words: re.sub(r"(?<![\w'’])[a-z]", lambda first: first[0].upper(), words))
    elif draw < 0.17:
        change(str.upper)
    if rng.random() < 0.04:
        parts.insert(0, (rng.choice(_OPENINGS), None))
    if rng.random() < 0.08:
        parts.append((rng.choice(_ENDINGS), None))
    return post_of(parts)


def hashtagged(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", name))


def mistyped(words: str, rng: Random) -> str:
    """Drop, double, change or swap a letter in about one long word in three."""

    def typo(match: re.Match[str]) -> str:
        word, at = match[0], rng.randrange(1, len(match[0]) - 1)
        if rng.random() > 0.3:
            return word
        one, two = word[at], word[at + 1]
        typed = [two, one + one + two, rng.choice(string.ascii_lowercase) + two, two + one]
        return word[:at] + rng.choice(typed) + word[at + 2 :]

    return re.sub(r"[^\W\d_]{5,}", typo, words)


def _unpunctuated(parts: Parts, rng: Random) -> Parts:
    stop = rng.choice([" ", " ", " | "])
    bare: Parts = []
    for words, label in parts:
        if label is None and bare and words[:2] in ("'s", "’s"):
            bare[-1], words = (bare[-1][0] + "s", bare[-1][1]), words[2:]
        if label is None and "//" not in words:
            words = re.sub(r"[.?!]+ (?=\w)|[(\[]", stop, words)
            words = re.sub(r" +", " ", re.sub(r"[,.?!:;\"“”‘’'*)\]–—-]", " ", words))
        elif label:
            words = re.sub(r"[,.!?]", "", words) or words
        bare.append((words, label))
    return bare
