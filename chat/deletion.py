"""Every way in which a history is deleted.

A fault here either destroys evidence under a legal hold or keeps what a person asked us to remove. So rows are
hidden from their owner first and then deleted in batches. Each batch is a transaction that looks at the holds anew.
What a hold or a crash leaves behind stays marked `deleted`, and tidy() removes it when it can.
"""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Q, QuerySet

from .compaction import catch_up, compact_soon, empty_write_ahead_log
from .models import ApiKey, Conversation, DailyUsage, Explanation, Message, Replay, Turn
from .models.conversations import HoldableQuerySet
from .reasoning_store import Receipt, get_store

BATCH_SIZE = 100
SQLITE_REST = 0.02  # seconds; a writer that waits for SQLite's lock looks again about this often

# Batches


def batches(rows: QuerySet[Any], by: str | None = None) -> Iterator[list[Any]]:
    """Primary keys, a batch at a time.

    The caller must take each batch out of `rows`, or name an indexed column to walk `by`.
    """
    remaining = rows = rows.order_by(by, "pk") if by else rows.order_by()
    while page := list(remaining.values_list("pk", by or "pk")[:BATCH_SIZE]):
        started = time.monotonic()
        yield [pk for pk, _ in page]
        if len(page) < BATCH_SIZE:
            return
        if by:
            pk, position = page[-1]
            remaining = rows.filter((f"{by}__gte", position)).exclude((by, position), pk__lte=pk)
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(max(SQLITE_REST, time.monotonic() - started))  # its one writer's lock has no queue


def delete_counting(rows: QuerySet[Any]) -> Counter[str]:
    """Delete, and count by kind: messages, explanations and so on."""
    _, by_label = rows.only("pk").delete()
    return Counter({f"{label.partition('.')[2].lower()}s": count for label, count in by_label.items()})


def delete_all(rows: QuerySet[Any]) -> Counter[str]:
    """For rows that no hold covers."""
    return sum((delete_counting(rows.filter(pk__in=ids)) for ids in batches(rows)), Counter())


def update_all(rows: QuerySet[Any], **changes: Any) -> int:
    """For changes that take a row out of `rows`."""
    return sum(rows.filter(pk__in=ids).update(**changes) for ids in batches(rows))


def discard(rows: HoldableQuerySet[Any]) -> Counter[str]:
    """Delete rows, and hide those that are held."""
    counts: Counter[str] = Counter()
    for ids in batches(rows.visible()):
        with transaction.atomic():
            held, batch = get_store().held(), rows.model.objects.filter(pk__in=ids)
            batch.held(held).update(deleted=True)
            counts += delete_counting(batch.unheld(held))
    return counts


def sweep(rows: HoldableQuerySet[Any], by: str = "pk") -> Iterator[Counter[str]]:
    """Delete the rows that are not held, and leave the others as they are. Yields each batch's counts."""
    for ids in batches(rows.unheld(get_store().held()), by):
        with transaction.atomic():
            counts = delete_counting(rows.model.objects.filter(pk__in=ids).unheld(get_store().held()))
        yield counts


# Conversations and messages


def delete_conversation(conversation: Conversation) -> None:
    _delete_conversations(Conversation.objects.filter(pk=conversation.pk))


def clear_conversation(conversation: Conversation) -> None:
    get_store().withdraw_conversations([conversation.pk])
    delete_messages(conversation, conversation.messages.all())


def delete_messages(conversation: Conversation, messages: QuerySet[Message]) -> None:
    delete_all(conversation.replays.exclude(result=""))
    discard(Message.objects.filter(conversation=conversation, pk__in=messages.values("pk")))


