import json
from xml.etree import ElementTree

import polars as pl
import pytest

import overheard
from overheard.cli.eval_output import print_report
from overheard.errors import InputError, NotFoundError
from overheard.eval.report import Figure, Report

NAMES = ["<script>alert(1)</script>", "A$AP \\ Ke$ha", "宇多田", "=1+1"]


@pytest.fixture
def report():
    scores = pl.DataFrame({"name": NAMES, "score": [0.5, 0.25, None, 1.0]})

    def draw(figure):
        figure.subplots().bar(NAMES, range(4))

    return Report(
        "Scores",
        notes=["Four <b>names</b>."],
        tables={"scores": scores, "totals": pl.DataFrame({"names": [4]})},
        figures=[Figure("bars", "One bar each.", draw)],
        details={"long": pl.DataFrame({"k": [1, 2]})},
    )


def test_page_is_self_contained_and_text_stays_text(report, tmp_path):
    html = report.write(tmp_path / "out.html").read_text(encoding="utf-8")
    assert html.count("<svg") == 1
    assert "&lt;script&gt;" in html
    assert not any(markup in html for markup in ("<script", "<b>", "<link", "src="))

    folder = tmp_path / "out_files"
    assert set(NAMES) <= set(ElementTree.parse(folder / "bars.svg").getroot().itertext())
    assert pl.read_csv(folder / "scores.csv")["name"][3] == "'=1+1"
    assert json.loads((folder / "report.json").read_bytes())["tables"]["long"][1] == {"k": 2}


def test_a_folder_gets_the_same_page_every_time(report, tmp_path):
    first, second = report.write(tmp_path / "a"), report.write(tmp_path / "b")
    assert first == tmp_path / "a" / "report.html"
    assert first.read_bytes() == second.read_bytes()


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match=r"taken.*cannot write"):
        Report("Empty").write(tmp_path / "taken" / "out.html")


def test_each_format_prints_the_tables_that_suit_it(report, capsys):
    print_report(report, "jsonl")
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["table"] for row in rows] == ["scores"] * 4 + ["totals"] + ["long"] * 2

    print_report(report, "csv", limit=1)
    assert capsys.readouterr().out == f"name,score\n{NAMES[0]},0.5\n"

    print_report(report, "table")
    shown = capsys.readouterr()
    assert "totals" in shown.out
    assert "long" not in shown.out
    assert "Four" in shown.err

    print_report(report, "csv", table="long")
    assert capsys.readouterr().out == "k\n1\n2\n"
    with pytest.raises(NotFoundError, match="scores, totals, long"):
        print_report(report, "csv", table="short")


def test_a_report_is_as_private_as_its_collection_and_stays_out_of_it(tmp_path):
    collection = overheard.open(home := tmp_path / "private")
    collection.ingest([{"id": "1", "text": "a secret"}])
    home.chmod(0o700)
    report = collection.evaluate_artists([{"id": "1", "artist": "Faust"}])

    report.write(tmp_path / "out")
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o777 for path in written} == {0o600}
    with pytest.raises(InputError, match="inside the collection"):
        report.write(home / "report.html")
    assert list(home.glob("report*")) == []
