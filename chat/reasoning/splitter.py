"""Separates one reply as it streams: chooses between the sources of reasoning, and learns how the model starts."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from typing import NamedTuple

from chat.reasoning.answer import after_leading_block
from chat.reasoning.characters import Repairer
from chat.reasoning.families import Start
from chat.reasoning.grammar import grammar_for
from chat.reasoning.markers import Listed
from chat.reasoning.scanner import Lane, Scanner


class Split(NamedTuple):
    """Newly released text."""

    answer: str
    reasoning: str

    def __repr__(self) -> str:
        return f"<Split: {len(self.answer)} characters of answer, {len(self.reasoning)} of reasoning>"


NOTHING = Split("", "")
# Content that repeats this many characters of the reasoning field does not do so by chance.
_ECHO_LENGTH = 24
_CLOSER_STARTS = "<[◁"


class Splitter:
    """One per choice per reply. Call `feed` and `feed_reasoning` as text arrives, then `finish`.

    `markers` and `wrappers` add to those that every model has: tag names, or [opener, closer] pairs. `model` is the
    provider's name for the model, which adds its family's own markers and wrappers.
    """

    def __init__(
        self,
        start: Start = Start.UNKNOWN,
        markers: Iterable[Listed] = (),
        wrappers: Iterable[Listed] = (),
        model: str = "",
    ) -> None:
        self._start = Start(start)
        self._scanner = Scanner(grammar_for(model, markers, wrappers), self._start)
        self._answer = self._scanner.answer.parts
        self._content_repairer, self._field_repairer = Repairer(), Repairer()
        self._field: list[str] = []
        self._has_field = False
        self._shown: list[str] | None = None  # the source of the reasoning released so far
        self._answer_released = self._reasoning_released = 0
        self._echo: Iterator[str] | None = None
        self._echoed = 0
        self._lane: Lane | None = None
        self._complete = False

    def feed(self, text: str) -> Split:
        """Take a chunk of the reply's content."""
        lane = self._lane
        if lane and not lane.needs_scan(text):
            lane.parts.append(text)
            lane.page.append(text)
            if lane.parts is self._answer:
                self._answer_released += 1
                return Split(text, "")
            if lane.parts is self._shown:
                self._reasoning_released += 1
                return Split("", text)
            return NOTHING
        text = self._content_repairer.feed(text)
        if self._echo:
            text = self._skip_echo(self._echo, text)
        self._scanner.feed(text)
        return self._release()

    def feed_reasoning(self, text: str) -> Split:
        """Take a chunk of a reasoning field."""
        text = self._field_repairer.feed(text)
        if self._shown is self._field:
            self._field.append(text)
            self._reasoning_released += 1
            return Split("", text)
        self._add_to_field(text)
        return self._release()

    def finish(self, complete: bool) -> Split:
        """End the reply. It is complete if the model stopped by itself, and not if it was cut off."""
        self._complete = complete
        self._add_to_field(self._field_repairer.finish())
        self._scanner.feed(self._content_repairer.finish())
        if self._echoed >= _ECHO_LENGTH:
            self._scanner.presume_reasoning()
        self._scanner.finish(complete)
        return self._release()

    def take_back(self) -> bool:
        """After `finish`: move text that went out before a lone closer from `answer` to `reasoning`, if any did."""
        early = self._scanner.released_early
        if not (self.lone_closer and (text := "".join(self._answer[:early]).strip())):
            return False
        self._answer[:] = [after_leading_block("".join(self._answer[early:]))]
        self._scanner.reasoning.insert(0, text + "\n\n")
        self._scanner.released_early = 0
        return True

    @property
    def answer(self) -> str:
        return "".join(self._answer)

    @property
    def reasoning(self) -> str | None:
        """The reasoning field as it came or, failing that, the blocks with a blank line between them."""
        return "".join(self._field) if self._has_field else "".join(self._scanner.reasoning).rstrip() or None

    @property
    def thinking(self) -> bool:
        """Whether reasoning, or text that is held because it may be reasoning, has been seen."""
        scanner = self._scanner
        return self._has_field or bool(scanner.reasoning or scanner.has_held or (scanner.hold and scanner.hold.parts))

    @property
    def lone_closer(self) -> bool:
        """Whether a closer came with no opener or reasoning field before it."""
        return self._scanner.lone_closer and not self._has_field

    @property
    def unclosed(self) -> bool:
        """Whether the reply ended inside reasoning."""
        return self._scanner.unclosed

    @property
    def learned(self) -> Start | None:
        """How the next reply of this model should start, if this one showed it."""
        if self.lone_closer and (self._complete or self._start is Start.DIRECT):
            return Start.LIKELY_PREFILLED
        if not self._complete:
            return None
        if self._has_field:
            return Start.DIRECT
        # A model that can send a lone closer may also skip its reasoning or repeat the opener, which proves nothing.
        if self._start in (Start.PREFILLED, Start.LIKELY_PREFILLED):
            return None
        return Start.DIRECT if self._scanner.opened or self.answer.strip() else None

    def _add_to_field(self, text: str) -> None:
        self._field.append(text)
        if self._has_field or not text.strip():
            return
        self._has_field = True
        scanner = self._scanner
        scanner.expect_answer()
        if scanner.hold and not scanner.hold.parts:
            self._echo = filterfalse(str.isspace, chain.from_iterable(self._field))
        else:
            scanner.stop_holding()

    def _skip_echo(self, field: Iterator[str], text: str) -> str:
        """Some servers leave the reasoning in the content too, so the hold lasts while that repeats the field."""
        for at, char in enumerate(text):
            if char.isspace():
                continue
            if (expected := next(field, None)) != char:
                self._echo = None
                self._scanner.feed(text[:at])
                # After a copy of the whole field a closer is due, unless the field is so short that it may be chance.
                if expected is not None or (self._echoed < _ECHO_LENGTH and char not in _CLOSER_STARTS):
                    self._echoed = 0
                    self._scanner.stop_holding()
                return text[at:]
            self._echoed += 1
        return text

    def _release(self) -> Split:
        self._lane = None if self._echo or self._content_repairer.half else self._scanner.lane()
        answer = "".join(self._answer[self._answer_released :])
        self._answer_released = len(self._answer)
        # Whichever source speaks first is the only one released, so mirrored reasoning is not doubled.
        shown = self._shown = self._shown or (self._field if self._has_field else self._scanner.reasoning)
        reasoning = "".join(shown[self._reasoning_released :])
        self._reasoning_released = len(shown)
        return Split(answer, reasoning)
