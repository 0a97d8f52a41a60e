"""The posts that the opinion models learn from and are tested on.

``labels.csv`` holds a language model's labels for real posts, by id and the target's offsets. Its
test split was set aside before any model was fitted, and shares no thread with the rest.

- The main set is 3,001 of those posts, from github.com/umbrae/reddit-top-2.5-million (PDDL), WNUT
  2017 (Derczynski and others; CC BY 4.0) and GoEmotions (Demszky and others 2020; Apache 2.0).
- GoEmotions, with its own annotators' labels, gives the fast model its first weights.
- About 26,000 more posts of those sets teach the fast model what the neural one says of them, with
  a rule for "Artist - Title".
- Made-up posts and ``data/opinion-words.txt``, written by a language model, add gigs, slang,
  sarcasm and contrasts.

Settings were chosen by cross-validation on the training labels. Only the Reddit posts are all about
musicians: the others are about any person or group, to bring in tweets and dislike.
"""

import re
from pathlib import Path
from random import Random

import polars as pl

from overheard.ner.opinion.masking import OTHER, TARGET, TITLE, mask

HERE = Path(__file__).parent

# GoEmotions' own grouping, less the feelings that are seldom a verdict on anything.
_EMOTIONS = {
    "positive": "admiration excitement joy love gratitude pride",
    "neutral": "neutral curiosity confusion realization",
    "negative": "anger annoyance disappointment disapproval disgust",
}
_PROSE = r"\b(?:I|is|was|are|my|me|this|that|it|you|so|not|but|he|they|his|just|has|have)\b"
# WNUT's posts come as tokens; these are put back as people type them.
_SPACED_OUT = re.compile(r" ?(?<=\w) ?' (?=(?:s|t|m|d|re|ve|ll)\b)| (?=n'?t\b|n ' t\b|'\w|[.,!?])")


def labelled(data: Path, split: str) -> pl.DataFrame:
    """The ``set``, ``id``, ``text``, ``artist`` and ``opinion`` of the real posts in a split."""
    labels = pl.read_csv(HERE / "labels.csv").filter(split=split)
    reddit = pl.read_ndjson(data / "reddit-unlabelled/posts.jsonl.gz").select("id", "text")
    comments = [_comments(data, part).select("id", "text") for part in ("train", "test")]
    posts = labels.join(pl.concat([reddit, *comments, _wnut(data)]), on="id", maintain_order="left")
    return posts.select(
        "set",
        "id",
        pl.col("text").map_elements(_as_typed, pl.String),
        pl.col("text")
        .str.slice("start", pl.col("end") - pl.col("start"))
        .map_elements(_as_typed, pl.String)
        .alias("artist"),
        "opinion",
    )


def unlabelled(data: Path) -> pl.DataFrame:
    """Short posts' ``text`` and whether it ``is_prose``, from threads that hold no test post."""
    thread = pl.col("id").str.split("-").list.first()
    labels = pl.read_csv(HERE / "labels.csv").filter(set="reddit")
    tested = labels.filter(split="test").select(thread).to_series().to_list()
    return (
        pl.read_ndjson(data / "reddit-unlabelled/posts.jsonl.gz")
        .filter(~pl.col("id").is_in(labels["id"].to_list()).any().over("text"))
        .filter(~thread.is_in(tested), pl.col("text").str.len_chars() < 160)
        .select(pl.col("text").unique(maintain_order=True))
        .with_columns(is_prose=pl.col("text").str.contains(_PROSE))
    )


def emotions(data: Path) -> pl.DataFrame:
    """GoEmotions' training comments whose emotions agree, as ``id``, ``masked`` and ``opinion``."""
    names = (data / "goemotions/labels.txt").read_text().split()
    meanings = {
        str(names.index(name)): opinion
        for opinion, group in _EMOTIONS.items()
        for name in group.split()
    }
    opinions = (
        pl.col("labels").str.split(",").list.eval(pl.element().replace(meanings)).list.unique()
    )
    return (
        _comments(data, "train")
        .filter(opinions.list.len() == 1, opinions.list.first().is_in(list(_EMOTIONS)))
        .select(
            "id",
            masked=pl.col("text").str.replace_all("[NAME]", TARGET, literal=True),
            opinion=opinions.list.first(),
        )
    )


def made_up() -> pl.DataFrame:
    """The posts of ``made_up.txt`` as ``masked`` and ``opinion``, once for each artist judged."""
    rows, opinions = [], []
    for line in (HERE / "made_up.txt").read_text("utf-8").splitlines():
        if line.startswith("== "):
            opinions = line.split()[1:]
        elif opinions and line:
            for opinion, (a, b) in zip(opinions, [(TARGET, OTHER), (OTHER, TARGET)], strict=False):
                # With no artist named, the title is that of the track in question.
                title = TITLE if "[A]" in line else TARGET
                masked = line.replace("[A]", a).replace("[B]", b).replace("[W]", title)
                rows.append((masked, opinion))
    return pl.DataFrame(rows, ["masked", "opinion"], orient="row")


def reactions() -> pl.DataFrame:
    """Made-up posts to a station, each about the play that it names or points at."""
    sections = (HERE / "reactions.txt").read_text().split("== ")[1:]
    opinions = {id: opinion for opinion, *ids in map(str.split, sections) for id in ids}
    posts = pl.read_ndjson(HERE.parents[1] / "benchmarks/data/onair-tuning/posts.jsonl")
    rows = [
        (mask(text, [text[each["start"] : each["end"]] for each in entities]), opinions[id])
        for id, text, entities in posts.select("id", "text", "entities").iter_rows()
        if id in opinions
    ]
    return pl.DataFrame(rows, ["masked", "opinion"], orient="row")


def contrasts(count: int) -> pl.DataFrame:
    """Pairs of made-up posts, one on the target and one on another artist, to teach scope."""
    rng = Random(0)
    posts = made_up().filter(
        pl.col("masked").str.contains(TARGET),
        ~pl.col("masked").str.contains(OTHER),
        pl.col("masked").str.len_chars() < 45,
    )
    rows = []
    for _ in range(count):
        (own, opinion), (other, _) = (posts.row(rng.randrange(posts.height)) for _ in range(2))
        halves = rng.sample([own, other.replace(TARGET, OTHER)], 2)
        rows.append((rng.choice([", ", ". ", " but ", ", but ", "; "]).join(halves), opinion))
    return pl.DataFrame(rows, ["masked", "opinion"], orient="row")


def _comments(data: Path, part: str) -> pl.DataFrame:
    path, columns = data / f"goemotions/{part}.tsv", ["text", "labels", "id"]
    return pl.read_csv(
        path,
        separator="\t",
        has_header=False,
        new_columns=columns,
        quote_char=None,
        infer_schema=False,
    )


def _wnut(data: Path) -> pl.DataFrame:
    rows = [
        (f"{part}-{number}", " ".join(line.split("\t")[0] for line in post.split("\n")))
        for part in ("train", "dev", "test")
        for number, post in enumerate(
            (data / f"wnut17/{part}.bio").read_text().strip().split("\n\n")
        )
    ]
    return pl.DataFrame(rows, ["id", "text"], orient="row")


def _as_typed(text: str) -> str:
    """GoEmotions hides every name, so one is put back."""
    text = _SPACED_OUT.sub(lambda gap: gap[0].strip(), text)
    return text.replace("[NAME]", "Jo Reyes")
