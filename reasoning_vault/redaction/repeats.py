"""Finds every other occurrence of a value found once, and gives all its spellings one identity."""

import re
from collections.abc import Iterable, Iterator

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from .folding import lower
from .lexicon import EVERYDAY, GRAMMAR, TERM, WORD, jieba, traits_of
from .name_context import DETERMINERS, PARTICLES, TITLES
from .numbers import digit_runs, digits_of
from .shapes import HAN, LETTER
from .spans import MARGIN, Span, in_windows

_NAME_PART = re.compile(rf"[{LETTER}][{LETTER}'-]+")
_NUMBER = re.compile(r"[\d ().+/-]{7,40}")
_LETTERS = re.compile(rf"[{LETTER}]{{2}}")
_ORDINARY_USE = re.compile(rf"\b(?:{'|'.join(sorted(DETERMINERS))}|to|please|i|we|you|they) \Z")
_SHORT_CHINESE_NAME = re.compile(f"[{HAN}]{{3}}")


def _splits_a_word(text: str, at: int) -> bool:
    pair = text[max(0, at - 1) : at + 1]
    return len(pair) == 2 and (pair.isdigit() or bool(_LETTERS.match(pair)))


class Terms:
    """Finds any of many terms as whole words, in any letter case, in one pass."""

    def __init__(self, terms: Iterable[str]) -> None:
        # Apart, so that "ann lee" failing in "Ann Leeds" cannot hide "ann", and long secrets need no window.
        groups: dict[str, list[str]] = {"word": [], "phrase": [], "long": []}
        for term in terms:
            groups["long" if len(term) >= MARGIN else "word" if term.isalnum() else "phrase"].append(term)
        self._automata = {
            size: AhoCorasick(group, MatchKind.LeftmostLongest, False, Implementation.NoncontiguousNFA)
            for size, group in groups.items()
            if group
        }

    def __call__(self, text: str) -> Iterator[Span]:
        for size, automaton in self._automata.items():

            def find(window: str, automaton: AhoCorasick = automaton) -> Iterator[Span]:
                for _, start, end in automaton.find_matches_as_indexes(lower(window)):
                    if not _splits_a_word(window, start) and not _splits_a_word(window, end):
                        yield Span(start, end, "")

            yield from find(text) if size == "long" else in_windows(find, text)


class KnownValues:
    """The values of one record."""

    def __init__(self, values: Iterable[tuple[str, str]]) -> None:
        self._kinds: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        self._owners: dict[str, str] = {}  # The first full name that each part of a name was seen in.
        for value, kind in values:
            self._add(lower(value), kind)
        self._terms = Terms(self._kinds.keys() | self._owners.keys())

    def _add(self, value: str, kind: str) -> None:
        if len(value) < 2 or value in self._kinds:
            return
        self._kinds[value] = kind
        if _NUMBER.fullmatch(value) and len(digits := digits_of(value)) >= 7 and kind != "IP_ADDRESS":
            self._numbers.setdefault(digits, kind)
        elif kind == "PERSON":
            parts = _NAME_PART.findall(value)
            if _SHORT_CHINESE_NAME.fullmatch(value) and jieba().suggest_freq(value[1:]) < 100:
                parts = [value[1:]]
            for part in parts:
                if part != value and part not in PARTICLES and part not in TITLES:
                    self._owners.setdefault(part, value)

    def find(self, text: str) -> Iterator[Span]:
        for start, end, _ in self._terms(text):
            value = lower(text[start:end])
            kind = self._kinds.get(value, "PERSON")
            if kind != "PERSON" or not self._is_ordinary_word(text, start, end, whole=value in self._kinds):
                yield Span(start, end, kind)
        if self._numbers:
            for span in in_windows(digit_runs, text):
                if number_kind := self._numbers.get(digits_of(text[span.start : span.end])):
                    opens_bracket = text[span.start] == "(" and ")" not in text[span.start : span.end]
                    yield Span(span.start + opens_bracket, span.end, number_kind)

    @staticmethod
    def _is_ordinary_word(text: str, start: int, end: int, *, whole: bool) -> bool:
        """Knowing of a Will Brown or a Bill must not erase "will", "brown" and "the bill"."""
        word = text[start:end]
        traits = traits_of(word)
        if not word.islower():
            return bool(traits & GRAMMAR) and word not in ("Will", "May", "WILL")
        if traits & GRAMMAR or (traits & (EVERYDAY | TERM) and not whole):
            return True
        return bool(traits & WORD and _ORDINARY_USE.search(lower(text[max(0, start - 9) : start])))

    def identity(self, value: str, kind: str) -> str:
        value = lower(value)
        if kind == "PERSON":
            return self._owners.get(value, value)
        return digits_of(value) if kind != "IP_ADDRESS" and _NUMBER.fullmatch(value) else value
