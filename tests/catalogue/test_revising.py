"""A revised catalogue answers as a new one with the same rows does."""

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.lookups import negated, summed
from overheard.records import CATALOGUE

NAMES = ["Odile Marchetti", "ODILE MARCHETTI", "Marchetti, Odile", "Sibelius", "J. Sibelius"]
ASKED = [*NAMES, "Odile Marcheti", "Marchetti", "Jean Sibelius", "Odi"]
GIVEN = pl.DataFrame([("Dorran Whitlock", "Paper Harbour", [])], CATALOGUE, orient="row")

rows = st.lists(
    st.tuples(
        st.sampled_from([*NAMES, "dorran whitlock"]),
        st.sampled_from([None, "Winter Lanterns", "Finlandia, Op. 26"]),
        st.sampled_from([[], ["Odi"]]),
    ),
    max_size=4,
).map(lambda listed: pl.DataFrame(listed, CATALOGUE, orient="row"))


def answers(catalogue):
    found = catalogue.names.find(ASKED)
    repertoires = catalogue.repertoires(who for each in found for who in each)
    titles = {who: sorted(repertoire.by_whole) for who, repertoire in repertoires.items()}
    return found, titles, catalogue.makers(["winterlanterns", "paperharbour"])


@settings(max_examples=15)
@given(rows, rows)
def test_names_works_and_digests_agree(before, after):
    base, new = Catalogue(GIVEN, before), Catalogue(GIVEN, after)
    answers(base)
    revised = base.revised(after)
    assert answers(revised) == answers(new)
    patch = [negated(base.digests(revised.changed)), revised.digests(revised.changed)]
    assert summed([base.digests(), *patch]).equals(summed([new.digests()]))
