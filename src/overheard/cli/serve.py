"""``overheard serve``: the web app and the HTTP API."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from overheard.cli.options import DEFAULT_COLLECTION, CollectionOption
from overheard.cli.output import say


def serve(
    host: Annotated[
        str,
        typer.Option("--host", metavar="H", help="Any but loopback needs OVERHEARD_TOKEN set."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", min=0, max=65_535, metavar="P", help="0 picks a free one.")
    ] = 8000,
    model: Annotated[
        str, typer.Option("--model", metavar="fast|neural|thesis|DIR", help="What marks entities.")
    ] = "fast",
    edit: Annotated[
        bool, typer.Option("--edit", help="Let visitors correct links and opinions.")
    ] = False,
    workers: Annotated[
        int, typer.Option("--workers", min=1, max=64, metavar="N", help="Processes that answer.")
    ] = 1,
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Print each request's route as a line of JSON.")
    ] = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Explore the collection in a browser, and over HTTP."""
    from overheard import web

    # Never an option: other users can read a command line, and shells keep it.
    token = os.environ.get("OVERHEARD_TOKEN")

    def announce(url: str) -> None:
        signing_in = " Sign in with any name, and the token as the password." if token else ""
        say(f"Serving at {url} until Ctrl-C.{signing_in}")

    with suppress(KeyboardInterrupt):
        web.serve(
            collection,
            host,
            port,
            token=token,
            model=model,
            edit=edit,
            workers=workers,
            access_log=access_log,
            listening=announce,
        )
