"""Idempotency: a request that is sent again with the same key gets the first one's result."""

from datetime import timedelta
from uuid import UUID

import msgspec
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from chat.errors import ChatError
from chat.models import Replay

from .order import Idempotency, Result
from .running import LEASE

KEPT_FOR = timedelta(days=1)


def claim(user_id: int, idempotency: Idempotency, turn: UUID) -> Result | None:
    """The first request's result, or None if this is the first."""
    now = timezone.now()
    same_key = Replay.objects.filter(user=user_id, key=idempotency.key)
    same_key.filter(expires_at__lt=now).delete()
    try:
        with transaction.atomic():
            Replay.objects.create(
                user_id=user_id,
                key=idempotency.key,
                fingerprint=idempotency.fingerprint,
                turn=turn,
                expires_at=now + LEASE,
            )
    except IntegrityError:
        first = same_key.first()
    else:
        return None
    if first and first.fingerprint != idempotency.fingerprint:
        raise ChatError(422, "idempotency_key_reused", "This Idempotency-Key was used with a different request.")
    if not first or not first.result:
        raise ChatError(409, "request_in_progress", "The first request with this key is still running.", retry_after=1)
    return msgspec.json.decode(first.result, type=Result)


def complete(user_id: int, idempotency: Idempotency, result: Result) -> None:
    replies = [msgspec.structs.replace(reply, reasoning=None) for reply in result.replies]
    stored = msgspec.json.encode(msgspec.structs.replace(result, replies=replies)).decode()
    _claimed(user_id, idempotency, result.turn).update(
        result=stored, conversation=result.conversation, expires_at=timezone.now() + KEPT_FOR
    )


def give_up(user_id: int, idempotency: Idempotency, turn: UUID) -> None:
    """A failure is not replayed: the next request with this key runs."""
    _claimed(user_id, idempotency, turn).delete()


def _claimed(user_id: int, idempotency: Idempotency, turn: UUID) -> QuerySet[Replay]:
    return Replay.objects.filter(user=user_id, key=idempotency.key, turn=turn)
