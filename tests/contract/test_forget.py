"""Forgetting posts and people, and following platforms' deletions. All posts are made up."""

import io
import json

import polars as pl
import pytest

import overheard
from overheard.indexer.corrections import add_correction
from overheard.indexer.update import updating
from overheard.records import INCOMING_POST, Batch, conform
from overheard.storage.interface import TABLES
from tests.made_up import frame

WHEN = "2024-07-01T19:00:00Z"
DID = "did:plc:ann"


@pytest.fixture
def folder(tmp_path):
    """For rules that no engine has a part in."""
    return overheard.open(tmp_path / "folder")


@pytest.fixture
def lines(tmp_path):
    def write(*records):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        return path

    return write


def exported(collection, **options):
    collection.export("posts", out := io.BytesIO(), **options)
    return list(map(json.loads, out.getvalue().splitlines()))


def texts(collection, **options):
    return sorted(post["text"] for post in exported(collection, **options))


def held_bytes(collection):
    """Every file, and every table unpacked."""
    with collection.view() as snapshot:
        tables = [snapshot.reader.table(name).write_ndjson() for name in TABLES]
        files = [
            path.read_bytes() for path in snapshot.backend.cache_home.rglob("*") if path.is_file()
        ]
    return b"".join([*files, *map(str.encode, tables)]).lower()


def tweet(id, text, user, **more):
    return {"id_str": id, "text": text, "user": {"screen_name": user, "id_str": user * 2}, **more}


def event(key, text, did=DID):
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": key}
    return {"did": did, "time_us": 1, "commit": commit | {"record": {"text": text}}}


def view(key, text, did=DID, handle="ann.example"):
    uri = f"at://{did}/app.bsky.feed.post/{key}"
    return {"uri": uri, "author": {"handle": handle}, "record": {"text": text}}


def status(user, id, text, **more):
    account = {"acct": user, "url": f"https://a.example/@{user}"}
    uri = f"https://a.example/users/{user}/statuses/{id}"
    return {"id": id, "uri": uri, "content": text, "account": account, **more}


def test_a_person_goes_with_all_that_repeats_them_and_stays_out(collection, lines):
    theirs = [
        tweet("1", "own", "Ann"),
        tweet("2", "RT @ann: typed", "bo"),
        tweet("3", "so true RT @ANN...typed again", "bo"),
        tweet("4", "cut", "bo", retweeted_status=tweet("99", "never stored", "ann")),
        {"id": "5", "text": "by number", "author_id": "AnnAnn", "conversation_id": "5"},
    ]
    others = [tweet("6", "thanks @ann", "bo"), tweet("7", "RT @anna: hi", "annie")]
    collection.ingest(lines(*theirs, *others))
    assert len(texts(collection, author="@ann")) == collection.forget(author="@ann") == 5
    (tally,) = collection.ingest(lines(*theirs, tweet("8", "written later", "ann")))
    assert tally.left_out == {"forgotten or deleted": 6}
    assert texts(collection) == ["RT @anna: hi", "thanks @ann"]

    collection.unblock("ann")
    assert collection.ingest(lines(*theirs))[0].new == 5
    with pytest.raises(overheard.NotFoundError, match="not blocked"):
        collection.unblock("ann")


def test_a_bluesky_handle_leads_to_its_did_in_either_order(folder, lines):
    folder.ingest(
        lines(view("1", "searched"), event("2", "streamed"), event("1", "kept", "did:bo"))
    )
    folder.ingest(lines(event("1", "only streamed so far", "did:cy")))
    assert folder.forget(author="ann.example") == 2
    assert folder.forget(author="cy.example") == 0
    later = lines(event("3", "later"), view("2", "now searched", "did:cy", "cy.example"))
    assert folder.ingest(later)[0].deleted == 1
    assert texts(folder) == ["kept"]


def test_accounts_that_lost_their_handles_are_not_one_person(folder, lines):
    folder.ingest(lines(*(view("1", did, did, "handle.invalid") for did in (DID, "did:bo"))))
    assert folder.forget(author=DID) == 1


