"""Plays from a station bot's posts: "Now Playing A, B - Title #tags URL".

The hashtags repeat the credits without spaces or punctuation. They tell which commas and hyphens
belong to a name, and which part one name from the next or the credits from the title.
"""

import re
from dataclasses import dataclass

import polars as pl

from overheard.records import NAMES
from overheard.sources.layouts.dialect import PRIVATE
from overheard.sources.tables.table import Table
from overheard.text.names import name_key

_OPENING = re.compile(r"\W*(?:now ?playing|np|on air now|playing now)\b[\s:–—-]*", re.IGNORECASE)
_TRAILER = re.compile(r"(?:https?://\S+|(?:[#@]\w*[^\W\d][^\s,]*,?)+|[#@]\w*(?:…|\.\.\.)|,)")
_DASH = re.compile(r" [-–—] ")
_CUT = re.compile(r"\s*(?:\.\.\.|…)$")
_BY = re.compile(r"[\"“](?P<title>.+)[\"”] by (?P<credits>.+)")
# What follows such a comma cannot be a credit of its own.
_GOES_ON = re.compile(r"(?:[JS]r\.?|I{2,3}|IV|Inc\.?)$|\d{3}\b|& |and ")
_NAMES_WITH_COMMAS = (
    "Earth, Wind & Fire",
    "Blood, Sweat & Tears",
    "Crosby, Stills & Nash",
    "Crosby, Stills, Nash & Young",
    "Emerson, Lake & Palmer",
    "Peter, Paul and Mary",
    "Tyler, The Creator",
    "Black Country, New Road",
)
_LONGEST = 2000  # characters; no bot's post is longer
_MOST_PARTS = 5  # that commas cut one name into


@dataclass(frozen=True, slots=True)
class _Post:
    tags: list[str]
    #: Each way to part the credits, cut at their commas, from the title. If the bot cut a title
    #: short, it ends in an ellipsis.
    readings: list[tuple[list[str], str]]


def _post(text: str) -> _Post:
    opening = _OPENING.match(text) if len(text) <= _LONGEST else None
    words, tags = text[opening.end() :].split() if opening else [], []
    while words and _TRAILER.fullmatch(words[-1]):
        tags += re.findall(r"[#@]([^#@,]+)", words.pop())
    body = " ".join(words)
    dashes = list(_DASH.finditer(body))[:_MOST_PARTS]
    readings = [(body[: dash.start()], _CUT.sub("…", body[dash.end() :])) for dash in dashes]
    if by := _BY.fullmatch(body):
        readings = [(by["credits"], by["title"])]
    return _Post(tags, [(re.split(r", (?![^(]*\))", names), title) for names, title in readings])


def _runs(parts: list[str], at: int) -> list[str]:
    """The names that could start at a part, the longest first."""
    return [", ".join(parts[at:end]) for end in range(min(at + _MOST_PARTS, len(parts)), at, -1)]


def _keys(posts: list[_Post]) -> dict[str, str]:
    """The key of each tag and possible name. A tag runs "The" and "and" into it, or drops them."""
    parts = (parts for post in posts for parts, _ in post.readings)
    names = {name for each in parts for at in range(len(each)) for name in _runs(each, at)}
    names.update(_NAMES_WITH_COMMAS, *(post.tags for post in posts))
    spelt = pl.Series([*names], dtype=pl.String)
    return dict(zip(spelt, name_key(spelt).str.replace_all("^the|and| ", ""), strict=True))


def _reading(post: _Post, keys: dict[str, str]) -> tuple[list[str], str | None]:
    """Titles have dashes more often than names do: the first parts, unless the tags disagree."""
    tags = {keys[tag] for tag in post.tags}
    whole = tags | {keys[name] for name in _NAMES_WITH_COMMAS}

    def credits(parts: list[str]) -> list[str]:
        names: list[str] = []
        at = 0
        while at < len(parts):
            runs = _runs(parts, at)
            name = next((run for run in runs if keys[run] in whole), runs[-1])
            at += len(runs) - runs.index(name)
            if names and _GOES_ON.match(name) and keys[name] not in tags:
                name = f"{names.pop()}, {name}"
            names.append(name)
        return names

    readings = [(credits(parts), title) for parts, title in post.readings]
    return max(readings, key=lambda each: len(tags & {*map(keys.get, each[0])}), default=([], None))


def read_announcements(table: Table) -> None:
    """Fill in the title and credits of each post that announces a track; leave out the rest.

    A bot does not say who wrote a piece and who plays it. A lone credit is the artist; of several,
    the first is the composer, as in the BBC Radio 3 bot's posts.
    """
    table.leave_out(pl.col("withdrawn").is_not_null(), PRIVATE)
    table.leave_out(pl.col("repost_of").is_not_null(), "reposts")
    posts = [_post(text or "") for text in table.rows["text"]]
    keys = _keys(posts)
    found = [_reading(post, keys) for post in posts]
    credits = pl.lit(pl.Series([names for names, _ in found], dtype=NAMES))
    several = credits.list.len() > 1
    table.rows = table.rows.with_columns(
        title=pl.Series([title for _, title in found], dtype=pl.String),
        artist=pl.when(~several).then(credits.list.first()),
        composer=pl.when(several).then(credits.list.first()),
        performers=credits.list.slice(1),
        others=pl.struct(post="text").struct.json_encode(),
        extra=pl.lit(None, pl.String),
    )
    table.leave_out(pl.col("title").is_null(), "announce no track")
