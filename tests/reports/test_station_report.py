"""A station's report, and which log a station's name means."""

import re
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest
from scipy.stats import binomtest, chi2

import overheard
from overheard.reports.masking import without_contacts

FORMULA = '{=HYPERLINK("x")} Nickelback, Photograph is awful'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("week")


@pytest.fixture(scope="module")
def week(folder):
    """Two days. Breakfast brings four posts a play, and the night one; ABBA get twelve."""
    plays, posts = [], []
    for day in (1, 2):
        for time, show, artist, title, texts in [
            ("08:00", "Breakfast", "Coldplay", "Yellow", ["I love Coldplay"] * 4),
            (
                "08:20",
                "Breakfast",
                "Nickelback",
                "Photograph",
                ["I hate Nickelback"] * 3 + [FORMULA],
            ),
            ("23:00", "Late", "Radiohead", "Creep", ["Radiohead, Creep"]),
            ("23:20", "Late", "ABBA" if day == 1 else "Abba", "Waterloo", ["ABBA are great"] * 12),
        ]:
            start = f"2024-07-0{day} {time}"
            plays.append((start, 240, artist, title, show, f"{show} DJ"))
            posts += [
                (
                    f"{start}:{10 + n}",
                    text + "!" * n,
                    "fan" if artist == "Coldplay" else f"{time} {n}",
                )
                for n, text in enumerate(texts)
            ]
    posts += [
        ("2024-07-01 08:02", "RT @fan: I love Coldplay", "echo"),
        ("2024-07-01 12:00", "Could you play Waterloo by ABBA please?", "a"),
        ("2024-07-01 12:05", "please play Waterloo by Abba", "b"),
        ("2024-07-02 14:00", "The <x>buses are on diversion", "c"),
    ]
    columns = ["start", "duration", "artist", "title", "show", "presenter"]
    collection = overheard.open(folder)
    collection.ingest(
        pl.DataFrame(posts, ["created_at", "text", "author"], orient="row"),
        plays=pl.DataFrame(plays, columns, orient="row"),
        station="Indie",
        tz="America/Chicago",
    )
    return collection


def by(rows, name):
    return {row[name]: row for row in rows.to_dicts()}


def test_tracks_are_ranked_against_what_is_usual_for_their_hour(week):
    tracks = by(week.report().table("tracks"), "title")
    assert next(iter(tracks)) == "Waterloo"
    abba = tracks["Waterloo"]
    assert (abba["plays"], abba["reactions"], abba["per_play"], abba["love"]) == (2, 24, 12, 1)
    # The hour's three other plays have 14 posts; five plays at the station's mean join them.
    usual = (14 + 5 * 42 / 8) / (3 + 5)
    assert (abba["usual"], abba["ratio"]) == pytest.approx((usual, 12 / usual), abs=1e-3)
    # The same twelve people wrote on both days.
    assert abba["ratio_low"] == pytest.approx(chi2.ppf(0.025, 24) / 2 / usual, abs=1e-3)
    assert (tracks["Creep"]["hate"], tracks["Yellow"]["reposts"]) == (0, 1)


def test_intervals_count_people_and_not_their_posts(week):
    artists = by(week.report().table("artists"), "artist")
    coldplay, nickelback = artists["Coldplay"], artists["Nickelback"]
    assert (
        coldplay["reactions"],
        coldplay["people"],
        nickelback["reactions"],
        nickelback["people"],
    ) == (8, 1, 8, 4)
    for share, people in ((coldplay["love_low"], 1), (nickelback["hate_low"], 4)):
        wanted = binomtest(people, people).proportion_ci(method="wilson").low
        assert share == pytest.approx(wanted, abs=1e-3)
    assert (coldplay["positive_post"][:15], coldplay["negative_post"]) == ("I love Coldplay", None)


def test_one_voice_is_on_no_podium_and_few_people_get_no_ratio(tmp_path):
    log = [(f"2024-07-01T{hour:02}:00Z", 240, "Coldplay", "Yellow") for hour in range(8)]
    log += [("2024-07-01T09:00Z", 240, "Nickelback", "Rockstar")]
    log += [(f"2024-07-01T{10 + n // 6}:{n % 6}0Z", 240, "Blur", f"Song {n}") for n in range(60)]
    posts = [(f"2024-07-01T{hour:02}:01Z", "ann", "I hate Coldplay") for hour in range(8)]
    posts += [("2024-07-01T09:01Z", name, "I hate Nickelback") for name in ("bo", "cy")]
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(
        pl.DataFrame(posts, ["created_at", "author", "text"], orient="row"),
        plays=pl.DataFrame(log, ["start", "duration", "artist", "title"], orient="row"),
    )
    report = collection.report()
    assert report.extremes["hated"]["title", "agreed", "people"].rows() == [("Rockstar", 2, 2)]
    rockstar = by(report.table("tracks"), "title")["Rockstar"]
    assert (rockstar["per_play"] > 10 * rockstar["usual"], rockstar["ratio"]) == (True, None)
    assert "×" not in report.content("html").decode()


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("ring 0161 496 0000 now", "ring [phone] now"),
        ("+44 (0)20 7946-0018!", "[phone]!"),
        ("(212) 555.0199 or 06 39 98 12 34", "[phone] or [phone]"),
        ("wa.me/447700900123", "wa.me/[phone]"),
        ("tel０９０１２３４５６７８", "tel[phone]"),
        ("Ann.O'Neil+radio@mail.example.org.", "[e-mail]."),
        ("ann at example dot org, bo[at]example.org", "[e-mail], [e-mail]"),
        ("@ann at 20:15 on 01.07.2024, BWV 1007, 1994-1997, 10/10, 1,000,000 fans", None),
        ("2024-07-01 20:15", None),
    ],
)
def test_what_is_masked(typed, shown):
    assert without_contacts(pl.Series([typed, None])).to_list() == [shown or typed, None]


