"""Play logs: plain ones, stations' own formats and now-playing posts."""

import json
from datetime import UTC, datetime

import pytest

from overheard.errors import InputError
from overheard.records import INCOMING_PLAY

WHEN = datetime(2024, 7, 1, 19, tzinfo=UTC)
ISO = "2024-07-01T20:00:00+01:00"


def test_a_plain_log(plays):
    header = "start,title,duration,composer,performers,artist,label\n"
    read = plays(
        header + f'{ISO},1999,215,"Bach, J.S.","A, piano; B","10,000 Maniacs",L\n', station="r3"
    )
    assert read.rows.schema == INCOMING_PLAY
    assert read.rows.row(0, named=True) == {
        "id": None,
        "station": "r3",
        "start": WHEN,
        "duration": 215,
        "title": "1999",
        "composer": "Bach, J.S.",
        "performers": ["A, piano", "B"],
        "artist": "10,000 Maniacs",
        "zone": "+01:00",
        "extra": '{"label":"L"}',
        "line": 2,
    }


@pytest.mark.parametrize(
    ("written", "seconds"), [(["1.512", "187"], [1512, 187]), (["215.123", "187"], [215.123, 187])]
)
def test_a_point_parts_thousands_only_where_the_column_allows_it(plays, written, seconds):
    rows = "".join(f"{ISO};t;{length}\n" for length in written)
    assert plays("start;title;duration\n" + rows).duration == seconds


def test_a_local_log_needs_its_zone(plays):
    content = "start,title\n2024-07-01 20:00,t\n"
    read = plays(content, tz="Europe/London")
    assert (read.start, read.zone) == ([WHEN], ["Europe/London"])
    assert plays("start,title,timezone\n2024-07-01 15:00,t,America/New_York\n").start == [WHEN]
    with pytest.raises(InputError, match="--tz"):
        plays(content)


@pytest.mark.parametrize(
    ("header", "cell", "seconds"),
    [
        ("duration", "3:35", 215),
        ("Length", "1:00:05", 3605),
        ("duration", "3m 35s", 215),
        ("duration", "215 s", 215),
        ("duration", "PT3M35S", 215),
        ("duration", "215,5", 215.5),
        ("duration", "1,214", 1214),
        ("duration_ms", "215000", 215),
        ("duration", "215000", 215),
        ("trackTimeMillis", "9000", 9),
        ("Length (milliseconds)", "9000", 9),
        ("Duration (min)", "3.5", 210),
        ("duration", "0", None),
        ("duration", "n/a", None),
        ("end", "2024-07-01T19:03:35Z", 215),
        ("End time", "00:10", 15_000),
    ],
)
def test_durations(plays, header, cell, seconds):
    assert plays(f"start;title;{header}\n{ISO};t;{cell}\n").duration == [seconds]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"{ISO},t,-5", "duration '-5' is not a length"),
        (f"{ISO},t,215000000", "duration '215000000' is not a length"),
        (f"{ISO},t,long", "duration 'long' is not a length"),
        (",t,5", "has no start"),
        ("2024-07-01,t,5", "start '2024-07-01' has no time of day"),
    ],
)
def test_a_bad_play_is_named(plays, row, message):
    with pytest.raises(InputError, match=f"line 2: {message}"):
        plays(f"start,title,duration\n{row}\n")


def test_several_columns_can_be_performers(plays):
    columns = [("title", "Werk"), ("performers", "Dirigent"), ("performers", "Chor")]
    read = plays(f"start,Werk,Chor,Dirigent\n{ISO},t,B; C,A\n{ISO},u,,A\n", columns=columns)
    assert read.performers == [["A", "B", "C"], ["A"]]


def test_spinitron_api(plays):
    spin = {"id": 7, "start": "2024-07-01T19:00:00+0000", "timezone": "America/Chicago"}
    spin |= {"song": "II. Largo", "work": "Symphony No. 9", "composer": "Dvořák", "duration": 700}
    read = plays(json.dumps({"items": [spin | {"ensemble": "E", "conductor": "C"}], "_meta": {}}))
    assert read.rows.select("id", "start", "title", "performers", "zone").rows() == [
        ("7", WHEN, "Symphony No. 9: II. Largo", ["E", "C"], "America/Chicago")
    ]


def test_an_old_spinitron_show_runs_past_midnight(plays):
    playlist, spins = "Playlist Date,On Air,Off Air,Show Name\n", "Time,Artist,Song\n"
    content = (
        f"{playlist}2018-02-26,23:00:00,01:00:00,Late\n{spins}23:58:00,A,a\n00:03:00,B,b\n"
        f"{playlist}2018-02-28,00:00:00,01:00:00,Later\n{spins}23:59:00,C,c\n"
    )
    read = plays(content, tz="UTC")
    assert json.loads(read.extra[0]) == {"show": "Late", "show_end": "2018-02-27T01:00:00Z"}
    starts = [f"{start:%d %H:%M}" for start in read.start]
    assert starts == ["26 23:58", "27 00:03", "27 23:59"]


def test_a_kexp_break_ends_the_play_before_it(plays):
    def row(minute, song):
        kind = "trackplay" if song else "airbreak"
        return {"airdate": f"2024-07-01T12:{minute}:00-07:00", "play_type": kind, "song": song}

    results = [row("09", "c"), row("07", None), row("03", "b"), row("00", "a")]
    read = plays(json.dumps({"next": None, "results": results}))
    assert (read.format, read.title, read.duration) == ("KEXP", ["c", "b", "a"], [None, 240, None])
    assert (read.start[-1], read.left_out) == (WHEN, {"breaks": 1})


