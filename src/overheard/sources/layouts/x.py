"""X (Twitter): API v1.1 and v2, as pages, streams and twarc's flattened posts."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from overheard.sources.layouts.dialect import (
    NOT_A_POST,
    PRIVATE,
    Dialect,
    Record,
    Rows,
    account_deletion,
    deletion,
    part,
    place_deletion,
    withdrawal,
)
from overheard.sources.layouts.escapes import unescape
from overheard.text.patterns import REPOST

SOURCE = "x"
_ID_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657_000, UTC)
_V1_NOTICES = {"limit", "warning", "disconnect", "scrub_geo", "status_withheld", "user_withheld"}
NO_LANGUAGE = ("und", "zxx", "qam", "qct", "qht", "qme", "qst")  # only links, names or tags
_V2_PAGE = {"includes", "matching_rules", "__twarc"}
_V2_POST = {
    *("edit_history_tweet_ids", "referenced_tweets", "note_tweet"),
    *("edit_history_post_ids", "referenced_posts", "note_post"),
    *("public_metrics", "__twarc"),
}
_POST_GONE = ("delete", "drop")
_ACCOUNT_GONE = ("user_delete", "user_protect", "user_suspend")


def field(record: Record, name: str) -> Any:
    """A field that has "tweet" in its name or, in newer files, "post" in its place."""
    return record.get(name) or record.get(name.replace("tweet", "post"))


def identity(own_id: str, first_id: str | None) -> Record:
    """An edit gets a new id, which holds its time. The post goes by the first id of its chain."""
    if not first_id or first_id == own_id:
        return {"source": SOURCE, "id": own_id}
    made = _ID_EPOCH + timedelta(milliseconds=int(own_id) >> 22)
    return {"source": SOURCE, "id": first_id, "edited_at": made.isoformat()}


def _language(post: Record) -> str | None:
    language = post.get("lang")
    return None if language in NO_LANGUAGE else language


def _owns_v1(record: Record) -> bool:
    return (
        ("id_str" in record and ("text" in record or "full_text" in record))
        or ("screen_name" in part(record, "user") and "text" in record)
        or ("statuses" in record and "search_metadata" in record)
        or "status" in part(record, "delete")
        or any(part(record, notice) for notice in _V1_NOTICES.intersection(record))
    )


def _rows_v1(record: Record) -> Rows:
    if "statuses" in record:
        return map(status, record["statuses"])
    if "delete" in record:
        return [deletion(SOURCE, _id(record["delete"]["status"]))]
    return [status(record) if "text" in record or "full_text" in record else NOT_A_POST]


def _id(post: Record) -> str:
    return str(post.get("id_str") or post["id"])


def _is_for_followers(post: Record) -> bool:
    """A protected account that the collector sees without following it is the collector's own."""
    user = part(post, "user")
    return bool(user.get("protected")) and user.get("following") is not False


def status(post: Record) -> Record:
    """One post of API v1.1. A repost's own text is cut, so the original's is taken."""
    original = part(post, "retweeted_status")
    names = identity(_id(post), part(post, "edit_history").get("initial_tweet_id"))
    if _is_for_followers(original):  # the reposts of a post are erased with it
        return withdrawal(SOURCE, _id(original), PRIVATE)
    if _is_for_followers(post):
        return withdrawal(SOURCE, names["id"], PRIVATE)
    whole = original or post
    text = part(whole, "extended_tweet").get("full_text") or whole.get("full_text")
    text = whole["text"] if text is None else text
    user = part(post, "user")
    return names | {
        "text": unescape(text),
        "created_at": post.get("created_at"),
        "author": user.get("screen_name"),
        "author_id": user.get("id_str"),
        "lang": _language(post),
        "place": part(post, "place").get("full_name"),
        "repost_of": _id(original) if original else "" if re.match(REPOST, text) else None,
        "parent": post.get("in_reply_to_status_id_str"),
        "original_author": part(original, "user").get("screen_name"),
    }


def _is_post_v2(record: object) -> bool:
    return (
        isinstance(record, dict)
        and "text" in record
        and "id" in record
        and (
            not _V2_POST.isdisjoint(record)
            or ("author_id" in record and ("conversation_id" in record or "entities" in record))
        )
    )


