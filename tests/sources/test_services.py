"""The collectors, against loopback servers that follow each service's documented behaviour."""

import logging
import signal
import subprocess
import sys
from urllib.parse import unquote_plus

import polars as pl
import pytest

from overheard.errors import InputError, UnavailableError
from overheard.sources.services import IncompleteError, collect
from tests.sources.servers import KEY, Bluesky, Mastodon, X, lastfm

pytestmark = pytest.mark.usefixtures("waits")


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("X_BEARER_TOKEN", KEY)
    monkeypatch.setenv("LASTFM_API_KEY", KEY)


def stored(collection):
    found = collection.search("song", "posts", n=10_000)["text"]
    return sorted(int(text.split()[1]) for text in found)


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


every_platform = pytest.mark.parametrize("platform", [Mastodon, Bluesky, X])


@every_platform
def test_an_artist_gets_up_to_the_limit_and_more_when_it_is_raised(platform, serve, collection):
    url = serve(platform(100)).url
    result = collect(collection, platform.name, artists="AC/DC", limit=45, base_url=url)
    assert stored(collection) == list(range(56, 101))
    assert str(result).endswith(": 45 posts (45 new or changed)")
    collect(collection, platform.name, artists="AC/DC", limit=60, base_url=url)
    assert stored(collection) == list(range(41, 101))
    assert collection.artists().select("artist", "posts").rows() == [("AC/DC", 60)]


@every_platform
def test_a_failed_run_keeps_its_posts_and_resumes(platform, serve, collection):
    service = platform(100)
    server = serve(service)
    service.faults = dict.fromkeys(range(2, 7), (502, "<html>Bad gateway</html>"))
    with pytest.raises(IncompleteError, match=r"502.* incomplete; .*40 posts"):
        collect(collection, platform.name, "#radio3", base_url=server.url)
    assert stored(collection) == list(range(61, 101))
    result = collect(collection, platform.name, "#radio3", base_url=server.url)
    assert (stored(collection), result.fetched["posts"]) == (list(range(1, 101)), 60)
    assert not any("elsewhere" in request.path for request in server.requests)


@every_platform
def test_following_leaves_no_gap_and_outlasts_an_outage(platform, serve, collection, waits):
    service, rounds = platform(0), []

    def after_round(result):
        rounds.append(None if isinstance(result, IncompleteError) else result.new["posts"])
        if len(rounds) == 5:
            raise KeyboardInterrupt
        service.count = [5, 95, 95, 95][len(rounds) - 1]
        if len(rounds) == 2:
            service.faults = dict.fromkeys(range(service.calls + 2, service.calls + 7), (None, ""))

    url = serve(service).url
    with pytest.raises(KeyboardInterrupt):
        collect(collection, platform.name, "#r", base_url=url, follow=after_round, interval=77)
    assert rounds == [0, 5, None, 50, 0]
    assert stored(collection) == list(range(1, 96))
    assert waits.count(77) == 4


@every_platform
def test_a_given_limit_paces_later_rounds_and_leaves_no_gap(platform, serve, collection):
    service = platform(5)
    url = serve(service).url
    collect(collection, platform.name, "#r", limit=10, base_url=url)
    service.count = 30
    rounds = [collect(collection, platform.name, "#r", limit=10, base_url=url) for _ in range(3)]
    assert [each.new["posts"] for each in rounds] == [10, 10, 5]
    assert [bool(each.notes) for each in rounds] == [True, True, False]
    assert stored(collection) == list(range(1, 31))


def test_following_outlasts_a_collection_that_is_busy_or_down(serve, collection):
    service, rounds = X(3), []
    server = serve(service)

    def down(*arguments, **options):
        raise UnavailableError("Another process has been writing.")

    def after_round(result):
        rounds.append(str(result))
        if len(rounds) == 1:
            service.count = 5
            collection.ingest = down
        elif len(rounds) == 2:
            collection.bookmark = down
        elif len(rounds) == 3:
            assert len(server.requests) == 2  # nothing more is paid for meanwhile
            del collection.ingest, collection.bookmark
        else:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collect(collection, "x", "#r", base_url=server.url, follow=after_round)
    assert ["not all stored" in each for each in rounds] == [False, True, True, False]
    assert rounds[-1] == "X: 2 posts (2 new or changed)"
    assert stored(collection) == [1, 2, 3, 4, 5]


