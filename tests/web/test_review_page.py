"""The review page in real Chromium, and the endpoints behind it."""

import polars as pl
import pytest

import overheard

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_read_only_server_reads_but_takes_no_answer(client, sample):
    rows = client.get("/api/review?what=works&n=3&sample=random&seed=4").json()["rows"]
    assert rows == sample.review("works", 3, sample="random", seed=4).to_dicts()
    assert client.get("/api/review/status?what=links").json()["rows"][0]["needed"] == 30
    answer = {"what": "works", "key": rows[0]["key"], "answer": "no"}
    assert client.post("/api/review/answers", json=answer).status_code == 403
    assert client.get("/review").status_code == 403
    assert client.get("/api/review/answers?what=works").json()["rows"] == []


def test_an_artists_page_shows_corrected_shares(client_of, fill, tmp_path):
    with fill(overheard.open(tmp_path)) as collection, client_of(collection, edit=True) as client:
        assert "Check these shares" in client.get("/artist?name=Miles+Davis").text
        rows = collection.review("opinions", sample="random", artist="Miles Davis")
        collection.answer_review("opinions", rows.with_columns(answer=pl.lit("positive")))
        page = client.get("/artist?name=Miles+Davis").text
    assert "Corrected by 25 answers by people: positive 100% (100 to 100), neutral 0%" in page


def test_answering_by_key_and_on_a_phone(browser, serving, fill, tmp_path):
    collection = fill(overheard.open(tmp_path))
    rows = collection.review("opinions", 30, sample="random")
    with collection, serving(tmp_path, options=["--edit"]) as server:
        page = browser.new_page(
            base_url=server.url, viewport={"width": 360, "height": 700}, has_touch=True
        )
        complaints = []
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        post, panel = page.locator("article:visible .post"), page.locator("#review")

        page.goto("/review?sample=random")
        expect(page.locator("#status")).to_contain_text("30 more answers")
        expect(post).to_have_text(rows["text"][0])
        page.keyboard.type("31u2s")
        expect(post).to_have_text(rows["text"][3])
        expect(page.locator("progress")).to_have_attribute("value", "3")
        page.get_by_role("button", name="Negative").tap()
        expect(panel).to_have_attribute("aria-busy", "false")
        assert collection.reviews("opinions")["post_id", "answer"].rows() == [
            (rows["post_id"][at], answer)
            for at, answer in [(0, "positive"), (1, "neutral"), (3, "negative")]
        ]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.goto("/review?sample=random&n=27")
        page.keyboard.type("2" * 27)
        page.get_by_role("link", name="See the counts").tap()
        expect(page.locator("#status")).to_contain_text("By 30 answers by people")
        expect(page.get_by_role("row", name="Neutral")).to_contain_text(" to ")

        page.goto("/review?what=artists")
        page.get_by_label("The right name").press_sequentially("Sunny Day\n")
        expect(panel).to_have_attribute("aria-busy", "false")
        assert collection.reviews("artists")["answer"].to_list() == ["Sunny Day"]
        assert complaints == []
        page.close()
