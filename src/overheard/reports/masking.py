"""Hide the phone numbers and e-mail addresses in text that a report quotes."""

import re

import polars as pl

_DOT = r"(?:\.| dot | ?[(\[]dot[)\]] ?)"
_EMAIL = re.compile(
    rf"(?<![\w.+'-])[\w.+'-]+(?:@| ?[(\[]at[)\]] ?| at (?=[\w-]+ dot ))[\w-]+(?:{_DOT}[\w-]+)+",
    re.IGNORECASE,
)
#: Seven digits or more, with whatever people put between them.
_DIGITS = re.compile(r"[+(]{0,2}\d(?:[\s()./_‐‑–—-]{0,3}\d){6,}")
_YEAR = r"(?:19|20)\d\d"
#: Such a run is left alone if it is only years or dates, perhaps with the hour of a time.
_DATES = re.compile(
    rf"(?:\W*(?:{_YEAR}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]{_YEAR}|{_YEAR})\b)+(?: \d\d?)?"
)


def without_contacts(texts: pl.Series) -> pl.Series:
    """Put ``[phone]`` or ``[e-mail]`` in place of each one.

    >>> without_contacts(pl.Series(["Blur, 1994-1997! Ring 07700 900123"])).item()
    'Blur, 1994-1997! Ring [phone]'
    """
    rows = texts.str.contains(r"(?i)@|[(\[]at[)\]]| dot |\d(?:\D{0,3}\d){6}").arg_true()
    return texts.clone().scatter(rows, pl.Series(map(_masked, texts.gather(rows)), dtype=pl.String))


def _masked(text: str) -> str:
    text = _EMAIL.sub("[e-mail]", text)
    return _DIGITS.sub(lambda run: run[0] if _DATES.fullmatch(run[0]) else "[phone]", text)
