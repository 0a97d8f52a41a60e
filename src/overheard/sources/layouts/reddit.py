"""Reddit: the comments and submissions of Pushshift's and Arctic Shift's dumps."""

from overheard.sources.layouts.dialect import (
    PRIVATE,
    Dialect,
    Record,
    Rows,
    deletion,
    part,
    withdrawal,
)
from overheard.sources.layouts.escapes import unescape

SOURCE = "reddit"
_BODIES = ("selftext", "body", "text")  # the last two in tables made with PRAW
GONE = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]")


def _owns(record: Record) -> bool:
    return (
        ("body" in record or "title" in record)
        and "id" in record
        and "created_utc" in record
        and ("subreddit" in record or "selftext" in record or "link_id" in record)
    )


def _rows(item: Record) -> Rows:
    # Comments and submissions are numbered apart, so an id alone can be one of each.
    comment = "title" not in item
    id = ("t1_" if comment else "t3_") + str(item["id"]).removeprefix("t1_").removeprefix("t3_")
    parts = (
        [item["body"]]
        if comment
        else [item["title"], next(filter(None, map(item.get, _BODIES)), None)]
    )
    if part(item, "_meta").get("was_deleted_later") or any(text in GONE for text in parts):
        return [deletion(SOURCE, id)]
    if item.get("subreddit_type") == "private":
        return [withdrawal(SOURCE, id, PRIVATE)]
    edited = item.get("edited")  # false, a time, or in the oldest dumps just true
    row = {
        "source": SOURCE,
        "id": id,
        "text": unescape("\n\n".join(filter(None, parts))),
        "created_at": item["created_utc"],
        "author": None if item.get("author") in GONE else item.get("author"),
        "repost_of": item.get("crosspost_parent"),
        "edited_at": item["created_utc"] if edited is True else edited or None,
        "context": unescape(item.get("link_title") or "") or None,
        "parent": item.get("link_id"),
        "subreddit": item.get("subreddit"),
    }
    return [row]


DUMP = Dialect("Reddit", _owns, _rows)
