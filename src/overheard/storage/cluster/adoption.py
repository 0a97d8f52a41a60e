"""Which patches one write takes in, and which it lets go."""

from dataclasses import replace

import polars as pl

from overheard.storage.cluster.head import Head
from overheard.storage.cluster.rows import digests
from overheard.storage.sharing import PATCHED


class Adoption:
    def __init__(self) -> None:
        self.patches: list[int] = []
        self._offered = PATCHED.to_frame()
        self._seen: set[int] = set()
        self._backdated: set[int] = set()

    def offer(self, patched: pl.DataFrame, head: Head) -> None:
        self._offered = patched.filter(pl.col("patch").is_in(head.open_patches))
        self._seen.update(self._offered["patch"].unique())

    def match(self, posts: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame] | None:
        """Take in the patches that hold any of ``posts``, if there are such.

        Returns whether each post is in one, and the rows of those patches that are not wanted.
        """
        if self._offered.is_empty():
            return None
        wanted = digests(posts)
        is_used = pl.col("digest").is_in(wanted.implode()) & pl.col("digest").is_first_distinct()
        rows = self._offered.with_columns(is_used=is_used)
        taken = rows.filter(pl.col("is_used").any().over("patch"))
        if taken.is_empty():
            return None
        self.patches.extend(taken["patch"].unique())
        self._backdated.update(taken["changed"].unique())
        self._offered = self._offered.filter(~pl.col("patch").is_in(self.patches))
        return wanted.is_in(taken["digest"].implode()), taken.filter(~pl.col("is_used"))

    def showing(self, head: Head) -> Head:
        """``head`` with the patches' work in sight."""
        return replace(head, patches=[each for each in head.patches if each[0] not in self.patches])

    def finished(self, head: Head, ends_all: bool) -> Head:
        """The head to commit. Patches that were offered and not wanted are abandoned."""
        write = head.state.write
        head = replace(
            self.showing(head),
            adopted=[*head.adopted, *((patch, head.committed) for patch in self.patches)],
            backdated=[*head.backdated, *((write, n) for n in sorted(self._backdated - {write}))],
        )
        return head.abandoning(head.open_patches if ends_all else self._seen)
