"""What a provider's reply decodes to, whole or streamed. Everything after the adapter sees only these."""

from typing import Any, Literal

import msgspec

FinishReason = Literal["stop", "length", "tool_calls", "content_filter"]


class Private(msgspec.Struct):
    """A value whose repr has no text, so that it is harmless in a traceback or a log line."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class Text(Private):
    """Content as the provider sent it. It may still hold reasoning between markers."""

    text: str
    choice: int = 0


class Thought(Private):
    """Reasoning that the provider set apart: the model's own words, or a summary of them."""

    text: str
    choice: int = 0
    summary: bool = False


class ToolCall(Private):
    """A whole call. `arguments` is JSON text, which is invalid if the reply was cut off."""

    id: str
    name: str
    arguments: str
    choice: int = 0


class Carry(Private):
    """What the provider wants back in the next step of a tool loop. Only the adapter that made it reads it."""

    state: Any
    choice: int = 0


class Usage(msgspec.Struct):
    """Input includes cached tokens and output includes reasoning. None means that the provider did not say."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    total_tokens: int | None = None


class Finish(msgspec.Struct):
    reason: FinishReason
    choice: int = 0


Event = Text | Thought | ToolCall | Carry | Usage | Finish
