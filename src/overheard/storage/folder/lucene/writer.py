"""Write the indexes on the Java thread, while the caller prepares what comes next."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import orjson
import polars as pl

from overheard.errors import UnavailableError
from overheard.records import ALL_TERMS
from overheard.storage.fields import facet_terms
from overheard.storage.folder.index import POSTS
from overheard.storage.folder.lucene import bulk, jvm
from overheard.storage.folder.lucene.jvm import Java, JavaError, as_lucene, java, lucene
from overheard.storage.folder.lucene.layout import (
    CONTENTS,
    CREATED_AT,
    FACETS,
    ID,
    KEY,
    NO_TIME,
    any_term,
    directory,
    refuse_other_version,
)
from overheard.storage.interface import Documents
from overheard.text.phrases import BETWEEN_POSTS, POST_BREAK

#: How much text may wait for the Java thread before the caller has to.
_PENDING_BYTES = 100_000_000
_BUFFER_MEGABYTES = 100.0

#: Lucene's own limit. Its tokeniser would otherwise cut a long phrase at 255 characters.
_LONGEST_TOKEN = 32_766


class LuceneWriter:
    """Queues each change. A failure surfaces in a later call, at the latest in ``commit``."""

    def __init__(self, folder: Path) -> None:
        jvm.start()
        self._indexes = _Indexes(folder)
        self._pending: deque[tuple[Future[None], int]] = deque()
        # An artist's parts may come in several batches. They become one document, so that
        # Pyserini finds the whole vector under the artist's name.
        self._unfinished: dict[str, tuple[str, list[str]]] = {}

    def add_posts(self, posts: pl.DataFrame) -> None:
        columns = posts.select(
            "key",
            "terms",
            facet_terms(posts).list.eval(pl.element().str.encode("hex")).list.join(" "),
            pl.col("created_at").dt.epoch("us").fill_null(NO_TIME),
        )
        rows = orjson.dumps(columns.rows()).decode()
        self._queue(self._indexes.add_posts, rows, size=len(rows))

    def delete_posts(self, keys: Sequence[int]) -> None:
        self._queue(self._indexes.delete_posts, list(keys))

    def delete_documents(self, term_set: str, artists: Sequence[str]) -> None:
        self._queue(self._indexes.delete_documents, term_set, artists)

    def add_documents(self, term_set: str, documents: Documents) -> None:
        for artist, terms in documents.rows.select("artist", "terms").iter_rows():
            if self._unfinished.get(term_set, [None])[0] != artist:
                self._finish_document(term_set)
                self._unfinished[term_set] = artist, []
            self._unfinished[term_set][1].append(terms)

    def flush(self) -> None:
        self._queue(self._indexes.flush)

    def commit(self, term_sets: Sequence[str], is_erasure: bool) -> None:
        for term_set in term_sets:
            self._finish_document(term_set)
        self._queue(self._indexes.commit, term_sets, is_erasure)
        with _explained():
            while self._pending:
                self._pending[0][0].result()
                self._pending.popleft()

    def abandon(self) -> None:
        while self._pending:
            self._pending.pop()[0].cancel()
        jvm.call(self._indexes.roll_back)

    def _finish_document(self, term_set: str) -> None:
        if term_set in self._unfinished:
            artist, parts = self._unfinished.pop(term_set)
            terms = (BETWEEN_POSTS if term_set == ALL_TERMS else " ").join(parts)
            self._queue(self._indexes.add_document, term_set, artist, terms, size=len(terms))

    def _queue(self, job: Callable[..., None], *arguments: object, size: int = 0) -> None:
        """Each pending job holds the size of all that has been queued up to it."""
        queued = size + (self._pending[-1][1] if self._pending else 0)
        self._pending.append((jvm.submit(job, *arguments), queued))
        with _explained():
            while self._pending and (
                self._pending[0][0].done() or queued - self._pending[0][1] > _PENDING_BYTES
            ):
                self._pending[0][0].result()
                self._pending.popleft()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except JavaError as error:
        refuse_other_version(error)
        raise UnavailableError(
            "The indexes could not be written, and the collection is unchanged. Is the disk full? "
            f"({error})"
        ) from error


class _Indexes:
    """The Java thread's half of the writer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writers: dict[str, Java] = {}
        self._forms: dict[str, _DocumentForm] = {}

    def add_posts(self, rows: str) -> None:
        documents = self._post_documents.parse(rows)
        self._writer(POSTS).addDocuments(documents)

    def delete_posts(self, keys: list[int]) -> None:
        self._writer(POSTS).deleteDocuments(lucene("document.LongField").newSetQuery(KEY, *keys))

    def flush(self) -> None:
        if POSTS in self._writers:
            self._writers[POSTS].flush()

    def delete_documents(self, term_set: str, artists: Sequence[str]) -> None:
        self._writer(term_set).deleteDocuments(any_term(ID, artists))

    def add_document(self, term_set: str, artist: str, terms: str) -> None:
        if term_set not in self._forms:
            self._forms[term_set] = _DocumentForm(is_running_text=term_set == ALL_TERMS)
        document = self._forms[term_set].filled(artist, terms)
        self._writer(term_set).addDocument(document)

    def commit(self, term_sets: Sequence[str], is_erasure: bool) -> None:
        for name in (POSTS, *term_sets):
            if is_erasure or not (self._folder / name).exists():
                self._writer(name)
        for name, writer in list(self._writers.items()):
            # Pyserini's statistics would count a rewritten document twice.
            if is_erasure or name != POSTS:
                writer.forceMergeDeletes()
            writer.close()
            del self._writers[name]

    def roll_back(self) -> None:
        while self._writers:
            with suppress(Exception):  # whatever stopped the write may stop this too
                self._writers.popitem()[1].rollback()

    def _writer(self, name: str) -> Java:
        if name not in self._writers:
            merges = lucene("index.TieredMergePolicy")()
            merges.setForceMergeDeletesPctAllowed(0.0)
            analyser = lucene("analysis.core.WhitespaceAnalyzer")(_LONGEST_TOKEN)
            settings = lucene("index.IndexWriterConfig")(analyser)
            settings.setRAMBufferSizeMB(_BUFFER_MEGABYTES)
            settings.setMergePolicy(merges)
            # A merge on a thread of its own would print its failure instead of raising it.
            settings.setMergeScheduler(lucene("index.SerialMergeScheduler")())
            files = directory(self._folder / name)
            self._writers[name] = lucene("index.IndexWriter")(files, settings)
        return self._writers[name]

    @cached_property
    def _post_documents(self) -> bulk.RowDocuments:
        return bulk.RowDocuments(
            bulk.number_field(KEY),
            bulk.text_field(CONTENTS),
            bulk.text_field(FACETS),
            bulk.number_field(CREATED_AT),
        )