def test_bluesky_finds_a_post_that_was_indexed_late(serve, collection):
    service, late = Bluesky(50), ["song 48"]

    def answer(request):
        page = service(request)
        return page | {"posts": [p for p in page["posts"] if p["record"]["text"] not in late]}

    url = serve(answer).url
    collect(collection, "bluesky", "#r", base_url=url)
    assert 48 not in stored(collection)
    late.clear()
    assert collect(collection, "bluesky", "#r", base_url=url).new["posts"] == 1
    assert stored(collection) == list(range(1, 51))


@every_platform
def test_a_rejected_query_fails_the_run_once_the_others_are_done(platform, serve, collection):
    service = platform(3)

    def answer(request):
        is_bad = "bad query" in request.params.values()
        return (400, {"error": "BadQueryString"}) if is_bad else service(request)

    url = serve(answer).url
    with pytest.raises(IncompleteError, match=r"^bad query: .*3 posts") as raised:
        collect(collection, platform.name, ["bad query", "#r"], base_url=url)
    assert raised.value.is_passing
    with pytest.raises(IncompleteError, match=r"^bad query: "):
        collect(collection, platform.name, "bad query", base_url=url, follow=pytest.fail)


def test_x_spends_no_more_than_it_has_said(serve, collection):
    collection.ingest(artists=pl.DataFrame({"artist": [f"Band {n}" for n in range(3_000)]}))
    service, said, billed = X(100), [], []

    def answer(request):
        assert said
        page = service(request)
        users = [{"id": post["id"]} for post in page["data"]]
        billed.append(len(users) * (2 * 0.005 + 0.01))
        return page | {"includes": {"users": users, "tweets": users}}

    server = serve(answer)
    for budget, most in ((None, 5), (1.0, 1)):
        billed.clear()
        with pytest.raises(IncompleteError, match="raise --budget"):
            collect(collection, "x", base_url=server.url, budget=budget, announce=said.append)
        assert said[-1].startswith(f"This costs at most ${most}.00")
        assert most - 0.25 < sum(billed) <= most


def test_x_is_asked_by_its_newer_names_if_it_rejects_the_older(serve, collection):
    service = X(3)
    fault = {"errors": [{"message": "The query parameter [tweet.fields] is not one of [query]"}]}
    server = serve(lambda ask: (400, fault) if "tweet.fields" in ask.params else service(ask))
    assert collect(collection, "x", "#r", base_url=server.url).new["posts"] == 3
    assert "note_post" in server.requests[-1].params["post.fields"]


@pytest.mark.parametrize("access", ["disabled", "authenticated", "public"])
def test_a_closed_mastodon_feed_is_told_from_an_empty_one(serve, collection, access):
    feeds = {"hashtag_feeds": {"local": access, "remote": "disabled"}}
    about = {"configuration": {"timelines_access": feeds}}
    url = serve(lambda request: about if request.path == "/api/v2/instance" else []).url
    if access == "public":
        assert str(collect(collection, "mastodon", "#r", base_url=url)) == "Mastodon: nothing new"
    else:
        with pytest.raises(IncompleteError, match="feeds are disabled"):
            collect(collection, "mastodon", "#r", base_url=url)


def test_the_crawl_of_known_artists_resumes_at_the_artist_where_it_stopped(serve, collection):
    names = ["Air", "Can", "Sigur Rós", "!!!"]
    collection.ingest(artists=pl.DataFrame({"artist": names}))
    service = Mastodon(3)
    service.faults = {2: (401, {"error": "This method requires an authenticated user"})}
    server = serve(service)
    with pytest.raises(IncompleteError, match="MASTODON_ACCESS_TOKEN"):
        collect(collection, "mastodon", limit=3, base_url=server.url)
    result = collect(collection, "mastodon", limit=3, base_url=server.url)
    tags = [unquote_plus(request.path.rpartition("/")[2]) for request in server.requests]
    assert tags == ["Air", "Can", "Can", "SigurRós"]
    assert result.notes == ["!!! cannot be searched for on mastodon."]


@pytest.mark.parametrize("reply", [(200, []), (404, {"error": "Record not found"})])
def test_an_unused_hashtag_is_no_error(serve, collection, reply):
    result = collect(collection, "mastodon", "nothing", base_url=serve(lambda _: reply).url)
    assert str(result) == "Mastodon: nothing new"


