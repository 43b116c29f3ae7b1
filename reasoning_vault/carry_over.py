"""A tool loop's provider state: sealed, bound to user, model and call ids, and gone within the hour."""

import hashlib
import json
import logging
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from . import keys
from .locks import Lock
from .models import CarryOver
from .sealing import BrokenSeal

logger = logging.getLogger(__name__)

LIFETIME = timedelta(hours=1)


def digest_of(step: list[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(step)).encode()).hexdigest()


@transaction.atomic(savepoint=False)
def carry(user_id: int, conversation_id: UUID | None, model: str, step: list[str], state: bytes) -> None:
    Lock.SEALING.share()
    row = CarryOver(user_id=user_id, conversation_id=conversation_id, model=model, step=digest_of(step))
    row.expires_at = row.created_at + LIFETIME
    row.seal(state, *keys.current_key())
    row.save(force_insert=True)


def recall(user_id: int, model: str, steps: list[list[str]]) -> list[bytes | None]:
    digests = [digest_of(step) for step in steps]
    rows = CarryOver.objects.filter(user=user_id, step__in=digests, model=model, expires_at__gt=timezone.now())
    newest = {row.step: row for row in rows.order_by("created_at")}
    return [_open(newest[digest]) if digest in newest else None for digest in digests]


def _open(row: CarryOver) -> bytes | None:
    try:
        return row.unseal()
    except BrokenSeal:
        logger.error("carry-over does not open", extra={"fields": {"id": row.id}})
        return None  # the turn goes on without it


def forget(user_id: int, steps: list[list[str]]) -> None:
    if steps:
        CarryOver.objects.filter(user=user_id, step__in=[digest_of(step) for step in steps]).delete()
