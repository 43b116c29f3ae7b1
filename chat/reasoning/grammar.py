"""Compiles tables of markers into patterns that also recognise a marker cut short by the end of a chunk."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from chat.reasoning.families import family_of
from chat.reasoning.markers import BLOCKS, WRAPPERS, Listed, Marker, Spelling, from_listed

# Follows the last chunk, so that no marker can be unfinished. Repaired text never holds it.
END = "\0"


class Role(Enum):
    OPENER = auto()
    WEAK_OPENER = auto()
    CLOSER = auto()
    WRAP = auto()
    UNWRAP = auto()

    @property
    def opens_block(self) -> bool:
        return self in (Role.OPENER, Role.WEAK_OPENER)


class Token(NamedTuple):
    role: Role
    marker: Marker


Entry = tuple[Spelling, Token]


class Lexicon:
    """A set of spellings as one pattern, shaped like a trie. The longest spelling wins, then the first listed."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        self._tokens: list[Token] = []
        pattern = re.compile(self._branches(entries, root=True))
        self.search, self.match = pattern.search, pattern.match
        # Finds what may start a marker or needs repair. Most chunks have neither, and need no other look.
        first_characters = "".join({spelling[0] for spelling, _ in entries})
        self.needs_scan = re.compile(rf"[{first_characters}\0\ud800-\udfff]").search

    def token(self, match: re.Match[str]) -> Token | None:
        """What was matched, or None if the text ended in the middle of a spelling."""
        return self._tokens[match.lastindex - 1] if match.lastindex else None

    def _branches(self, entries: list[Entry], root: bool = False) -> str:
        rests: dict[str, list[Entry]] = {}
        for spelling, token in entries:
            if spelling:
                rests.setdefault(spelling[0], []).append((spelling[1:], token))
        branches = [r"\Z"] if rests and not root else []
        branches += [first + self._branches(rest) for first, rest in rests.items()]
        if finished := [token for spelling, token in entries if not spelling]:
            self._tokens.append(finished[0])
            branches.append("()")
        return f"(?:{'|'.join(branches)})"


def _entries(role: Role, marker: Marker, spellings: Iterable[Spelling]) -> list[Entry]:
    return [(spelling, Token(role, marker)) for spelling in spellings]


class Grammar:
    """The lexicons for one set of markers, each compiled when a reply first needs it."""

    def __init__(self, blocks: tuple[Marker, ...], wrappers: tuple[Marker, ...]) -> None:
        self._blocks, self._wrappers = blocks, wrappers
        self._in_block: dict[int, Lexicon] = {}
        self._in_wrapper: dict[int, Lexicon] = {}

    @cached_property
    def lead(self) -> Lexicon:
        """What counts before the first word of the answer."""
        entries = list(self._anywhere())
        for block in self._blocks:
            entries += _entries(Role.OPENER, block, block.first_words)
            entries += _entries(Role.WEAK_OPENER, block, block.weak_first_words)
        for wrapper in self._wrappers:
            entries += _entries(Role.WRAP, wrapper, wrapper.first_words)
        return Lexicon(entries)

    @cached_property
    def answer(self) -> Lexicon:
        return Lexicon(self._anywhere())

    @cached_property
    def prefilled(self) -> Lexicon:
        """What counts in a block whose opener was in the chat template."""
        return Lexicon(entry for entry in self._anywhere() if entry[1].role in (Role.OPENER, Role.CLOSER))

    def in_block(self, block: Marker) -> Lexicon:
        if id(block) not in self._in_block:
            closers = _entries(Role.CLOSER, block, block.closers + block.terminators)
            self._in_block[id(block)] = Lexicon(closers + _entries(Role.OPENER, block, block.openers))
        return self._in_block[id(block)]

    def in_wrapper(self, wrapper: Marker) -> Lexicon:
        """The line breaks before a wrapper's closer belong to the wrapper."""
        if id(wrapper) not in self._in_wrapper:
            breaks = ((), ("\n", r"[\r\n]{0,6}"), ("\r", r"[\r\n]{0,6}"))
            closers = (before + closer for before, closer in product(breaks, wrapper.closers + wrapper.terminators))
            self._in_wrapper[id(wrapper)] = Lexicon([*self._anywhere(), *_entries(Role.UNWRAP, wrapper, closers)])
        return self._in_wrapper[id(wrapper)]

    def _anywhere(self) -> Iterator[Entry]:
        for block in self._blocks:
            yield from _entries(Role.OPENER, block, block.openers)
            yield from _entries(Role.WEAK_OPENER, block, block.weak_openers)
            yield from _entries(Role.CLOSER, block, block.closers)
        for wrapper in self._wrappers:
            yield from _entries(Role.WRAP, wrapper, wrapper.openers)
            yield from _entries(Role.UNWRAP, wrapper, wrapper.closers)


def grammar_for(model: str, markers: Iterable[Listed], wrappers: Iterable[Listed]) -> Grammar:
    return _grammar_of_model(model, _hashable(markers), _hashable(wrappers))


def _hashable(listed: Iterable[Listed]) -> tuple[Listed, ...]:
    if isinstance(listed, str):
        return (listed,)
    return tuple([entry if isinstance(entry, str) else tuple(entry) for entry in listed])


@lru_cache(maxsize=1024)
def _grammar_of_model(model: str, markers: tuple[Listed, ...], wrappers: tuple[Listed, ...]) -> Grammar:
    family = family_of(model)
    return _grammar((*family.blocks, *map(from_listed, markers)), (*family.wrappers, *map(from_listed, wrappers)))


@lru_cache(maxsize=128)
def _grammar(blocks: tuple[Marker, ...], wrappers: tuple[Marker, ...]) -> Grammar:
    return Grammar(BLOCKS + blocks, WRAPPERS + wrappers)
