"""From a tagger's mentions to rows with a formal name, and a score for that name."""

from itertools import groupby
from operator import itemgetter

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.wording import ordinary_words
from overheard.ner.attachment import maker
from overheard.ner.finding.alone import name_scores
from overheard.ner.linking import Linker
from overheard.ner.reader import likeliest, with_texts
from overheard.ner.taggers.crf import THRESHOLD, without_overlaps
from overheard.records import Mention
from overheard.text.folding import fold
from overheard.text.names import name_key
from overheard.text.roster import Roster

#: A name from a catalogue is given where the mention is likelier than not to be a musician.
_LEAST_SCORE = 0.5
_QUOTED = r"""(?s)^['‘"“].+['’"”]$"""
#: A work's ``maker`` is the catalogue's, and ``credited`` is the row of the name beside it.
_LINKED = {"name": pl.String, "maker": pl.String, "is_maker": pl.Boolean, "credited": pl.Int64}


def default_mentions(texts: pl.Series, spans: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """The default tagger's likeliest ``spans``, and fainter ones that the catalogue knows.

    ``name_mentions`` keeps one that ``is_faint`` only if the name decision bears it out.
    """
    faint = _faint(texts, spans)
    wordings = faint["text"].unique()
    found = catalogue.names.find(wordings.to_list(), misspelt=False)
    known = wordings.filter(pl.Series([len(who) == 1 for who in found], dtype=pl.Boolean))
    faint = faint.filter(pl.col("text").is_in(known.implode())).drop("text")
    rows = pl.concat([likeliest(spans), faint])
    rows = rows[
        without_overlaps(*(rows[name].to_numpy() for name in ("post", "start", "end", "score")))
    ]
    label = pl.when("is_work").then(pl.lit("Work")).otherwise(pl.lit("Contributor"))
    return (
        with_texts(rows, texts)
        .with_columns(
            label=label,
            is_faint=pl.col("score") <= THRESHOLD,
            name=pl.lit(None, pl.String),
            name_score=pl.lit(None, pl.Float64),
        )
        .drop("is_work")
    )


def within_quotes(texts: pl.Series, spans: pl.DataFrame) -> pl.DataFrame:
    """A span that runs on past a quoted title, as in "'Ditto' MV", gives that title its score."""
    start, end, title = pl.col("start"), pl.col("end"), ["post", "start", "is_work"]
    wider = spans.filter("is_work", start > 0).with_columns(start - 1, end + 1)
    quoted = with_texts(wider, texts).filter(
        pl.col("text").str.contains(_QUOTED), pl.col("text").str.len_chars() == end - start
    )
    ends = quoted.with_columns(start + 1).group_by(title).agg(closed=end.max() - 1)
    rows = spans.join(ends, on=title, how="left", maintain_order="left")
    rows = rows.with_columns(end=pl.min_horizontal(end, "closed"))
    places = ["post", "start", "end", "is_work"]
    return rows.group_by(places, maintain_order=True).agg(pl.col("score").sum().round(3).clip(0, 1))


def name_mentions(
    texts: pl.Series,
    mentions: pl.DataFrame,
    topic: pl.Series,
    catalogue: Catalogue,
    roster: Roster | None = None,
    artists: pl.Series | None = None,
) -> pl.DataFrame:
    """Fill in ``name`` and ``name_score``, and give each Work its ``artist`` if it has one.

    ``mentions`` are in order, with ``post`` (a row of ``texts``), the fields of a ``Mention`` and
    ``name_score``. One that has a name keeps it. ``roster`` has a collection's own spellings,
    and ``artists`` those whom each of its posts is about.
    """
    if mentions.is_empty():  # as for most single posts
        return mentions.with_columns(artist=pl.lit(None, pl.String))
    names, makers, is_maker, credited = _linked(texts, mentions, catalogue, artists)
    is_work = mentions["label"] == "Work"
    is_open = ~is_work & mentions["name"].is_null()
    if roster is not None:
        spelt = names.fill_null(mentions["text"])
        own = roster.resolve(spelt).fill_null(names)
        if len(roster.rejected):
            own = own.set(name_key(spelt).is_in(roster.rejected.implode()), None)
        names = own.zip_with(is_open, names)
        makers = roster.resolve(makers.fill_null("")).fill_null(makers)
    rows = mentions.with_columns(names)
    asked = (is_open & names.is_not_null()).arg_true()
    spans = rows.select(
        pl.col("post", "start", "end").cast(pl.Int64), is_work=is_work, score="score"
    )
    scores = name_scores(texts, rows[asked], (topic, spans))
    score = rows["name_score"].clone().scatter(asked, scores).zip_with(~is_work, rows["score"])
    # "Bird" and "Reed" may be anyone, unless a work in the post says whose they are.
    is_word = pl.Series([text in ordinary_words() for text in fold(rows["text"])], dtype=pl.Boolean)
    if len(words := is_word.arg_true()):
        is_word.scatter(words, name_key(rows["text"][words]) != name_key(names[words]))
    has_work = rows["post"].is_in(rows["post"].filter(is_work & names.is_not_null()).implode())
    is_sure = (score >= _LEAST_SCORE) & ~(is_open & is_word & ~has_work)
    # "Mozart Requiem" leaves no doubt that Mozart is the composer.
    is_named = names.is_not_null() & (is_work | is_sure | is_maker)
    rows = rows.with_columns(
        pl.when(is_named).then("name"), name_score=pl.when(is_named).then(score)
    )
    rows = rows.with_columns(artist=makers.fill_null(rows["name"].gather(credited)))
    return (
        rows.remove(pl.col("is_faint") & pl.col("name").is_null()) if "is_faint" in rows else rows
    )


def _linked(
    texts: pl.Series, mentions: pl.DataFrame, catalogue: Catalogue, artists: pl.Series | None
) -> pl.DataFrame:
    """What the catalogue and the sentence say of each mention."""
    fields = mentions.select("post", "start", "end", "text", "label", "score", "name").rows()
    posts = {
        post: [Mention(*row[1:]) for row in own] for post, own in groupby(fields, itemgetter(0))
    }
    subjects = [[]] * len(posts) if artists is None else artists.gather(list(posts)).to_list()
    said = mentions.select("text", "label", "name").unique().rows()
    unsaid = {(artist, "Contributor", None) for own in subjects for artist in own}
    linker = Linker([*said, *unsaid], catalogue)
    rows: list[tuple[str | None, str | None, bool, int | None]] = []
    for text, own, about in zip(texts.gather(list(posts)), posts.values(), subjects, strict=True):
        (named, makers), first = linker.link(text, own, about), len(rows)
        for at, mention in enumerate(named):
            beside = maker(text, named, at) if mention.label == "Work" else None
            credited = None if beside is None else first + beside
            rows.append((mention.name, makers.get(at), mention.name in makers.values(), credited))
    return pl.DataFrame(rows, _LINKED, orient="row")


def _faint(texts: pl.Series, spans: pl.DataFrame) -> pl.DataFrame:
    return with_texts(spans.filter(~pl.col("is_work"), pl.col("score") <= THRESHOLD), texts)
