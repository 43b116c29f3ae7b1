"""People's names in Latin, Greek and Cyrillic script, from word lists and the words around them.

The less a word looks like a name, the more its context has to say: "Priya" needs nothing, "Mark" needs a surname or
a word such as "ask", and "Sunshine" needs "my name is".
"""

import re
import string
from collections.abc import Iterator
from functools import cache

from .lexicon import (
    COMMON_GIVEN,
    COMMON_SURNAME,
    EVERYDAY,
    GIVEN,
    GRAMMAR,
    MAJOR_PLACE,
    NAME,
    PLACE,
    PROPER,
    SURNAME,
    TERM,
    WORD,
    english,
    traits_of,
    vocabulary,
)
from .name_context import INTRODUCTIONS, PARTICLES, THINGS, TITLES, Context, is_in_code
from .shapes import CAPITAL, LETTER
from .spans import Span

_OTHER_USE = WORD | TERM | MAJOR_PLACE
_TAIL = rf"[{LETTER}]*+(?:(?:-|'(?![sdmt]\b|ll\b|re\b|ve\b))[{LETTER}]++)*+"
_PARTICLE = f"(?:{'|'.join(sorted(PARTICLES))})"
_RUN = re.compile(
    rf"[{CAPITAL}](?<![{LETTER}\d].){_TAIL}"
    rf"(?:(?:(?<![{LETTER}]{{2}})\. ?| (?:{_PARTICLE}[ -]){{0,2}})[{CAPITAL}]{_TAIL}){{0,11}}+"
)
_WORD = re.compile(rf"[{LETTER}]{_TAIL}")
_NEXT_WORD = re.compile(rf"(?: [a-z]\.?(?= ))? (?:{_PARTICLE} ){{0,2}}([{LETTER}]{_TAIL})(?![\d_(@])")
_DERIVED = re.compile(r"(?:sub|meta|non|multi|pre|re|un|auto|micro|hyper)(?P<after_prefix>.{5,})|(?P<plural>.{5,})s")
_PREVIOUS_WORD = re.compile(r"\b[^\W\d_A-Z]{3,} \Z")
_NAME_CASE = re.compile(r"(?:(?:Ma?c|D[aeiu]|L[ae]|Van|Fitz|[ODL]')?[^\W\d][^A-Z'-]*(?:['-]|$))+")
_SYLLABLE = (
    r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])(?:[iu]?(?:ang|ong|an|ao|ai)|eng|ing|[eiu]n|[eu]i|[oi]u|[iu]e|uo|[aeiou])"
)
_PINYIN_SURNAME = (
    "(?:wang|li|zhang|liu|chen|yang|huang|zhao|wu|zhou|xu|sun|ma|zhu|hu|guo|lin|gao|luo|zheng|liang|xie|song|tang|han"
    "|feng|deng|cao|peng|zeng|xiao|tian|dong|pan|yuan|cai|jiang|yu|du|ye|cheng|wei|su|lu|ding|ren|yao|shen|tan)"
)
_PINYIN = re.compile(rf"{_PINYIN_SURNAME} (?:{_SYLLABLE}){{1,2}}|(?:{_SYLLABLE}){{1,2}} {_PINYIN_SURNAME}")
# Given names that more often mean a month, a product or a unit.
_ALSO_PUBLIC = vocabulary(
    """April May June August Jan Max Min Val Claude Gemma Alexa Siri Kelvin Newton Pascal Roman Venus Christian
    Cassandra Hugo Ada Aurora Jackson"""
)
# Endings of drugs, chemicals, products and derived words.
_COINAGE = re.compile(
    r"(?:pril|statin|olol|azole|cillin|mycin|[mn][ai]b|sartan|ide|ium|ify|ware|tion|ism|ity|ous|izer|ized|ly|ing)\Z"
)
_SEPARATORS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_NOT_LATIN = re.compile("[\u2000-\uffff]+")