@pytest.mark.parametrize("name", ["@Zeldafan@a.example", "https://a.example/@zeldafan"])
def test_nothing_that_is_kept_names_the_person(folder, lines, name):
    own = status("zeldafan", "1", "I adore Xylobright and the Quorns")
    boost = status("bo", "2", "", reblog=status("zeldafan", "9", "more Xylobright"))
    folder.ingest(lines(own, boost, status("bo", "3", "Miles Davis is fine")))
    folder.ingest(frame({"text": "hi", "author": "zeldafan@a.example", "artist": "Xylobright"}))
    with updating(folder._backend) as update:
        add_correction(update, "opinion", source="mastodon", post_id=own["uri"], value="positive")
    folder.refresh()
    assert [post["corrections"] for post in exported(folder, author=name)].count(None) == 2
    assert folder.forget(author=name) == 3
    held = held_bytes(folder)
    assert [word for word in (b"zeldafan", b"xylobright", b"quorns", b"miles") if word in held] == [
        b"miles"
    ]


@pytest.mark.parametrize("typed", ["+44 7700 900123", "07700 900123", "447700900123"])
def test_a_phone_number_is_known_in_any_spelling_and_column(folder, typed):
    spellings = ["+447700900123", "0044 (0)7700-900123", "whatsapp:+447700900123", "07700900123"]
    theirs = [
        *({"text": f"from {number}", "author": number} for number in spellings),
        {"text": "in a column", "author": "Ann", "mobile": "7700900123"},
        {"text": "in an inbox", "author": "Ann", "Number": "07700 900123"},
    ]
    others = [
        {"text": "in a note", "author": "Bo", "note": "ring back on 07700 900123 today"},
        {"text": "sent to them", "author": "Bo", "to": "+447700900123", "to_phone": "07700900123"},
        {"text": "the line", "author": "07700 900456", "number": "07700 900123"},
        {"text": "a ticket", "author": "Bo", "number": "7700900123"},
        {"text": "an account", "author": "Bo", "user_id": "7700900123"},
        {"text": "the same ending", "author": "9997700900123"},
        {"text": "a digit apart", "author": "08700 900123"},
        {"text": "a count", "plays": "7700900123"},
        {"text": "a namesake", "author": "Ann"},
    ]
    folder.ingest(frame(*theirs, *others))
    assert folder.forget(author=typed) == 6
    assert folder.ingest(frame(*(post | {"text": "new"} for post in theirs)))[0].new == 0
    assert texts(folder) == sorted(post["text"] for post in others)
    assert folder.ingest(frame(*(post | {"id": post["text"]} for post in others)))[0].new == 9


def test_a_number_in_another_country_is_another_person(folder):
    folder.ingest(frame(*({"text": n, "author": n} for n in ("+447700900123", "+17700900123"))))
    folder.forget(author="+44 7700 900123")
    assert texts(folder) == ["+17700900123"]


def test_a_dropped_plus_sign_makes_no_other_number_whatever_its_length(folder):
    folder.ingest(frame({"text": "hola", "author": "5215500000000@s.whatsapp.net"}))
    assert folder.forget(author="+52 1 55 0000 0000") == 1


def test_a_national_number_must_be_of_one_country(collection):
    numbers = ["+17700900123", "+447700900123", "+917700900123"]
    collection.ingest(frame(*({"text": n, "author": n} for n in numbers)))
    with pytest.raises(overheard.InputError, match=r"countries: \+447700900123, \+917700900123"):
        collection.forget(author="07700 900123")
    collection.forget(author="+91 77009 00123")
    assert collection.forget(author="07700 900123") == 1
    assert texts(collection) == ["+17700900123"]  # that country dials no zero


def test_an_accounts_id_is_not_also_a_phone_number_even_the_second_time(collection):
    account = {"text": "a member", "author": "ann", "user_id": "447700900123"}
    collection.ingest(frame(account, {"text": "a text", "author": "07700 900123"}))
    assert [collection.forget(author="447700900123") for _ in range(2)] == [1, 0]
    assert collection.ingest(frame({"text": "more", "author": "07700 900123"}))[0].new == 1


