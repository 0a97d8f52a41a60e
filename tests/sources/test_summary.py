"""From a file to a collection, and the line that accounts for its records. Posts are made up."""

import gzip
import json

import polars as pl
import pytest

from overheard.errors import InputError

WHEN = "2024-07-01T19:00:00Z"


def test_every_record_of_a_stream_is_accounted_for(command, write):
    def tweet(number, text, **more):
        return {"id": 2**62 + number, "text": text, "user": {"screen_name": "ann"}} | more

    stream = [
        tweet(1, "Björk live"),
        tweet(1, "Björk live"),
        tweet(2, "nobody in particular"),
        tweet(3, "for friends", user={"screen_name": "bob", "protected": True}),
        tweet(4, "regretted"),
        {"limit": {"track": 5}},
    ]
    write("Björk\n", "artists.txt")
    write(stream, "first.jsonl")
    first = command("ingest", "first.jsonl", "--artists", "artists.txt")
    assert first.stderr.splitlines() == [
        "artists.txt (list, artists): 1 new",
        "first.jsonl (X v1.1, posts): 3 new, 1 repeated, 1 left out (not posts), "
        "1 left out (private or direct), 2 about no known artist",
    ]
    later = [
        tweet(5, "Björk live, twice", edit_history={"initial_tweet_id": str(2**62 + 1)}),
        {"delete": {"status": {"id": 2**62 + 4}}},
    ]
    write(gzip.compress(write(later).read_bytes()), "later.gz")
    second = command("ingest", "later.gz")
    assert second.stderr == "later.gz (X v1.1, posts): 0 new, 1 changed, 1 deleted\n"
    rows = command("export", "posts", "--format", "jsonl").rows
    assert sorted((row["id"], row["text"]) for row in rows) == [
        ("4611686018427387905", "Björk live, twice"),
        ("4611686018427387906", "nobody in particular"),
    ]


def test_a_stations_own_log_needs_no_flag(collection, write, tmp_path):
    play = {"airdate": WHEN, "play_type": "trackplay", "song": "Vitamin C", "comment": "Enjoy!"}
    write([{"results": [play]}], "in/kexp.json")
    write("text,title,date\nwhat a tune,Re: Can,2024-07-01\n", "in/posts.csv")
    write(f'"DJ Name",Tom\n\nDate-time,Artist,Song\n{WHEN},Neu!,Hallogallo\n', "in/spins.csv")
    tallies = collection.ingest(tmp_path / "in")
    assert [(tally.format, tally.kind, tally.new) for tally in tallies] == [
        ("KEXP", "plays", 1),
        ("CSV", "posts", 1),
        ("Spinitron CSV", "plays", 1),
    ]


def test_another_kind_of_file_is_pointed_to_its_option(collection, write):
    with pytest.raises(InputError, match=r"no text column.* goes after --plays"):
        collection.ingest(write(f"start,title\n{WHEN},Vitamin C\n"))


def test_a_repost_counts_with_its_whole_text(collection, write):
    original = {"id_str": "1", "full_text": "Simon &amp; Garfunkel"}
    repost = {"id_str": "2", "text": "RT @a: Simon &amp; Garf…", "retweeted_status": original}
    collection.ingest(write([repost]))
    assert collection.search("garfunkel", "posts")["text"].to_list() == ["Simon & Garfunkel"]
    assert collection.search("amp", "posts").is_empty()


def test_a_log_in_local_time_meets_posts_in_utc(collection, write):
    log = write("id,start,duration,artist,title\np,2024-07-01 20:00,200,Can,Vitamin C\n")
    text = "Vitamin C by Can, what a groove"
    times = {"two minutes in": "2024-07-01T19:02:00Z", "an hour on": "2024-07-01T20:02:00Z"}
    posts = pl.DataFrame({"id": [*times], "created_at": [*times.values()], "text": text})
    with pytest.raises(InputError, match="--tz"):
        collection.ingest(posts, plays=log)
    collection.ingest(posts, plays=log, tz="Europe/London")
    assert collection.links().select("post_id", "play_id").rows() == [("two minutes in", "p")]
    with pytest.raises(InputError, match="happened twice in Europe/London"):
        collection.ingest(plays=write("start,title\n2024-10-27 01:30,t\n"), tz="Europe/London")


