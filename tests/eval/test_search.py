import hashlib
import json

import ir_measures
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import overheard
from overheard.eval.ranking_metrics import retrieval_scores
from tests.made_up import frame, posts_by

MEASURES = [ir_measures.parse_measure(m) for m in ("nDCG@10", "P@10", "RR", "AP", "R@100")]
POSTS = {"Miles Davis": "cool jazz trumpet", "Chet Baker": "jazz, jazz", "Sodom": "thrash"}
QRELS = "1 0 Miles_Davis 2\n1 0 Sun_Ra 1\n1 0 Chet_Baker 0\n2 0 Sodom 1\n3 0 Sodom 1\n"
TOPICS = {
    "topics.tsv": "1\tjazz\n2\tmetal\n3\tzzz\n",
    "topics.csv": "Query;QID\njazz;1\nmetal;2\nzzz;3\n",
    "topics.txt": "".join(
        f"<top>\n<num> Number: {n}\n<title> {title}\n\n<desc> Description:\nAny.\n</top>\n"
        for n, title in enumerate(["jazz", "metal", "zzz"], 1)
    ),
}
NAMES = st.sampled_from([f"a{n}" for n in range(30)])


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    collection = overheard.open(folder := tmp_path_factory.mktemp("music"))
    collection.ingest(posts_by(**POSTS))
    collection.folder = folder
    return collection


def scores(report, method="default"):
    return dict(report.table("summary").filter(method=method)["measure", "score"].rows())


@given(st.lists(NAMES, unique=True), st.dictionaries(NAMES, st.integers(0, 3), min_size=1))
def test_the_measures_are_those_of_ir_measures(ranking, grades):
    run = {"q": {name: -float(rank) for rank, name in enumerate(ranking)}}
    expected = ir_measures.calc_aggregate(MEASURES, {"q": grades}, run)
    assert retrieval_scores(ranking, grades) == pytest.approx(
        {str(measure): score for measure, score in expected.items()}
    )


@pytest.mark.parametrize("name", TOPICS)
def test_a_written_run_scores_in_ir_measures_as_it_does_here(music, tmp_path, name):
    qrels, topics, run = (tmp_path / each for each in ("qrels", name, "run"))
    qrels.write_text(QRELS)
    topics.write_text(TOPICS[name])
    report = music.evaluate_search(qrels, topics, run=run)
    expected = ir_measures.calc_aggregate(
        MEASURES, ir_measures.read_trec_qrels(str(qrels)), ir_measures.read_trec_run(str(run))
    )
    assert scores(report) == pytest.approx({str(m): score for m, score in expected.items()})
    assert 0 < scores(report, "bm25")["AP"] < scores(report)["AP"] < 1


def test_judgements_may_spell_out_their_queries(music, tmp_path):
    judged = frame({"tag": "trumpet", "artist": "miles davis"})
    assert scores(music.evaluate_search(judged))["nDCG@10"] == 1
    (tmp_path / "qrels").write_text(QRELS)
    with pytest.raises(overheard.InputError, match="by number"):
        music.evaluate_search(tmp_path / "qrels")


def test_a_report_says_how_it_was_made_and_which_method_is_best(music, command, tmp_path):
    (tmp_path / "judged.csv").write_text(text := "query,artist\nmetal,Sodom\n")
    arguments = ["eval", "search", "--qrels", "judged.csv", "--report", "out.html"]
    command(*arguments, "-c", music.folder)
    saved = json.loads((tmp_path / "out_files/report.json").read_text())
    assert saved["version"] == overheard.__version__
    assert saved["command"].startswith(" ".join(["overheard", *arguments]))
    assert saved["inputs"]["judged.csv"] == hashlib.sha256(text.encode()).hexdigest()
    best = pl.DataFrame(saved["tables"]["summary"]).filter("best", measure="RR")
    assert best["method"].to_list() == ["default"]
    assert saved["inputs"]["judged.csv"] in (tmp_path / "out.html").read_text()


def test_the_published_score_on_real_posts(shared, tmp_path):
    data, collection = shared / "data/reddit-2013", overheard.open(tmp_path)
    collection.ingest(data / "posts.jsonl")
    report = collection.evaluate_search(data / "tags.csv", min_relevant=5)
    assert scores(report, "bm25")["nDCG@10"] == pytest.approx(0.307, abs=0.003)
    assert scores(report)["nDCG@10"] > 0.458
