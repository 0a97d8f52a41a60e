"""The On air page in real Chromium, while posts and plays arrive."""

import csv
import re

import polars as pl
import pytest

import overheard

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PATIENCE_MS = 60_000  # only a failing test waits this long
CLASSICAL = "/on-air?station=classical&day=2026-06-09"


@pytest.fixture(scope="module")
def station(browser, shared, tmp_path_factory, serving):
    """The made-up day on two stations, being served."""
    folder, data = tmp_path_factory.mktemp("on-air"), shared / "data/onair"
    with overheard.open(folder) as collection, serving(folder, options=["--edit"]) as server:
        collection.ingest(data / "posts.jsonl", plays=data / "plays.csv")
        collection.url = server.url
        yield collection


@pytest.fixture
def page(browser, station):
    page = browser.new_page(base_url=station.url, viewport={"width": 1200, "height": 800})
    page.set_default_timeout(PATIENCE_MS)
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.clock.install()  # so that a test need not wait three seconds for each check
    yield page
    page.close()
    assert errors == []


def post(station, time, *texts):
    station.ingest(pl.DataFrame({"text": texts, "created_at": time}), station="classical")


def play(collection, start, title="Air", **named):
    collection.ingest(plays=pl.DataFrame({"start": [start], "title": title}), **named)


def check(page):
    page.clock.fast_forward(3000)


def test_a_reaction_stays_in_place_with_its_selection_and_the_focus(page, station):
    post(station, "2026-06-09T16:10:00Z", "Mahler at last", "This Mahler is huge")
    page.goto(CLASSICAL)
    mahler = page.locator(".tracks > li", has_text="Symphony No. 2 in C minor")
    read = mahler.locator(".reactions .post:visible").first
    words = read.text_content()
    read = mahler.get_by_text(words)
    read.evaluate("post => post.scrollIntoView({block: 'center'})")
    mahler.locator("summary").focus()
    read.evaluate("post => getSelection().selectAllChildren(post)")
    place = read.bounding_box()["y"]

    post(station, "2026-06-09T17:20:00Z", *(f"Mahler, glorious, take {n}" for n in range(3)))
    before = station.plays(station="classical", until="2026-06-09T15:56:00Z").row(-1, named=True)
    above = [f"{before['contributors'][0]}, {before['title']}, wow {n}" for n in range(4)]
    post(station, f"{before['end']:%FT%T}Z", *above)
    check(page)
    expect(page.get_by_text("Mahler, glorious, take 2")).to_be_visible()
    expect(page.locator(".tracks").get_by_text(above[3])).to_be_visible()
    assert read.bounding_box()["y"] == pytest.approx(place, abs=1)
    assert page.evaluate("getSelection().toString().trim()") == words
    expect(mahler.locator("summary")).to_be_focused()


def edit(page, words, button="Confirm", **chosen):
    """Open the dialog of the post with these words, and choose the options with these in them."""
    page.locator("main li:has(> .post)", has_text=words).get_by_role("button", name="Edit").click()
    for name, label in chosen.items():
        select = page.locator(f"#edit [name={name}]")
        expect(select).to_be_visible()
        select.select_option(element=select.locator("option", has_text=label).last.element_handle())
    page.get_by_role("button", name=button).click()
    expect(page.locator("#edit")).to_be_hidden()


def linked(station, words):
    return station.links().filter(pl.col("text").str.contains(words))


def test_a_producer_links_moves_and_rejects_a_post_and_mends_its_opinion(page, station):
    def bins():
        return linked(station, "the bins").select("play_id", "opinion").rows()

    post(station, "2026-06-09T05:05:43Z", "does anyone know when the bins are collected")
    page.goto(CLASSICAL)
    page.locator("#unlinked summary").click()
    assert bins() == []
    edit(page, "the bins", opinion="positive")
    expect(page.locator("#track-d002")).to_contain_text("the bins")
    assert bins() == [("d002", "positive")]
    moved = page.locator("#track-d003")
    label = f"{moved.locator('time').first.inner_text()} {moved.locator('h3').inner_text()}"
    edit(page, "the bins", play=label, opinion="negative")
    expect(moved).to_contain_text("the bins")
    assert bins() == [("d003", "negative")]
    edit(page, "the bins", "Reject the link")
    expect(page.locator(".tracks")).not_to_contain_text("the bins")
    assert bins() == []


