"""Check a user's correction of an opinion, so that a slip is refused and not stored unseen."""

from typing import Any

from overheard.errors import InputError
from overheard.indexer.annotations.links import collection_links
from overheard.indexer.annotations.opinion_corrections import KIND
from overheard.indexer.corrections import find_post
from overheard.indexer.view import View
from overheard.records import OPINIONS


def opinion_correction(
    view: View,
    post_id: str,
    opinion: str | None,
    artist: str | None,
    play: str | None,
    source: str | None,
) -> dict[str, Any]:
    """The fields of the ``CORRECTION`` that a user means."""
    if opinion is not None and opinion.lower() not in OPINIONS:
        raise InputError(f"No opinion {opinion!r}. Choose {', '.join(OPINIONS)}.")
    if artist is not None and play is not None:
        raise InputError("Give an artist or a play, not both.")
    post = find_post(view, post_id, source, ["artists"])
    source, artists = post["source"], post["artists"]
    plays = collection_links(view).filter(source=source, post_id=post_id)["play_id"].to_list()
    subject = play if artist is None else view.artist(artist)
    if not artists and not plays:
        raise InputError(f"Post {post_id!r} is about no artist and no play, so it has no opinion.")
    if subject is not None and subject not in artists + plays:
        raise InputError(
            f"Post {post_id!r} is not about {subject!r}, but {', '.join(artists + plays)}."
        )
    value = opinion and opinion.lower()
    return {"kind": KIND, "source": source, "post_id": post_id, "subject": subject, "value": value}
