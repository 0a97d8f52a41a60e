"""Fit the name decision: python -m training.finding [--data DIR]

It takes a few minutes, and must follow any change to the reader. No test subreddit is read.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import torch
from torch import nn

from overheard.catalogue.catalogue import built_in_catalogue
from overheard.cli.output import progress_bars
from overheard.ner.finding import WEIGHTS, decision
from overheard.ner.finding.counts import count_names
from overheard.ner.finding.table import name_table
from overheard.ner.finding.uses import NEIGHBOURS, Text
from overheard.ner.reader import likeliest, load_reader, unpack
from overheard.ner.taggers.arrays import Arrays
from overheard.ner.taggers.augment import Parts, parts_of
from overheard.progress import report
from overheard.records import ARTIST, CORRECTION, EVIDENCE, NAMES, Mention, conform
from overheard.sources.labelled import LabelledPost, read_labelled
from training.corpus import Corpus, part_of
from training.made_up import MadeUp
from training.reader.chat import Chat
from training.simulation import Collection, Language, Simulation

#: How many collections are made in each language. Some are as a festival's: a few acts, much
#: discussed, and seldom in words on music.
_COLLECTIONS = {"en": 180, "es": 14, "de": 20, "fr": 14, "it": 14, "pt": 10, "sv": 6}
_FESTIVALS = {"en": 16, "es": 9, "de": 9, "fr": 9, "it": 9, "pt": 6, "sv": 4}
_SIZES = [12, 20, 40, 40, 80, 80, 150, 150, 150, 400, 400, 800, 2500]
#: The sizes of some large collections in English, and their posts for each act.
_FORUMS = [(6000, 3), (6000, 10), (6000, 30), (20_000, 5), (20_000, 20)]
_MOST_ROWS = 8000
_NEIGHBOUR_WORDS, _HIDDEN, _EPOCHS, _BATCH = 500, 48, 12, 512

#: What can only speak for a name, or only against. That holds on text unlike the simulated too.
_SIGNS = dict.fromkeys(
    ["prior", "artist_named", "artist_music", "named_share", "word_music", "excess", "music"], 1.0
)
_SIGNS |= dict.fromkeys(["as_name", "capitals", "capitalised", "is_stylised", "is_unusual"], 1.0)
_SIGNS |= dict.fromkeys(["titled", "lower", "usual_zipf", "zipf", "is_everyday", "in_longer"], -1.0)
_SIGNS |= dict.fromkeys(["zipf_before", "zipf_after", "in_title", "as_title"], -1.0)
_CAPITALISED = re.compile(r"(?<=[a-z] )[A-Z][a-z]+ [A-Z][a-z]+(?= [a-z]|$)")


def simulations(corpus: Corpus, random: Random) -> dict[str, Simulation]:
    """Only English has real posts on music. Other languages have made-up ones, and real others."""
    others = [text for text, _ in corpus.off_topic("decision")]
    people = sorted(set(_CAPITALISED.findall("\n".join(others))))
    people += [name.split()[-1] for name in people[::4]]
    tweets = _tweets(corpus)
    music = [*corpus.reddit, *corpus.hard_posts, *corpus.musicreconer(1, "train")]
    music += [*_as_read(corpus, random), *MadeUp(corpus, random).posts(2000)]
    chatter = [parts_of(post) for post in tweets if post.mentions] * 2
    chatter += [_with_place(*text.split("[NAME]", 1)) for text in others if "[NAME]" in text]
    others = [text for text in others if "[NAME]" not in text]
    others += [post.text for post in tweets if not post.mentions]

    writer = Chat(corpus, random)
    made_up = writer.tagged(12_000) + writer.written_with_spans()
    chat, titles = defaultdict(list), defaultdict(list)
    for post, code in zip(made_up, _languages([post.text for post in made_up]), strict=True):
        chat[code].append(post)
    foreign = pl.read_ndjson(corpus.folder / "reddit-languages/posts.jsonl.gz")["text"].to_list()
    for text, code in zip(foreign, _languages(foreign), strict=True):
        titles[code].append(text)

    def language(code: str) -> Language:
        unnamed = [post.text for post in chat[code] if not post.mentions]
        if code == "en":
            return Language(code, _with_names([*music, *chat[code]]), chatter, others + unnamed)
        placed = [_placed_anywhere(text, random) for text in titles[code] * 3]
        on_music = _with_names(chat[code] + chat["en"][:100])
        placed += [_placed_anywhere(text, random) for text in unnamed]
        return Language(code, on_music, placed, titles[code] + unnamed)

    return {
        code: Simulation(language(code), corpus.musicians, people, random) for code in _COLLECTIONS
    }


def _tweets(corpus: Corpus) -> list[LabelledPost]:
    """With the places of the people that they name."""
    files = ["broad-twitter-corpus/train.bio.gz", "tweebank-ner/train.bio", "wnut17/train.bio"]
    kinds = ["LOC", "ORG", "MISC", "location", "corporation", "product", "group", "creative-work"]
    labels = dict.fromkeys(kinds, "O") | dict.fromkeys(["PER", "person"], "Contributor")
    posts = read_labelled(*(corpus.folder / file for file in files), labels=labels).posts
    return [post for post in posts if not any("@" in each.text for each in post.mentions)]


def _as_read(corpus: Corpus, random: Random) -> Iterator[LabelledPost]:
    """Unlabelled posts on music in which the reader has no doubt, with its spans."""
    texts = [text for text, channel in corpus.unlabelled.items() if part_of(channel) != "test"]
    texts = random.sample(texts, 16_000)
    spans = unpack(load_reader().read(pl.Series(texts))).spans
    doubtful = set(spans.filter(~pl.col("is_work"), pl.col("score").is_between(0.2, 0.6))["post"])
    found = defaultdict(list)
    for post, start, end, is_work in likeliest(spans)["post", "start", "end", "is_work"].rows():
        label = "Work" if is_work else "Contributor"
        found[post].append(Mention(start, end, texts[post][start:end], label))
    return (LabelledPost(texts[post], tuple(found[post])) for post in found if post not in doubtful)


def _languages(texts: list[str]) -> pl.Series:
    return unpack(load_reader().read(pl.Series(texts))).posts["language"]


def _with_names(posts: list[LabelledPost]) -> list[Parts]:
    named = (post for post in posts if any(m.label == "Contributor" for m in post.mentions))
    return list(map(parts_of, named))


def _with_place(before: str, after: str) -> Parts:
    return [(before, None), ("Name", "Contributor"), (after.replace("[NAME]", "them"), None)]


def _placed_anywhere(text: str, random: Random) -> Parts:
    words = text.split()
    at = random.choice([0, random.randrange(len(words) + 1), random.randrange(len(words) + 1)])
    return _with_place(" ".join([*words[:at], ""]), " ".join(["", *words[at:]]))


def examples(collection: Collection, random: Random) -> pl.DataFrame:
    """The doubtful uses in a collection, each with the ``label`` that says if it is a musician."""
    texts = pl.Series("text", [post.text for post in collection.posts])
    posts = texts.to_frame().with_columns(
        load_reader().read(texts).alias("reading"),
        context=pl.lit(None, pl.String),
        named=pl.lit([], NAMES),
    )
    listed = conform(pl.DataFrame({"artist": collection.listed}, {"artist": pl.String}), ARTIST)
    nobody = pl.Series(dtype=pl.String)
    table = name_table(
        count_names(posts),
        listed,
        nobody,
        nobody,
        built_in_catalogue(),
        CORRECTION.to_frame(),
        True,
    )
    rows = decision.described_uses(Text(texts, unpack(posts["reading"])), table).with_row_index()
    truth = pl.DataFrame(
        [
            (n, m.start, m.end, m.text)
            for n, post in enumerate(collection.posts)
            for m in post.mentions
        ],
        {"post": pl.Int64, "from": pl.Int64, "to": pl.Int64, "true": pl.String},
        orient="row",
    )
    # An article or a sign more or less makes no other name.
    lead = pl.col("true").str.extract(r"(?i)^(\W*(?:the )?)").str.len_chars()
    tail = pl.col("true").str.extract(r"((?:['’]s)?\W*)$").str.len_chars()
    covers = (pl.col("start") <= pl.col("from") + lead) & (pl.col("end") >= pl.col("to") - tail)
    fits = (pl.col("start") >= pl.col("from") - 4) & (pl.col("end") <= pl.col("to") + 1)
    right = rows.join(truth, on="post").filter(covers, fits)["index"]
    rows = rows.with_columns(label=pl.col("index").is_in(right.implode()))

    # A real post can name a musician after all, so a plain musician's name in one teaches nothing.
    is_plain = pl.col("is_sure") & ~pl.col("in_longer")
    rows = rows.remove(is_plain, ~pl.col("label")).remove(is_plain, pl.col("index") % 3 > 0)
    # Each use of a common word in a long list is much like the next.
    rows = rows.sample(min(_MOST_ROWS, rows.height), seed=0)
    rows = rows.select(*decision.FEATURES, *NEIGHBOURS, "label", "is_sure")
    if random.random() < 0.1:  # a title, or a text that stands alone, has no evidence
        blank = dict.fromkeys(EVIDENCE, 0)
        rows = rows.with_columns(
            **{n: v for n, v in blank.items() if n not in ("prior", "is_variant")}
        )
    # A small collection is as likely to be met as a large one, though it has far fewer rows.
    rows = rows.with_columns(worth=1 / (50 + pl.len()).sqrt())
    return rows.cast(dict.fromkeys(decision.FEATURES, pl.Float32))


def fitted(rows: pl.DataFrame) -> Arrays:
    """Half of the hidden units speak for a name and half against, so signs can be held fixed."""
    torch.manual_seed(0)
    seen = pl.concat(rows[side].rename("word") for side in NEIGHBOURS).value_counts()
    vocabulary = seen.sort("count", "word", descending=True)["word"][:_NEIGHBOUR_WORDS].to_list()
    numbers, places = decision.inputs(rows, vocabulary)
    mean, spread = numbers.mean(0), np.maximum(numbers.std(0), 0.2)
    scaled, places_of = torch.from_numpy((numbers - mean) / spread), torch.from_numpy(places)
    labels, worth = (rows[name].cast(pl.Float32).to_torch() for name in ("label", "worth"))

    first, last = nn.Linear(len(mean), _HIDDEN), nn.Linear(_HIDDEN, 1)
    words = nn.EmbeddingBag(len(NEIGHBOURS) * (len(vocabulary) + 1), _HIDDEN, mode="sum")
    nn.init.zeros_(words.weight)
    side = torch.tensor([1.0, -1.0]).repeat(_HIDDEN // 2)
    signs = torch.outer(side, torch.tensor([_SIGNS.get(name, 0.0) for name in decision.FEATURES]))
    layers = nn.ModuleList([first, words, last])
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.1)
    steps = _EPOCHS * len(rows) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for batch in torch.multinomial(worth, steps * _BATCH, replacement=True).split(_BATCH):
        around = nn.functional.dropout(words(places_of[batch]), 0.3)
        odds = last(nn.functional.dropout((first(scaled[batch]) + around).relu(), 0.1))[:, 0]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(odds, labels[batch]).backward()
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            first.weight *= first.weight * signs >= 0
            last.weight *= last.weight * side >= 0

    # The first layer takes over the scaling of its inputs.
    weights = first.weight.detach().numpy().T / spread[:, None]
    return {
        "vocabulary": np.array(vocabulary),
        "numbers": weights,
        "words": words.weight.detach().numpy().astype(np.float16),
        "bias": first.bias.detach().numpy() - mean @ weights,
        "last": last.weight.detach().numpy()[0],
        "last_bias": last.bias.detach().numpy()[0],
    }


def all_examples(corpus: Corpus) -> pl.DataFrame:
    random, parts = Random(0), []
    pick, total = random.choice, sum([*_COLLECTIONS.values(), *_FESTIVALS.values(), len(_FORUMS)])
    for code, simulation in simulations(corpus, random).items():
        kinds = [
            (pick(_SIZES), pick([1, 2, 3, 10, 30]), pick([0.4, 0.7, 1, 1]))
            for _ in range(_COLLECTIONS[code])
        ]
        kinds += [(1400, pick([15, 30]), pick([0.15, 0.3, 0.5])) for _ in range(_FESTIVALS[code])]
        kinds += [(*kind, 1) for kind in _FORUMS if code == "en"]
        for kind in kinds:
            report("Simulating collections", len(parts), total)
            parts.append(examples(simulation.collection(*kind), random))
    return pl.concat(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data sets")
    with progress_bars():
        weights = fitted(all_examples(Corpus(parser.parse_args().data)))
    np.savez_compressed(WEIGHTS, **weights)


if __name__ == "__main__":
    main()
