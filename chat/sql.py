"""The statements that every turn runs, in SQL that SQLite and PostgreSQL both take.

The ORM spends several times longer building each of them than the database spends running it.
"""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import count
from typing import Any
from uuid import UUID

import msgspec
from django.db import connections
from django.utils import timezone

from .history import stored_calls
from .models.conversations import guarded
from .providers.events import ToolCall
from .providers.prompt import Message
from .usage.ledger import Entry

SPENDING = 'user_id, "key", model, input_tokens, output_tokens, reasoning_tokens, cached_tokens, cost'
TOTALS = (
    *("input_tokens", "output_tokens", "reasoning_tokens", "cached_tokens"),
    *("turns", "cut_off", "failed", "estimated", "unpriced"),
)


def _insert(table: str, columns: str) -> str:
    return f"INSERT INTO {table} ({columns}) VALUES ({', '.join('%s' for _ in columns.split(','))})"


INSERT_TURN = _insert(
    "chat_turn",
    f"{SPENDING}, id, request_id, conversation, finish_reason, estimated, first_token_ms, duration_ms, created_at",
)
ADD_TO_DAY = f"""
    {_insert("chat_dailyusage", f"{SPENDING}, day, turns, cut_off, failed, estimated, unpriced")}
    ON CONFLICT (user_id, day, "key", model) DO UPDATE SET
    {", ".join(f"{total} = chat_dailyusage.{total} + excluded.{total}" for total in TOTALS)},
    cost = COALESCE(chat_dailyusage.cost + excluded.cost, chat_dailyusage.cost, excluded.cost)
"""
COUNT_REQUEST = """
    UPDATE chat_limit SET
        requests = CASE WHEN minute_ends > %(now)s THEN requests + 1 ELSE 1 END,
        minute_ends = CASE WHEN minute_ends > %(now)s THEN minute_ends ELSE %(now)s + 60 END
    WHERE id = %(id)s AND month = %(month)s
        AND (requests_per_minute IS NULL
            OR requests_per_minute > CASE WHEN minute_ends > %(now)s THEN requests ELSE 0 END)
        AND (monthly_tokens IS NULL OR spent_tokens < monthly_tokens)
        AND (monthly_cost IS NULL OR spent_cost < monthly_cost)
"""
SPEND = "UPDATE chat_limit SET spent_tokens = spent_tokens + %s, spent_cost = spent_cost + %s WHERE id = %s"

INSERT_CONVERSATION = _insert(
    "chat_conversation",
    'id, user_id, title, "system", model, retain_reasoning, busy_turn, busy_until, created_at, updated_at, deleted',
)
CLAIM = """
    UPDATE chat_conversation SET busy_turn = %s, busy_until = %s, updated_at = %s
    WHERE id = %s AND user_id = %s AND NOT deleted AND (busy_until IS NULL OR busy_until < %s)
"""
SELECT_CONVERSATION = """
    SELECT title, "system", model, retain_reasoning FROM chat_conversation
    WHERE id = %s AND user_id = %s AND NOT deleted
"""
RELEASE = """
    UPDATE chat_conversation SET updated_at = %(now)s,
        busy_until = CASE WHEN busy_turn = %(turn)s THEN NULL ELSE busy_until END,
        busy_turn = CASE WHEN busy_turn = %(turn)s THEN NULL ELSE busy_turn END
    WHERE id = %(id)s AND NOT deleted
"""
INSERT_MESSAGE = _insert(
    "chat_message", "conversation_id, role, content, tool_calls, tool_call_id, turn, created_at, deleted"
)
SELECT_MESSAGES = """
    SELECT id, role, content, CAST(tool_calls AS text), tool_call_id FROM chat_message
    WHERE conversation_id = %s AND id < %s AND NOT deleted ORDER BY id DESC LIMIT %s
"""

_decode_calls = msgspec.json.Decoder(list[ToolCall]).decode


