"""Whose words a post holds: its author under each of their names, and whoever it repeats.

A name becomes two keys for the blocklist: one for its own source, and one for any source.
"""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from overheard.errors import InputError
from overheard.indexer.erasing import phones
from overheard.records import IDENTITY, NAMES, POST
from overheard.storage.blocklist import joined
from overheard.storage.fields import column_terms
from overheard.storage.interface import EVERY_POST, PostFilter, Store

#: A retweet that someone typed, and whose it is.
TYPED_REPOST = r"(?i)\b[rm]t:? ?@(\w+(?:[.@-]\w+)*)"

_READ = [*IDENTITY, "text", "author", "repost_of", "extra"]
_LONGEST_INDEXED = 200
_KEYS = pl.Schema({"kind": pl.String(), "key": pl.String()})

#: Where the names on one post are known to be one account's, and nobody else's.
_PLATFORMS = ["x", "bluesky", "mastodon"]

# Other columns that name a post's author or a repost's, without case or separators.
_WHO = "(author|user|sender|from|account|listener)"
_NAME_COLUMN = (
    f"^({_WHO}(id|name)?|{_WHO}?(username|screenname|handle|did|email)|originalauthor)$"
    "|^re(tweet|post)(ed)?(user|author)?(user|username|screenname|handle|userid|did)$"
    "|phone|mobile|msisdn|whatsapp|^(tel|cell|number|contact|caller|sms|fromnumber)$"
)
_PROFILE = r"^https?://([^/]+)/(?:users/|@)([^/@]+).*"
_SITE = (
    r"^(?:https?://(?:www\.)?(?:x\.com|twitter\.com|bsky\.app/profile|reddit\.com/u(?:ser)?)|/?u)/"
)


def handle(name: pl.Expr) -> pl.Expr:
    """What all spellings of a name share: any case, with or without the @, or a profile's URL."""
    name = name.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\p{Cf}", "")
    name = name.str.replace_all(r"\s+", " ").str.strip_chars(" /")
    return name.str.replace(_SITE, "").str.replace(_PROFILE, "$2@$1").str.strip_prefix("@")


def sought_keys(author: str, source: str | None) -> pl.DataFrame:
    """The keys of a name that a user has typed."""
    if not (name := pl.select(handle(pl.lit(author))).item()):
        raise InputError("The author's name is empty. Give a handle, a name or a phone number.")
    keys = [("author", name), *(("phone", key) for key in phones.sought_keys(name))]
    return pl.DataFrame(keys, _KEYS, orient="row").with_columns(joined(pl.lit(source or ""), "key"))


def held_keys(posts: pl.DataFrame, with_phones: bool) -> pl.DataFrame:
    """The keys in ``posts``: ``row``, ``kind``, ``key``, and ``account`` for a platform's author.

    ``account`` is that name's key for its own source.
    """
    names = _held_names(posts, with_phones)
    is_account = pl.col("is_own") & pl.col("source").is_in(_PLATFORMS)
    account = pl.when(is_account).then(joined("source", "name")).alias("account")
    scopes = (pl.lit(""), pl.col("source"))
    return pl.concat(names.select("row", "kind", joined(each, "name"), account) for each in scopes)


def people(posts: pl.DataFrame) -> pl.Series:
    """For each post, the names and numbers in its ``held_keys``, for an engine to index."""
    held = _held_names(posts, with_phones=True).group_by("row").agg(_indexed("name").unique())
    rows = posts.select(row=pl.int_range(pl.len(), dtype=pl.UInt32))
    return rows.join(held, on="row", how="left", maintain_order="left")["name"].rename("people")


