"""The command line: it parses options, calls the public interface and prints."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

import click

from linsep import __version__
from linsep.cli.notices import showing_notices, tell
from linsep.errors import InputError

# Each is the `command` of the module of its name, which imports heavy libraries only when it runs.
COMMANDS = ("train", "predict", "evaluate", "show", "export", "compare", "check", "plot", "play")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # unsorted


@click.group(
    cls=Commands,
    commands={name: importlib.import_module(f"{__name__}.{name}").command for name in COMMANDS},
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Try `linsep train iris`, or `linsep COMMAND --help`.",
)
@click.version_option(__version__, message="linsep %(version)s")
def group() -> None:
    """The perceptron and its single-neuron relatives."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with status 2 after a fault in the user's input, and 130 after Ctrl-C."""
    # Imports make many lasting objects, and collecting among them takes a good part of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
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
    except click.Abort:
        tell("Interrupted.")
        sys.exit(130)
