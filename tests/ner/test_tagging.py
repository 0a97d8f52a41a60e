"""The shipped taggers, through load_tagger."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from overheard import InputError, NotFoundError, UnavailableError
from overheard.eval.entities import span_counts, span_scores
from overheard.ner.taggers import load_tagger
from overheard.ner.taggers.tagger import KINDS, SHIPPED
from overheard.sources.labelled import read_labelled
from tests.marked import labelled, marked

NEEDS = {"fast": "numpy", "neural": "transformers", "thesis": "en_core_web_sm"}
AWKWARD = [
    "",
    " \t\n ",
    "!!!",
    "今日は宇多田ヒカルを聴く",
    "Слушаю Чайковского, Симфония № 6",
    "أستمع إلى فيروز",
    "Dvor\u030ca\u0301k \ud83c half an emoji \x00",
    "x" * 20_000,
    "Bach\r\nMozart\u2028Haydn\x85Liszt",
    "# ## #_ #9 @ &amp; http://",
]


def shipped(kind):
    pytest.importorskip(NEEDS[kind])
    return load_tagger(kind)


def macro_f1(tagger, posts):
    found = tagger.tag([post.text for post in posts])
    return span_scores(span_counts(posts, found))["f1"][-1]


def check_mentions(text, mentions):
    end = 0
    for mention in mentions:
        assert end <= mention.start < mention.end
        assert mention.text == text[mention.start : mention.end] == mention.text.strip()
        assert len(mention.text.splitlines()) == 1
        assert 0 < mention.score <= 1
        end = mention.end


@pytest.mark.parametrize("kind", ["fast", "neural"])
@pytest.mark.parametrize(
    "post",
    [
        "loving this {sibelius} <violin concerto>",
        "🎻  {Dvořák}!",
        "No {Schoenberg} or {Webern} ?? {Beethoven} is there but not his <pno sonata op. 101> ??",
        "{Mahler} <6> at the Barbican tonight, wish you were here",
        "{Chopin}’s <Nocturne in E flat major, Op. 9 No. 2> played by {Maria João Pires}",
        "that {Tchaikovksy} was lovely #BBCRadio3 https://example.org/Bach",
        "what a morning #{Sibelius} #radio",
        "ok but <motion sickness> by {phoebe bridgers} still hurts 😭",
        "{Simon &amp; Garfunkel} - <The Boxer>",
        "Stuck on the M25 again, and I forgot my lunch.",
    ],
)
def test_worked_examples(kind, post):
    text = labelled(post).text
    assert marked(text, shipped(kind).tag([text])[0]) == post


@pytest.mark.parametrize("kind", ["fast", "neural"])
@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("🔥🔥Kendrick Lamar🔥🔥 new album", ["Kendrick Lamar"]),
        ("listening to Adele❤️Rihanna all day", ["Adele", "Rihanna"]),
        ("<b>Portishead</b> - <i>Roads</i><br>so good", ["Portishead", "Roads"]),
        ('<a href="https://example.org/Bach">Nina Simone</a> live', ["Nina Simone"]),
    ],
)
def test_emoji_and_html_are_no_part_of_a_name_and_hide_none(kind, text, names):
    assert [mention.text for mention in shipped(kind).tag([text])[0]] == names


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_posts_are_tagged_like_any_other(kind):
    tagger = shipped(kind)
    for text, mentions in zip(AWKWARD, tagger.tag(AWKWARD), strict=True):
        check_mentions(text, mentions)
    assert tagger.tag([]) == []
    assert tagger.tag([""]) == [[]]


@pytest.mark.parametrize("kind", KINDS)
def test_every_part_of_a_long_post_is_read_once(kind):
    sentence = "Later that evening we all listened to some Beethoven in the kitchen. "
    (mentions,) = shipped(kind).tag([sentence * 22])
    starts = [mention.start for mention in mentions if mention.text == "Beethoven"]
    assert starts == [sentence.index("B") + len(sentence) * number for number in range(22)]


@given(st.lists(st.text() | st.sampled_from(["Bach", " ", "\n", "#", "’s", " - "])).map("".join))
@example("🎻  Dvořák!")
def test_offsets_slice_the_original_text(text):
    check_mentions(text, load_tagger().tag([text])[0])


def test_a_post_is_tagged_alike_alone_and_among_others():
    texts = [
        "Miles Davis - So What",
        "",
        "by",
        "more Ravel please " * 40,
        "Daphnis et Chloé",
        "Pink",
    ]
    tagger = load_tagger()
    alone = [marked(text, tagger.tag([text])[0]) for text in texts]
    assert list(map(marked, texts, tagger.tag(texts))) == alone


def test_one_text_is_not_taken_for_a_list_of_letters():
    with pytest.raises(InputError, match="list of texts"):
        load_tagger().tag("Bach")


@pytest.mark.parametrize(
    ("kind", "name", "least"),
    [
        ("fast", "reddit-entities/dev.jsonl", 0.865),
        ("fast", "musicreconer/fold1/test.bio", 0.765),
        ("neural", "reddit-entities/dev.jsonl", 0.9),
        pytest.param(
            *("neural", "reddit-entities/dev.jsonl", 0.91),
            marks=pytest.mark.xfail(strict=True, reason="it scores 0.902"),
        ),
        ("neural", "musicreconer/fold1/test.bio", 0.845),
        ("thesis", "reddit-entities/dev.jsonl", 0.39),
    ],
)
def test_shipped_models_keep_their_scores(shared, kind, name, least):
    tagger, test = shipped(kind), read_labelled(shared / "data" / name).posts
    assert tagger.was_trained_on([post.text for post in test]).mean() < 0.03
    assert macro_f1(tagger, test) >= least


def test_the_encoder_is_spared_the_posts_that_the_fast_model_is_sure_of(monkeypatch):
    model, read = shipped("neural").model, []
    scores = model.adapter.scores

    def noted(tokens, codes):
        read.extend(set(tokens.post.tolist()))
        return scores(tokens, codes)

    monkeypatch.setattr(model.adapter, "scores", noted)
    found = model.tag(["Radiohead - Karma Police", "anything like blue light by low hum"])
    assert read == [1]
    assert [mention.text for mention in found[0]] == ["Radiohead", "Karma Police"]


def test_a_higher_score_is_more_often_right(shared):
    posts = read_labelled(shared / "data/reddit-entities/dev.jsonl").posts
    scores, right = np.array(
        [
            (
                found.score,
                any(marked(post.text, [found]) == marked(post.text, [m]) for m in post.mentions),
            )
            for post, mentions in zip(
                posts, load_tagger().tag([p.text for p in posts]), strict=True
            )
            for found in mentions
        ]
    ).T
    assert right[scores > 0.95].mean() > 0.9
    assert right[scores < 0.7].mean() < 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_shipped_weights_are_small_and_hold_no_pickle(kind):
    path = SHIPPED / kind / "tagger.npz"
    assert path.stat().st_size < 10_000_000
    with np.load(path, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)


def test_the_fast_model_needs_no_heavy_library():
    script = (
        "import sys; from overheard.ner.taggers import load_tagger; load_tagger().tag(['Bach']);"
        "print(*{'torch', 'spacy', 'sklearn', 'scipy', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for module in ("neural", "lora"):
        monkeypatch.delitem(sys.modules, f"overheard.ner.taggers.{module}", raising=False)
    shutil.copytree(SHIPPED / "neural", tmp_path / "copy")
    with pytest.raises(UnavailableError, match=r"pip install 'overheard\[neural\]'"):
        load_tagger(tmp_path / "copy")


def test_a_missing_english_model_names_its_install_command(tmp_path):
    pytest.importorskip("spacy")
    script = (
        "import spacy.util; spacy.util.is_package = lambda name: False;"
        "from overheard.ner.taggers import load_tagger; load_tagger('thesis')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "python -m spacy download en_core_web_sm" in done.stderr.splitlines()[-1]


def test_an_unknown_model_lists_the_choices(tmp_path):
    for model in ("quick", tmp_path):
        with pytest.raises(NotFoundError, match="fast, neural, thesis"):
            load_tagger(model)


@pytest.mark.parametrize("damage", ["cut", "pickle", "foreign", "shape"])
def test_a_damaged_model_is_refused(tmp_path, damage):
    path, whole = tmp_path / "tagger.npz", SHIPPED / "fast/tagger.npz"
    if damage == "cut":
        path.write_bytes(whole.read_bytes()[:100_000])
    elif damage == "shape":
        np.savez(path, **dict(np.load(whole)) | {"network.tags": np.zeros((3, 3))})
    else:
        np.savez(path, kind=np.array([print] if damage == "pickle" else "os"))
    with pytest.raises(InputError, match="not a readable model"):
        load_tagger(tmp_path)


def test_threads_that_tag_at_once_agree_and_leave_numpy_as_it_was():
    tagger, texts = load_tagger(), ["loving this sibelius", "no names here", "Ravel next"] * 2000
    alone = tagger.tag(texts[:3]) * 2000
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        for found in pool.map(tagger.tag, [texts] * 4):
            assert list(map(marked, texts, found)) == list(map(marked, texts, alone))
        assert threadpool_info() == before
