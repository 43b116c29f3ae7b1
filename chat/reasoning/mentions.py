"""Tells a marker that an answer talks about from one that a model uses.

A verdict rests on the page before the marker and on a bounded stretch of the same line after it. It is given only
once no further text could change it, which is what makes the result independent of where chunks are cut.
"""

import re
from functools import cache
from typing import NamedTuple

from chat.reasoning import wording
from chat.reasoning.grammar import Lexicon, Role, Token
from chat.reasoning.page import Page

# How far past a marker each kind of evidence is looked for.
_WORD_REACH = 24
_PAIR_REACH = 160
_QUOTE_REACH = 1000
_REACH_BACK = 24

_LINE_ENDS = "\r\n\0"
_GLUED_WORD = re.compile(r"[A-Za-z0-9]")
_LINE_END = re.compile(r"[\n\0]")


class Undecided(Exception):
    """The verdict needs text that has not arrived."""


class Sighting(NamedTuple):
    """A marker in the text."""

    token: Token
    text: str
    start: int
    end: int

    @property
    def spelling(self) -> str:
        return self.text[self.start : self.end]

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
        if not found and _GLUED_WORD.match(self.text, self.end):
            return None  # no evidence begins like this, so there is nothing to wait for
        if not found or found.end() == len(self.text):
            self.window(_WORD_REACH)
        return found

    def next_character(self) -> str:
        return self.text[self.end : self.window(1)]


class Mention(NamedTuple):
    end: int  # the text up to here is literal
    evidence_end: int  # the verdict may change if the character here does


def mention(seen: Sighting, page: Page, lexicon: Lexicon, due: bool = False) -> Mention | None:
    """Judge a marker outside a fence. None means that nothing shows it to be literal. A closer may be `due`."""
    if page.line_is_blank or seen.text[seen.start] in "\r\n":
        return None
    return (
        _in_span(seen, page)
        or _in_string(seen, page)
        or _enclosed(seen, page)
        or _named(seen, page, due)
        or _shown_as_pair(seen, page, lexicon)
    )


def opener_may_be_word(seen: Sighting, page: Page) -> bool:
    """Whether an opener is set like a word, so that only a closer would show it to begin a block."""
    if _after(page, wording.CHINESE) and not _after(page, wording.LEAD_IN):
        return bool(seen.followed_by(wording.CHINESE_GOES_ON))  # with no spaces to go by, only its neighbours show it
    return _between_spaces(seen, page) or _in_sentence(seen, page, or_last=True)


def closer_may_be_word(seen: Sighting, page: Page) -> bool:
    """Whether a sentence seems to run on through a closer. An ordinary closer is known by the next character."""
    following = seen.next_character()
    glued = following == " " and not page.line.endswith(" ")  # a word in a sentence has a space on both sides
    if (
        following in wording.READS_ON_STARTS
        and not glued
        and wording.READS_ON.match(seen.text, seen.end, seen.window(2))
    ):
        return True
    if page.line_is_blank:
        return False
    if _after(page, wording.LEAD_IN):
        return True
    if following not in _LINE_ENDS and _in_quotation(page):
        return True
    # Chinese gives no sign either way, so there it takes another tag on the line to raise a doubt.
    last = page.line[-1]
    ends_text = _after(page, wording.SENTENCE_END) or (last.isalnum() and (last.isascii() or ">" not in page.line))
    return not ends_text and wording.AFTER_WORD.match(following) is not None


def expects_closer(seen: Sighting, page: Page) -> bool:
    """Whether an opener inside reasoning begins a pair of its own, and is not just a word there."""
    if _in_sentence(seen, page, or_last=bool(_after(page, wording.LEAD_IN))):
        return False
    return not (between_backticks(seen, page) or seen.followed_by(wording.NAME))


def closed_in_passing(seen: Sighting, lexicon: Lexicon) -> bool:
    """Whether an opener's closer follows in the same sentence, or between spaces on the same line."""
    if not (closer := _own_closer(seen, lexicon, _QUOTE_REACH)):
        return False
    spaced = seen.text[closer.start - 1] == closer.next_character() == " "
    return spaced or not wording.STOP.search(seen.text, seen.end, closer.start)


def between_backticks(seen: Sighting, page: Page) -> bool:
    """The only sure mention inside reasoning, whose Markdown is often broken."""
    return _after_opening_backtick(page) and seen.next_character() == "`"


def _after(page: Page, ending: re.Pattern[str]) -> re.Match[str] | None:
    return ending.search(page.line, max(0, len(page.line) - _REACH_BACK))


def _between_spaces(seen: Sighting, page: Page) -> bool:
    return not page.line_is_blank and page.line.endswith(" ") and seen.next_character() == " "


def _in_quotation(page: Page) -> bool:
    line = page.line
    return bool(page.span or line.count('"') % 2) or line.rfind("“") > line.rfind("”")