def _traits(word: str) -> int:
    """As the lists have it, but acronyms and CamelCase are terms, and Anne-Marie is what Anne is."""
    traits = traits_of(word)
    if not traits and "-" in word:
        parts = [traits_of(part) for part in word.split("-")]
        traits = (
            WORD if all(part & EVERYDAY for part in parts) or parts[-1] & (EVERYDAY | NAME) == EVERYDAY else parts[0]
        )
    elif not traits and (derived := _DERIVED.fullmatch(word.lower())):
        stem = traits_of(derived["after_prefix"] or derived["plural"])
        traits = WORD if stem & (WORD | TERM) and not stem & NAME else 0
    if not word[1:].islower() and not word.isupper() and not _NAME_CASE.fullmatch(word):
        return TERM
    return traits


def _could_be_name(traits: int) -> bool:
    return not traits & GRAMMAR and bool(traits & NAME or not traits & _OTHER_USE)


def _is_full_name(words: list[str], traits: list[int], context: Context) -> bool:
    first, last = traits[0], traits[-1]
    if first & COMMON_GIVEN and last & COMMON_SURNAME:
        return True
    if words[0].isupper() and words[-1].isupper():
        return bool(first & GIVEN and not first & _OTHER_USE and len(words[0]) > 2) or context.says_person
    if (words[0].isupper() and not first & SURNAME) or (
        words[-1].isupper() and len(words[-1]) < 4 and not first & COMMON_GIVEN
    ):
        return False  # An acronym, though "Jean DUPONT" and "DUPONT Jean" are people.
    if first & GIVEN and not first & _OTHER_USE:
        return not context.names_thing or bool(first & COMMON_GIVEN and not context.has_article)
    if context.names_thing:
        return False
    if context.says_person or _PINYIN.fullmatch(" ".join(words).lower()):
        return True
    if any(not word & (_OTHER_USE | PROPER) for word in traits):
        return (
            any(word & NAME and not word & EVERYDAY for word in traits)
            or bool(first & GIVEN)
            or not context.is_technical
        )
    if context.has_article:
        return False
    return bool(first & GIVEN and last & SURNAME and (first & COMMON_GIVEN or not first & last & EVERYDAY))


def _is_lone_name(word: str, traits: int, context: Context) -> bool:
    if len(word) < 2 or context.names_thing or (context.has_article and traits & _OTHER_USE):
        return False
    if context.is_speaker and traits & COMMON_GIVEN:
        return True
    if word.isupper():
        return len(word) > 3 and traits & (COMMON_GIVEN | _OTHER_USE) == COMMON_GIVEN
    if traits & (TERM | MAJOR_PLACE):
        is_given = traits & (COMMON_GIVEN | MAJOR_PLACE) == COMMON_GIVEN and word not in _ALSO_PUBLIC
        return bool(traits & GIVEN) and (
            context.vouches or (is_given and not (context.is_technical or context.says_place))
        )
    if traits & WORD:
        if not traits & (COMMON_GIVEN | COMMON_SURNAME) and traits & EVERYDAY:
            return context.says_person and not context.opens_sentence
        if traits & COMMON_GIVEN and (context.acts or not traits & EVERYDAY):
            return True
        if traits & GIVEN and not traits & EVERYDAY and not (context.opens_sentence and not context.acts):
            return not context.says_place
        return (
            context.says_person
            or context.precedes_given_name
            or (bool(traits & COMMON_GIVEN) and not context.opens_sentence)
        )
    if traits & COMMON_GIVEN:
        return not (traits & PLACE and context.says_place)
    if context.says_place:
        return False
    if traits & NAME and not traits & PLACE:
        return context.says_person or (len(word) > 2 and not (context.has_article and context.is_technical))
    if traits & (PLACE | PROPER):
        return context.says_person or bool(traits & GIVEN)
    is_possible = len(word) > 3 and not context.has_article and not _COINAGE.search(word)
    return (context.says_person or is_possible) and not context.is_technical


