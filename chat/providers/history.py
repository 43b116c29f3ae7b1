"""Reshapes a history, which any provider or client may have written, into what one provider accepts."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from .events import Private, ToolCall
from .jsontext import UNREADABLE, loads
from .prompt import Image, Message

Json = dict[str, Any]

PORTABLE_ID = re.compile(r"[\w-]{1,40}", re.ASCII)
SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")
# Stands in where a provider demands a message or some text and the history has none.
BLANK = "(empty)"
# In carried blocks, marks the place of a tool call. Its value is the fields that go back along with the call.
CALL = "$call"


class Carried(Private):
    """The state of a Carry event."""

    protocol: str
    ids: dict[str, str]  # each call's id as clients know it, and as the provider gave it
    state: Any = None


class Step(Message):
    """A message as it goes to the provider. `carried` is the adapter's own state."""

    tool_name: str = ""  # of a tool's result
    own_id: bool = False  # its call ids are the ones that the provider gave


def prepare(messages: list[Message], protocol: str, id_pattern: re.Pattern[str] = PORTABLE_ID) -> list[Step]:
    """Give calls ids that the provider accepts, put each result behind its call and drop empty replies."""
    steps: list[Step] = []
    used: set[str] = set()
    for position, message in enumerate(messages):
        if message.tool_calls:
            steps += _call_steps(messages, position, protocol, id_pattern, used)
        elif message.role == "user" or (message.role != "tool" and text_of(message).strip()):
            steps.append(Step(message.role, message.content))
    return steps


def _call_steps(
    messages: list[Message], position: int, protocol: str, id_pattern: re.Pattern[str], used: set[str]
) -> list[Step]:
    message = messages[position]
    carried = _carried(message, protocol)
    results: dict[str, list[Message]] = {}
    for later in (messages[at] for at in range(position + 1, len(messages))):
        if later.role == "assistant":
            break
        if later.role == "tool":
            results.setdefault(later.tool_call_id, []).append(later)

    own_ids = carried is not None and all(carried.ids.values())
    step = Step("assistant", message.content, [], carried=carried and carried.state, own_id=own_ids)
    steps = [step]
    for call in message.tool_calls:
        call_id = (carried and carried.ids[call.id]) or _acceptable_id(call.id, id_pattern, used)
        used.add(call_id)
        step.tool_calls.append(replace(call, id=call_id))
        result = results[call.id].pop(0).content if results.get(call.id) else ""
        steps.append(Step("tool", result, tool_call_id=call_id, tool_name=call.name, own_id=own_ids))
    return steps


def _carried(message: Message, protocol: str) -> Carried | None:
    """State fits only the protocol that made it, and only while the step still has the calls that it had."""
    if message.carried is None:
        return None
    carried = msgspec.convert(message.carried, Carried)
    fits = carried.protocol == protocol and sorted(carried.ids) == sorted(call.id for call in message.tool_calls)
    return carried if fits else None


def _acceptable_id(call_id: str, pattern: re.Pattern[str], used: set[str]) -> str:
    # The same history always gets the same ids, which keeps the provider's prompt cache warm.
    while call_id in used or not pattern.fullmatch(call_id):
        call_id = hashlib.sha256(f"{len(used)}:{call_id!a}".encode()).hexdigest()[:9]
    return call_id


def turn_start(steps: list[Step]) -> int:
    """The position after the last user message, where the current tool loop begins."""
    return next((at for at in range(len(steps), 0, -1) if steps[at - 1].role == "user"), 0)


def parts_of(message: Message) -> list[str | Image]:
    """Its text and images, without the blank text that several providers refuse."""
    parts = [message.content] if isinstance(message.content, str) else message.content
    return [part for part in parts if isinstance(part, Image) or part.strip()]


def text_of(message: Message) -> str:
    if isinstance(message.content, str):
        return message.content
    return "\n\n".join(part for part in message.content if isinstance(part, str))


def split_system(steps: list[Step]) -> tuple[str, list[Step]]:
    """All system text, and the other messages, of which the first is the user's."""
    system = "\n\n".join(text_of(step) for step in steps if step.role == "system")
    others = [step for step in steps if step.role != "system"]
    return system, others if others and others[0].role == "user" else [Step("user", BLANK), *others]


def take_turns(turns: Iterable[tuple[str, list[Json]]], field: str) -> list[Json]:
    """Messages whose blocks are in `field`, with neighbours of one role joined."""
    messages: list[Json] = []
    for role, blocks in turns:
        if messages and messages[-1]["role"] == role:
            messages[-1][field] += blocks
        else:
            messages.append({"role": role, field: blocks})
    return messages


def arguments_of(call: ToolCall) -> Json:
    try:
        arguments = loads(call.arguments)
    except UNREADABLE:
        return {}
    return arguments if isinstance(arguments, dict) else {"value": arguments}


def replay(blocks: list[Json], calls: Iterable[Json]) -> list[Json]:
    """A step's carried blocks, with its calls back in their places."""
    remaining = iter(calls)
    return [next(remaining) | block[CALL] if CALL in block else block for block in blocks]
