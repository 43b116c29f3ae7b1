"""What a model is sent of a conversation."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from .providers.events import ToolCall
from .providers.prompt import Message


def window(newest_first: Iterable[tuple[int, Message]], size: int) -> list[tuple[int, Message]]:
    """The last `size` messages with their ids, widened to begin at a user's, so no call is parted from its result.

    Counting starts at the newest question. A tool loop therefore adds to the window and never moves it,
    which providers that sign their reasoning insist on.
    """
    taken = []
    counted = 0
    for message_id, message in newest_first:
        taken.append((message_id, message))
        counted += bool(counted) or message.role == "user"
        if counted >= size and message.role == "user":
            break
    return taken[::-1]


def sendable(messages: list[Message]) -> list[Message]:
    """Without what providers refuse: calls with no result, results with no call, and replies with nothing in them."""
    return list(_sendable(messages))


def _sendable(messages: list[Message]) -> Iterator[Message]:
    for position, message in enumerate(messages):
        if message.role == "assistant" and message.tool_calls:
            results = {result.tool_call_id: result for result in _results_after(messages, position)}
            calls = {call.id: _with_valid_arguments(call) for call in message.tool_calls if call.id in results}
            if calls or message.content:
                yield replace(message, tool_calls=list(calls.values()))
                yield from (results[call_id] for call_id in calls)
        elif message.role == "user" or (message.role != "tool" and message.content):
            yield message


def _results_after(messages: list[Message], position: int) -> Iterator[Message]:
    while (position := position + 1) < len(messages) and messages[position].role == "tool":
        yield messages[position]


def _with_valid_arguments(call: ToolCall) -> ToolCall:
    try:
        msgspec.json.decode(call.arguments, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):  # the reply was cut off inside them
        return replace(call, arguments="{}")
    return call


def current_loop(messages: list[Message]) -> dict[int, list[str]]:
    """The steps of the tool loop in progress: each one's place in `messages`, and its call ids."""
    steps = {}
    for position in reversed(range(len(messages))):
        if messages[position].role == "user":
            break
        if messages[position].tool_calls:
            steps[position] = [call.id for call in messages[position].tool_calls]
    return steps


def last_question(messages: list[Message]) -> str:
    content = next((message.content for message in reversed(messages) if message.role == "user"), "")
    return content if isinstance(content, str) else "\n".join(part for part in content if isinstance(part, str))


def stored_calls(calls: list[ToolCall]) -> list[dict[str, str]]:
    return [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in calls]


def title_for(question: str) -> str:
    words = " ".join(question[:1000].split())
    return words if len(words) <= 60 else f"{words[:59].rstrip()}…"