def _stretches(text: str, run: re.Match[str]) -> Iterator[list[re.Match[str]]]:
    """Split a run of capitalised words at those that cannot be part of a name."""
    stretch: list[re.Match[str]] = []
    for word in _WORD.finditer(text, *run.span()):
        if word[0] in PARTICLES:
            continue
        traits = _traits(word[0])
        previous = _traits(stretch[-1][0]) if stretch else WORD
        # After a given name or a middle initial, nearly any word is a surname.
        is_surname = previous & (GIVEN | _OTHER_USE) == GIVEN or (len(stretch) > 1 and len(stretch[-1][0]) == 1)
        if word[0].lower() in TITLES or (word[0].lower() in THINGS and not traits & SURNAME):
            belongs = False
        elif len(word[0]) == 1:
            belongs = bool(stretch) or text.startswith(".", word.end())
        elif not stretch:
            belongs = _could_be_name(traits) or word[0] in ("Will", "May")
        elif word[0] in ("An", "Do", "He", "So", "You", "May", "Will", "Her"):
            belongs = not previous & _OTHER_USE and not text[word.end() : word.end() + 2].lstrip().istitle()
        else:
            belongs = _could_be_name(traits) or (is_surname and not traits & (GRAMMAR | TERM) and not word[0].isupper())
        if belongs:
            stretch.append(word)
        elif stretch:
            yield stretch
            stretch = []
    if stretch:
        yield stretch


def _judge(text: str, stretch: list[re.Match[str]]) -> Span | None:
    while stretch and len(stretch[-1][0]) == 1 and (stretch[-1][0] == "I" or len(stretch) == 1):
        stretch.pop()
    # "Call" is a surname, but not in "Call Sarah".
    if len(stretch) > 1 and len(stretch[0][0]) > 1:
        first, second = (_traits(word[0]) for word in stretch[:2])
        is_given = second & COMMON_GIVEN or (second & GIVEN and not first & COMMON_SURNAME)
        if first & (EVERYDAY | COMMON_GIVEN) == EVERYDAY and is_given:
            stretch.pop(0)
    full = [word[0] for word in stretch if len(word[0]) > 1]
    if not full:
        return None
    start, end = stretch[0].start(), stretch[-1].end()
    context, traits = Context(text, start, end), [_traits(word) for word in full]
    if len(full) > 1:
        phrase = traits_of(text[start:end]) | (traits_of(" ".join(full[:2])) & MAJOR_PLACE)
        is_public = phrase & (MAJOR_PLACE | TERM) or (phrase & PLACE and not context.says_person)
        has_initial = len(full) < len(stretch) and not context.names_thing
        found = not is_public and (has_initial or _is_full_name(full, traits, context))
    elif len(stretch[0][0]) == 1:
        is_surname = traits[0] & COMMON_SURNAME or (traits[0] & SURNAME and not traits[0] & EVERYDAY)
        is_possible = is_surname or not traits[0] & WORD or _is_lone_name(full[0], traits[0], context)
        found = bool(is_possible) and not traits[0] & (TERM | MAJOR_PLACE)
    else:
        found = not is_in_code(text, start, end) and _is_lone_name(full[0], traits[0], context)
    return Span(start, end, "PERSON") if found else None


def _capitalised_names(text: str) -> Iterator[Span]:
    listed = english()
    for run in _RUN.finditer(text):
        traits = listed.get(run[0].lower(), 0)
        if traits & GRAMMAR or (traits & _OTHER_USE and not traits & NAME) or len(run[0]) == 1:
            continue
        for stretch in _stretches(text, run):
            if span := _judge(text, stretch):
                yield span


def _with_surnames(text: str, end: int, *, capitals: bool) -> int:
    for _ in range(2):
        if not (word := _NEXT_WORD.match(text, end)) or word[1][0].isupper() != capitals:
            break
        traits = _traits(word[1])
        is_surname = not traits & (WORD | TERM) or traits & COMMON_SURNAME or (traits & NAME and not traits & EVERYDAY)
        if traits & GRAMMAR or not (is_surname or capitals):
            break
        end = word.end()
    return end


def _introduced_names(text: str) -> Iterator[Span]:
    for start, _, strength in INTRODUCTIONS(text):
        if not (word := _WORD.match(text, start)) or word[0].lower() in TITLES:
            continue
        if word[0] in PARTICLES and (surname := _NEXT_WORD.match(text, word.end())):
            word = _WORD.match(text, surname.start(1)) or word
        traits, capitals = _traits(word[0]), word[0][0].isupper()
        end = _with_surnames(text, word.end(), capitals=capitals)
        is_name = traits & COMMON_GIVEN and not traits & (TERM | MAJOR_PLACE)
        if strength == "CERTAIN":
            is_plausible = traits & (COMMON_GIVEN | COMMON_SURNAME) or not traits & EVERYDAY
            found = capitals or (_could_be_name(traits) and is_plausible)
        elif capitals:
            continue
        else:
            found = (is_name and (strength == "LIKELY" or end > word.end() or not traits & EVERYDAY)) or (
                not traits & (_OTHER_USE | PROPER)
                and len(word[0]) > 2
                and (traits & NAME or (strength == "LIKELY" and not Context(text, start, end).is_technical))
            )
        is_grammar = traits & GRAMMAR and word[0] != "Will"
        if found and not is_grammar and not is_in_code(text, start, end):
            yield Span(start, end, "PERSON")


