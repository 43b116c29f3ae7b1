"""What a layer reports, and how the reports of several layers become one."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

KIND = re.compile(r"[A-Z][A-Z0-9_]{0,39}")
PLACEHOLDER = re.compile(rf"\[{KIND.pattern}_[0-9]{{1,9}}\]")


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
