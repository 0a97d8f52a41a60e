"""Formal names, for mentions that are marked here so that no tagger has a say."""

import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from overheard import InputError
from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.credits import split_credits
from overheard.eval.names import evaluate_names
from overheard.ner.entities import find_entities
from overheard.ner.linking import link_mentions
from overheard.records import Mention
from overheard.sources.catalogue import read_catalogues


def names(marked, catalogue=None):
    """The names of a post's [contributors] and {works}."""
    mentions = [
        Mention(*found.span(), found[0][1:-1], "Work" if found[0][0] == "{" else "Contributor")
        for found in re.finditer(r"\[.*?\]|\{.*?\}", marked)
    ]
    known = Catalogue(None if catalogue is None else read_catalogues(catalogue))
    return [mention.name for mention in link_mentions([marked], [mentions], known)[0]]


@pytest.mark.parametrize(
    ("mention", "name"),
    [
        ("Shosty", "Dmitri Shostakovich"),
        ("dvorak", "Antonín Dvořák"),
        ("Tschaikowsky", "Pyotr Ilyich Tchaikovsky"),
        ("Beethovan", "Ludwig van Beethoven"),
        ("van Beethoven", "Ludwig van Beethoven"),
        ("W. A. Mozart", "Wolfgang Amadeus Mozart"),
        ("Sergey Prokofiev", "Sergei Prokofiev"),
        ("Saint-Saens", "Camille Saint-Saëns"),
        ("Mahler", "Gustav Mahler"),
        ("Vienna Phil", "Wiener Philharmoniker"),
        ("hoziers", "Hozier"),
        ("Strauss", None),
        ("Smith", None),
        ("Sebastian", None),
        ("Chet Maker", None),
        ("Gerald Mozart", None),
        ("Big L", "Big L"),
        ("Hanson", "Hanson"),
        ("Bernstein", "Leonard Bernstein"),
        ("TheBeatles", "The Beatles"),
        ("방탄소년단", "BTS"),
    ],
)
def test_a_contributor(mention, name):
    assert names(f"[{mention}]") == [name]


@pytest.mark.parametrize(
    ("post", "name"),
    [
        ("[Beethoven] {pno sonata op. 101}", "Piano Sonata No. 28 in A major, Op. 101"),
        ("{Blue Danube}", "An der schönen blauen Donau"),
        ("[Rach] {2}", "Piano Concerto No. 2 in C minor, Op. 18"),
        ("[Mahler] {6}", "Symphony No. 6 in A minor"),
        ("[sibelius] {violin concerto}", "Violin Concerto in D minor, Op. 47"),
        ("[Tchaikovsky] {Pathetique}", "Symphony No. 6 in B minor, Op. 74"),
        ("[Beethoven] {Pathetique}", "Piano Sonata No. 8 in C minor, Op. 13"),
        ("[Bach] {Cello Suite No. 1 Prelude}", "Cello Suite No. 1 in G major, BWV 1007"),
        ("{Claire de lune} by [Debussy]", "Suite bergamasque: Clair de lune"),
        ("{BWV 988}", "Goldberg Variations"),
        ("{violin concerto}", None),
        ("{Pathetique}", None),
        ("[Beethoven] {piano concerto}", None),
        ("[Beethoven] {Symphony No. 12}", None),
        ("[Brahms] and then [Ada Okonkwo]'s {violin concerto}", None),
        ("{Polka Fantastique}", None),
        ("{Orange Juice}", None),
    ],
)
def test_a_work(post, name):
    assert names(post)[re.findall(r"[\[{]", post).index("{")] == name


@pytest.mark.parametrize(
    "post", ["Requiem by Mozart. Requiem by Verdi.", "Mozart's Requiem, Verdi's Requiem"]
)
def test_a_work_goes_with_the_composer_that_the_sentence_gives_it(post):
    works = find_entities(post).filter(label="Work")["name"]
    assert works.to_list() == ["Requiem in D minor, K. 626", "Messa da Requiem"]


@pytest.mark.parametrize(
    ("credit", "people"),
    [
        ("Ada Okonkwo, Brell & TNVK", ["Ada Okonkwo", "Brell", "TNVK"]),
        ("Brell, Ostrava and Quill", ["Brell", "Ostrava", "Quill"]),
        ("Ada Okonkwo & Brell", ["Ada Okonkwo", "Brell"]),
        ("Salt, Sand & Iron", ["Salt, Sand & Iron"]),
        ("Earth, Wind & Fire", ["Earth, Wind & Fire"]),
    ],
)
def test_the_people_in_a_credit(credit, people):
    assert split_credits([credit], Catalogue().names) == [people]


def test_the_users_catalogue_outranks_the_built_in_one():
    own = pl.DataFrame(
        {
            "contributor": ["Ada Okonkwo", "Gustav Mahler"],
            "work": [None, "Sixth Symphony"],
            "aliases": ["Shosty", None],
        }
    )
    assert names("[Shosty] [Mahler] {6}", own) == ["Ada Okonkwo", "Gustav Mahler", "Sixth Symphony"]


def test_the_rest_of_the_post_settles_a_surname():
    assert names("[Strauss], {Blue Danube}")[0] == "Johann Strauss II"
    assert names("[Strauss], {Four Last Songs}")[0] == "Richard Strauss"
    assert names("[Clara Schumann] ... [Schumann]") == ["Clara Schumann"] * 2


