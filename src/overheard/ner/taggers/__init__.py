"""Taggers find the Contributors and Works in posts. Three kinds share one interface."""

from overheard.ner.taggers.tagger import KINDS, Tagger, load_tagger, save_tagger

__all__ = ["KINDS", "Tagger", "load_tagger", "save_tagger"]
