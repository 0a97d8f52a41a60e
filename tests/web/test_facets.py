"""In real Chromium: every facet's count is what a click on it gives, and what the command says."""

import json
import random
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import overheard
from overheard.cli.app import app
from tests.made_up import frame, random_posts

QUERIES = [
    "jazz",
    "calm piano",
    "metal -loud",
    '"live" rock',
    "like Burzum",
    "like Björk but softer",
]


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory):
    def with_fields(post):
        draw = random.Random(post["id"])
        return post | {
            "author": draw.choice(["ann", "Ann", "bob", "a=b", None]),
            "place": draw.choice(["Oslo", "São Paulo", "sao paulo", "Lyon", None]),
            "moods": draw.sample(["up", "down", "odd"], draw.randint(0, 2)),
        }

    folder = tmp_path_factory.mktemp("faceted")
    with overheard.open(folder) as collection:
        collection.ingest(frame(*map(with_fields, random_posts(70))))
    return folder


@pytest.fixture(scope="module")
def page(browser, folder, serving):
    with serving(folder) as server:
        page = browser.new_page(base_url=server.url)
        yield page
        page.close()


def printed(folder, address):
    asked = parse_qs(urlsplit(address).query)
    options = [f"--where={test}" for test in asked.get("where", [])]
    words = ["search", *asked["q"], "--in", *asked["in"], *options, "-n", "999"]
    result = CliRunner().invoke(app, [*words, "--format", "jsonl", "-c", str(folder)])
    return [json.loads(line) for line in result.stdout.splitlines()]


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.sampled_from(QUERIES), st.sampled_from(["artists", "artists", "posts"]), st.randoms())
def test_a_count_is_the_result_of_following_it(page, folder, query, within, draw):
    page.goto(f"/search?{urlencode({'q': query, 'in': within})}")
    total = len(printed(folder, page.url))
    assert within == "posts" or page.locator(".facets a").count()
    for _ in range(2):
        if not (links := page.locator(".facets li a").all()):
            break
        link = draw.choice(links)
        count = int(link.locator(".note").inner_text())
        link.click()
        assert 0 < count <= total
        assert f"{count} {within[:-1]}" in page.get_by_role("status").inner_text()
        assert page.locator(".results > li").count() == min(count, 20)
        assert len(printed(folder, page.url)) == (total := count)


@pytest.mark.parametrize("query", QUERIES)
def test_every_value_counts_the_artists_of_its_slice(folder, query):
    collection = overheard.open(folder)
    counts = collection.count(query, ["author", "place", "moods"], within="artists")
    assert counts.height
    for field, value, artists in counts.rows():
        assert collection.search(query, where={field: value}, n=99).height == artists


def test_on_a_phone_the_facets_come_before_the_results(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/search?q=jazz&in=posts")
    facets, first = (page.locator(part).first.bounding_box() for part in (".facets", ".results li"))
    assert facets["y"] + facets["height"] <= first["y"] < 740
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
