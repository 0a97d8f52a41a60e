"""Undo what a tool did to a text on its way into a file. Each text is judged by itself."""

import codecs
import html
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Literal

import polars as pl

Escape = Literal["line breaks", "bytes", "latin-1", "r", "entities", "html", "mojibake"]

#: What is undone in a text whose layout names no escapes, and what in every text and name.
MARKUP: tuple[Escape, ...] = ("bytes", "html")
GARBLING: tuple[Escape, ...] = ("r", "mojibake")

_ENTITY = re.compile(r"&#?\w{1,32};")
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)([^<>]*+)>")
_SURE_TAG = re.compile(r"(?i)<br ?/?>|<a [^<>]*href=|</(?:a|p|b|i|s|em|strong|span|div|li)>")
_BREAKS = {"p": "\n\n", "blockquote": "\n\n", "pre": "\n\n", "br": "\n", "li": "\n", "div": "\n"}

# R writes a character that the locale lacks as <U+0159>, and stray bytes as <e2><80><99>.
_R_CHARACTER, _R_BYTE = r"<U\+(?:00(?:0[0-9A-F]|10))?[0-9A-F]{4}>", "<[89a-f][0-9a-f]>"
_R_RUN = f"(?:{_R_CHARACTER}|{_R_BYTE}){{2,}}|{_R_CHARACTER}"


def unescape(text: str) -> str:
    """Decode HTML entities, but only whole ones: "rock&reggae" has no ® in it."""
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda entity: _decoded(entity[0]), text)


@lru_cache(maxsize=1_000)
def _decoded(entity: str) -> str:
    decoded = html.unescape(entity)
    return entity if len(decoded) > 1 and decoded.endswith(";") else decoded


def plain_text(content: str) -> str:
    """Strip HTML. Only blocks part words: Mastodon's hashtag is ``#<span>name</span>``."""
    pieces, at = [], 0
    quoting, depth = "", 0  # within the "RE: link" that stands in for a quoted post
    for tag in _TAG.finditer(content):
        closing, name = bool(tag[1]), tag[2].lower()
        if not depth:
            pieces += [content[at : tag.start()], _BREAKS.get(name, "")]
            if "quote-inline" in tag[3] and not closing:
                quoting, depth = name, 1
        elif name == quoting:
            depth += -1 if closing else 1
        at = tag.end()
    text = html.unescape("".join([*pieces, content[at:]]))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _from_html(text: str) -> str:
    """People write "<3" and put titles in angle brackets, so only well-known tags show HTML."""
    return plain_text(text) if _SURE_TAG.search(text) else unescape(text)


def _from_latin_1(text: str) -> str:
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def _from_bytes(text: str) -> str:
    with suppress(ValueError):
        return codecs.escape_decode(text[2:-1])[0].decode(errors="replace")
    return text


def _from_r(run: re.Match[str]) -> str:
    """An emoji may come as two surrogates. Bytes become mojibake, which is mended next."""
    text = "".join(chr(int(code, 16)) for code in re.findall(r"(\w+)>", run[0]))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _from_mojibake(text: str) -> str:
    import ftfy

    return ftfy.fix_encoding(text)


#: The texts that each escape can have touched, and what restores one, in the order of undoing.
_ESCAPES: dict[Escape, tuple[str, Callable[[str], str]]] = {
    "bytes": (r"""(?s)^b(?:'.*'|".*")$""", _from_bytes),
    "latin-1": (r"[\xc2-\xf4]", _from_latin_1),
    "line breaks": (r"\\n", lambda text: text.replace("\\n", "\n")),
    "r": (_R_RUN, lambda text: re.sub(_R_RUN, _from_r, text)),
    "entities": (r"&#?\w+;", unescape),
    "html": (r"<[/a-zA-Z]|&#?\w+;", _from_html),
    "mojibake": (r"[\x80-\u25ff\uf8ff-\ufb02\ufffd]{2}|[ÂÃâ]", _from_mojibake),
}


def restored(texts: pl.Series, escapes: Iterable[Escape]) -> pl.Series:
    """The texts as their authors wrote them."""
    for escape in sorted(escapes, key=[*_ESCAPES].index):
        sign, restore = _ESCAPES[escape]
        if len(touched := texts.str.contains(sign).arg_true()):
            written = texts.gather(touched).to_list()
            mended = {text: restore(text) for text in set(written)}
            texts = texts.clone().scatter(touched, [*map(mended.__getitem__, written)])
    return texts
