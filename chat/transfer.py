"""A conversation as a file: our versioned export, and the message lists that other tools write."""

import re
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from . import history
from .deletion import SQLITE_REST, delete_conversation
from .errors import invalid
from .models import Conversation, Message
from .openai_messages import OpenAIMessage, translate
from .providers.events import ToolCall
from .reasoning import repair

FORMAT, VERSION = "thinkvault-conversation", 1
MAX_MESSAGES = 200_000
BATCH_SIZE = 2000
LONGEST_IMPORT = timedelta(seconds=30)  # no turn begins in the conversation meanwhile
ROLE_ALIASES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}
# Open WebUI saves reasoning into the answer, as a folded section.
FOLDED_REASONING = re.compile(r"""^<details\s+type=["']reasoning["'].*?(?:</details>\s*|\Z)""", re.S | re.I | re.M)
YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
LATEST_EPOCH_SECONDS = 10**11  # anything larger is in milliseconds


def export_conversation(conversation: Conversation) -> dict[str, Any]:
    rows = conversation.messages.visible().order_by("pk")
    fields = ("role", "content", "tool_calls", "tool_call_id", "created_at")
    return {
        "format": FORMAT,
        "version": VERSION,
        "title": conversation.title,
        "system": conversation.system,
        "messages": [row | {"created_at": row["created_at"].isoformat()} for row in rows.values(*fields).iterator()],
    }


def import_conversation(user: User, document: Any) -> Conversation:
    """All of it or, with an error that names the message at fault, none."""
    file = _tidy(document) if isinstance(document, dict) else {"messages": document}
    if file.get("format") == FORMAT and file.get("version") not in (VERSION, str(VERSION)):
        raise invalid(
            f"This release reads version {VERSION} of the export format, and the file has another.", "version"
        )
    if not isinstance(items := file.get("messages"), list):
        raise invalid("Send an exported conversation, a list of messages, or an object with `messages`.", "messages")
    if len(items) > MAX_MESSAGES:
        raise invalid(f"A file may have up to {MAX_MESSAGES:,} messages.", "messages")
    title, system = (_text(file, name) for name in ("title", "system"))
    rows = [_read_message(item, position, foreign=file.get("format") != FORMAT) for position, item in enumerate(items)]
    opening = next((position for position, row in enumerate(rows) if row.role != "system"), len(rows))
    first_question = next((row.content for row in rows if row.role == "user"), "")
    conversation = Conversation(
        user=user,
        busy_until=timezone.now() + LONGEST_IMPORT,
        title=title.strip()[:200] or history.title_for(first_question),
        system="\n\n".join(filter(None, [system, *(row.content for row in rows[:opening])])),
    )
    for row in rows:
        row.conversation = conversation
    conversation.save(force_insert=True)
    try:
        _insert(rows[opening:])
    except Exception:
        delete_conversation(conversation)
        raise
    Conversation.objects.filter(pk=conversation.pk).update(busy_until=None)
    return conversation


def _insert(rows: list[Message]) -> None:
    """In short transactions with rests between, because other people's turns wait for SQLite's one write lock."""
    for start in range(0, len(rows), BATCH_SIZE):
        time.sleep(SQLITE_REST if start else 0)
        Message.objects.bulk_create(rows[start : start + BATCH_SIZE])


def _tidy(fields: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in fields.items()}


def _text(file: dict[str, Any], name: str) -> str:
    if not isinstance(value := file.get(name) or "", str):
        raise invalid(f"`{name}` must be text.", name)
    return repair(value)


def _read_message(item: Any, position: int, *, foreign: bool) -> Message:
    where = f"messages[{position}]"
    if not isinstance(item, dict) or not (fields := _tidy(item)).keys() & {"content", "tool_calls"}:
        raise invalid(f"{where} must be an object with `role` and `content`.", "messages")
    role = str(fields.get("role")).strip().lower()
    fields["role"] = ROLE_ALIASES.get(role, role)
    if fields["role"] not in Message.Role:
        raise invalid(f"{where}: `role` must be one of {', '.join(Message.Role)}, not {role!r:.40}.", "messages")
    if foreign and fields["role"] == "assistant" and isinstance(fields.get("content"), str):
        fields["content"] = FOLDED_REASONING.sub("", fields["content"])
    if isinstance(fields.get("tool_calls"), list):
        fields["tool_calls"] = [_as_openai_call(call) for call in fields["tool_calls"]]
    try:
        message = translate(msgspec.convert(fields, OpenAIMessage), position)
    except msgspec.ValidationError as error:
        raise invalid(f"{where}: {error!s:.200}", "messages") from None
    if not isinstance(message.content, str):
        raise invalid(f"{where} has an image, and a conversation stores only text.", "messages")
    calls = [ToolCall(repair(call.id), repair(call.name), repair(call.arguments)) for call in message.tool_calls]
    return Message(
        role=message.role,
        content=repair(message.content),
        tool_calls=history.stored_calls(calls),
        tool_call_id=repair(message.tool_call_id),
        created_at=_read_time(fields.get("created_at"), where),
    )


def _as_openai_call(call: Any) -> Any:
    """Ours are flat, and some tools write the arguments as an object."""
    if not isinstance(call, dict) or not isinstance(function := _tidy(call).get("function", call), dict):
        return call
    function = _tidy(function)
    if not isinstance(arguments := function.get("arguments", function.get("args")) or "{}", str):
        arguments = msgspec.json.encode(arguments).decode()
    return {"id": _tidy(call).get("id"), "function": {"name": function.get("name"), "arguments": arguments}}


def _read_time(value: Any, where: str) -> datetime:
    if value is None or value == "":
        return timezone.now()
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000 if value > LATEST_EPOCH_SECONDS else value, UTC)
        text = YEAR_FIRST.sub(lambda day: "{}-{:0>2}-{:0>2}".format(*day.groups()), str(value).strip().upper())
        if moment := parse_datetime(text):
            return (moment if timezone.is_aware(moment) else timezone.make_aware(moment)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise invalid(f"{where}: write `created_at` year first, as 2027-01-31T09:00:00Z, not {value!r:.40}.", "messages")
