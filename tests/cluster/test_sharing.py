"""Writers and readers at once, other machines, and other people's indexes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import overheard
from tests.made_up import answers, found, frame, posts_by, random_posts, tf


def test_two_first_writers_take_turns(server_url, name, direct, embedded):
    rows, start = random_posts(40), threading.Barrier(2)

    def ingest(own):
        with overheard.open(f"{server_url}/{name}") as collection:
            collection.exists()
            start.wait()
            collection.ingest(frame(*own))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(ingest, [rows[:30], rows[15:]]))
    embedded.ingest(frame(*rows))
    assert answers(direct) == answers(embedded)


def test_readers_never_see_half_a_write_or_half_a_rebuild(via, direct, server, name):
    writer, stand_in = via()
    direct.ingest(posts_by(A="jazz", B="rock"))
    aliases = f"{name}.posts,{name}.terms.all_terms,{name}.terms.dictionary"
    one_at_a_time, seen, counted = threading.Lock(), set(), set()

    def look_after_each_change(request):
        with one_at_a_time:
            reply = stand_in.forward(request)
            if request.changes_something:
                seen.add((*found(direct, "jazz"), *sorted(direct.search("jazz")["artist"])))
                counted.add(server.get(f"{aliases}/_count?q=text:jazz").json()["count"])
        return reply

    stand_in.answer = look_after_each_change
    writer.ingest(frame({"id": "B1", "artist": "B", "text": "jazz"}))
    with direct.snapshot() as begun_before:
        writer.rebuild()
        with pytest.raises(overheard.UnavailableError, match="changed while it was being read"):
            tf(begun_before, "dictionary")
    assert tf(direct, "dictionary") == {"A": {"jazz": 1}, "B": {"jazz": 1, "rock": 1}}
    assert seen == {("A0", "A"), ("A0", "B1", "A", "B")}
    assert counted == {3, 6}


def test_a_reader_keeps_its_state_unless_posts_are_forgotten(direct, server, name):
    direct.ingest(posts_by(A="jazz", B="secret"))
    with direct.snapshot() as earlier:
        direct.ingest(frame({"id": "A0", "artist": "A", "text": "soul"}), replace=True)
        assert found(earlier, "jazz OR soul") == found(earlier, "jazz") == ["A0"]
        assert tf(earlier) == {"A": {"jazz": 1}, "B": {"secret": 1}}

        direct.forget("B0")
        with pytest.raises(overheard.UnavailableError, match="changed while it was being read"):
            found(earlier, "secret")
    behind_aliases = ",".join(server.get(f"{name}.*/_alias").json())
    assert "secret" not in server.get(f"{behind_aliases}/_search?size=100").text


def test_another_machine_needs_only_the_url(server_url, name, embedded, command, tmp_path):
    url = f"{server_url}/{name}"
    embedded.ingest(frame(*random_posts(30)), terms={"moods": frame({"term": "calm"})})
    command("copy", tmp_path / "embedded", url, "--shards", 2)
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.setenv("OVERHEARD_CACHE", str(tmp_path / "elsewhere"))
        command("copy", url, "back")
    with overheard.open(tmp_path / "back") as back:
        assert answers(back) == answers(embedded)


def test_a_restored_snapshot_meets_nothing_stale_in_the_cache(direct, server, name):
    direct.ingest(posts_by(A="jazz"))
    head = server.get(f"{name}.overheard/_source/head").json()
    direct.ingest(posts_by(B="rock"))
    assert tf(direct)["B"] == {"rock": 1}

    # Undo the second write as a restore would; a test server has no snapshot repository.
    indexes = ",".join(server.get(f"{name}.*/_alias").json())
    unmark = {"script": "ctx._source.remove('retired')"}
    server.post(f"{indexes}/_delete_by_query?q=written:2&refresh").raise_for_status()
    server.post(f"{indexes}/_update_by_query?q=retired:2&refresh", json=unmark).raise_for_status()
    server.put(f"{name}.overheard/_doc/head", json=head).raise_for_status()

    direct.ingest(posts_by(B="soul"))
    assert tf(direct) == {"A": {"jazz": 1}, "B": {"soul": 1}}


def test_nothing_outside_the_collections_names_is_touched(direct, server, name):
    def others():
        indexes = server.get(",".join(foreign)).raise_for_status().json()
        return indexes, server.get(f"{','.join(foreign)}/_count").json()["count"]

    lookalike = f"{name}.posts.0123456789ab-1"
    foreign = [name, f"{name}-2.posts", f"{name}.plays", lookalike]
    for index in foreign:
        server.put(f"{index}/_doc/1?refresh=true", json={}).raise_for_status()
    before = others()

    direct.ingest(posts_by(A="jazz"))
    with pytest.raises(overheard.InputError, match=rf"{name}\.plays that is not this collection's"):
        direct.ingest(plays=frame({"start": "2024-03-01T09:00Z", "title": "Air"}))
    direct.rebuild()
    direct.drop()
    assert others() == before
    assert sorted(server.get(f"{name}*/_alias").json()) == sorted(foreign)
