"""OpenAI's message list, as clients send it and as other tools export it."""

from typing import Any, Literal

from chat.errors import invalid
from chat.providers.events import Private, ToolCall
from chat.providers.prompt import Image, Message
from chat.reasoning import clean

# Parts in which other gateways hand reasoning to clients, who send it back.
REASONING_PARTS = {"thinking", "redacted_thinking", "reasoning"}


class ImageUrl(Private):
    url: str
    detail: str | None = None


class Part(Private):
    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: ImageUrl | str | None = None


class CalledFunction(Private):
    name: str
    arguments: str = "{}"


class OpenAIToolCall(Private):
    id: str
    function: CalledFunction


class OpenAIMessage(Private):
    """Any other field, such as `reasoning_content`, is dropped."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    refusal: str | None = None
    tool_calls: list[OpenAIToolCall] | None = None
    tool_call_id: str | None = None


def translate(message: OpenAIMessage, position: int) -> Message:
    content: Any = message.content or message.refusal or ""
    if isinstance(content, list):
        content = [_part(part, message.role, position) for part in content if part.type not in REASONING_PARTS]
        if not any(isinstance(part, Image) for part in content):
            # An assistant's parts are one text in pieces; other people's are separate texts.
            content = ("" if message.role == "assistant" else "\n").join(content)
    if message.role == "assistant":
        calls = [ToolCall(call.id, call.function.name, call.function.arguments) for call in message.tool_calls or ()]
        return Message("assistant", clean(content), calls)
    if message.role == "tool" and not message.tool_call_id:
        raise invalid(f"messages[{position}] is a tool result with no `tool_call_id`.", "messages")
    return Message("system" if message.role == "developer" else message.role, content, [], message.tool_call_id or "")


def _part(part: Part, role: str, position: int) -> str | Image:
    if (text := part.refusal if part.type == "refusal" else part.text) is not None:
        return text
    if part.image_url is None or role != "user":
        raise invalid(
            f"messages[{position}]: a {role} message cannot have a part of type {part.type[:40]!r}.", "messages"
        )
    image = ImageUrl(part.image_url) if isinstance(part.image_url, str) else part.image_url
    if not image.url.startswith(("https://", "http://", "data:")):
        raise invalid(f"messages[{position}]: an image needs an http(s) or data: URL.", "messages")
    return Image(image.url, image.detail)
