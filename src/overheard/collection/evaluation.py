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
        """Score the paper's grid of methods, and ours, on whichever truth is known.

        Args:
            genres: A source of ``artist`` and ``genre``; by default, the collection's genres.
            similar: A source of ``artist`` and ``similar``, or HetRec's files.
            tags: A source of ``artist``, ``tag`` and ``count``; by default, the known tags.
            neural: Also score the neural method.
            own: Your method, or a dict of them by name: a table of ``artist`` and ``similar``, a
                matrix of similarities or features, or a function from a name to names, best first.
            reading: How to read the sources, as in ``ingest``.

        >>> collection.evaluate_similarity().table("summary")["measure"][0]
        'genre accuracy, k=9'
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
        """Score the paper's labels, and our tags, by their overlap with known tags.

        Args:
            tags: A source of ``artist``, ``tag`` and ``count``; by default, the known tags.
            own: As in ``evaluate_similarity``, with tags in the place of similar artists.
            reading: How to read the sources, as in ``ingest``.

        >>> known = collection.artists().select("artist", tag="genre")
        >>> "default" in collection.evaluate_tags(known).table("summary")["method"]
        True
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
        """Score the search for artists by TREC's measures, beside BM25.

        Args:
            judgements: A source of ``query``, ``artist`` and perhaps ``relevance``; or TREC qrels.
            queries: The words of the queries, if the judgements have only their ids.
            neural: Also score the neural method.
            min_relevant: Leave out queries with fewer relevant artists.
            run: A file for the default's, or the neural, ranking in TREC's format.
            reading: How to read the sources, as in ``ingest``.

        >>> judged = collection.artists().select("artist", query="genre")
        >>> "default" in collection.evaluate_search(judged).table("summary")["method"]
        True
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
        """Score the artists that raw posts are given against labelled ones.

        Args:
            labelled: A source of ``artist`` (empty for none), with the ``id`` of the collection's
                posts or their ``text``. Texts that the collection lacks are scored by themselves.
            artists: A list to score those texts with.
            reading: How to read the sources, as in ``ingest``.

        >>> report = collection.evaluate_artists([{"id": "demo-001", "artist": "B.B. King"}])
        >>> report.table("mistakes").height
        0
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
        """Score the links between posts and plays against labelled ones.

        Args:
            labelled: A source of ``post_id``, ``play_id`` (empty for none) and perhaps ``kind``.
            options: ``method`` (by default both), ``window`` and ``threshold``, as in ``links``;
                and for the thesis's table 8, ``spans`` (labelled entities) and ``model``.

        >>> labelled = [{"post_id": "onair-001", "play_id": "p001"}]
        >>> collection.evaluate_links(labelled, method="default").table("scores")["f1"].item()
        1.0
        """
        from overheard.eval.links import evaluate_links

        report = self._ask(evaluate_links, labelled, **options)
        return self._recorded(report, "evaluate_links", {"labelled": labelled} | options)

    def _recorded(self, report: "Report", method: str, arguments: dict[str, Any]) -> "Report":
        from overheard.eval.provenance import record

        return self._ask(record, report, method, arguments)


class _Scratch(WriteMethods, EvaluationMethods):
    """A collection that lasts for one evaluation."""
