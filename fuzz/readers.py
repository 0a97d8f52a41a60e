"""Fuzz the readers with Atheris: any bytes must give records or an ``InputError``.

    pip install atheris
    python fuzz/readers.py -max_total_time=300 CORPUS_FOLDER

A crashing input is saved as ``crash-...``; give that file in place of the folder to run it again.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["overheard.sources"]):
    from overheard import sources

from overheard.errors import InputError
from overheard.records import INCOMING_PLAY, INCOMING_POST

TIME = "2024-10-27T01:30:00Z"
URI = "at://did:plc:a/app.bsky.feed.post/1"
TWEET = {"id_str": "1", "full_text": "Now Playing A, B - C... #a,#b", "created_at": TIME}
RECORD = {"text": "t", "createdAt": TIME, "langs": ["en"]}
NOTE = {"id": "u", "content": "<p>a<br>b</p>", "to": ["as:Public"], "published": TIME}
SEGMENT = {"type": "classical", "track_title": "t", "contributions": [{"name": "n", "role": "r"}]}
HIT = {"_index": "posts-1", "_id": "1"}
COMMIT = {"collection": "app.bsky.feed.post", "rkey": "1", "operation": "update", "record": RECORD}

RECORDS = [
    {"id": 1, "text": "t", "artist": ["a"], "created_at": "1/2/24 3:04 pm", "tag": "t", "count": 1},
    {"source": "x", "id": "1", "text": "t", "repost_of": "", "edited_at": TIME, "extra": {"a": 1}},
    {"start": TIME, "title": "t", "performers": ["a"], "duration": "3:35", "zone": "+01:00"},
    TWEET | {"user": {"screen_name": "a"}, "retweeted_status": TWEET},
    {
        "data": [{"id": "2", "text": "t", "edit_history_tweet_ids": ["1", "2"], "geo": {}}],
        "includes": {"users": [{"id": "1"}]},
    },
    {"id": "1", "content": "<p>a</p>", "account": {"acct": "a", "url": "https://a/@a"}},
    {"orderedItems": [{"type": "Create", "actor": "a", "object": NOTE}]},
    {"feed": [{"post": {"uri": URI, "record": RECORD, "author": {"handle": "a"}}}]},
    {"did": "d", "time_us": 1719860400000000, "commit": COMMIT},
    {"id": "a", "subreddit": "s", "created_utc": 1719860400, "title": "t", "edited": True},
    {"items": [{"start": TIME, "song": "s", "work": "w", "end": TIME}], "_meta": {}},
    {"results": [{"airdate": TIME, "play_type": "airbreak", "song": None}]},
    {"toptags": {"tag": [{"name": "t", "count": "1"}], "@attr": {"artist": "a"}}},
    {"hits": {"hits": [HIT | {"_source": {"msg": {"text": "t"}, "@timestamp": TIME, "n": [1]}}]}},
    {"responses": [{"hits": {"hits": [HIT | {"fields": {"text": ["t"], "user.name": ["a"]}}]}}]},
    HIT | {"_source": TWEET},
    {"id": "1", "action": "delete", "reason": "suspended"},
    {"segment_events": [{"version_offset": 5, "segment": SEGMENT}]},
]
TEXTS = [
    'Title\n\nid,artist,text,date,time\n1,a,"b\n""c""",2024-10-27,01:30\n2,,d,7 Oct 24,1:10 am\n',
    "start;title;duration;end\n27.10.2024 01:30;t;1.234,5;01:40\n45592.06;u;3m 5s;\n",
    "artist\ttag\tcount\taliases\na\tb\t1,000\tc; d\n",
    "Playlist Date,On Air\n2018-02-26,23:00:00\nTime,Artist,Song\n00:03:00,a,b\n",
    "window.YTD.tweets.part0 = " + json.dumps([{"tweet": TWEET}]),
]
ODD_VALUES = [None, True, 0, -1, 1e300, 2**70, "", " ", "x", "\ud83d", "9" * 30]
ODD_VALUES += [[], {}, [None], [[]], ["a", "b"], 0.5]
ODD_VALUES += [[{}], {"name": 5}, "0001-01-01T00:00:00+14:00", "9999-12-31 23:59:59", "١٢٣"]

OPTIONS = sources.ReadOptions(tz="Europe/London", programme_start=TIME, skip_bad=True)
INPUT = Path(tempfile.mkdtemp()) / "input"


def read(data: bytes) -> None:
    INPUT.write_bytes(data)
    for reader in (sources.read_posts_or_plays, sources.read_plays):
        try:
            batches = list(reader(INPUT, OPTIONS))
        except InputError:
            continue
        assert batches
        for batch in batches:
            assert batch.rows.schema in (INCOMING_POST, INCOMING_PLAY)
            needed = ("text",) if "text" in batch.rows.columns else ("start", "title")
            assert not any(batch.rows[name].has_nulls() for name in needed)
            for extra in batch.rows["extra"].drop_nulls():
                assert isinstance(json.loads(extra), dict)
            batch.rows.rows()  # every time is one that Python can hold
    for reader, name in ((sources.read_artists, "artist"), (sources.read_tags, "tag")):
        try:
            assert not reader(INPUT, OPTIONS).rows[name].has_nulls()
        except InputError:
            continue


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Changed bytes seldom leave JSON whole, so often a record's value is changed instead."""
    chance = random.Random(seed)
    if chance.random() < 0.05:
        return chance.choice(TEXTS).encode()
    if chance.random() < 0.6:
        return atheris.Mutate(data, max_size)
    record = node = json.loads(json.dumps(chance.choice(RECORDS)))
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and chance.random() < 0.8):
            node[key] = chance.choice(ODD_VALUES)
            return json.dumps(record).encode()[:max_size]
        node = node[key]


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=1000"], read, custom_mutator=mutate)
    atheris.Fuzz()
