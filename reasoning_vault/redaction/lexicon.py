"""What the word lists know about a word. They load on first use; wordlists/NOTICE names their sources."""

import importlib
import re
import unicodedata
from functools import cache
from pathlib import Path
from types import ModuleType

WORDLISTS = Path(__file__).with_name("wordlists")

# A word has any number of these traits, and none if no list has it. Plain bits, because enum.Flag's operators cost
# more than the rest of the work on a word.
WORD = 1
EVERYDAY = 2
GIVEN = 4
COMMON_GIVEN = 8
SURNAME = 16
COMMON_SURNAME = 32
PLACE = 64
MAJOR_PLACE = 128
TERM = 256
GRAMMAR = 512
PROPER = 1024
NAME = GIVEN | SURNAME

_TRAITS_BY_LIST = {
    "words": WORD,
    "everyday-words": WORD | EVERYDAY,
    "grammar-words": WORD | EVERYDAY | GRAMMAR,
    "given-names": GIVEN,
    "common-given-names": GIVEN | COMMON_GIVEN,
    "surnames": SURNAME,
    "common-surnames": SURNAME | COMMON_SURNAME,
    "places": PLACE,
    "major-places": PLACE | MAJOR_PLACE,
    "proper-nouns": PROPER,
    "software-terms": TERM,
    "public-names": TERM,
}
_ACCENTS = re.compile("[\u0300-\u036f]")


def plain(word: str) -> str:
    """The form in which the lists hold a word: lower case, without accents."""
    return word.lower() if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))


def entries(name: str) -> list[str]:
    return (WORDLISTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


@cache
def english() -> dict[str, int]:
    """The traits of each listed word or phrase, by its plain form."""
    traits: dict[str, int] = {}
    for name, trait in _TRAITS_BY_LIST.items():
        for entry in entries(name):
            traits[entry] = traits.get(entry, 0) | trait
    return traits


def traits_of(word: str) -> int:
    return english().get(plain(word), 0)


@cache
def jieba() -> ModuleType:
    """Importing rjieba builds its dictionary, which only Chinese text needs."""
    return importlib.import_module("rjieba")
