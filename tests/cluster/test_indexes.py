"""Ordinary indexes on any number of shards, with nothing cut at a server's limits."""

import polars as pl
import pytest

import overheard
from overheard.records import INCOMING_POST, Batch, conform
from overheard.storage.cluster import paging
from tests.made_up import found, frame, posts_by, tf


def settings(server, name, setting):
    """The values of a setting among the collection's indexes of posts and terms."""
    indexes = server.get(f"{name}.posts,{name}.terms.*/_settings").json()
    return {index["settings"]["index"][setting] for index in indexes.values()}


def test_plain_http_finds_a_name_with_or_without_its_accents(direct, server, name):
    direct.ingest(
        posts_by(Górecki="Paweł conducts Dvořák, not indie rock", B="other"),
        artists=frame({"artist": "Dvořák"}),
        plays=frame({"start": "2024-03-01T09:00Z", "title": "Humoresque", "composer": "Dvořák"}),
    )
    direct.ingest(frame({"id": "2", "artist": "Górecki", "text": "a rewrite leaves no double"}))

    def search(kind, query, field):
        reply = server.get(f"{name}.{kind}/_search", params={"q": query}).raise_for_status()
        return [hit["_source"][field] for hit in reply.json()["hits"]["hits"]]

    for typed in ("Dvořák", "dvorak", "DVORÁK"):
        assert search("posts", f"text:{typed}", "id") == ["Górecki0"]
        assert search("posts", typed, "id") == ["Górecki0"]
        assert search("plays", f"composer.text:{typed}", "title") == ["Humoresque"]
        for term_set in ("all_terms", "artist_names"):
            assert search(f"terms.{term_set}", f"text:{typed}", "artist") == ["Górecki"]
    for query in ("terms:indie_rock", 'text:"Indie Rock"'):
        assert search("terms.dictionary", query, "artist") == ["Górecki"]


def test_the_servers_term_vectors_hold_the_same_counts(direct, server, name):
    direct.ingest(posts_by(A="indie rock, indie jazz"))
    for term_set in ("all_terms", "dictionary"):
        (hit,) = server.get(f"{name}.terms.{term_set}/_search").json()["hits"]["hits"]
        vector = server.get(f"{hit['_index']}/_termvectors/{hit['_id']}").json()["term_vectors"]
        counts = {
            t.replace("_", " "): of["term_freq"] for t, of in vector["terms"]["terms"].items()
        }
        assert counts == tf(direct, term_set)["A"]


def test_document_frequency_is_exact_on_several_shards_and_after_rewrites(
    server_url, server, name, direct
):
    with overheard.open(f"{server_url}/{name}", shards=3, replicas=0) as sharded:
        sharded.ingest(posts_by(A="jazz live", **dict.fromkeys("BCDEFGH", "rock live")))
    for number in range(3):
        direct.ingest(frame({"id": f"more{number}", "artist": "A", "text": "jazz"}))
        counts = direct.profile("A").select("term", "tf", "df").rows()
        assert counts == [("jazz", number + 2, 1), ("live", 1, 8)]
    shards = server.get(f"_cat/shards/{name}.*?format=json&h=index,shard").json()
    divided = {shard["index"].rsplit(".", 2)[0] for shard in shards if shard["shard"] == "2"}
    assert divided == {f"{name}.posts", f"{name}.terms.all_terms"}
    assert settings(server, name, "number_of_replicas") == {"0"}

    with overheard.open(f"{server_url}/{name}", shards=1, replicas=1) as changed:
        changed.rebuild()
    assert settings(server, name, "number_of_shards") == {"1"}
    assert settings(server, name, "number_of_replicas") == {"1"}
    assert direct.profile("A").select("term", "tf", "df").rows() == counts


def test_pages_of_two_give_each_of_five_tied_records_once(server_url, name, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_HITS", 2)
    time, ids = "2024-03-01T09:00:00Z", list("abcde")
    with overheard.open(f"{server_url}/{name}", shards=2) as collection:
        collection.ingest(
            frame(*({"id": id, "artist": id, "text": "jazz", "created_at": time} for id in ids)),
            plays=frame(*({"id": id, "title": "Air", "start": time} for id in ids)),
        )
        assert found(collection, "jazz") == ids
        assert tf(collection) == {id: {"jazz": 1} for id in ids}
        with collection.view() as snapshot:
            assert (
                sorted(pl.concat(snapshot.posts())["id"]) == snapshot.plays()["id"].to_list() == ids
            )


def test_nothing_is_cut_at_ten_thousand(direct):
    ids = pl.int_range(10_050, eager=True).cast(pl.String).sort()
    posts = pl.DataFrame({"id": ids, "artist": "A", "text": "jazz w" + ids})
    direct.ingest(posts)
    (again,) = direct.ingest(posts)
    assert (again.new, again.repeated) == (0, len(ids))
    assert found(direct, "jazz") == ids.to_list()

    direct.ingest(posts_by(A="jazz"))  # which reads all of the artist's posts back
    assert tf(direct)["A"] == {"jazz": len(ids) + 1, **dict.fromkeys("w" + ids, 1)}


def test_a_lost_index_of_terms_is_rebuilt_and_lost_posts_are_reported(direct, server, name):
    def delete(kind):
        (index,) = server.get(f"_alias/{name}.{kind}").json()
        server.delete(index).raise_for_status()

    direct.ingest(posts_by(A="jazz"))
    delete("terms.all_terms")
    with pytest.raises(overheard.UnavailableError, match="overheard rebuild"):
        tf(direct)
    direct.rebuild()
    assert tf(direct) == {"A": {"jazz": 1}}

    delete("posts")
    with pytest.raises(overheard.UnavailableError, match="Restore it from a snapshot"):
        direct.rebuild()


def test_a_name_too_long_to_look_up_is_refused_and_nothing_is_left(direct, server, name):
    post = frame({"id": "1", "text": "jazz", "station": "é" * 4_096})
    with pytest.raises(overheard.InputError, match="at most 8,191 bytes"):
        direct.ingest([Batch(conform(post, INCOMING_POST), "a feed", "frame")])
    assert server.get(f"{name}*/_alias").json() == {}
