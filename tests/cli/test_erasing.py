"""What the commands that take records out say of what they did. All posts are made up."""

import os
import pty
import subprocess
import sys

import pytest

import overheard


def test_each_command_says_what_went_and_what_stays(command, tmp_path):
    (tmp_path / "a.csv").write_text(
        "text,author,created_at\nold,,2020-01-01T00:00Z\nhi,ann,\nho,,\n"
    )
    overheard.open(tmp_path / "overheard-data").ingest(tmp_path / "a.csv")
    assert command("forget", "--before", "2021-01-01T00:00Z").stderr.splitlines() == [
        "Forgot 1 post.",
        "Kept 2 posts with no time, which --before cannot judge.",
        "Later ingests will leave out older posts.",
    ]
    assert "Unblocked" in command("unblock", "--retention").stderr
    (post,) = command("export", "posts", "--author", "@Ann", "--format", "jsonl").rows
    assert (post["text"], post["corrections"]) == ("hi", None)
    shown = command("forget", "--author", "ann", "--dry-run", "--format", "jsonl")
    assert [row["text"] for row in shown.rows] == ["hi"]
    assert shown.stderr.startswith("Would forget 1 post.")
    assert command("remove", "a.csv", "--dry-run").stderr == "Would remove 2 posts.\n"
    assert command("remove", "a.csv").stderr == "Removed 2 posts.\n"


@pytest.mark.parametrize(
    "words", ["export posts --format csv", "search hi --in posts --format jsonl"]
)
def test_a_post_cannot_command_the_terminal(tmp_path, words):
    overheard.open(tmp_path).ingest([{"text": "hi \x1b[2J \x9b31m ho", "artist": "Can"}])
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "overheard", *words.split(), "-c", tmp_path]
    subprocess.run(arguments, stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert r"hi \u001b[2J \u009b31m ho" in shown
