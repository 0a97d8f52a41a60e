"""The titles to look for in a collection: its catalogue's, and those that its posts repeat."""

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.catalogue.phrases import INITIALS, title_phrases
from overheard.text.analysis import analyse
from overheard.text.names import best_spelling, name_key
from overheard.text.phrases import padded

#: ``usual`` is the Zipf frequency of a title in posts on its artist. ``share`` is the logarithm
#: of how likely any other post is to be on them. A row that ``may_change`` rests on posts or plays.
#: A phrase with no ``work`` is the name of a series, and so no title.
TITLES = pl.Schema(
    {
        **dict.fromkeys(["phrase", "artist", "work"], pl.String()),
        **dict.fromkeys(["usual", "share"], pl.Float64()),
        "may_change": pl.Boolean(),
    }
)

#: One word in fifty, in posts on an artist, starts one of their titles.
_ANY_TITLE = 7.3
#: A term such as "K-pop" is this many powers of ten commoner in posts on music than in others.
_TERM = 2.0
#: No list has all of an artist's titles.
_UNLISTED_WORKS = 20
_LEAST_REPEATS = 2
#: As many posts as this are taken to be on no artist, so that a handful proves little.
_OTHER_POSTS = 16
_SHORTEST_TYPO = 8
#: A typo is this many times rarer than the title that it is a typo of.
_RARER = 3
#: What stands in the contexts of so many artists, and of this share of them, names a series.
_SERIES_ARTISTS, _SERIES_SHARE = 3, 0.1


def title_table(
    listed: pl.DataFrame, marked: pl.DataFrame, names: pl.DataFrame, posts: int, terms: pl.Series
) -> pl.DataFrame:
    """The ``TITLES`` of a collection of so many ``posts``.

    Args:
        listed: The catalogue's ``listed_titles``.
        marked: How many ``posts`` have each ``text`` marked as a title by each ``artist``, and
            whether it is ever ``in_context``.
        names: The collection's ``artist`` for each name's ``key``, with their ``posts``.
        terms: The analysed words and phrases that describe music, such as genres.
    """
    listed = listed.join(names.select("key", "posts", own="artist"), on="key", how="left")
    on_music = music_share(float(names.unique("artist")["posts"].sum()), posts)
    listed = listed.with_columns(pl.col("share") + on_music, artist=pl.coalesce("own", "artist"))
    # Only fans write initials, so those of an artist whom nobody names would be chance matches.
    is_discussed = pl.col("posts").is_not_null()
    quiet = listed.filter(~is_discussed, pl.col("rarer") < INITIALS).with_columns(
        uses=0, all_uses=0
    )
    series = _series(marked)
    discussed = _with_uses(listed.filter(is_discussed), marked.join(series, "text", "anti"), names)
    rows = pl.concat([quiet, discussed], how="diagonal_relaxed")

    is_term = pl.col("phrase").is_in(terms.implode())
    titles = pl.col("works").fill_null(0) + _UNLISTED_WORKS
    share_of_uses = _rough_log(pl.col("uses") + 1) - _rough_log(pl.col("all_uses") + titles)
    share_of_posts = _rough_log(pl.col("posts")) - _rough_log(pl.lit(posts + _OTHER_POSTS))
    rows = rows.with_columns(
        usual=_ANY_TITLE + share_of_uses - pl.col("rarer") - _TERM * is_term,
        share=pl.max_horizontal("share", share_of_posts),
        may_change=is_discussed | pl.col("is_played"),
    )
    no_titles = pl.select(phrase=analyse(series["text"])).with_columns(may_change=True)
    return pl.concat([rows, no_titles], how="diagonal").select(TITLES.names()).cast(TITLES)


def music_share(with_artists: float, posts: int) -> float:
    """Roughly, the logarithm of the share of a collection's posts that are about music."""
    share = _rough_log(pl.lit(with_artists + 1)) - _rough_log(pl.lit(posts + _OTHER_POSTS))
    return float(pl.select(share.clip(None, 0)).item())


def _series(marked: pl.DataFrame) -> pl.DataFrame:
    """Each ``text`` that heads many artists' threads, as a festival or a show does."""
    rows = marked.filter("in_context")
    least = max(_SERIES_ARTISTS, _SERIES_SHARE * rows["artist"].n_unique())
    return rows.group_by("text").len().filter(pl.col("len") >= least).select("text")


