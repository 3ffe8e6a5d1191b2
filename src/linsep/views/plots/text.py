"""Users' text is drawn as it is, never read as a formula."""

from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

from linsep.workflow.text import printable

# Matplotlib's own font lacks these scripts. It falls back on any of them that is installed.
FALLBACK_FONTS = {
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "WenQuanYi Zen Hei"),
    *("Arial Unicode MS", "Malgun Gothic", "Microsoft YaHei", "Nirmala UI"),
}


@cache
def _fallbacks() -> list[str]:
    return sorted(FALLBACK_FONTS.intersection(font_manager.get_font_names()))


def literal() -> dict[str, Any]:
    """The properties of a matplotlib text that may hold a name or label."""
    return {"parse_math": False, "usetex": False, "fontfamily": [*rcParams["font.family"], *_fallbacks()]}


def short(text: object, most: int = 40) -> str:
    """Long names often differ only at their ends, so it is the middle that goes.

    >>> short("occupation=Machine-op-inspct", 15)
    'occupat…-inspct'
    """
    whole = printable(text)
    return whole if len(whole) <= most else f"{whole[: (most - 1) // 2]}…{whole[-(most // 2) :]}"


def legend_label(text: object) -> str:
    """A legend skips labels that begin with an underscore, unless something invisible comes first."""
    label = short(text)
    return f"\N{ZERO WIDTH SPACE}{label}" if label.startswith("_") else label
