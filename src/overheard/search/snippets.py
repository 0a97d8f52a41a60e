"""A line from one of each artist's posts, to show why it was found."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from overheard.indexer.view import View
from overheard.search.posts import best_hits
from overheard.storage.interface import PostFilter, Query
from overheard.text.highlight import snippets

_ARTISTS_AT_ONCE = 200
#: So many of an artist's best posts are looked through for one with the phrase in lower case.
_CANDIDATES = 3


def artist_snippets(
    view: View, where: PostFilter, artists: Sequence[str], matched: Sequence[Sequence[str]]
) -> list[str]:
    """Each rests on its artist's own ``matched`` phrases, whoever else was found."""
    groups = defaultdict(list)
    for artist, phrases in zip(artists, matched, strict=True):
        if phrases:
            groups[tuple(phrases)].append(artist)
    shown: dict[str, str] = {}
    for phrases, asked in groups.items():
        # With capitals, a phrase is likelier to be part of a name or a title.
        plain = re.compile("|".join(map(re.escape, phrases)))
        found = _best_texts(view, Query([phrases]), where, asked)
        texts = [next(filter(plain.search, own), own[0]) if own else "" for own in found]
        shown.update(zip(asked, snippets(texts, phrases), strict=True))
    return [shown.get(artist, "") for artist in artists]


def _best_texts(
    view: View, query: Query, where: PostFilter, artists: Sequence[str]
) -> list[list[str]]:
    """Each artist's best posts. One search serves most artists, and is repeated for the rest."""
    texts: dict[str, list[str]] = {}
    while lacking := [artist for artist in artists if artist not in texts]:
        asked = {artist: list[str]() for artist in lacking[:_ARTISTS_AT_ONCE]}
        limit = 2 * _CANDIDATES * len(asked)
        hits = best_hits(view, query, replace(where, artists=list(asked)), limit)
        for hit in hits:
            for artist in asked.keys() & hit.artists:
                asked[artist].append(hit.text)
        for artist, own in asked.items():
            if len(own) >= _CANDIDATES or len(hits) < limit:
                texts[artist] = own[:_CANDIDATES]
    return [texts[artist] for artist in artists]
