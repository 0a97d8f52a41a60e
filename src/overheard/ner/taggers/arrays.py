"""The arrays that models are made of, and the archive that holds them: never any code."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from overheard.errors import InputError

Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]  # a model as it is saved


def hashed(words: Iterable[str]) -> Keys:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


def save_arrays(path: Path, arrays: Arrays) -> None:
    """A model that is already at ``path`` stays whole until the new one is."""
    draft = path.with_name(f"{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot save a model there: {error.strerror}.") from error


@contextmanager
def saved_arrays(path: Path) -> Iterator[tuple[Arrays, bytes]]:
    """A model's arrays and its file's bytes. One that is missing or misshapen is an input error."""
    try:
        content = path.read_bytes()
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as archive:
            yield dict(archive), content
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable model ({error}). Train it again.") from error