def test_a_short_name_in_a_column_about_something_else_is_nobody(collection):
    columns = ["number", "to", "note", "headphones", "contact", "mobile", "cell"]
    others = [{"text": name, "author": "bo", name: "7"} for name in columns]
    collection.ingest(frame({"text": "mine", "author": "7"}, *others))
    assert collection.forget(author="7") == 1
    assert collection.ingest(frame(*(post | {"author": "cy"} for post in others)))[0].new == 7


@pytest.mark.parametrize(
    ("tests", "ids"),
    [
        ({"author": "ann"}, ["1", "2", "3", "4"]),
        ({"post": "1"}, ["1", "2", "3"]),
        ({"before": "2021-01-01T00:00Z"}, ["1", "2", "3"]),
        ({"author": "bo", "before": "2021-01-01T00:00Z"}, []),
    ],
)
def test_a_dry_run_shows_what_then_goes(collection, lines, tests, ids):
    old = tweet("1", "such drums", "ann", created_at="2020-07-01T19:00:00Z")
    typed = tweet("2", "RT @ann: such drums", "bo", created_at=WHEN)
    again = tweet("3", "again", "cy", created_at=WHEN, retweeted_status=typed)
    newer = [tweet("4", "bass", "ann", created_at=WHEN), tweet("5", "hi", "bo", created_at=WHEN)]
    collection.ingest(lines(old, typed, again, *newer))
    revision = collection.revision()
    shown = collection.forget(**tests, dry_run=True)
    assert (shown, sorted(shown.rows["id"]), collection.revision()) == (len(ids), ids, revision)
    assert collection.forget(**tests) == shown
    assert {post["id"] for post in exported(collection)} == {*"12345"} - {*ids}


def test_a_post_goes_when_a_later_file_shows_who_wrote_it(collection):
    unsigned = [{"id": "1", "text": "hers"}, {"id": "2", "text": "of the first file"}]
    collection.ingest(frame(*unsigned))
    collection.forget(author="ann")
    signed = {"1": "hers", "2": "of the second file", "3": "never stored"}
    (tally,) = collection.ingest(
        frame(*({"id": id, "text": text, "author": "ann"} for id, text in signed.items()))
    )
    assert tally.deleted == 1
    collection.ingest(frame(*unsigned, {"id": "3", "text": "never stored"}))
    assert texts(collection) == ["of the first file"]


def test_a_correction_that_names_a_forgotten_person_goes_unless_it_is_still_needed(collection):
    hers = {"text": "RT @radio: news", "author": "zeldafan", "email": "z@a.example", "artist": "A"}
    own = hers | {"text": "my song", "artist": "zeldafan"}
    collection.ingest(frame(hers, own, {"text": "thanks", "author": "can", "artist": "Can"}))
    collection.ingest(frame({"text": "hello", "author": "dj", "artist": "Can"}), source="sms")
    for account in ("@ZeldaFan", "radio", "dj"):
        collection.mark_account(account)
    collection.rename_artist("zeldafan", "Zelda")
    collection.rename_artist("Can", "The Can")
    for author in ("z@a.example", "can"):
        collection.forget(author=author)
    collection.forget(author="dj", source="file")
    assert collection.corrections()["subject"].to_list() == ["radio", "dj", "Can"]
    assert b"zeldafan" not in held_bytes(collection)


