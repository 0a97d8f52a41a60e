"""The table of commands."""

from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from overheard import __version__
from overheard.cli import (
    artists,
    collect,
    correct,
    demo,
    entities,
    erasing,
    evaluate,
    manage,
    onair,
    opinions,
    report,
    review,
    search,
    serve,
    trends,
)


class _CommandsByJob(TyperGroup):
    """Lists the commands under the headings of ``_JOBS``."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, commands in _JOBS.items():
            names = map(_name, commands)
            with formatter.section(job):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(100)) for n in names]
                )


app = typer.Typer(
    cls=_CommandsByJob,
    help="Turn what listeners post about music into a searchable index. Start with: overheard demo",
    no_args_is_help=True,
    add_completion=False,
    # Plain help starts quicker, and a traceback that shows variables could show a credential.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"overheard {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


evaluations = typer.Typer(help="Run the papers' experiments, with our methods beside them.")
evaluations.command("artists")(evaluate.artists)
evaluations.command("similarity")(evaluate.similarity)
evaluations.command("tags")(evaluate.tags)
evaluations.command("search")(evaluate.search)
evaluations.command("entities")(entities.evaluate)
evaluations.command("opinions")(opinions.evaluate)
evaluations.command("names")(onair.eval_names)
evaluations.command("links")(onair.eval_links)

_Command = Callable[..., None] | tuple[str, typer.Typer]

_JOBS: dict[str, list[_Command]] = {
    "Start": [demo.demo, manage.ingest, ("collect", collect.app), artists.info, serve.serve],
    "Who and what is talked about": [
        artists.artists,
        opinions.works,
        entities.entities,
        opinions.opinions,
        trends.trends,
    ],
    "Search and compare": [
        search.search,
        search.count,
        artists.profile,
        artists.similar,
        artists.tags,
    ],
    "On air": [onair.plays, onair.links, onair.requests, report.report],
    "Check and correct": [
        artists.why,
        review.review,
        ("correct", correct.app),
        entities.train,
        ("eval", evaluations),
    ],
    "Erase": [erasing.forget, erasing.retention, erasing.unblock, erasing.remove, erasing.drop],
    "Maintain": [manage.refresh, manage.rebuild, manage.copy, erasing.export],
}


def _name(command: _Command) -> str:
    return command[0] if isinstance(command, tuple) else command.__name__


for _command in chain.from_iterable(_JOBS.values()):
    if isinstance(_command, tuple):
        app.add_typer(_command[1], name=_command[0])
    else:
        _takes_query = _command in (search.search, search.count)
        app.command(cls=search.SearchCommand if _takes_query else None)(_command)
