"""What listeners ask to hear, and whether the station then plays it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.titles import parse_titles
from overheard.catalogue.wording import keys_of, standard_terms
from overheard.ner.attachment import maker
from overheard.ner.finding.spans import likeliest, read_spans, with_spans, with_texts
from overheard.ner.linking import link_mentions
from overheard.onair.formal_names import is_work
from overheard.onair.model import shipped_model
from overheard.onair.phrasing import post_ngrams
from overheard.onair.tracks import CueKind, Tracks, cue_rows
from overheard.onair.words import read_words, with_words
from overheard.records import Mention, json_lists, json_rows

#: A play answers a request if it starts within this long.
HORIZON = timedelta(hours=24)
#: One of a request's stored mentions.
NAMED = pl.Struct({"start": pl.Int64, "end": pl.Int64, "text": pl.String, "is_work": pl.Boolean})
#: The log-odds of asking from which a post is tagged, and from which one with no name is a request.
_MAY_ASK, _WITHOUT_NAME = -5.0, 1.5


def find_requests(posts: pl.DataFrame) -> pl.Series:
    """For each post (``text``, ``spans``) that asks for music, a JSON list of ``NAMED``.

    Names tell "any chance of some Low?" from "any chance of some sun?", but tagging is costly.
    """
    asks = partial(shipped_model().phrasing, "asks")
    rows = pl.Series(asks(post_ngrams(read_words(posts["text"]))) > _MAY_ASK).arg_true()
    found = pl.repeat(None, posts.height, dtype=pl.String, eager=True)
    if rows.is_empty():
        return found
    posts = with_spans(posts[rows], posts["spans"].gather(rows).is_null())
    words, mentions = read_words(posts["text"]), likeliest(read_spans(posts["spans"]).spans)
    mask = pl.when("is_work").then(pl.lit("WORK")).otherwise(pl.lit("WHO"))
    odds = pl.Series(asks(post_ngrams(words, with_words(mentions, words).with_columns(mask=mask))))
    named = json_lists(with_texts(mentions, posts["text"]), NAMED, posts.height)
    named = named.set(named.is_null() & (odds > _WITHOUT_NAME), "[]").set(odds <= 0, None)
    return found.scatter(rows, named)


def asked_for(posts: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """``post``, ``artist`` and ``work``: a row for each thing that a request names, or for none.

    ``posts`` has ``text`` and ``requests``. A name is the catalogue's, or else as it was written.
    """
    texts, mentions = posts["text"].to_list(), [list[Mention]() for _ in range(posts.height)]
    for start, end, text, of_work, post in json_rows(posts["requests"], NAMED).iter_rows():
        mentions[post].append(Mention(start, end, text, "Work" if of_work else "Contributor"))
    rows = [
        (post, *wish)
        for post, named in enumerate(link_mentions(texts, mentions, catalogue))
        for wish in dict.fromkeys(_wishes(texts[post], named)) or [(None, None)]
    ]
    schema = {"post": pl.UInt32, "artist": pl.String, "work": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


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


def first_plays(requests: pl.DataFrame, plays: pl.DataFrame, reader: Tracks) -> pl.Series:
    """The row in ``plays`` that answers each ``artist``, ``work``, ``station``, ``created_at``."""
    tracks = reader.of(plays)
    cues, owners = cue_rows(tracks, range(plays.height))
    cues = cues.filter(pl.col("kind") <= CueKind.SHORTENED.value, pl.col("role") != "rival")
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