def test_no_file_of_a_report_holds_a_number_or_an_address(tmp_path):
    said = [
        "I love Coldplay, ring 07700 900123",
        "Please play Blur, ann@example.org",
        "hi 900 1234",
    ]
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(
        pl.DataFrame({"text": said, "author": "+447700900999", "created_at": "2024-07-01T10:01Z"}),
        plays=[{"start": "2024-07-01T10:00Z", "artist": "Coldplay", "title": "Yellow"}],
    )
    report = collection.report()
    sheets = pl.read_excel(report.content("xlsx"), sheet_id=0, has_header=False)
    cells = " ".join(str(sheet.rows()) for sheet in sheets.values())
    for text in (cells, report.content("html").decode()):
        assert "I love Coldplay, ring [phone]" in text
        assert not re.search(r"900 ?123|900999|example\.org", text)


def test_the_workbook_opens_with_the_summary_of_the_page(week):
    report = week.report()
    rows = pl.read_excel(report.content("xlsx"), has_header=False).rows()
    assert [row[0] for row in rows[:2]] == ["Indie", "1 Jul 2024 to 2 Jul 2024"]
    cells = {row[0]: row[1:4] for row in rows[::-1]}
    assert (cells["Reactions"][0], cells["Photograph"]) == ("42", ("Nickelback", "4", "4"))
    assert b"4 of 4 people hated it" in report.content("html")


def test_shows_presenters_requests_and_unlinked_posts(week):
    report = week.report()
    assert report.table("shows")["show", "reactions"].rows() == [("Late", 26), ("Breakfast", 16)]
    assert set(report.table("presenters")["presenter"]) == {"Late DJ", "Breakfast DJ"}
    asked = report.table("requests").select("artist", "people", "played_at").rows()
    assert asked == [("ABBA", 2, "2024-07-01T23:20:00-05:00")]
    assert "The <x>buses are on diversion" in report.table("unlinked")["text"]
    assert week.unlinked().height + week.links()["post_id"].n_unique() == week.info()["posts"][0]


def test_a_period_is_read_on_the_stations_clock(week):
    day = week.report(since="2024-07-02", until=date(2024, 7, 3))
    assert (day.since, day.plays) == (datetime(2024, 7, 2, 5, tzinfo=UTC), 4)
    assert week.report(since="2024-07-02", tz="UTC").plays == 6
    silent = week.report(since="2030-01-01")
    assert (silent.plays, silent.table("tracks").height) == (0, 0)
    assert b"No plays are logged" in silent.content("html")
    with pytest.raises(overheard.InputError, match="begin before it ends"):
        week.report(since="2024-07-02", until="2024-07-01")


def test_files_keep_what_listeners_wrote_as_text(week, folder, command, tmp_path):
    outs = [f"--out=week.{ending}" for ending in ("html", "xlsx", "csv")]
    command("report", *outs, "--table", "reactions", "-c", folder)
    page = (tmp_path / "week.html").read_text("utf-8")
    assert "&lt;x&gt;buses" in page
    assert not any(part in page for part in ("<x>", "<script", "<link", "src="))
    sheets = pl.read_excel(tmp_path / "week.xlsx", sheet_id=0)
    assert f"{FORMULA}!!!" in sheets["Reactions"]["text"]
    assert sheets["Tracks"]["reactions"].sum() == pl.read_csv(tmp_path / "week.csv").height == 42
    with zipfile.ZipFile(tmp_path / "week.xlsx") as book:
        assert not any(
            b"<f" + end in book.read(name) for name in book.namelist() for end in (b">", b" ")
        )
    assert "must end in" in command("report", "-o", "week.pdf", "-c", folder, status=1).stderr


def test_a_station_that_matches_no_log_is_refused_or_warned_of(tmp_path, command):
    collection = overheard.open(tmp_path / "overheard-data")
    collection.ingest(
        plays=pl.DataFrame({"start": ["2024-07-01T10:00Z"], "title": "a"}), station="Indie"
    )
    (tmp_path / "posts.csv").write_text("created_at,text\n2024-07-01T10:01Z,love this\n")
    warning = "No log is for the station 'Indy', so its 1 post cannot be linked"
    assert warning in command("ingest", "posts.csv", "--station", "Indy").stderr
    assert warning in collection.report().notes[0]
    for question in (collection.links, collection.plays, collection.unlinked, collection.report):
        with pytest.raises(overheard.NotFoundError, match="The plays are on Indie"):
            question(station="Indy")


def test_a_play_of_unknown_length_ends_with_its_show(tmp_path):
    (tmp_path / "log.csv").write_text(
        "Playlist Date,On Air,Off Air,Show Name\n2018-02-26,08:00:00,09:00:00,Morning\n"
        "Time,Artist,Song\n08:56:00,Low,Lullaby\n"
    )
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(plays=tmp_path / "log.csv", tz="UTC")
    assert collection.plays()["end"].to_list() == [datetime(2018, 2, 26, 9, tzinfo=UTC)]
    assert not collection.station_day().tracks[0].has_length
