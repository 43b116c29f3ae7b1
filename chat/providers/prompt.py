"""What we ask of a model, in terms that every protocol's adapter can translate."""

from typing import Any, Literal

from .events import Private, ToolCall

Role = Literal["system", "user", "assistant", "tool"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Image(Private):
    """An http(s) or data: URL. We never fetch it."""

    url: str
    detail: str | None = None


class Message(Private):
    role: Role
    content: str | list[str | Image] = ""  # only a user's message is ever a list
    tool_calls: list[ToolCall] = []
    tool_call_id: str = ""
    carried: Any = None  # the state of this step's Carry event, while its tool loop lasts


class Tool(Private):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class ForcedTool(Private):
    name: str


class JsonOutput(Private):
    """Any JSON object, or one that follows `schema`."""

    schema: dict[str, Any] | None = None
    name: str = "response"
    strict: bool | None = None


class Prompt(Private, kw_only=True):
    """Every tool call in `messages` has valid arguments and is followed by its result."""

    messages: list[Message] = []
    stream: bool = False
    readable_reasoning: bool = False  # it will be shown or kept, so ask for it
    tools: list[Tool] = []
    tool_choice: Literal["auto", "none", "required"] | ForcedTool | None = None
    parallel_tool_calls: bool | None = None
    json_output: JsonOutput | None = None
    reasoning_effort: Effort | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    stop: list[str] = []
    seed: int | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    n: int = 1
