"""The command line: it parses options, calls the public interface and prints.

Nearly everything is imported inside `main`, so that an early Ctrl-C ends as quietly as a late one.
"""

import atexit
import gc
import importlib
import sys
from collections.abc import Sequence

from linsep.errors import InputError
from linsep.version import __version__

# Each is the `command` of the module of its name, which imports heavy libraries only when it runs.
COMMANDS = ("train", "predict", "evaluate", "show", "export", "compare", "check", "plot", "play")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with status 2 after a fault in the user's input, and 130 after Ctrl-C."""
    # Imports make many lasting objects, and collecting among them takes a good part of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        _run(arguments)
    except BaseException as error:
        if not _was_interrupted(error):
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def _was_interrupted(error: BaseException | None) -> bool:
    """Click, and libraries that are being imported, turn Ctrl-C into errors of their own."""
    while error and not isinstance(error, KeyboardInterrupt | SystemExit):
        error = error.__cause__ or error.__context__
    return isinstance(error, KeyboardInterrupt)


def _run(arguments: Sequence[str] | None) -> None:
    import click

    from linsep.cli.notices import prepare_streams, showing_notices, tell

    class Commands(click.Group):
        def list_commands(self, ctx: click.Context) -> list[str]:
            return list(self.commands)  # unsorted

    group = Commands(
        commands={name: importlib.import_module(f"{__name__}.{name}").command for name in COMMANDS},
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        help="The perceptron and its single-neuron relatives.",
        epilog="Try `linsep train iris`, or `linsep COMMAND --help`.",
    )
    click.version_option(__version__, message="linsep %(version)s")(group)
    try:
        prepare_streams()
        with showing_notices():
            group.main(arguments, "linsep", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except MemoryError:
        tell("Error: Out of memory. Use fewer columns, or let `linsep train` stream with a lower --memory.")
        sys.exit(2)
