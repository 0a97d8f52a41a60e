"""Garbled text, rows that nobody wrote or played, and mended logs. All rows are made up."""

import pytest

from overheard import InputError

ISO = "2024-07-01T20:00:00Z"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("canâ€™t stop BjÃ¶rk", "can’t stop Björk"),
        ("Bj√∂rk", "Björk"),
        ("Dvo<U+0159>ák <U+0001F3B5><U+D83C><U+DFB5>", "Dvořák 🎵🎵"),
        ("so good <f0><U+009F><U+0098><U+008D> it<e2><80><99>s", "so good 😍 it’s"),
        ("Guns N&#39; Roses &amp; <i>Can</i>", "Guns N' Roses & Can"),
        *((text, text) for text in ("<ad> <3 rock&reggae", "NÃO É…", "Mötley Crüe’s “Æ”")),
    ],
)
def test_a_text_is_restored_whatever_rows_surround_it(posts, written, meant):
    for others in (0, 300):
        assert posts(f"text\n{written}\n" + "plain\n" * others).text[0] == meant


def test_names_and_titles_are_restored(posts, plays):
    read = plays(f"start,artist,title\n{ISO},BeyoncÃ©,Don&#8217;t Hurt <Yourself>\n")
    assert (read.artist, read.title) == (["Beyoncé"], ["Don’t Hurt <Yourself>"])
    assert posts("artist,text\nSam &amp; Dave,a\n").named == [["Sam & Dave"]]


@pytest.mark.parametrize("mark", ",;\t")
def test_only_rs_bare_na_is_missing(posts, mark):
    table = '"author","text","city"\nNA,"a,NA,""b""\nNA",NA\r\n"NA","NA","x"\n"c",NA,NA'
    read = posts(table.replace(",", mark))
    assert read.rows.select("author", "text", "place").rows() == [
        (None, f'a{mark}NA{mark}"b"\nNA', None),
        ("NA", "NA", "x"),
    ]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Portishead - Topic", "Portishead"),
        ("Rosalía - Tema", "Rosalía"),
        ("PaulMcCartneyVEVO", "Paul McCartney"),
        ("Queen Official", "Queen"),
        ("Nirvana (2)", "Nirvana"),
        ("Can (band)", "Can"),
        *((name, name) for name in ("Topic", "VEVO", "Official Hige Dandism", "Was (Not Was)")),
    ],
)
def test_a_services_suffix_is_no_part_of_a_name(posts, plays, written, name):
    assert posts(f"artist,text\n{written},a\n").named == [[name]]
    assert plays(f"start,artist,title\n{ISO},{written},a\n").artist == [name]


@pytest.mark.parametrize(
    ("headers", "text", "context"),
    [
        ("video_title,text", "so good", "Blur"),
        ("post_title,body", "so good", "Blur"),
        ("Title,Comment", "so good", "Blur"),
        ("Post Title,Post Text", "Blur\nso good", None),
    ],
)
def test_a_threads_title_is_the_context_and_a_posts_own_is_text(posts, headers, text, context):
    read = posts(f"{headers}\nBlur,so good\n")
    assert (read.text, read.context) == ([text], [context])


def test_a_context_can_be_named_and_stays_among_the_columns(posts):
    read = posts("Under,text\nBlur,so good\n", columns=[("context", "Under")])
    assert (read.context, read.extra) == (["Blur"], ['{"Under":"Blur"}'])


def test_a_comment_names_the_post_that_began_its_thread(posts):
    comment = {"id": "c", "body": "a", "created_utc": 1719864000, "link_id": "t3_p"}
    assert posts([comment]).parent == ["t3_p"]
    assert posts("id,link_id,body\nc,t3_p,a\np,t3_p,b\n").parent == ["p", None]


@pytest.mark.parametrize("header", ["Nick", "IG Handle", "Auteur", "Listener Email", "c3"])
def test_a_column_that_looks_like_the_author_is_named(posts, header):
    (batch,) = posts(f"{header},text\n@ana,so good\n").batches
    assert f"--column 'author={header}'" in batch.notes[0]


def test_an_artist_inside_an_object_is_named(plays):
    (batch,) = plays([{"time": ISO, "track": {"title": "Roads", "byArtist": "Can"}}]).batches
    assert "--column 'artist=track.byArtist'" in batch.notes[0]


