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

NOUNS = "tag token block marker element section delimiter pair"
CONJUNCTIONS = "and or"
CHINESE_NOUNS = "标签 標籤 标记 標記 令牌 块 塊 タグ 태그"
CHINESE_CONJUNCTIONS = "和 或(?![者许許]) [与與](?![其此]) 以及 、"
# These go on with a sentence and begin no answer, so they show a closer between spaces to be a word in it.
CONTINUATIONS = (
    "after appears are as at because before but by closes ends for from if in instead into is itself marks means "
    "on once signals so that then to twice was when where which while will with without"
)
CHINESE_CONTINUATIONS = "结束 結束 结尾 結尾 之间 之間"
# No reasoning ends with one of these, so a closer after it is a word too.
LEAD_INS = "the a an and or with by of is are before after until tag token marker"


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_NOUN = rf"(?:[ -](?:XML |HTML |special )?{_any_of(NOUNS)}s?(?!\w)| ?{_any_of(CHINESE_NOUNS)})"
_CONJUNCTION = rf" {_any_of(CONJUNCTIONS)}(?!\w)| ?{_any_of(CHINESE_CONJUNCTIONS)}"
_CONTINUATION = rf" {_any_of(CONTINUATIONS)}(?!\w)| ?{_any_of(CHINESE_CONTINUATIONS)}"
_PUNCTUATION = r"""[.,;:!?)"']{1,2}(?=[\s\0])(?<!\.\.)|[，。；）]"""
_NAME = re.compile(_NOUN)
_NAME_OR_LIST = re.compile(rf"{_NOUN}|{_CONJUNCTION}")
_PHRASE = re.compile(rf"{_NOUN}|{_CONJUNCTION}|{_PUNCTUATION}")
_SENTENCE = re.compile(rf"{_NOUN}|{_CONJUNCTION}|{_PUNCTUATION}|{_CONTINUATION}")
_AFTER_PAIR = re.compile(rf"{_NOUN}| ?{_any_of(CHINESE_CONTINUATIONS)}")
_LEAD_IN = re.compile(rf"(?:^|\s){_any_of(LEAD_INS)}:? $")
_FILLER = re.compile(rf" ?(?:\.{{3}}|…{{1,2}}|[/,]|{_any_of(CONJUNCTIONS)}|{_any_of(CHINESE_CONJUNCTIONS)}) ?")
_SENTENCE_ENDS = tuple(".!?。！？")
_CLOSING_QUOTE = re.compile(r"""[A-Za-z0-9.!?](?<!\b[rfb])["'*]+$""")  # but r"..." opens a string
_WHOLE_SPAN = re.compile(r"(?:^|[\s(])`+[^\s`](?:[^`]*[^\s`(])?`+$")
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
    return _after_opening_backtick(page) and seen.next_character() == "`"


def reads_as_mention(seen: Sighting, page: Page) -> bool:
    """Whether a closer inside reasoning is quoted or stands in a sentence. An ordinary closer never has to wait."""
    if page.line_is_blank:
        return False
    return bool(_named(seen, page) if between_spaces(seen, page) else page.line[-1] in QUOTES and _quoted(seen, page))


def followed_by_noun(seen: Sighting) -> bool:
    return seen.followed_by(_NAME) is not None


def _after_opening_backtick(page: Page) -> bool:
    """False in "`a`</think>`b`", where one span ends the reasoning and another begins the answer."""
    return page.line.endswith("`") and not page.on_fence_line and not _WHOLE_SPAN.search(page.line[-80:])


@cache
def _span_end(length: int) -> re.Pattern[str]:
    return re.compile(rf"\n|\0|`(?<!``)`{{{length - 1}}}(?=[^`])")


def _in_span(seen: Sighting, page: Page) -> Mention | None:
    if not page.span:
        return None
    found = _span_end(page.span).search(seen.text, seen.end, seen.end + _QUOTE_REACH)
    if not found:
        seen.window(_QUOTE_REACH)
    if not found or "`" not in found[0]:
        return None
    if seen.text[found.start() - 1] == " " and seen.text[found.end()].isalnum():
        return None  # this backtick opens a span of its own, so the earlier one was a stray
    return Mention(seen.end, found.end())


def _quoted(seen: Sighting, page: Page) -> Mention | None:
    before = page.line[-1]
    after = QUOTES.get(before) or BRACKETS.get(before)
    if not after or _CLOSING_QUOTE.search(page.line[-8:]):
        return None
    if before == "`" and not _after_opening_backtick(page):
        return None
    found = seen.followed_by(_quote_end(after))
    return Mention(seen.end, found.end()) if found else None


@cache
def _quote_end(quote: str) -> re.Pattern[str]:
    """Escaped line breaks or a full stop may come before the quote mark: "</think>\\n\\n"."""
    return re.compile(rf"(?:\\n){{0,2}}[\\.,]?{re.escape(quote)}")


def _named(seen: Sighting, page: Page) -> Mention | None:
    closer = seen.token.role is Role.CLOSER
    if closer and _LEAD_IN.search(page.line[-12:]):
        return Mention(seen.end, seen.start)
    words = _words_of_a_mention(page.line, closer)
    found = seen.followed_by(words) if words else None
    return Mention(seen.end, found.end()) if found else None


def _words_of_a_mention(line: str, closer: bool) -> re.Pattern[str] | None:
    """The less a marker's place looks like the middle of a sentence, the more it takes to make it a mention."""
    before = line[-1]
    if closer and before in _SENTENCE_ENDS:
        return None  # reasoning ends like this, and an answer may begin with any word
    if line[-8:].rstrip(" ").endswith(_SENTENCE_ENDS):
        return _NAME
    if before == " " or (before.isalpha() and not before.isascii()):  # Chinese puts no spaces between words
        return _SENTENCE if closer else _PHRASE
    return _NAME if closer and before.isalnum() else _NAME_OR_LIST


def _shown_as_pair(seen: Sighting, page: Page, lexicon: Lexicon) -> Mention | None:
    """An opener with its closer: in quotes, around an ellipsis or "and", or followed by a word such as "tags"."""
    if seen.token.role in (Role.CLOSER, Role.UNWRAP):
        return None
    quote = None if _CLOSING_QUOTE.search(page.line[-8:]) else QUOTES.get(page.line[-1])
    found = lexicon.search(seen.text, seen.end, seen.window(_QUOTE_REACH if quote else _PAIR_REACH))
    token = lexicon.token(found) if found else None
    if not found or not token or token.marker is not seen.token.marker or token.role not in (Role.CLOSER, Role.UNWRAP):
        return None
    inside = seen.text[seen.end : found.start()]
    if "`" in inside:
        return None
    if _FILLER.fullmatch(inside):
        return Mention(found.end(), found.end())
    closer = Sighting(token, seen.text, *found.span())
    after = (closer.followed_by(_quote_end(quote)) if quote else None) or closer.followed_by(_AFTER_PAIR)
    return Mention(closer.end, after.end()) if after else None
