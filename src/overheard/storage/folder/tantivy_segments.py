"""Merging deleted posts out of a Tantivy index, for which its Python binding has no call."""

import json
from pathlib import Path
from typing import Any

#: The merge policy takes up a segment, even a lone one, that has more deletions than documents.
#: The merge itself goes by the segment's file of deletions, and never by this number.
_MORE_THAN_ALL = 2**32 - 1


def document_count(folder: Path) -> int:
    """With the deleted ones, as BM25 counts them."""
    return sum(segment["max_doc"] for segment in _meta(folder)["segments"])


def has_deletions(folder: Path, share: float) -> bool:
    """Whether more than this share of some segment is deleted."""
    return bool(_deletions(_meta(folder), share))


def mark_for_merging(folder: Path, share: float) -> None:
    """Have the next commit rewrite each such segment."""
    meta = _meta(folder)
    for deletions in _deletions(meta, share):
        deletions["num_deleted_docs"] = _MORE_THAN_ALL
    (folder / "meta.json").unlink()  # it may be a link to the last generation's
    (folder / "meta.json").write_text(json.dumps(meta))


def _deletions(meta: Any, share: float) -> list[Any]:
    sized = ((segment["deletes"], segment["max_doc"]) for segment in meta["segments"])
    return [own for own, size in sized if own and own["num_deleted_docs"] > share * size]


def _meta(folder: Path) -> Any:
    return json.loads((folder / "meta.json").read_bytes())
