"""The ordinary words for what people type: emoji, shortcodes and stretched words."""

import re
import unicodedata

_EMOJI_OR_SHORTCODE = re.compile(r":([\w-]+):|(.)")
_NAME_WORD = re.compile(r"[^\W_]+")
_STRETCH = re.compile(r"([^\W\d])\1{2,}")
_MOST_EMOJI = 3
# Unicode's names are older than coloured emoji, so the red heart is a "heavy black heart".
_FILLER = {"heavy", "black", "white", "sign", "symbol", "shaped", "face"}
_FILLER |= {"of", "the", "with", "and", "in"}


def emoji_words(run: str) -> list[str]:
    """The names of the first few different emoji in a run, word by word.

    >>> emoji_words("❤️❤️:fire::fire:")
    ['heart', 'fire']
    """
    names = (code or _name(sign) for code, sign in _EMOJI_OR_SHORTCODE.findall(run[:200]))
    distinct = list(dict.fromkeys(filter(None, names)))[:_MOST_EMOJI]
    words = _NAME_WORD.findall(" ".join(distinct).lower())
    return [word for word in words if word not in _FILLER] or ["emoji"]


def unstretched(word: str, repeats: int = 1) -> str:
    """``word`` with each run of three or more like letters cut down: "soooo" is "so"."""
    return _STRETCH.sub(r"\1" * repeats, word)


def _name(sign: str) -> str:
    if unicodedata.category(sign) != "So":  # a joiner, a skin tone or a space
        return ""
    name = unicodedata.name(sign, "")
    return "flag" if name.startswith("REGIONAL INDICATOR") else name
