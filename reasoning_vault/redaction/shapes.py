"""Tables of RE2 patterns. RE2 takes linear time whatever the text, and releases the GIL while it scans."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import re2

from .spans import Span

# Latin, Greek and Cyrillic, spelt out because \p{L} makes programs ten times as large. Valid in `re` too.
CAPITAL = "".join(
    letter for letter in map(chr, (*range(0x41, 0x21C), *range(0x386, 0x3AC), *range(0x400, 0x430))) if letter.isupper()
)
LETTER = "A-Za-zÀ-ÖØ-öø-ɏΆ-ώЀ-ӿḀ-ỿ"
HAN = "\u3400-\u9fff"


class Shape(NamedTuple):
    """The value is the group named `value`, or else the whole match. `confirm` may turn it down."""

    kind: str
    pattern: str
    confirm: Callable[[str], object] | None = None


def compile_quietly(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


class Shapes:
    """A layer. One pass tells which of the shapes occur, and only those are searched for."""

    def __init__(self, *shapes: Shape) -> None:
        self._shapes = shapes

    @cached_property
    def _compiled(self) -> tuple[Any, list[tuple[Any, int]]]:
        gate, patterns = re2.Set.SearchSet(), []
        for shape in self._shapes:
            gate.Add(shape.pattern)
            pattern = compile_quietly(shape.pattern)
            patterns.append((pattern, pattern.groupindex.get("value", 0)))
        gate.Add("^")  # A set reports failure as "no match". This always matches, and so tells the two apart.
        gate.Compile()
        return gate, patterns

    def __call__(self, text: str) -> Iterator[Span]:
        gate, patterns = self._compiled
        present = gate.Match(text)
        for index in sorted(present)[:-1] if present else range(len(patterns)):
            kind, _, confirm = self._shapes[index]
            pattern, group = patterns[index]
            for match in pattern.finditer(text):
                start, end = match.span(group)
                if start < end and (confirm is None or confirm(text[start:end])):
                    yield Span(start, end, kind)
