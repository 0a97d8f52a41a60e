"""The platforms' own formats, in made-up records and in real samples."""

import json
import zipfile
from datetime import UTC, datetime

import pytest

from overheard.errors import InputError

WHEN = datetime(2024, 7, 1, 19, tzinfo=UTC)
ISO, V1_TIME = "2024-07-01T19:00:00.000Z", "Mon Jul 01 19:00:00 +0000 2024"
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
FIRST_ID, EDIT_ID = "1807851604000000001", "1807852604000000002"


def test_a_retweet_has_the_whole_text(posts):
    original = {"id_str": "1", "full_text": "Simon &amp; Garfunkel"}
    read = posts(
        [{"id_str": "2", "text": "RT @a: Simon &amp; Garf…", "retweeted_status": original}]
    )
    assert read.rows.select("source", "id", "text", "repost_of").rows() == [
        ("x", "2", "Simon & Garfunkel", "1")
    ]
    assert read.batches[0].platform


def test_a_v1_stream(posts, write):
    long = {
        "id_str": "9007199254740993",
        "text": "cut…",
        "extended_tweet": {"full_text": "rock&reggae; &lt;3 &amp;amp;"},
        "created_at": V1_TIME,
        "user": {"screen_name": "ann"},
        "place": {"full_name": "Leeds, England"},
    }
    hidden = {"id_str": "3", "text": "x", "user": {"protected": True, "following": True}}
    lines = [{"limit": {"track": 5}}, long, hidden, {"delete": {"status": {"id_str": "7"}}}]
    read = posts(write(lines).read_bytes() + b'\r\n{"id_str":"8","text":"\xf0\x9f')
    assert read.rows.select("id", "text", "created_at", "author", "place", "deleted").rows() == [
        ("9007199254740993", "rock&reggae; <3 &amp;", WHEN, "ann", "Leeds, England", False),
        ("7", "", None, None, None, True),
    ]
    assert read.left_out == {
        "not posts": 1,
        "private or direct": 1,
        "cut off at the end of the file": 1,
    }


def test_v2_pages_and_flattened_posts_agree(posts):
    original = {"id": "1", "text": "cut…", "note_tweet": {"text": "the whole &amp; more"}}
    user, reference = {"id": "5", "username": "ann"}, {"type": "retweeted", "id": "1"}
    post = {"id": "2", "text": "RT @b: cut…", "author_id": "5", "created_at": ISO}
    includes = {"users": [user], "tweets": [original]}
    paged = post | {"referenced_tweets": [reference]}
    flat = post | {"author": user, "referenced_tweets": [reference | original]}
    for record in (
        {"data": [paged], "includes": includes},
        {"data": paged, "includes": includes},
        flat,
    ):
        read = posts([{"errors": [{"title": "Not Found"}]}, record])
        assert read.rows.select("id", "text", "author", "repost_of", "created_at").rows() == [
            ("2", "the whole & more", "ann", "1", WHEN)
        ]


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_replaces_its_post_in_any_order(collection, write, order):
    history = {"edit_history_tweet_ids": [FIRST_ID, EDIT_ID]}
    versions = [
        {"id": FIRST_ID, "text": "typo"} | history,
        {"id": EDIT_ID, "text": "mended"} | history,
    ]
    for version in versions[::order]:
        collection.ingest(write([version]))
    assert collection.search("typo OR mended", "posts").select("id", "text").rows() == [
        (FIRST_ID, "mended")
    ]


