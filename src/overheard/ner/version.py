"""Tell one set of shipped weights from another without loading them, which a search never needs."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

from overheard.text.frequency import TABLE

_WEIGHTS = (
    "taggers/shipped/fast/tagger.npz",
    "reader/shipped/classifier.npz",
    "finding/shipped/decision.npz",
)


@cache
def models_version() -> str:
    """Changes with any model that reads posts or finds their artists by default."""
    checksums = [TABLE.stat().st_size]
    for path in _WEIGHTS:
        with ZipFile(Path(__file__).parent / path) as archive:
            checksums += [member.CRC for member in archive.infolist()]
    return sha256(repr(checksums).encode()).hexdigest()[:16]
