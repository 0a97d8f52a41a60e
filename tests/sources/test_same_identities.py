"""A row is one post, however well it is read and whatever rows surround it. Posts are made up."""

import io
import json

import pytest

import overheard

EXPORTED = {"source": "file", "repost_of": None, "edited_at": None, "extra": None}

#: A file, and the first post that an earlier release stored from it, as that exports it.
CASES = {
    "another source": (
        "id,author_id,text,author.username\n7,5,top\\nthree,ana\n",
        {"id": "7", "text": "top\\nthree", "author": "ana"},
    ),
    "a title": (
        "title,text\nBlur,so good\nPulp,\n",
        {"id": "hc1ee69ba7dcaaff87e93", "text": "so good"},
    ),
    "markup": ("id,text\n7,so<br>good\n", {"id": "7", "text": "so<br>good"}),
    "an author and a time": (
        "From,SentDate,Body\nana,2024-07-01T19:00:00Z,love this\n"
        "bo,2024-07-01T19:00:00Z,love this\n",
        {"id": "h067d078e3f4b9e2236b9", "text": "love this"},
    ),
    "a profile": (
        "user,text\n\"{'username': 'ana'}\",so good\n",
        {"id": "he19d5112f7b67d187118", "text": "so good", "author": "{'username': 'ana'}"},
    ),
    "a profile in JSON": (
        '{"user": {"name": "Ana B", "handle": "ana"}, "text": "so good"}\n',
        {"id": "h59a28949899aa52ddc27", "text": "so good", "author": "Ana B"},
    ),
    "a better time": (
        "date,unix_timestamp,text\n2024-07-01,1719860400,so good\n",
        {"id": "h3aa7f4b3a6ebc3801e25", "text": "so good", "created_at": "2024-07-01T00:00:00Z"},
    ),
    "another id": (
        "Post ID,Comment ID,Comment\nt1,c1,first\nt1,c2,second\n",
        {"id": "t1", "text": "first"},
    ),
    "a handle": (
        "username,screen_name,text\nAna B,ana,so good\n",
        {"id": "h59a28949899aa52ddc27", "text": "so good", "author": "Ana B"},
    ),
    "markup that was kept": (
        "author,text\na,<b>marm</b> d &amp; b\n",
        {"id": "h9a7d2411953a5edc83a5", "text": "<b>marm</b> d &amp; b", "author": "a"},
    ),
    "mojibake within markup": (
        "author,created_at,text\na,2024-03-01T10:00:00Z,<b>marm</b> &amp; BjÃ¶rk\n",
        {"id": "h4cbf45e413139be6a547", "text": "marm & BjÃ¶rk", "author": "a"},
    ),
    "a thread's title": (
        "post_title,body,author\nBlur,so good,a\n",
        {"id": "ha72f1f141f8cc730b6d6", "text": "Blur\nso good", "author": "a"},
    ),
    "one text under two videos": (
        "video_title,comment\nBlur,wow\nPulp,wow\n",
        {"id": "h658ffc15b60f716f5e39", "text": "wow"},
    ),
    "R's spellings": (
        '"","screen_name","text"\n"1",NA,"can<U+2019>t"\n',
        {"id": "h2ded7a8a2705b0827824", "text": "can<U+2019>t", "author": "NA"},
    ),
    "a phone's own numbering": (
        "_id,address,date,type,body\n1,+447700900123,1709287260000,1,more Can\n",
        {"id": "1", "text": "more Can", "author": "+447700900123"},
    ),
}


def exported(collection):
    collection.export("posts", out := io.BytesIO(), "jsonl")
    return {(row["source"], row["id"]): row for row in map(json.loads, out.getvalue().splitlines())}


@pytest.mark.parametrize(("content", "held"), CASES.values(), ids=CASES)
def test_a_stored_post_keeps_its_id_and_source(collection, write, posts, content, held):
    collection.ingest([EXPORTED | held])
    texts = posts(content).text
    for replace, text in ((False, held["text"]), (True, texts[0]), (False, texts[0])):
        collection.ingest(write(content), replace=replace)
        stored = exported(collection)
        assert (stored["file", held["id"]]["text"], len(stored)) == (text, len(texts))


@pytest.mark.parametrize("case", ["a title", "markup", "mojibake within markup", "R's spellings"])
def test_a_post_that_was_forgotten_as_it_was_read_before_stays_out(collection, write, case):
    content, held = CASES[case]
    collection.ingest([EXPORTED | held])
    collection.forget(held["id"])
    (tally,) = collection.ingest(write(content))
    assert tally.left_out == {"forgotten or deleted": 1}
    assert [row["text"] for row in exported(collection).values()] == ["Pulp"] * (case == "a title")


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_title_that_is_joined_in_one_batch_only_makes_no_other_post(collection, numbered, order):
    rows = [{"title": "Blur &amp; co", "text": f"<b>take</b> {number}"} for number in range(5)]
    rows = [row | {"id": str(id)} if numbered else row for id, row in enumerate(rows)]
    batches = [rows[:1], rows][::order]
    for batch in batches:
        collection.ingest(batch)
    stored = exported(collection)
    assert len(stored) == 5

    collection.forget(next(id for (_, id), row in stored.items() if "take 0" in row["text"]))
    assert [collection.ingest(batch)[0].new for batch in batches] == [0, 0]


def test_taking_the_advice_to_name_a_column_doubles_nothing(collection, write):
    path = write("Nick,Stamp,Text\nana,2024-07-01T19:00:00Z,love this\n")
    assert "--column 'author=Nick'" in str(collection.ingest(path)[0].notes)
    collection.ingest(path, columns={"author": "Nick", "created_at": "Stamp"})
    assert [row["author"] for row in exported(collection).values()] == ["ana"]


def test_a_garbled_copy_of_a_file_holds_the_same_posts(collection, write):
    text = "author,text\nÉmile,Björk & Sigur Rós\n"
    garbled = text.replace("&", "&amp;").encode().decode("latin-1")
    assert [collection.ingest(write(each))[0].new for each in (garbled, text)] == [1, 0]


def test_two_phones_may_number_the_same_words_alike(collection, write):
    collection.ingest([EXPORTED | {"id": "1", "text": "ok", "author": "+1", "created_at": 1.7e9}])
    assert (
        collection.ingest(write("_id,address,date,type,body\n1,+2,1709287260,1,ok\n"))[0].new == 1
    )


def test_an_export_does_not_copy_a_threads_title_into_its_comments(collection, tmp_path):
    thread = {"id": "p", "title": "Can - Spoon", "selftext": "", "created_utc": 1719864000}
    comment = {"id": "c", "body": "so good", "link_id": "t3_p", "created_utc": 1719864001}
    collection.ingest([thread, comment])
    rows = exported(collection)
    assert rows["reddit", "t1_c"]["context"] == "Can - Spoon"
    assert collection.ingest([rows["reddit", "t1_c"]])[0].changed == 0

    other = overheard.open(tmp_path / "other")
    other.ingest([*rows.values()])
    other.forget("t3_p")
    assert [row["context"] for row in exported(other).values()] == [None]
