import csv
import html
import io
import json
import re

import polars as pl
import pytest

import overheard
from overheard.formatting import with_iso_times
from overheard.web import answers, reference


def words_of(page):
    return re.sub("<[^>]*>", "", page.text)


def rows(client, path, **parameters):
    reply = client.get(f"/api/{path}", params=parameters)
    assert reply.status_code == 200, reply.text
    return reply.json()["rows"]


@pytest.mark.parametrize(
    ("path", "parameters", "ask"),
    [
        ("search", {"q": "jazz"}, lambda c: c.search("jazz")),
        (
            "search",
            {"q": "jazz", "in": "posts", "artist": "miles davis", "since": "2024-03-20", "n": 3},
            lambda c: c.search(
                "jazz", "posts", artist="Miles Davis", since="2024-03-20", n=3, opinions=True
            ),
        ),
        (
            "count",
            {"q": "jazz", "by": ["artists", "place"]},
            lambda c: c.count("jazz", ["artists", "place"]),
        ),
        ("tags", {"tag": "jazz"}, lambda c: c.tags(tag="jazz")),
        (
            "trends",
            {"by": "month", "rising": True, "where": ["artist=miles davis", "artist=AC/DC"]},
            lambda c: c.trends("month", rising=True, where={"artist": ["Miles Davis", "AC/DC"]}),
        ),
        ("similar", {"artist": "Miles Davis"}, lambda c: c.similar("Miles Davis")),
        (
            "similar",
            {"artist": "AC/DC", "method": "paper", "weighting": "tf", "n": 2},
            lambda c: c.similar("AC/DC", method="paper", weighting="tf", n=2),
        ),
        ("tags", {"artist": "Chet Baker"}, lambda c: c.tags("Chet Baker")),
        (
            "profile",
            {"artist": "!!!", "terms": "dictionary"},
            lambda c: c.profile("!!!", terms="dictionary"),
        ),
        ("artists", {}, lambda c: c.artists()),
        ("suggest", {"q": "bjo"}, lambda c: c.suggest("bjo")),
        ("posts", {"artist": "Miles Davis"}, lambda c: c.posts("Miles Davis", n=100)),
        ("activity", {"artist": "Miles Davis"}, lambda c: c.activity("Miles Davis")),
        ("trends", {"by": "week"}, lambda c: c.trends("week")),
        (
            "trends",
            {"by": "hour", "tz": "Asia/Kolkata"},
            lambda c: c.trends("hour", tz="Asia/Kolkata")[:100],
        ),
        (
            "profile",
            {"artist": "Miles Davis", "since": "2024-03-20"},
            lambda c: c.profile("Miles Davis", since="2024-03-20"),
        ),
        ("similar", {"artist": "?", "method": "fans"}, lambda c: c.similar("?", method="fans")),
        (
            "count",
            {"q": "jazz", "by": "place", "in": "artists"},
            lambda c: c.count("jazz", "place", within="artists"),
        ),
        ("map", {}, lambda c: c.map()),
        ("entities", {"text": "🎻 Sibelius!"}, lambda c: c.entities(["🎻 Sibelius!"])),
        ("plays", {"since": "2024-07-01"}, lambda c: c.plays(since="2024-07-01")),
        ("links", {"play": "a"}, lambda c: c.links(play="a")),
        ("opinions", {"artist": "Chet Baker"}, lambda c: c.opinions(artist="Chet Baker")),
        ("unlinked", {"since": "2024-03-20"}, lambda c: c.unlinked(since="2024-03-20")),
        ("report", {"table": "artists"}, lambda c: c.report().table("artists")),
        ("days", {}, lambda c: c.days()),
        ("reactions", {}, lambda c: c.station_day().rows()),
    ],
)
def test_rows_are_as_printed_and_as_described(client, sample, path, parameters, ask):
    printed = with_iso_times(ask(sample)).write_ndjson()
    assert printed
    served = rows(client, path, **parameters)
    assert served == list(map(json.loads, printed.splitlines()))
    description = client.get("/api/openapi.json").json()
    reply = description["paths"][f"/api/{path}"]["get"]["responses"]["200"]
    models = description["components"]["schemas"]
    assert set(served[0]) in map(set, reference._fields(reference._json_schema(reply), models))


