"""The first hop to the database: admit the request, claim the conversation, store the question, build the prompt."""

from typing import Any, NamedTuple
from uuid import UUID, uuid4

import msgspec
from django.conf import settings
from msgspec.structs import replace

from chat import history, limits
from chat.deletion import delete_messages
from chat.errors import busy, invalid, not_found
from chat.models import ApiKey, Conversation
from chat.providers.catalog import Model
from chat.providers.events import Private
from chat.providers.prompt import Message
from chat.reasoning_store import get_store
from chat.sql import Statements

from . import replays
from .order import Addition, Order, Result
from .running import LEASE


class Plan(Private, kw_only=True):
    route: list[Model]  # the model asked for, then its fallbacks
    messages: list[Message]
    policy: str = ""  # under which reasoning is kept; blank keeps none
    conversation: UUID | None = None
    unanswered: int = 0  # how many messages this request added to the conversation
    supersedes: list[int] = []  # the messages that a regenerated answer replaces
    steps: dict[int, list[str]] = {}  # of the tool loop in progress; see history.current_loop
    carried: dict[str, list[bytes | None]] = {}  # by model, for each step

    def messages_for(self, model: Model) -> list[Message]:
        """With this model's own carry-over, and never another's."""
        messages = list(self.messages)
        for position, state in zip(self.steps, self.carried.get(model.name, ()), strict=False):
            if state:
                messages[position] = replace(messages[position], carried=msgspec.json.decode(state))
        return messages


class Remembered(NamedTuple):
    """What a conversation keeps from one request to the next."""

    title: str = ""
    system: str = ""
    model: str = ""
    retain_reasoning: str = ""


def needs_database(order: Order) -> bool:
    in_tool_loop = history.current_loop(order.prompt.messages)
    return bool(order.addition or order.caller.limit_ids or order.retain_reasoning or order.idempotency or in_tool_loop)


def plan_stateless(order: Order) -> Plan:
    return Plan(
        route=_route(order, order.caller.default_model),
        messages=order.prompt.messages,
        policy=_policy(order, _key_policy(order)),
    )


def begin(order: Order, turn: UUID) -> Plan | Result:
    """A Result is that of an earlier request with the same Idempotency-Key."""
    user_id, addition = order.caller.user.pk, order.addition
    earlier = order.idempotency and replays.claim(user_id, order.idempotency, turn)
    if isinstance(earlier, Result):
        return earlier
    if addition and isinstance(earlier, UUID):
        addition = replace(addition, conversation=earlier)
    sql = Statements()
    plan = _plan_conversation(sql, order, addition, turn) if addition else plan_stateless(order)
    if order.idempotency and plan.conversation:
        replays.begun(user_id, order.idempotency, turn, plan.conversation)
    limits.admit(sql, order.caller)  # last, as in finish(), so that both take their locks in one order
    plan.steps = history.current_loop(plan.messages)
    if steps := list(plan.steps.values()):
        plan.carried = {model.name: get_store().recall(user_id, model.name, steps) for model in plan.route}
    return plan


def _route(order: Order, otherwise: str) -> list[Model]:
    return limits.chargeable(order.caller, order.caller.route(order.model or otherwise))


def _key_policy(order: Order) -> str:
    return order.caller.key.retain_reasoning if order.caller.key else ""


def _key_policy_now(order: Order) -> str:
    """Our copy of the key may predate a withdrawal, and a conversation would remember the opt-in for good."""
    assert order.caller.key
    return ApiKey.objects.filter(pk=order.caller.key.pk).values_list("retain_reasoning", flat=True).first() or ""


def _policy(order: Order, otherwise: str) -> str:
    if (choice := order.retain_reasoning) is None:
        return otherwise
    return get_store().resolve_policy(choice) if choice else ""


def _plan_conversation(sql: Statements, order: Order, addition: Addition, turn: UUID) -> Plan:
    user_id, conversation = order.caller.user.pk, addition.conversation or uuid4()
    before = _claim(sql, conversation, user_id, turn) if addition.conversation else None
    old = before or Remembered(retain_reasoning=_key_policy(order) and _key_policy_now(order))
    route = _route(order, old.model or order.caller.default_model)
    new = Remembered(
        title=old.title or history.title_for(history.last_question(addition.messages)),
        system=old.system if addition.system is None else addition.system,
        model=route[0].name,
        retain_reasoning=_policy(order, old.retain_reasoning),
    )
    plan = Plan(route=route, messages=[], policy=new.retain_reasoning, conversation=conversation)

    stored: list[tuple[int, Message]] = []
    if before is None:
        sql.start_conversation(conversation, user_id, new, turn, LEASE)
    else:
        if new != old:
            _remember(conversation, old, new, addition)
        stored = history.window(sql.newest_first(conversation, settings.CHAT_WINDOW + 6), settings.CHAT_WINDOW)

    if not addition.messages:
        plan.supersedes = _last_answer(stored)
        stored = stored[: len(stored) - len(plan.supersedes)]
    else:
        stored = stored[: len(stored) - _make_room(conversation, stored, addition.messages)]
        plan.unanswered = len(addition.messages)
        for message in addition.messages:
            sql.append(conversation, message)

    newest_first = reversed([*stored, *((0, message) for message in addition.messages)])
    recent = (message for _, message in history.window(newest_first, settings.CHAT_WINDOW))
    plan.messages = history.sendable([Message("system", new.system), *recent])
    return plan


def _claim(sql: Statements, conversation: UUID, user_id: int, turn: UUID) -> Remembered:
    claimed = sql.claim(conversation, user_id, turn, LEASE)
    if (row := sql.settings_of(conversation, user_id)) is None:
        raise not_found("conversation")
    if not claimed:
        raise busy()
    return Remembered(*row)


def _remember(conversation: UUID, old: Remembered, new: Remembered, addition: Addition) -> None:
    if new.system != old.system and addition.messages and addition.messages[0].role == "tool":
        raise invalid("`system` cannot change in the middle of a tool loop.", "system")
    changes: dict[str, Any] = new._asdict()
    Conversation.objects.filter(pk=conversation).update(**changes)
    if old.retain_reasoning and not new.retain_reasoning:
        get_store().withdraw(Conversation.objects.get(pk=conversation))


def _last_answer(stored: list[tuple[int, Message]]) -> list[int]:
    """The ids of everything after the last question."""
    roles = [message.role for _, message in stored]
    if "user" not in roles:
        raise invalid("This conversation has no question to answer again.", "regenerate")
    return [message_id for message_id, _ in stored[len(roles) - roles[::-1].index("user") :]]


def _make_room(conversation: UUID, stored: list[tuple[int, Message]], added: list[Message]) -> int:
    """Check that `added` may follow, and remove the unanswered copy that a failed try at it left. Says how many."""
    if added[0].role == "user":
        repeated = [message_id for message_id, message in stored[-1:] if message == added[0]]
    else:
        step = next((place for place in reversed(range(len(stored))) if stored[place][1].role != "tool"), None)
        _check_results(added, [] if step is None else [call.id for call in stored[step][1].tool_calls])
        repeated = [message_id for message_id, _ in stored[(step or 0) + 1 :]]
    if repeated:
        row = Conversation.objects.get(pk=conversation)
        delete_messages(row, row.messages.filter(pk__in=repeated))
    return len(repeated)


def _check_results(results: list[Message], awaited: list[str]) -> None:
    if not awaited:
        raise invalid("This conversation is not waiting for tool results.", "tool_results")
    if sorted(result.tool_call_id for result in results) != sorted(awaited):
        raise invalid(f"Send one result for each of these tool calls: {', '.join(awaited)}.", "tool_results")
