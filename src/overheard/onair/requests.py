"""What listeners ask to hear, and whether the station then plays it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.titles import parse_titles
from overheard.catalogue.wording import keys_of, standard_terms
from overheard.ner.attachment import maker
from overheard.ner.linking import link_mentions
from overheard.ner.reader import likeliest, unpack, with_texts
from overheard.onair.formal_names import is_work
from overheard.onair.spellings import commonest_spellings
from overheard.onair.tracks import CueKind, Tracks, cue_rows
from overheard.records import Mention

#: A play answers a request if it starts within this long.
HORIZON = timedelta(hours=24)
#: One thing that a request asks for. Either name may be null, or both.
WISH = pl.Struct({"artist": pl.String, "work": pl.String})
#: A post is a request from this probability on.
THRESHOLD = 0.5


def asked_for(posts: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """``post``, ``artist`` and ``work``: a row for each thing that a request names, or for none.

    ``posts`` has ``text`` and ``reading``. A name is the catalogue's, or else as it was written.
    """
    spans = with_texts(likeliest(unpack(posts["reading"]).spans), posts["text"])
    spans = spans.with_columns(
        is_artist=pl.Series(
            map(bool, catalogue.names.known(spans["text"].to_list())), dtype=pl.Boolean
        )
    )
    # "Dreams - Fleetwood Mac" reads as an artist and a title, until one is known to be an artist.
    is_reversed = (pl.len() == 2) & (pl.col("is_artist") == pl.col("is_work")).all()
    is_reversed &= pl.col("is_work").sum() == 1
    spans = spans.with_columns(pl.col("is_work") ^ is_reversed.over("post"))
    texts, mentions = posts["text"].to_list(), [list[Mention]() for _ in range(posts.height)]
    for post, start, end, text, of_work in spans["post", "start", "end", "text", "is_work"].rows():
        mentions[post].append(Mention(start, end, text, "Work" if of_work else "Contributor"))
    rows = [
        (post, *wish)
        for post, named in enumerate(link_mentions(texts, mentions, catalogue))
        for wish in dict.fromkeys(_wishes(texts[post], named)) or [(None, None)]
    ]
    return pl.DataFrame(rows, {"post": pl.Int64, **WISH.to_schema()}, orient="row")


def _wishes(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[str | None, str | None]]:
    names = [mention.name or mention.text for mention in mentions]
    works = (at for at, mention in enumerate(mentions) if mention.label == "Work")
    makers = {at: maker(text, mentions, at) for at in works}
    for at, name in enumerate(names):
        if at in makers:
            who = makers[at]
            yield None if who is None else names[who], name
        elif at not in makers.values():
            yield name, None


def grouped_by_song(
    wishes: pl.DataFrame, logged: pl.DataFrame, catalogue: Catalogue
) -> pl.DataFrame:
    """Give each ``artist`` and ``work`` one spelling, which is the ``logged`` one if there is one.

    A title that is asked for alone takes the artist that it has elsewhere, if it has only one.
    """
    rows = pl.concat(
        [
            wishes.select("artist", "work", is_known=False),
            logged.select("artist", "work", is_known=True).unique(maintain_order=True),
        ]
    )
    artists = rows["artist"].drop_nulls().unique()
    known = artists.filter(
        pl.Series(map(bool, catalogue.names.known(artists.to_list())), dtype=pl.Boolean)
    )

    def respelt(name: str, scope: pl.Expr, is_known: pl.Expr) -> pl.Series:
        names = rows.select(name=name, scope=scope.cast(pl.String), is_known=is_known)
        return commonest_spellings(names).rename(name)

    artist, is_logged = pl.col("artist"), pl.col("is_known")
    is_catalogued = artist.is_in(known.implode()).fill_null(False)
    rows = rows.with_columns(respelt("artist", pl.lit(None), is_logged | is_catalogued))
    titles = respelt("work", pl.lit(None), is_logged).rename("title")
    only_artist = pl.when(artist.drop_nulls().n_unique() == 1).then(artist.max()).over("title")
    rows = rows.with_columns(titles).with_columns(
        artist=pl.coalesce(artist, pl.when(pl.col("work").is_not_null()).then(only_artist))
    )
    rows = rows.with_columns(respelt("work", artist, is_logged))
    return wishes.with_columns(*rows.select("artist", "work").head(wishes.height))


def first_plays(requests: pl.DataFrame, plays: pl.DataFrame, reader: Tracks) -> pl.Series:
    """The row in ``plays`` that answers each ``artist``, ``work``, ``station``, ``created_at``."""
    tracks = reader.of(plays)
    cues, owners = cue_rows(tracks, range(plays.height))
    cues = cues.filter(pl.col("kind") <= CueKind.SHORTENED.value, pl.col("role") != "other_work")
    artists, works = (keys_of(standard_terms(requests[name])) for name in ("artist", "work"))
    airings = plays.select(
        "start", on=pl.col("station").str.to_lowercase(), play=pl.int_range(pl.len())
    )
    wait = pl.col("start") - pl.col("created_at")
    # A name by itself may be of either kind, since "play some Creep" does not say which.
    later = (
        requests.with_columns(key=artists.fill_null(works), work_key=works)
        .with_row_index("request")
        .join(cues.join(owners, on="owner").select("key", "play").unique(), on="key")
        .join(airings, on="play")
        .filter(wait.is_between(timedelta(0), HORIZON))
        .filter((pl.col("on") == pl.col("station").str.to_lowercase()).fill_null(True))
        .sort("start", "play", descending=True)
    )
    titles = parse_titles(requests["work"].fill_null("").to_list())
    answers: list[int | None] = [None] * requests.height
    for request, play, artist, key in later["request", "play", "artist", "work_key"].iter_rows():
        if not (artist and key) or is_work(key, titles[request], tracks[play]):
            answers[request] = play
    return pl.Series(answers, dtype=pl.UInt32)
