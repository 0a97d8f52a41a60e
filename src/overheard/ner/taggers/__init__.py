"""Taggers find the Contributors and Works in posts. Three kinds share one interface."""

from overheard.ner.taggers.tagger import Tagger, load_tagger
from overheard.ner.taggers.training import train_tagger

__all__ = ["Tagger", "load_tagger", "train_tagger"]
