"""A model on disk: a folder with one NumPy archive, which holds arrays and never code."""

import io
import zipfile
import zlib
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from overheard.errors import InputError

Arrays = dict[str, NDArray[Any]]

FILE_NAME = "tagger.npz"


def write_arrays(folder: Path, arrays: Arrays) -> None:
    """Save ``arrays``. A model already there stays whole until the new one is."""
    draft = folder / f"{FILE_NAME}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
        draft.replace(folder / FILE_NAME)
    except OSError as error:
        raise InputError(f"{folder}: cannot save the model there ({error.strerror})") from error


def read_arrays(folder: Path) -> tuple[Arrays, str]:
    """The arrays saved in ``folder``, and a hash of them."""
    path = folder / FILE_NAME
    try:
        content = path.read_bytes()
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as archive:
            return dict(archive), sha256(content).hexdigest()[:16]
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable model ({error}); train it again") from error