class Statements:
    """For one hop to the database, inside its transaction."""

    def __init__(self) -> None:
        connection = connections["default"]
        self._cursor = connection.cursor()
        self._adapt = connection.ops.adapt_datetimefield_value
        self.now: datetime = timezone.now()
        self.today: date = self.now.astimezone(timezone.get_default_timezone()).date()
        self._now = self._adapt(self.now)

    def _changes(self, statement: str, parameters: Any) -> bool:
        self._cursor.execute(statement, parameters)
        return bool(self._cursor.rowcount)

    def record(self, entry: Entry, user_id: int | None, key: str, conversation: UUID | None) -> None:
        spent, ending = entry.spent, entry.finish_reason
        tokens = (spent.input_tokens, spent.output_tokens, spent.reasoning_tokens, spent.cached_tokens)
        spending = (user_id, key, entry.model, *tokens, spent.cost)
        turn = (entry.turn.hex, entry.request_id, conversation and conversation.hex, ending, spent.estimated)
        self._cursor.execute(INSERT_TURN, (*spending, *turn, entry.first_token_ms, entry.duration_ms, self._now))
        flags = (ending == "length", ending == "error", spent.estimated, spent.cost is None)
        self._cursor.execute(ADD_TO_DAY, (*spending, self.today.isoformat(), 1, *map(int, flags)))

    def count_request(self, limit_id: int) -> bool:
        """False if the limit is reached, or has not yet been moved on to this month."""
        month = self.today.replace(day=1).isoformat()
        return self._changes(COUNT_REQUEST, {"id": limit_id, "now": self.now.timestamp(), "month": month})

    def spend(self, limit_id: int, entry: Entry) -> None:
        spent = entry.spent
        self._cursor.execute(SPEND, (spent.input_tokens + spent.output_tokens, spent.cost or 0, limit_id))

    def start_conversation(
        self, conversation: UUID, user_id: int, settings: tuple[str, ...], turn: UUID, lease: timedelta
    ) -> None:
        busy = (turn.hex, self._adapt(self.now + lease))
        self._cursor.execute(
            INSERT_CONVERSATION, (conversation.hex, user_id, *settings, *busy, self._now, self._now, False)
        )

    def claim(self, conversation: UUID, user_id: int, turn: UUID, lease: timedelta) -> bool:
        until = self._adapt(self.now + lease)
        return self._changes(CLAIM, (turn.hex, until, self._now, conversation.hex, user_id, self._now))

    def settings_of(self, conversation: UUID, user_id: int) -> tuple[str, ...] | None:
        """Its title, system prompt, model and policy."""
        self._cursor.execute(SELECT_CONVERSATION, (conversation.hex, user_id))
        return self._cursor.fetchone()  # type: ignore[no-any-return]

    def release(self, conversation: UUID, turn: UUID) -> bool:
        """False if the conversation was deleted meanwhile."""
        return self._changes(RELEASE, {"id": conversation.hex, "turn": turn.hex, "now": self._now})

    def append(self, conversation: UUID, message: Message, turn: UUID | None = None) -> None:
        assert isinstance(message.content, str)
        content = guarded(message.role, message.content)
        calls = msgspec.json.encode(stored_calls(message.tool_calls)).decode()
        row = (
            conversation.hex,
            message.role,
            content,
            calls,
            message.tool_call_id,
            turn and turn.hex,
            self._now,
            False,
        )
        self._cursor.execute(INSERT_MESSAGE, row)

    def newest_first(
        self, conversation: UUID, page_size: int, before: int = 2**63 - 1
    ) -> Iterator[tuple[int, Message]]:
        """Each message with its id, read a page at a time for as long as they are wanted."""
        for page in count(1):
            self._cursor.execute(SELECT_MESSAGES, (conversation.hex, before, page_size * page))
            rows = self._cursor.fetchall()
            for message_id, role, content, calls, call_id in rows:
                yield message_id, Message(role, content, _decode_calls(calls), call_id)
            if len(rows) < page_size * page:
                return
            before = rows[-1][0]
