"""The built-in rows, the user's and those seen in a collection, under one name each."""

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.catalogue import Catalogue
from overheard.records import CATALOGUE
from overheard.text.names import name_key


def rows(*entries):
    return pl.DataFrame([(*entry, []) for entry in entries], CATALOGUE, orient="row")


def works_of(catalogue, who):
    return sorted(catalogue.repertoires([who])[who].by_whole)


def test_no_two_built_in_musicians_share_a_name():
    names = built_in().rows["contributor"].unique()
    assert len(names) > 9_000
    assert not name_key(names).is_duplicated().any()
    assert built_in().rows["fame"].is_between(1, 4).all()


def test_a_guest_is_no_part_of_a_name():
    catalogue = Catalogue(rows(("Odile Marchetti Featuring Bo Day", "Paper Harbour")))
    assert works_of(catalogue, "Odile Marchetti") == ["Paper Harbour"]


def test_seen_rows_join_the_contributors_that_are_known():
    given = Catalogue(rows(("Odile Marchetti", "Paper Harbour")))
    seen = given.extended(rows(("MARCHETTI, Odile", "Winter Lanterns"), ("J. Sibelius", "Kuula")))
    assert works_of(seen, "Odile Marchetti") == ["Paper Harbour", "Winter Lanterns"]
    assert seen.makers(["kuula"]) == {"kuula": ["Jean Sibelius"]}
    assert works_of(given, "Odile Marchetti") == ["Paper Harbour"]
