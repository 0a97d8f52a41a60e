"""What platforms' records say about who may be stored, and X's newer names. All are made up."""

import json

import pytest

OPTED_OUT = "author opted out of search"


def test_xs_newer_names_read_as_the_older_do(posts):
    first, edit = "1807851604000000001", "1807852604000000002"
    repost = {"id": "2", "text": "RT @bo: cut…", "referenced_tweets": [{"type": "retweeted"}]}
    repost["referenced_tweets"][0]["id"] = "1"
    page = {
        "data": [repost, {"id": edit, "text": "mended", "edit_history_tweet_ids": [first, edit]}],
        "includes": {"tweets": [{"id": "1", "text": "cut…", "note_tweet": {"text": "whole"}}]},
    }
    newer = json.dumps(page).replace("_tweet", "_post").replace('"tweets"', '"posts"')
    assert posts(newer).rows.equals(posts(json.dumps(page)).rows)
    assert posts(newer).rows.select("id", "text", "repost_of", "extra").rows() == [
        ("2", "whole", "1", '{"original_author":"bo"}'),
        (first, "mended", None, None),
    ]
    assert posts([{"id": "1", "text": "cut…", "note_post": {"text": "whole"}}]).text == ["whole"]


@pytest.mark.parametrize(
    ("setting", "reason"),
    [({"indexable": False}, "author has not opted in to search"), ({"noindex": True}, OPTED_OUT)],
)
def test_mastodon_authors_who_hide_are_left_out_with_boosts_of_them(posts, setting, reason):
    def status(id, account, **more):
        return {"id": id, "content": id, "account": {"acct": "a@b.example", **account}, **more}

    hidden = status("1", setting)
    shown = [status("3", {"indexable": True, "noindex": None}), status("4", {})]
    read = posts([hidden, status("2", {}, reblog=hidden), *shown])
    assert (read.text, read.left_out) == (["3", "4"], {reason: 2})


def test_a_real_mastodon_author_who_opted_out(posts, shared):
    assert posts(shared / "samples/mastodon/status_2.json").left_out == {OPTED_OUT: 1}


def test_bluesky_authors_who_opted_out_are_left_out(posts):
    def view(text, *labels):
        author = {"handle": "ann.example", "labels": labels}
        uri = f"at://did:plc:a/app.bsky.feed.post/{text}"
        return {"uri": uri, "author": author, "record": {"text": text}}

    label = {"val": "!no-unauthenticated"}
    views = [view("1", label), view("2", label | {"neg": True}), view("3", {"val": "bot"})]
    read = posts([{"posts": views}])
    assert (read.text, read.left_out) == (["2", "3"], {OPTED_OUT: 1})


def test_xs_compliance_results_delete_posts(collection, write):
    collection.ingest(write([{"id_str": id, "text": f"song {id}"} for id in "123"]))
    results = [
        {"id": "1", "action": "delete", "created_at": "2024-07-01T19:00:00Z", "reason": "deleted"},
        {"id": "2", "action": "rehydrate", "reason": "tweet_edited"},
        {"id": "junk", "error": "invalid_id"},
        {"data": {"delete": {"post": {"id": "3"}}}},
    ]
    (tally,) = collection.ingest(write(results))
    assert tally.deleted == 2
    assert collection.search("song", "posts")["id"].to_list() == ["2"]


def test_xs_compliance_results_delete_users_but_not_one_who_shares_a_posts_number(
    collection, write
):
    def post(id, author):
        return {
            "id_str": id,
            "text": "song",
            "user": {"id_str": author, "screen_name": "u" + author},
        }

    collection.ingest(write([post("1", "70"), post("2", "70"), post("3", "4"), post("4", "80")]))
    results = write([{"id": id, "action": "delete", "reason": "suspended"} for id in ("70", "4")])
    assert [collection.ingest(results)[0].deleted for _ in range(2)] == [3, 0]

    collection.ingest(write([post("5", "70"), post("6", "4")]))
    assert sorted(collection.search("song", "posts")["id"]) == ["3", "6"]


def _status(**changes):
    account = {"acct": "a@b.example", "indexable": changes.pop("indexable", True)}
    return [{"uri": "https://b.example/1", "content": "song", "account": account, **changes}]


def _tweet(protected):
    user = {"screen_name": "ana", "protected": protected}
    return [{"id_str": "1", "text": "song", "user": user}]


def _view(*labels):
    author = {"handle": "ann.example", "labels": [{"val": each} for each in labels]}
    uri = "at://did:plc:a/app.bsky.feed.post/1"
    return [{"uri": uri, "author": author, "record": {"text": "song"}}]


TABLE = "id,created_at,text,visibility\n7,2024-07-01T19:00:00Z,{},{}\n"
TWARC = "id,text,author_id,author.username,author.protected\n7,song,5,ana,{}\n"


@pytest.mark.parametrize(
    ("shown", "hidden"),
    [
        (_status(), _status(visibility="private")),
        (_status(), _status(indexable=False)),
        (_tweet(False), _tweet(True)),
        (_view(), _view("!no-unauthenticated")),
        (TWARC.format("false"), TWARC.format("true")),
        (TABLE.format("song", "public"), TABLE.format("song", "direct")),
        (TABLE.format("song", ""), TABLE.format("[deleted]", "")),
    ],
)
def test_a_stored_post_goes_when_it_is_shown_to_be_hidden(collection, write, shown, hidden):
    tallies = [collection.ingest(write(each))[0] for each in (hidden, shown, hidden, shown)]
    assert [(each.new, each.deleted) for each in tallies] == [(0, 0), (1, 0), (0, 1), (0, 0)]


def test_another_files_row_with_the_same_number_erases_nothing(collection, write):
    collection.ingest(write(TABLE.format("song", "")))
    (tally,) = collection.ingest(write("id,text\n7,[deleted]\n"))
    assert (tally.deleted, tally.left_out) == (0, {"deleted or removed": 1})


def test_a_post_that_one_file_shows_both_ways_is_not_stored(collection, write):
    assert collection.ingest(write(_status() + _status(visibility="private")))[0].new == 0
