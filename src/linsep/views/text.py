"""Fit users' names into a picture or a page."""

from linsep.wording import printable


def short(text: object, most: int = 40) -> str:
    """Long names often differ only at their ends, so it is the middle that goes.

    >>> short("occupation=Machine-op-inspct", 15)
    'occupat…-inspct'
    """
    whole = printable(text)
    return whole if len(whole) <= most else f"{whole[: (most - 1) // 2]}…{whole[-(most // 2) :]}"