@every_platform
@pytest.mark.parametrize("reply", ["<html>Welcome</html>", {"posts": 5, "data": 5}, [7]])
def test_a_server_that_is_not_the_service_gets_a_message(platform, reply, serve, collection):
    with pytest.raises(IncompleteError, match=r"at 127\.0\.0\.1"):
        collect(collection, platform.name, "#r", base_url=serve(lambda _: reply).url)


def test_anonymous_bluesky_keeps_its_first_page_and_says_to_log_in(serve, collection):
    service = Bluesky(100)
    service.faults = {2: (403, "<html>Forbidden</html>")}
    with pytest.raises(IncompleteError, match=r"Log in: set BLUESKY_HANDLE.*incomplete"):
        collect(collection, "bluesky", "#radio3", base_url=serve(service).url)
    assert len(stored(collection)) == 40


def test_bluesky_logs_in_once_and_refreshes(serve, collection, monkeypatch, tmp_path):
    monkeypatch.setenv("BLUESKY_HANDLE", "ann.example")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", KEY)
    service = Bluesky(100)

    def answer(request):
        token = request.headers["Authorization"]
        if request.body == {"identifier": "ann.example", "password": KEY}:
            return {"accessJwt": "first-jwt", "refreshJwt": "refresh-jwt"}
        if request.path.endswith("refreshSession") and token == "Bearer refresh-jwt":
            return {"accessJwt": "second-jwt", "refreshJwt": "refresh-jwt"}
        if token != "Bearer second-jwt" and service.calls:
            return 400, {"error": "ExpiredToken"}
        return service(request)

    server = serve(answer)
    collect(collection, "bluesky", "#radio3", base_url=server.url)
    assert len(stored(collection)) == 100
    assert sum(request.path.endswith("createSession") for request in server.requests) == 1
    assert b"-jwt" not in stored_bytes(tmp_path)


def test_x_starts_afresh_when_its_place_has_expired(serve, collection):
    service = X(5)

    def answer(request):
        expired = "since_id" in request.params
        return (400, {"title": "Invalid Request"}) if expired else service(request)

    url = serve(answer).url
    collect(collection, "x", "#r", base_url=url)
    service.count = 8
    collect(collection, "x", "#r", base_url=url)
    assert stored(collection) == list(range(1, 9))


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "120"},
        {"x-rate-limit-reset": "1800000120"},
        {"RateLimit-Reset": "1800000120"},
        {"X-RateLimit-Reset": "2024-07-01T19:02:00.000Z", "Date": "Mon, 01 Jul 2024 19:00:00 GMT"},
    ],
)
def test_a_rate_limit_is_waited_out(serve, collection, waits, headers):
    service = X(3)
    service.faults = {1: (429, {"title": "Too Many Requests"}, headers)}
    assert collect(collection, "x", "#r", base_url=serve(service).url).fetched["posts"] == 3
    assert waits == [120]


def test_a_spent_allowance_is_waited_out_before_the_next_call(serve, collection, waits):
    spent = {"x-rate-limit-remaining": "0", "x-rate-limit-reset": "1800000030"}
    service = X(3)
    service.faults = {1: (200, {"meta": {"result_count": 0, "next_token": "4"}}, spent)}
    assert collect(collection, "x", "#r", base_url=serve(service).url).fetched["posts"] == 3
    assert waits == [30]


def test_a_limit_of_hours_ends_the_run(serve, collection, waits):
    url = serve(lambda _: (429, {}, {"Retry-After": "7200"})).url
    with pytest.raises(IncompleteError, match="another 120 minutes"):
        collect(collection, "x", "#r", base_url=url)
    assert waits == []


@pytest.mark.parametrize("service", ["x", "lastfm"])
def test_a_key_does_not_follow_a_redirect_to_another_server(serve, collection, service):
    other = serve(lambda _: {})
    first = serve(lambda _: (302, "", {"Location": f"{other.url}/?api_key={KEY}"}))
    with pytest.raises(IncompleteError, match="points to") as raised:
        collect(collection, service, artists="Can", base_url=first.url)
    assert other.requests == []
    assert KEY not in str(raised.value)


def test_a_redirect_within_the_server_is_followed(serve, collection):
    service = X(3)
    service.faults = {1: (307, "", {"Location": "/moved?max_results=10"})}
    assert collect(collection, "x", "#r", base_url=serve(service).url).fetched["posts"] == 3


