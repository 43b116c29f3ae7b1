"""One spelling for characters that read the same, so that no rule has to know the others."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache

from .lexicon import entries
from .spans import Span, windows

# Zero-width and direction marks, variation selectors, tags, and accents written as characters of their own.
_INVISIBLE = re.compile(
    "[\u00ad\u0300-\u036f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u20e3\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e007f]+"
)
# These end a Chinese clause. Their ASCII twins would join the numbers on either side.
_CLAUSE_MARKS = "，；！？"


@cache
def _twins() -> dict[int, int]:
    twins = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in _CLAUSE_MARKS}
    for code in (*range(0x0660, 0x2000), *range(0x1D7CE, 0x1D800)):
        if chr(code).isdecimal():
            twins[code] = ord(str(unicodedata.decimal(chr(code))))
    twins |= dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), ord(" "))
    twins |= dict.fromkeys((*range(0x2010, 0x2014), 0x2212), ord("-"))
    twins |= dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)  # Lone surrogates, which RE2 cannot be given.
    twins |= {ord("’"): ord("'"), ord("İ"): ord("I")}  # İ alone gets longer in lower case.
    return twins | {ord(old): ord(new) for old, new in map(str.split, entries("simplified-characters"))}


@cache
def _has_twin() -> re.Pattern[str]:
    return re.compile("[" + "".join(chr(code) for code in _twins() if code <= 0xFFFF) + "\U0001d7ce-\U0001d7ff]")


def lower(folded: str) -> str:
    """Lower case with every character in its place."""
    return folded.lower().replace("ς", "σ")


class Folded:
    """`text` has ASCII digits, spaces and hyphens, simplified Chinese, and nothing invisible."""

    def __init__(self, original: str) -> None:
        self.original = self.text = original
        self._gaps: list[int] = []  # Where in `text` something was dropped,
        self._dropped = [0]  # and how much had been dropped before each gap and in all.
        if not original.isascii():
            self.text = "".join(self._fold(piece, offset) for offset, piece, _ in windows(original, margin=0))

    def _fold(self, piece: str, offset: int) -> str:
        for gap in _INVISIBLE.finditer(piece):
            self._gaps.append(offset + gap.start() - self._dropped[-1])
            self._dropped.append(self._dropped[-1] + len(gap[0]))
        if self._gaps:
            piece = _INVISIBLE.sub("", piece)
        twins = _twins()
        return _has_twin().sub(lambda character: character[0].translate(twins), piece)

    def in_original(self, span: Span) -> Span:
        if not self._gaps:
            return span
        start, end = (at + self._dropped[bisect_right(self._gaps, at)] for at in (span.start, span.end))
        return Span(start, end, span.kind)

    def from_original(self, span: Span) -> Span:
        return Span(self._position(span.start), self._position(span.end), span.kind) if self._gaps else span

    def _position(self, at: int) -> int:
        gaps, dropped = self._gaps, self._dropped
        begun = bisect_right(range(len(gaps)), at, key=lambda index: gaps[index] + dropped[index])
        return max(gaps[begun - 1], at - dropped[begun]) if begun else at
