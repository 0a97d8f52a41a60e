"""A line from one of each artist's posts, to show why it was found."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from overheard.indexer.snapshot import Snapshot
from overheard.search.posts import best_hits
from overheard.storage.interface import PostFilter, Query
from overheard.text.highlight import snippets

_ARTISTS_AT_ONCE = 200
#: So many of an artist's best posts are looked through for one with the phrase in lower case.
_CANDIDATES = 3


def artist_snippets(
    snapshot: Snapshot,
    where: PostFilter,
    typed: Sequence[str],
    matched: Mapping[str, Sequence[str]],
) -> list[str]:
    """For each artist, by what was typed and its own ``matched`` phrases alone."""
    groups: dict[tuple[str, ...], dict[str, Sequence[str]]] = defaultdict(dict)
    for artist, phrases in matched.items():
        if phrases:
            groups[tuple(dict.fromkeys([*typed, *phrases]))][artist] = phrases
    shown: dict[str, str] = {}
    for phrases, asked in groups.items():
        texts = _best_texts(snapshot, Query([phrases]), where, asked)
        shown.update(zip(texts, snippets(list(texts.values()), phrases), strict=True))
    return [shown.get(artist, "") for artist in matched]


def _best_texts(
    snapshot: Snapshot, query: Query, where: PostFilter, matched: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """Each artist's best post. One search serves most artists, and is repeated for the rest."""
    texts: dict[str, str] = {}
    while lacking := [artist for artist in matched if artist not in texts]:
        asked = {artist: list[str]() for artist in lacking[:_ARTISTS_AT_ONCE]}
        limit = _CANDIDATES * len(asked)
        hits = best_hits(snapshot, query, replace(where, artists=list(asked)), limit)
        for hit in hits:
            for artist in asked.keys() & hit.artists:
                asked[artist].append(hit.text)
        for artist, own in asked.items():
            # With capitals, a phrase is likelier to be part of a name or a title.
            plain = [t for t in own[:_CANDIDATES] if any(each in t for each in matched[artist])]
            if plain or len(own) >= _CANDIDATES or len(hits) < limit:
                texts[artist] = (plain or own or [""])[0]
    return texts