def test_a_key_is_in_no_log_message_or_file(serve, collection, caplog, tmp_path):
    def answer(request):
        if request.params["method"] == "tag.getTopTags":
            return {"toptags": {"tag": {"name": "rock", "count": "9"}}}
        return {"error": 10, "message": f"Invalid API key {request.params['api_key']}"}

    with caplog.at_level(logging.DEBUG), pytest.raises(IncompleteError) as raised:
        collect(collection, "lastfm", base_url=serve(answer).url)
    assert "Check LASTFM_API_KEY" in str(raised.value)
    assert "api_key=***" in caplog.text
    assert "s3cr3t" not in caplog.text + str(raised.value)
    assert b"s3cr3t" not in stored_bytes(tmp_path)


def test_mistakes_are_caught_before_any_call(serve, collection, monkeypatch):
    server = serve(lambda _: {})
    with pytest.raises(InputError, match="no password"):
        collect(collection, "x", "#r", base_url=server.url.replace("//", "//me:pw@"))
    with pytest.raises(InputError, match="Nothing to search for"):
        collect(collection, "x", base_url=server.url)
    with pytest.raises(InputError, match="no service 'myspace'"):
        collect(collection, "myspace", base_url=server.url)
    monkeypatch.delenv("X_BEARER_TOKEN")
    with pytest.raises(InputError, match="Set X_BEARER_TOKEN"):
        collect(collection, "x", "#r", base_url=server.url)
    assert server.requests == []


def test_a_key_does_not_cross_a_network_unencrypted(serve, collection, monkeypatch):
    monkeypatch.setattr("overheard.sources.services.http._is_loopback", lambda _: False)
    server = serve(lambda _: {})
    with pytest.raises(InputError, match="unencrypted"):
        collect(collection, "x", "#r", base_url=server.url)
    assert server.requests == []


def known_tags(collection):
    with collection.view() as snapshot:
        return snapshot.table("tags")


def test_lastfm_gives_top_artists_their_tags_and_the_overall_list(serve, collection, waits):
    collection.ingest(pl.DataFrame({"artist": ["Air"], "text": ["dreamy t7"]}))
    pages = {"Air": {"name": "Dreamy", "count": "100"}, "Can": [{"name": "krautrock", "count": 9}]}
    busy = [{"error": 29, "message": "Rate limit exceeded"}]
    server = serve(lambda request: busy.pop() if busy else lastfm(pages)(request))
    result = collect(collection, "lastfm", base_url=server.url)
    tags = known_tags(collection)
    assert tags.drop_nulls().rows() == [("Air", "dreamy", 100), ("Can", "krautrock", 9)]
    assert tags["artist"].null_count() == 250
    assert result.notes == ["Nobody is not on last.fm."]
    assert collection.profile("Air", terms="lastfm_toptags_overall")["term"].to_list() == ["t7"]

    assert set(waits) == {1}

    for refresh, asked in ((False, 0), (True, 3)):
        server.requests.clear()
        collect(collection, "lastfm", base_url=server.url, refresh=refresh)
        assert sum("artist" in request.params for request in server.requests) == asked


@pytest.mark.parametrize("decode", [unquote_plus, str], ids=["twice", "once"])
def test_a_plus_sign_reaches_lastfm(serve, collection, decode):
    names = ["+44", "Florence + The Machine"]
    pages = {name: {"name": "right"} for name in names}
    pages |= {name.replace("+", " "): {"name": "wrong"} for name in names}
    collect(collection, "lastfm", artists=names, base_url=serve(lastfm(pages, decode)).url)
    assert known_tags(collection).drop_nulls().select("artist", "tag").rows() == [
        (name, "right") for name in names
    ]


def test_another_artists_page_is_never_used(serve, collection):
    url = serve(lastfm({"44": {"name": "wrong"}}, lambda _: "44")).url
    result = collect(collection, "lastfm", artists="+44", base_url=url)
    assert result.notes == ["+44 was answered with the page of '44', which was not used."]
    assert known_tags(collection).drop_nulls().is_empty()


