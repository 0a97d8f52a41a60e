"""A collection in the browser and over HTTP: a thin, read-only layer on the Python API."""

from overheard.web.app import create_app
from overheard.web.server import serve

__all__ = ["create_app", "serve"]
