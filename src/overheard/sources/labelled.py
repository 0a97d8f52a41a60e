"""Posts with labelled Contributors and Works."""

from dataclasses import dataclass

from overheard.records import Mention


@dataclass(frozen=True, slots=True)
class LabelledPost:
    """A text and its mentions, which are in order and do not overlap."""

    text: str
    mentions: tuple[Mention, ...] = ()
