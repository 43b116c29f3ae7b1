"""The state machine that sorts a reply's text into answer and reasoning.

It is in one of three states:

    lead    before the first word of the answer, where white space waits and every marker is real
    text    in the answer, where a marker may be code or a mention
    block   in reasoning, where only the block's own closer matters

Text that a later closer would turn into reasoning is put on hold: it is scanned as an answer would be, but on a page
of its own. If the closer comes, it was reasoning. If not, it is scanned again as the answer.

Invariants:

- The result does not depend on where chunks are cut. A state that cannot decide leaves the text in `_pending`, which
  never holds more than a marker and the bounded stretch that `mentions` looks at.
- Time is linear. Held text is scanned again at most once for each kind of marker, and `_RESCANS` times more.
- An unclosed block never becomes answer, and text that may become answer is never given out as reasoning.
- Every marker left in the answer is literal, by evidence that is in the answer too, so a second scan changes nothing.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from chat.reasoning import mentions
from chat.reasoning.answer import Answer
from chat.reasoning.characters import BOM
from chat.reasoning.families import Start
from chat.reasoning.grammar import END, Grammar, Lexicon, Role, Token
from chat.reasoning.hold import Hold
from chat.reasoning.markers import Marker
from chat.reasoning.mentions import Mention, Sighting, Undecided
from chat.reasoning.page import Page

_WORD = re.compile(rf"[^\s{BOM}]")
# Releasing a hold copies the rest of the chunk, so a huge chunk is taken in slices.
_SLICE = 1 << 15
# After this many holds have lasted to the end of the reply, the rest last only to the next opener.
_RESCANS = 4


class Lane(NamedTuple):
    """Where a chunk goes, for as long as chunks have nothing that `needs_scan` finds."""

    needs_scan: Callable[[str], object]
    parts: list[str]
    page: list[str]


class Scanner:
    def __init__(self, grammar: Grammar, start: Start) -> None:
        self.answer = Answer(grammar)
        self.reasoning: list[str] = []
        self.hold: Hold | None = None
        self.opened = False  # an opener or a wrapper was seen
        self.has_held = False
        self.lone_closer = False
        self.released_early = 0  # how many of the answer's parts came before the lone closer
        self.unclosed = False
        self._grammar = grammar
        self._state: Callable[[], None] = self._lead
        self._lexicon = self._answer_lexicon = grammar.answer
        self._text = self._pending = ""
        self._at = 0
        self._prefilled = start is Start.PREFILLED
        self._block_page = Page()
        self._block_is_blank = True
        self._nested: dict[int, int] = {}  # openers in reasoning or held text that await a closer, by marker
        self._rescans = 0
        self._never_closed: list[Marker] = []
        self._evidence_left = -1  # characters to go until the end of the last mention's evidence
        if start in (Start.UNKNOWN, Start.LIKELY_PREFILLED):
            self.hold = Hold(Page(), presumed_reasoning=start is Start.LIKELY_PREFILLED)

    def feed(self, text: str) -> None:
        for at in range(0, len(text), _SLICE):
            self._scan(self._pending + text[at : at + _SLICE])

    def lane(self) -> Lane | None:
        """A way round `feed`, good until the next call of any other method."""
        if self._pending or self._state == self._lead:
            return None
        if self._state == self._in_block:
            parts, page, ready = self.reasoning, self._block_page, not self._block_is_blank
        elif self.hold:
            parts, page, ready = self.hold.parts, self.hold.page, True
        else:
            parts, page, ready = self.answer.parts, self.answer.page, not self.answer.seam and self._evidence_left < 0
        return Lane(self._lexicon.needs_scan, parts, page.unread) if ready else None

    def expect_answer(self) -> None:
        """The server has separated the reasoning. Whatever the start, hold text only until `stop_holding`."""
        if self._state == self._lead and not (self.opened or self.lone_closer):
            self._prefilled, self.hold = False, Hold(Page())
        elif self.hold and not self.hold.marker:
            self.hold.presumed_reasoning = False

    def stop_holding(self) -> None:
        """Take the text that waits for a lone closer as the answer."""
        if self.hold and not self.hold.marker:
            self._scan(self._release(self.hold) + self._pending)

    def presume_reasoning(self) -> None:
        if self.hold:
            self.hold.presumed_reasoning = True

    def finish(self, complete: bool, *, trust_fences: bool = False) -> None:
        if not complete and self._state == self._lead and not self._pending[:1].isalpha():
            self._pending = ""  # the first half of an opener
        self._scan(self._pending + END)
        while hold := self.hold:
            if not trust_fences and (after := hold.cut_at_fenced_closer(complete)) is not None:
                self._take_as_reasoning(hold)
                self.lone_closer |= not self.opened
                self._scan(after + END)
            elif not complete and hold.is_reasoning_if_cut_off:
                self._take_as_reasoning(hold)
                self.unclosed = True
            else:
                self._rescans += 1
                self.feed(self._release(hold))
                self._scan(self._pending + END)
        self.unclosed |= self._state == self._in_block
        self.answer.finish()

    def _scan(self, text: str) -> None:
        """Each state takes text from `_at` on, or raises `Undecided` before it has changed anything."""
        self._text, self._at = text, 0
        with suppress(Undecided):
            while self._at < len(self._text) and self._text[self._at] != END:
                self._state()
        self._pending, self._text = self._text[self._at :].removesuffix(END), ""

    # The states

    def _lead(self) -> None:
        text = self._text
        if not _WORD.match(text, self._at):
            self._take_until(_WORD.search(text, self._at), self._write_blanks)
            return
        seen = self._marker_here(self._grammar.lead) or self._marker_here(self._lexicon)
        doubtful = seen is not None and seen.token.role is Role.WEAK_OPENER
        if seen and not (doubtful and self._is_word(seen.token)):
            self._prefilled, self.hold = False, None
            self._obey(seen, doubtful)
        elif self._prefilled:
            self._prefilled = False
            self._enter_block(self._grammar.prefilled)
        else:
            if not self.hold:
                self.answer.begin()
            self._state = self._in_text

    def _in_text(self) -> None:
        if not (seen := self._next_marker(self._write)):
            return
        if not self.hold:
            self.answer.mend(self._text[seen.start])
        page = self.hold.page if self.hold else self.answer.page
        page.read()
        due = self.hold is not None and self.hold.is_in_reasoning and self.hold.awaits(seen.token)
        if page.in_fence:
            if self.hold:
                self.hold.note_fenced(seen, self._lexicon)
            self._keep(seen.end)
        elif literal := mentions.mention(seen, page, self._grammar.answer, due):
            self._keep_mention(literal)
        elif self.hold:
            self._obey_on_hold(self.hold, seen)
        else:
            role = seen.token.role
            doubtful = role is Role.WEAK_OPENER or (role is not Role.CLOSER and mentions.opener_may_be_word(seen, page))
            if doubtful and self._is_word(seen.token):
                self._keep_mention(Mention(seen.end, seen.end))
            else:
                self._obey(seen, doubtful)

    def _in_block(self) -> None:
        if not (seen := self._next_marker(self._think)):
            return
        page = self._block_page
        page.read()
        role, marker = seen.token
        if role is Role.CLOSER and not mentions.between_backticks(seen, page):
            self._close(seen, mentions.closer_may_be_word(seen, page))
        elif not self._block_is_blank:  # where an opener is only a repeat
            if role is Role.OPENER and mentions.expects_closer(seen, page):
                self._nest(marker)
            self._think(seen.spelling)
        self._at = seen.end

    # Transitions

    def _obey(self, seen: Sighting, doubtful: bool) -> None:
        role, marker = seen.token
        self._at = seen.end
        if doubtful and role.opens_block:
            self.hold = Hold(self.answer.page.fork(), marker, seen.spelling)
            self.hold.page.unread.append(seen.spelling)
            self._state = self._in_text
            return
        self._cut()
        if role is Role.OPENER:
            self.opened = True
            self._enter_block(self._grammar.in_block(marker))
        elif role is Role.WRAP:
            self.opened = True
            self._enter_wrapper(marker)
        elif role is Role.CLOSER:
            self._nested.clear()
            self._close(seen, doubtful=False)

    def _obey_on_hold(self, hold: Hold, seen: Sighting) -> None:
        """A pair of markers may be a block in the answer or an example in reasoning, so only a lone closer tells."""
        role, marker = seen.token
        if role.opens_block and self._rescans > _RESCANS and not hold.opener:
            self._text, self._at = self._release(hold) + self._text[self._at :], 0
        elif role.opens_block:
            if mentions.expects_closer(seen, hold.page) or mentions.closed_in_passing(seen, self._lexicon):
                self._nest(marker)
            self._keep(seen.end)
        elif not hold.awaits(seen.token):
            self._keep(seen.end)
        else:
            doubtful = mentions.closer_may_be_word(seen, hold.page)
            if not hold.is_in_reasoning and self._unnest(marker):
                self._keep(seen.end)
            else:
                self._at = seen.end
                self._take_as_reasoning(hold)
                self._close(seen, doubtful)

    def _close(self, seen: Sighting, doubtful: bool) -> None:
        """Reasoning may go on after a closer that reads as a word, or that pairs with an opener inside it."""
        marker = seen.token.marker
        if not (self.opened or self.lone_closer):
            self.lone_closer, self.released_early = True, len(self.answer.parts)
        if marker.then:
            self._enter_wrapper(marker.then)
        self._resume()
        if self._unnest(marker) or doubtful:
            awaited = marker if self.opened else None
            self.hold = Hold(self.answer.page.fork(), awaited, closer=seen.spelling, presumed_reasoning=True)
            self._state = self._in_text
        self._nested.clear()

    def _nest(self, marker: Marker) -> None:
        self._nested[id(marker)] = self._nested.get(id(marker), 0) + 1

    def _unnest(self, marker: Marker) -> bool:
        """Pair a closer with a nested opener, if there is one."""
        if depth := self._nested.get(id(marker), 0):
            self._nested[id(marker)] = depth - 1
        return depth > 0

    def _take_as_reasoning(self, hold: Hold) -> None:
        self.hold = None
        self.opened |= bool(hold.opener)
        self._cut()
        self._block_is_blank = not (hold.closer and self.reasoning)
        self._think(hold.closer + "".join(hold.parts))
        self._resume()

    def _release(self, hold: Hold) -> str:
        """End a hold whose closer did not come, and return its text to be scanned again."""
        self.hold, self._nested = None, {}
        self.has_held |= bool(hold.parts)
        if hold.opener and hold.marker:
            self._never_closed.append(hold.marker)
        self._resume()
        return hold.opener + "".join(hold.parts)

    def _enter_block(self, lexicon: Lexicon) -> None:
        self._cut()
        self._state, self._lexicon = self._in_block, lexicon
        self._block_page, self._block_is_blank, self._nested = Page(), True, {}

    def _enter_wrapper(self, wrapper: Marker) -> None:
        self._lexicon = self._answer_lexicon = self._grammar.in_wrapper(wrapper)

    def _resume(self) -> None:
        self._state = self._in_text if self.answer.begun else self._lead
        self._lexicon = self._answer_lexicon

    # Moving text

    def _next_marker(self, write: Callable[[str], None]) -> Sighting | None:
        """Write the text up to the next marker, and return that."""
        found = self._lexicon.search(self._text, self._at)
        if found and found.start() == self._at:
            return self._sighting(found, self._lexicon)
        self._take_until(found, write)
        return None

    def _marker_here(self, lexicon: Lexicon) -> Sighting | None:
        found = lexicon.match(self._text, self._at)
        return self._sighting(found, lexicon) if found else None

    def _sighting(self, found: re.Match[str], lexicon: Lexicon) -> Sighting:
        if token := lexicon.token(found):
            return Sighting(token, self._text, *found.span())
        raise Undecided

    def _is_word(self, token: Token) -> bool:
        """Whether a doubtful marker is known by now to be a word in a sentence."""
        if token.role.opens_block:
            return token.marker in self._never_closed
        return self._answer_lexicon is self._grammar.answer

    def _take_until(self, found: re.Match[str] | None, write: Callable[[str], None]) -> None:
        end = found.start() if found else len(self._text) - self._text.endswith(END)
        write(self._text[self._at : end])
        self._at = end

    def _keep(self, end: int) -> None:
        self._write(self._text[self._at : end])
        self._at = end

    def _keep_mention(self, literal: Mention) -> None:
        self._keep(literal.end)
        if not self.hold:
            self._evidence_left = max(self._evidence_left, literal.evidence_end - literal.end)

    def _cut(self) -> None:
        self.answer.cut(after_evidence=self._evidence_left == 0)

    def _write(self, text: str) -> None:
        if self.hold:
            self.hold.write(text)
        else:
            self.answer.mend(text[0])
            self._evidence_left -= len(text)
            self.answer.write(text)

    def _write_blanks(self, text: str) -> None:
        self.answer.write_blanks(text)
        if self.hold:
            self.hold.page.unread.append(text.replace(BOM, ""))

    def _think(self, text: str) -> None:
        self._block_page.unread.append(text)
        if self._block_is_blank:
            if not (text := text.lstrip()):
                return
            self._block_is_blank = False
            if self.reasoning:
                text = "\n\n" + text
        self.reasoning.append(text)
