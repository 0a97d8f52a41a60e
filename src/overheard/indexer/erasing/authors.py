"""Whose words a post holds: its author under each of their names, and whoever it repeats.

A name becomes two keys for the blocklist: one for its own source, and one for any source. All the
keys of one person share a ``request``, by which ``unblock`` lifts them together.
"""

import secrets
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from overheard.errors import InputError
from overheard.indexer.erasing import phones
from overheard.records import IDENTITY, NAMES, POST
from overheard.storage.blocklist import Blocklist, joined
from overheard.storage.fields import column_terms
from overheard.storage.interface import EVERY_POST, PostFilter, Store

#: A retweet that someone typed, and whose it is.
TYPED_REPOST = r"(?i)\b[rm]t:? ?@(\w+(?:[.@-]\w+)*)"

_READ = [*IDENTITY, "text", "author", "repost_of", "extra"]
_LONGEST_INDEXED = 200
_KEYS = pl.Schema({"kind": pl.String(), "key": pl.String()})

#: Where the names on one post are known to be one account's, and nobody else's.
_PLATFORMS = ["x", "bluesky", "mastodon"]

# The headers, without case or separators, of other columns that say who wrote a post or what it
# reposts. Each must match whole: ``to_phone`` and ``headphones`` say nothing of the writer.
_WHO = "(author|user|sender|from|account|listener|caller)"
_NAME_COLUMN = (
    f"^({_WHO}(id|name)?|{_WHO}?(username|screenname|handle|did|email(address)?)|originalauthor)$"
    "|^re(tweet|post)(ed)?(user|author)?(user|username|screenname|handle|userid|did)$"
)
_PHONE_COLUMN = (
    f"^({_WHO}|contact)?((tele|mobile|cell)?phone|tel|mobile|cell|msisdn|whatsapp)(number|num|no)?$"
    f"|^({_WHO}|contact)number$|^callerid$"
)
#: These may as well hold a ticket's number or the station's own. They count only for what is spelt
#: as a phone number or an email address, and only if the author is not given as one.
_VAGUE_COLUMN = "^(number|contact|sms)$"
_ADDRESS = rf"{phones.SPELT_NUMBER}|^\S+@\S+\.\w+$"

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


def as_request(keys: pl.DataFrame) -> pl.DataFrame:
    """Mark keys as one person's."""
    return keys.with_columns(request=pl.lit(secrets.randbits(63), pl.Int64))


def person(store: Store, author: str, source: str | None = None) -> pl.DataFrame:
    """The ``sought_keys``, as a request, of the one person whom a user means by ``author``.

    Digits that are an account's id are not also a phone number. A number that several countries
    have is refused.
    """
    keys = as_request(sought_keys(author, source))
    if "phone" not in keys["kind"]:
        return keys
    # Once the account's posts are gone, only its block shows that the digits were an id.
    blocked = Blocklist(store.table("forgotten")).find(keys.drop("request"))
    is_id, numbers = set(blocked["kind"]) == {"author"}, set[str]()
    for posts in _candidates(store, keys, in_source(source)):
        held = _held_names(posts, with_phones=True)
        found = held.filter(pl.col("name").is_in(_names_in(keys).implode()))
        is_id |= (found["role"] == "id").any()
        same = held.join(found.filter(kind="phone"), on="spelling", how="semi")
        numbers.update(same.filter(pl.col("name").str.starts_with("+"), kind="phone")["name"])
    if is_id and author.strip().isdecimal():
        return keys.filter(kind="author")
    if len(numbers) > 1:
        raise InputError(
            f"{author} is a number in several countries: {', '.join(sorted(numbers))}. Give one."
        )
    return keys


def in_source(source: str | None) -> PostFilter:
    """The posts of one source, or of all."""
    return PostFilter(values={} if source is None else {"source": [source]})


def in_any_source(keys: pl.DataFrame) -> pl.DataFrame:
    """The same names' keys, for no source in particular."""
    return keys.with_columns(_names_in(keys)).with_columns(joined(pl.lit(""), "key"))


def held_keys(posts: pl.DataFrame, with_phones: bool) -> pl.DataFrame:
    """The keys in ``posts``: ``row``, ``kind``, ``key``, and ``account`` for a platform's author.

    ``account`` is that name's key for its own source.
    """
    names = _held_names(posts, with_phones)
    is_account = pl.col("is_own") & pl.col("source").is_in(_PLATFORMS)
    account = pl.when(is_account).then(joined("source", "name")).alias("account")
    scopes = (pl.lit(""), pl.col("source"))
    return pl.concat(names.select("row", "kind", joined(each, "name"), account) for each in scopes)


def author_keys(posts: pl.DataFrame) -> pl.DataFrame:
    """The ``kind`` and ``key`` of the authors of those posts that repeat nobody else."""
    own = posts.filter(pl.col("repost_of").is_null(), ~pl.col("text").str.contains(TYPED_REPOST))
    keys = own.with_columns(joined("source", handle(pl.col("author"))), kind=pl.lit("author"))
    return keys.select("kind", "key").drop_nulls().unique()


