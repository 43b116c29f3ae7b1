"""What every protocol's decoder shares: it takes bytes and leaves events, and does no I/O."""

import re
import secrets
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from chat.reasoning import repair

from . import errors
from .events import Carry, Event, Finish, FinishReason, Text, Thought, ToolCall, Usage
from .framing import MAX_EVENT_BYTES, ErrorEvent, EventTooLarge, Framing, Schema, ServerSentEvents
from .jsontext import UNREADABLE, dumps, loads
from .model import Model
from .prompt import Prompt

MAX_REPLY_BYTES = 128 * 2**20
MAX_TOOL_CALLS = 1000
MAX_TOKEN_COUNT = 2**31 - 1

# Text runs in lanes, three to a choice, so that one comparison tells whether a piece continues the last.
TEXT, THOUGHT, SUMMARY, LANES = range(4)

# An id that every provider accepts and that is no counter, such as call_0, which another conversation would repeat.
LASTING_ID = re.compile(r"[\w-]{9,40}(?<![_-]\d)(?<![_-]\d\d)", re.ASCII)

FAULTS = (ErrorEvent, EventTooLarge, *UNREADABLE)

T = TypeVar("T")


@dataclass(repr=False)
class Call:
    """A tool call as it arrives."""

    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)

    def add(self, arguments: object) -> None:
        if arguments:
            self.fragments.append(arguments if isinstance(arguments, str) else dumps(arguments).decode())

    def arguments(self) -> str:
        text = repair("".join(self.fragments))
        return "{}" if text.strip() in ("", "null") else text


class Decoder(ABC, Generic[T]):
    """Call `feed` for each read, `end` after the last, and `take` after either, even when it raised."""

    schema: Schema[T]
    # The provider's reasons to stop, in lower case. None is a failure, and any that is not listed is a normal end.
    finishes: Mapping[str, FinishReason | None]

    def __init__(self, model: Model, prompt: Prompt) -> None:
        self.model = model
        self.prompt = prompt
        self.done = False  # the provider said that nothing follows
        self._framing: Framing[T] | None = None
        self._received = 0
        self._events: list[Event] = []
        self._usage: Usage | None = None
        self._lane = -1
        self._run: list[str] = []
        self._spoken: set[int] = set()
        self._call_ids: set[str] = set()

    @abstractmethod
    def read(self, values: Iterable[T]) -> None:
        """Take in decoded values."""

    @abstractmethod
    def conclude(self) -> None:
        """Call `finish` for each choice, or raise if the reply is incomplete."""

    def streaming(self) -> Framing[T]:
        return ServerSentEvents(self.schema)

    def framing_for(self, start: bytes) -> Framing[T]:
        # Content types are often wrong or missing, and some servers ignore the stream flag.
        return Framing(self.schema) if start.startswith((b"{", b"[")) else self.streaming()

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_REPLY_BYTES:
            raise errors.unreadable(self.model, f"sent a reply of more than {MAX_REPLY_BYTES >> 20} MiB")
        if self._framing is None:
            data = data.lstrip(BOM_UTF8 + b" \t\r\n")  # DeepSeek sends blank lines while a request is queued
            if not data:
                return
            self._framing = self.framing_for(data)
        try:
            self.read(self._framing.feed(data))
        except FAULTS as fault:
            raise self._explain(fault) from None
        self.done = self.done or self._framing.done

    def end(self) -> None:
        try:
            if self._framing and not self.done:
                self.read(self._framing.close())
                self.done = self.done or self._framing.done
            self.conclude()
        except FAULTS as fault:
            raise self._explain(fault) from None

    def _explain(self, fault: Exception) -> errors.ProviderError:
        if isinstance(fault, ErrorEvent):
            return errors.from_event(self.model, self.prompt, fault.body, after_output=bool(self._spoken))
        if isinstance(fault, EventTooLarge):
            return errors.unreadable(self.model, f"sent more than {MAX_EVENT_BYTES >> 20} MiB in one piece")
        return errors.unreadable(self.model)

    def take(self) -> list[Event]:
        self._close_run()
        events, self._events = self._events, []
        if self._usage:
            events.insert(0, self._usage)
            self._usage = None
        return events

    def write(self, lane: int, text: str) -> None:
        if lane != self._lane:
            self._close_run()
            self._lane = lane
            self._spoken.add(lane)
        self._run.append(text)

    def has_written(self, lane: int) -> bool:
        return lane in self._spoken

    def new_paragraph(self, lane: int) -> None:
        if lane in self._spoken:
            self.write(lane, "\n\n")

    def _close_run(self) -> None:
        if self._run:
            choice, kind = divmod(self._lane, LANES)
            text, self._run = "".join(self._run), []
            self._events.append(Text(text, choice) if kind == TEXT else Thought(text, choice, kind == SUMMARY))

    def count(
        self,
        input_tokens: int | None,
        output_tokens: int | None,
        *,
        total: int | None = None,
        reasoning: int | None = None,
        cached: int | None = None,
        cache_write: int | None = None,
    ) -> None:
        if input_tokens is not None and total is not None and total > input_tokens + (output_tokens or 0):
            output_tokens = total - input_tokens  # xAI and Gemini count reasoning in the total only
        if input_tokens or output_tokens:
            counts = (input_tokens, output_tokens, reasoning, cached, cache_write, total)
            self._usage = Usage(*[n if n is not None and 0 <= n <= MAX_TOKEN_COUNT else None for n in counts])

    def choice_number(self, index: int | None) -> int:
        if not index or self.prompt.n == 1:
            return 0
        if not 0 < index < self.prompt.n:
            raise errors.unreadable(self.model, "sent a choice that was not asked for")
        return index

    def finish(self, said: str | None, calls: list[Call], state: Any = None, choice: int = 0) -> None:
        """End a choice. `said` is the provider's reason, and `state` what it wants back along with these calls."""
        if said is None:
            raise errors.cut_off(self.model)
        reason = self.finishes.get(said.lower(), "stop")
        if reason is None:
            raise errors.failure(self.model, f"gave up on the reply ({said.lower()})", retryable=True)
        if len(calls) > MAX_TOOL_CALLS:
            raise errors.unreadable(self.model, f"sent more than {MAX_TOOL_CALLS} tool calls")
        self._close_run()
        ids: dict[str, str] = {}
        for call in calls:
            own_id = self._own_id(call.id)
            ids[own_id] = "" if call.id in ids.values() else call.id
            self._events.append(ToolCall(own_id, repair(call.name), call.arguments(), choice))
        if ids and (state or any(theirs not in ("", ours) for ours, theirs in ids.items())):
            carried = {"protocol": self.model.protocol, "ids": ids, "state": state}
            self._events.append(Carry(loads(dumps(carried)), choice))
        self._events.append(Finish("tool_calls" if ids and reason == "stop" else reason, choice))

    def _own_id(self, theirs: str) -> str:
        if not self._call_ids:
            self._call_ids = {call.id for message in self.prompt.messages for call in message.tool_calls}
        keep = LASTING_ID.fullmatch(theirs) and theirs not in self._call_ids and "__thought__" not in theirs
        own = theirs if keep else f"call_{secrets.token_hex(12)}"
        self._call_ids.add(own)
        return own
