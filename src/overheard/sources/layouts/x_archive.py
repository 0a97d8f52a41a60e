"""X's posts in several files: an account's own archive, and academictwitteR's folder."""

import re
from collections.abc import Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from itertools import count

from overheard.sources.io.files import File
from overheard.sources.io.row_log import WrongKindError
from overheard.sources.layouts import x
from overheard.sources.layouts.dialect import (
    MISSHAPEN,
    PRIVATE,
    Dialect,
    Record,
    Rows,
    deletion,
    part,
)
from overheard.sources.layouts.escapes import unescape
from overheard.sources.tables import json_records

_NAME = "X archive"


def dialect(file: File) -> Dialect | None:
    """The dialect of a file whose authors and long posts are in the files beside it."""
    if not (opening := re.match(r"\s*window\.YTD\.(\w+)", file.head)):
        return _academictwitter(file)
    if opening[1] == "deleted_tweets":
        return Dialect(_NAME, _owns, lambda item: [deletion(x.SOURCE, _ids(_post(item))[1])])
    if opening[1] not in ("tweet", "tweets", "community_tweet"):
        raise WrongKindError(
            f"{file.origin}: this part of an X archive holds no public posts. Give tweets.js."
        )
    accounts = [part(item, "account") for item in _beside(file, "account")]
    author = accounts[0].get("username") if accounts else None
    notes = _notes(file)

    def rows(item: Record) -> Rows:
        post = _post(item)
        row = x.status(post)
        if "withdrawn" in row or "trusted_friends_info" in post:
            return [PRIVATE]
        row |= x.identity(*_ids(post))
        row["text"] = _whole_text(post, row["text"], notes)
        return [row | {"author": author or row["author"]}]

    return Dialect(_NAME, _owns, rows)


def _academictwitter(file: File) -> Dialect | None:
    """Each page of API v2 is saved as ``data_ID.json``, and its includes as ``users_ID.json``."""
    if re.fullmatch(r"users_\d+\.json", file.name) and re.match(r'\s*\{\s*"users"', file.head):
        raise WrongKindError(
            f"{file.origin}: only fills in the posts of its data_ file. Give that."
        )
    name = re.fullmatch(r"data(_\d+\.json)", file.name)
    beside = file.sibling(f"users{name[1]}") if name else ()
    if not (includes := [each for users in beside for each in json_records.first_records(users)]):
        return None
    page = {"includes": includes[0]}
    return Dialect("academictwitteR", _owns, lambda post: x.page_v2(page | {"data": post}))


def _post(item: Record) -> Record:
    return part(item, "tweet") or item


def _owns(item: Record) -> bool:
    return "id_str" in _post(item) or "id" in _post(item)


def _ids(post: Record) -> tuple[str, str]:
    """A post's own id, and the first of its chain of edits."""
    own_id, edits = str(post.get("id_str") or post["id"]), part(post, "edit_info")
    first = part(edits, "edit").get("initialTweetId")
    chain = part(edits, "initial").get("editTweetIds") or []
    return own_id, str(first or (chain[0] if own_id in chain else own_id))


def _beside(file: File, stem: str) -> Iterator[Record]:
    """The items of a neighbouring file, and of its further parts."""
    for number in count():
        found = False
        for sibling in file.sibling(f"{stem}-part{number}.js" if number else f"{stem}.js"):
            found = True
            yield from (item for _, item in json_records.records(sibling) if isinstance(item, dict))
        if not found:
            return


def _notes(file: File) -> dict[str | int, list[str]]:
    """Long posts' whole texts, by post id where the archive gives one, else by their second."""
    notes: dict[str | int, list[str]] = {}
    for item in _beside(file, "note-tweet"):
        try:
            note = item["noteTweet"]
            text = (part(note, "core") or note["noteTweetResults"])["text"]
            key = note.get("tweetId") or int(datetime.fromisoformat(note["createdAt"]).timestamp())
            notes.setdefault(key, []).append(unescape(text))
        except MISSHAPEN:
            file.row_log.left_out["unreadable long texts"] += 1
    return notes


def _whole_text(post: Record, cut: str, notes: dict[str | int, list[str]]) -> str:
    if by_id := notes.get(_ids(post)[0]):
        return by_id[0]
    if not notes or not post.get("created_at"):
        return cut
    # A thread's posts share their second, so the start of the text must agree as well.
    second = int(parsedate_to_datetime(post["created_at"]).timestamp())
    replying_to = re.match(r"(?:@\w+ )*", cut)[0]  # type: ignore[index]
    start = re.split(r"https?://|…", cut.removeprefix(replying_to))[0].strip()[:60]
    for moment in (second, second - 1, second + 1):
        for text in notes.get(moment, ()):
            if start in text[: len(replying_to) + 100] and (start or moment == second):
                return text if text.startswith(replying_to) else replying_to + text
    return cut
