import gzip
import json

import pytest

from overheard import InputError
from overheard.sources import ReadOptions
from overheard.sources.labelled import read_labelled
from overheard.sources.texts import read_texts
from tests.marked import labelled

TEXT = "🎻 Dvořák Ravel La Valse # 1"
POST = labelled("🎻 {Dvořák} {Ravel} <La Valse> # 1")
SPANS = [[2, 8, "Contributor"], [9, 14, "artist"], [15, 23, "WORK_OF_ART"]]
BIO = ["O", "B-Artist", "B-Artist", "B-WoA", "I-WoA", "O", "O"]


def columns(tags, gap="\t"):
    return "\n".join(f"{word}{gap}{tag}" for word, tag in zip(TEXT.split(), tags, strict=True))


def spans(*keys):
    return [dict(zip(keys, span, strict=True)) for span in SPANS]


FORMS = {
    "BIO": columns(BIO),
    "IOB1": columns(["O", "I-band", "B-band", "I-song", "I-song", "O", "O"]),
    "BILOU": columns(["o", "U-Artist", "s-artist", "B-Work", "L-Work", "o", "o"], gap="  "),
    "CoNLL-2003": f"-DOCSTART- -X- -X- O\n\n# id 17 domain=en\n{columns(BIO, ' NN _ ')}\n\n\n",
    "spreadsheet": f"Token,Tag\n{columns(BIO, ',')}\n,\n".replace("Ravel", '"Ravel"'),
    "semicolons": columns(BIO, ";"),
    "entities": json.dumps({"Text": TEXT, "entities": spans("start", "end", "label")[::-1]}),
    "Doccano": json.dumps({"text": TEXT, "label": SPANS}),
    "offsets": json.dumps({"text": TEXT, "entities": spans("start_offset", "end_offset", "label")}),
    "Prodigy": json.dumps({"text": TEXT, "spans": spans("start", "end", "label")})
    + '\n\n{"text": "doubtful", "answer": "ignore"}\n',
    "spaCy": json.dumps([[TEXT, {"entities": SPANS}]], indent=2),
    "tokens": json.dumps({"tokens": TEXT.split(), "ner_tags": BIO}),
    "padded": json.dumps({"text": TEXT, "spans": [[1, 9, "composer"], *SPANS[1:], SPANS[2]]}),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="labels.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("saving", ["plain", "Windows", "gzip"])
def test_every_form_gives_the_same_post(saved, form, saving):
    content = {
        "plain": FORMS[form],
        "Windows": FORMS[form].replace("\n", "\r\n").encode("utf-16"),
        "gzip": gzip.compress(FORMS[form].encode()),
    }[saving]
    assert read_labelled(saved(content)).posts == [POST]


def test_a_docbin(saved):
    spacy = pytest.importorskip("spacy")
    doc = spacy.blank("en")(TEXT)
    doc.ents = [doc.char_span(*span) for span in SPANS]
    assert read_labelled(saved(spacy.tokens.DocBin(docs=[doc]).to_bytes())).posts == [POST]
    with pytest.raises(InputError, match="not a DocBin"):
        read_labelled(saved("words", "labels.spacy"))


def test_other_labels_are_counted_or_mapped(saved):
    path = saved("Bach\tB-PER\nin\tO\nLeipzig\tB-LOC\n\nTosca\tWork\n")
    read = read_labelled(path)
    assert read.posts == [labelled("Bach in Leipzig"), labelled("<Tosca>")]
    assert "PER (1), LOC (1)" in read.notes[0]
    mapped = read_labelled(path, labels={"per": "contributor", "LOC": "O"})
    assert (mapped.posts[0], mapped.notes) == (labelled("{Bach} in Leipzig"), [])


def test_offsets_in_other_units_are_pointed_out(saved):
    (note,) = read_labelled(saved('{"text": "🎻 Bach now", "spans": [[3, 7, "Artist"]]}')).notes
    assert "inside a word: 1, such as 'ach'" in note


def test_separators_and_quotes_can_be_tokens(saved):
    rows = 'Bach,B-Artist\n",",O\n"""",O\n;,O\n"\tO\n,\tO\n'
    assert read_labelled(saved(rows)).posts == [labelled('{Bach} , " ; " ,')]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no Contributor or Work is labelled"),
        ("Bach\tB-PER\n", r"PER \(1\); --label"),
        ("Bach\tB-Artist\nthis is just a sentence\n", "line 2: 'this is just a sentence' is not"),
        ('{"text": "a", "spans": []}\n{"text": ', "cut short"),
        ('{"text": "Bach", "spans": [[0, 9, "Work"]]}', "line 1: the span 0 to 9"),
        ('{"text": "Bach", "spans": [[0, 3, "Work"], [2, 4, "Work"]]}', "'ch' overlaps 'Bac'"),
        ('{"text": "Bach", "spans": [{"start": 0}]}', "not a labelled post"),
        ('{"text": "Bach", "spans": [[0.5, 4, "Work"]]}', "not a labelled post"),
        ('{"tokens": ["Bach"], "ner_tags": [3]}', "not a labelled post"),
        (
            '{"text": "🎻 Bach!", "spans": '
            '[{"start": 3, "end": 7, "label": "Work", "text": "Bach"}]}',
            "'ach!', not 'Bach'. Count code points",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_place(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_labelled(saved(content))


def test_the_public_sets(shared):
    fold = read_labelled(shared / "data/musicreconer/fold1/train.bio").posts
    assert (len(fold), sum(len(post.mentions) for post in fold)) == (1951, 967 + 720)
    reddit = read_labelled(shared / "data/reddit-entities/train.jsonl").posts
    assert len(reddit) == 1345
    assert [mention.text for mention in reddit[0].mentions] == ["Boulez", "Stockhausen", "Nono"]


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        (
            "a.txt",
            '# 1, "Bach"\r\n\r\n  text, too \r\n',
            [("1", '# 1, "Bach"'), ("3", "  text, too ")],
        ),
        ("a.txt", "Bach, Ravel\ncomment\n", [("1", "Bach, Ravel"), ("2", "comment")]),
        ("a.txt", "id\ttext\n7\tBach\n", [("7", "Bach")]),
        ("a.csv", "id,artist,text,date\n7,A,hi,1/2/24 9:00\n7,B,hi,1/2/24 9:00\n", [("7", "hi")]),
        ("a.jsonl", '{"text": "hi"}\n{"text": "hi"}\n', [("1", "hi"), ("2", "hi")]),
    ],
)
def test_texts_come_from_tables_or_lines(saved, name, content, rows):
    read = read_texts(saved(content, name), ReadOptions()).rows()
    assert [(post, text) for post, text in read if text] == rows