def test_hetrec_gives_tags_that_two_users_agree_on(collection, write, tmp_path):
    artists = write(
        'id\tname\turl\r\n1\tBjörk\tu\r\n2\t"Weird Al" Yankovic\tu\r\n', "h/artists.dat"
    )
    write("tagID\ttagValue\r\n7\tétrange\r\n8\tparody\r\n".encode("cp1252"), "h/tags.dat")
    taggings = [(1, 1, 7), (2, 1, 7), (1, 2, 8), (2, 2, 8), (3, 2, 8), (3, 2, 7), (1, 99, 7)]
    lines = [("userID", "artistID", "tagID"), *taggings]
    write("".join("\t".join(map(str, row)) + "\r\n" for row in lines), "h/user_taggedartists.dat")
    tallies = collection.ingest(artists=artists, tags=tmp_path / "h")
    assert [(tally.format, tally.new) for tally in tallies] == [("TSV", 2), ("HetRec", 2)]
    with collection.view() as snapshot:
        assert snapshot.table("tags").rows() == [
            ('"Weird Al" Yankovic', "parody", 3),
            ("Björk", "étrange", 2),
        ]


def test_saved_lastfm_replies_are_tags(collection, write):
    replies = [
        {"error": 6, "message": "The artist you supplied could not be found"},
        {"toptags": {"tag": {"name": "Krautrock", "count": "100"}, "@attr": {"artist": "Can"}}},
        {"toptags": {"#text": "\n", "artist": "Nobody"}},
        {"toptags": {"tag": [{"name": "rock", "count": 4_000_000}], "@attr": {"offset": 0}}},
    ]
    (tally,) = collection.ingest(tags=write(replies))
    assert str(tally).endswith("(last.fm, tags): 2 new, 1 left out (error replies)")
    with collection.view() as snapshot:
        assert set(snapshot.table("tags").rows()) == {
            ("Can", "krautrock", 100),
            (None, "rock", 4e6),
        }
    with pytest.raises(InputError, match="only a service's error"):
        collection.ingest(write(json.dumps(replies[0])))


def test_real_lastfm_replies(collection, shared):
    (tally,) = collection.ingest(tags=shared / "samples/lastfm/ArtistGetTopTagsMultiple.json")
    assert (tally.format, tally.new) == ("last.fm", 5)


def test_the_summary_says_which_column_became_which_field(command, write):
    write(f"Nr,Absender,Eingang,Message\n1,ana,{WHEN},so good\n", "sms.csv")
    assert command("ingest", "sms.csv").stderr.splitlines()[1:4] == [
        "  text: Message",
        "  No created_at was read. If it is in 'Eingang', pass --column 'created_at=Eingang'.",
        "  No author was read. If it is in 'Absender', pass --column 'author=Absender'.",
    ]


def test_a_dry_run_shows_the_first_rows_and_stores_nothing(command, write, tmp_path):
    write("text,date\n" + "".join(f"tune{n},soon\n" for n in range(9)), "posts.csv")
    before = {*tmp_path.rglob("*")}
    done = command("ingest", "posts.csv", "--column", "created_at=", "--dry-run")
    assert done.stderr == "posts.csv (CSV, posts): 9 read\n  text: text\n"
    assert ("tune4" in done.stdout, "tune5" in done.stdout) == (True, False)
    assert {*tmp_path.rglob("*")} == before


def test_replacing_is_not_advised_when_most_ids_clash(collection, write):
    comments = write("thread,text\n" + "".join(f"t1,comment {n}\n" for n in range(5)))
    with pytest.raises(InputError, match="--column id=") as refusal:
        collection.ingest(comments, columns={"id": "thread"})
    assert "--replace" not in str(refusal.value)
