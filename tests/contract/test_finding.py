"""Finding names by lists, languages, short names and contexts. The posts are made up."""

import polars as pl
import pytest

import overheard
from overheard.ner.finding.counts import COUNT_KEYS, count_names, summed
from overheard.ner.reader import load_reader
from overheard.records import NAMES


def artists_by_text(folder, posts, **options):
    collection = overheard.open(folder)
    collection.ingest(
        pl.DataFrame(posts if isinstance(posts, dict) else {"text": posts}), **options
    )
    with collection.view() as snapshot:
        return dict(pl.concat(snapshot.posts(columns=["text", "artists"])).rows())


def test_listed_names_are_found_in_any_language_and_case(tmp_path):
    wanted = {
        "stasera tananai ha spaccato": ["Tananai"],
        "che voce #marcomengoni": ["Marco Mengoni"],
        "ma quanto è bravo mengoni": ["Marco Mengoni"],
        "la canzone di Ultimo è la più bella": ["Ultimo"],
        "hoy toca escuchar a kiss en el coche": ["Kiss"],
        "she gave the dog a kiss and left for work": [],
        "morgen endlich zu kraftklub": ["Kraftklub"],
    }
    listed = ["Tananai", "Marco Mengoni", "Ultimo", "Kiss", "Kraftklub"]
    assert artists_by_text(tmp_path, list(wanted), artists=listed) == wanted


@pytest.mark.xfail(strict=True, reason="in so few posts, the word is as often the singer")
def test_a_listed_name_is_not_found_in_its_everyday_sense_in_italian(tmp_path):
    texts = ["la canzone di Ultimo è la più bella", "ho perso l'ultimo treno per casa"]
    assert artists_by_text(tmp_path, texts, artists=["Ultimo"])[texts[1]] == []


def test_a_surname_means_by_far_the_most_famous_who_has_it(tmp_path):
    assert artists_by_text(tmp_path, ["more Bach please"]) == {
        "more Bach please": ["Johann Sebastian Bach"]
    }


def test_a_well_known_full_name_needs_no_word_on_music(tmp_path):
    wanted = {
        "Dolly Parton opened a hospital wing": ["Dolly Parton"],
        "my nan met michael buble at the airport": ["Michael Bublé"],
        "Laura Pausini al telegiornale": ["Laura Pausini"],
        "Gareth Pellow from sales is off sick": [],
    }
    assert artists_by_text(tmp_path, list(wanted)) == wanted


def test_a_name_in_the_catalogue_or_the_log_is_found_wherever_it_stands(tmp_path):
    wanted = {
        "orsolya vantrease again lol": ["Orsolya Vantrease"],
        "#quillfeather": ["Quillfeather"],
    }
    plays = pl.DataFrame(
        {"start": ["2024-01-01 09:00Z"], "title": ["Tin"], "artist": ["Quillfeather"]}
    )
    catalogue = pl.DataFrame({"contributor": ["Orsolya Vantrease"]})
    assert artists_by_text(tmp_path, list(wanted), plays=plays, catalogue=catalogue) == wanted


def test_a_collection_teaches_its_own_names(tmp_path):
    on_music = [
        "{} - Low Tide",
        "new {} album on Friday",
        "saw {} live, what a band",
        "{} on repeat",
    ]
    others = [
        "{} scored twice",
        "{} is injured again",
        "the manager dropped {}",
        "{} missed a penalty",
    ]
    posts = [text.format("Tessaly Brandt") for text in on_music]
    posts += [text.format("Corwin Haldane") for text in others]
    found = artists_by_text(tmp_path, [*posts, "tessaly brandt lol", "corwin haldane lol"])
    assert found["tessaly brandt lol"] == ["Tessaly Brandt"]
    assert {name for names in found.values() for name in names} == {"Tessaly Brandt"}


def test_a_first_name_joins_the_full_name_that_dominates(tmp_path):
    posts = [f"Sabrina Carpenter - song number {n}" for n in range(12)]
    posts += ["new Sabrina album when", "Sabrina Claudio - Belong to You"]
    assert artists_by_text(tmp_path, posts)["new Sabrina album when"] == ["Sabrina Carpenter"]


def test_events_titles_and_shortcodes_are_no_artists(tmp_path):
    posts = [
        "Lorde - Green Light",
        "Green Light by Lorde is a perfect song",
        "listening to Green Light all day",
        "Lorde and #Harbourlands",
        "#Harbourlands live tonight",
        "new music from Lollapalooza",
        ":ghost: new album out now",
        "Lorde ft :eagle:",
    ]
    found = artists_by_text(tmp_path, posts)
    assert {name for names in found.values() for name in names} == {"Lorde"}


@pytest.fixture(scope="module")
def thread(new_collection):
    collection = new_collection()
    texts = [
        "so good",
        "the drums!",
        "this is better than Radiohead",
        "Radiohead have a new single out",
    ]
    rows = {"id": list("abcd"), "text": texts, "context": "Portishead - Roads (live)"}
    collection.ingest(pl.DataFrame(rows))
    return collection


def test_a_comment_takes_the_artist_of_its_context_unless_about_another(thread):
    assert sorted(thread.why(n=9)["post_id", "artist"].rows()) == [
        ("a", "Portishead"),
        ("b", "Portishead"),
        ("c", "Portishead"),
        ("c", "Radiohead"),
        ("d", "Radiohead"),
    ]
    [row] = thread.why(post="a").to_dicts()
    assert row["because"] == 'its context, "Portishead - Roads (live)", names the artist'


def test_a_later_list_reaches_the_comments_under_a_title(collection):
    collection.ingest(
        pl.DataFrame({"text": ["so good"], "context": ["vexmoor at the town hall"]}),
        artists=["Blur"],
    )
    collection.ingest(artists=["Vexmoor"])
    assert collection.why()["artist"].to_list() == ["Vexmoor"]


def test_counts_add_up_and_can_be_taken_away():
    texts = pl.Series(["Blur - Tender", "j'adore #blur", "", "Blur live :fire:", "by a column"])
    posts = pl.DataFrame(
        {
            "text": texts,
            "reading": load_reader().read(texts),
            "context": ["Pulp - Babies", None, "Pulp - Babies", None, None],
            "named": pl.Series([[], [], [], [], ["Suede"]], dtype=NAMES),
        }
    )
    whole, each = count_names(posts), [count_names(post) for post in posts.iter_slices(1)]
    assert summed(each).sort(COUNT_KEYS).equals(whole.sort(COUNT_KEYS))
    assert whole.filter(phrase="blur", name="")["uses", "tags"].row(0) == (3, 1)
    assert summed(
        [whole, *(rows.with_columns(-pl.exclude(COUNT_KEYS)) for rows in each)]
    ).is_empty()
