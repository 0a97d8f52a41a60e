"""The table of commands."""

from typing import Annotated

import typer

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
    search,
    serve,
    trends,
)

app = typer.Typer(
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

app.command()(demo.demo)
app.command()(manage.ingest)
app.command()(artists.info)
app.command()(artists.artists)
app.command()(artists.why)
app.command(cls=search.SearchCommand)(search.search)
app.command(cls=search.SearchCommand)(search.count)
app.command()(artists.profile)
app.command()(artists.similar)
app.command()(artists.tags)
app.command()(trends.trends)
app.command()(entities.entities)
app.command()(opinions.works)
app.command()(opinions.opinions)
app.command()(onair.plays)
app.command()(onair.links)
app.command()(onair.requests)
app.command()(report.report)
app.command()(entities.train)
app.command()(serve.serve)
app.command()(erasing.export)
app.command()(erasing.forget)
app.command()(erasing.retention)
app.command()(erasing.unblock)
app.command()(erasing.remove)
app.command()(manage.refresh)
app.command()(manage.rebuild)
app.command()(manage.copy)
app.command()(erasing.drop)
app.add_typer(collect.app, name="collect")
app.add_typer(correct.app, name="correct")
app.add_typer(evaluations, name="eval")
