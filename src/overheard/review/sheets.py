"""Questions as rows to fill in, and the answers that come back in them.

A spreadsheet rounds a long id and makes a date of "2-1". So each row has a ``key`` of letters that
holds all that is needed to know it again, and only that and the ``answer`` are read back.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

import orjson
import polars as pl

from overheard.errors import InputError
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.reviews import QUESTION, every_answer
from overheard.indexer.snapshot import Snapshot
from overheard.records import CONTEXT, OPINIONS, REVIEW, STORED_POST, Batch
from overheard.review.questions import choices, questions, worded
from overheard.review.samples import Frame, doubtful_sample, drawn_at_random, random_sample
from overheard.sources import Field, Kind, ReadOptions, Source, read_table
from overheard.storage.interface import PostFilter

_KEY = pl.Struct(dict.fromkeys(["what", *QUESTION, "guess", "sample"], pl.String))
_SPELLINGS = {
    **{each[:length]: each for each in OPINIONS for length in (3, None)},
    **dict.fromkeys(["yes", "y", "true"], "yes"),
    **dict.fromkeys(["no", "n", "false"], "no"),
}
_KIND = Kind(
    "answers",
    [
        Field("answer", required=True),
        Field("key", required=True, verbatim=True),
        Field("post_id", "id", replaces="key"),
        Field("source"),
        Field("subject", "artist"),
    ],
)


def draw(
    snapshot: Snapshot,
    what: str,
    where: PostFilter,
    n: int,
    sample: str,
    seed: int,
    model: str | None,
) -> pl.DataFrame:
    """``n`` rows for a person to answer, or as many as a ``model`` lacks of ``n``."""
    if sample not in ("doubtful", "random"):
        raise InputError(f"No sample {sample!r}. Choose doubtful or random.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")
    rows, answers = questions(snapshot, what, where)[0], every_answer(snapshot, what)
    frame, is_model = Frame.of(where, rows.height), pl.col("model")
    done = drawn_at_random(answers, frame) if sample == "random" else answers
    if model is not None:
        own = done.filter(is_model == model, pl.col("sample").str.starts_with(sample))
        n = max(n - rows.join(own, QUESTION, "semi", nulls_equal=True).height, 0)
    if sample == "random":  # a person is also asked what a model has answered, and so checks it
        done = done.filter(is_model.is_null() | is_model.eq_missing(model))
        rows = random_sample(rows, done, n, seed).with_columns(sample=pl.lit(str(frame)))
    else:
        rows = doubtful_sample(rows, done, n, seed).with_columns(sample=pl.lit(sample))
    known = rows.with_columns(what=pl.lit(what)).select(*_KEY.to_schema()).rows()
    keys = [urlsafe_b64encode(orjson.dumps(each)).decode().rstrip("=") for each in known]
    return _with_contexts(snapshot, rows).select(
        *("post_id", "source", "text", "subject", "guess", pl.col("score").round(3)),
        answer=pl.lit(None, pl.String),
        question=worded(snapshot, what, rows["subject"]),
        context="context",
        key=pl.Series(keys, dtype=pl.String),
    )


def read_answers(snapshot: Snapshot, what: str, source: Source, options: ReadOptions) -> Batch:
    """The answered rows of a table, as ``REVIEW``. One with no ``key`` goes by its ``post_id``."""
    table, answer = read_table(source, _KIND, options), pl.col("answer")
    table.leave_out(answer.is_null(), "no answer")
    keys = pl.Series("known", list(map(_decoded, table.rows["key"])), _KEY)
    spelt = answer.str.to_lowercase().replace_strict(_SPELLINGS, default=None)
    table.rows = table.rows.with_columns(keys, spelt=spelt)

    key, known = pl.col("key"), pl.col("known").struct.field
    table.reject(key.is_not_null() & known("what").is_null(), "its key has been changed")
    table.reject(known("what") != what, f"was not drawn by: overheard review {what}")
    table.reject(key.is_null() & pl.col("post_id").is_null(), "has no key and no post_id")
    is_choice = pl.col("spelt").is_in(choices(what)).fill_null(False)
    if what == "opinions":
        table.reject(~is_choice, "is not positive, neutral or negative", "answer")
    values = answer.str.replace_all(r"\s*;\s*", "; ")
    if what == "links":
        is_play = values.str.split("; ").list.eval(
            pl.element().is_in(snapshot.plays()["id"].implode())
        )
        table.reject(~is_choice & ~is_play.list.all(), "is not yes, no or a play's id", "answer")
    table.rows = table.rows.select(
        *(
            pl.when(key.is_null()).then(name).otherwise(known(name)).alias(name)
            for name in QUESTION
        ),
        known("guess", "sample"),
        what=pl.lit(what),
        answer=pl.when(is_choice).then("spelt").otherwise(values),
    )
    table.rows = _with_sources(snapshot, table.rows)
    return table.batch(REVIEW)


def answered_by(model: str, answers: dict[str, str]) -> pl.DataFrame:
    """A language model's answer for each key, as ``REVIEW``."""
    rows = pl.Series(list(map(_decoded, answers)), dtype=_KEY).struct.unnest()
    return rows.with_columns(
        answer=pl.Series(answers.values(), dtype=pl.String), model=pl.lit(model)
    )


def _decoded(key: str | None) -> dict[str, str | None] | None:
    with suppress(ValueError, TypeError, AttributeError):
        values = orjson.loads(urlsafe_b64decode((key or "").strip() + "=="))
        fields = dict(zip(_KEY.to_schema(), values, strict=True))
        if fields["sample"] != "doubtful":
            Frame.parse(fields["sample"])
        if all(isinstance(value, str | None) for value in values):
            return fields
    return None


def _posts(snapshot: Snapshot, ids: pl.Series, columns: list[str]) -> pl.DataFrame:
    batches = annotated_posts(snapshot, columns, PostFilter(ids=ids.unique().to_list()))
    posts = [STORED_POST.to_frame(), *(batches if len(ids) else ())]
    return pl.concat(each.select(columns) for each in posts).rename({"id": "post_id"})


def _with_contexts(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    posts = _posts(snapshot, rows["post_id"], ["source", "id", "context", "parent_title"])
    return rows.join(posts.with_columns(CONTEXT), QUESTION[:2], "left", maintain_order="left")


def _with_sources(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    """Fill in the source of each post that only one source has."""
    posts = _posts(snapshot, rows.filter(pl.col("source").is_null())["post_id"], ["source", "id"])
    if shared := posts.filter(pl.col("post_id").is_duplicated())["post_id"].to_list():
        raise InputError(f"Several posts have the id {shared[0]!r}. Add a source column.")
    found = pl.col("post_id").replace_strict(posts["post_id"], posts["source"], default="")
    return rows.with_columns(pl.col("source").fill_null(found))
