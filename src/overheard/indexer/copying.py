"""Copy a collection's records to another, which derives its own indexes from them."""

from dataclasses import replace

from overheard.indexer.update import Update
from overheard.progress import report
from overheard.records import POST
from overheard.storage.interface import RECORD_TABLES, Store
from overheard.storage.migrations import migrate, migrated_posts


def copy_records(source: Store, update: Update) -> None:
    """Fill an empty collection from records of any format."""
    state = source.state
    for table in RECORD_TABLES:
        update.put_table(table, source.table(table))
    copied = replace(
        update.state,
        format=state.format,
        finds_artists=state.finds_artists,
        has_list=state.has_list,
        bookmarks=state.bookmarks,
        retention=state.retention,
        write=state.write,  # the posts' origins number their ingests by it
    )
    update.state = migrate(update.writer, copied)
    for stored in source.posts(columns=[*POST, "origin"]):
        posts = migrated_posts(stored, state.format)
        update.put_posts(posts, posts.clear(), posts.clear())
        report("Copying posts", update.state.posts, state.posts)
    plays = source.plays()
    update.put_plays(plays, plays.clear(), plays.height)
