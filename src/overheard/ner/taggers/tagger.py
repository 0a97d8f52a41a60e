"""A trained model of any kind, and the folder that it is kept in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b, sha256
from importlib import import_module
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from overheard.errors import InputError, NotFoundError, UnavailableError
from overheard.ner.taggers.arrays import Arrays, save_arrays, saved_arrays
from overheard.records import Mention

KINDS = ("fast", "neural", "thesis")
SHIPPED = Path(__file__).parent / "shipped"

_FILE = "tagger.npz"
_EXTRAS = {"neural": "neural", "thesis": "spacy"}


class Model(Protocol):
    def tag(self, texts: Sequence[str]) -> list[list[Mention]]: ...

    def to_arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


@dataclass(frozen=True)
class Tagger:
    kind: str
    model: Model
    fingerprint: str  # changes with the weights, so it can key a cache
    trained_on: NDArray[np.uint64]  # hashes of the labelled posts that it was trained on

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        """The mentions in each text, in order. They have no formal names yet."""
        if isinstance(texts, str):
            raise InputError("tag takes a list of texts; write tag([text]) for one.")
        return self.model.tag(texts)

    def was_trained_on(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Which of ``texts`` it was trained on, which would inflate a test score."""
        return np.isin(text_hashes(texts), self.trained_on)


def load_tagger(model: str | Path = "fast") -> Tagger:
    """The shipped tagger named ``model``, or the one that was saved in that folder.

    >>> [[mention]] = load_tagger("fast").tag(["loving this Ravel"])
    >>> mention.start, mention.end, mention.label
    (12, 17, 'Contributor')
    """
    path = _file_of(model)
    saved = path.stat()
    return _cached(path.resolve(), saved.st_mtime_ns, saved.st_size)


def read_tagger(model: str | Path) -> Tagger:
    """Like :func:`load_tagger`, but a copy of the caller's own, which it may train further."""
    with saved_arrays(_file_of(model)) as (arrays, content):
        kind = str(arrays["kind"])
        fingerprint = sha256(content).hexdigest()[:16]
        return Tagger(kind, model_class(kind).from_arrays(arrays), fingerprint, arrays["taught"])


def save_tagger(folder: Path, kind: str, model: Model, trained_on: NDArray[np.uint64]) -> None:
    arrays = {**model.to_arrays(), "kind": np.array(kind), "taught": np.unique(trained_on)}
    save_arrays(folder / _FILE, arrays)


def model_class(kind: str) -> type[Model]:
    """Import a kind of model, and with it the libraries that only that kind needs."""
    if kind not in KINDS:
        raise ValueError(f"its kind is {kind!r}")
    try:
        module = import_module(f"overheard.ner.taggers.{kind}")
    except ImportError as error:
        raise UnavailableError(
            f"The {kind} model needs {error.name}. Run: pip install 'overheard[{_EXTRAS[kind]}]'"
        ) from error
    found: type[Model] = getattr(module, f"{kind.title()}Model")
    return found


def text_hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    """A hash of each text's letters and digits, whatever their case."""
    letters = ("".join(filter(str.isalnum, text.casefold())) for text in texts)
    digests = (blake2b(each.encode(), digest_size=8).digest() for each in letters)
    return np.frombuffer(b"".join(digests), "<u8")


def _file_of(model: str | Path) -> Path:
    path = (SHIPPED / model if model in KINDS else Path(model).expanduser()) / _FILE
    if not path.is_file():
        raise NotFoundError(
            f"No model {str(model)!r}. Choose {', '.join(KINDS)} or a folder that train wrote."
        )
    return path


@lru_cache(maxsize=4)
def _cached(path: Path, *_version: int) -> Tagger:
    return read_tagger(path.parent)