def test_as_the_model_finds_takes_a_correction_back(page, station):
    log = {"start": ["2023-01-01T10:00Z", "2023-01-01T10:04Z"], "title": ["Yellow", "Atomic"]}
    station.ingest(plays=pl.DataFrame(log | {"artist": ["Coldplay", "Blondie"]}), station="pop")
    station.ingest([{"text": "I adore Coldplay", "created_at": "2023-01-01T10:02Z"}])
    found, corrections = linked(station, "I adore Coldplay"), station.corrections()
    page.goto("/on-air?station=pop&day=2023-01-01")
    edit(page, "I adore", opinion="negative")
    expect(page.locator(".opinion")).to_have_text("negative")
    edit(page, "I adore", opinion="As the model finds")
    expect(page.locator(".opinion")).to_have_text("positive")
    edit(page, "I adore", play="Atomic")
    expect(page.locator(".tracks > li").last).to_contain_text("set by hand")
    edit(page, "I adore", play="As the model finds")
    expect(page.locator(".tracks > li").first).to_contain_text("I adore")
    assert linked(station, "I adore Coldplay").equals(found)
    assert station.corrections().equals(corrections)


def test_a_post_after_midnight_is_linked_to_the_last_track_of_the_day_before(page, station):
    play(station, "2023-02-01T23:58Z", "Nightswimming", station="pop")
    station.ingest([{"text": "the kettle is on", "created_at": "2023-02-02T00:01Z"}])
    page.goto("/on-air?station=pop&day=2023-02-02")
    edit(page, "kettle")
    assert linked(station, "the kettle is on")["title"].to_list() == ["Nightswimming"]


def test_a_post_that_fits_two_stations_is_moved(page, station):
    log = [("pop", "10:00", "Coldplay", "Yellow"), ("pop", "10:04", "Blondie", "Atomic")]
    log += [("classical", "10:00", "Sibelius", "Finlandia")]
    rows = pl.DataFrame(log, ["station", "start", "artist", "title"], orient="row")
    station.ingest(plays=rows.with_columns(start=pl.format("2023-03-01T{}Z", "start")))
    said = "Loving the Sibelius, and Coldplay too"
    station.ingest([{"text": said, "created_at": "2023-03-01T10:02Z"}])
    assert set(linked(station, said)["station"]) == {"pop", "classical"}
    page.goto("/on-air?station=pop&day=2023-03-01")
    edit(page, said, play="Atomic")
    assert linked(station, said)["title"].to_list() == ["Atomic"]
    expect(page.locator(".tracks > li").last).to_contain_text(said)
    edit(page, said, play="Finlandia")
    assert linked(station, said)["station", "title"].rows() == [("classical", "Finlandia")]


def test_updates_go_on_while_a_date_is_typed_and_lost_contact_is_in_sight(page, station):
    page.goto(CLASSICAL)
    page.get_by_label("Day").fill("2026-01-02")
    post(station, "2026-06-09T17:00:00Z", "The buses are on diversion again")
    check(page)
    expect(page.locator("#unlinked").get_by_text("on diversion")).to_be_visible()
    expect(page.get_by_label("Day")).to_be_focused()
    expect(page.get_by_label("Day")).to_have_value("2026-01-02")

    page.evaluate("scrollTo(0, 3000)")
    page.context.set_offline(True)
    check(page)
    expect(page.get_by_text("No contact")).to_be_in_viewport()
    page.context.set_offline(False)
    check(page)
    expect(page.get_by_text("No contact")).to_have_count(0)


def test_a_page_opened_from_the_menu_stays_on_its_day_and_station(page, station):
    page.goto("/on-air")
    title = page.title()
    play(station, "2026-06-10T00:05:00+01:00", station="pop")
    check(page)
    later = page.get_by_role("link", name="Later: 10 Jun 2026 on pop")
    expect(later).to_be_visible()
    assert page.title() == title == "classical, 9 Jun 2026 · Overheard"
    later.click()
    expect(page.locator(".tracks h3")).to_have_text(["Air"])