@cache
def _lower_case_openers() -> frozenset[bytes]:
    return frozenset(
        word.encode()
        for word, traits in english().items()
        if not traits & GRAMMAR
        and (
            traits & COMMON_GIVEN
            or (traits & (GIVEN | _OTHER_USE) == GIVEN and len(word) > 2)
            or traits & (COMMON_SURNAME | _OTHER_USE) == COMMON_SURNAME
            or re.fullmatch(_PINYIN_SURNAME, word)
        )
    )


def _lower_case_names(text: str) -> Iterator[Span]:
    latin = text if text.isascii() else _NOT_LATIN.sub(" ", text)
    tokens = set(latin.encode().translate(_SEPARATORS).split())
    openers = {token.decode() for token in tokens & _lower_case_openers()}
    if not text.isascii():
        accented = (token.decode() for token in tokens if not token.isascii())
        openers.update(word for word in accented if word.islower() and traits_of(word) & (GIVEN | _OTHER_USE) == GIVEN)
    for opener in openers:
        start = -1
        while (start := text.find(opener, start + 1)) >= 0:
            word = _WORD.match(text, start)
            if word and word[0].partition("-")[0] == opener and not (start and _WORD.match(text[start - 1])):
                if end := _lower_case_name_end(text, word):
                    yield Span(start, end, "PERSON")
                if given := _unlisted_given_name(text, word):
                    yield Span(given.start(), word.end(), "PERSON")


def _unlisted_given_name(text: str, surname: re.Match[str]) -> re.Match[str] | None:
    if traits_of(surname[0]) & (COMMON_SURNAME | _OTHER_USE) != COMMON_SURNAME:
        return None
    given = _PREVIOUS_WORD.search(text, max(0, surname.start() - 20), surname.start())
    return given if given and not traits_of(given[0][:-1]) & _OTHER_USE else None


def _lower_case_name_end(text: str, word: re.Match[str]) -> int | None:
    traits, (start, end) = traits_of(word[0]), word.span()
    following = _NEXT_WORD.match(text, end)
    surname = traits_of(following[1]) if following and following[1].islower() else GRAMMAR
    if following and not surname & EVERYDAY and _PINYIN.fullmatch(text, start, following.end()):
        return following.end()
    if traits & _OTHER_USE:
        is_surname = surname & (SURNAME | _OTHER_USE) == SURNAME or (
            surname & COMMON_SURNAME and not traits & surname & EVERYDAY
        )
        is_pair = traits & COMMON_GIVEN and not surname & GRAMMAR and (is_surname or not (surname or traits & EVERYDAY))
        found = is_pair or (traits & COMMON_GIVEN and Context(text, start, end).vouches and not traits & EVERYDAY)
    elif not traits & GIVEN:
        found = False
    else:
        context = Context(text, start, end)
        found = (
            (traits & COMMON_GIVEN and len(word[0]) > 3 and not (traits & PLACE and context.says_place))
            or (traits & COMMON_GIVEN and len(word[0]) == 3 and not context.is_technical)
            or surname & (SURNAME | EVERYDAY) == SURNAME
            or context.says_person
            or (len(word[0]) > 4 and not traits & PLACE and not context.has_article and not context.is_technical)
        )
    end = _with_surnames(text, end, capitals=False)
    is_public = end > word.end() and traits_of(text[start:end]) & (TERM | MAJOR_PLACE)
    return end if found and not is_public and not is_in_code(text, start, end) else None


def find_english_names(text: str) -> Iterator[Span]:
    yield from _capitalised_names(text)
    yield from _introduced_names(text)
    yield from _lower_case_names(text)