def people(posts: pl.DataFrame) -> pl.Series:
    """For each post, the names and numbers in its ``held_keys``, for an engine to index."""
    names = pl.col("name").str.head(_LONGEST_INDEXED).unique()
    held = _held_names(posts, with_phones=True).group_by("row").agg(names)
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
        for posts in _candidates(store, keys, where):
            held = held_keys(posts, has_phone)
            found = held.join(keys, on=["kind", "key"])
            identities.append(posts.select(IDENTITY)[found["row"]].with_columns(found["request"]))
            names.append(other_names(held, found))
        return pl.concat(identities).unique(IDENTITY), pl.concat(names).unique()

    identities, keys = scan(sought)
    return (identities if keys.height == sought.n_unique() else scan(keys)[0]), keys


def _candidates(store: Store, keys: pl.DataFrame, where: PostFilter) -> Iterator[pl.DataFrame]:
    """At least the posts that hold any of the keys, and at least one batch."""
    names = _names_in(keys).str.head(_LONGEST_INDEXED).unique().to_list()
    yield POST.to_frame()
    yield from store.posts(replace(where, people=names), _READ)


def _names_in(keys: pl.DataFrame) -> pl.Series:
    return keys["key"].str.replace("^[^\x1f]*\x1f", "")


def _held_names(posts: pl.DataFrame, with_phones: bool) -> pl.DataFrame:
    """The ``_spellings``, each as a ``name`` of the ``kind`` author, or as several of a phone."""
    if "columns" not in posts.columns:
        posts = posts.with_columns(column_terms(posts["extra"]))
    rows = posts.select(*_READ, "columns").with_row_index("row")
    held = pl.concat(_spellings(rows)).drop_nulls("spelling")
    distinct = held.select(pl.col("spelling").unique()).with_columns(name=handle(pl.first()))
    held = held.join(distinct, on="spelling")
    # Bluesky shows "handle.invalid" for every account that has lost its own.
    names = held.filter(pl.col("role") != "phone", pl.col("name") != "handle.invalid")
    names = names.with_columns(kind=pl.lit("author"))
    if not with_phones:
        return names
    dialled = held.filter(pl.col("role") != "id", pl.col("name").str.contains(r"(\d\D*){7}"))
    numbers = dialled["name"].unique()
    keys = pl.Series("keys", list(map(phones.held_keys, numbers)), NAMES)
    dialled = dialled.join(pl.DataFrame([numbers, keys]), on="name")
    dialled = dialled.with_columns(name="keys", is_own=False, kind=pl.lit("phone"))
    return pl.concat([names, dialled.drop("keys").explode("name").drop_nulls("name")])


def _spellings(posts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """``row``, ``source``, ``spelling``, whether it ``is_own`` (the author's), and its ``role``.

    An ``id`` is never a phone number, a ``phone`` is nothing else, and a ``name`` may be either.
    """

    def spelt(
        rows: pl.DataFrame, spelling: pl.Expr, is_own: pl.Expr | bool, role: pl.Expr
    ) -> pl.DataFrame:
        rows = rows.with_columns(spelling=spelling, is_own=is_own, role=role)
        return rows.select("row", "source", "spelling", "is_own", "role")

    def account(uri: pl.Expr) -> pl.Expr:
        return pl.coalesce(uri.str.extract("^at://([^/]+)"), uri.str.extract(_PROFILE, 0))

    id, name, phone = map(pl.lit, ("id", "name", "phone"))
    by_source = pl.when(pl.col("source").is_in(_PLATFORMS)).then(id).otherwise(name)
    yield spelt(posts, pl.col("author"), True, by_source)
    # A Bluesky repost that has no URI of its own goes by the original's and its author's DID.
    reposter = pl.col("id").str.extract("#reposted-by-(.+)")
    yield spelt(posts, pl.coalesce(reposter, account(pl.col("id"))), True, id)
    yield spelt(posts, account(pl.col("repost_of")), False, id)
    typed = posts.filter(pl.col("text").str.contains(TYPED_REPOST))
    typed = typed.with_columns(pl.col("text").str.extract_all(TYPED_REPOST)).explode("text")
    yield spelt(typed, pl.col("text").str.extract(TYPED_REPOST), False, by_source)

    cells = posts.select("row", "source", "author", "columns").explode("columns")
    cell = pl.col("columns").str.splitn("\x1f", 2).struct
    cells = cells.with_columns(
        header=cell[0].str.to_lowercase().str.replace_all(r"[\W_]", ""), value=cell[1]
    )
    header, value = pl.col("header").str, pl.col("value")
    by_header = pl.when(header.ends_with("id")).then(id).otherwise(by_source)
    is_own = cell[0] == "author_id"
    yield spelt(cells.filter(header.contains(_NAME_COLUMN)), value, is_own, by_header)
    yield spelt(cells.filter(header.contains(_PHONE_COLUMN)), value, False, phone)
    vague = cells.filter(header.contains(_VAGUE_COLUMN)).filter(
        value.str.contains(_ADDRESS), ~pl.col("author").fill_null("").str.contains(_ADDRESS)
    )
    yield spelt(vague, value, False, name)
