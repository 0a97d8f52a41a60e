"""Whether it is worth working out everyone's neighbours before anyone asks."""

from contextlib import suppress
from dataclasses import replace

from overheard.errors import UnavailableError
from overheard.indexer.backlog import QUICK_POSTS
from overheard.indexer.update import updating
from overheard.indexer.view import View
from overheard.storage.interface import Backend, PostFilter, State

#: Beside the annotators' marks, which outlast an erasure as no cache does: the collection's posts
#: and its last change when the neighbours were worked out.
_MARK = "neighbours"
_SMALL_SHARE = 0.01


def is_small_change(view: View) -> bool:
    """Whether the collection has changed since ``mark``, but by under one post in a hundred."""
    state = view.state
    posts, write = state.annotated.get(_MARK, [0, state.changed])
    if write == state.changed or state.posts <= QUICK_POSTS:
        return False
    changed = view.reader.count_posts([], PostFilter(changed_since=write)).item()
    return bool(max(changed, abs(state.posts - posts)) < _SMALL_SHARE * posts)


def mark(backend: Backend, state: State) -> None:
    """Note that the neighbours of ``state`` have been worked out."""
    noted = [state.posts, state.changed]
    if state.posts > QUICK_POSTS and state.annotated.get(_MARK) != noted:
        with suppress(UnavailableError), updating(backend) as update:
            marks = {**update.state.annotated, _MARK: noted}
            update.state = replace(update.state, annotated=marks)