def test_musicbrainz_adds_aliases_and_names_what_it_lacks(serve, collection, waits, monkeypatch):
    monkeypatch.setenv("MUSICBRAINZ_CONTACT", "me@example.org")
    names = ["Prokofiev", "Nirvana", 'No "Body"', "a-ha"]
    collection.ingest(
        pl.DataFrame({"text": ["Prokofieff tonight"]}),
        artists=pl.DataFrame({"artist": names, "mbid": [None, None, None, "id-a"]}),
    )
    aliases = ["Prokofiev", "Prokofieff"]
    hits = [
        {"id": "id-near", "name": "Prokofiev Quartet", "score": 100},
        {
            "id": "id-p",
            "name": "Прокофьев",
            "score": 90,
            "aliases": [
                *({"name": name} for name in aliases),
                {"name": "Serg", "type": "Search hint"},
            ],
        },
        *({"id": f"id-{n}", "name": "Nirvana", "score": 100} for n in (1, 2)),
    ]
    busy = [(503, {"error": "Your requests are exceeding the allowable rate limit."})]

    def answer(request):
        if request.path == "/ws/2/artist/id-a":
            return {
                "id": "id-a",
                "name": "a‐ha",
                "aliases": [{"name": "Nirvana"}, {"name": "アーハ"}],
            }
        return busy.pop() if busy else {"artists": hits}

    server = serve(answer)
    result = collect(collection, "musicbrainz", base_url=server.url)
    found = collection.artists().drop_nulls("mbid").sort("artist")
    assert found.select("artist", "aliases", "mbid", "posts").rows() == [
        ("Prokofiev", ["Prokofieff", "Прокофьев"], "id-p", 1),
        ("a-ha", ["アーハ"], "id-a", 0),
    ]
    assert sorted(note[:26] for note in result.notes) == [
        "Nirvana is the name of sev",
        'No "Body" is not in MusicB',
    ]
    assert waits == [1] * 4
    assert "me@example.org" in server.requests[0].headers["User-Agent"]
    assert any(r'artist:"No \"Body\""' in each.params.get("query", "") for each in server.requests)

    platform = serve(X(1))
    collect(collection, "x", verified=True, base_url=platform.url)
    assert sorted(each.params["query"] for each in platform.requests) == ['"Prokofiev"', '"a-ha"']


def test_the_papers_crawl_through_the_command_line(serve, command, tmp_path):
    tagged = serve(lastfm({"Can": {"name": "song", "count": 100}}))
    done = command("collect", "lastfm", "-n", "2", "--base-url", tagged.url)
    assert done.stderr.splitlines()[0] == "Nobody is not on last.fm."
    catalogue = serve(lambda _: {"artists": [{"id": "id-c", "name": "Can", "aliases": []}]})
    done = command("collect", "musicbrainz", "--base-url", catalogue.url)
    assert done.stderr.splitlines()[0] == "Nobody is not in MusicBrainz."

    service = X(100)
    service.faults = {2: (401, {"title": f"Unauthorized: {KEY}"})}
    crawl = ["collect", "x", "--verified", "-n", "50", "--base-url", serve(service).url]
    done = command(*crawl, status=1)
    assert "Unauthorized: ***" in done.stderr
    assert "incomplete; what it fetched is kept (X: 40 posts" in done.stderr
    cost, result = command(*crawl).stderr.splitlines()
    assert cost.startswith("This costs at most $5.00")
    assert result == "X: 10 posts (10 new or changed)"
    profile = command("profile", "Can", "--terms", "lastfm_toptags_collection", "--format", "jsonl")
    assert [(row["term"], row["tf"]) for row in profile.rows] == [("song", 50)]
    assert b"s3cr3t" not in stored_bytes(tmp_path)


def test_a_stations_hashtag_is_followed_until_interrupted(serve, collection, tmp_path):
    service = Mastodon(3)
    options = ["--station", "r3", "--follow", "--interval", "1", "--base-url", serve(service).url]
    arguments = [sys.executable, "-m", "overheard", "collect", "mastodon", "#radio3", *options]
    with subprocess.Popen(
        [*arguments, "-c", tmp_path / "collection"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a runner may ignore it
    ) as process:
        try:
            assert process.stderr.readline() == "Mastodon: 3 posts (3 new or changed)\n"
            service.count = 5
            news = next(line for line in process.stderr if "nothing new" not in line)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (news, process.returncode) == ("Mastodon: 2 posts (2 new or changed)\n", 130)
    with collection.view() as snapshot:
        assert pl.concat(snapshot.posts())["station"].to_list() == ["r3"] * 5