def _delete_conversations(conversations: HoldableQuerySet[Conversation]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for ids in batches(conversations.visible()):
        conversations.filter(pk__in=ids).update(deleted=True, retain_reasoning="")
        counts += _remove_hidden(ids)
    return counts


def _remove_hidden(ids: list[UUID]) -> Counter[str]:
    # Only those that did get hidden: a turn may have revived an idle conversation meanwhile.
    hidden = Conversation.objects.filter(pk__in=ids, deleted=True)
    ids = list(hidden.values_list("pk", flat=True))
    counts = get_store().withdraw_conversations(ids)
    counts += delete_all(Replay.objects.filter(conversation__in=ids))
    counts = sum(sweep(Message.objects.filter(conversation__in=ids)), counts)
    return sum(sweep(hidden), counts)


def idle_conversations(now: datetime) -> HoldableQuerySet[Conversation]:
    """Those past CHAT_RETENTION_DAYS."""
    if settings.CHAT_RETENTION_DAYS is None:
        return Conversation.objects.none()
    cutoff = now - timedelta(days=min(settings.CHAT_RETENTION_DAYS, 36_500))
    return Conversation.objects.visible().filter(updated_at__lt=cutoff).exclude(busy_until__gt=now)


def remove_deferred() -> Counter[str]:
    """Remove what owners deleted and no hold preserves any more."""
    counts = sum(sweep(Message.objects.filter(deleted=True)), Counter[str]())
    hidden = Conversation.objects.filter(deleted=True).unheld(get_store().held())
    return sum(map(_remove_hidden, batches(hidden, "pk")), counts)


def tidy(now: datetime) -> Counter[str]:
    counts = delete_all(Replay.objects.filter(expires_at__lt=now))
    counts += _delete_conversations(idle_conversations(now))
    counts += remove_deferred()
    transaction.on_commit(catch_up)
    return counts


# A user's rights


def withdraw_everything(user: User) -> dict[str, int]:
    """Switch every opt-in off, and erase the records."""
    switched = _switch_opt_ins_off(user)
    records = get_store().withdraw_user(user)["records"]
    transaction.on_commit(empty_write_ahead_log)
    return {"records": records, "deferred": get_store().count_deferred(user)["records"], **switched}


def _switch_opt_ins_off(user: User) -> dict[str, int]:
    return {
        kind: update_all(rows.filter(user=user).exclude(retain_reasoning=""), retain_reasoning="")
        for kind, rows in [("conversations", Conversation.objects.all()), ("keys", ApiKey.objects.all())]
    }


def count_deferred(user_id: int) -> Counter[str]:
    """The history that a user has deleted and that is still there."""
    messages = Message.objects.filter(Q(deleted=True) | Q(conversation__deleted=True), conversation__user=user_id)
    return +Counter(
        conversations=Conversation.objects.filter(user=user_id, deleted=True).count(),
        messages=messages.count(),
        explanations=Explanation.objects.filter(message__in=messages).count(),
    )


def erase_user(user: User, *, by: User | None, reason: str = "") -> Receipt:
    """Erase history, records and carry-over, and take the name off the ledger. The account and its keys stay."""
    store = get_store()
    _switch_opt_ins_off(user)
    deleted = store.withdraw_user(user)
    deleted += _delete_conversations(Conversation.objects.filter(user=user))
    deleted += store.forget_user(user)
    deleted += delete_all(Replay.objects.filter(user=user))
    update_all(Turn.objects.filter(user=user), user=None, key="", conversation=None)
    update_all(DailyUsage.objects.filter(user=user), user=None, key="")
    deferred = count_deferred(user.pk) + store.count_deferred(user)
    receipt = Receipt(deleted=dict(deleted), deferred=dict(deferred))
    store.record_erasure(user, receipt, by, reason)
    transaction.on_commit(compact_soon if deleted else empty_write_ahead_log, robust=True)
    return receipt


def delete_account(user: User, *, by: User | None) -> tuple[Receipt, bool]:
    """Erase a user and delete the account. Under a hold it is only switched off, and the second value is False."""
    User.objects.filter(pk=user.pk).update(is_active=False)
    receipt = erase_user(user, by=by, reason="account deletion")
    with transaction.atomic():
        held = get_store().held()
        if user.pk in held.users or Conversation.objects.filter(user=user).held(held).exists():
            return receipt, False
        User.objects.filter(pk=user.pk).delete()
    transaction.on_commit(empty_write_ahead_log, robust=True)
    return receipt, True