def _in_sentence(seen: Sighting, page: Page, or_last: bool = False) -> bool:
    """Whether a marker stands where a word could: in the middle of a sentence or, if allowed, last on its line."""
    if page.line_is_blank or _after(page, wording.SENTENCE_END) or _after(page, wording.CLOSING_QUOTE):
        return False
    if _after(page, wording.COLON) and not _after(page, wording.LEAD_IN):
        return False
    if not (_after(page, wording.BEFORE_WORD) or _is_type_argument(seen, page)):
        return False
    following = seen.next_character()
    return bool(wording.AFTER_WORD.match(following)) or (or_last and following in _LINE_ENDS)


def _is_type_argument(seen: Sighting, page: Page) -> bool:
    """As in List<Thought>."""
    return bool(wording.TYPE_ARGUMENT.match(seen.spelling) and _after(page, wording.IDENTIFIER))


def _after_opening_backtick(page: Page) -> bool:
    """False in "`a`</think>`b`", where one span ends the reasoning and another begins the answer."""
    return page.line.endswith("`") and not page.on_fence_line and not wording.WHOLE_SPAN.search(page.line[-80:])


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


def _in_string(seen: Sighting, page: Page) -> Mention | None:
    quote = page.line.replace('\\"', "__").rfind('"')
    if quote < 0 or not wording.OPEN_STRING.search(page.line, max(0, quote - _REACH_BACK)):
        return None
    found = wording.STRING_END.match(seen.text, seen.end, seen.end + _QUOTE_REACH)
    if not found:
        seen.window(_QUOTE_REACH)
    return Mention(found.end(), found.end() + 1) if found else None


def _enclosed(seen: Sighting, page: Page) -> Mention | None:
    """Alone in quotes, brackets, emphasis or a table's cell."""
    opening = _after(page, wording.ENCLOSURE)
    if not opening or _after(page, wording.CLOSING_QUOTE):
        return None
    before = opening[0].rstrip()
    if before == "`" and not _after_opening_backtick(page):
        return None
    found = seen.followed_by(_quote_end(wording.QUOTES.get(before) or wording.BRACKETS[before]))
    return Mention(seen.end, found.end()) if found else None


@cache
def _quote_end(quote: str) -> re.Pattern[str]:
    """Escaped line breaks or a full stop may come before the quote mark: "</think>\\n\\n"."""
    padding = " *" if quote == "|" else r"(?:\\n){0,2}[\\.,]?"
    return re.compile(padding + re.escape(quote))


def _named(seen: Sighting, page: Page, due: bool) -> Mention | None:
    if seen.token.role is Role.CLOSER and _after(page, wording.LEAD_IN):
        return Mention(seen.end, seen.start)
    words = _words_of_a_mention(seen, page, due)
    found = seen.followed_by(words) if words else None
    return Mention(seen.end, found.end()) if found else None


def _words_of_a_mention(seen: Sighting, page: Page, due: bool) -> re.Pattern[str] | None:
    """The less a marker's place looks like the middle of a sentence, the more it takes to make it a mention."""
    before, closer = page.line[-1], seen.token.role is Role.CLOSER
    if _after(page, wording.SENTENCE_END):
        # Reasoning ends like this, and an answer may begin with any word.
        return None if closer and before != " " else wording.NAME
    if due and before != "，" and not _between_spaces(seen, page):
        return wording.NAME
    if _is_type_argument(seen, page):
        return wording.AFTER_TYPE
    if before in " ，" or (before.isalpha() and not before.isascii()):  # Chinese puts no spaces between words
        return wording.SENTENCE if closer else wording.PHRASE
    return wording.NAME if closer and before.isalnum() else wording.NAME_OR_LIST


def _shown_as_pair(seen: Sighting, page: Page, lexicon: Lexicon) -> Mention | None:
    """An opener with its closer: in quotes, with no words between them, or followed by a word such as "tags"."""
    if seen.token.role in (Role.CLOSER, Role.UNWRAP):
        return None
    quote = None if _after(page, wording.CLOSING_QUOTE) else wording.QUOTES.get(page.line[-1])
    closer = _own_closer(seen, lexicon, _QUOTE_REACH if quote else _PAIR_REACH)
    if not closer or "`" in (inside := seen.text[seen.end : closer.start]):
        return None
    if wording.FILLER.fullmatch(inside) if inside.strip() else _in_sentence(closer, page, or_last=True):
        return Mention(closer.end, closer.end)
    after = (closer.followed_by(_quote_end(quote)) if quote else None) or closer.followed_by(wording.AFTER_PAIR)
    return Mention(closer.end, after.end()) if after else None


def _own_closer(seen: Sighting, lexicon: Lexicon, reach: int) -> Sighting | None:
    """The next marker on the line, if it closes this one."""
    found = lexicon.search(seen.text, seen.end, seen.end + reach)
    token = lexicon.token(found) if found else None
    if not found or not token or "\n" in seen.text[seen.end : found.end()]:
        seen.window(reach)
        return None
    closes = token.marker is seen.token.marker and token.role in (Role.CLOSER, Role.UNWRAP)
    return Sighting(token, seen.text, *found.span()) if closes else None
