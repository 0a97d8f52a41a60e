"""Fit the cue network, and then the link network on what the first says of unseen posts."""

from warnings import catch_warnings
from zlib import crc32

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from overheard.catalogue.catalogue import Catalogue
from overheard.ner.reader import load_reader, unpack
from overheard.ner.taggers.arrays import Floats
from overheard.onair.candidates import candidates, pair_features, with_distances
from overheard.onair.hit_features import hit_features
from overheard.onair.hits import find_hits
from overheard.onair.matcher import LEAD, DefaultMatcher
from overheard.onair.model import LinkModel
from overheard.onair.pairs import nearby
from overheard.onair.tracks import CueKind, Track, Tracks
from overheard.onair.words import read_words

_FOLDS = 3
_HIDDEN = 24
#: What a post of each kind counts for, where it is not 1.
_WEIGHTS = {
    "tuning": 8.0,
    "off_topic": 5.0,
    "pointing_bare": 2.0,
    "pointing": 1.5,
    "named": 1.3,
    "described": 1.3,
    "music": 0.3,
}


class Fit:
    """Each network is the mean of three that each left out a fold, and so has their scale."""

    def __init__(self, posts: pl.DataFrame) -> None:
        self.posts = posts.with_columns(
            post=pl.int_range(pl.len()),
            reading=load_reader().read(posts["text"]),
            fold=pl.Series([crc32(group.encode()) % _FOLDS for group in posts["group"]]),
            weight=pl.col("kind").str.extract(r"^(\w+)").replace_strict(_WEIGHTS, default=1.0),
        )
        self.model = LinkModel({})

    def run(self, plays: pl.DataFrame) -> pl.DataFrame:
        """Fit the model, and return each candidate with its held-out ``odds`` and ``is_true``."""
        posts, tracks = self.posts, Tracks(Catalogue()).of(plays)
        near, words = nearby(posts, plays, LEAD, DefaultMatcher.window), read_words(posts["text"])
        hits = find_hits(words, near, tracks)
        readings = unpack(posts["reading"])
        of_hits, is_name = posts[hits["post"]], self._are_names(hits, tracks)
        features = hit_features(hits, words, readings)
        hits = hits.with_columns(odds=self._network("cue", features, is_name, of_hits))
        pairs, said = candidates(with_distances(near, posts["text"]), hits)
        of_pairs = posts[pairs["post"]]
        is_true = of_pairs["plays"].list.contains(pairs["play"])
        features = pair_features(pairs, said, words, readings)
        odds = self._network("link", features, is_true, of_pairs)
        return of_pairs.with_columns(pairs["play"], odds=odds, is_true=is_true)

    def _are_names(self, hits: pl.DataFrame, tracks: list[Track]) -> pl.Series:
        """Whether each hit lies on a name that was put in the post, and is a cue of that name."""
        names = self.posts.select("post", "names").explode("names").drop_nulls().unnest("names")
        on_play = pl.DataFrame(
            [
                (play, cue.name)
                for play, track in enumerate(tracks)
                for owner in (track, *track.credits)
                for cue in owner.cues.values()
            ],
            ["of", "name"],
            orient="row",
        ).unique()
        is_loose = (pl.col("role") == "other_work") | (pl.col("kind") == CueKind.DESCRIBED.value)
        true = (
            hits.with_row_index("hit")
            .join(names, on="post", suffix="_put")
            .filter(pl.col("start_put") < pl.col("end"), pl.col("start") < pl.col("end_put"))
            .join(on_play.with_columns(is_own=True), on=["of", "name"], how="left")
            .filter(pl.col("is_own") | (pl.col("of") == -2) | is_loose & pl.col("is_work_put"))
        )
        return pl.int_range(hits.height, eager=True).is_in(true["hit"].cast(pl.Int64).implode())

    def _network(
        self, name: str, features: pl.DataFrame, labels: pl.Series, rows: pl.DataFrame
    ) -> Floats:
        truth, weight, fold = labels.to_numpy(), rows["weight"].to_numpy(), rows["fold"].to_numpy()
        values = features.cast(pl.Float32).to_numpy()
        mean, scale = values.mean(0), values.std(0).clip(0.3)
        values, odds, fitted = (values - mean) / scale, np.zeros(len(truth), np.float32), []
        for seed in range(_FOLDS):
            seen = fold != seed
            model = MLPClassifier(
                (_HIDDEN,), alpha=0.2, learning_rate_init=0.003, max_iter=40, random_state=seed
            )
            with catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted.append(model.fit(values[seen], truth[seen], weight[seen]))
            hidden = np.maximum(values[~seen] @ model.coefs_[0] + model.intercepts_[0], 0)
            odds[~seen] = hidden @ model.coefs_[1][:, 0] + model.intercepts_[1]
        hidden = np.hstack([model.coefs_[0] for model in fitted]) / scale[:, None]
        self.model.arrays |= {
            f"{name}.features": np.array(features.columns),
            f"{name}.hidden": hidden,
            f"{name}.hidden_bias": np.hstack([each.intercepts_[0] for each in fitted])
            - mean @ hidden,
            f"{name}.weights": np.hstack([model.coefs_[1][:, 0] for model in fitted]) / _FOLDS,
            f"{name}.bias": np.mean([model.intercepts_[1] for model in fitted], 0),
        }
        return odds
