"""Schedl 2010 on every engine, against scikit-learn."""

from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

import overheard
from tests.made_up import frame, posts_by, tf

PHRASES = ["rock", "indie rock", "indie", "delta blues", "blues", "new york", "live"]


@pytest.fixture(scope="module")
def plain_posts(shared):
    """Real posts, cut down to letters and spaces so that no tokeniser can see them differently."""
    posts = pl.read_ndjson(shared / "data/reddit-2013/posts.jsonl").gather_every(12)
    text = pl.col("text").str.replace_all("[^A-Za-z]+", " ").str.replace_all("(?i)indierock", "")
    return posts.select("artist", text + " end").with_row_index("id")


@pytest.fixture(scope="module")
def indexed(new_collection, plain_posts):
    collection = new_collection()
    collection.ingest(plain_posts, terms={"own": pl.DataFrame({"term": PHRASES})})
    return collection


def expected_counts(posts, term_set):
    options = {"vocabulary": sorted(PHRASES), "ngram_range": (1, 2)} if term_set == "own" else {}
    vectoriser = CountVectorizer(token_pattern=r"\w+", **options)
    by_post = vectoriser.fit_transform(posts["text"])
    artists = sorted(set(posts["artist"]))
    belongs = np.array(artists)[:, None] == posts["artist"].to_numpy()[None, :]
    counts = (sparse.csr_array(belongs.astype(float)) @ by_post).toarray()
    used = counts.any(axis=0)
    return counts[:, used], artists, list(vectoriser.get_feature_names_out()[used])


@pytest.mark.parametrize("term_set", ["all_terms", "own"])
@pytest.mark.parametrize("weighting", ["tf", "tfidf"])
def test_counts_weights_and_neighbours(indexed, plain_posts, term_set, weighting):
    counts, artists, terms = expected_counts(plain_posts, term_set)
    df = (counts > 0).sum(axis=0)
    weights = counts if weighting == "tf" else np.log(1 + counts) * np.log(1 + len(artists) / df)

    matrix = indexed.matrix(term_set, weighting)
    assert (matrix.artists, matrix.terms) == (artists, terms)
    np.testing.assert_allclose(matrix.values.toarray(), weights, atol=1e-12)

    row = int(counts.sum(axis=1).argmax())
    profile = indexed.profile(artists[row], terms=term_set, weighting=weighting, n=10**6)
    columns = [terms.index(term) for term in profile["term"]]
    assert sorted(columns) == np.flatnonzero(counts[row]).tolist()
    assert profile["tf"].to_list() == counts[row, columns].tolist()
    assert profile["df"].to_list() == df[columns].tolist()
    assert profile["weight"].to_list() == pytest.approx(sorted(weights[row, columns], reverse=True))

    cosines = cosine_similarity(weights)
    np.fill_diagonal(cosines, 0)
    paper = {"method": "paper", "terms": term_set, "weighting": weighting}
    neighbours = indexed.similar(**paper)
    for (artist,), own in neighbours.group_by("artist"):
        scores = cosines[artists.index(artist)]
        best = [score for score in np.sort(scores)[:-11:-1] if score > 0]
        assert own["score"].to_list() == pytest.approx(best)
        assert scores[[artists.index(name) for name in own["similar"]]] == pytest.approx(best)
    assert neighbours["artist"].n_unique() == (cosines.max(axis=1) > 0).sum()
    one = indexed.similar(artists[row], **paper).drop("score")
    assert one.equals(neighbours.filter(artist=artists[row]).drop("score"))


def test_a_worked_example(collection):
    collection.ingest(posts_by(A="jazz jazz jazz piano live", B="jazz piano live", C="live rock"))
    ln = np.log
    assert collection.tags("A", method="paper", n=2).select("tag", "rank", "score").rows() == [
        ("jazz", 1, pytest.approx(ln(4) * ln(2.5))),
        ("piano", 2, pytest.approx(ln(2) * ln(2.5))),
    ]
    assert collection.similar("A", method="paper").select("similar", "because").rows() == [
        ("B", ["jazz", "piano", "live"]),
        ("C", ["live"]),
    ]


def test_the_six_term_sets(collection):
    known = [("A", "indie rock", 9), ("A", "Hip-Hop", 5), ("A", "hiphop", 1), ("Zappa", "odd", 7)]
    collection.ingest(
        posts_by(A=["odd indie rock, like Zappa", "#hiphop and Hip Hop, so indie", "rock"]),
        tags=frame(*({"artist": a, "tag": tag, "count": count} for a, tag, count in known)),
    )
    of_collection = {"indie rock": 1, "hip-hop": 2}
    assert tf(collection, "lastfm_toptags_collection")["A"] == of_collection
    assert tf(collection, "lastfm_toptags_topartists")["A"] == {**of_collection, "odd": 1}
    assert tf(collection, "lastfm_toptags_overall")["A"] == {**of_collection, "odd": 1}
    assert tf(collection, "artist_names")["A"] == {"zappa": 1}
    assert {"indie rock": 1, "indie": 2, "rock": 2}.items() <= tf(collection, "dictionary")[
        "A"
    ].items()

    collection.ingest(tags=frame({"artist": None, "tag": "rock", "count": 1}))
    assert tf(collection, "lastfm_toptags_overall")["A"] == {"rock": 2}


def test_genre_accuracy_on_real_posts_is_the_baselines(shared, tmp_path):
    data = shared / "data/reddit-2013"
    collection = overheard.open(tmp_path)
    collection.ingest(data / "posts.jsonl")
    genre = dict(pl.read_csv(data / "genres.csv").iter_rows())
    votes = defaultdict(list)
    for artist, other in collection.similar(method="paper", n=680, reasons=0)[:, :2].iter_rows():
        if artist in genre and other in genre and len(votes[artist]) < 9:
            votes[artist].append(genre[other])
    right = [Counter(votes[artist]).most_common(1)[0][0] == genre[artist] for artist in genre]
    assert 100 * np.mean(right) == pytest.approx(80.3, abs=2)