def test_every_engine_is_served(collection, fill, client_of):
    client = client_of(fill(collection))
    assert client.get("/api/info").json()["plays"] == 5
    assert [row["artist"] for row in rows(client, "search", q="take")] == ["Miles Davis"]
    assert "take 24" in client.get("/artist", params={"name": "Miles Davis"}).text
    assert "1 post matches" in client.get("/search?q=jazz&in=posts&where=place=oslo").text
    assert "Chet Baker" in client.get("/artists?tag=jazz").text
    for page in ["/search?q=like+Miles+Davis", "/map?artist=chet", "/entities?text=Bach", "/api"]:
        assert client.get(page).status_code == 200
    assert "is glorious" in client.get("/on-air").text
    for page in ["/", "/search?q=jazz&in=posts", "/artists", "/map", "/on-air.csv", "/api/health"]:
        assert client.get(page).status_code == 200
    collection.ingest(pl.DataFrame({"artist": ["Chet Baker"], "text": ["one more take"]}))
    assert len(rows(client, "search", q="take")) == 2


@pytest.mark.parametrize("path", ["search?q=take&in=posts", "posts?artist=Miles+Davis"])
def test_following_next_offset_gives_each_row_once(client, path):
    seen, offset = [], 0
    while offset is not None:
        page = client.get(f"/api/{path}&n=5&offset={offset}").json()
        assert len(page["rows"]) == 5
        seen, offset = seen + [row["id"] for row in page["rows"]], page["next_offset"]
    assert len(seen) == len(set(seen)) == 25


def test_a_search_says_how_many_match_and_what_it_changed(client):
    reply = client.get("/api/search?q=trumpit&q=guitar&in=posts&n=1").json()
    assert [row["query"] for row in reply["rows"]] == ["trumpit", "guitar"]
    assert reply["total"] == 26 + 8
    assert reply["changes"] == [{"typed": "trumpit", "searched": ["trumpet"], "reason": "spelling"}]


def test_every_example_on_the_api_page_answers(client):
    examples = re.findall(r'curl \'<a href="([^"]+)"', client.get("/api").text)
    assert len(examples) > 15
    for example in examples:
        assert client.get(html.unescape(example)).status_code == 200, example


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("trends?tz=Mars", "tz 'Mars' is no time zone"),
        ("tags?artist=AC/DC&terms=artist_names", "or method=paper"),
        ("search?q=jazz&terms=lastfm_toptags_overall", "No term set"),
    ],
)
def test_an_error_speaks_of_parameters_and_not_of_options(client, path, advice):
    detail = client.get(f"/api/{path}").json()["detail"]
    assert advice in detail
    assert "--" not in detail


def test_texts_in_a_body_are_numbered_from_one(client):
    reply = client.post("/api/entities", json={"texts": ["", "loving this Sibelius"]})
    [found] = reply.json()["rows"]
    assert (found["post_id"], found["start"], found["name"]) == ("2", 12, "Jean Sibelius")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("similar?artist=Miles+Davies", 404, "Did you mean 'Miles Davis'"),
        ("similar?artist=Nobody+Yet", 404, "no post"),
        ("similar", 422, "artist: Field required"),
        ("similar?artist=AC/DC&method=neural", 422, "method:"),
        ("search?q=jazz&n=101", 422, "n: Input should be less than or equal to 100"),
        ("search?q=jazz&offset=1001", 422, "offset:"),
        ("search?q=jazz&terms=moods", 404, "No term set 'moods'"),
        ("search?q=jazz&since=soon", 400, "soon"),
        pytest.param(f"search?q={'a' * 1001}", 422, "at most 1000", id="long query"),
        ("plays?n=1001", 422, "1000"),
        *(
            (f"{path}?station=Nowhere", 404, "No station 'Nowhere'")
            for path in ("reactions", "plays", "links", "requests", "unlinked", "report")
        ),
        ("nothing", 404, "Nothing is at this address"),
    ],
)
def test_a_mistake_gets_its_cause(client, path, status, cause):
    reply = client.get(f"/api/{path}")
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b" " * 1_000_001, 413, id="large"),
        pytest.param(iter([b" " * 600_000] * 2), 413, id="large, of no stated length"),
        pytest.param(json.dumps({"texts": ["a"] * 101}), 422, id="many texts"),
        pytest.param(json.dumps({"texts": ["a" * 20_001]}), 422, id="long text"),
        pytest.param(b"[" * 100_000, 400, id="deep"),
        (rb'{"texts": ["\ud800"]}', 422),
        (b'{"texts": [], "model": "a/folder"}', 422),
    ],
)
def test_bodies_are_bounded(client, body, status):
    reply = client.post("/api/entities", content=body, headers={"content-type": "application/json"})
    assert reply.status_code == status
    assert ("1,000,000 bytes" in reply.json()["detail"]) == (status == 413)


