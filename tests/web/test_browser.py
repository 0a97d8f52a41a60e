"""The pages in real Chromium. Every test also fails on a console error or a policy violation."""

import csv
import re
import shutil
from urllib.parse import urlencode

import polars as pl
import pytest

import overheard

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PATIENCE_MS = 60_000  # only a failing test waits this long
PAGES = [
    "/",
    "/search?q=guitar",
    "/search?q=guitar&in=posts&since=2020-01-01",
    "/artists",
    "/artist?name=Miles+Davis",
    "/on-air",
    "/map",
    "/entities?text=loving+this+sibelius+violin+concerto",
    "/api",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory, fill):
    folder = tmp_path_factory.mktemp("served")
    fill(overheard.open(folder)).close()
    return folder


@pytest.fixture(scope="module")
def site(folder, serving):
    with serving(folder) as server:
        yield server.url


@pytest.fixture
def page(browser, site):
    page = browser.new_page(base_url=site, viewport={"width": 1200, "height": 800})
    page.set_default_timeout(PATIENCE_MS)
    page.complaints = complaints = []
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda sent: sent.url.startswith(site) or complaints.append(sent.url))
    yield page
    page.close()
    assert complaints == []


def dot(page, name):
    return page.locator(f'#plane a[data-name="{name}"] circle')


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (340, "dark")])
def test_every_page_fits_the_screen_and_follows_its_colours(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    for path in PAGES:
        assert page.goto(path).status == 200
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red > 128) == (scheme == "light")


def test_markup_stays_text(page, markup):
    places = {
        "/": ".cards strong",
        "/search?q=guitar": ".results h2",
        "/search?q=onerror": ".results .post",
        "/search?q=onerror&in=posts": ".results .post",
        f"/search?{urlencode({'q': markup, 'artist': markup})}": ".named",
        f"/artist?{urlencode({'name': markup})}": "h1",
        "/artist?name=AC/DC": "#posts .post",
        "/artist?name=!!!": "#similar",
        "/on-air": ".reactions",
        f"/on-air?{urlencode({'station': markup})}": "h1",
        "/map": ".legend",
        f"/map?{urlencode({'artist': markup})}": "#labels",
        f"/entities?{urlencode({'text': markup})}": "#found .post",
    }
    for path, place in places.items():
        page.goto(path)
        expect(page.locator(place, has_text=markup).first, path).to_be_visible()
        assert page.locator("body script, main img, [onerror]").count() == 0, path
    assert page.get_by_role("textbox").input_value() == markup

    page.goto("/")
    page.get_by_role("combobox").fill("<img")
    expect(page.get_by_role("option").first).to_contain_text(markup)


def test_the_policy_would_stop_a_script_that_got_in(page):
    page.goto("/")
    with page.expect_console_message():
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'),"
            " {text: 'document.title = 1'}))"
        )
    assert page.title() == "Search · Overheard"
    assert "Content Security Policy" in page.complaints.pop()


def test_links_lead_to_artists_of_any_name(page, awkward_names):
    for name in awkward_names:
        page.goto("/artists")
        page.locator(".cards strong").get_by_text(name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        assert page.title() == f"{name} · Overheard"


def test_a_suggestion_is_chosen_by_keyboard_alone(page):
    page.goto("/")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.keyboard.press("Enter")
    for _ in range(3):  # past the links to the artists and the tracks
        page.keyboard.press("Tab")
    page.keyboard.type("ac/")
    expect(page.get_by_role("option").first).to_contain_text("AC/DC")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_contain_text("AC/DC")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("AC/DC")


def test_search_highlights_pages_and_filters(page):
    page.goto("/")
    page.get_by_role("combobox").fill("trumpet")
    page.keyboard.press("Enter")
    expect(page.locator(".results mark")).to_have_text(["trumpet", "trumpet"])
    page.get_by_role("link", name="Posts", exact=True).click()
    expect(page.locator(".results > li")).to_have_count(20)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".results > li")).to_have_count(6)

    page.get_by_text("Filters").click()
    page.get_by_role("combobox", name="Artist").fill("mil")
    page.get_by_role("option", name="Miles Davis").click()
    page.get_by_label("From").fill("2024-03-23")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".results > li")).to_have_count(3)


def test_an_artists_profile_changes_with_the_term_set(page):
    page.goto("/artist?name=prince+of+darkness")
    expect(page.locator("#similar li").first).to_contain_text("Chet Baker")
    expect(page.locator("#activity rect")).to_have_count(25)
    expect(page.locator("#posts mark.contributor").nth(1)).to_have_text("Miles Davis")
    page.get_by_role("link", name="artist_names").click()
    expect(page.locator("#profile td a")).to_have_text([re.compile("miles davis", re.I)])


def test_the_map_zooms_moves_and_is_clicked(page):
    def gap():
        page.evaluate("new Promise(requestAnimationFrame)")
        one, other = (dot(page, name).bounding_box() for name in ("Miles Davis", "AC/DC"))
        across = [one[axis] - other[axis] + (one["width"] - other["width"]) / 2 for axis in "xy"]
        return abs(complex(*across))

    page.goto("/map")
    whole = gap()
    page.get_by_role("button", name="Zoom in").click()
    assert gap() == pytest.approx(whole * 1.6, abs=3)
    page.locator("#window").press("+")
    page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile(r"#0\.4\d*,0\.5,2\.56$"))
    page.reload()
    assert gap() == pytest.approx(whole * 2.56, abs=3)

    page.get_by_role("button", name="All", exact=True).click()
    page.mouse.move(600, 400)
    page.mouse.wheel(0, -100)
    expect(page).to_have_url(re.compile(r",1\.39\d*$"))
    left = dot(page, "AC/DC").bounding_box()["x"]
    page.mouse.down()
    page.mouse.move(660, 400, steps=3)
    page.mouse.up()
    gap()
    assert dot(page, "AC/DC").bounding_box()["x"] == pytest.approx(left + 60, abs=1)

    page.get_by_role("button", name="All", exact=True).click()
    page.get_by_role("button", name="jazz").click()
    expect(page.locator("#plane a:not(.dimmed)")).to_have_count(2)
    dot(page, "Miles Davis").click()
    expect(page.locator("h1")).to_have_text("Miles Davis")


def test_pasted_text_gets_its_formal_names(page):
    page.goto("/entities")
    page.get_by_role("textbox").fill("🎻\nloving this sibelius violin concerto")
    page.get_by_role("button", name="Find entities").click()
    expect(page.locator("#found .post mark")).to_have_text(["sibelius", "violin concerto"])
    expect(page.locator("#found table")).to_contain_text("Jean Sibelius")


def test_a_stations_day_is_leafed_through_and_downloaded(page):
    page.goto("/on-air")
    expect(page.locator(".tracks > li > time")).to_have_text(["20:00", "20:31", "20:40"])
    expect(page.locator("#most-discussed .count")).to_have_text(["2", "1"])
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator(".tracks h3")).to_have_text(["Boléro"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.suggested_filename == "on-air-2024-06-29.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["Boléro"]


def test_a_new_post_appears_without_a_reload(page, folder):
    page.goto("/on-air?station=Radio/3%3F&day=2024-06-29")
    page.get_by_role("link", name="Later").focus()
    expect(page.locator(".reactions")).to_have_count(0)
    text = "<b>that snare drum</b> in Ravel's Boléro"
    post = {"text": [text], "created_at": ["2024-06-28T23:35:00Z"]}
    overheard.open(folder).ingest(pl.DataFrame(post))
    expect(page.locator(".reactions .post")).to_have_text([text])
    expect(page.get_by_role("link", name="Later")).to_be_focused()
