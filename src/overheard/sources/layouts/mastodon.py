"""Mastodon: the API's statuses and an account's ``outbox.json``. A post goes by its URI."""

import re

from overheard.sources.layouts.dialect import (
    NOT_A_POST,
    OPTED_OUT,
    PRIVATE,
    Dialect,
    Record,
    Rows,
    account_deletion,
    deletion,
    part,
    withdrawal,
)
from overheard.sources.layouts.escapes import plain_text

SOURCE = "mastodon"
_PUBLIC = {"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"}
_NOT_OPTED_IN = "author has not opted in to search"


def _with_warning(warning: str | None, content: str | None) -> str:
    return "\n\n".join(filter(None, (warning, plain_text(content or ""))))


def _author(uri: str | None, fallback: str | None) -> str | None:
    """A server leaves its own name out of ``acct``, so the full name is put together."""
    if fallback and "@" in fallback:
        return fallback
    address = re.match(r"https?://([^/]+)/(?:users/|@)([^/]+)", uri or "")
    return f"{fallback or address[2]}@{address[1]}" if address else fallback or uri


def _account_name(post: Record) -> str | None:
    account = part(post, "account")
    return _author(account.get("url"), account.get("acct"))


def _why_hidden(post: Record) -> str | None:
    """``indexable`` is false until an author turns it on. Older servers have neither setting."""
    account = part(post, "account")
    if post.get("visibility", "public") not in ("public", "unlisted"):
        return PRIVATE
    if account.get("noindex"):
        return OPTED_OUT
    return _NOT_OPTED_IN if account.get("indexable") is False else None


def status(post: Record) -> Record:
    """One status of the API. A boost has no content of its own."""
    boosted = part(post, "reblog")
    whole, id = boosted or post, post.get("uri") or post["id"]
    if reason := _why_hidden(whole):  # the boosts of a post are erased with it
        return withdrawal(SOURCE, whole.get("uri") or whole["id"], reason)
    if reason := _why_hidden(post):
        return withdrawal(SOURCE, id, reason)
    return {
        "source": SOURCE,
        "id": id,
        "text": _with_warning(whole.get("spoiler_text"), whole["content"]),
        "created_at": post.get("created_at"),
        "author": _account_name(post),
        "lang": whole.get("language"),
        "repost_of": (boosted.get("uri") or boosted["id"]) if boosted else None,
        "edited_at": whole.get("edited_at"),
        "original_author": _account_name(boosted),
    }


def _owns_status(record: Record) -> bool:
    marks = ("visibility", "reblog", "spoiler_text")
    return isinstance(record.get("statuses"), list) or (
        "content" in record
        and ("acct" in part(record, "account") or any(mark in record for mark in marks))
    )


def _statuses(record: Record) -> Rows:
    return map(status, record.get("statuses", [record]))


def _owns_activity(record: Record) -> bool:
    return isinstance(record.get("type"), str) and "object" in record and "actor" in record


def _activity(activity: Record) -> Rows:
    note = part(activity, "object")
    if activity["type"] == "Delete":
        gone = note.get("id") or activity["object"]
        if gone == activity["actor"]:
            return [account_deletion(SOURCE, _author(gone, None) or gone)]
        return [deletion(SOURCE, gone)]
    if activity["type"] not in ("Create", "Update") or "content" not in note:
        return ["boosts without their text" if activity["type"] == "Announce" else NOT_A_POST]
    audiences = [note.get(key, activity.get(key)) or [] for key in ("to", "cc")]
    if all(_PUBLIC.isdisjoint([each] if isinstance(each, str) else each) for each in audiences):
        return [withdrawal(SOURCE, note["id"], PRIVATE)]
    row = {
        "source": SOURCE,
        "id": note["id"],
        "text": _with_warning(note.get("summary"), note["content"]),
        "created_at": note.get("published") or activity.get("published"),
        "author": _author(activity["actor"], None),
        "lang": next(iter(part(note, "contentMap")), None),
        "edited_at": note.get("updated"),
    }
    return [row]


STATUSES = Dialect("Mastodon", _owns_status, _statuses)
OUTBOX = Dialect("Mastodon outbox", _owns_activity, _activity)
