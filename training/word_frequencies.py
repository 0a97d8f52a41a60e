"""Rebuild the table of word frequencies: python -m training.word_frequencies [--data DIR]

Single words come from the ``wordfreq`` package. English phrases are counted in Reddit posts. Their
capitals, and Debian's ``wamerican`` and ``wbritish`` word lists, tell English words from names. The
dictionaries of the ``simplemma`` package do so for other languages.
"""

import argparse
from pathlib import Path

import polars as pl

from overheard.text.analysis import analyse
from overheard.text.frequency import LEAST_ZIPF, TABLE
from overheard.text.words import Words
from training.corpus import Corpus

#: Those of wordfreq's languages that put spaces between words and are much posted in.
LANGUAGES = (
    "ar bg ca cs da de el en es fi fil fr he hi hu id it nb nl pl pt ro ru sh sk sv tr uk vi"
)
_ISO_CODES = {"fil": "tl", "nb": "no", "sh": "hr"}
_SIMPLEMMA_CODES = {"fil": "tl", "sh": "hbs", "vi": "en"}  # it has no Vietnamese
#: A name is about as common in all of these, and a word far commoner in its own.
_COMPARED = ["de", "en", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr"]
_LONGEST_PHRASE, _FEWEST_USES = 4, 3
_CREDIT = "CC BY-SA 4.0. From wordfreq, by Robyn Speer: see word-frequencies.md for its sources."


def word_frequencies(language: str) -> pl.DataFrame:
    """Spellings that differ only in accents are one ``phrase``."""
    import wordfreq
    from simplemma.strategies import DefaultDictionaryFactory

    shares = wordfreq.get_frequency_dict(language)
    rows = pl.DataFrame({"word": list(shares), "share": list(shares.values())})
    rows = rows.filter(pl.col("share") > 3e-8)
    # It writes every number of several digits as zeros.
    rows = rows.filter(~pl.col("word").str.contains("00|['’]s$"))
    spelt = rows["word"].str.to_titlecase() if language == "de" else rows["word"]  # its nouns
    forms = DefaultDictionaryFactory().get_dictionary(_SIMPLEMMA_CODES.get(language, language))
    is_listed = [
        word in forms or noun in forms for word, noun in zip(rows["word"], spelt, strict=True)
    ]
    rows = rows.with_columns(phrase=analyse(rows["word"]), is_listed=pl.Series(is_listed))
    rows = rows.filter(pl.col("phrase") != "")
    return rows.group_by("phrase").agg(
        pl.any("is_listed"),
        zipf=pl.col("share").sum().log10() + 9,
        language=pl.lit(_ISO_CODES.get(language, language)),
    )


def reddit_phrases(music: list[str], others: list[str]) -> pl.DataFrame:
    """The ``zipf`` of each phrase, and the share of its uses in prose that are in ``capitals``.

    In posts on music a capitalised phrase is most likely a musician, so it is not counted.
    """
    words = Words(pl.Series(music + others))
    rows = pl.DataFrame(
        {
            "post": words.post,
            "phrase": words.terms.gather(words.piece),
            "is_capital": words.each(words.bare.str.contains(r"^\p{Lu}.")) > 0,
        }
    )
    post, term, is_capital = pl.col("post"), pl.col("phrase"), pl.col("is_capital")
    # A writer who uses no capitals, or one on every word, says nothing about which are names.
    is_telling = is_capital.mean().over("post").is_between(0.03, 0.35) & (term.shift() != "")
    rows = rows.with_columns(is_telling=is_telling & (post == post.shift()) & (post >= len(music)))
    runs = []
    for length in range(1, _LONGEST_PHRASE + 1):
        steps = range(0, -length, -1)
        run = rows.select(
            "is_telling",
            phrase=pl.concat_str([term.replace("", None).shift(n) for n in steps], separator=" "),
            is_capital=pl.all_horizontal(is_capital.shift(n) for n in steps),
            is_counted=(post >= len(music))
            | ~pl.any_horizontal(is_capital.shift(n) for n in steps),
        )
        runs.append(run.filter(rows["post"] == rows["post"].shift(1 - length), "is_counted"))
    total = runs[0]["phrase"].count()
    return (
        pl.concat(runs)
        .drop_nulls("phrase")
        .group_by("phrase")
        .agg(
            uses=pl.len(),
            capitals=pl.when(pl.col("is_telling").sum() > 3).then(
                is_capital.filter("is_telling").mean()
            ),
        )
        .filter(pl.col("uses") >= _FEWEST_USES)
        .select("phrase", "capitals", zipf=(pl.col("uses") / total).log10() + 9)
    )


def frequency_table(music: list[str], others: list[str], dictionary: list[str]) -> pl.DataFrame:
    phrase, zipf, language = pl.col("phrase"), pl.col("zipf"), pl.col("language")
    words = pl.concat(map(word_frequencies, LANGUAGES.split()))
    reddit = reddit_phrases(music, others)
    unlisted = reddit.filter(phrase.str.contains("[^a-z]")).drop("capitals")
    rows = pl.concat([words, unlisted.with_columns(language=pl.lit("en"))], how="diagonal")
    rows = rows.unique(["phrase", "language"], keep="first")
    rows = rows.join(reddit.select("phrase", "capitals"), "phrase", "left")

    compared = zipf.filter(language.is_in(_COMPARED))
    abroad = words.group_by("phrase").agg(abroad=compared.sort(descending=True).slice(3, 1).first())
    rows = rows.join(abroad, "phrase", "left")
    lead, capitals = (zipf - pl.col("abroad")).fill_null(9), pl.col("capitals")
    # The dictionary lacks slang, and has "harry" and "china", which people write with a capital.
    is_in_dictionary = phrase.is_in([word for word in dictionary if word.islower()])
    is_english_word = pl.when(is_in_dictionary).then(capitals.fill_null(0) < 0.9)
    is_english_word = is_english_word.otherwise(capitals.fill_null(1) < 0.4)
    is_name = (
        pl.when(language == "en")
        .then(~is_english_word & phrase.str.contains("^[a-z]+$"))
        .otherwise(((lead < 0.7) & ~is_english_word) | (~pl.col("is_listed") & (zipf < 4.3)))
    )
    return (
        rows.filter(zipf.round(1) >= LEAST_ZIPF)
        .select("language", "phrase", tenths=(zipf * 10).round().cast(pl.UInt8), is_name=is_name)
        .sort("language", "phrase")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data sets")
    parser.add_argument("--dictionaries", type=Path, default=Path("/usr/share/dict"))
    arguments = parser.parse_args()
    corpus, files = Corpus(arguments.data), arguments.dictionaries.glob("*-english")
    dictionary = [word for file in files for word in file.read_text("utf-8").split()]
    others = [text for text, _ in corpus.off_topic("tagger", "decision")]
    table = frequency_table(list(corpus.unlabelled), others, dictionary)
    metadata = {"licence": _CREDIT, "languages": " ".join(table["language"].unique().sort())}
    table.write_parquet(TABLE, compression_level=19, row_group_size=30_000, metadata=metadata)


if __name__ == "__main__":
    main()
