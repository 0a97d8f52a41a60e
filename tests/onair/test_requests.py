"""What listeners asked for, how many did, and whether it was then played."""

from datetime import UTC, datetime

import pytest

import overheard

POSTS = [
    ("1", "10:00", "ann", "Could you play some Sibelius for my drive home?"),
    ("2", "10:01", "Ann", "please play some sibelius"),
    ("3", "10:02", "bob", "Any chance of some Sibelius?"),
    ("4", "10:03", "cy", "Please play Spoon by Can"),
    ("5", "10:04", "di", "can you play Mushroom by Can next"),
    ("6", "10:05", "ed", "Could you play something upbeat please"),
    ("7", "10:06", "flo", "RT @cy: Please play Spoon by Can"),
    ("8", "10:07", "TideFM", "Could you play some Bach? Send us your requests!"),
    ("9", "10:08", "gus", "Can you fix the app please"),
    ("10", "10:31", "ann", "Thanks for playing the Sibelius!"),
    ("11", "11:00", "hal", "Please play Spoon by Can"),
]
LOG = [
    ("early", "09:50", "Jean Sibelius", "Valse triste"),
    ("finlandia", "10:30", "SIBELIUS, Jean", "Finlandia"),
    ("spoon", "10:40", "Can", "Spoon (2004 Remaster)"),
    ("later", "10:50", "Jean Sibelius", "Tapiola"),
]


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    collection = overheard.open(tmp_path_factory.mktemp("requests") / "collection")
    collection.ingest(
        [
            {"id": id, "created_at": f"2024-07-01T{clock}Z", "author": author, "text": text}
            for id, clock, author, text in POSTS
        ],
        plays=[
            {"id": id, "start": f"2024-07-01T{clock}Z", "artist": artist, "title": title}
            for id, clock, artist, title in LOG
        ],
        station="Tide FM",
    )
    return collection


def test_each_request_with_its_people_and_its_play(station):
    requests = station.requests()
    assert requests["post_id", "artist", "people", "play_id"].rows() == [
        ("1", "Jean Sibelius", 2, "finlandia"),
        ("2", "Jean Sibelius", 2, "finlandia"),
        ("3", "Jean Sibelius", 2, "finlandia"),
        ("4", "Can", 2, "spoon"),
        ("5", "Can", 1, None),
        ("6", None, 1, None),
        ("11", "Can", 2, None),
    ]
    assert requests["work"][4] == "Mushroom"
    assert requests["played_at"][0] == datetime(2024, 7, 1, 10, 30, tzinfo=UTC)


def test_a_period_counts_its_own_people(station):
    assert station.requests(since="2024-07-01T10:30Z")["post_id", "people"].rows() == [("11", 1)]
    assert station.requests(until="2024-07-01").is_empty()


def test_a_request_is_no_reaction(station):
    assert station.links()["post_id", "play_id"].rows() == [("10", "finlandia")]


def asking(folder, *texts, log=(("Can", "Spoon"),)):
    """Each text is another person's, a minute after the last."""
    collection = overheard.open(folder / "overheard-data")
    collection.ingest(
        [
            {"id": n, "created_at": f"2024-07-01T10:{n:02}Z", "author": f"a{n}", "text": text}
            for n, text in enumerate(texts)
        ],
        plays=[{"start": "2024-07-01T11:00Z", "artist": who, "title": what} for who, what in log],
    )
    return collection


def test_spellings_of_a_song_are_one_request_which_its_play_ticks_off(tmp_path):
    collection = asking(
        tmp_path,
        "Please play Teardrop by Massive Attack",
        "could you play Teardorp by massive atack?",
        "Request: Teardrop - Massive Attack",
        "please play Teardrop",
        "Please play Angel by Massive Attack",
        log=[("Massive Attack", "Teardrop")],
    )
    assert collection.report().table("requests")[
        "artist", "work", "people", "played_at"
    ].rows() == [
        ("Massive Attack", "Teardrop", 4, "2024-07-01T11:00:00+00:00"),
        ("Massive Attack", "Angel", 1, None),
    ]


def test_asking_for_less_is_no_request(tmp_path):
    texts = ["No more Oasis please", "please stop playing Adele", "can we get some Blur"]
    assert asking(tmp_path, *texts).requests()["artist"].to_list() == ["Blur"]


def test_a_request_is_set_or_rejected_until_undone(tmp_path, command):
    collection = asking(tmp_path, "Please play some Blur", "the one my nan used to hum")
    found = collection.requests()
    command("correct", "request", "0", "--reject")
    command("correct", "request", "1", "--artist", "Vera Lynn", "--work", "Yours")
    assert collection.requests()["post_id", "artist", "work", "score"].rows() == [
        ("1", "Vera Lynn", "Yours", 1)
    ]
    command("correct", "request", "0")
    assert collection.requests()["artist"].to_list() == ["Blur", "Vera Lynn"]
    refused = command("correct", "request", "0", "--work", "x", "--reject", status=1)
    assert "not both" in refused.stderr
    for _ in range(3):
        collection.undo()
    assert collection.requests().equals(found)
