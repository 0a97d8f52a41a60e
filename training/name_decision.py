"""Fit the name decision on simulated collections of every size, with and without a list."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from random import Random

import numpy as np
import orjson
import polars as pl
import torch
from torch import nn

from overheard.catalogue.catalogue import Catalogue
from overheard.ner.finding import decision
from overheard.ner.finding.finder import Names, described
from overheard.ner.finding.forms import form_of, proposals
from overheard.ner.finding.grouping import JOINT_CREDIT, listing_weight, with_artists
from overheard.ner.finding.spans import read_spans, tag_spans
from overheard.ner.finding.uses import CONTEXT, find_uses, sum_uses
from overheard.ner.taggers import load_tagger
from overheard.ner.taggers.arrays import Arrays
from overheard.progress import report
from overheard.records import ARTIST, Mention, conform
from overheard.sources.labelled import LabelledPost
from training.corpus import Corpus, part_of
from training.made_up import MadeUp
from training.simulation import Posts, Simulation

_ASKED_OF_TEACHER = 36_000
_ROWS_OF_EACH = 30_000
_A_WORD = 2.5
_CONTEXT_WORDS, _CONTEXT_WIDTH, _HIDDEN = 1500, 6, (64, 32)
_EPOCHS, _BATCH = 6, 1024


def fit_decision(corpus: Corpus, work: Path, random: Random) -> Arrays:
    if not (examples := work / "name-examples.parquet").exists():
        music = [*_taught(corpus, work), *MadeUp(corpus, random).posts(5000)]
        simulation = Simulation(music, [text for text, _ in corpus.off_topic("decision")], random)
        parts = [rows for collection in _collections(simulation) for rows in _examples(*collection)]
        pl.concat(parts).write_parquet(examples)
    return _fitted(pl.read_parquet(examples))


def _taught(corpus: Corpus, work: Path) -> Posts:
    """Real posts about music with the neural tagger's labels, which take minutes to make."""
    if not (labels := work / "teacher-labels").exists():
        texts = [text for text, channel in corpus.unlabelled.items() if part_of(channel) != "test"]
        texts = Random(0).sample(texts, _ASKED_OF_TEACHER)
        found = zip(texts, load_tagger("neural").tag(texts), strict=True)
        rows = ({"text": text, "entities": list(map(asdict, each))} for text, each in found)
        work.mkdir(parents=True, exist_ok=True)
        labels.write_bytes(b"\n".join(map(orjson.dumps, rows)))
    return [
        LabelledPost(row["text"], tuple(Mention(**span) for span in row["entities"]))
        for row in map(orjson.loads, labels.read_bytes().splitlines())
    ]


def _collections(simulation: Simulation) -> Iterator[tuple[pl.DataFrame, pl.DataFrame, list[str]]]:
    """Tagged posts, their true spans, and a list of artists, which may be empty."""
    for renamed, casual in ((False, False), (True, False), (False, True), (True, True)):
        labelled = simulation.posts(renamed, casual)
        is_on_music = [number < len(simulation.music) for number in range(len(labelled))]
        posts, truth = _tagged(labelled, is_on_music)
        if renamed or not casual:
            yield posts, truth, []
        yield posts, truth, simulation.listed(labelled)
    # On other kinds of text the tagger misses far more, and a listed name must still be found.
    spans = pl.Series("spans", [_spoilt(each, simulation.random) for each in posts["spans"]])
    yield posts.with_columns(spans, is_spoilt=True), truth, simulation.listed(labelled)
    foreign, words = simulation.in_other_languages(labelled[::4])
    yield *_tagged(foreign, is_on_music[::4]), simulation.listed(foreign) + words


def _spoilt(spans: str, random: Random) -> str:
    """The stored spans as they are, or none of them, or with the two labels exchanged."""
    numbers, draw = orjson.loads(spans), random.random()
    if draw < 0.25:
        numbers[3::4] = [1 - label for label in numbers[3::4]]
    return str(numbers[:1] if draw > 0.65 else numbers)


