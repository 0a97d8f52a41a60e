"""The data model. Records travel as Polars frames with these schemas; times are always UTC."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

TIME = pl.Datetime("us", "UTC")
NAMES = pl.List(pl.String)

#: The source that all plain files share. A post's identity is its source and id.
PLAIN_SOURCE = "file"

IDENTITY = ["source", "id"]

#: The order in which posts are listed.
ORDER = ["created_at", *IDENTITY]

#: The term set that holds every word.
ALL_TERMS = "all_terms"

POST = pl.Schema(
    {
        "source": pl.String(),
        "id": pl.String(),
        "text": pl.String(),
        "named": NAMES,  # the artists that the input gave, as written; empty if it gave none
        "created_at": TIME,
        "author": pl.String(),
        "station": pl.String(),
        "lang": pl.String(),
        "place": pl.String(),
        "repost_of": pl.String(),  # the id of the original, or "" if the platform does not say
        "edited_at": TIME,  # of two texts with one id, the one edited later wins
        "extra": pl.String(),  # any other columns, as a JSON object
        "context": pl.String(),  # the title of the thread or video that it was written under
        "parent": pl.String(),  # the id of the post that began its thread, in the same source
    }
)

#: Each annotator, by its file in ``indexer/annotations``, and the columns that it fills. They are
#: stored beside each post, and can be made again from the records. Posts can be filtered and
#: counted by the values in a list. A string is only kept, and mostly holds JSON.
ANNOTATORS: dict[str, dict[str, pl.DataType]] = {
    "reading": {"reading": pl.String(), "language": NAMES},
    "artists": {
        "parent_title": pl.String(),
        "context_words": NAMES,  # to find the posts whose ``CONTEXT`` may hold a name
        "attributions": pl.String(),
        "artists": NAMES,
    },
    "mentions": {"mentions": pl.String(), "context_mentions": pl.String()},
    "links": {"links": pl.String(), "plays": NAMES},
    "works": {"works": NAMES, "titles": pl.String()},
    "opinions": {"opinions": pl.String(), "opinion": NAMES, "stances": NAMES},
}

ANNOTATIONS = pl.Schema(item for columns in ANNOTATORS.values() for item in columns.items())

#: The title that a stored post was written under: as given, or else that of its parent.
CONTEXT = pl.coalesce("context", "parent_title")

#: An item of ``attributions``: where a post names an artist, and how likely it is to.
ATTRIBUTION = pl.Struct(
    {"start": pl.Int64(), "end": pl.Int64(), "artist": pl.String(), "score": pl.Float64()}
)

#: An item of ``mentions``. A Work has the ``artist`` that it is grouped under.
MENTION = pl.Struct(
    {
        "start": pl.Int64(),
        "end": pl.Int64(),
        "text": pl.String(),
        "label": pl.String(),
        "score": pl.Float64(),
        "name": pl.String(),
        "name_score": pl.Float64(),
        "artist": pl.String(),
    }
)

#: Sums over posts. A row with an empty ``name`` counts a phrase, and any other one spelling of it.
NAME_COUNT = pl.Schema(
    {
        **dict.fromkeys(["phrase", "name", "key"], pl.String()),
        # Of one word: its uses, and how many are capitalised within a sentence, in lower case
        # where the writer uses capitals, in a hashtag or handle, and everyday in their language.
        **dict.fromkeys(["uses", "capitals", "lower", "tags", "everyday"], pl.Int64()),
        # Sums over those uses, in thousandths: of its frequency, and of the post's ``music``.
        **dict.fromkeys(["zipf", "music"], pl.Int64()),
        # The reader's scores, in thousandths: as a title, as a name, and that times ``music``.
        **dict.fromkeys(["titled", "named", "named_music"], pl.Int64()),
        # The posts that have it in their context, and in their artist column.
        **dict.fromkeys(["in_context", "in_column"], pl.Int64()),
    }
)

#: What a whole collection shows of a phrase: see ``ner/finding/evidence.py``.
EVIDENCE = [
    *("prior", "artist_named", "artist_music", "is_variant", "named", "titled", "uses"),
    *("named_share", "capitals", "lower", "tags", "word_music", "usual_zipf", "excess"),
]

#: A way to write a name, and whose it is.
PHRASE = pl.Schema(
    {
        "key": pl.String(),
        "name": pl.String(),
        "phrase": pl.String(),  # its terms; null if no post could hold them
        "artist": pl.String(),  # null if it is nobody's, or not one who is sought
        "origin": pl.String(),  # the artist's: listed, column or found
        "source": pl.UInt8(),  # where the artist is known from
        "link": pl.String(),  # how it stands for the artist, if it is not their own name
        "is_given": pl.Boolean(),
        "is_rejected": pl.Boolean(),
        **dict.fromkeys(EVIDENCE, pl.Float32()),
    }
)

#: A post in a collection. ``origin`` marks the file that first brought it, and ``changed`` is its
#: place in the stale queue: see ``indexer/stale.py``.
STORED_POST = pl.Schema({**POST, "origin": pl.String(), "changed": pl.Int64(), **ANNOTATIONS})

#: A post as a reader yields it. A null id stands for a hash of the content, and ``artists`` are
#: those that it had in the collection that exported it. A deletion has a source and an id; with a
#: ``place`` it deletes only that, and with an ``author`` for an id, all of an account's posts.
INCOMING_POST = pl.Schema({**POST, "artists": NAMES, "deleted": pl.Boolean(), "line": pl.Int64()})

PLAY = pl.Schema(
    {
        "id": pl.String(),
        "station": pl.String(),
        "start": TIME,
        "duration": pl.Float64(),  # seconds; null if the log does not say
        "title": pl.String(),
        "composer": pl.String(),  # credits are kept as the log spells them
        "performers": NAMES,
        "artist": pl.String(),
        "zone": pl.String(),  # the log's clock: "Europe/London" or "+01:00"
        "extra": pl.String(),
    }
)

INCOMING_PLAY = pl.Schema({**PLAY, "line": pl.Int64()})

ARTIST = pl.Schema(
    {"artist": pl.String(), "genre": pl.String(), "aliases": NAMES, "mbid": pl.String()}
)

#: Known tags, strongest first within an artist. A null artist marks last.fm's overall top list.
TAG = pl.Schema({"artist": pl.String(), "tag": pl.String(), "count": pl.Float64()})

#: A contributor (null ``work``) or one of their works, with other names for whichever it is.
CATALOGUE = pl.Schema({"contributor": pl.String(), "work": pl.String(), "aliases": NAMES})

#: A user's word against a model's, about an artist (``subject``) or about one post.
CORRECTION = pl.Schema(
    {
        "number": pl.Int64(),
        "kind": pl.String(),
        "source": pl.String(),
        "post_id": pl.String(),
        "subject": pl.String(),
        "value": pl.String(),
    }
)

#: An answer to one question about a post. ``number`` is shared by answers that were given together,
#: ``model`` is null for a person, and ``sample`` says how the question was drawn.
REVIEW = pl.Schema(
    {
        "number": pl.Int64(),
        **dict.fromkeys(
            ["what", "source", "post_id", "subject", "guess", "answer", "model", "sample"],
            pl.String(),
        ),
    }
)

Label = Literal["Contributor", "Work"]

#: What a post can think of an artist or a play, in the order of a model's columns.
OPINIONS = ("negative", "neutral", "positive")


@dataclass(frozen=True, slots=True)
class Mention:
    """An entity in a post. ``start`` and ``end`` count code points of the original text."""

    start: int
    end: int
    text: str
    label: Label
    score: float = 1.0
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Batch:
    """A bounded run of posts or plays from one file or service, and what was passed over."""

    rows: pl.DataFrame
    origin: str
    format: str
    left_out: Counter[str] = field(default_factory=Counter)  # rows dropped on purpose, by reason
    bad_rows: tuple[str, ...] = ()  # one message for each row that ``skip_bad`` let pass
    platform: bool = False  # whether a platform made the ids, so that a new text is an edit
    columns: dict[str, str] = field(default_factory=dict)  # the headers of the fields in a table
    notes: tuple[str, ...] = ()  # on what the file may hold, but was not read
    former: pl.DataFrame | None = None  # other ways in which each row may have been read
    withdrawn: pl.DataFrame | None = None  # posts that the file shows to be private or removed


def conform(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Give ``rows`` exactly the schema's columns; a missing value is null, empty or false."""

    def column(name: str, dtype: pl.DataType) -> pl.Expr:
        values = (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype)
        if dtype == NAMES:
            values = values.fill_null(pl.lit([], NAMES))
        elif dtype == pl.Boolean:
            values = values.fill_null(False)
        return values.alias(name)

    if rows.is_empty():
        return schema.to_frame()
    return rows.with_columns(column(*item) for item in schema.items()).select(schema.names())


