"""What linking takes from a collection's other posts: each channel's share of reactions."""

from datetime import timedelta
from functools import partial

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.link_corrections import corrected_posts, latest_links
from overheard.indexer.snapshot import Snapshot
from overheard.ner.reader import unpack
from overheard.onair.accounts import person
from overheard.onair.channels import prior_table, reaction_evidence
from overheard.progress import report
from overheard.records import IDENTITY, STORED_POST
from overheard.storage.interface import PostFilter

_WHERE = ["source", "station", "created_at"]
#: No window reaches this far from a play, so posts beyond it need not be read.
_MARGIN = timedelta(days=2)


def priors(snapshot: Snapshot) -> pl.DataFrame:
    """The ``prior_table`` of the posts around the time of the log. With no plays, it is empty."""
    return snapshot.cached("priors", partial(_priors, snapshot))


def _priors(snapshot: Snapshot) -> pl.DataFrame:
    nothing = STORED_POST.to_frame()
    posts, corrected = [_evidence(nothing)], [nothing.select("id", "text", *_WHERE)]
    if snapshot.state.plays:
        starts, columns = snapshot.plays()["start"], ["id", "author", "text", "reading", *_WHERE]
        around = PostFilter(since=starts[0] - _MARGIN, until=starts[-1] + _MARGIN)
        for batch in annotated_posts(snapshot, columns, around):
            posts.append(_evidence(batch))
            report("Measuring each channel's reactions", sum(map(len, posts)))
        batches = snapshot.reader.posts(corrected_posts(snapshot), corrected[0].columns)
        corrected += (batch.select(corrected[0].columns) for batch in batches)
    verdicts = latest_links(snapshot.table("corrections")).select(
        *IDENTITY, is_linked=pl.col("play_id").list.len() > 0
    )
    return prior_table(pl.concat(posts), pl.concat(corrected).join(verdicts, on=IDENTITY))


def _evidence(posts: pl.DataFrame) -> pl.DataFrame:
    readings = unpack(posts["reading"])
    named = readings.spans.filter(pl.col("score") > 0.5)["post"]
    return posts.select(*_WHERE, person=person("id").hash()).with_columns(
        reaction_evidence(readings.posts, posts["text"]),
        has_name=pl.int_range(pl.len()).is_in(named.implode()),
    )