def _tagged(labelled: Posts, is_on_music: list[bool]) -> tuple[pl.DataFrame, pl.DataFrame]:
    posts = pl.DataFrame({"text": [post.text for post in labelled], "is_on_music": is_on_music})
    return posts.with_columns(tag_spans(posts["text"], "Tagging")), _truth(labelled)


def _examples(
    posts: pl.DataFrame, truth: pl.DataFrame, listed: list[str]
) -> Iterator[pl.DataFrame]:
    artists = conform(pl.DataFrame({"artist": listed}, {"artist": pl.String}), ARTIST)
    # The built-in catalogue has none of the new names, so it is given the most discussed.
    famous = (
        truth.filter(pl.col("text").is_in(listed), pl.len().over("form") > 15)["text"]
        .unique()
        .sort()
    )
    catalogued = famous.filter(famous.hash() % 2 == 0).to_frame("contributor")
    proposed = proposals(posts).with_columns(posts=pl.lit(0, pl.Int64))
    names = Names(artists, pl.Series(dtype=pl.String), proposed, Catalogue(catalogued).names)
    uses = find_uses(posts["text"], read_spans(posts["spans"]), names.forms["form"])
    groups = with_artists(names.linked(sum_uses(uses), listing_weight(artists.height)))
    forms = described(names.forms, groups.with_columns(shown="artist"))
    music = int(posts["is_on_music"].sum())
    for groups in _groupings(truth, uses, posts.height, music):
        rows = _labelled(
            decision.features_apart(uses, forms, posts["text"], groups), truth, music, groups
        )
        is_a_word = pl.col("ordinary") >= _A_WORD
        if "is_spoilt" in posts:  # only the tagger can tell a word from a name, so it keeps its say
            rows = rows.filter(~is_a_word)
        # Names that are also words are the hard cases, and few, so more of them are kept.
        is_hard = is_a_word & (pl.col("artist_named") >= 1)
        for part in (rows.filter(is_hard), rows.filter(~is_hard)):
            yield part.sample(min(_ROWS_OF_EACH, part.height), seed=0)


