"""How an incoming post meets the one with its identity that is already stored."""

import hashlib
import json
from dataclasses import dataclass

import polars as pl

from overheard.records import IDENTITY, NAMES, PLAIN_SOURCE, POST, Batch

_DETAILS = [name for name in POST if name not in (*IDENTITY, "named", "extra")]
MADE_ID = r"^h[0-9a-f]{20}$"


@dataclass(frozen=True)
class Merged:
    """What a batch comes to. ``old`` holds the stored rows that give way."""

    new: pl.DataFrame
    changed: pl.DataFrame
    old: pl.DataFrame
    repeated: int
    clashes: list[str]


def with_ids(rows: pl.DataFrame, *content: pl.Expr) -> pl.DataFrame:
    """Give each row that has no id a hash of its content. Stored ids depend on this recipe."""
    missing = rows["id"].is_null().arg_true()
    parts = (part.cast(pl.String).fill_null("") for part in content)
    texts = rows[missing].select(pl.concat_str(parts, separator="\x1f").cast(pl.Binary)).to_series()
    hashes = ["h" + hashlib.blake2b(text, digest_size=10).hexdigest() for text in texts.to_list()]
    return rows.with_columns(
        rows["id"].clone().scatter(missing, pl.Series(hashes, dtype=pl.String))
    )


def identified(posts: pl.DataFrame) -> pl.DataFrame:
    """Incoming posts, each with a source, an id and tidy names."""
    name = pl.element().str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
    named = pl.col("named").list.eval(name).list.filter(pl.element() != "")
    posts = posts.with_columns(pl.col("source").fill_null(PLAIN_SOURCE), named)
    if (posts["named"].list.len() > 1).any():
        posts = posts.with_columns(pl.col("named").list.unique().list.sort())
    # A title counts the same whether it was put before the text or kept apart.
    words = pl.concat_str("context", "text", separator="\n", ignore_nulls=True)
    return with_ids(posts, words, pl.col("author"), pl.col("created_at").dt.epoch("us"))


def merge_posts(
    posts: pl.DataFrame,
    stored: pl.DataFrame,
    batch: Batch,
    replace: bool,
    renamed: pl.DataFrame,
) -> Merged:
    """Fold the identified ``posts`` of ``batch`` into each other and into ``stored``.

    The identities in ``renamed`` lose the artists that they were stored with.
    """
    kept = stored.update(renamed.with_columns(named=pl.lit([], NAMES)), on=IDENTITY)
    rows = pl.concat(
        [kept.select(*POST, line=pl.lit(None, pl.Int64)), posts.select(*POST, "line")]
    ).with_row_index("arrival")
    rows = rows.with_columns(is_stored=pl.col("arrival") < stored.height)
    is_shared = rows.select(pl.len().over(IDENTITY) > 1).to_series()
    alone, rows = rows.filter(~is_shared).select(*POST), rows.filter(is_shared)

    # The first row of each identity decides its text; the others fill gaps and add artists.
    arrival = pl.col("arrival").cast(pl.Int64)
    precedence = [-arrival if replace else arrival]
    if not replace:
        precedence.insert(0, -pl.col("edited_at").dt.epoch("us").fill_null(0))
    if batch.platform and not replace:
        is_cut_short = pl.col("text").str.contains(r"(…|\.\.\.)( \S+)?$")
        latest_of_text = -arrival.max().over(*IDENTITY, "text")
        precedence[1:1] = [is_cut_short.cast(pl.Int64), latest_of_text]
    rows = rows.sort(precedence)

    differs = pl.col("text") != pl.col("text").first().over(IDENTITY)
    is_edit = pl.lit(batch.platform) | pl.col("edited_at").is_not_null().any().over(IDENTITY)
    displaced = rows.filter(differs & ~is_edit)
    clashes = [] if replace else displaced.sort("arrival").select("line", "id").rows()
    remedy = (
        "Use --source NAME if this file numbers its posts on its own, or --replace to overwrite."
    )
    if len(clashes) - stored.height > posts.height / 2:  # either would keep few of the rows
        remedy = (
            "Most ids are. Name the right column with --column id=HEADER (--column id= for none)."
        )
    rows = rows.filter(~differs | is_edit)

    merged = rows.group_by(IDENTITY, maintain_order=True).agg(
        pl.col("named").explode().drop_nulls().unique().sort(),
        pl.col(_DETAILS).drop_nulls().first(),
        pl.col("extra").drop_nulls().unique(maintain_order=True),
        stored_extra=pl.col("extra").filter("is_stored").first(),
    )
    merged = merged.with_columns(_merged_extra(merged)).select(*POST)
    new = merged.join(stored, on=IDENTITY, how="anti")
    known = merged.join(stored, on=IDENTITY, how="semi")
    changed = known.filter(unlike(known, stored.select(*POST), IDENTITY))
    news = rows.join(pl.concat([new, changed]), on=IDENTITY, how="semi")
    useful = news.unique([*IDENTITY, "named", "text"], keep="first")["is_stored"].not_().sum()
    return Merged(
        new=pl.concat([alone, new]),
        changed=changed,
        old=stored.join(changed, on=IDENTITY, how="semi"),
        repeated=posts.height - alone.height - max(int(useful), changed.height) - len(clashes),
        clashes=[
            f"{batch.origin}, line {line}: the id {id!r} is known with another text. {remedy}"
            for line, id in clashes
        ],
    )


def _merged_extra(posts: pl.DataFrame) -> pl.Series:
    """Give each post all its own columns, from the first ``extra`` in its list that has each."""

    def merge(extras: list[str], stored: str | None) -> str:
        columns: dict[str, object] = {}
        for extra in reversed(extras):
            columns |= json.loads(extra)
        if stored is not None and json.loads(stored) == columns:
            return stored
        return json.dumps(columns, ensure_ascii=False, separators=(",", ":"))

    several = (posts["extra"].list.len() > 1).arg_true()
    merged = [merge(*each) for each in posts[several].select("extra", "stored_extra").iter_rows()]
    return posts["extra"].list.first().scatter(several, pl.Series(merged, dtype=pl.String))


def unlike(rows: pl.DataFrame, stored: pl.DataFrame, identity: list[str]) -> pl.Series:
    """Whether each row differs from the stored one with its identity."""
    pairs = rows.join(stored, on=identity, how="left", nulls_equal=True, maintain_order="left")
    others = [name for name in rows.columns if name not in identity]
    differs = (pl.col(name).ne_missing(pl.col(f"{name}_right")) for name in others)
    return pairs.select(pl.any_horizontal(differs)).to_series()