def test_bbc_segments_count_from_the_programmes_start(plays):
    credits = [{"name": "Sibelius", "role": "Composer"}, {"name": "Hallé", "role": "Orchestra"}]
    piece = {"type": "classical", "track_title": "Tapiola", "duration": 1100}
    piece |= {"primary_contributor": {"name": "Sibelius"}, "contributions": credits}
    song = {"type": "music", "track_title": "Hey", "artist": "Pixies"}
    events = [(60, piece), (1300, song), (None, song), (9, {"type": "speech"})]
    content = json.dumps(
        {"segment_events": [{"version_offset": at, "segment": each} for at, each in events]}
    )
    read = plays(content, programme_start="2024-07-01 19:59", tz="Europe/London")
    assert read.rows.select("title", "composer", "performers", "artist", "duration").rows() == [
        ("Tapiola", "Sibelius", ["Hallé"], None, 1100),
        ("Hey", None, [], "Pixies", None),
    ]
    assert (read.start[0], read.left_out.total()) == (WHEN, 2)
    with pytest.raises(InputError, match="--programme-start"):
        plays(content)


def test_bbc_sounds(plays):
    item = {"type": "segment_item", "titles": {"primary": "Pixies", "secondary": "Hey"}}
    read = plays([{"data": [item | {"offset": {"start": 0, "end": 211}}]}], programme_start=ISO)
    assert read.rows.select("start", "duration", "artist").rows() == [(WHEN, 211, "Pixies")]


ANNOUNCED = {
    "Jean Sibelius, Hallé - Tapiola, Op 112 #jeansibelius,#hallé https://t.co/a": (
        ["Jean Sibelius", "Hallé"],
        "Tapiola, Op 112",
    ),
    "Rimsky-Korsakov, Yo-Yo Ma - Scheherazade - The Sea... #rimskykorsakov, #yo… https://t.co/a": (
        ["Rimsky-Korsakov", "Yo-Yo Ma"],
        "Scheherazade - The Sea…",
    ),
    "Byrd, Choir of King's College, Cambridge - Mass #byrd, #choirofkingscollegecambridge": (
        ["Byrd", "Choir of King's College, Cambridge"],
        "Mass",
    ),
    "Lully, Les Arts - Paris - Atys #lully,#lesartsparis": (["Lully", "Les Arts - Paris"], "Atys"),
    "Dvořák, The Hallé, Leeds - Largo #dvorak #thehalleleeds": (
        ["Dvořák", "The Hallé, Leeds"],
        "Largo",
    ),
    "Earth, Wind & Fire - September @radio": (["Earth, Wind & Fire"], "September"),
    "Harry Connick, Jr. - Mambo #5": (["Harry Connick, Jr."], "Mambo #5"),
    "10,000 Maniacs – Verdi Cries": (["10,000 Maniacs"], "Verdi Cries"),
    "“Hey” by Pixies": (["Pixies"], "Hey"),
}


@pytest.mark.parametrize(("text", "expected"), ANNOUNCED.items())
def test_now_playing_posts(plays, text, expected):
    read = plays([{"text": f"Now Playing {text}", "created_at": ISO}])
    credits = [read.composer[0] or read.artist[0], *read.performers[0]]
    assert (credits, read.title[0]) == expected
    assert read.start == [WHEN]


def test_a_bot_can_post_on_any_platform(plays):
    tweet = {"id_str": "1", "created_at": "Mon Jul 01 19:00:00 +0000 2024"}
    announcing = tweet | {"text": "#NowPlaying: Simon &amp; Garfunkel - America"}
    read = plays(
        [
            announcing,
            tweet | {"text": "Good evening - welcome"},
            tweet | {"text": "RT @a: …", "retweeted_status": announcing},
            {"delete": {"status": {"id_str": "7"}}},
        ]
    )
    assert read.rows.select("id", "start", "artist", "title").rows() == [
        ("1", WHEN, "Simon & Garfunkel", "America")
    ]
    assert read.left_out == {"announce no track": 2, "reposts": 1}


def test_real_logs(plays, shared):
    old = plays(shared / "samples/spinitron/ksdt_2018.csv", tz="America/Los_Angeles")
    assert (len(old.title), old.artist[1]) == (407, "Sufjan Stevens")
    assert old.start[1] == datetime(2018, 2, 26, 17, 8, tzinfo=UTC)

    new = plays(shared / "samples/spinitron/spinitron_sample.csv", skip_bad=True)
    assert (new.format, new.artist) == ("Spinitron CSV", ["Microdisney", "Ganglians", "Kramer"])
    assert "line 12" in new.bad_rows[0]

    classical = plays(shared / "data/us-classical-playlogs/plays.csv")
    assert set(classical.station) == {"WCRB", "WWFM"}
    assert (classical.duration[0], classical.performers[0]) == (781, ["Nelson Freire, piano"])


def test_the_show_and_presenter_are_kept_under_those_names(plays):
    rows = [",,", "Late,,", ",Ana,", "Late,Ana,L"]
    read = plays("Programme,DJ Name,label,start,title\n" + "".join(f"{r},{ISO},t\n" for r in rows))
    assert [extra and json.loads(extra) for extra in read.extra] == [
        None,
        {"show": "Late"},
        {"presenter": "Ana"},
        {"show": "Late", "presenter": "Ana", "label": "L"},
    ]
