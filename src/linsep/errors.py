"""The errors that a user can mend."""

from typing import Any


class InputError(ValueError):
    """A fault in the data, a file or an option. The message names the place and the way out."""


class DivergenceError(InputError):
    """The weights grew without bound. The message says what to change."""

    history: Any = None  # from `fit`: the epochs up to there, as `history_` would have had them