@given(st.text(max_size=30), st.sampled_from(["Contributor", "Work"]))
def test_naming_changes_nothing_but_the_name(text, label):
    mentions = [Mention(0, 4, "Bach", "Contributor"), Mention(5, 5 + len(text), text, label)]
    ((bach, other),) = link_mentions([f"Bach {text}"], [mentions], Catalogue())
    assert (bach.text, other.text, other.label, other.start) == ("Bach", text, label, 5)


def test_a_catalogue_table(tmp_path):
    path = tmp_path / "works.csv"
    path.write_text(
        'Composer,Title,Nickname\n"Okonkwo, Ada","Cello Concerto No. 2, Op. 9",Harbour Lights\n'
        '"Okonkwo, Ada","Cello Concerto No. 1, Op. 3",\n'
    )
    assert names("[Okonkwo]'s {first cello concerto}, {harbour lights}", path) == [
        "Ada Okonkwo",
        "Cello Concerto No. 1, Op. 3",
        "Cello Concerto No. 2, Op. 9",
    ]
    assert names("[Okonkwo]") == [None]


def test_the_open_opus_dump(tmp_path):
    works = [{"title": "Les Marées", "searchterms": "The Tides, Gezeiten"}]
    dump = {"composers": [{"name": "Okonkwo", "complete_name": "Ada Okonkwo", "works": works}]}
    (tmp_path / "dump.json").write_text(json.dumps(dump))
    assert names("[Okonkwo] {Gezeiten}", tmp_path / "dump.json") == ["Ada Okonkwo", "Les Marées"]


def test_the_musicbrainz_dump(tmp_path):
    aliases = [
        {"name": "Hikaru Utada", "locale": "en", "primary": True},
        {"name": "Cubic U", "type": "Artist name"},
        {"name": "Hikki", "type": "Search hint"},
    ]
    artist = {"name": "宇多田ヒカル", "sort-name": "Utada, Hikaru", "aliases": aliases}
    (tmp_path / "artist").write_text(json.dumps(artist) + "\n")
    found = names("[宇多田ヒカル] [cubic u] [Hikki]", tmp_path / "artist")
    assert found == ["Hikaru Utada", "Hikaru Utada", None]


def test_a_big_catalogue_does_not_displace_the_famous():
    namesakes = pl.DataFrame({"contributor": ["Kevin Beethoven", "Ada Okonkwo", "Ben Okonkwo"]})
    assert names("[Beethoven] [Okonkwo]", namesakes) == ["Ludwig van Beethoven", None]
    assert names("[B. Okonkwo]", namesakes) == ["Ben Okonkwo"]


def test_scores_of_names():
    rows = [
        ("Shosty 5", "Shosty", "Contributor", "Dmitri_Shostakovich_(composer)"),
        ("Shosty 5", "5", "Work", "Symphony no. 5, op. 47"),
        ("Bach at home", "Bach", "Contributor", "Carl Philipp Emanuel Bach"),
        ("Strauss again", "Strauss", "Contributor", "Richard Strauss"),
        ("Okonkwo again", "Okonkwo", "Contributor", "Ada Okonkwo"),
    ]
    labelled = pl.DataFrame(rows, ["text", "mention", "label", "name"], orient="row")
    scores = evaluate_names([labelled]).tables["scores"]
    assert scores["label", "named", "precision", "coverage"].rows()[:2] == [
        ("Contributor", 2, 0.5, pytest.approx(2 / 3)),
        ("Work", 1, 1.0, 1.0),
    ]
    with pytest.raises(InputError, match="is not in the text"):
        evaluate_names([labelled.with_columns(mention=pl.lit("Liszt"))])


@pytest.mark.parametrize(
    ("text", "composer"),
    [("Mozart Requiem", "Wolfgang Amadeus Mozart"), ("Beethoven Fidelio", "Ludwig van Beethoven")],
)
def test_a_catalogued_work_bears_out_its_composer(text, composer):
    assert find_entities(text).filter(label="Contributor")["name"].to_list() == [composer]


def real_scores(which):
    from benchmarks.names import FOLDS, linked_artists, reddit_sample

    labelled = [reddit_sample()] if which == "reddit" else FOLDS[1:]
    catalogue = [linked_artists()] if which == "with its artists" else []
    contributors, _, both = evaluate_names(labelled, catalogue).tables["scores"].to_dicts()
    return both["precision"], both["baseline"], contributors["coverage"]


WRONG_LINKS = pytest.mark.xfail(
    strict=True, reason="0.95: the set links Zedd to Zed and Rezz to Resurrection Band; we do not"
)


@pytest.mark.parametrize(
    ("which", "least_precision", "least_coverage"),
    [
        ("reddit", 0.99, 0.975),
        ("musicreconer", 0.92, 0.975),
        pytest.param("with its artists", 0.965, 0.895, marks=WRONG_LINKS),
    ],
)
def test_names_of_real_mentions(shared, which, least_precision, least_coverage):
    precision, baseline, coverage = real_scores(which)
    assert precision >= least_precision > baseline
    assert coverage >= least_coverage
