"""The ``elasticsearch`` client, against a stand-in with Elasticsearch's headers."""

import overheard
from overheard.indexer import loads
from overheard.indexer.annotations.requests import REQUESTS
from overheard.indexer.workers import sliced
from tests.made_up import answers, frame, posts_by, random_posts


def test_every_kind_of_request_is_in_the_api_reference(via, name, embedded, monkeypatch):
    from tests.cluster import reference

    # Version 8 refuses the headers of the newest client, and version 9 takes those of the last.
    collection, eight = via("8.19.0")
    same, nine = via("9.1.0")
    rows = [{**post, "likes": 1} for post in random_posts(40)]
    for each in (collection, embedded):
        each.ingest(frame(*rows[:30]), plays=frame({"start": "2024-03-01T09:00Z", "title": "Air"}))
        each.ingest(frame(*rows))
        each.forget("p3")
    # Workers' requests, while another's job keeps their index from being deleted.
    monkeypatch.setattr(loads, "SHARE_BYTES", 1_000)
    monkeypatch.setattr(sliced, "SLICE_POSTS", 20)
    with collection._backend.crew():
        for each in (collection, embedded):
            each.ingest(posts_by(A=["jazz"] * 9))
            sliced.refresh_annotations(each.view, each._backend, REQUESTS)
    with overheard.open(f"{nine.url}/{name}", replicas=0) as unreplicated:
        unreplicated.rebuild()
    assert answers(same) == answers(embedded)
    collection.drop()
    assert not same.exists()

    requests = eight.requests + nine.requests
    assert set(map(reference.check, requests)) == reference.ENDPOINTS.keys()
    agents = {sent.headers["user-agent"].partition("/")[0] for sent in requests if sent.path != "/"}
    assert agents == {"elasticsearch-py"}
