"""Tell a log's idents, adverts and news from its music.

"News" is a song and Traffic a band, so such a word decides only with more evidence.
"""

import polars as pl

# The kinds of item that playout systems schedule between tracks.
_IMAGING = (
    r"ad|advert|advertis(?:ement|ing)|commercial|spot|promo|trail(?:er)?|sponsor(?:ship)?|psa"
    r"|underwriting|jingle|ident|(?:station|legal) ?id|sweeper|liner|stinger|bumper|imaging"
    r"|voice ?track|(?:ad|advert|commercial|station|mic|air) ?break|werbung|publicit[éà]|publicidad"
)
_NEWS = r"news|weather|travel|sport|bulletin|headlines|forecast|nachrichten|wetter|météo|noticias"
_SPEECH = f"{_NEWS}|traffic|verkehr"
_OTHER_TYPES = r"id|vt|com|break|talk|speech|link|bed|podcast|episode|audiobook"
_UNMISTAKABLE = (
    r"(?:station|legal) (?:id|ident)|ad break|(?:jingle|ident|sweeper|commercial break) \d+"
    rf"|^news(?: and | & |, | ?/ ?)(?:{_SPEECH})|(?:{_SPEECH}) (?:bulletin|headlines)"
)
_STATION = r"(?i)\w ?fm$|^radio \d|\w radio(?: ?\d)?$|\d\d\.\d|^\w+ news$"


def is_not_music() -> pl.Expr:
    """Whether a row of a log says so in its type, or shows it by its credit and title."""
    title = pl.col("title").fill_null("")
    credit = pl.coalesce("artist", "composer", pl.col("performers").list.first())
    is_ours = _letters(credit) == _letters(pl.col("station"))
    is_anonymous = credit.is_null() | is_ours | credit.str.contains(_STATION)
    is_short = pl.col("duration") <= 65
    signs = [
        _is(credit, _IMAGING),
        _is(credit, _SPEECH) & (_has(title, rf"{_NEWS}|update|report|hour|\d+ ?[ap]m|\d+:?00")),
        _has(title, _UNMISTAKABLE),
        # A concert's stream may be named after its artist.
        is_ours & (is_short | credit.str.contains(r"(?i:fm\b|radio)|\d\.\d|^[KW][A-Z]{2,3}$")),
        is_anonymous & _is(title, f"{_IMAGING}|{_SPEECH}"),
        is_anonymous & is_short & _has(title, f"{_IMAGING}|{_SPEECH}"),
        is_short & _has(title, r"advert|commercial|ident|sweeper|[1-6][05] ?(?:s|secs?)"),
    ]
    is_marked = _has_type(f"{_IMAGING}|{_SPEECH}|{_OTHER_TYPES}")
    return is_marked | (pl.any_horizontal(signs) & ~_has_type("music|song"))


def _has_type(words: str) -> pl.Expr:
    return pl.col("play_type").list.eval(_is(pl.element(), words)).list.any()


def _is(text: pl.Expr, words: str) -> pl.Expr:
    """Whether the text is one of the words, perhaps in the plural, in brackets or numbered."""
    return text.str.contains(rf"(?i)^[\W_]*(?:{words})s?[\W_\d]*$")


def _has(text: pl.Expr, words: str) -> pl.Expr:
    return text.str.replace_all("_", " ").str.contains(rf"(?i)\b(?:{words})s?\b")


def _letters(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().str.replace_all(r"\W", "")
