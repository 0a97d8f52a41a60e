"""Live chat, set lists and apps' exports, made up after each tool's source or description."""

import json

import pytest

from overheard import InputError

START, USEC = "2024-07-01T21:00:00+01:00", 1719864060 * 10**6


def replayed(**action):
    return {"replayChatItemAction": {"actions": [action]}}


def item(kind, id, *runs):
    about = {"id": id, "timestampUsec": str(USEC), "authorName": {"simpleText": "ana"}}
    return replayed(addChatItemAction={"item": {kind: about | {"message": {"runs": runs}}}})


TEXT = "liveChatTextMessageRenderer"
DOWNLOADED = {"message_id": "m", "message": "so good", "message_type": "text_message"}
DOWNLOADED |= {"timestamp": USEC, "time_in_seconds": 60}
COMMENT = {"_id": "m", "created_at": "2024-07-01T20:01:00Z", "content_offset_seconds": 60}
COMMENT |= {"commenter": {"name": "ana"}, "message": {"body": "so good"}}
SNIPPET = {"liveChatId": "c", "displayMessage": "so good", "publishedAt": "2024-07-01T20:01:00Z"}
SLACK = {"type": "message", "user": "ana", "ts": "1719864060.000000", "text": "so good"}
MESSENGER = {"sender_name": "ana", "timestamp_ms": USEC // 1000, "content": "so good"}
SMS = {"address": "ana", "date": USEC // 1000, "type": 1, "body": "so good"}
GROUP_ME = {"group_id": "1", "sender_type": "user", "name": "ana", "created_at": USEC // 10**6}

#: Each holds one message by ana, and may hold notices.
EXPORTS = {
    "yt-dlp": [
        item("liveChatViewerEngagementMessageRenderer", "n", {"text": "Welcome to live chat"}),
        item(TEXT, "m", {"text": "so "}, {"text": "good"}),
        replayed(addLiveChatTickerItemAction={}),
    ],
    "YouTube's API": [
        {"items": [{"id": "m", "snippet": SNIPPET, "authorDetails": {"displayName": "ana"}}]}
    ],
    "chat-downloader on YouTube": [DOWNLOADED | {"author": {"name": "ana"}}],
    "chat-downloader on Twitch": [
        DOWNLOADED | {"author": {"name": "ana", "display_name": "Ana"}, "message_type": kind}
        for kind in ("text_message", "subscription_gift")
    ],
    "TwitchDownloader": json.dumps(
        {"comments": [COMMENT, COMMENT | {"message": {"body": "ana subscribed with Prime. "}}]}
    ),
    "its text": "[2024-07-01 20:01:00 UTC] ana: so good\n",
    "its text from the start": "[0:01:00] ana: so good\n",
    "chat-downloader's text": "1:00 | (Member (2 months)) ana: so good\n",
    "IRC": ":tmi.twitch.tv 001 bot :Welcome\n:ana!ana@ana.tmi.twitch.tv JOIN #fm\n"
    f"@tmi-sent-ts={USEC // 1000};user-id=3;id=m :ana!ana@ana.tmi.twitch.tv PRIVMSG #fm "
    ":\x01ACTION so good\x01\r\nPING :tmi.twitch.tv\n"
    "@id=n;msg-id=raid;tmi-sent-ts=1 :tmi.twitch.tv USERNOTICE #fm\n",
    "Slack": [SLACK, SLACK | {"subtype": "channel_join", "text": "<@U1> has joined the channel"}],
    "Messenger": [
        MESSENGER | {"content": text}
        for text in ("so good", "Bo added Cy to the group.", "Bo reacted â\x9d¤ to your message ")
    ],
    "SMS": [SMS, SMS | {"body": "Loved “thanks for your text”"}],
    "GroupMe": [GROUP_ME | {"text": "so good"}, GROUP_ME | {"text": "x", "sender_type": "system"}],
    "iMazing": "Chat Session,Message Date,Type,Sender ID,Text\n"
    "a,2024-07-01 20:01:00,Incoming,ana,so good\na,2024-07-01 20:02:00,Notification,,x\n",
}


@pytest.mark.parametrize("content", EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_what_people_wrote(posts, content):
    read = posts(content, tz="UTC", programme_start=START)
    assert (read.text, read.author) == (["so good"], ["ana"])
    assert f"{read.created_at[0]:%F %T}" == "2024-07-01 20:01:00"


def test_youtubes_emoji(posts):
    usual = {"emojiId": "🎵", "shortcuts": [":musical_note:", ":note:"]}
    own = {"emojiId": "UC1/x", "shortcuts": [":face-blue-smiling:", ":x:"], "isCustomEmoji": True}
    assert posts([item(TEXT, "m", {"emoji": usual}, {"emoji": own})]).text == [
        "🎵:face-blue-smiling:"
    ]


def test_a_message_comes_once_through_two_tools_and_goes_when_deleted(collection, write):
    deletion = replayed(markChatItemAsDeletedAction={"targetItemId": "m"})
    files = EXPORTS["yt-dlp"], EXPORTS["chat-downloader on YouTube"], [*EXPORTS["yt-dlp"], deletion]
    tallies = [collection.ingest(write(each))[0] for each in files]
    assert [(each.new, each.deleted) for each in tallies] == [(1, 0), (0, 0), (0, 1)]


@pytest.mark.parametrize(
    ("mark", "id", "captured"),
    [
        ("is_retweet", "7", {"rest_id": "7", "legacy": {"full_text": "a"}}),
        ("tiktok_url", "7", {"id": "7", "desc": "a", "createTime": 1719864060}),
        ("num_media", "Cx", {"id": "7_1", "code": "Cx", "caption": "a", "taken_at": 1719864060}),
    ],
)
def test_4cat_and_zeeschuimer_agree_on_a_post(posts, mark, id, captured):
    table = posts(f"id,thread_id,body,timestamp,{mark}\n{id},{id},a,1719864060,1\n")
    assert table.rows["source", "id"].equals(posts([{"data": captured}]).rows["source", "id"])


def test_academictwitters_folder(posts, write):
    post = {"id": "1", "text": "a", "author_id": "5", "conversation_id": "1"}
    write(json.dumps([post]), "tweets/data_1.json")
    includes = {"users": [{"id": "5", "username": "ana"}], "tweets": [post | {"id": "0"}]}
    read = posts(write(json.dumps(includes), "tweets/users_1.json").parent)
    assert (read.id, read.author) == (["1"], ["ana"])


CHAPTERS = [
    {"start_time": 0.0, "end_time": 3725.0, "title": "Spoon"},
    {"start_time": 3725.0, "end_time": 4000.0, "title": "Vitamin C"},
]


@pytest.mark.parametrize(
    "content",
    [
        "Setlist:\n00:00 Spoon\n1:02:05 - Vitamin C\n",
        "1. [0:00] Can - Spoon\n\n2. [1:02:05] Can – Vitamin C\n",
        "start,end,title\n0:00,62:05,Spoon\n62:05,,Vitamin C\n",
        json.dumps({"title": "Live", "extractor": "youtube", "chapters": CHAPTERS}),
    ],
)
def test_a_set_list_is_a_log(plays, content):
    read = plays(content, programme_start=START, artist="Can")
    assert (read.title, read.artist) == (["Spoon", "Vitamin C"], ["Can", "Can"])
    assert [f"{start:%T}" for start in read.start] == ["20:00:00", "21:02:05"]
    assert read.duration[0] in (None, 3725)
    with pytest.raises(InputError, match="--programme-start"):
        plays(content)


@pytest.mark.parametrize(
    "content",
    [
        [
            {
                "endTime": "2024-07-01 20:05",
                "artistName": "Can",
                "trackName": "Spoon",
                "msPlayed": 240000,
            }
        ],
        "Song Name,Artist Name,Event Start Timestamp,Play Duration Milliseconds,Event Type\n"
        "Spoon,Can,2024-07-01T20:01:00Z,,PLAY_START\nSpoon,Can,2024-07-01T20:01:00Z,240000,PLAY_END\n",
        [
            {
                "header": "YouTube Music",
                "title": "Watched Spoon",
                "titleUrl": "u",
                "time": "2024-07-01T20:01:00Z",
                "subtitles": [{"name": "Can - Topic"}],
            }
        ],
        "#AUDIOSCROBBLER/1.1\n#TZ/UTC\nCan\tEge\tSpoon\t1\t240\tL\t1719864060\t\nCan\tEge\tSoup\t2\t600\tS\t1719864300\t\n",
    ],
)
def test_a_players_history(plays, content):
    read = plays(content)
    assert (read.artist, read.title, f"{read.start[0]:%T}") == (["Can"], ["Spoon"], "20:01:00")
