"""What the writer and the reader agree on: where an index is and what its fields are."""

from collections.abc import Iterable
from pathlib import Path

from overheard.indexer.engines.lucene.jvm import Java, as_lucene, java, lucene

# Anserini's names for a document's identifier and text.
ID = "id"
CONTENTS = "contents"

# A post's other fields. Its artists are in hexadecimal, which makes each name one token.
KEY = "key"
ARTISTS = "artists"
CREATED_AT = "created_at"

#: The time of a post that has none. It lies below every range.
NO_TIME = -(2**63)


def directory(folder: Path) -> Java:
    """Lucene's handle on a folder. It takes no lock, since a writer's folder is its own."""
    # A URI gives the path's bytes, which Java would otherwise encode by the locale.
    path = java("java.nio.file.Paths").get(java("java.net.URI")(folder.absolute().as_uri()))
    opened = lucene("store.FSDirectory").open(path, lucene("store.NoLockFactory").INSTANCE)
    return as_lucene("store.Directory", opened)


def any_term(field: str, terms: Iterable[str]) -> Java:
    """The query for documents that have one of ``terms`` in ``field``."""
    wanted = java("java.util.ArrayList")()
    for term in terms:
        wanted.add(lucene("util.BytesRef")(term.encode()))
    return lucene("search.TermInSetQuery")(field, wanted)
