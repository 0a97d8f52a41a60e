"""The command line: each command calls the Python API and prints what it returns."""

import os
import sys

from overheard.errors import OverheardError


def main() -> None:
    """Run a command. A mistake that the user can mend is one line, not a traceback."""
    try:
        _run()
    except KeyboardInterrupt:  # during the imports, before Typer is there to catch it
        sys.exit(130)


def _run() -> None:
    from typer import Abort, TyperException

    from overheard.cli.app import app
    from overheard.cli.output import say

    try:
        sys.exit(app(sys.argv[1:] or ["--help"], "overheard", standalone_mode=False))
    except TyperException as error:
        say(f"Error: {error.format_message()}")
        sys.exit(error.exit_code)
    except Abort:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants; Python must not flush to it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OverheardError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
