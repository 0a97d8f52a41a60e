"""Turn what listeners post about music into a searchable index.

``overheard.open`` gives a ``Collection``, which has a method for each command.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from overheard._version import __version__
from overheard.errors import InputError, NotFoundError, OverheardError, UnavailableError

if TYPE_CHECKING:
    from overheard.collection import Collection, exists, open

__all__ = [
    "Collection",
    "InputError",
    "NotFoundError",
    "OverheardError",
    "UnavailableError",
    "__version__",
    "exists",
    "open",
]


def __getattr__(name: str) -> Any:
    # Polars and SciPy wait until they are needed, which keeps `overheard --help` quick.
    if name in __all__:
        return getattr(import_module("overheard.collection"), name)
    raise AttributeError(f"module 'overheard' has no attribute {name!r}")
