"""Small helpers for the words of a message."""

import re


def counted(number: int, noun: str) -> str:
    """The number with its noun, as in "1 post" and "2,000 posts"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def without_login(text: str) -> str:
    """``text`` without the user and password of a URL in it."""
    return re.sub(r"(?s)(?<=://).*@", "", text)