@pytest.mark.parametrize(
    "note",
    [
        {"createdAt": ISO, "core": {"text": "A long post, and its end"}},
        {"tweetId": "1", "noteTweetResults": {"text": "A long post, and its end"}},
    ],
)
def test_an_x_archive(posts, tmp_path, note):
    def tweet(id, text):
        return {"tweet": {"id_str": id, "full_text": text, "created_at": V1_TIME}}

    parts = {
        "account": [{"account": {"username": "radio", "email": "private@example.org"}}],
        "note-tweet": [{"noteTweet": note}],
        "direct-messages": [{"text": "secret"}],
        "deleted-tweets": [tweet("4", "regretted")],
        "tweets": [tweet("1", "A long post… https://t.co/x"), tweet("2", "Next in the thread")],
        "tweets-part1": [tweet("3", "RT @ann: hello")],
    }
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        for name, items in parts.items():
            variable = name.removesuffix("-part1").replace("-", "_")
            content = f"window.YTD.{variable}.part0 = {json.dumps(items, indent=2)}"
            archive.writestr(f"data/{name}.js", content)
        archive.extractall(tmp_path / "out")
    for source in (tmp_path / "archive.zip", tmp_path / "out"):
        assert posts(source).rows.sort("id").select("text", "author", "repost_of").rows() == [
            ("A long post, and its end", "radio", None),
            ("Next in the thread", "radio", None),
            ("RT @ann: hello", "radio", ""),
            ("", None, None),
        ]
    with pytest.raises(InputError, match="holds no public posts"):
        posts(tmp_path / "out/data/direct-messages.js")


def status(id, content, **more):
    account = {"acct": "ann", "url": "https://a.example/@ann"}
    uri = f"https://a.example/{id}"
    return {"id": id, "uri": uri, "content": content, "account": account, **more}


def test_mastodon_statuses(posts):
    html = (
        '<p class="quote-inline">RE: <a href="x">elsewhere</a></p>'
        '<p>R&amp;B<br/>on <a href="x">#<span>radio3</span></a></p><p><a href="x">'
        '<span class="invisible">https://</span><span class="ellipsis">a.example/b</span></a></p>'
    )
    timeline = [
        status("1", html, visibility="public", edited_at=ISO),
        status("2", "", reblog=status("1", "<p>boosted</p>")),
        status("3", "for followers", visibility="private"),
        status("4", "for one", visibility="direct"),
        status("5", "", reblog=status("3", "for followers", visibility="private")),
    ]
    read = posts(json.dumps(timeline))
    assert read.text == ["R&B\non #radio3\n\nhttps://a.example/b", "boosted"]
    assert read.repost_of == [None, "https://a.example/1"]
    assert (read.author[0], read.edited_at[0]) == ("ann@a.example", WHEN)
    assert read.left_out == {"private or direct": 3}


def test_a_mastodon_outbox(posts, small_blocks):
    def create(n, to, cc=()):
        note = {"id": f"u{n}", "content": f"<p>post {n}</p>", "published": ISO, "to": to, "cc": cc}
        return {"type": "Create", "actor": "https://a.example/users/ann", "object": note}

    items = [create(0, ["followers"], [PUBLIC]), create(1, ["followers"]), create(2, ["bob"])]
    items += [{"type": "Announce", "actor": "a", "object": "https://b.example/1"}]
    items += [create(n, [PUBLIC]) for n in range(3, 20)]
    read = posts(json.dumps({"type": "OrderedCollection", "orderedItems": items, "last": 1}))
    assert read.text == [f"post {n}" for n in (0, *range(3, 20))]
    assert (read.author[0], read.created_at[0]) == ("ann@a.example", WHEN)
    assert read.left_out == {"private or direct": 2, "boosts without their text": 1}


def test_outboxes_that_were_joined_are_not_read_in_part(posts):
    note = {"id": "u", "content": "<p>a</p>", "to": ["as:Public"]}
    outbox = {"orderedItems": [{"type": "Create", "actor": "a", "object": note}]}
    with pytest.raises(InputError, match="another outbox follows"):
        posts([outbox, outbox])


