"""Who a post is by: a listener, someone passing on another's post, or the station itself."""

from collections.abc import Collection

import polars as pl

from overheard.text.names import name_key
from overheard.text.patterns import REPOST

_BOT = r"(?:^|[\W_])(?i:bot)$|[a-z0-9]Bot$|(?i:now_?playing)"
#: What an account adds to its station's name: @KEXPplaylist is KEXP's, but @kexpfan is not.
_AFFIXES = r"the|radio|fm|am|dab|official|music|live|studio|news|playlist|onair|np|bot|hq|[0-9]"


def is_repost() -> pl.Expr:
    """Whether a post passes on another's, by its ``repost_of`` or its ``text``."""
    return pl.col("repost_of").is_not_null() | pl.col("text").str.contains(REPOST)


def person(id: str) -> pl.Expr:
    """What all of one ``author``'s posts share. A post with no author goes by its ``id`` column."""
    return pl.struct("source", pl.coalesce(pl.col("author").str.to_lowercase(), " " + pl.col(id)))


def is_stations_own(posts: pl.DataFrame, marked: Collection[str]) -> pl.Series:
    """Whether a post is by a bot, by its ``station`` or by a ``marked`` account, or reposts one."""
    station = name_key(posts["station"]).str.replace_all(" ", "")
    own = name_key(pl.Series(list(marked), dtype=pl.String)).implode()
    is_own = pl.repeat(False, posts.height, eager=True)
    for author in (posts["author"], posts["text"].str.extract(REPOST)):
        handle = author.str.strip_prefix("@").str.replace(r"@.*|\.bsky\.social$", "")
        key = name_key(handle).str.replace_all(" ", "")
        bare, name = (
            each.str.replace_all(f"^(?:{_AFFIXES})+|(?:{_AFFIXES})+$", "")
            for each in (key, station)
        )
        is_namesake = (key == station) | ((bare == name) & (name.str.len_chars() > 2))
        is_listed = name_key(author).is_in(own) | name_key(handle).is_in(own)
        is_own |= (is_namesake | is_listed | handle.str.contains(_BOT)).fill_null(False)
    return is_own
