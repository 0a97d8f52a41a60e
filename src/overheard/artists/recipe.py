"""The settings of a similarity. They name cached results, so this module imports nothing slow."""

from dataclasses import dataclass
from typing import Literal

Weighting = Literal["tf", "tfidf"]


@dataclass(frozen=True, slots=True)
class Recipe:
    """What a similarity is made from. Without a term set, it fuses three."""

    term_set: str | None = None
    weighting: Weighting = "tfidf"
    neural: bool = False
