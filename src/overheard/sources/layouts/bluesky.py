"""Bluesky: post views, alone or in pages, feeds and threads, and Jetstream's events."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from overheard.sources.layouts.dialect import (
    NOT_A_POST,
    OPTED_OUT,
    Dialect,
    Record,
    Rows,
    account_deletion,
    deletion,
    part,
    withdrawal,
)

SOURCE = "bluesky"
POST = "app.bsky.feed.post"
_PROFILE = "app.bsky.actor.profile"
_LISTS = ("posts", "feed", "records", "replies")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _row(uri: str, record: Record, author: str, seen_at: str | None) -> Record:
    return {
        "source": SOURCE,
        "id": uri,
        "text": record["text"],
        "created_at": claimed_time(record.get("createdAt")) or seen_at,
        "author": author,
        "lang": (record.get("langs") or [None])[0],
        "parent": part(part(record, "reply"), "root").get("uri"),
    }


def claimed_time(claimed: object) -> str | None:
    """The posting client writes the time, and some write nonsense."""
    try:
        time = datetime.fromisoformat(str(claimed))
    except ValueError:
        return None
    return time.astimezone(UTC).isoformat() if time.tzinfo and 1970 < time.year < 3000 else None


def _is_at(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    post = part(record, "post") or record
    return str(post.get("uri")).startswith("at://") and ("record" in post or "value" in post)


def _owns_view(record: Record) -> bool:
    lists = (record[key] for key in _LISTS if isinstance(record.get(key), list))
    return (
        _is_at(record)
        or _is_at(record.get("thread"))
        or any(_is_at(items[0]) if items else len(record) <= 3 for items in lists)
    )


def views(page: Record) -> Iterator[Record | str]:
    """Every post in a view, page, feed or thread."""
    pending = [page]
    while pending:
        node = pending.pop()
        if "record" in node or "value" in node:
            yield _view(node)
            continue
        reason = part(node, "reason")
        if str(reason.get("$type")).endswith("#reasonRepost"):
            yield _repost(_view(node["post"]), reason)
            continue
        inner = [node[key] for key in ("thread", "parent", "post") if part(node, key)]
        pending += reversed(inner + [item for key in _LISTS for item in node.get(key) or ()])


def _hides(labels: Iterable[Record] | None) -> bool:
    """Whether labels ask that only people who have logged in be shown what they are on."""
    return any(
        each["val"] == "!no-unauthenticated" and not each.get("neg") for each in labels or ()
    )


def _name(account: Record) -> str | None:
    """Every account that has lost its handle shows the same one."""
    return None if (handle := account.get("handle")) == "handle.invalid" else handle


def _view(view: Record) -> Record | str:
    if f"/{POST}/" not in view["uri"]:
        return NOT_A_POST
    if _hides(part(view, "author").get("labels")) or _hides(view.get("labels")):
        return withdrawal(SOURCE, view["uri"], OPTED_OUT)
    author = _name(part(view, "author")) or view["uri"].split("/")[2]
    return _row(view["uri"], view.get("record") or view["value"], author, view.get("indexedAt"))


def _repost(original: Record | str, reason: Record) -> Record | str:
    if isinstance(original, str) or "withdrawn" in original:
        return original
    by = reason["by"]
    id = reason.get("uri") or f"{original['id']}#reposted-by-{by['did']}"
    if _hides(by.get("labels")):
        return withdrawal(SOURCE, id, OPTED_OUT)
    return original | {
        "id": id,
        "created_at": reason.get("indexedAt"),
        "author": _name(by) or by["did"],
        "repost_of": original["id"],
        "original_author": original["author"],
    }


def _owns_event(record: Record) -> bool:
    return ("time_us" in record and "did" in record) or "jetstream" in str(
        part(record, "payload").get("$type")
    )


def _withdraws_account(event: Record, commit: Record) -> bool:
    """Whether an account is deleted or opts out. In a stream only its profile says the latter."""
    if commit.get("collection") == _PROFILE:
        return _hides(part(part(commit, "record"), "labels").get("values"))
    return (part(event, "account") or event).get("status") == "deleted"


def _event(line: Record) -> Rows:
    event = part(line, "payload") or line  # Jetstream v2 wraps its events, and flattens commits
    commit = part(event, "commit") or event
    if _withdraws_account(event, commit):
        return [account_deletion(SOURCE, event["did"])]
    if commit.get("collection") != POST:
        return [NOT_A_POST]
    uri = f"at://{event['did']}/{POST}/{commit['rkey']}"
    if commit["operation"] == "delete":
        return [deletion(SOURCE, uri)]
    seen_at = event.get("time") or (_EPOCH + timedelta(microseconds=event["time_us"])).isoformat()
    row = _row(uri, commit["record"], event["did"], seen_at)
    return [row | {"edited_at": seen_at if commit["operation"] == "update" else None}]


VIEWS = Dialect("Bluesky", _owns_view, views)
JETSTREAM = Dialect("Bluesky Jetstream", _owns_event, _event)
