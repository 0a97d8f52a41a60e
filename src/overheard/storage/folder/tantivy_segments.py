"""Control over a Tantivy index's merges, for which its Python binding has no calls.

Tantivy merges no segment of over ten million documents, so it could never rid one of a forgotten
post. It merges only what ``meta.json`` lists, so a writer is shown fewer documents than that. The
files are those of a draft, which no reader sees.
"""

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

#: The most documents that one writer may see or add, and so the size of the largest segment.
MOST_DOCUMENTS = 8_000_000

#: The merge policy takes up a segment, even a lone one, that has more deletions than documents.
#: The merge itself goes by the segment's file of deletions, and never by this number.
_MORE_THAN_ALL = 2**32 - 1

Segment = dict[str, Any]


def document_count(folder: Path) -> int:
    """With the deleted ones, as BM25 counts them."""
    return sum(segment["max_doc"] for segment in _meta(folder)["segments"])


def hide_largest(folder: Path) -> list[Segment]:
    """List only the smallest segments, up to half of ``MOST_DOCUMENTS``, and return the others."""
    segments = sorted(_meta(folder)["segments"], key=lambda segment: segment["max_doc"])
    totals = accumulate(segment["max_doc"] for segment in segments)
    shown = sum(total <= MOST_DOCUMENTS // 2 for total in totals)
    if segments[shown:]:
        _show(folder, segments[:shown])
    return segments[shown:]


def show_in_turn(folder: Path, hidden: list[Segment]) -> Iterator[None]:
    """List each hidden segment alone, for a writer to work on, and at the end list all."""
    done = _meta(folder)["segments"]
    for segment in hidden:
        _show(folder, [segment])
        yield
        done += _meta(folder)["segments"]
    if hidden:
        _show(folder, done)


def has_deletions(folder: Path, share: float) -> bool:
    """Whether more than this share of some segment is deleted."""
    return bool(_deletions(_meta(folder), share))


def mark_for_merging(folder: Path, share: float) -> None:
    """Have the next commit rewrite each such segment."""
    meta = _meta(folder)
    for deletions in _deletions(meta, share):
        deletions["num_deleted_docs"] = _MORE_THAN_ALL
    _replace(folder / "meta.json", meta)


def _deletions(meta: Any, share: float) -> list[Any]:
    sized = ((segment["deletes"], segment["max_doc"]) for segment in meta["segments"])
    return [own for own, size in sized if own and own["num_deleted_docs"] > share * size]


def _show(folder: Path, segments: list[Segment]) -> None:
    """Tantivy deletes the files in ``.managed.json`` that no listed segment needs."""
    names = {segment["segment_id"].replace("-", "") for segment in segments}
    files = [file.name for file in folder.iterdir() if file.name.partition(".")[0] in names]
    _replace(folder / ".managed.json", ["meta.json", *files])
    _replace(folder / "meta.json", _meta(folder) | {"segments": segments})


def _replace(file: Path, content: Any) -> None:
    file.unlink(missing_ok=True)  # it may be a link to the last generation's
    file.write_text(json.dumps(content))


def _meta(folder: Path) -> Any:
    return json.loads((folder / "meta.json").read_bytes())
