"""One pass over a post gives its language, its spans, their opinions, its topic and its kind."""

from overheard.ner.reader.heads import KIND_SHARES, KINDS
from overheard.ner.reader.opinions import opinions_of, places_of, verdicts
from overheard.ner.reader.reader import READERS, Reader, load_reader
from overheard.ner.reader.readings import Readings, likeliest, unpack, with_texts

__all__ = [
    "KINDS",
    "KIND_SHARES",
    "READERS",
    "Reader",
    "Readings",
    "likeliest",
    "load_reader",
    "opinions_of",
    "places_of",
    "unpack",
    "verdicts",
    "with_texts",
]
