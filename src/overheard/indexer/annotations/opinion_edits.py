"""Check a user's correction of an opinion, so that a typo is refused and not stored unseen."""

from typing import Any

import polars as pl

from overheard.errors import InputError
from overheard.indexer.annotated import annotated_posts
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

    def its(column: str) -> list[str]:
        posts = pl.concat(annotated_posts(snapshot, ["source", column], PostFilter(ids=[post_id])))
        return list(posts.filter(source=source)[column].item())

    subjects = artists + its("plays")
    subject = play if artist is None else snapshot.artist(artist)
    if work is not None or not subjects:
        works = its("works")
        subjects += works
        if work is not None:
            subject = next((each for each in works if each.casefold() == work.casefold()), work)
    if not subjects:
        raise InputError(f"Post {post_id!r} is about no artist and no play, so it has no opinion.")
    if subject is not None and subject not in subjects:
        raise InputError(f"Post {post_id!r} is not about {subject!r}, but {', '.join(subjects)}.")
    value = opinion and opinion.lower()
    return {"kind": KIND, "source": source, "post_id": post_id, "subject": subject, "value": value}
