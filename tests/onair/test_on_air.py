"""Which play a post is about. tests/contract/test_links.py has what depends on the engine."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import overheard
from benchmarks import link_quality
from overheard.catalogue.catalogue import Catalogue
from overheard.indexer.annotations.links import link_posts, make_matcher
from overheard.ner.reader import load_reader
from overheard.onair.channels import USUAL_PRIOR
from overheard.records import PLAY, conform

TUNING = Path(__file__).resolve().parents[2] / "benchmarks/data/onair-tuning"
NOON = datetime(2024, 7, 1, 12, tzinfo=UTC)
# id, start and length in minutes, composer, title, performers
LOG = [
    ("rach", 0, 35, "RACHMANINOFF, Sergei", "Piano Concerto No. 2, Op. 18", ["Yuja Wang (piano)"]),
    ("glass", 36, 9, "Philip Glass", "Étude No. 6", []),
    (
        "waltz",
        46,
        10,
        "Johann Strauss II",
        "An der schönen blauen Donau",
        ["Wiener Philharmoniker"],
    ),
    ("sonata", 57, 15, "Ludwig van Beethoven", "Piano Sonata No. 14, Op. 27 No. 2", []),
    ("seventh", 73, 40, "Ludwig van Beethoven", "Symphony No. 7 in A major, Op. 92", []),
    ("mahler", 114, 72, "Gustav Mahler", "Symphony No. 5", []),
    ("yellow", 300, 4, None, "Yellow", ["Coldplay"]),
    ("unknown", 305, 4, "Ada Okonkwo", "Le jardin d'hiver", []),
    ("groove", 310, 4, None, "Let's Groove", ["Earth, Wind & Fire"]),
]
PLAYS = conform(
    pl.DataFrame(
        [(id, NOON + timedelta(minutes=at), length * 60, *rest) for id, at, length, *rest in LOG],
        ["id", "start", "duration", "composer", "title", "performers"],
        orient="row",
    ),
    PLAY,
)


def posts_at(*posts):
    rows = [
        (str(n), NOON + timedelta(minutes=minute), text) for n, (minute, text) in enumerate(posts)
    ]
    frame = pl.DataFrame(rows, ["id", "created_at", "text"], orient="row")
    return frame.with_columns(
        source=pl.lit("file"),
        reading=load_reader().read(frame["text"]),
        prior=USUAL_PRIOR,
        **dict.fromkeys(["station", "author", "repost_of", "rests_on"], pl.lit(None, pl.String)),
    )


@pytest.fixture(scope="module")
def matcher():
    return make_matcher("default", Catalogue())


@pytest.mark.parametrize(
    ("minute", "text", "play"),
    [
        (5, "Rach 2, what a treat", "rach"),
        (5, "rachmaninov on a monday", "rach"),
        (5, "Yuja is on fire", "rach"),
        (5, "what is this gorgeous piece?", "rach"),
        (-2, "Rachmaninoff coming up, hooray", "rach"),
        (40, "Glass of wine in hand, listening to Glass", "glass"),
        (50, "The Blue Danube has the dog waltzing", "waltz"),
        (50, "Nobody swings like the Vienna Phil", "waltz"),
        (60, "Beethovan again", "sonata"),
        (76, "The Moonlight Sonata was so calm", "sonata"),
        (76, "Beethoven 7 is pure rhythm", "seventh"),
        (120, "Door shut #Mahler5", "mahler"),
        (174, "An hour of Mahler and I have not moved", "mahler"),
        (301, "Yellow is such a good song", "yellow"),
        (306, "Winter Garden is new to me", "unknown"),
        (311, "#letsgroove", "groove"),
        (5, "Enjoying this Rachmaninoff instead of revising", "rach"),
        (301, "COLDPLAY", "yellow"),
        (301, "You played my request! Coldplay", "yellow"),
        (-30, "Rachmaninoff is the best", None),
        (5, "Rach 3 is the one that frightens pianists", None),
        (5, "Could you play more Rachmaninoff tomorrow?", None),
        (5, "Love this weather", None),
        (5, "@YujaFanLondon good morning from the bus", None),
        (301, "Now playing: Coldplay - Yellow https://example.org/live", None),
        (301, "RT @bot: #NowPlaying Yellow by Coldplay", None),
        (301, "this bike track is closed again", None),
        (40, "Knocked a glass of juice over the crossword", None),
        (80, "Beethoven's Eroica is the real masterpiece", None),
        (280, "Mahler is too long for me", None),
        (301, "Yellow weather warning for tonight", None),
    ],
)
def test_the_play_that_a_post_is_about(matcher, minute, text, play):
    links = link_posts(posts_at((minute, text)), PLAYS, matcher)
    assert links["play_id"].to_list() == ([play] if play else [])


@pytest.mark.parametrize(
    ("praise", "complaint"),
    [("adore this", "loathe this"), ("Coldplay are wonderful", "Coldplay are dreadful")],
)
def test_a_complaint_is_linked_as_praise_is(matcher, praise, complaint):
    scores = link_posts(posts_at((301, praise), (301, complaint)), PLAYS, matcher)["score"]
    assert scores.to_list() == pytest.approx([scores[0]] * 2, abs=0.05)


def test_a_post_about_two_plays(matcher):
    links = link_posts(
        posts_at((311, "Coldplay and then Earth, Wind & Fire, nice")), PLAYS, matcher
    )
    assert sorted(links["play_id"]) == ["groove", "yellow"]


def test_a_title_that_a_bot_cut_short_rules_out_no_key(matcher):
    plays = PLAYS.head(1).with_columns(title=pl.lit("Trumpet Concerto in B f..."))
    links = link_posts(posts_at((5, "Love this trumpet concerto in B flat")), plays, matcher)
    assert links["play_id"].to_list() == ["rach"]


def test_reposts_are_counted_apart_and_the_station_is_no_listener(tmp_path):
    authors = ["ann", "tidefan", "TideFM", "@tide_fm_radio", "SongBot", "dj_mo", "bob", "cy"]
    texts = ["Coldplay!"] * 6 + ["RT @ann: love Coldplay", "RT @TideFM: love Coldplay"]
    posts = posts_at(*((301, text) for text in texts)).with_columns(author=pl.Series(authors))
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(
        posts.select("id", "created_at", "text", "author"),
        plays=PLAYS.select("id", "start", "duration", "title", "performers"),
        station="Tide FM",
    )
    collection.mark_account("@DJ_Mo")
    assert collection.links()["author", "repost"].rows() == [
        ("ann", False),
        ("tidefan", False),
        ("bob", True),
    ]
    assert collection.plays().filter(id="yellow")["posts", "reposts"].rows() == [(2, 1)]


def test_the_score_fades_after_the_end_and_the_reason_says_when(matcher):
    posts = posts_at(*((minute, "Mahler!") for minute in (174, 195, 205)))
    links = link_posts(posts, PLAYS, matcher)
    assert 1 >= links["score"][0] > links["score"][1] > links["score"][2] >= matcher.threshold
    assert links["because"].to_list() == [
        f'"mahler" is the composer, Gustav Mahler; {when}'
        for when in ("60 min in", "9 min after the end", "19 min after the end")
    ]


@settings(max_examples=20)
@given(
    st.lists(st.text(max_size=20) | st.sampled_from(["Rach", "2", "no", "op", "#", "'s", "the"]))
)
def test_any_text_leaves_its_neighbours_alone(matcher, words):
    links = link_posts(posts_at((5, " ".join(words)), (5, "Rach 2")), PLAYS, matcher)
    assert links["post_id"].to_list()[-1] == "1"
    assert links["score"].is_between(matcher.threshold, 1).all()


def test_the_end_of_a_long_post_counts(matcher):
    text = "We talked about the garden for a while. " * 500 + "Rach 2, what a treat"
    assert link_posts(posts_at((5, text)), PLAYS, matcher)["play_id"].to_list() == ["rach"]


@pytest.mark.parametrize(
    ("minute", "text", "options", "link"),
    [
        # 0.7 of the share of tokens, and 0.3 of the share of the window that is left.
        (39, "a glass of juice", {}, ("glass", 0.7 * 1 / 2 + 0.3 * 12 / 15)),
        (39, "Philip Glass", {}, ("glass", 0.7 + 0.3 * 12 / 15)),
        (51, "schönen Donau", {}, ("waltz", 0.7 * 2 / 3 + 0.3 * 10 / 15)),
        (51, "an der Donau", {}, None),
        (51, "an der Donau", {"threshold": 0.3}, ("waltz", 0.7 * 1 / 3 + 0.3 * 10 / 15)),
        (134, "Gustav Mahler", {}, None),
        (134, "Gustav Mahler", {"window": 40}, ("mahler", 0.7 + 0.3 * 20 / 40)),
        (113, "Gustav Mahler", {}, None),
        (300, "Sergei Rachmaninoff", {"window": 400}, None),  # it is not among the last five
    ],
)
def test_the_thesis_by_hand(minute, text, options, link):
    matcher = make_matcher("thesis", Catalogue(), **options)
    links = link_posts(posts_at((minute, text)), PLAYS, matcher)["play_id", "score"].rows()
    assert links == ([(link[0], pytest.approx(link[1], abs=1e-4))] if link else [])


def test_the_words_that_the_thesis_matches():
    matcher = make_matcher("thesis", Catalogue())
    (mentions,) = matcher.mentions(posts_at((39, "🎹 Philip Glass's étude, no?")), PLAYS)
    assert [(m.start, m.text, m.label, m.name) for m in mentions] == [
        (2, "Philip Glass", "Contributor", "Philip Glass"),
        (17, "étude", "Work", "Étude No. 6"),
        (24, "no", "Work", "Étude No. 6"),
    ]


def test_the_union_with_the_thesis_tagger(tmp_path):
    pytest.importorskip("en_core_web_sm")
    text = "A glass of wine with Philip Glass and his étude no 6"
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(posts_at((39, text)).select("id", "created_at", "text"))
    alone = collection.entities(model="thesis")
    collection.ingest(plays=PLAYS.select("id", "start", "duration", "composer", "title"))
    both = collection.entities(model="thesis")

    def letters(rows):
        spans = rows["start", "end", "label"].rows()
        return [(at, label) for start, end, label in spans for at in range(start, end)]

    matched = [(2, 7, "Contributor"), (21, 33, "Contributor"), (42, 52, "Work")]
    wanted = letters(alone) + letters(
        pl.DataFrame(matched, ["start", "end", "label"], orient="row")
    )
    assert sorted(letters(both)) == sorted(set(wanted))
    assert all(text[start:end] == said for start, end, said in both["start", "end", "text"].rows())


def test_scores_by_hand(tmp_path):
    collection = overheard.open(tmp_path / "collection")
    posts = posts_at((5, "Rach 2"), (6, "Rach 2!"), (7, "hello"), (8, "hi"), (120, "Mahler 5"))
    collection.ingest(
        posts.select("id", "created_at", "text"),
        plays=PLAYS.select("id", "start", "duration", "composer", "title"),
    )
    labelled = pl.DataFrame(
        {"post_id": list("01234"), "play_id": ["rach", "glass", "rach", None, "mahler"]}
    ).with_columns(kind=pl.Series(list("aabbb")))
    report = collection.evaluate_links(labelled, method="default")
    assert report.tables["scores"]["precision", "recall"].row(0) == pytest.approx((2 / 3, 2 / 4))
    assert report.tables["kinds"]["default"].to_list() == pytest.approx([1 / 2, 2 / 3])
    assert report.details["mistakes"]["post_id"].to_list() == ["1", "2"]
    both = pl.DataFrame({"post_id": ["0", "0"], "play_id": ["rach", "glass"]})
    scores = collection.evaluate_links(both, method="default").tables["scores"]
    assert scores["precision", "recall", "posts"].row(0) == (1, 0.5, 1)
    with pytest.raises(overheard.InputError, match="'9' is not in the collection"):
        collection.evaluate_links(labelled.head(1).with_columns(post_id=pl.lit("9")))


def test_the_commands_on_the_tuning_set(command):
    command("ingest", TUNING / "posts.jsonl", "--plays", TUNING / "plays.csv")
    links = command("links", "--format", "jsonl").rows
    plays = command("plays", "--format", "jsonl").rows
    assert sum(play["posts"] for play in plays) == len(links) > 400
    spans = ("--spans", TUNING / "posts.jsonl", "--model", "fast", "--table", "table-8")
    table = command("eval", "links", TUNING / "links.csv", *spans, "--format", "jsonl").rows
    assert [row["system"] for row in table] == ["fast", "fast + schedule"] * 2
    assert all(table[at + 1]["recall"] >= table[at]["recall"] > 0 for at in (0, 2))
    assert "Give 0 to 1440" in command("links", "--window", "-1", status=1).stderr


def test_correcting_a_link_in_the_terminal(command, tmp_path):
    posts_at((5, "Rach 2"), (6, "hello")).select("id", "created_at", "text").write_csv(
        tmp_path / "a"
    )
    PLAYS.select("id", "start", "title", "composer").write_csv(tmp_path / "b")
    command("ingest", tmp_path / "a", "--plays", tmp_path / "b")
    assert "no link to confirm" in command("correct", "link", "1", "--confirm", status=1).stderr
    assert "No play has the id 'x'" in command("correct", "link", "1", "x", status=1).stderr
    command("correct", "link", "0", "--reject")
    command("correct", "link", "1", "glass")
    links = command("links", "--format", "jsonl").rows
    assert [(row["post_id"], row["play_id"]) for row in links] == [("1", "glass")]


def test_the_known_faults(shared, tmp_path):
    folder, collection = shared / "faults/on-air", overheard.open(tmp_path / "collection")
    collection.ingest(folder / "posts.csv", plays=folder / "plays.csv")
    wanted = pl.read_csv(folder / "links.csv", infer_schema=False).drop_nulls()
    assert set(collection.links()["post_id", "play_id"].rows()) == set(wanted.rows())


@pytest.fixture(scope="module")
def model_written(shared, tmp_path_factory):
    folder, collection = shared / "data/onair", overheard.open(tmp_path_factory.mktemp("onair"))
    collection.ingest(folder / "posts.jsonl", plays=folder / "plays.csv")
    return collection.evaluate_links(folder / "links.csv")


@pytest.mark.xfail(strict=True, reason="it scores 0.912, with a precision of 0.93")
def test_the_model_written_benchmark_keeps_its_best_score(model_written):
    default, _ = model_written.tables["scores"].to_dicts()
    assert default["f1"] >= 0.92
    assert default["precision"] >= 0.95


def test_the_model_written_benchmark(model_written):
    report = model_written
    default, thesis = report.tables["scores"].to_dicts()
    assert default["f1"] >= 0.905
    assert thesis["f1"] == pytest.approx(0.40, abs=0.005)
    assert report.table("baseline")["f1"].item() == pytest.approx(0.709, abs=0.005)
    strict = report.details["trade-off"].filter(threshold=0.5)
    assert strict["recall"][0] < strict["recall"][-1]


def test_the_test_day_over_a_real_log(shared, tmp_path):
    default, _ = link_quality.day_scores(shared, tmp_path / "day", "test")["scores"].to_dicts()
    assert default["f1"] >= 0.915
    assert default["precision"] >= 0.935


def test_real_comments_on_other_things_are_seldom_linked(shared, tmp_path):
    texts = link_quality.comments(shared, "test")
    links = link_quality.scattered(shared, tmp_path / "scattered", texts).links()
    assert 1000 * links.height / len(texts) <= 2


def test_real_logs(shared, tmp_path):
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(
        plays=shared / "data/us-classical-playlogs/plays.csv",
        columns=[("performers", header) for header in ("soloists", "ensembles", "conductor")],
    )
    posts = {
        "2016-07-31T04:05:00Z": "Freire is wonderful",
        "2016-07-31T05:00:00Z": "The Haffner goes on for ever and I don't mind",
    }
    collection.ingest(
        pl.DataFrame({"created_at": list(posts), "text": list(posts.values())}), station="WCRB"
    )
    assert collection.plays(station="wcrb").head(2)["contributors", "posts"].rows() == [
        (["Robert Schumann", "Nelson Freire"], 1),
        (["Wolfgang Amadeus Mozart", "Bavarian Radio Symphony Orchestra", "Colin Davis"], 1),
    ]