def test_the_csv_has_local_times_and_no_formula(client):
    reply = client.get("/on-air.csv", params={"station": "Radio/3?", "day": "2024-07-01"})
    table = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert [row["play_id"] for row in table] == ["a", "a", "b", "c"]
    assert table[0]["start"] == "2024-07-01T19:00:00Z"
    assert table[0]["local_start"] == "2024-07-01T20:00:00+01:00"
    assert table[1]["text"].startswith("'=1+1")


def test_answers_follow_the_collection_from_before_it_exists(tmp_path, client_of):
    collection = overheard.open(tmp_path / "new")
    client = client_of(collection)
    assert client.get("/api/health").json() == {"status": "ok"}
    assert "overheard ingest" in client.get("/api/info").json()["detail"]
    for page in ["/", "/search?q=a", "/artists", "/artist?name=a", "/on-air", "/map"]:
        assert "overheard ingest" in words_of(client.get(page))
    assert "Jean Sibelius" in client.get("/entities?text=loving this Sibelius").text
    assert not (tmp_path / "new").exists()

    search = "/api/search?q=piano&in=posts"
    collection.ingest(pl.DataFrame({"id": ["1"], "text": ["calm piano"]}))
    assert "ingest --plays" in words_of(client.get("/on-air"))
    assert "calm piano" in words_of(client.get("/search?q=piano"))  # there is no artist to find
    for page in ["/", "/artists", "/map"]:
        assert "ingest --artists" in words_of(client.get(page))
    unchanged = {"If-None-Match": client.get(search).headers["etag"]}
    assert client.get(search, headers=unchanged).status_code == 304

    collection.ingest(pl.DataFrame({"id": ["2"], "text": ["loud piano"]}))
    assert len(client.get(search, headers=unchanged).json()["rows"]) == 2
    collection.forget("1")
    assert "calm" not in client.get(search).text


def test_a_page_is_of_one_state_though_an_ingest_lands_while_it_is_made(
    tmp_path, client_of, monkeypatch
):
    collection = overheard.open(tmp_path)
    collection.ingest(pl.DataFrame({"artist": ["Low"], "text": ["first words"]}))
    posts = overheard.Collection.posts

    def ingest_and_then_list(pinned, *arguments, **options):
        overheard.open(tmp_path).ingest(pl.DataFrame({"artist": ["Low"], "text": ["latecomer"]}))
        return posts(pinned, *arguments, **options)

    monkeypatch.setattr(overheard.Collection, "posts", ingest_and_then_list)
    client = client_of(collection)
    during, after = (client.get("/artist?name=Low").text for _ in range(2))
    assert ("1 post<" in during, "latecomer" in during) == (True, False)
    assert ("2 posts<" in after, "latecomer" in after) == (True, True)


def test_recent_answers_are_reused_within_a_bound(sample, client_of, monkeypatch):
    asked, suggest = [], overheard.Collection.suggest
    monkeypatch.setattr(answers, "MAX_KEPT_BYTES", 2_500)  # room for two
    monkeypatch.setattr(
        overheard.Collection, "suggest", lambda c, q, n: asked.append(q) or suggest(c, q, n=0)
    )
    client = client_of(sample)
    for typed in "abacab":
        rows(client, "suggest", q=typed)
    assert "".join(asked) == "abcb"


def test_unreadable_records_fail_the_health_check_without_naming_their_place(tmp_path, client_of):
    (tmp_path / "records.sqlite").write_bytes(b"not a database" * 100)
    client = client_of(overheard.open(tmp_path))
    health = client.get("/api/health")
    assert (health.status_code, client.get("/").status_code) == (503, 503)
    assert tmp_path.name not in health.text
    assert "backup" in client.get("/api/info").json()["detail"]


@pytest.mark.parametrize(
    "path",
    [
        "/search?q={}",
        "/search?q=jazz&artist={}",
        "/search?q=jazz&since={}",
        "/search?q=jazz&in=posts&until={}",
        "/artist?name={}",
        "/on-air?day={}",
        "/on-air.csv?station={}",
        "/map?artist={}",
        "/entities?text={}",
        "/static/{}",
        "/api/suggest?q={}",
        "/api/plays?until={}",
        "/api/plays?tz=Asia/Tokyo&since={}",
        "/api/trends?tz={}",
        "/api/trends?by=week&rising=true&since={}",
    ],
)
def test_extreme_values_are_answered_or_refused(client, path):
    for value in ["", "+", "%00", "%ED%A0%80", "%22-", "0001-01-01", "9999-12-31T23:59:59"]:
        assert client.get(path.format(value)).status_code < 500, value
