"""Tells a marker that an answer talks about from one that a model uses.

A verdict rests on the page before the marker and on a bounded stretch of the same line after it. It is given only
once no further text could change it, which is what makes the result independent of where chunks are cut.
"""

import re
from functools import cache
from typing import NamedTuple

from chat.reasoning.grammar import Lexicon, Role, Token
from chat.reasoning.page import Page

# How far past a marker each kind of evidence is looked for.
_WORD_REACH = 24
_PAIR_REACH = 160
_QUOTE_REACH = 1000

QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "«": "»", "„": "“", "「": "」", "『": "』"}
BRACKETS = {"(": ")", "（": "）", "[": "]", "【": "】", "《": "》", "*": "*"}

NOUNS = "tag token block marker element section delimiter pair string prefix suffix label opener closer"
CONJUNCTIONS = "and or"
CHINESE_NOUNS = "标签 標籤 标记 標記 令牌 块 塊 元素 符号 タグ 태그"
CHINESE_CONJUNCTIONS = "和 或 与 與 以及 、"
# These go on with a sentence and begin no answer, so they show a closer between spaces to be a word in it.
CONTINUATIONS = (
    "after appears are as at because before but by closes ends for from if in instead into is itself marks means "
    "on once signals so that then to twice was when where which while will with without"
)


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_NOUN = rf"(?:[ -](?:XML |HTML |special )?{_any_of(NOUNS)}s?(?!\w)| ?{_any_of(CHINESE_NOUNS)})"
_CONJUNCTION = rf" {_any_of(CONJUNCTIONS)}(?!\w)| ?{_any_of(CHINESE_CONJUNCTIONS)}"
_PUNCTUATION = r"""[.,;:!?)"']{1,2}(?=[\s\0])(?<!\.\.)|[，。；）]"""
_AFTER_ANY = re.compile(rf"{_NOUN}|{_CONJUNCTION}")
_AFTER_WORD = re.compile(rf"{_NOUN}|{_CONJUNCTION}|{_PUNCTUATION}")
_AFTER_SPACED_CLOSER = re.compile(rf"{_NOUN}|{_CONJUNCTION}|{_PUNCTUATION}| {_any_of(CONTINUATIONS)}(?!\w)")
_AFTER_PAIR = re.compile(_NOUN)
_ELLIPSIS = re.compile(r" ?(?:\.{3}|…{1,2}|[/,]) ?")
_SENTENCE_ENDS = tuple(".!?。！？")
_CLOSING_QUOTE = re.compile(r"""[A-Za-z0-9.!?]["'*]+$""")
_LINE_END = re.compile(r"[\n\0]")


class Undecided(Exception):
    """The verdict needs text that has not arrived."""


class Sighting(NamedTuple):
    """A marker in the text."""

    token: Token
    text: str
    start: int
    end: int

    def window(self, reach: int) -> int:
        """Where the evidence ends: after `reach` characters, or with the line."""
        limit = self.end + reach
        if line_end := _LINE_END.search(self.text, self.end, limit):
            return line_end.end()
        if limit > len(self.text):
            raise Undecided
        return limit

    def followed_by(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.end, self.end + _WORD_REACH)
        if not found or found.end() == len(self.text):
            self.window(_WORD_REACH)
        return found

    def next_character(self) -> str:
        return self.text[self.end : self.window(1)]


class Mention(NamedTuple):
    end: int  # the text up to here is literal
    evidence_end: int  # the verdict may change if the character here does


def mention(seen: Sighting, page: Page, lexicon: Lexicon) -> Mention | None:
    """Judge a marker outside a fence. None means that the model uses it."""
    if page.line_is_blank or seen.text[seen.start] in "\r\n":
        return None
    return _in_span(seen, page) or _quoted(seen, page) or _named(seen, page) or _shown_as_pair(seen, page, lexicon)


def between_spaces(seen: Sighting, page: Page) -> bool:
    return not page.line_is_blank and page.line.endswith(" ") and seen.next_character() == " "


def between_backticks(seen: Sighting, page: Page) -> bool:
    """The only mention that counts inside reasoning, whose Markdown is often broken."""
    opens_span = page.line.endswith(" `") or (page.line.endswith("`") and page.span and not page.on_fence_line)
    return bool(opens_span) and seen.next_character() == "`"


def followed_by_noun(seen: Sighting) -> bool:
    return seen.followed_by(_AFTER_PAIR) is not None


@cache
def _span_end(length: int) -> re.Pattern[str]:
    return re.compile(rf"[\n\0]|(?<!`)(`{{{length}}})(?=[^`])")


def _in_span(seen: Sighting, page: Page) -> Mention | None:
    if not page.span:
        return None
    found = _span_end(page.span).search(seen.text, seen.end, seen.end + _QUOTE_REACH)
    if not found:
        seen.window(_QUOTE_REACH)
    if not found or not found[1]:
        return None
    if seen.text[found.start() - 1] == " " and seen.text[found.end()].isalnum():
        return None  # this backtick opens a span of its own, so the earlier one was a stray
    return Mention(seen.end, found.end())


def _quoted(seen: Sighting, page: Page) -> Mention | None:
    before = page.line[-1]
    after = QUOTES.get(before) or BRACKETS.get(before)
    if not after or (seen.token.role is Role.CLOSER and _CLOSING_QUOTE.search(page.line[-4:])):
        return None
    if before == "`" and not (page.span or page.line.endswith(" `")) and seen.token.role is Role.CLOSER:
        return None
    found = seen.followed_by(_quote_end(after))
    return Mention(seen.end, found.end()) if found else None


@cache
def _quote_end(quote: str) -> re.Pattern[str]:
    """Escaped line breaks or a full stop may come before the quote mark: "</think>\\n\\n"."""
    return re.compile(rf"(?:\\n){{0,2}}[\\.,]?{re.escape(quote)}")


def _named(seen: Sighting, page: Page) -> Mention | None:
    before = page.line[-1]
    closer = seen.token.role is Role.CLOSER
    if closer and page.line.rstrip(" ").endswith(_SENTENCE_ENDS) and before != " ":
        return None  # reasoning ends like this, and the answer may begin with any word
    if before == " ":
        words = _AFTER_SPACED_CLOSER if closer else _AFTER_WORD
    else:
        words = _AFTER_WORD if before.isalpha() and not before.isascii() else _AFTER_ANY
    found = seen.followed_by(words)
    return Mention(seen.end, found.end()) if found else None


def _shown_as_pair(seen: Sighting, page: Page, lexicon: Lexicon) -> Mention | None:
    """An opener with its closer: in quotes, around an ellipsis, or followed by a word such as "tags"."""
    if seen.token.role in (Role.CLOSER, Role.UNWRAP):
        return None
    quote = None if _CLOSING_QUOTE.search(page.line[-4:]) else QUOTES.get(page.line[-1])
    found = lexicon.search(seen.text, seen.end, seen.window(_QUOTE_REACH if quote else _PAIR_REACH))
    token = lexicon.token(found) if found else None
    if not found or not token or token.marker is not seen.token.marker or token.role not in (Role.CLOSER, Role.UNWRAP):
        return None
    inside = seen.text[seen.end : found.start()]
    if "`" in inside:
        return None
    if _ELLIPSIS.fullmatch(inside):
        return Mention(found.end(), found.end())
    closer = Sighting(token, seen.text, *found.span())
    after = (closer.followed_by(_quote_end(quote)) if quote else None) or closer.followed_by(_AFTER_PAIR)
    return Mention(closer.end, after.end()) if after else None