class _DocumentForm:
    """A document laid out as Anserini's are, to be filled in for one artist after another."""

    def __init__(self, is_running_text: bool) -> None:
        attributes = lucene("analysis.TokenStream").DEFAULT_TOKEN_ATTRIBUTE_FACTORY
        self._words = lucene("analysis.core.WhitespaceTokenizer")(attributes, _LONGEST_TOKEN)
        tokens, postings = self._words, lucene("index.IndexOptions").DOCS_AND_FREQS
        if is_running_text:
            # As a stop word, the break is no term but leaves a gap that no phrase crosses.
            breaks = lucene("analysis.CharArraySet")(java("java.util.Set").of(POST_BREAK), False)
            tokens = lucene("analysis.StopFilter")(self._words, breaks)
            postings = lucene("index.IndexOptions").DOCS_AND_FREQS_AND_POSITIONS
        with_vectors = lucene("document.FieldType")()
        with_vectors.setIndexOptions(postings)
        with_vectors.setStoreTermVectors(True)

        self._name = lucene("document.StringField")(ID, "", lucene("document.Field$Store").YES)
        # Pyserini breaks ties by this copy of the name.
        self._sort_key = lucene("document.BinaryDocValuesField")(ID, lucene("util.BytesRef")())
        self._document = lucene("document.Document")()
        contents = lucene("document.Field")(
            CONTENTS, as_lucene("analysis.TokenStream", tokens), with_vectors
        )
        for field in (self._name, self._sort_key, contents):
            self._document.add(field)

    def filled(self, artist: str, terms: str) -> Java:
        self._name.setStringValue(artist)
        self._sort_key.setBytesValue(lucene("util.BytesRef")(artist.encode()))
        self._words.setReader(java("java.io.StringReader")(terms))
        return self._document
