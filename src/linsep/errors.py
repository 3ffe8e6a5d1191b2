"""The errors that a user can mend."""


class InputError(ValueError):
    """A fault in the data, a file or an option. The message names the place and the way out."""


class DivergenceError(InputError):
    """The weights grew without bound. The message says what to change."""
