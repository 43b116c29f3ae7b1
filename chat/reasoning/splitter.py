"""Separates one reply as it streams: chooses between the sources of reasoning, and learns how the model starts."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from typing import NamedTuple

from chat.reasoning.characters import Repairer
from chat.reasoning.families import Start, family_start
from chat.reasoning.grammar import grammar_for
from chat.reasoning.markers import Listed
from chat.reasoning.scanner import Scanner


class Split(NamedTuple):
    """Newly released text."""

    answer: str
    reasoning: str

    def __repr__(self) -> str:
        return f"<Split: {len(self.answer)} characters of answer, {len(self.reasoning)} of reasoning>"


NOTHING = Split("", "")


class Splitter:
    """One per choice per reply. Call `feed` and `feed_reasoning` as text arrives, then `finish`.

    `markers` and `wrappers` add to those that every model has: tag names, or [opener, closer] pairs. `model` is the
    provider's name for the model, which adds what is known of its family.
    """

    def __init__(
        self,
        start: Start = Start.UNKNOWN,
        markers: Iterable[Listed] = (),
        wrappers: Iterable[Listed] = (),
        model: str = "",
    ) -> None:
        self._start = (family_start(model) or Start.UNKNOWN) if start == Start.UNKNOWN else Start(start)
        self._scanner = Scanner(grammar_for(model, markers, wrappers), self._start)
        self._content_repairer, self._field_repairer = Repairer(), Repairer()
        self._field: list[str] = []
        self._has_field = False
        self._shown: list[str] | None = None  # the source of the reasoning released so far
        self._answer_released = self._reasoning_released = 0
        self._echo: Iterator[str] | None = None
        self._complete = False

    def feed(self, text: str) -> Split:
        """Take a chunk of the reply's content."""
        text = self._content_repairer.feed(text)
        if self._echo:
            text = self._skip_echo(self._echo, text)
        self._scanner.feed(text)
        return self._release()

    def feed_reasoning(self, text: str) -> Split:
        """Take a chunk of a reasoning field."""
        self._add_to_field(self._field_repairer.feed(text))
        return self._release()

    def finish(self, complete: bool) -> Split:
        """End the reply. It is complete if the model stopped by itself, and not if it was cut off."""
        self._complete = complete
        self._add_to_field(self._field_repairer.finish())
        self._scanner.feed(self._content_repairer.finish())
        self._scanner.finish(complete)
        return self._release()

    @property
    def answer(self) -> str:
        return "".join(self._scanner.answer.parts)

    @property
    def reasoning(self) -> str | None:
        """The reasoning field as it came or, failing that, the blocks with a blank line between them."""
        return "".join(self._field) if self._has_field else "".join(self._scanner.reasoning).rstrip() or None

    @property
    def thinking(self) -> bool:
        """Whether reasoning, or text that is held because it may be reasoning, has been seen."""
        scanner = self._scanner
        return self._has_field or bool(scanner.reasoning or (scanner.hold and scanner.hold.parts))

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
            if not char.isspace() and (expected := next(field, None)) != char:
                self._echo = None
                self._scanner.feed(text[:at])
                if expected is not None:
                    self._scanner.stop_holding()
                return text[at:]
        return text

    def _release(self) -> Split:
        parts = self._scanner.answer.parts
        answer = "".join(parts[self._answer_released :])
        self._answer_released = len(parts)
        # Whichever source speaks first is the only one released, so mirrored reasoning is not doubled.
        shown = self._shown = self._shown or (self._field if self._has_field else self._scanner.reasoning)
        reasoning = "".join(shown[self._reasoning_released :])
        self._reasoning_released = len(shown)
        return Split(answer, reasoning)