def _with_uses(listed: pl.DataFrame, marked: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Add the titles that posts repeat, each work's ``uses`` and its artist's ``all_uses``."""
    artists = names.select("artist", "posts").unique()
    marked = marked.join(artists, on="artist", how="semi")
    repeated = _repeated(marked, listed)
    rows = pl.concat([listed.drop("posts"), repeated.drop("uses")], how="diagonal")
    rows = rows.sort(pl.col("works").is_null(), "rarer", "work", "works", "share")
    rows = rows.unique(["phrase", "artist"], keep="first")
    # "Demi" is far oftener Demi Lovato than her album.
    name, phrase = padded(pl.lit(analyse(rows["artist"]))), padded(pl.col("phrase"))
    rows = rows.remove(name.str.contains(phrase, literal=True))
    totals = marked.group_by("artist").agg(all_uses=pl.col("posts").sum())
    return (
        rows.join(repeated.select("artist", "work", "uses").unique(), ["artist", "work"], "left")
        .join(totals, on="artist", how="left")
        .join(artists, on="artist")
        .with_columns(pl.col("uses", "all_uses").fill_null(0), pl.col("works").max().over("artist"))
    )


def _rough_log(count: pl.Expr) -> pl.Expr:
    """It changes only when the count doubles, so that one more post makes few others stale."""
    return count.log(2).add(1e-9).floor() * 0.3


def _repeated(marked: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Each ``phrase`` of a title that is marked often enough, with its ``work`` and ``uses``."""
    phrases = marked.join(title_phrases(marked["text"]), left_on="text", right_on="title")
    whole = phrases.filter(rarer=0).join(listed, on=["phrase", "artist"])
    known = whole.group_by("artist", "text").agg(pl.col("work").min())
    spelt = _commonest_spellings(marked).join(known, on=["artist", "text"], how="left")
    spelt = spelt.with_columns(is_listed=pl.col("work").is_not_null().any().over("artist", "title"))
    spelt = spelt.with_columns(
        work=pl.coalesce(pl.col("work").min().over("artist", "title"), "title")
    )
    spelt = spelt.with_columns(uses=pl.col("posts").sum().over("artist", "work"))
    # A guest, or whoever else a comment names, does not share the title of a much-discussed song.
    uses = pl.col("uses")
    is_own = pl.col("is_listed") | (uses * _RARER >= uses.max().over("key"))
    spelt = spelt.filter(uses >= _LEAST_REPEATS, is_own).select("artist", "text", "work", "uses")
    rows = phrases.filter(pl.col("rarer").is_in([0.0, INITIALS])).join(spelt, on=["artist", "text"])
    return rows.select("phrase", "rarer", "work", "artist", "uses")


def _commonest_spellings(marked: pl.DataFrame) -> pl.DataFrame:
    """Add to each row the ``title`` that its ``text`` is a spelling or a misspelling of."""
    text, key, posts = pl.col("text"), pl.col("key"), pl.col("posts")
    spelt = marked.with_columns(key=name_key(marked["text"]))
    titles = (
        spelt.sort(text == text.str.to_lowercase(), -posts.cast(pl.Int64), *best_spelling(text))
        .group_by("artist", "key")
        .agg(posts.sum(), title=text.first())
    )
    # Titles that differ in a number, in figures or Roman, or in a musical key are different works.
    is_plain = ~pl.col("title").str.contains(r"[0-9]|\b[IVX]+\b|\b[A-G]\b")
    long = titles.filter(key.str.len_chars() >= _SHORTEST_TYPO, is_plain)
    long = long.with_columns(initial=key.str.head(1), size=key.str.len_chars().cast(pl.Int64))
    common = long.filter(posts >= _RARER)
    common = pl.concat(common.with_columns(pl.col("size") + change) for change in (-1, 0, 1))
    pairs = long.join(common, on=["artist", "initial", "size"])
    pairs = pairs.filter(pl.col("posts_right") >= _RARER * posts)
    keys = (pairs[side].to_list() for side in ("key", "key_right"))
    edits = process.cpdist(*keys, scorer=OSA.distance, score_cutoff=1)
    typos = pairs.filter(pl.Series(edits <= 1)).sort("posts_right", "key_right")
    typos = typos.unique(["artist", "key"], keep="last").select(
        "artist", "key", title="title_right"
    )
    titles = titles.update(typos, on=["artist", "key"]).drop("posts")
    return spelt.join(titles, on=["artist", "key"])
