"""A word list that is revised equals one that is made afresh."""

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from overheard.text.phrases import Phrases

WORDS = st.sampled_from(["a", "b", "ab", "B", "&", "and", "n", "a's", "$", "a-b", "?"])
ENTRIES = st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), max_size=8)


def test_the_spelling_with_most_words_speaks_for_the_others():
    phrases = Phrases(["hiphop", "Hip-Hop", "hip hop", "jazz"])
    assert phrases.term_of == {"hip hop": "hip hop", "hiphop": "hip hop", "jazz": "jazz"}
    assert phrases.spellings_of("hiphop") == ["hip hop", "hiphop"]
    assert not phrases.spellings_of("hip")


@given(kept=ENTRIES, gone=ENTRIES, new=ENTRIES)
def test_revising_changes_only_what_a_fresh_list_would(kept, gone, new):
    before, fresh = Phrases(kept + gone), Phrases(new + kept)
    before.spellings_of(next(iter(before.term_of), ""))
    revised = before.revised(new + kept)
    assert revised.term_of == fresh.term_of == dict(revised.forms.iter_rows())
    assert all(revised.spellings_of(form) == fresh.spellings_of(form) for form in fresh.term_of)
    changed = {form for form, _ in before.term_of.items() ^ fresh.term_of.items()}
    assert set(revised.differences(before)) == set(fresh.differences(before)) == changed
    from_a = {form for form in fresh.term_of if form.split()[0] == "a"}
    assert set(revised.starting_with(pl.Series(["a"]))["terms"]) == from_a
