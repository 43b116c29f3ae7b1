"""The last hop to the database: history, ledger and reasoning store, in one transaction."""

import asyncio
import logging
import time
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import IntegrityError, InterfaceError, OperationalError, transaction

from chat import database, metrics
from chat.deletion import delete_messages
from chat.errors import ChatError
from chat.models import Conversation, Turn
from chat.providers.events import Private
from chat.providers.prompt import Message
from chat.reasoning_store import get_store
from chat.sql import Statements
from chat.usage.ledger import Entry

from . import replays
from .begin import Plan
from .habits import Lesson
from .order import Order, Reply, Result

logger = logging.getLogger(__name__)

OUTAGE = (OperationalError, InterfaceError)
CLIENT_PATIENCE_SECONDS = 30
PATIENCE_SECONDS = 15 * 60
MOST_WAITING = 5000  # turns; stateless ones can keep coming while the disk is full
RETRY_SECONDS = 0.5


class Outcome(Private, kw_only=True):
    result: Result
    entries: list[Entry]  # one for each attempt that reached a provider
    succeeded: bool
    rejected: bool  # the request itself was at fault
    carried: list[Any] = []  # for each reply
    redacted: Any = None  # what the reasoning store is to keep
    lesson: Lesson | None = None


_waiting: set[asyncio.Task[None]] = set()


async def save(order: Order, plan: Plan, outcome: Outcome) -> None:
    """If the database is away, the client waits for a while, and the turn for much longer."""
    try:
        return await database.write(_finish, order, plan, outcome, retrying=False)
    except (*OUTAGE, IntegrityError):
        if len(_waiting) >= MOST_WAITING:
            raise
    saving = asyncio.create_task(_keep_trying(order, plan, outcome))
    _waiting.add(saving)
    saving.add_done_callback(_waiting.remove)
    await asyncio.wait([saving], timeout=CLIENT_PATIENCE_SECONDS)
    if not saving.done():
        message = "The database is unavailable or full. The turn will be saved if it is back soon."
        raise ChatError(503, "storage_unavailable", message, retry_after=5)
    return saving.result()


async def _keep_trying(order: Order, plan: Plan, outcome: Outcome) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await database.write(_finish, order, plan, outcome, retrying=True)
        except OUTAGE:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(RETRY_SECONDS)


def _finish(order: Order, plan: Plan, outcome: Outcome, retrying: bool) -> None:
    sql, caller, result = Statements(), order.caller, outcome.result
    if retrying:
        if Turn.objects.filter(pk=result.turn).exists():  # the commit went through, and only word of it was lost
            return
        if not User.objects.filter(pk=caller.user.pk).exists():  # deleted meanwhile: only the numbers stay
            for entry in outcome.entries:
                sql.record(entry, None, "", None)
            return

    wanted = plan.conversation is None or sql.release(plan.conversation, result.turn)  # not deleted meanwhile
    result.reasoning_retained = False
    if wanted:
        _write_history(sql, plan, outcome)
        _pass_on_state(caller.user.pk, plan, outcome)
        result.reasoning_retained = outcome.redacted is not None and _keep(outcome.redacted)
    if order.idempotency and wanted and outcome.succeeded:
        replays.complete(caller.user.pk, order.idempotency, result)
    elif order.idempotency:
        replays.give_up(caller.user.pk, order.idempotency, result.turn)
    if outcome.lesson:
        outcome.lesson.store()
    for entry in outcome.entries:
        for limit_id in caller.limit_ids:
            sql.spend(limit_id, entry)
        sql.record(
            entry, caller.user.pk, caller.key.prefix if caller.key else "", plan.conversation if wanted else None
        )


def _write_history(sql: Statements, plan: Plan, outcome: Outcome) -> None:
    if plan.conversation is None:
        return
    reply = next(iter(outcome.result.replies), Reply("", [], "error"))
    has_answer = bool(reply.content or reply.tool_calls)
    if plan.supersedes and not (has_answer and outcome.succeeded):  # an old answer gives way only to a finished one
        return
    if plan.supersedes or (outcome.rejected and not has_answer):
        conversation = Conversation.objects.get(pk=plan.conversation)
        messages = conversation.messages.visible()
        # A message that the provider refuses would otherwise fail every later turn too.
        refused = messages.order_by("-pk").values_list("pk", flat=True)[: plan.unanswered]
        delete_messages(conversation, messages.filter(pk__in=plan.supersedes or list(refused)))
    if has_answer or outcome.succeeded:
        sql.append(plan.conversation, Message("assistant", reply.content, reply.tool_calls), outcome.result.turn)


def _pass_on_state(user_id: int, plan: Plan, outcome: Outcome) -> None:
    store, result = get_store(), outcome.result
    for reply, state in zip(result.replies, outcome.carried, strict=True):
        if reply.tool_calls and state is not None:
            step = [call.id for call in reply.tool_calls]
            try:
                with transaction.atomic():
                    store.carry(user_id, plan.conversation, result.model, step, msgspec.json.encode(state))
            except Exception:  # the next step has the provider's escape
                logger.exception("could not hold carry-over")
    if plan.steps and outcome.succeeded and not any(reply.tool_calls for reply in result.replies):
        store.forget(user_id, list(plan.steps.values()))


def _keep(redacted: Any) -> bool:
    try:
        with transaction.atomic():
            return get_store().keep(redacted)
    except Exception:  # the answer is delivered all the same
        capture_failed()
        return False


def capture_failed() -> None:
    logger.exception("could not keep reasoning")
    metrics.capture_failures.inc()