def _owns_v2(record: Record) -> bool:
    if _is_post_v2(record) or _owns_result(record) or "result_count" in part(record, "meta"):
        return True
    if data := record.get("data"):
        first = data[0] if isinstance(data, list) else data
        return not _V2_PAGE.isdisjoint(record) or _is_post_v2(first) or bool(_withdrawn(first))
    return isinstance(record.get("errors"), list) and record.keys() <= {"errors", *_V2_PAGE}


def _withdrawn(event: object) -> Record | None:
    """What an event of the compliance streams removes."""
    if isinstance(event, dict):
        for name in _POST_GONE:
            if post := field(part(event, name), "tweet"):
                return deletion(SOURCE, str(post["id"]))
        for name in _ACCOUNT_GONE:
            if user := part(part(event, name), "user"):
                return account_deletion(SOURCE, str(user["id"]))
    return None


def page_v2(record: Record) -> Iterator[Record | str]:
    """The posts of a page, a stream's event or a flat line; ``includes`` only fills them in."""
    if _owns_result(record):
        yield from _result(record)
        return
    data = record if "text" in record else record.get("data")
    if not data:
        if "errors" in record:
            yield "error notices"
        return
    if notice := _withdrawn(data):
        yield notice
        return
    included = {
        kind: {item.get("id"): item for item in field(part(record, "includes"), kind) or ()}
        for kind in ("users", "tweets", "places")
    }
    for post in data if isinstance(data, list) else [data]:
        yield _post_v2(post, included) if "text" in post else NOT_A_POST


def _post_v2(post: Record, included: dict[str, dict[object, Record]]) -> Record:
    author = part(post, "author") or included["users"].get(post.get("author_id"), {})
    whole, repost_of = post, None
    for reference in field(post, "referenced_tweets") or ():
        if reference["type"] in ("retweeted", "reposted"):
            repost_of = str(reference["id"])
            original = included["tweets"].get(reference["id"], reference)
            whole = original if "text" in original else post
    text = (field(whole, "note_tweet") or {}).get("text") or whole["text"]
    if repost_of is None and re.match(REPOST, text):
        repost_of = ""
    geo = part(post, "geo")
    # A repost carries the history of the post that it repeats.
    history = field(post, "edit_history_tweet_ids") or []
    own_id, name = str(post["id"]), author.get("username") or post.get("username")
    first_id = str(history[0]) if len(history) > 1 and own_id in map(str, history) else None
    if author.get("protected"):
        return withdrawal(SOURCE, first_id or own_id, PRIVATE)
    # The original's text takes the place of the mark that says whose it is.
    mark = re.match(REPOST, post["text"]) if whole is not post else None
    return identity(own_id, first_id) | {
        "text": unescape(text),
        "created_at": post.get("created_at"),
        "author": name or post.get("author_id"),
        "author_id": name and post.get("author_id"),
        "lang": _language(post),
        "place": included["places"].get(geo.get("place_id"), geo).get("full_name"),
        "repost_of": repost_of,
        "parent": post.get("conversation_id"),
        "original_author": mark and mark[1],
    }


def _owns_result(record: Record) -> bool:
    if record.get("error") == "invalid_id":
        return record.keys() == {"id", "error"}
    is_about_id = "text" not in record and str(record.get("id")).isdecimal()
    return is_about_id and record.get("action") in ("delete", "rehydrate", "scrub_geo")


def _result(record: Record) -> Rows:
    """A line of a batch compliance job's results."""
    if "error" in record:
        return ["error notices"]
    if record["action"] == "rehydrate":
        return ["edited on X, which collect x --recheck fetches"]
    if "scrub_geo" in (record["action"], record.get("reason")):
        return [place_deletion(SOURCE, str(record["id"]))]
    # A line does not say whether its job was of posts or of users, so it names both.
    return [deletion(SOURCE, str(record["id"])) | {"author": str(record["id"])}]


V1 = Dialect("X v1.1", _owns_v1, _rows_v1)
V2 = Dialect("X v2", _owns_v2, page_v2)
