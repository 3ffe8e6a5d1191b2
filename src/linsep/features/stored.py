"""Records as the plain data of a model file, and back. Anyone may have edited that, so it is checked."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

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


def to_plain(value: Any) -> Any:
    """A dataclass becomes a mapping of the fields that are not at their defaults, and of its `kind`."""
    if is_dataclass(value):
        kind = {"kind": value.kind} if hasattr(value, "kind") else {}
        given = (field.name for field in fields(value) if getattr(value, field.name) != field.default)
        return kind | {name: to_plain(getattr(value, name)) for name in given}
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    return list(map(to_plain, value)) if isinstance(value, tuple | list) else value


_annotations = functools.cache(get_type_hints)


def from_plain(stored: Any, annotation: Any, kinds: Mapping[str, type]) -> Any:
    """The value that `to_plain` was given, which must be of this type. `kinds` has the class of each `kind`.

    >>> from_plain([1, None], tuple[float | None, ...], {})
    (1.0, None)
    """
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        if stored is None and type(None) in arguments:
            return None
        return from_plain(stored, arguments[0], kinds)
    if origin in (tuple, Sequence):
        return tuple(from_plain(item, arguments[0], kinds) for item in checked(stored, list))
    if origin is dict:
        return {key: from_plain(item, arguments[1], kinds) for key, item in checked(stored, dict).items()}
    if isinstance(annotation, type) and is_dataclass(annotation):
        values = dict(checked(stored, dict))
        record: Any = annotation
        if "kind" in values and not issubclass(record := kinds.get(values.pop("kind"), object), annotation):
            raise ValueError(f"it has no place for the kind {stored['kind']!r}")
        types = _annotations(record)
        return record(**{name: from_plain(item, types[name], kinds) for name, item in values.items()})
    if annotation is float:
        if not math.isfinite(checked(stored, float, int)):
            raise ValueError(f"{stored} is not finite")
        return float(stored)
    return checked(stored, annotation)
