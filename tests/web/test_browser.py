"""The pages in real Chromium. Every test also fails on a console error or a policy violation."""

import csv
import re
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
    "/report",
    "/map",
    "/entities?text=loving+this+sibelius+violin+concerto",
    "/api",
]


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
        "/search?q=played": ".results .post",
        "/search?q=played&in=posts": ".results .post",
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


def test_matching_posts_are_those_behind_the_hit(page):
    page.goto("/search?q=trumpets+guitar+nothing")  # no post holds all of these
    for number in (0, -1):
        hit = page.locator(".results > li").nth(number)
        artist = hit.locator("h2").inner_text()
        hit.get_by_role("link", name="Matching posts").click()
        expect(page.locator(".results > li").first.locator(".facts a")).to_have_text(artist)
        expect(page.locator(".results mark").first).to_be_visible()
        page.go_back()


def test_a_search_says_what_it_did_and_is_narrowed_by_facets(page):
    page.goto("/search?q=trumpit&in=posts")
    expect(page.get_by_role("status")).to_contain_text("trumpet instead of trumpit. 26 posts match")
    page.locator(".facets").get_by_role("link", name="Oslo 1").click()
    expect(page.locator(".results .post")).to_contain_text(["Chet Baker"])
    page.locator("#chosen").get_by_role("link", name="place: Oslo").click()
    expect(page.locator(".results > li")).to_have_count(20)


def test_every_tag_leads_back_to_its_artist(page):
    page.goto("/artist?name=Miles+Davis")
    count = page.locator(".tags a").count()
    assert count > 1
    for number in range(count):
        page.locator(".tags a").nth(number).click()
        page.locator(".cards").get_by_role("link", name="Miles Davis").click()


def test_a_chosen_artist_stays_in_view_with_neighbours_marked(page, folder):
    page.goto("/artist?name=Miles+Davis")
    page.get_by_role("link", name="Show on the map").click()
    page.goto(f"{page.url.partition('#')[0]}#0,0,9")  # a view is measured from the chosen artist
    overheard.open(folder).ingest(pl.DataFrame({"artist": ["Aaa"], "text": ["loud rock"]}))
    page.reload()
    expect(page.locator("#labels a").first).to_have_text("Miles Davis")
    expect(page.locator('#plane .neighbour[data-name="Chet Baker"]')).to_have_count(1)


def test_every_neighbour_is_named_and_no_other_artist_stands_in_for_a_missing_one(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/map?artist=AC/DC")
    near = page.locator("#neighbours a").all_inner_texts()
    assert len(near) > 5
    expect(page.locator("#labels .neighbour")).to_have_count(len(near))
    page.goto("/map?artist=Miles+Dav")
    expect(page.get_by_role("alert")).to_have_text("Miles Dav is not on the map.")
    expect(page.locator("#plane .chosen")).to_have_count(0)
    page.locator("#offered").get_by_role("link", name="Miles Davis").click()
    expect(page.locator("#labels .chosen")).to_have_text("Miles Davis")


def test_a_picked_group_is_in_the_url_and_in_view(page):
    page.goto("/map#0.99,0.99,60")
    page.get_by_role("button", name="All", exact=True).focus()
    page.keyboard.press("Tab")
    expect(page.locator(".legend button").first).to_be_focused()
    page.get_by_role("button", name="jazz").click()
    expect(page).to_have_url(re.compile(r"\?group=jazz#"))
    expect(page.locator("#labels")).to_contain_text("Miles Davis")
    page.goto("/artists")
    page.go_back()
    expect(page.get_by_role("button", name="jazz")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#plane a:not(.dimmed)")).to_have_count(2)


def test_no_name_takes_the_click_of_a_dot(page):
    page.goto("/map")
    expect(page.locator("#labels a").first).to_be_attached()
    page.evaluate(  # put a name right over a dot
        """() => {
          const dot = document.querySelector("#plane circle").getBBox();
          for (const name of document.querySelectorAll("#window text")) {
            name.setAttribute("x", dot.x - 10);
            name.setAttribute("y", dot.y + dot.height / 2 + 4);
          }
        }"""
    )
    page.locator("#plane circle").first.click(timeout=5_000)
    expect(page.locator("h1")).to_have_text("Miles Davis")


def test_part_of_a_name_finds_the_artist_or_offers_links(page):
    page.goto("/artists")
    page.get_by_role("combobox").fill("mile")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Miles Davis")
    page.goto("/artist?name=Chet+Bakker")
    page.get_by_role("link", name="Chet Baker").click()
    assert "404" in page.complaints.pop()


def test_a_short_timeline_has_its_labels_under_its_bars(page, folder):
    days = [f"2024-05-{day:02}T12:00Z" for day in (1, 6)]
    overheard.open(folder).ingest(
        pl.DataFrame({"artist": "Brief", "text": "zz", "created_at": days})
    )
    page.goto("/artist?name=Brief")
    for end in (0, -1):
        bar, label = (
            page.locator(f"#activity {s}").nth(end).bounding_box() for s in ("rect", "text")
        )
        assert label["x"] < bar["x"] + bar["width"] / 2 < label["x"] + label["width"]


def test_odd_addresses_lead_somewhere(page):
    page.goto("/artist")
    expect(page.locator("h1")).to_have_text("Artists")
    for path in ("/artists?page=9", "/artist?name=AC/DC&page=9", "/search?q=rock&page=99999"):
        page.goto(path)
        expect(page.locator(".cards > li, .results > li").first).to_be_visible()
    for path in (f"/search?q={'a' * 1001}", f"/entities?text={'a' * 20_001}"):
        page.goto(path)
        expect(page.get_by_role("alert")).to_contain_text("Please shorten it")
        assert "status of 4" in page.complaints.pop()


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
    assert download.value.suggested_filename == "on-air-Radio-3-2024-06-29.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["Boléro"]


def test_a_new_post_appears_without_a_reload(page, folder):
    page.goto("/on-air?station=Radio/3%3F&day=2024-06-29")
    page.get_by_role("link", name="Later").focus()
    expect(page.locator(".reactions")).to_have_count(0)
    text = "<that snare drum> in Ravel's Boléro"
    post = {"text": [text], "created_at": ["2024-06-28T23:35:00Z"]}
    overheard.open(folder).ingest(pl.DataFrame(post))
    expect(page.locator(".reactions .post")).to_have_text([text])
    expect(page.get_by_role("link", name="Later")).to_be_focused()