def json_rows(lists: pl.Series, item: pl.Struct) -> pl.DataFrame:
    """The items of an annotation's JSON lists, each with its row there as ``post``."""
    rows = lists.str.json_decode(pl.List(item)).to_frame("item")
    rows = rows.with_columns(post=pl.int_range(pl.len())).filter(pl.col("item").list.len() > 0)
    return rows.explode("item").unnest("item")


def json_lists(rows: pl.DataFrame, item: pl.Struct, posts: int) -> pl.Series:
    """The reverse of ``json_rows``, with null for a post that has no item."""
    encoded = rows.select("post", item=pl.struct(*item.to_schema()).struct.json_encode())
    lists = (
        encoded.group_by("post")
        .agg(pl.format("[{}]", pl.col("item").str.join(",")).alias("item"))
        .sort("post")
    )
    return pl.repeat(None, posts, dtype=pl.String, eager=True).scatter(lists["post"], lists["item"])


def value_lists(rows: pl.DataFrame, column: str, posts: int) -> pl.Series:
    """For each of so many posts, the distinct values in its rows, sorted."""
    lists = rows.select("post", column).unique().sort(column).group_by("post").agg(column)
    every = pl.int_range(posts, eager=True).to_frame("post")
    return every.join(lists, "post", "left", maintain_order="left")[column].fill_null(
        pl.lit([], NAMES)
    )
