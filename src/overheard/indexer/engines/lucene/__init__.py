"""Lucene indexes that Pyserini opens: one per term set, and one of posts."""

from overheard.indexer.engines.lucene.reader import LuceneReader
from overheard.indexer.engines.lucene.writer import LuceneWriter

__all__ = ["LuceneReader", "LuceneWriter"]
