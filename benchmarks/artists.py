"""How well artists are found in raw posts.

python -m benchmarks.artists accuracy [--part test|development]
python -m benchmarks.artists languages
python -m benchmarks.artists contexts
"""

import argparse
import re
import tempfile
from pathlib import Path
from random import Random

import polars as pl

import overheard
from overheard.text.names import name_key
from training.corpus import part_of

DATA = Path(__file__).resolve().parents[2] / "shared/data"
LONG_LIST = DATA / "artist-names/names.txt"

#: For each language, some stars and some acts of a song contest that few have heard of.
_ACTS = {
    "spanish": "Rosalía, Bad Bunny, Aitana, Quevedo, Amaia, Chanel, Rigoberta Bandini, "
    "Tanxugueiras, Rayden, Blanca Paloma, Agoney, Vicco, Karmento, Megara, Nebulossa, Miranda, "
    "Camilo, Morat, Maná, Melendi, Varry Brava, Xeinn, Gonzalo Hermida, Alice Wonder, Fusa Nocta",
    "german": "Nena, Juli, Silbermond, Cro, Sido, Apache 207, Lea, Wincent Weiss, Kraftklub, "
    "Malik Harris, Isaak, Ryk, Bodine Monet, Galant, Floryan, Leona, Marie Reim, Max Mutzke, "
    "Jendrik, Trong, Ikke Hüftgold, Anica Russo, Pur, Elif, Madsen",
    "french": "Angèle, Stromae, Pomme, Indochine, Jul, Zaz, Slimane, La Zarra, Barbara Pravi, "
    "Hoshi, Alvan, Ahez, Juliette Moraine, Casanova, Pony X, Amui, Cephaz, Andriamad, "
    "Terence James, Elia, Soa, Louane, Vianney, Damso, Christine",
}
_ON_MUSIC = re.compile(
    r"(?i)canci|m[uú]si[ck]|song|lied|chans|concier|[ck]on[cz]ert|album|disco\b|canta|chant|voz"
    r"|stimme|voix"
)


def mixed(part: str) -> pl.DataFrame:
    """Posts on music with their artists, and off-topic ones, from one part of the subreddits."""
    music = pl.read_ndjson(DATA / "reddit-2013/posts.jsonl")
    others = pl.read_ndjson(DATA / "reddit-offtopic/posts.jsonl.gz")
    posts = pl.concat([music, others], how="diagonal")
    wanted = "decision" if part == "development" else part
    channels = [channel for channel in posts["channel"].unique() if part_of(channel) == wanted]
    return posts.filter(pl.col("channel").is_in(channels)).select("id", "text", "artist")


def accuracy(part: str) -> None:
    posts = mixed(part)
    for title, listed in (("no list", None), ("the long list", LONG_LIST)):
        with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
            collection.ingest(posts.drop("artist"), artists=listed)
            scores = collection.evaluate_artists(posts).tables["scores"]
            print(f"With {title}", scores.write_csv(float_precision=4), sep="\n")

    genres = DATA / "reddit-2013/genres.csv"
    with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
        collection.ingest(pl.read_ndjson(DATA / "reddit-2013/posts.jsonl").drop("artist"))
        report = collection.evaluate_similarity(genres)
        print("Neighbours from the texts alone", *report.notes, sep="\n")
        print(next(iter(report.tables.values())).write_csv(float_precision=3))


def with_names(language: str) -> pl.DataFrame:
    """Real tweets on any subject. Half have a musician's name put in, typed in one of four ways."""
    draw, acts = Random(0), _ACTS[language].split(", ")
    tweets = pl.read_ndjson(DATA / f"tweets-multilingual/{language}.jsonl")["text"].to_list()
    draw.shuffle(tweets)
    on_music = list(filter(_ON_MUSIC.search, tweets))
    rows: list[tuple[str, str | None]] = [(text, None) for text in tweets[:1500]]
    for text in tweets[1500:3000]:
        words = (draw.choice(on_music) if draw.random() < 0.3 else text).split()
        act = acts[int(len(acts) * draw.random() ** 1.5)]
        ways = [act, act.lower(), act.upper(), "#" + act.replace(" ", "")]
        at = draw.choice([0, draw.randrange(len(words) + 1)])
        words.insert(at, draw.choices(ways, [55, 25, 7, 13])[0])
        rows.append((" ".join(words), act))
    posts = pl.DataFrame(rows, {"text": pl.String, "artist": pl.String}, orient="row")
    return posts.with_row_index("id")


def languages() -> None:
    for language, acts in _ACTS.items():
        posts = with_names(language)
        for title, listed in (("no list", None), ("a list", acts.split(", "))):
            with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
                collection.ingest(posts.drop("artist"), artists=listed)
                scores = collection.evaluate_artists(posts).tables["scores"]
                print(f"{language}, with {title}", scores.write_csv(float_precision=3), sep="\n")


def contexts() -> None:
    """A comment is right if it has an artist whose name opens its video's title."""
    chat = pl.read_ndjson(DATA / "live-chat/posts.jsonl.gz", infer_schema_length=None)
    videos = pl.read_ndjson(DATA / "youtube-spam/comments.jsonl")
    sets = {
        "live chat": chat.join(pl.read_csv(DATA / "live-chat/streams.csv"), on="station"),
        "YouTube": videos.with_columns(title=pl.format("{} - {}", "artist", "title")),
    }
    for name, rows in sets.items():
        posts = rows.select("text", context="title").with_row_index("id")
        with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
            collection.ingest(posts)
            with collection.view() as snapshot:
                found = pl.concat(snapshot.posts(columns=["id", "context", "artists"]))
        pairs = found.explode("artists").drop_nulls()
        right = pairs.filter(name_key(pairs["context"]).str.starts_with(name_key(pairs["artists"])))
        print(f"{name}: {right['id'].n_unique() / found.height:.3f} of {found.height:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "languages", "contexts"])
    parser.add_argument("--part", choices=["test", "development"], default="test")
    arguments = parser.parse_args()
    if arguments.what == "accuracy":
        accuracy(arguments.part)
    elif arguments.what == "languages":
        languages()
    else:
        contexts()


if __name__ == "__main__":
    main()
