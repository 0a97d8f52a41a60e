"""Labelled posts written as one string: {a Contributor} and <a Work>."""

import re

from overheard.ner.taggers.augment import post_of

_LABELS = {"{": "Contributor", "<": "Work"}


def labelled(marked):
    pieces = re.split(r"(\{.*?\}|<.*?>)", marked)
    return post_of(
        (piece[1:-1], _LABELS[piece[0]]) if number % 2 else (piece, None)
        for number, piece in enumerate(pieces)
    )


def marked(text, mentions):
    for mention in reversed(mentions):
        opening, closing = "{}" if mention.label == "Contributor" else "<>"
        text = f"{text[: mention.start]}{opening}{mention.text}{closing}{text[mention.end :]}"
    return text


def station_posts(count, first=0):
    """Made-up posts in a house style that no shipped model knows, about made-up names."""

    def word(number):
        return "".join("zokaviluremtu"[(number * step) % 13] for step in (1, 3, 4, 7)) + str(number)

    forms = ["cue <{}> via {{{}}} thanks", "{{{1}}} :: <{0}> :: studio two", "no cue {} today {}"]
    return [
        labelled(forms[number % 3].format(word(number), word(number + 500)))
        for number in range(first, first + count)
    ]