def test_bluesky_views(posts):
    def view(n, created=ISO):
        return {
            "uri": f"at://did:plc:a/app.bsky.feed.post/{n}",
            "author": {"handle": "ann.example"},
            "record": {"text": f"post {n} &amp;", "createdAt": created},
            "indexedAt": ISO,
        }

    repost = {"$type": "app.bsky.feed.defs#reasonRepost", "by": {"did": "did:plc:b"}}
    thread = {"parent": {"post": view(3)}, "post": view(4), "replies": [{"notFound": True}]}
    pages = [
        {"posts": [view(1, "0001-01-01T00:00:00Z")], "cursor": "c"},
        {"posts": []},
        {"feed": [{"post": view(2), "reason": repost | {"indexedAt": ISO}}]},
        {"thread": thread},
    ]
    read = posts(pages)
    assert read.text == [f"post {n} &amp;" for n in (1, 2, 3, 4)]
    assert read.created_at == [WHEN] * 4
    assert read.repost_of == [None, view(2)["uri"], None, None]


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_edits_and_deletions_are_applied(collection, write, version):
    def event(second, operation, key, text=None):
        commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key}
        commit |= {"record": {"text": text, "createdAt": ISO}} if text else {}
        if version == 1:
            return {"did": "did:a", "time_us": 1719860400_000000 + second * 10**6, "commit": commit}
        kind = "network.bsky.jetstream.subscribeEvents#commit"
        time = f"2024-07-01T19:00:0{second}Z"
        return {"payload": {"$type": kind, "did": "did:a", "time": time, **commit}}

    events = [event(0, "create", "a", "old song"), event(1, "create", "b", "other song")]
    events += [event(2, "update", "a", "new song"), event(3, "delete", "b"), events[0]]
    collection.ingest(write(events))
    assert collection.search("song", "posts")["text"].to_list() == ["new song"]


def test_reddit_dumps(posts):
    common = {"subreddit": "jazz", "created_utc": 1719860400, "author": "ann"}
    items = [
        {"id": "a", "body": "Monk &gt; all", "edited": False},
        {"id": "a", "title": "Title", "selftext": "Body", "edited": 1719860400.0},
        {"id": "b", "body": "[removed]"},
        {"id": "c", "body": "still here", "_meta": {"was_deleted_later": True}},
    ]
    read = posts([common | item for item in items])
    assert read.rows.select("id", "text", "edited_at", "deleted").rows() == [
        ("t1_a", "Monk > all", None, False),
        ("t3_a", "Title\n\nBody", WHEN, False),
        ("t1_b", "", None, True),
        ("t1_c", "", None, True),
    ]
    assert (read.created_at[0], read.extra[0]) == (WHEN, '{"subreddit":"jazz"}')


def test_a_plain_file_is_not_taken_for_a_platform(posts):
    record = {"id": "1", "text": "a &amp; b", "author_id": "5", "errors": [], "limit": 3}
    read = posts([record])
    assert (read.format, read.source, read.text) == ("JSON Lines", ["file"], ["a & b"])


def test_a_malformed_record_is_named(posts):
    lines = [{"id_str": "1", "text": "a"}, {"id_str": "2", "text": 7}, {"other": 1}]
    with pytest.raises(InputError, match=r"line 2: is not a whole record of X v1\.1"):
        posts(lines)
    assert len(posts(lines, skip_bad=True).bad_rows) == 2


@pytest.mark.parametrize(
    ("sample", "format", "count", "words"),
    [
        ("twitter-v1/extended_tweet_in_extended_mode.json", "X v1.1", 1, "writing requirements"),
        ("twitter-v1/get_search_geocode.json", "X v1.1", 15, "Python Developer"),
        ("twitter-v1/post_retweet.json", "X v1.1", 1, "respectability"),
        ("twitter-v1/streaming_extended_tweet.json", "X v1.1", 1, "Second Edition"),
        ("twitter-v2/edited_after.jsonl", "X v2", 1, "hey"),
        ("twitter-v2/flat_first20.jsonl", "X v2", 20, "De manera"),
        ("twitter-v2/media_policy_violation_on.jsonl", "X v2", 100, "temporarily"),
        ("twitter-v2/streaming_output_with_error.jsonl", "X v2", 7, "Fury"),
        ("mastodon/boost.json", "Mastodon", 1, "Toot!"),
        ("mastodon/tag_timeline.json", "Mastodon", 1, "#hoot ("),
        ("bluesky/jetstream_v1.jsonl", "Bluesky Jetstream", 1, "good time"),
        ("bluesky/post_record.json", "Bluesky", 1, "new text"),
    ],
)
def test_real_samples(posts, shared, sample, format, count, words):
    read = posts(shared / "samples" / sample)
    assert (read.format, len(read.id)) == (format, count)
    assert words in read.text[0]
    assert None not in read.created_at + read.author
    assert not any("&amp;" in text for text in read.text)
