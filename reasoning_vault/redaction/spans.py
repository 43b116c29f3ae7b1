"""What a layer reports, and how the reports of several layers become one."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

KIND = re.compile(r"[A-Z][A-Z0-9_]{0,39}")
PLACEHOLDER = re.compile(rf"\[{KIND.pattern}_[0-9]{{1,9}}\]")


# Python's `re`, the string methods and rjieba hold the GIL for a whole call, so they see a long text in windows.
WINDOW = 16_384
MARGIN = 512


class Span(NamedTuple):
    """`text[start:end]` is a value of type `kind`, an upper-case name such as PERSON."""

    start: int
    end: int
    kind: str


Layer = Callable[[str], Iterable[Span]]


def unite(spans: Iterable[Span]) -> list[Span]:
    """Merge overlapping spans, in text order. The longest gives the kind; among equals, the one listed first."""
    united: list[Span] = []
    longest = 0
    for span in sorted(spans, key=lambda span: span.start):
        length = span.end - span.start
        if united and span.start < united[-1].end:
            last = united[-1]
            united[-1] = Span(last.start, max(last.end, span.end), span.kind if length > longest else last.kind)
            longest = max(longest, length)
        else:
            united.append(span)
            longest = length
    return united


def windows(text: str, margin: int = MARGIN) -> Iterator[tuple[int, str, range]]:
    """Each window's offset, its text with a margin on both sides, and the positions in it that are its own."""
    for start in range(0, len(text), WINDOW):
        offset = max(0, start - margin)
        yield offset, text[offset : start + WINDOW + margin], range(start - offset, start - offset + WINDOW)


def in_windows(layer: Layer, text: str) -> Iterator[Span]:
    """Run a layer whose values, with the context that it reads, are shorter than the margin."""
    for offset, window, own in windows(text):
        for start, end, kind in layer(window):
            if start in own:
                yield Span(offset + start, offset + end, kind)


def outside(spans: Iterable[Span], kept: Iterable[Span]) -> Iterator[Span]:
    """The spans that are not empty and do not lie wholly within a kept one."""
    shelters = unite(kept)
    for span in spans:
        index = bisect_right(shelters, span.start, key=lambda shelter: shelter.start)
        if span.start < span.end and not (index and span.end <= shelters[index - 1].end):
            yield span
