"""Fonts for users' names in any script."""

import warnings
from functools import cache

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text

_CJK = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "Hiragino Sans", "PingFang SC", "Microsoft YaHei"),
    *("Yu Gothic", "Malgun Gothic", "Apple SD Gothic Neo", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
)
_OTHER = ("Noto Sans Devanagari", "Noto Sans Thai", "Arial Unicode MS")


@cache
def families() -> list[str]:
    """Each character is drawn in the first of these that has it."""
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in (*_CJK, *_OTHER) if name in installed)]


def spell_out_missing(figure: Figure) -> None:
    """A character that no font has becomes its code point. As boxes, different names would look the same."""
    for axis in figure.findobj(Axis):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if (legible := [_legible(label) for label in labels]) != labels:
            axis.set_ticks(axis.get_ticklocs(), legible)
    for text in figure.findobj(Text):
        text.set_text(_legible(text.get_text()))


def _legible(text: str) -> str:
    return text if text.isascii() else "".join(map(_legible_character, text))


@cache
def _legible_character(character: str) -> str:
    if character.isascii() or any(get_font(findfont(name)).get_char_index(ord(character)) for name in families()):
        return character
    warnings.warn(
        "No font has some characters of your names, so figures show their code points. Install a Noto font for that "
        f"script (on Debian, fonts-noto-cjk or fonts-noto-core), and delete the folder {matplotlib.get_cachedir()}.",
        stacklevel=1,
    )
    return f"[{ord(character):04X}]"
