"""Which known artists a post belongs to."""

import polars as pl
import pytest

import overheard
from tests.made_up import frame

ARTISTS = [
    *("Queen", "Yes", "Air", "The The", "The Who", "Can", "Low", "Love", "Live", "Heart", "Muse"),
    *("No Doubt", "Green Day", "Take That", "Oasis", "!!!", "+44", "1975", "MØ", "R.E.M."),
    *("P!nk", "Mr P!nk", "Pink Floyd", "AC/DC", "10,000 Maniacs", "Earth, Wind & Fire", "Earth"),
    *("Miles Davis", "Sigur Rós", "Guns N' Roses", "Jane's Addiction", "Ke$ha", "宇多田ヒカル"),
]
CASES = {
    "P!nk live": ["P!nk"],
    "Mr P!nk on stage": ["Mr P!nk"],
    "pink floyd and then P!nk": ["P!nk", "Pink Floyd"],
    "a pink dress": [],
    "new !!! album": ["!!!"],
    "!!! - Slyd": ["!!!"],
    "wow!!!": [],
    "so good !!!": [],
    "The The on air": ["The The"],
    "turn the the radio up": [],
    "AC/DC, 10,000 Maniacs and Earth, Wind & Fire": [
        "10,000 Maniacs",
        "AC/DC",
        "Earth, Wind & Fire",
    ],
    "earth wind and fire, acdc, 10000 maniacs": ["10,000 Maniacs", "AC/DC", "Earth, Wind & Fire"],
    "#MilesDavis #sigurros": ["Miles Davis", "Sigur Rós"],
    "Miles Davis's horn, SIGUR ROS’ bow": ["Miles Davis", "Sigur Rós"],
    "guns and roses then janes addiction then kesha": [
        "Guns N' Roses",
        "Jane's Addiction",
        "Ke$ha",
    ],
    "the second Miles Davis Quintet, live": ["Miles Davis"],
    "miles from davis street": [],
    "see https://example.org/miles-davis": [],
    "今日は宇多田ヒカルを聴く": ["宇多田ヒカル"],
    "the Fab Four forever": ["The Beatles"],
    "Queen - Innuendo": ["Queen"],
    "queen - innuendo": ["Queen"],
    "#nowplaying Air – Playground Love": ["Air"],
    "Innuendo by Queen": ["Queen"],
    "Queen are unbeatable": ["Queen"],
    "Queen's best album": ["Queen"],
    "I saw Queen in 1986": ["Queen"],
    "listening to queen all day": ["Queen"],
    "#Queen": ["Queen"],
    "Queen, Muse and Oasis": ["Muse", "Oasis", "Queen"],
    "oasis are back": ["Oasis"],
    "the queen bee left the hive": [],
    "The Queen visited Leeds": [],
    "I met the Queen once": [],
    "Queen Elizabeth opened the hall": [],
    "Dancing Queen is a great song": [],
    "the Queen of the Night aria": [],
    "what a drama queen": [],
    "Yes - Roundabout": ["Yes"],
    "Fragile is the best Yes album": ["Yes"],
    "Yes, I think so": [],
    "Yes - I think so too": [],
    "Yes this song is great": [],
    "YES! Finally Friday": [],
    "she said yes": [],
    "Air on the G String": [],
    "fresh air and good music": [],
    "Air quality is awful today": [],
    "we are on air now": [],
    "flying Air France": [],
    "the new air album": ["Air"],
    "Can you play it again?": [],
    "Can't stop": [],
    "Can - Vitamin C": ["Can"],
    "a love song with a low voice, from the heart": [],
    "I love songs like this": [],
    "listening to live music": [],
    "Toe - Leave Word (Live)": [],
    "Zero Cult - Air": [],
    "no doubt about it, take that": [],
    "No Doubt and Green Day tonight": ["Green Day", "No Doubt"],
    "green day is the band I grew up on": ["Green Day"],
    "saw The Who last night": ["The Who"],
    "the who and the why": [],
    "born in 1975, aged 44": [],
    "+44 were underrated": ["+44"],
    "MØ again": ["MØ"],
    "wait a mo": [],
    "R.E.M. forever": ["R.E.M."],
}


@pytest.fixture(scope="module")
def belongs_to(tmp_path_factory):
    collection = overheard.open(tmp_path_factory.mktemp("mentions"))
    known = [{"artist": name} for name in ARTISTS]
    collection.ingest(
        frame(*({"text": text} for text in CASES)),
        artists=frame(*known, {"artist": "The Beatles", "aliases": "Fab Four"}),
    )
    with collection.view() as snapshot:
        return dict(next(snapshot.posts(columns=["text", "artists"])).iter_rows())


#: The model gets these wrong, in a collection where such words are mostly the bands.
MISSES = {
    "turn the the radio up",
    "the queen bee left the hive",
    "The Queen visited Leeds",
    "I met the Queen once",
    "what a drama queen",
    "Air quality is awful today",
    "Yes - I think so too",
    "the who and the why",
}


_MISSED = pytest.mark.xfail(strict=True, reason="a word that is mostly a band in this collection")


