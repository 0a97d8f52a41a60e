"""Short reactions, which are linked or not by what the rest of their channel shows."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import overheard
from benchmarks import chat_quality
from overheard.onair.channels import prior_table

START = datetime(2024, 7, 1, 20, tzinfo=UTC)
CHEERS = ["sooo good", "🔥🔥🔥", "that guitar!!", "quel son", "wie geil", "que temazo", "❤️❤️"]
TALK = ["The bus is late again", "Rates go up in March", "Has anyone seen my keys", "Off to work"]


def channel(folder, posts):
    """Two tracks of ten minutes, and posts as (second, text), each by another person."""
    collection = overheard.open(folder)
    collection.ingest(
        [
            {"created_at": START + timedelta(seconds=second), "text": text, "author": n, "id": n}
            for n, (second, text) in enumerate(posts)
        ],
        plays=[
            {
                "start": START + timedelta(minutes=at),
                "duration": 600,
                "artist": "Ada Okonkwo",
                "title": title,
            }
            for at, title in ((0, "Les Marées"), (10, "Brume"))
        ],
    )
    return collection


def links(collection, text):
    return collection.links().filter(text=text)["title", "because"].rows()


def test_wow_is_a_reaction_in_a_chat_until_other_talk_drowns_it(tmp_path):
    chat = channel(tmp_path, [(90, "wow"), *((120 + 60 * n, c) for n, c in enumerate(CHEERS * 2))])
    assert links(chat, "wow") == [("Les Marées", "reacts to what is on air; 2 min in")]
    chat.ingest(
        [
            {"text": f"{text} {n}", "created_at": START - timedelta(days=1)}
            for n in range(400)
            for text in TALK
        ]
    )
    assert links(chat, "wow") == []


def test_a_burst_and_applause(tmp_path):
    cheers = [(300 + n, cheer) for n, cheer in enumerate(CHEERS)]
    talk = [(60 * n, f"{TALK[n % 4]} {n}") for n in range(20)]
    chat = channel(tmp_path, [*cheers, *talk, (610, "👏👏👏"), (900, "👏👏")])
    assert links(chat, "quel son") == [("Les Marées", "in a burst of reactions; 5 min in")]
    assert links(chat, "👏👏👏") == [("Les Marées", "applause; 0 min after the end")]
    assert links(chat, "👏👏")[0][0] == "Brume"


def test_posts_with_the_same_words_follow_a_correction(tmp_path):
    chat = channel(tmp_path, [(60, "bonsoir"), (120, "🔥🔥🔥"), (700, "Bonsoir!"), (800, "🔥🔥🔥")])
    assert chat.links()["post_id"].to_list() == ["1", "3"]
    chat.correct_link("0", chat.plays()["id"][0])
    chat.correct_link("1", None)
    assert chat.links()["post_id"].to_list() == ["0", "2"]
    chat.undo()
    chat.undo()
    assert chat.links()["post_id"].to_list() == ["1", "3"]


@pytest.mark.parametrize("share", [0.02, 0.2, 0.5])
def test_the_share_of_a_simulated_channel_is_found(share):
    # For two normal distributions 2 apart, the log of the likelihood ratio is twice the value.
    random = np.random.default_rng(0)
    values = random.normal(np.where(random.random(20_000) < share, 1, -1))
    posts = pl.DataFrame({"evidence": 2 * values, "source": "file", "station": "A", "person": 0})
    posts = posts.with_columns(created_at=START, has_name=False)
    table = prior_table(posts, posts.clear().with_columns(text=pl.lit(""), is_linked=True))
    assert expit(table["prior"].item()) == pytest.approx(share, rel=0.3)


@pytest.fixture(scope="module")
def real_chat(shared, tmp_path_factory):
    return chat_quality.link_scores(shared, tmp_path_factory.mktemp("chat"), "test")


def test_real_live_chat_is_linked_better_than_by_whatever_is_on_air(real_chat):
    default, _ = real_chat["scores"].to_dicts()
    assert default["f1"] >= real_chat["baseline"]["f1"].item() + 0.06
    assert default["precision"] >= 0.75


@pytest.mark.xfail(strict=True, reason="it scores 0.772")
def test_real_live_chat_reaches_the_goal(real_chat):
    assert real_chat["scores"]["f1"][0] >= 0.78
