"""Erasure receipts. chat.deletion does the erasing."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from chat import compaction, deletion
from chat.reasoning_store import Receipt

from . import audit, keys
from .capture import redact_reason
from .models import Action, Erasure, Record, Role
from .roles import Actor


def erase(actor: Actor, user: User, reason: str) -> Erasure:
    actor.require(Role.CUSTODIAN, "erase")
    return Erasure.objects.get(pk=deletion.erase_user(user, by=actor.user, reason=reason).id)


def file_receipt(user: User, receipt: Receipt, by: User | None, reason: str) -> None:
    actor = audit.SHELL if by is None else audit.OWNER if by == user else by.get_username()
    reason = redact_reason(reason, [user])
    counts: dict[str, Any] = {"deleted": receipt.deleted, "deferred": receipt.deferred}
    last_key = None if receipt.deferred else keys.current_key()[0]
    with transaction.atomic():
        Erasure.objects.create(
            id=receipt.id, subject=user.pk, erased_by=actor, erased_at=receipt.erased_at, last_key=last_key, **counts
        )
        audit.append(Action.ERASE, actor, subject=user.pk, reason=reason, receipt=str(receipt.id), **counts)


def settle_receipts() -> None:
    """Held rows are rewrapped like any other, so a receipt's last key is known only once they are gone."""
    for erasure in Erasure.objects.filter(last_key=None):
        withdrawn = Record.objects.filter(user=erasure.subject, deleted=True)
        if not withdrawn.exists() and not deletion.count_deferred(erasure.subject):
            Erasure.objects.filter(pk=erasure.pk).update(last_key=keys.current_key()[0])
            transaction.on_commit(compaction.compact_soon, robust=True)
