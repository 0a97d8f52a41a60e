"""The artists of each post: those that it names, and those of the title it was written under."""

import polars as pl

from overheard.ner.finding.decision import described_uses, scores
from overheard.ner.finding.known import UNKNOWN_PRIOR
from overheard.ner.finding.uses import Text, read_contexts
from overheard.ner.reader import unpack
from overheard.records import ATTRIBUTION, json_lists, value_lists

#: A name that nothing vouches for needs more, since a mistake makes an artist who does not exist.
_LEAST_SCORE, _LEAST_FOR_UNKNOWN = 0.5, 0.65
#: It needs more still if it is often named in posts on other things, as a poet or a player is.
#: Only in English is the reader's topic sure enough to go by.
_LEAST_OFF_TOPIC = 0.9
#: And a name needs less where one is expected, at the start of a text on music: any known name in
#: a title, and in a post one from a short list that is no everyday word.
_LEAST_WHERE_EXPECTED = 0.1
_SHORT_LIST_PRIOR = -2.0  # up to about 180 names

#: A comment is plainly about another artist if it opens with their name and nothing in it points
#: back to its thread, as "this", "she" or a comparison would.
_OPENING = 25
_POINTS_BACK = (
    r"(?i)\b(?:this|these|here|s?he|her|hi[ms]|they|their|than|like|reminds?|vibes?"
    r"|est[aeo]|como|ce(?:tte)?|ça|comme|dies\w*|wie|als|quest[ao]|come|ess[ae])\b"
)


def attribute(posts: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """The ``artists`` and ``attributions`` of posts with ``text``, ``reading`` and ``context``.

    An artist who is taken from the context has no ``start`` or ``end``.
    """
    rows = _mentions(Text(posts["text"], unpack(posts["reading"])), table)
    if len(titles := posts["context"].drop_nulls().unique()):
        of_titles = _mentions(read_contexts(titles), table, is_title=True)
        of_titles = of_titles.group_by("artist", "post").agg(pl.max("score"))
        of_titles = of_titles.select("artist", "score", context=titles.gather(of_titles["post"]))
        rows = pl.concat([rows, _inherited(posts, rows, of_titles)], how="diagonal")
    rows = rows.sort("post", "start", "artist", nulls_last=True)
    return pl.select(
        artists=value_lists(rows, "artist", posts.height),
        attributions=json_lists(rows, ATTRIBUTION, posts.height),
    )


def _mentions(text: Text, table: pl.DataFrame, is_title: bool = False) -> pl.DataFrame:
    rows = described_uses(text, table)
    is_shortlisted = (pl.col("prior") >= _SHORT_LIST_PRIOR) & pl.col("is_unusual")
    is_expected = (pl.col("start") == 0) & (pl.col("music") > 0.5) & (is_shortlisted | is_title)
    is_unknown = pl.col("prior") == UNKNOWN_PRIOR
    least = (
        pl.when(is_unknown, "is_english", pl.col("artist_music") < 0.9).then(_LEAST_OFF_TOPIC)
        .when(is_unknown).then(_LEAST_FOR_UNKNOWN)
        .when(is_expected).then(_LEAST_WHERE_EXPECTED)
        .otherwise(_LEAST_SCORE)
    )  # fmt: skip
    rows = rows.with_columns(scores(rows)).filter(pl.col("score") >= least)
    # A name within a longer one is no mention, whether or not the longer is anyone's we keep.
    rows = rows.filter(pl.col("last") > pl.col("last").cum_max().shift(fill_value=-1))
    # A short name means whoever the same post names in full: "Clara Schumann ... Schumann".
    in_full = rows.filter(pl.col("words") > 1).select("post", pl.col("phrase").str.split(" "))
    in_full = in_full.explode("phrase").with_columns(is_short=True)
    rows = rows.join(in_full, ["post", "phrase", "is_short"], "anti")
    return rows.drop_nulls("artist").select("post", *ATTRIBUTION.to_schema())


def _inherited(posts: pl.DataFrame, named: pl.DataFrame, of_titles: pl.DataFrame) -> pl.DataFrame:
    """The artists of each post's context that it does not name, unless it is about another."""
    rows = posts.select("context", post=pl.int_range(pl.len())).join(of_titles, on="context")
    on_topic = rows.join(named, ["post", "artist"], "semi")
    opening = named.filter(pl.col("start") < _OPENING).join(on_topic, "post", "anti")["post"]
    elsewhere = opening.filter(~posts["text"].gather(opening).str.contains(_POINTS_BACK))
    rows = rows.join(named, ["post", "artist"], "anti").drop("context")
    return rows.remove(pl.col("post").is_in(elsewhere.implode()))
