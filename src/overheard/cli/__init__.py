"""The command line: each command calls the Python API and prints what it returns."""

import atexit
import gc
import os
import re
import sys

from overheard.errors import InputError, OverheardError


def main() -> None:
    """Run a command. A mistake that the user can mend is one line, not a traceback."""
    # Looking for cycles after every 700 new objects takes a tenth of a bulk job, and finds few.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # nor is there any need to look for them on the way out
    try:
        _run()
    except KeyboardInterrupt:  # during the imports, before Typer is there to catch it
        sys.exit(130)


def _check_spelling(arguments: list[str]) -> None:
    """Bytes that are not text can only be the name of a file."""
    for argument in arguments:
        is_file = any(map(os.path.lexists, (argument, argument.partition("=")[2])))
        if re.search("[\ud800-\udfff]", argument) and not is_file:
            raise InputError(
                f"The argument {os.fsencode(argument)!r:.60} is not {sys.getfilesystemencoding()} "
                "text. Check the terminal's encoding."
            )


def _run() -> None:
    from typer import Abort, TyperException

    from overheard.cli.app import app
    from overheard.cli.output import say

    try:
        _check_spelling(sys.argv[1:])
        status = app(sys.argv[1:] or ["--help"], "overheard", standalone_mode=False)
        sys.stdout.flush()
        sys.exit(status)
    except (BrokenPipeError, SystemExit) as end:
        # Typer turns a closed pipe into a failure, but a reader such as `head` has all it wants.
        if not any(isinstance(each, BrokenPipeError) for each in (end, end.__context__)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would flush to the pipe again
    except TyperException as error:
        say(f"Error: {error.format_message()}")
        sys.exit(error.exit_code)
    except Abort:
        sys.exit(130)
    except OverheardError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
