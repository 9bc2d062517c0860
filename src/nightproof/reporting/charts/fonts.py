"""Users' text for Matplotlib: never mathematics, and in fonts that have its characters."""

from functools import cache
from typing import Any

from matplotlib import font_manager

from nightproof.errors import printable

_USUAL = "DejaVu Sans"


def literal(text: str, most: int | None = None) -> tuple[str, dict[str, Any]]:
    r"""The text and the properties that draw it as typed, in `most` characters.

    A character that no installed font has is spelt out, so that two names never become the same row of boxes.

    >>> print(literal("$x$ \U0010fffd")[0])
    $x$ \U0010fffd
    """
    text = printable(text)
    families = dict.fromkeys([_USUAL, *filter(None, map(_family_with, text))])
    text = "".join(letter if _family_with(letter) else ascii(letter)[1:-1] for letter in text)
    if most and len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return text, {"fontfamily": list(families), "parse_math": False, "usetex": False}


@cache
def _family_with(letter: str) -> str | None:
    return next((name for name, path in _fonts() if font_manager.get_font(path).get_char_index(ord(letter))), None)


@cache
def _fonts() -> list[tuple[str, str]]:
    """The upright, regular fonts. Matplotlib's own for mathematics and for missing glyphs only pretend to have one."""
    plain = {
        font.name
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith(("Last Resort", "cm", "STIX"))
    }
    names = sorted(plain, key=lambda name: (name != _USUAL, name))
    return [(name, font_manager.findfont(font_manager.FontProperties(family=[name]))) for name in names]
