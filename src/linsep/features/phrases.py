"""What a text's features are. This is the definition, and `compiled/text` is a faster way to the same.

It needs only the standard library, so that an exported model can carry it as it stands.
"""

import math
from array import array
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from unicodedata import ucd_3_2_0 as unicode  # the one edition that every Python keeps unchanged

START, END = "<start>", "<end>"  # no word is spelled so, since < and > stand alone
EMPTY = f" {START} {END} "  # the one phrase of a text without words
LONGEST_SPLIT = 1000  # bytes; a longer word gives no runs of letters
SYMBOLS = range(0x2010, 0x2C00), range(0x1F000, 0x1FB00)  # emoji and others that Unicode 3.2 lacks
IDEOGRAPHS = range(0x3400, 0xA000), range(0x20000, 0x40000)  # written without spaces


@cache
def spelling(character: str) -> str:
    """A character in lower case, with its accents apart, and between spaces if it is a word by itself.

    >>> [spelling(character) for character in "Ａß!好\\t"]
    ['a', 'ss', ' ! ', ' 好 ', ' ']
    """
    known = unicode.category(character) != "Cn"  # Unicode never changes how a known character folds
    plain = unicode.normalize("NFKD", unicode.normalize("NFKD", character).casefold()) if known else character
    spelled = ""
    for part in plain.replace("’", "'").replace("\N{SOFT HYPHEN}", ""):
        kind = unicode.category(part)
        if kind[0] == "Z" or kind in ("Cc", "Cs"):
            spelled += " "
        elif (kind[0] in "PS" and part != "'") or any(
            ord(part) in block for block in IDEOGRAPHS + SYMBOLS * (kind == "Cn")
        ):
            spelled += f" {part} "
        elif kind != "Cf" and not "\ufe00" <= part <= "\ufe0f":  # these only change how the others look
            spelled += part
    spelled = spelled.replace("  ", " ")
    # A few signs stand for a whole phrase. They stay signs, so that no text grows more than fourfold.
    return (
        f" {character} " if len(spelled.encode()) > 4 * len(character.encode(errors="replace")) else spelled
    )


def words_of(text: str) -> list[str]:
    """
    >>> words_of("Don't call NOW!!")
    ["don't", 'call', 'now', '!', '!']
    """
    return [word for word in "".join(map(spelling, text)).split(" ") if word]


def runs_of(word: str) -> list[str]:
    """Every three and four letters in a row, where a space marks each end of the word."""
    marked = f" {word} " if len(word.encode()) <= LONGEST_SPLIT else ""
    return [marked[at : at + size] for size in (3, 4) for at in range(len(marked) - size + 1)]


def phrases_of(text: str, runs: bool) -> set[str]:
    """Its words and pairs of words, each between spaces, and if asked the runs of letters in its words.

    >>> sorted(phrases_of("Win!", runs=True))
    [' ! ', ' ! <end> ', ' <start> win ', ' wi', ' win', ' win ', ' win ! ', 'in ', 'win', 'win ']
    """
    words = words_of(text)
    pairs = (f" {first} {second} " for first, second in pairwise([START, *words, END]))
    return {*(f" {word} " for word in words), *pairs, *(run for w in words if runs for run in runs_of(w))}


def features_of(text: str, vocabulary: Mapping[str, tuple[int, float]], runs: bool) -> dict[int, float]:
    """The value of each feature that the text has. `vocabulary` gives each phrase's feature and weight.

    The values are the weights, scaled to a length of 1 and rounded to single precision.
    """
    found = dict(sorted(vocabulary[phrase] for phrase in phrases_of(text, runs) if phrase in vocabulary))
    length = math.sqrt(math.fsum(weight * weight for weight in found.values()))
    return dict(zip(found, array("f", [weight / length for weight in found.values()]), strict=True))
