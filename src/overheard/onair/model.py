"""The two small networks of the default matcher. ``training/on_air`` fits the ones that ship."""

from __future__ import annotations

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from overheard.ner.taggers.arrays import Arrays, Floats

SHIPPED = Path(__file__).parent / "shipped/linker.npz"


class LinkModel:
    """``cue`` says whether a hit is used as a name, and ``link`` whether its play is meant."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def odds(self, network: str, rows: pl.DataFrame) -> Floats:
        """The log-odds that a network of one hidden layer gives each row of features."""
        part = {key.removeprefix(f"{network}."): values for key, values in self.arrays.items()}
        features = rows.select(part["features"].tolist()).cast(pl.Float64).to_numpy()
        hidden = np.maximum(features @ part["hidden"] + part["hidden_bias"], 0)
        odds: Floats = hidden @ part["weights"] + part["bias"]
        return odds


@cache
def shipped_model() -> LinkModel:
    with np.load(SHIPPED, allow_pickle=False) as archive:
        return LinkModel(dict(archive))


@cache
def model_version() -> str:
    """Changes with the shipped weights."""
    return sha256(SHIPPED.read_bytes()).hexdigest()[:12]


def logit(probability: str | pl.Expr) -> pl.Expr:
    """Log-odds, to the precision of a stored reading."""
    kept = (pl.col(probability) if isinstance(probability, str) else probability).clip(0.001, 0.999)
    return (kept / (1 - kept)).log()


def sigmoid(odds: pl.Expr) -> pl.Expr:
    """The probability that has these log-odds."""
    return 1 / (1 + (-odds).exp())
