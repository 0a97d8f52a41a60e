"""A first look, on a small made-up sample."""

import shlex
from typing import Annotated

import typer

import overheard
from overheard.cli.onair import LINK_TABLE
from overheard.cli.output import print_rows, print_tallies, say
from overheard.messages import without_login

DEMO_COLLECTION = "overheard-demo"


def demo(
    collection: Annotated[
        str,
        # Not OVERHEARD_COLLECTION: made-up posts must not slip into someone's real collection.
        typer.Option("--collection", "-c", metavar="DIR|URL", help="Where to put the sample."),
    ] = DEMO_COLLECTION,
) -> None:
    """Index a small made-up sample and show some answers."""
    from overheard.collection.sample import ingest_sample

    sample = overheard.open(collection)
    tallies = ingest_sample(sample)
    say("The sample's posts are made up; its artists are real.")
    print_tallies(tallies)

    post = "loving this sibelius violin concerto"
    answers = {
        "search '\"delta blues\"'": sample.search('"delta blues"', n=3),
        "similar 'Miles Davis'": sample.similar("Miles Davis", n=3),
        "tags Metallica": sample.tags("Metallica", n=5),
        f"entities {shlex.quote(post)}": sample.entities(post),
        "links -n 4": sample.links().select(LINK_TABLE).head(4),
    }
    for command, rows in answers.items():
        print()
        print_rows(rows, "table", title=f"$ overheard {command}")

    where = f"-c {shlex.quote(without_login(collection))}"
    print(
        "\nNext, try:",
        f"overheard search 'piano OR trumpet' --in posts {where}",
        f"overheard serve {where}",
        "overheard ingest YOUR-POSTS.csv",
        sep="\n  ",
    )
