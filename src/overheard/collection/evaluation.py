"""The methods that score a collection's answers."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from overheard.collection.base import BaseCollection, Location
from overheard.collection.writes import WriteMethods
from overheard.storage.folder.backend import FolderBackend

if TYPE_CHECKING:
    from overheard.eval.own_methods import OwnMethods
    from overheard.eval.report import Report
    from overheard.sources import Source


class EvaluationMethods(BaseCollection):
    def evaluate_similarity(
        self,
        genres: "Source | None" = None,
        similar: "Source | None" = None,
        *,
        tags: "Source | None" = None,
        neural: bool = False,
        own: "OwnMethods" = None,
        **reading: Any,
    ) -> "Report":
        """Score the paper's grid and our methods. Genres and tags default to the collection's.

        ``own`` adds your method, or a dict of them by name: a table of ``artist`` and ``similar``,
        a matrix of similarities or features, or a function from a name to names, best first.
        ``collection.evaluate_similarity("genres.csv", own={"mine": nearest})``.
        """
        from overheard.eval.similarity import evaluate_similarity
        from overheard.sources import ReadOptions

        options = ReadOptions(**reading)
        report = self._ask(evaluate_similarity, genres, similar, tags, neural, own, options)
        given = {"genres": genres, "similar": similar, "tags": tags, "neural": neural, "own": own}
        return self._recorded(report, "evaluate_similarity", given | reading)

    def evaluate_tags(
        self, tags: "Source | None" = None, *, own: "OwnMethods" = None, **reading: Any
    ) -> "Report":
        """Score the paper's labels and our tags against ``tags``, or else the known tags.

        ``own`` is as in ``evaluate_similarity``, with tags in the place of similar artists:
        ``collection.evaluate_tags("tags.csv", own="predicted.csv")``.
        """
        from overheard.eval.tags import evaluate_tags
        from overheard.sources import ReadOptions

        report = self._ask(evaluate_tags, tags, own, ReadOptions(**reading))
        return self._recorded(report, "evaluate_tags", {"tags": tags, "own": own} | reading)

    def evaluate_search(
        self,
        judgements: "Source",
        queries: "Source | None" = None,
        *,
        neural: bool = False,
        min_relevant: int = 0,
        run: Location | None = None,
        **reading: Any,
    ) -> "Report":
        """Score the search for artists, on the queries with ``min_relevant`` artists or more.

        ``judgements`` has ``query``, ``artist`` and perhaps ``relevance``, or is TREC qrels, whose
        ids ``queries`` spells out. ``run`` gets the default's, or the neural, ranking:
        ``collection.evaluate_search("qrels.txt", "topics.tsv", run="default.run")``.
        """
        from overheard.eval.search import evaluate_search
        from overheard.sources import ReadOptions

        options = ReadOptions(**reading)
        report = self._ask(evaluate_search, judgements, queries, neural, min_relevant, run, options)
        given = {"judgements": judgements, "queries": queries, "neural": neural}
        return self._recorded(report, "evaluate_search", given | {"min_relevant": min_relevant})

    def evaluate_artists(
        self, labelled: "Source", *, artists: "Source | None" = None, **reading: Any
    ) -> "Report":
        """Score the artists that posts are given against a table of ``artist`` (empty for none).

        It has the ``id`` of each of the collection's posts. Or it has their ``text``, and if the
        collection lacks them they are scored by themselves, with any list of ``artists``:
        ``collection.evaluate_artists("labelled.csv")``.
        """
        from overheard.eval.artists import evaluate_artists, holds, read_labels
        from overheard.sources import read_options

        labels = read_labels(labelled, read_options(**reading))
        given = {"labelled": labelled, "artists": artists} | reading
        if labels["text"].has_nulls() or (
            artists is None and self.exists() and self._ask(holds, labels)
        ):
            return self._recorded(self._ask(evaluate_artists, labels), "evaluate_artists", given)
        with TemporaryDirectory() as folder, _Scratch(FolderBackend(Path(folder))) as apart:
            apart.ingest(labels.drop("artist"), artists=artists)
            return apart._recorded(apart._ask(evaluate_artists, labels), "evaluate_artists", given)

    def evaluate_links(self, labelled: "Source", **options: Any) -> "Report":
        """Score the links against a table of ``post_id``, ``play_id`` and perhaps ``kind``."""
        from overheard.eval.links import evaluate_links

        report = self._ask(evaluate_links, labelled, **options)
        return self._recorded(report, "evaluate_links", {"labelled": labelled} | options)

    def _recorded(self, report: "Report", method: str, arguments: dict[str, Any]) -> "Report":
        from overheard.eval.provenance import record

        return self._ask(record, report, method, arguments)


class _Scratch(WriteMethods, EvaluationMethods):
    """A collection that lasts for one evaluation."""