@pytest.mark.parametrize(
    "text", [pytest.param(text, marks=[_MISSED] * (text in MISSES)) for text in CASES]
)
def test_a_post_belongs_to_the_artists_it_mentions(belongs_to, text):
    assert belongs_to[text] == CASES[text]


def test_spellings_in_the_artist_column_are_one_artist(tmp_path):
    collection = overheard.open(tmp_path)
    names = ["BJORK", "björk", "Björk", " Bjork ", "Fab Four", "the beatles"]
    collection.ingest(
        frame(
            *({"text": f"post {name}, about Queen - Innuendo", "artist": name} for name in names)
        ),
        artists=frame({"artist": "The Beatles", "aliases": "Fab Four"}, {"artist": "Queen"}),
    )
    counts = collection.artists().select("artist", "posts").rows()
    assert counts == [("Björk", 4), ("Queen", 0), ("The Beatles", 2)]


def test_an_alias_of_two_artists_names_neither(tmp_path):
    collection = overheard.open(tmp_path)
    both = [{"artist": f"{first} Strauss", "aliases": "Strauss"} for first in ("Johann", "Richard")]
    collection.ingest(frame({"text": "Strauss"}, {"text": "Richard Strauss"}), artists=frame(*both))
    assert collection.artists()["posts"].to_list() == [0, 1]


def test_a_column_groups_articles_signs_short_names_and_typos(tmp_path):
    names = ["The Beatles", "Beatles", "Beatles, The", "Ke$ha", "Kesha", "Dream", "D:Ream"]
    names += ["Ludwig van Beethoven", "Beethoven", "Drake", *["Nick Drake"] * 9]
    names += ["ATB", "Burial", *["After the Burial"] * 12]
    names += ["Portishaed", *["Portishead"] * 12]
    collection = overheard.open(tmp_path)
    collection.ingest(
        frame(*({"text": f"post {n}", "artist": name} for n, name in enumerate(names)))
    )
    assert dict(collection.artists().select("artist", "posts").rows()) == {
        "The Beatles": 3,
        "Ke$ha": 2,
        "Dream": 1,
        "D:Ream": 1,
        "Ludwig van Beethoven": 2,
        "Drake": 1,
        "Nick Drake": 9,
        "Portishead": 13,
        "ATB": 1,
        "Burial": 1,
        "After the Burial": 12,
    }


def test_a_composer_listed_by_surname_is_found_in_full(tmp_path):
    collection = overheard.open(tmp_path)
    texts = ["Wolfgang Amadeus Mozart - Requiem", "W. A. Mozart, Symphony 40", "Mozart tonight"]
    collection.ingest(pl.DataFrame({"text": texts}), artists=["Mozart"])
    assert collection.artists().select("artist", "posts").rows() == [("Mozart", 3)]


def test_a_listed_name_that_is_also_a_place_is_found_in_a_post_on_music(shared, tmp_path):
    case, collection = shared / "faults/names/listed-names", overheard.open(tmp_path)
    collection.ingest(case / "posts.csv", artists=case / "artists.txt")
    assert collection.why("Texas")["post_id"].to_list() == ["2"]


@pytest.fixture(scope="module")
def mistaken_posts(shared, tmp_path_factory):
    posts, collection = (
        shared / "faults/artists/posts.csv",
        overheard.open(tmp_path_factory.mktemp("a")),
    )
    collection.ingest(posts, artists=shared / "faults/artists/names.txt")
    return collection.evaluate_artists(posts).details["mistakes"].to_series().to_list()


_QUEEN = pytest.mark.xfail(strict=True, reason="'i love queen so much' scores 0.48, and needs 0.5")


@pytest.mark.parametrize("post", [*range(1, 21), pytest.param(21, marks=_QUEEN), 22])
def test_a_list_finds_short_names_and_passes_over_words(mistaken_posts, post):
    assert str(post) not in mistaken_posts


@pytest.fixture(scope="module")
def reddit_scores(shared, tmp_path_factory):
    from benchmarks.artists import mixed

    report = overheard.open(tmp_path_factory.mktemp("reddit")).evaluate_artists(mixed("test"))
    return dict(report.tables["scores"].select("measure", "value").rows())


def test_the_published_figures_hold_on_real_posts(reddit_scores):
    assert reddit_scores["recall"] > 0.975
    assert reddit_scores["false_alarms"] < 0.022


@pytest.mark.xfail(strict=True, reason="2.1% of off-topic posts are given an artist")
def test_off_topic_posts_seldom_get_an_artist(reddit_scores):
    assert reddit_scores["false_alarms"] < 0.018


def test_a_very_long_post_is_read_to_its_end(tmp_path):
    collection = overheard.open(tmp_path)
    text = "I said a word or two, and then I went on. " * 2300 + "Radiohead - Creep"
    collection.ingest(pl.DataFrame({"text": [text]}), artists=["I", "A", "Radiohead"])
    assert collection.why().select("artist", "mention").rows() == [("Radiohead", "Radiohead")]
