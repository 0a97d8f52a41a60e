"""Facets: the fields and values by which a search is worth narrowing."""

from collections.abc import Iterable

import polars as pl

from overheard.indexer.slices import field_named
from overheard.indexer.snapshot import Snapshot
from overheard.search.query import MAX_QUERY_LENGTH

#: These can be counted only once every post has been annotated.
ANNOTATED_FACETS = ("opinion", "works", "language")
#: A search whose words are in more posts gets no facets.
MOST_FACETED_POSTS = 100_000
MOST_VALUES = 6

_STORED_FACETS = ("author", "place", "station", "source")
_MOST_COLUMNS = 6
_MOST_POSTS_TO_ANNOTATE = 5_000


def is_quick_to_annotate(snapshot: Snapshot) -> bool:
    """Whether the annotated facets can be had without a wait."""
    state = snapshot.state
    return state.posts <= _MOST_POSTS_TO_ANNOTATE or {"opinions", "works"} <= {*state.annotated}


def facet_fields(snapshot: Snapshot, annotated: bool, chosen: Iterable[str]) -> list[str]:
    """The fields to count by, in the order that they are shown.

    A field that is ``chosen`` already is left out: a second value in it would widen the search.
    """
    columns = [name for name in snapshot.state.columns if "=" not in name][:_MOST_COLUMNS]
    fields = ["artists", *(ANNOTATED_FACETS if annotated else ["lang"]), *_STORED_FACETS, *columns]
    taken = {field_named(snapshot, name) for name in chosen}
    return [field for field in dict.fromkeys(fields) if field not in taken]


def useful_facets(counts: pl.DataFrame, total: int) -> dict[str, list[tuple[str, int]]]:
    """Each field's values that narrow ``total`` results, from rows of field, value and count.

    A field in which each value has a single post, such as a column of ids, is no help either.
    Nor, for artists, is one with a single value: all their posts may have it.
    """
    field, value, count = (pl.nth(place) for place in range(3))
    is_useless = (count.max() == 1) & (pl.len() == MOST_VALUES)
    is_useless |= (pl.len() == 1) & ("artists" in counts.columns)
    fits_in_a_link = field.str.len_chars() + value.str.len_chars() < MAX_QUERY_LENGTH
    useful = counts.filter(((count.min() < total) & ~is_useless).over("field"), count <= total)
    groups = useful.filter(fits_in_a_link, value != "").group_by("field", maintain_order=True)
    return {str(name): rows.drop("field").rows() for (name,), rows in groups}
