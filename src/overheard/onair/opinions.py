"""What a post thinks of a play that it is linked to."""

import polars as pl

from overheard.ner.reader import likeliest, opinions_of, places_of, unpack
from overheard.ner.refitting import Refit, refitted_verdicts
from overheard.records import OPINIONS

#: How common negative, neutral and positive reactions are. Few who write in about a track dislike
#: it, and a false "hated" is the costliest mistake.
PRIOR = (0.2, 0.4, 0.4)


def play_opinions(links: pl.DataFrame, refit: Refit | None) -> pl.DataFrame:
    """The ``opinion`` of each link's play, and as ``sureness`` its probability.

    Each has its post's identity, ``text`` and ``spans``, the play's ``title`` and ``contributors``.
    What is said of the title counts first. What is said of the artist counts only in a post that
    names another too, since "love Oasis but this one is awful" is no praise of the track.
    """
    readings, post = unpack(links["reading"]), pl.int_range(links.height, eager=True)
    of_title = places_of(readings, links["text"], links.select(pl.concat_list("title")).to_series())
    of_artist = places_of(readings, links["text"], links["contributors"])
    artists = likeliest(readings.spans).filter(~pl.col("is_work"))["post"]
    has_several = post.is_in(artists.filter(artists.is_duplicated()).implode())
    has_title = of_title.list.len().fill_null(0) > 0
    places = of_title.zip_with(has_title, of_artist).rename("places")
    is_named = has_title | has_several & (of_artist.list.len().fill_null(0) > 0)
    of_names = opinions_of(readings, pl.DataFrame({"post": post, "places": places}))
    shares = pl.DataFrame([of_names[n].zip_with(is_named, readings.posts[n]) for n in OPINIONS])
    return refitted_verdicts(refit, links, shares, PRIOR).rename({"score": "sureness"})
