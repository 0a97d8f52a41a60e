"""The words and phrases that set some of an artist's posts apart from the others.

Terms are ranked by their log-odds ratio with an informative Dirichlet prior, over its standard
deviation (Monroe, Colaresi and Quinn 2008, equations 16, 20 and 22).
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.repeats import gist
from overheard.artists.tokens import Tokens
from overheard.indexer.snapshot import Snapshot
from overheard.records import ALL_TERMS, IDENTITY, STORED_POST
from overheard.storage.interface import PostFilter
from overheard.text.everyday import FUNCTION_WORDS
from overheard.text.patterns import REPOST

#: The prior is the artist's own posts, scaled down to at most this many uses of terms.
_PRIOR_USES = 500
#: Function words that still say something at the start of a phrase: "too loud", "not great".
_DEGREES = frozenset(["too", "not", "no", "never", "so"])
_HANDLE = r"@[\w.@-]+|/u/\w+"
_FOUND = pl.Schema(
    {
        "term": pl.String(),
        "score": pl.Float64(),
        "posts": pl.Int64(),
        "other_posts": pl.Int64(),
        "example": pl.String(),
        "post_id": pl.String(),
    }
)


def contrast(
    snapshot: Snapshot,
    artist: str,
    where: PostFilter,
    opinions: Sequence[str],
    term_set: str,
    n: int,
) -> pl.DataFrame:
    """The ``n`` terms most typical of the artist's posts that pass ``where`` and have ``opinions``.

    A post counts once for a term, and so do all its copies on the same side.
    """
    columns = [*IDENTITY, "text"]
    batches = snapshot.reader.posts(PostFilter([artist]), columns)
    posts = pl.concat([STORED_POST.to_frame().select(columns), *batches])
    marks = _chosen(snapshot, artist, where, opinions).unique().with_columns(is_chosen=True)
    posts = posts.join(marks, on=IDENTITY, how="left").with_columns(
        pl.col("is_chosen").is_not_null()
    )
    # The shortest post comes first, as the copy to keep and as the example to show.
    posts = posts.sort(pl.col("text").str.len_chars(), *IDENTITY)
    posts = posts.filter(pl.struct("is_chosen", gist(pl.col("text"))).is_first_distinct())
    if posts["is_chosen"].n_unique() < 2:
        return _FOUND.to_frame()

    uses = _uses(snapshot, artist, posts["text"], term_set).unique()
    is_chosen = pl.lit(posts["is_chosen"]).gather("post")
    counts = (
        uses.with_columns(is_chosen=is_chosen)
        .group_by("term")
        .agg(
            posts=pl.col("is_chosen").sum(),
            other_posts=(~pl.col("is_chosen")).sum(),
            first=pl.col("post").filter("is_chosen").min(),
        )
    )
    if counts.height < 2:
        return _FOUND.to_frame()
    scores = z_scores(counts["posts"].to_numpy(), counts["other_posts"].to_numpy())
    best = counts.with_columns(score=scores.round(12)).filter(
        pl.col("score") > 0, pl.col("posts") > 0
    )
    words = pl.col("term").str.count_matches(" ")
    best = best.sort("score", words, "term", descending=[True, False, False]).head(n)
    examples = posts.select(example="text", post_id="id")[best["first"]]
    return best.hstack(examples).select(_FOUND.names()).cast(_FOUND)


def _chosen(
    snapshot: Snapshot, artist: str, where: PostFilter, opinions: Sequence[str]
) -> pl.DataFrame:
    """The identities of the slice. A post that dislikes only someone else is not negative here."""
    if not opinions:
        batches = snapshot.reader.posts(where, IDENTITY)
    else:
        from overheard.indexer.annotations.opinions import stored_opinions

        is_chosen = (pl.col("artist") == artist) & pl.col("opinion").is_in(opinions)
        batches = (rows.filter(is_chosen) for rows in stored_opinions(snapshot, where, IDENTITY))
    return pl.concat(rows.select(IDENTITY) for rows in chain([STORED_POST.to_frame()], batches))


def z_scores(inside: NDArray[np.integer], outside: NDArray[np.integer]) -> NDArray[np.float64]:
    """For each term, from its counts on both sides. Above 2 is unlikely to be chance."""
    both = inside + outside.astype(float)
    prior = both * min(_PRIOR_USES / both.sum(), 1)

    def log_odds(counts: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.log(counts) - np.log(counts.sum() - counts))

    one, other = inside + prior, outside + prior
    return np.asarray((log_odds(one) - log_odds(other)) / np.sqrt(1 / one + 1 / other))


def _uses(snapshot: Snapshot, artist: str, texts: pl.Series, term_set: str) -> pl.DataFrame:
    """Each ``post`` and ``term``: the phrases of a term set, or else words and pairs of words."""
    tokens = Tokens(texts.str.replace(REPOST, "").str.replace_all(_HANDLE, "|"))
    if term_set != ALL_TERMS:
        forms = snapshot.vocabulary.phrase_sets[term_set].forms
        found = tokens.find(forms["terms"])
        terms = forms["term"].gather(found.phrase)
        return pl.DataFrame({"post": tokens.post[found.start], "term": terms})
    names = snapshot.vocabulary.roster.forms.filter(artist=artist)["terms"].unique()
    is_content = ~(tokens.is_in(FUNCTION_WORDS) | tokens.find(names).mask(len(tokens)))
    is_content[-1] = False
    opens_pair = (is_content | tokens.is_in(_DEGREES))[:-1] & is_content[1:]
    single, first = (
        np.flatnonzero(is_content),
        np.flatnonzero(opens_pair & ~tokens.starts_clause[1:]),
    )
    words = tokens.vocabulary.gather(tokens.word)
    terms = pl.concat([words.gather(single), words.gather(first) + " " + words.gather(first + 1)])
    return pl.DataFrame({"post": tokens.post[np.concatenate([single, first])], "term": terms})
