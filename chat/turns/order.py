"""What goes into a turn and what comes out. Each API translates to and from these."""

from uuid import UUID

import msgspec

from chat.callers import Caller
from chat.providers.events import Private, ToolCall
from chat.providers.prompt import Message, Prompt
from chat.usage.counting import Spent


class Addition(Private, kw_only=True):
    """What a request adds to a stored conversation: a question, tool results, or nothing in order to regenerate."""

    conversation: UUID | None  # None starts one
    messages: list[Message]
    system: str | None = None


class Idempotency(Private):
    key: str
    fingerprint: str


class Order(Private, kw_only=True):
    caller: Caller
    request_id: str
    prompt: Prompt  # with an addition, its messages come from the conversation
    model: str | None = None
    addition: Addition | None = None
    include_reasoning: bool = False
    retain_reasoning: bool | str | None = None
    idempotency: Idempotency | None = None


class Reply(Private):
    content: str
    tool_calls: list[ToolCall]
    finish_reason: str
    reasoning: str | None = None  # only when the order asked for it


class Result(Private, kw_only=True):
    """Stored as JSON for a day when the request had an Idempotency-Key."""

    turn: UUID
    conversation: UUID | None
    model: str
    replies: list[Reply] = []  # one for each choice
    usage: Spent = msgspec.field(default_factory=Spent)
    reasoning_retained: bool = False


class Listener:
    """Told of a turn's progress. This one, for whole replies, ignores it."""

    def begun(self, turn: UUID, conversation: UUID | None) -> None:
        """The question is stored and the model is about to be asked."""

    def accepted(self, model: str) -> None:
        """A provider took the request. It may be told again, if that attempt fails before anything is shown."""

    def thinking(self) -> None:
        pass

    def answer(self, choice: int, text: str) -> None:
        pass

    def reasoning(self, choice: int, text: str) -> None:
        pass
