import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from overheard.catalogue.credits import split_credits
from overheard.catalogue.entries import built_in_names
from overheard.catalogue.spelling import SpellingIndex
from overheard.catalogue.titles import agreement, parse_titles
from overheard.catalogue.wording import key_of, keys_of, terms_of


@pytest.mark.parametrize(
    ("title", "parts"),
    [
        (
            "Pno Sonata No. 14 in C# minor, Op. 27/2 'Moonlight'",
            {
                "forms": {"sonata"},
                "instruments": {"piano"},
                "number": 14,
                "tonic": "c sharp",
                "mode": "minor",
                "opus": {("op", "27")},
                "item": 2,
                "names": ("moonlight",),
            },
        ),
        ("Klavierkonzert Nr. 5 Es-Dur", {"forms": {"concerto"}, "number": 5, "tonic": "e flat"}),
        ("Fifth Symphony", {"forms": {"symphony"}, "number": 5}),
        ("Symphony 9 mvt. 4", {"number": 9}),
        ("Symphony, 2nd movement", {"number": None}),
        ("Concerto for 2 Violins, BWV1043", {"number": None, "opus": {("bwv", "1043")}}),
        ("Song 2", {"number": None, "names": ("song 2",)}),
        ("Heroes - 2017 Remaster", {"names": ("heroes",), "part": ()}),
        ("Requiem, Op. 48: VII. In paradisum", {"part": ("in paradisum",)}),
    ],
)
def test_the_parts_of_a_title(title, parts):
    (parsed,) = parse_titles([title])
    assert {name: getattr(parsed, name) for name in parts} == parts


@pytest.mark.parametrize(
    ("said", "agreed"),
    [
        ("2nd piano concerto", {"form", "instrument", "number"}),
        ("concerto in c minor", {"form", "key", "mode"}),
        ("op18", {"opus"}),
        ("piano concerto 3", None),
        ("violin concerto", None),
        ("symphony no. 2", None),
    ],
)
def test_a_detail_that_differs_makes_another_work(said, agreed):
    assert agreement(*parse_titles([said, "Piano Concerto No. 2 in C minor, Op. 18"])) == agreed


@given(st.text() | st.from_regex(r"((op|no|in|K|[a-g]#?|\d+|mvt|[:,.()\"]) ?)*", fullmatch=True))
def test_any_title_agrees_with_itself(text):
    (title,) = parse_titles([text])
    assert agreement(title, title) is not None


@given(st.lists(st.sampled_from(["The", "of", "Dvořák", "2nd", "&", "pno", "la", "!"])))
def test_a_key_is_the_same_by_the_word_and_by_the_column(words):
    (terms,) = terms_of([" ".join(words)])
    assert keys_of(pl.Series([terms])).item() == key_of(terms.split())


@pytest.mark.parametrize(
    ("credit", "names"),
    [
        ("AC/DC", ["AC/DC"]),
        ("10,000 Maniacs", ["10,000 Maniacs"]),
        ("Earth, Wind & Fire", ["Earth, Wind & Fire"]),
        ("BACH, Johann Sebastian", ["Johann Sebastian Bach"]),
        ("Vaughan Williams, Ralph", ["Ralph Vaughan Williams"]),
        ("Okonkwo, Ada", ["Ada Okonkwo"]),
        ("Beatles, The", ["The Beatles"]),
        ("ABBA", ["ABBA"]),
        ("Ann Lee (piano) feat. Earth, Wind & Fire", ["Ann Lee", "Earth, Wind & Fire"]),
        ("Nelson Freire, piano; Colin Davis, conductor", ["Nelson Freire", "Colin Davis"]),
        ("Ada Okonkwo & the Waves", ["Ada Okonkwo & the Waves"]),
        ("Anonymous", []),
    ],
)
def test_the_names_in_a_credit(credit, names):
    assert split_credits([credit], built_in_names()) == [names]


@given(st.data())
def test_the_index_finds_each_word_that_is_one_typo_away(data):
    # These letters are never taken for one another, and no doubling is left to undo.
    word = data.draw(st.text("aijqx", min_size=5, max_size=12))
    at, letter = data.draw(st.integers(0, len(word) - 1)), data.draw(st.sampled_from("aijqx"))
    typo = data.draw(st.sampled_from([letter, "", letter + word[at]]))
    typed = word[:at] + typo + word[at + 1 :]
    (near,) = SpellingIndex(pl.Series([word, "unrelated"])).near([typed])
    assert near == {word: OSA.distance(word, typed)}
