"""The manual's annotator works when it is added to a copy of the package, as the page says."""

import re
import shutil
from pathlib import Path

import overheard
from tests.docs.examples import ROOT, blocks, run


def test_an_annotator_takes_one_file_and_one_line(tmp_path, monkeypatch):
    *_, file, line = blocks(ROOT / "docs/extending.md", "python")
    (tmp_path / "posts.csv").write_text("text\nPLAY IT AGAIN\nlovely\nso lovely\n")
    run("overheard ingest posts.csv", tmp_path).check_returncode()

    package = Path(shutil.copytree(Path(overheard.__file__).parent, tmp_path / "src/overheard"))
    (package / "indexer/annotations/shouting.py").write_text(file)
    records = package / "records.py"
    table = r"(?ms)^ANNOTATORS\b.*?(?=^}$)"
    records.write_text(re.sub(table, lambda found: found[0] + line, records.read_text(), count=1))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    counted = run("overheard count --by voice --format csv", tmp_path).stdout
    assert counted.split() == ["field,value,posts", "voice,quiet,2", "voice,loud,1"]
    found = run("overheard search 'again OR lovely' --in posts --where voice=loud", tmp_path).stdout
    assert "PLAY IT AGAIN" in found
    assert "lovely" not in found
