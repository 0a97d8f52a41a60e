"""Facets: the fields and values by which a search's posts are worth narrowing."""

import polars as pl

from overheard.indexer.view import View

#: These can be counted only once every post has been annotated.
ANNOTATED_FACETS = ("opinion", "works")
#: A search that matches more posts gets no facets.
MOST_FACETED_POSTS = 100_000
MOST_VALUES = 6

_STORED_FACETS = ("author", "lang", "place", "station", "source")
_MOST_COLUMNS = 6
_MOST_POSTS_TO_ANNOTATE = 5_000


def is_quick_to_annotate(view: View) -> bool:
    """Whether the annotated facets can be had without a wait."""
    return view.state.posts <= _MOST_POSTS_TO_ANNOTATE or "opinions" in view.state.annotated


def facet_fields(view: View, annotated: bool) -> list[str]:
    """The fields to count by, in the order that they are shown."""
    columns = view.state.columns[:_MOST_COLUMNS]
    fields = ["artists", *(ANNOTATED_FACETS if annotated else ()), *_STORED_FACETS, *columns]
    return list(dict.fromkeys(fields))


def useful_facets(counts: pl.DataFrame, total: int) -> dict[str, list[tuple[str, int]]]:
    """Each field's values, unless all ``total`` posts have the same one, or each has its own."""
    posts = pl.col("posts")
    is_unique = (posts.max() == 1) & (pl.len() == MOST_VALUES)
    useful = counts.filter(((posts.min() < total) & ~is_unique).over("field"))
    groups = useful.group_by("field", maintain_order=True)
    return {str(field): rows.select("value", "posts").rows() for (field,), rows in groups}
