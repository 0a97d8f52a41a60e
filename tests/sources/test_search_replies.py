"""Saved replies of Elasticsearch and OpenSearch."""

import json

import pytest

from overheard import InputError

LONG = "W0tpsmIBdwcYyG50zbta"
HITS = [
    {
        "_index": "posts-2024.03.01",
        "_id": LONG,
        "_source": {"post": {"text": "so good"}, "user": {"name": "ana"}, "stats": {"likes": 3}},
    },
    {
        "_index": "posts-2024.03.02",
        "_id": "7",
        "_source": {"post.text": ["too loud"], "user.name": "bo"},
    },
]


def reply(hits):
    return {"took": 1, "timed_out": False, "hits": {"total": {"value": 2}, "hits": hits}}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(reply(HITS), indent=2),
        [reply(HITS[:1]), reply(HITS[1:]), reply([])],  # the pages of a scroll
        [{"responses": [reply(HITS[:1]), reply(HITS[1:])]}],
        [{"rawResponse": reply(HITS)}],  # Kibana's inspector
        HITS,  # elasticdump
        json.dumps(HITS),
    ],
)
def test_hits_are_posts_however_they_were_saved(posts, content):
    read = posts(content)
    assert (read.id, read.text, read.author) == (
        [LONG, "7"],
        ["so good", "too loud"],
        ["ana", "bo"],
    )
    assert read.source == ["posts", "posts-2024.03.02"]  # any day's index may have a 7
    assert read.extra == ['{"stats.likes":3}', None]


def test_columns_name_fields_as_kibana_does(posts):
    source = {"id": "own", "said": {"words": "x"}, "bands": [{"name": "Can"}, {"name": "Neu!"}]}
    content = [reply([{"_index": "a", "_id": "1", "_source": source}])]
    columns = [("text", "_source.said.words"), ("artist", "bands.name")]
    read = posts(content, columns=columns, source="mine")
    assert (read.id, read.source, read.named) == (["own"], ["mine"], [["Can", "Neu!"]])
    assert posts(content, columns=[*columns, ("id", "_id")]).id == ["1"]
    with pytest.raises(InputError, match=r"no column 'body'.*'said\.words'"):
        posts(content, columns=[("text", "body")])


def test_a_reply_may_have_fields_for_a_source_or_no_hits(posts):
    fields = {"text": ["x"], "text.keyword": ["x"], "@timestamp": ["2024-03-01T09:00:00.000Z"]}
    read = posts([reply([{"_index": "a", "_id": "1", "fields": fields}])])
    assert (read.text, read.created_at[0].hour, read.extra) == (["x"], 9, [None])
    assert posts([reply([])]).text == []


def test_a_platforms_records_keep_their_identity(posts, shared):
    (path, *_) = sorted((shared / "samples" / "mastodon").glob("*.json"))
    statuses = json.loads(path.read_text())
    statuses = statuses if isinstance(statuses, list) else [statuses]
    hits = [{"_index": "a", "_id": str(n), "_source": each} for n, each in enumerate(statuses)]
    direct = posts(path).rows.drop("line")
    assert direct.height
    assert posts([reply(hits)]).rows.drop("line").equals(direct)


def test_what_is_no_hit_or_has_no_text_is_named(posts):
    with pytest.raises(InputError, match="line 2: holds no search hits"):
        posts([reply(HITS), {"error": "search_context_missing_exception"}])
    textless = {"_index": "a", "_id": "1", "_source": {"user.name": "cy"}}
    with pytest.raises(InputError, match="hit 3: has no text"):
        posts([reply([*HITS, textless])])
    assert len(posts([reply([*HITS, textless]), {"a": 1}], skip_bad=True).bad_rows) == 2