@pytest.mark.parametrize(
    ("row", "is_music"),
    [
        ("Spot,Acme,Sale,30", False),
        (",COMMERCIALS,Block 2,180", False),
        (",Tideway FM,The best mix,", False),
        (",,Travel,120", False),
        (",Sky News,News 0800,60", False),
        (",NEWS,8am bulletin,", False),
        (",Production,TOH_Legal_ID,", False),
        (",Acme Carpets,Summer Sale 30s,30", False),
        (",Dire Straits,News,254", True),
        (",NEWS,Weeeek,230", True),
        (",Traffic,Heavy Traffic,250", True),
        (",The Adverts,No Time to Be 21,", True),
        (",Weather Report,Birdland,", True),
        (",,Jingle Bells,130", True),
        ("Song,Jingle,Ident 4,200", True),
    ],
)
def test_idents_adverts_and_news_are_no_plays(plays, row, is_music):
    read = plays(f"start,type,artist,title,duration\n{ISO},{row}\n", station="Tideway FM")
    assert (read.rows.height, read.left_out["not music"]) == (is_music, not is_music)


def test_a_log_of_ends(plays):
    read = plays(f"ended_at,title,ms_played\n{ISO},heard,240000\n{ISO},skipped,900\n")
    assert [(f"{read.start[0]:%T}", *read.duration)] == [("19:56:00", 240)]
    assert read.left_out == {"skipped": 1}
    with pytest.raises(InputError, match="has an end, but no start or duration"):
        plays(f"ended_at,title\n{ISO},a\n")


def log(*rows):
    keys = ("start", "artist", "title")
    rows = (dict(zip(keys, f"2024-07-01T{row}".split("|"), strict=True)) for row in rows)
    return [row | {"start": row["start"] + ":00Z"} for row in rows]


def held(collection):
    return [
        f"{row['start']:%H:%M} {row['title']}"
        for row in collection.plays().sort("start", "title").to_dicts()
    ]


@pytest.mark.parametrize(
    "slip",
    [
        "14:00|Blondie|Atomik",
        "14:00|Blondy|Atomic",
        "14:00|Blondie|Track 1",
        "14:03|Blondie|Atomic",
    ],
)
def test_a_mended_row_is_the_same_play(collection, slip):
    collection.ingest(plays=log(slip, "15:00|Blur|Parklife"))
    ids = sorted(collection.plays()["id"])
    mended = log("14:00|Blondie|Atomic", "15:00|Blur|Parklife")
    assert [collection.ingest(plays=mended)[0].changed for _ in range(2)] == [1, 0]
    assert held(collection) == ["14:00 Atomic", "15:00 Parklife"]
    assert sorted(collection.plays()["id"]) == ids


def test_a_doubled_play_is_mended_by_its_log_and_others_in_its_minute_stay(collection):
    collection.ingest(plays=log("14:00|Can|Spon", "14:00|Can|Spoon", "14:00|Can|Part I"))
    collection.ingest(plays=log("14:00|Can|Part II"))
    collection.ingest(plays=log("14:00|Can|Spoon"))
    assert held(collection) == ["14:00 Part I", "14:00 Part II", "14:00 Spoon"]


def test_a_remedy_is_offered_only_if_it_gives_the_right_result(posts):
    lines = ["love this, really", "more Can please", "yes; no"]
    with pytest.raises(InputError, match="the column's number"):
        posts("\n".join(lines))
    assert posts("\n".join(lines), columns=[("text", "1")]).text == lines
    with pytest.raises(InputError, match=r"looks like a log\. Describe"):
        posts("Jul 1\n[21:01:00]  ana: so good, yes\n")
    (batch,) = posts([{"text": "a", "labels": {"x": 1}}, {"text": "b"}, {"text": "c"}]).batches
    assert not batch.notes


def test_a_stream_may_be_named_after_its_artist(plays):
    assert plays(f"start,artist,title\n{ISO},Can,Spoon\n", station="Can").title == ["Spoon"]


def test_a_stored_ident_goes_when_its_log_is_read_again(collection):
    rows = log("14:00|Acme|Sale", "14:01|Can|Spoon")
    collection.ingest(plays=rows)
    collection.ingest(plays=[rows[0] | {"type": "Advert"}, rows[1]])
    assert held(collection) == ["14:01 Spoon"]
