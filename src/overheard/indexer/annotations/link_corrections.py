"""Links that a user has confirmed, moved or rejected, and accounts marked as a station's own."""

from collections.abc import Sequence
from typing import Any

import orjson
import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.corrections import find_post
from overheard.indexer.reviews import with_answers
from overheard.indexer.snapshot import Snapshot
from overheard.onair.schedule import is_on
from overheard.records import IDENTITY, NAMES
from overheard.storage.interface import PostFilter

LINK_KIND, ACCOUNT_KIND = "link", "account"


def link_correction(
    snapshot: Snapshot, post_id: str, plays: Sequence[str], source: str | None, station: str | None
) -> dict[str, Any]:
    """The fields of the ``CORRECTION`` that gives a post just these plays."""
    post = find_post(snapshot, post_id, source, ["station"])
    found = snapshot.plays().filter(pl.col("id").is_in(list(plays)))
    if station is not None:
        found = found.filter(is_on(station))
    elif post["station"] and found["id"].is_duplicated().any():
        found = found.filter(is_on(post["station"]))
    if missing := [play for play in plays if play not in found["id"]]:
        raise NotFoundError(f"No play has the id {missing[0]!r}. The command plays lists them.")
    stations = found["station"].drop_nulls().str.to_lowercase().unique().sort()
    if len(stations) > 1:
        raise InputError(
            f"Those are plays of several stations. Give --station: {', '.join(stations)}."
        )
    return {
        "kind": LINK_KIND,
        "source": post["source"],
        "post_id": post_id,
        "subject": found["station"].min(),
        "value": orjson.dumps(list(dict.fromkeys(plays))).decode(),
    }


def account_correction(author: str) -> dict[str, Any]:
    """The fields of the ``CORRECTION`` that marks an account. It may not have posted yet."""
    if not author.strip(" @"):
        raise InputError("Name the account, as it is in the posts' author column.")
    return {"kind": ACCOUNT_KIND, "subject": author.strip().removeprefix("@")}


def marked_accounts(snapshot: Snapshot) -> list[str]:
    return snapshot.table("corrections").filter(kind=ACCOUNT_KIND)["subject"].sort().to_list()


def corrected_posts(snapshot: Snapshot) -> PostFilter:
    return PostFilter(ids=snapshot.table("corrections").filter(kind=LINK_KIND)["post_id"].to_list())


def latest_links(corrections: pl.DataFrame) -> pl.DataFrame:
    """Each corrected post, with its list of ``play_id`` and their station as ``subject``."""
    return (
        corrections.filter(kind=LINK_KIND)
        .unique(["source", "post_id"], keep="last")
        .select("source", "subject", id="post_id", play_id=pl.col("value").str.json_decode(NAMES))
    )


def with_answered_links(
    links: pl.DataFrame, posts: pl.DataFrame, plays: pl.DataFrame, answers: pl.DataFrame
) -> pl.DataFrame:
    """Drop the ``links`` that answers to ``review`` deny, and add those that they give."""
    kept, missed = with_answers(links, "play_id", posts, answers)
    posted_to = posts["station"].gather(missed["post"]).str.to_lowercase()
    given = (
        missed.with_columns(posted_to=posted_to, score=1.0, because=pl.lit("reviewed"))
        .join(plays.select("station", "title", play_id="id"), on="play_id")
        .filter((pl.col("station").str.to_lowercase() == pl.col("posted_to")).fill_null(True))
    )
    return pl.concat([kept, given.select(links.columns)])


def with_corrections(
    links: pl.DataFrame, posts: pl.DataFrame, plays: pl.DataFrame, corrections: pl.DataFrame
) -> pl.DataFrame:
    """Put a user's latest word on each of ``posts`` in place of its ``links``."""
    latest = latest_links(corrections).join(posts.select(*IDENTITY, "post"), on=IDENTITY)
    if latest.is_empty():
        return links
    given = (
        latest.explode("play_id")
        .join(plays.select("station", "title", play_id="id"), on="play_id")
        .filter(
            (pl.col("station").str.to_lowercase() == pl.col("subject").str.to_lowercase())
            | pl.col("station").is_null()
        )
        .with_columns(score=1.0, because=pl.lit("set by hand"))
    )
    return pl.concat([links.join(latest, on="post", how="anti"), given.select(links.columns)])