def other_names(held: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """The keys, with their ``request``, of all accounts' names on the posts where one was found."""
    own = found.drop_nulls("account").select("row", "request")
    names = held.drop_nulls("account").join(own, on="row")
    return names.select("kind", pl.col("account").alias("key"), "request").unique()


def posts_of(
    store: Store, sought: pl.DataFrame, where: PostFilter = EVERY_POST
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The identities of the posts that hold these people's words, and all of the people's keys.

    Both keep the ``request`` that ``sought`` has. A handle leads to the account's id and back.
    """
    has_phone = "phone" in sought["kind"]

    def scan(keys: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        identities, names = [], [keys]
        unscoped = keys.select(pl.col("key").str.replace("^[^\x1f]*\x1f", "")).select(
            _indexed("key")
        )
        candidates = replace(where, people=unscoped["key"].unique().to_list())
        for posts in _with_empty(store.posts(candidates, _READ)):
            held = held_keys(posts, has_phone)
            found = held.join(keys, on=["kind", "key"])
            identities.append(posts.select(IDENTITY)[found["row"]].with_columns(found["request"]))
            names.append(other_names(held, found))
        return pl.concat(identities).unique(IDENTITY), pl.concat(names).unique()

    identities, keys = scan(sought)
    return (identities if keys.height == sought.n_unique() else scan(keys)[0]), keys


def _indexed(name: str) -> pl.Expr:
    return pl.col(name).str.head(_LONGEST_INDEXED)


def _held_names(posts: pl.DataFrame, with_phones: bool) -> pl.DataFrame:
    """``row``, ``source``, ``kind``, ``name``, and whether it ``is_own``: the author's."""
    if "columns" not in posts.columns:
        posts = posts.with_columns(column_terms(posts["extra"]))
    rows = posts.select(*_READ, "columns").with_row_index("row")
    names = pl.concat(_names(rows, with_phones)).drop_nulls("name")
    distinct = names["name"].unique()
    handles = pl.select(handle(pl.lit(distinct))).to_series()
    names = names.with_columns(
        pl.col("name").replace_strict(distinct, handles, return_dtype=pl.String),
        kind=pl.lit("author"),
    ).filter(pl.col("name") != "handle.invalid")  # Bluesky's, for every account that has lost its
    if not with_phones:
        return names
    numbers = handles.filter(handles.str.contains(r"(\d\D*){7}")).unique()
    keys = pl.Series("keys", list(map(phones.held_keys, numbers)), NAMES)
    dialled = names.join(pl.DataFrame({"name": numbers, "keys": keys}), on="name")
    dialled = dialled.with_columns(name="keys", is_own=False, kind=pl.lit("phone"))
    return pl.concat([names, dialled.drop("keys").explode("name").drop_nulls("name")])


def _with_empty(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    yield POST.to_frame()
    yield from batches


def _names(posts: pl.DataFrame, with_phones: bool) -> Iterator[pl.DataFrame]:
    def named(rows: pl.DataFrame, name: pl.Expr, is_own: pl.Expr | bool) -> pl.DataFrame:
        return rows.with_columns(name=name, is_own=is_own).select("row", "source", "name", "is_own")

    def each_of(column: str, pattern: str) -> pl.DataFrame:
        found = posts.filter(pl.col(column).str.contains(pattern))
        return found.with_columns(pl.col(column).str.extract_all(pattern)).explode(column)

    def account(uri: pl.Expr) -> pl.Expr:
        return pl.coalesce(uri.str.extract("^at://([^/]+)"), uri.str.extract(_PROFILE, 0))

    # A Bluesky repost that has no URI of its own goes by the original's and its author's DID.
    reposter = pl.col("id").str.extract("#reposted-by-(.+)")
    yield named(posts, pl.col("author"), True)
    yield named(posts, pl.coalesce(reposter, account(pl.col("id"))), True)
    yield named(posts, account(pl.col("repost_of")), False)
    yield named(each_of("text", TYPED_REPOST), pl.col("text").str.extract(TYPED_REPOST), False)
    if with_phones:
        yield named(each_of("extra", phones.SPELT_NUMBER), pl.col("extra"), False)

    cells = posts.select("row", "source", "columns").explode("columns")
    cell = pl.col("columns").str.splitn("\x1f", 2).struct
    header = cell[0].str.to_lowercase().str.replace_all(r"[\W_]", "")
    yield named(cells.filter(header.str.contains(_NAME_COLUMN)), cell[1], cell[0] == "author_id")