def test_a_forgotten_title_leaves_the_context_of_its_replies(collection):
    replies = [
        {"id": "2", "text": "given it", "parent": "1", "context": "Xylobright live"},
        {"id": "3", "text": "given only it", "context": "Xylobright live"},
        {"id": "4", "text": "takes it", "parent": "1"},
        {"id": "5", "text": "elsewhere", "context": "Another thread"},
    ]
    rows = conform(frame({"id": "1", "text": "Xylobright live\nand more"}, *replies), INCOMING_POST)
    collection.ingest([Batch(rows, "threads", "rows")])
    assert [post["context"] for post in exported(collection)].count("Xylobright live") == 3
    assert collection.forget("1") == 1
    collection.ingest([Batch(rows, "threads", "rows")])
    assert {post["context"] for post in exported(collection)} == {None, "Another thread"}
    assert b"xylobright" not in held_bytes(collection)


def test_an_export_adds_its_new_fields_at_the_end_and_replaces_an_earlier_one(folder, tmp_path):
    folder.ingest(frame({"text": "Beethoven's Symphony No. 5 is great", "video_title": "Proms"}))
    (post,) = exported(folder)
    assert list(post)[-5:] == ["extra", "artists", "context", "works", "parent"]
    assert (post["context"], len(post["works"])) == ("Proms", 1)
    (file := tmp_path / "earlier.csv").write_text(",".join(list(post)[:-3]))
    folder.export("posts", file)
    assert pl.read_csv(file).columns == list(post)


def test_a_tables_other_columns_say_whose_words_a_post_holds(folder):
    columns = ["Screen Name", "retweeted_username", "retweet_screen_name", "in_reply_to_username"]
    folder.ingest(frame(*({"text": name, "author": "bo", name: "Ann"} for name in columns)))
    folder.forget(author="ann")
    assert texts(folder) == ["in_reply_to_username"]


def test_a_source_bounds_who_is_forgotten(folder):
    post = frame({"text": "hello", "author": "ann"})
    for source in ("sms", "web"):
        folder.ingest(post, source=source)
    assert folder.forget(author="ann", source="sms") == 1
    later = frame({"text": "later", "author": "ann"})
    assert [folder.ingest(later, source=source)[0].new for source in ("sms", "web")] == [0, 1]
    with pytest.raises(overheard.InputError, match="empty"):
        folder.forget(author="@")


def test_an_id_is_forgotten_only_where_it_is_meant(collection):
    collection.ingest(frame({"id": "1", "text": "first"}))
    collection.ingest(frame({"id": "1", "text": "second"}), source="sms")
    with pytest.raises(overheard.InputError, match="several sources: file, sms"):
        collection.forget("1")
    assert collection.forget("1", source="file") == 1
    collection.ingest(frame({"id": "1", "text": "first"}), source="again")
    collection.ingest(frame({"id": "1", "text": "of another file"}))
    assert texts(collection) == ["of another file", "second"]


def test_a_post_does_not_return_in_another_zone_or_numbering(folder):
    post = {"text": "sorry", "author": "ann", "created_at": "2024-07-01 23:50"}
    folder.ingest(frame(post), tz="UTC")
    folder.forget(exported(folder)[0]["id"])
    for zone in ("Asia/Kathmandu", "America/Los_Angeles"):
        folder.ingest(frame(post), tz=zone, source="other")
    folder.ingest(frame(post | {"id": "7"}), tz="UTC")
    assert texts(folder) == []
    alike = [post | {"author": "bo"}, post | {"created_at": "2024-07-08 23:50"}]
    assert folder.ingest(frame(*alike), tz="UTC")[0].new == 2


def test_a_typed_retweet_goes_with_its_post(folder, lines):
    words = "the second movement of this symphony always makes me cry on the bus home"
    typed = tweet("2", f"RT @ann: {words[:66]}…", "bo")
    folder.ingest(lines(tweet("1", words, "ann"), typed, tweet("3", "RT @ann: other", "bo")))
    assert folder.forget("1") == 2
    folder.ingest(lines(typed | {"id_str": "4"}))
    assert texts(folder) == ["RT @ann: other"]


