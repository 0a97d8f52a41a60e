"""Every annotator, in the order in which ``refresh`` runs them."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from overheard.errors import UnavailableError
from overheard.indexer.annotations.annotate import Annotator, bring_up_to_date, is_current
from overheard.indexer.annotations.links import LINKS
from overheard.indexer.annotations.mentions import MENTIONS
from overheard.indexer.annotations.opinions import OPINION
from overheard.indexer.annotations.requests import REQUESTS
from overheard.indexer.annotations.works import WORKS
from overheard.indexer.view import View

ANNOTATORS: list[Annotator] = [MENTIONS, LINKS, WORKS, REQUESTS, OPINION]


def store_fields(read: Callable[[], AbstractContextManager[View]], fields: set[str]) -> None:
    """See that the engine holds these fields, for what the collection held when asked."""
    for annotator in ANNOTATORS:
        if asked := sorted(fields.intersection(annotator.fields)):
            with read() as before:
                differences = bring_up_to_date(before, annotator).rows
            with read() as after:
                is_stored = (
                    is_current(after, annotator) or after.state.changed > before.state.changed
                )
            if not is_stored and not differences.is_empty():
                raise UnavailableError(
                    f"The {asked[0]} of some posts cannot be indexed from here, or not while "
                    "another write lasts. Run, with the right to write: overheard refresh"
                )
