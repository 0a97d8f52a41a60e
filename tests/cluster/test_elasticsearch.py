"""The ``elasticsearch`` client, against a stand-in with Elasticsearch's headers."""

import overheard
from tests.made_up import answers, frame, random_posts


def test_every_kind_of_request_is_in_the_api_reference(via, name, embedded):
    from tests.cluster import reference

    # Version 8 refuses the headers of the newest client, and version 9 takes those of the last.
    collection, eight = via("8.19.0")
    same, nine = via("9.1.0")
    rows = [{**post, "likes": 1} for post in random_posts(40)]
    for each in (collection, embedded):
        each.ingest(frame(*rows[:30]), plays=frame({"start": "2024-03-01T09:00Z", "title": "Air"}))
        each.ingest(frame(*rows))
        each.forget("p3")
        each.refresh()
    with overheard.open(f"{nine.url}/{name}", replicas=0) as unreplicated:
        unreplicated.rebuild()
    assert answers(same) == answers(embedded)
    collection.drop()
    assert not same.exists()

    requests = eight.requests + nine.requests
    assert set(map(reference.check, requests)) == reference.ENDPOINTS.keys()
    agents = {sent.headers["user-agent"].partition("/")[0] for sent in requests if sent.path != "/"}
    assert agents == {"elasticsearch-py"}
