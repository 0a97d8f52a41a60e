"""Check a user's correction of an opinion, so that a typo is refused and not stored unseen."""

from typing import Any

import polars as pl

from overheard.errors import InputError
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.links import collection_links
from overheard.indexer.annotations.opinion_corrections import KIND
from overheard.indexer.corrections import find_post
from overheard.indexer.snapshot import Snapshot
from overheard.records import OPINIONS
from overheard.storage.interface import PostFilter


def opinion_correction(
    snapshot: Snapshot,
    post_id: str,
    opinion: str | None,
    artist: str | None,
    play: str | None,
    work: str | None,
    source: str | None,
) -> dict[str, Any]:
    """The fields of the ``CORRECTION`` that a user means."""
    if opinion is not None and opinion.lower() not in OPINIONS:
        raise InputError(f"No opinion {opinion!r}. Choose {', '.join(OPINIONS)}.")
    if sum(each is not None for each in (artist, play, work)) > 1:
        raise InputError("Give an artist or a play or a work, not both.")
    post = find_post(snapshot, post_id, source, ["artists"])
    source, artists = post["source"], post["artists"]
    plays = collection_links(snapshot).filter(source=source, post_id=post_id)["play_id"].to_list()
    subjects = artists + plays
    subject = play if artist is None else snapshot.artist(artist)
    if work is not None or not subjects:
        posts = pl.concat(annotated_posts(snapshot, ["source", "works"], PostFilter(ids=[post_id])))
        works = posts.filter(source=source)["works"].item().to_list()
        subjects += works
        if work is not None:
            subject = next((each for each in works if each.casefold() == work.casefold()), work)
    if not subjects:
        raise InputError(f"Post {post_id!r} is about no artist and no play, so it has no opinion.")
    if subject is not None and subject not in subjects:
        raise InputError(f"Post {post_id!r} is not about {subject!r}, but {', '.join(subjects)}.")
    value = opinion and opinion.lower()
    return {"kind": KIND, "source": source, "post_id": post_id, "subject": subject, "value": value}
