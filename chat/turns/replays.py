"""Idempotency: a request that is sent again with the same key gets the first one's result."""

from datetime import timedelta
from uuid import UUID

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from chat.deletion import delete_messages
from chat.errors import ChatError
from chat.models import Conversation, Replay

from .order import Idempotency, Result
from .running import LEASE

KEPT_FOR = timedelta(days=1)


def claim(user_id: int, idempotency: Idempotency, turn: UUID) -> Result | UUID | None:
    """The first request's result or, if it failed, the conversation in which to try again."""
    now = timezone.now()
    lease = {"turn": turn, "busy_until": now + LEASE, "expires_at": now + KEPT_FOR}
    Replay.objects.filter(user=user_id, key=idempotency.key, expires_at__lt=now).delete()
    first, is_new = Replay.objects.select_for_update().get_or_create(
        user_id=user_id, key=idempotency.key, defaults={"fingerprint": idempotency.fingerprint, **lease}
    )
    if is_new:
        return None
    if first.fingerprint != idempotency.fingerprint:
        raise ChatError(422, "idempotency_key_reused", "This Idempotency-Key was used with a different request.")
    if first.result:
        return msgspec.json.decode(first.result, type=Result)
    if first.busy_until and first.busy_until > now:
        raise ChatError(409, "request_in_progress", "The first request with this key is still running.", retry_after=1)
    Replay.objects.filter(pk=first.pk).update(**lease)
    if first.conversation:
        _drop_unfinished_answer(first.conversation, first.turn)
    return first.conversation_id


def _drop_unfinished_answer(conversation: Conversation, turn: UUID) -> None:
    last = conversation.messages.visible().order_by("pk").last()
    if last and last.turn == turn:
        delete_messages(conversation, conversation.messages.filter(pk=last.pk))


def begun(user_id: int, idempotency: Idempotency, turn: UUID, conversation: UUID) -> None:
    _claimed(user_id, idempotency, turn).update(conversation=conversation)


def complete(user_id: int, idempotency: Idempotency, result: Result) -> None:
    replies = [msgspec.structs.replace(reply, reasoning=None) for reply in result.replies]
    stored = msgspec.json.encode(msgspec.structs.replace(result, replies=replies)).decode()
    _claimed(user_id, idempotency, result.turn).update(result=stored, busy_until=None)


def give_up(user_id: int, idempotency: Idempotency, turn: UUID) -> None:
    """A failure is not replayed: the next request with this key runs."""
    _claimed(user_id, idempotency, turn).update(busy_until=None)


def _claimed(user_id: int, idempotency: Idempotency, turn: UUID) -> QuerySet[Replay]:
    return Replay.objects.filter(user=user_id, key=idempotency.key, turn=turn)
