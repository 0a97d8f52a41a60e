"""The methods that say whom and what posts mention."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from overheard.collection.base import BaseCollection

if TYPE_CHECKING:
    from overheard.sources import Source


class EntityMethods(BaseCollection):
    def entities(
        self,
        texts: str | Sequence[str] | pl.DataFrame | None = None,
        model: str | Path = "fast",
        catalogue: "Source | Sequence[Source] | None" = None,
    ) -> pl.DataFrame:
        """The Contributors and Works in each post, with their offsets and formal ``name``.

        Args:
            texts: Tag these instead: strings, or a frame of ``id`` and ``text``.
            model: ``fast``, ``neural``, ``thesis``, or a folder that ``train_tagger`` wrote.
            catalogue: Sources of more formal names, for this call's texts.

        >>> collection.entities("more Shosty please")["text", "name"].rows()
        [('Shosty', 'Dmitri Shostakovich')]
        """
        from overheard.indexer.annotations.entities import STORED_COLUMNS, collection_entities
        from overheard.ner.entities import find_entities

        if texts is not None and not self.exists():
            return find_entities(texts, model, catalogue)
        is_stored = texts is None and model == "fast" and not catalogue
        with self.view(*STORED_COLUMNS * is_stored) as snapshot:
            return collection_entities(snapshot, model, texts, catalogue)