def test_each_log_has_one_tab_which_a_phone_shows(page, station):
    play(station, "2025-01-05T10:00:00Z", "Nobody’s")
    for hour, name in enumerate(["Indie", "Indie", "indie", "Zulu Community Radio 104.4"]):
        play(station, f"2025-01-05T1{hour}:30:00Z", name, station=name)
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto("/on-air?station=INDIE")
    expect(page.locator(".tracks h3")).to_have_text(["Indie", "Indie", "indie"])
    tabs = ["classical", "Indie", "pop", "Zulu Community Radio 104.4", "No station named"]
    expect(page.locator(".tabs a")).to_have_text(tabs)
    page.get_by_role("link", name=tabs[-1]).click()
    expect(page.locator(".tracks h3")).to_have_text(["Nobody’s"])
    expect(page.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=1)
    expect(page.locator(".tracks")).not_to_contain_text("min")


def test_the_repeated_hour_is_marked_and_the_csv_has_local_times(page, station):
    starts = ["2024-10-27T01:50:00+01:00", "2024-10-27T01:20:00+00:00"]
    log = {"start": starts, "composer": ["Grieg", "Elgar"], "title": ["Holberg Suite", "Sospiri"]}
    station.ingest(plays=pl.DataFrame(log), station="classical")
    post(station, "2024-10-27T00:55:00Z", "Lovely Grieg")
    post(station, "2024-10-27T01:05:00Z", "Grieg is still lovely")
    page.goto("/on-air?station=classical&day=2024-10-27")
    times = ["01:50 UTC+01:00", "01:55 UTC+01:00", "01:05 UTC", "01:20 UTC"]
    expect(page.locator(".tracks time")).to_have_text(times)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.suggested_filename == "on-air-classical-2024-10-27.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        local = [row["local_created_at"] for row in csv.DictReader(file)]
    assert local == ["2024-10-27T01:55:00+01:00", "2024-10-27T01:05:00+00:00", ""]


def test_the_weeks_report_is_a_link_away_and_saves_as_one_file(page):
    page.goto(CLASSICAL)
    page.get_by_role("link", name="Week’s report").click()
    expect(page.locator("#tracks tbody tr").first).to_contain_text("Symphony No. 2")
    shown = page.locator(".report").inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="Page", exact=True).click()
    assert download.value.suggested_filename == "report-classical-2026-06-03-2026-06-09.html"
    fetched = []
    page.goto("about:blank")
    page.on("request", lambda sent: fetched.append(sent.url))
    page.set_content(download.value.path().read_text("utf-8"))
    assert (page.locator(".report").inner_text(), fetched) == (shown, [])


def test_open_requests_arrive_and_are_ticked_off(page, station):
    play(station, "2023-04-01T09:00Z", station="pop")
    page.goto("/on-air?station=pop&day=2023-04-01")
    wishes = {"ann": "Please play Atomic by Blondie", "bo": "could you play Atomic by Blondie?"}
    wishes["cy"] = "Please play some Dolly Parton"
    asked = {"author": list(wishes), "text": list(wishes.values())}
    station.ingest(pl.DataFrame(asked | {"created_at": "2023-04-01T09:30Z"}), station="pop")
    check(page)
    waiting = page.locator("#wishes-most-wanted > li")
    expect(waiting).to_contain_text([re.compile(r"Blondie: Atomic\s+2 people"), "Dolly Parton"])
    log = [{"start": "2023-04-01T09:40Z", "artist": "Blondie", "title": "Atomic"}]
    station.ingest(plays=log, station="pop")
    check(page)
    expect(page.locator("#requests h2")).to_have_text("1 open request")
    expect(page.locator("#wishes-played")).to_contain_text("played at 09:40")
    waiting.get_by_role("button", name="Edit").click()
    page.get_by_label("Asks for music").select_option("no")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#requests h2")).to_have_text("0 open requests")
    edit(page, "Dolly Parton", request="As the model finds")
    expect(waiting).to_contain_text(["Dolly Parton"])