def _groupings(
    truth: pl.DataFrame, uses: pl.DataFrame, posts: int, music: int
) -> Iterator[np.ndarray]:
    """Ways to deal the posts out into collections."""
    numbers, rng = np.arange(posts), np.random.default_rng(0)
    yield np.zeros(posts, np.int64)
    yield (numbers >= music).astype(np.int64)  # music alone, and the rest alone
    yield rng.integers(0, 12, posts)
    yield numbers
    # Small ones, about a few artists, with some of the posts that use their names as words.
    subjects = truth.unique("post", keep="first").sort(pl.col("form").hash(), "post")
    subjects = subjects.select("post", "form", group=pl.int_range(pl.len()) // 25)
    namesakes = uses.select("post", "form").join(truth, on="post", how="anti")
    namesakes = namesakes.filter(pl.int_range(pl.len()).shuffle(0).over("form") < 8)
    namesakes = namesakes.join(subjects.drop("post").unique("form", keep="first"), on="form")
    small = rng.integers(0, len(subjects) // 25, posts)
    for rows in (namesakes.sort("post", "form"), subjects):
        small[rows["post"]] = rows["group"]
    yield small


def _truth(posts: Posts) -> pl.DataFrame:
    """Each musician's span and form, and those of the halves of a joint credit (``is_half``)."""
    spans = [
        (number, m.start, m.end, m.text)
        for number, post in enumerate(posts)
        for m in post.mentions
        if m.label == "Contributor"
    ]
    whole = pl.DataFrame(spans, ["post", "true_start", "true_end", "text"], orient="row")
    halves = (
        whole.with_columns(pl.col("text").str.extract(JOINT_CREDIT, half), is_half=True)
        for half in (1, 2)
    )
    rows = pl.concat([whole.with_columns(is_half=False), *halves]).drop_nulls()
    return rows.with_columns(form_of(rows["text"].str.strip_prefix("@")))


def _labelled(
    rows: pl.DataFrame, truth: pl.DataFrame, music: int, groups: np.ndarray
) -> pl.DataFrame:
    overlaps = (pl.col("start") < pl.col("true_end")) & (pl.col("end") > pl.col("true_start"))
    is_meant = ~pl.col("is_half") | (pl.col("in_joint_credit") > 0)
    rows = rows.with_row_index("row").with_columns(group=groups[rows["post"].to_numpy()])
    right = rows.join(truth, on=["post", "form"]).filter(overlaps, is_meant)["row"]
    label, is_on_music = pl.col("label"), pl.col("post") < music
    rows = rows.with_columns(label=pl.col("row").is_in(right.implode()))
    # An off-topic post can name a musician after all, so a plain musician's name there is no use.
    is_musician = pl.col("is_catalogued") | (label.sum().over("form") > 2)
    is_plain = (
        (pl.col("ordinary") < 2)
        & (pl.col("elsewhere") < 3)
        & ~pl.col("is_short")
        & (pl.col("inside") < 0.5)
    )
    rows = rows.filter(~(is_musician & is_plain & ~is_on_music & ~label))
    # A name in no post about music is no artist, unless a list or a catalogue vouches for it.
    is_vouched = pl.col("is_given") | (pl.col("is_catalogued") & (pl.col("form_uses") < 3))
    is_borne_out = (label & is_on_music).any().over("group", pl.coalesce("artist", "form"))
    return rows.with_columns(label & (is_vouched | is_borne_out)).drop("row", "group")


def _fitted(rows: pl.DataFrame) -> Arrays:
    torch.manual_seed(0)
    seen = pl.concat(rows[side].rename("word") for side in CONTEXT).value_counts()
    commonest = seen.sort("count", "word", descending=True)["word"][:_CONTEXT_WORDS]
    vocabulary = np.sort(commonest.to_numpy())
    numbers, places = decision.inputs(rows.drop("label"), vocabulary)
    mean, spread = numbers.mean(0, np.float64), numbers.std(0, np.float64) + 1e-3
    dense = torch.from_numpy((numbers - mean.astype(np.float32)) / spread.astype(np.float32))
    words = torch.from_numpy(places + np.arange(len(CONTEXT)) * (len(vocabulary) + 1))
    labels = torch.from_numpy(rows["label"].to_numpy().astype(np.float32))

    context = nn.Embedding(len(CONTEXT) * (len(vocabulary) + 1), _CONTEXT_WIDTH)
    nn.init.normal_(context.weight, std=0.05)
    width = dense.shape[1] + len(CONTEXT) * _CONTEXT_WIDTH
    first, second, last = (
        nn.Linear(width, _HIDDEN[0]),
        nn.Linear(*_HIDDEN),
        nn.Linear(_HIDDEN[1], 1),
    )
    network = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)
    optimiser = torch.optim.AdamW([*context.parameters(), *network.parameters()], weight_decay=0.1)
    batches = [each for _ in range(_EPOCHS) for each in torch.randperm(len(rows)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=len(batches))
    for done, batch in enumerate(batches):
        report("Fitting", done, len(batches))
        around = nn.functional.dropout(context(words[batch]).flatten(1), 0.2)
        odds = network(torch.hstack([dense[batch], around]))[:, 0]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(odds, labels[batch]).backward()
        optimiser.step()
        schedule.step()

    arrays = {"context": context.weight.reshape(len(CONTEXT), -1, _CONTEXT_WIDTH)}
    for name, layer in (("first", first), ("second", second), ("last", last)):
        arrays |= {name: layer.weight.T.squeeze(), f"{name}_bias": layer.bias}
    weights = {name: values.detach().numpy().copy() for name, values in arrays.items()}
    # The first layer takes over the scaling of its inputs.
    weights["first"][: len(mean)] /= spread[:, None]
    weights["first_bias"] -= mean @ weights["first"][: len(mean)]
    return {**weights, "vocabulary": vocabulary}
