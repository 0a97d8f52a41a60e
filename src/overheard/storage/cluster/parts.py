"""Which parts of the artists' documents a write must rewrite."""

from collections import Counter, defaultdict

import polars as pl

from overheard.storage.cluster.connection import Json
from overheard.storage.cluster.queries import all_of, any_of, either, holding
from overheard.text.phrases import BETWEEN_POSTS, without_posts

#: Once an artist has this many parts of under so many words, they are joined.
MOST_SMALL_PARTS, SMALL_PART_WORDS = 16, 10_000

#: For more posts than this, all their artists' parts are read. A post is sought by its first words.
_MOST_TO_SEEK, _FIRST_WORDS = 50, 12

_REST = pl.Schema({"part": pl.Int64(), "artist": pl.String(), "terms": pl.String()})


class Cuts:
    """Posts to take out of ``all_terms``. Any with the same terms will do, since counts add up."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._posts: dict[str, Counter[str]] = defaultdict(Counter)
        for artist, terms in rows.select("artist", "terms").iter_rows():
            self._posts[artist].update(terms.split(BETWEEN_POSTS))

    def __bool__(self) -> bool:
        return any(posts.total() for posts in self._posts.values())

    def holders(self) -> Json:
        """The query for the parts that may hold them."""
        if sum(map(len, self._posts.values())) > _MOST_TO_SEEK:
            return any_of("artist", list(self._posts))
        return either(
            *(
                all_of(any_of("artist", [artist]), *([holding(start)] if start else []))
                for artist, posts in self._posts.items()
                for start in {" ".join(post.split()[:_FIRST_WORDS]) for post in posts}
            )
        )

    def apply(self, parts: pl.DataFrame) -> pl.DataFrame:
        """The parts that hold any, each with the ``terms`` that are left, or null."""
        cut = []
        for part, artist, terms in parts.select(*_REST).iter_rows():
            kept = without_posts(terms, self._posts[artist])
            if len(kept) <= terms.count(BETWEEN_POSTS):
                cut.append((part, artist, BETWEEN_POSTS.join(kept) if kept else None))
        return pl.DataFrame(cut, _REST, orient="row")
