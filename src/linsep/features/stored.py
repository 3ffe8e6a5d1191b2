"""Checks on the plain data that a model file holds, which anyone may have edited."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from linsep.errors import InputError


@contextmanager
def loading(what: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"The model's {what} cannot be read: {problem}.") from None


def checked(value: Any, *kinds: type | None) -> Any:
    if (None if value is None else type(value)) not in kinds:
        raise TypeError(f"{str(value)[:40]!r} has the wrong type")
    return value


def checked_list(values: Any, *kinds: type | None) -> tuple[Any, ...]:
    return tuple(checked(value, *kinds) for value in checked(values, list, tuple))