def test_retention_keeps_one_time_and_says_what_it_could_not_judge(collection):
    old = [{"text": f"old {n}", "created_at": "2020-01-01T00:00Z"} for n in range(50)]
    collection.ingest(frame(*old, {"text": "undated"}, {"text": "new", "created_at": WHEN}))
    forgotten = collection.forget(before="2021-01-01T00:00Z")
    assert (forgotten, forgotten.undated) == (50, 1)
    with collection.view() as snapshot:
        assert sorted(snapshot.table("forgotten")["kind"]) == ["before", "salt"]
    assert collection.ingest(frame(*old))[0].left_out == {"older than the retention cut-off": 50}
    collection.unblock(retention=True)
    assert collection.ingest(frame(*old))[0].new == 50


def test_a_cut_off_in_the_future_does_not_block_what_is_yet_to_be_written(folder):
    folder.ingest(frame({"text": "old", "created_at": WHEN}))
    assert folder.forget(before="2999-01-01T00:00Z") == 1
    assert folder.ingest(frame({"text": "new", "created_at": "2998-01-01T00:00Z"}))[0].new == 1


def test_the_same_name_has_another_hash_in_another_collection(folder, tmp_path):
    hashes = []
    for collection in (folder, overheard.open(tmp_path / "other")):
        collection.ingest(frame({"text": "hello"}))
        collection.forget(author="ann")
        with collection.view() as snapshot:
            hashes.append(snapshot.table("forgotten")["hash"])
    assert pl.concat(hashes).n_unique() == 4
    folder.copy(copy := overheard.open(tmp_path / "copy"))
    assert copy.ingest(frame({"text": "again", "author": "Ann"}))[0].new == 0


@pytest.mark.parametrize(
    ("post", "notice"),
    [
        (event("1", "xylobright"), {"did": DID, "time_us": 2, "account": {"status": "deleted"}}),
        (
            view("1", "xylobright"),
            {
                "did": DID,
                "time_us": 2,
                "commit": {
                    "collection": "app.bsky.actor.profile",
                    "record": {"labels": {"values": [{"val": "!no-unauthenticated"}]}},
                },
            },
        ),
        (tweet("1", "xylobright", "a"), {"data": {"user_delete": {"user": {"id": "aa"}}}}),
        (tweet("1", "xylobright", "a"), {"id": "1", "action": "delete", "reason": "suspended"}),
    ],
)
def test_a_platforms_deletion_erases_at_once_and_for_good(folder, lines, post, notice):
    folder.ingest(lines(post, event("1", "stays", "did:bo")))
    assert folder.ingest(lines(notice))[0].deleted == 1
    assert b"xylobright" not in held_bytes(folder)
    folder.ingest(lines(post))
    assert texts(folder) == ["stays"]


def test_a_scrubbed_place_goes_and_its_post_stays(folder, lines):
    post = tweet("1", "hello", "a", place={"full_name": "Xylobright"})
    for record in (post, {"id": "1", "action": "scrub_geo"}, post):
        folder.ingest(lines(record))
    assert texts(folder) == ["hello"]
    assert b"xylobright" not in held_bytes(folder)


def test_no_derived_table_keeps_anything_of_a_forgotten_post(collection, folder):
    kept = frame({"id": "1", "text": "Miles Davis - So What"}, {"id": "2", "text": "rain again"})
    theirs = [f"Xylobright Quorns - {title}" for title in ("Zelda Nights (live)", "Paper Boats")]
    theirs += ["new album by Miles Davis and Vorlanth", "I saw Xylobright Quorns on tour"]
    folder.ingest(kept)
    collection.ingest([kept, frame(*({"text": text, "author": "ann"} for text in theirs))])
    assert "Xylobright Quorns" in collection.artists()["artist"]
    collection.refresh()
    collection.forget(author="ann")
    with collection.view() as ours, folder.view() as never_had_them:
        for name in TABLES.keys() - {"forgotten", "changes", "summaries"}:  # which hold only hashes
            held, right = (
                snapshot.reader.table(name).to_dicts() for snapshot in (ours, never_had_them)
            )
            assert sorted(held, key=str) == sorted(right, key=str), name
    assert [word for word in (b"xylobright", b"vorlanth") if word in held_bytes(collection)] == []
