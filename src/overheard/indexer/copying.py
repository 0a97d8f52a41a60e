"""Copy a collection's records to another, which derives its own indexes from them."""

from dataclasses import replace

from overheard.indexer.update import Update
from overheard.progress import report
from overheard.records import POST
from overheard.storage.interface import Reader


def copy_records(source: Reader, update: Update) -> None:
    """Fill an empty collection."""
    state = source.state
    update.state = replace(
        update.state,
        finds_artists=state.finds_artists,
        has_list=state.has_list,
        bookmarks=state.bookmarks,
        retention=state.retention,
    )
    for table in ("artists", "tags", "catalogue", "terms", "forgotten", "corrections"):
        update.put_table(table, source.table(table))
    for posts in source.posts(columns=[*POST, "origin"]):
        update.put_posts(posts, posts.clear(), update.writer.find_posts(posts.clear()))
        report("Copying posts", update.state.posts, state.posts)
    plays = source.plays()
    update.put_plays(plays, plays.clear(), plays.height)
