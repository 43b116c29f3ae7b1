"""The only way from a record to a person: check, commit the audit event, and only then open."""

import logging
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.deletion import batches
from chat.errors import ChatError, invalid

from . import audit, metrics
from .capture import Contents, redact_reason
from .locks import Lock
from .models import Action, AuditEvent, Hold, Record, Role
from .models.sealed import RecordQuerySet, whether
from .roles import Actor
from .sealing import BrokenSeal

logger = logging.getLogger(__name__)

MAX_REASON = 500
MAX_SELECTION = 1000
OPENED_TOGETHER = 25


def records_for(actor: Actor) -> RecordQuerySet:
    """The records that a reviewer may read now. For anyone else there are none."""
    held = Hold.objects.ids()
    records = Record.objects.readable(held).annotate(held=whether(Record.under(held)))
    policies = actor.policies()
    return records if policies is None else records.filter(whether(Q(policy__in=policies)))


def listed_for(actor: Actor) -> RecordQuerySet:
    return records_for(actor).described().prefetch_related("user")


def reveal(actor: Actor, record_id: UUID, reason: str) -> dict[str, Any]:
    if (opened := next(read(actor, [record_id], reason, purpose="reveal"), None)) is None:
        raise _gone()
    if "error" in opened:
        raise ChatError(409, "record_damaged", _("This record does not open: it was changed, or its key is gone."))
    return opened


def read(actor: Actor, ids: Sequence[UUID], reason: str, *, purpose: str) -> Iterator[dict[str, Any]]:
    """All of these records or none. The call returns once the events are committed; iterating opens the records."""
    records = find(actor, ids, purpose)
    if not (reason := reason.strip()) or len(reason) > MAX_REASON:
        raise invalid(_("Give a reason of at most %d characters.") % MAX_REASON, "reason")
    reason = redact_reason(reason, {record.user for record in records})
    event = {"action": Action.READ, "actor": actor.name, "reason": reason, "details": {"purpose": purpose}}
    events = [AuditEvent(subject=record.user_id, record=record.id, **event) for record in records]
    # Durable: inside another transaction, a later rollback would take the events back after the text was shown.
    with transaction.atomic(durable=True):
        Lock.AUDIT.take()  # before counting, so that parallel requests cannot share what is left of the cap
        if not (refusal := _over_the_cap(actor, len(records))):
            audit.extend(events)
    if refusal:
        raise actor.denied(refusal, purpose, ids[0])
    metrics.reads.inc(len(records))
    return _open_each([record.id for record in records])


def export_own(user: User) -> Iterator[dict[str, Any]]:
    """An owner needs no grant, and is audited all the same."""
    records = Record.objects.owned_by(user.pk).filter(created_at__lte=timezone.now())
    if not (count := records.count()):
        return iter(())
    with transaction.atomic(durable=True):
        audit.append(Action.EXPORT, audit.OWNER, subject=user.pk, records=count)
    return (opened for ids in batches(records, "created_at") for opened in _open_each(ids))


def label(actor: Actor, ids: Sequence[UUID], label: str) -> None:
    records = [record for record in find(actor, ids, "label") if record.label != label]
    event = {"action": Action.LABEL, "actor": actor.name, "details": {"label": label}}
    with transaction.atomic():
        Lock.HOLDS.take()  # keeps deletions out, which would lock the same rows in another order
        Record.objects.filter(pk__in=ids).update(label=label)
        audit.extend([AuditEvent(subject=record.user_id, record=record.id, **event) for record in records])


def check_selection(ids: Sequence[UUID]) -> None:
    if not 0 < len(ids) <= MAX_SELECTION:
        raise invalid(_("Choose from 1 to %d records.") % MAX_SELECTION, "records")


def find(actor: Actor, ids: Sequence[UUID], wanted: str) -> list[Record]:
    """All of these records, still sealed, or a logged refusal."""
    check_selection(ids)
    actor.require(Role.REVIEWER, wanted, ids[0])
    records = list(listed_for(actor).filter(pk__in=ids).order_by("created_at"))
    if missing := set(ids) - {record.id for record in records}:
        raise actor.denied(_gone(), wanted, missing.pop())
    return records


def _gone() -> ChatError:
    return ChatError(404, "not_found", _("No such record. It may have expired or been withdrawn."))


def _over_the_cap(actor: Actor, wanted: int) -> ChatError | None:
    cap = settings.VAULT_READS_PER_HOUR
    recent = audit.in_last_hour(actor.name, Action.READ)
    if (excess := recent.count() + wanted - cap) <= 0:
        return None
    # Enough is free again when the `excess` oldest reads have left the hour. A selection above the cap never fits.
    frees = recent.order_by("at").values_list("at", flat=True)[excess - 1 : excess]
    wait = next(((at + timedelta(hours=1) - timezone.now()).total_seconds() for at in frees), None)
    message = _("A reviewer may read %(cap)d records an hour, and you have %(left)d left.")
    return ChatError(429, "read_cap", message % {"cap": cap, "left": max(0, wanted - excess)}, retry_after=wait)


def _open_each(ids: list[UUID]) -> Iterator[dict[str, Any]]:
    """A few at a time, as a record can be megabytes long. One that was erased meanwhile is left out."""
    for start in range(0, len(ids), OPENED_TOGETHER):
        page = Record.objects.filter(pk__in=ids[start : start + OPENED_TOGETHER])
        yield from map(_open, page.with_terms().order_by("created_at"))


def _open(record: Record) -> dict[str, Any]:
    described = {
        "id": record.id,
        "turn": record.turn,
        "conversation": record.conversation_id,
        "model": record.model,
        "policy": record.policy.name,
        "finish_reason": record.finish_reason,
        "summary": record.summary,
        "created_at": record.created_at,
        "expires_at": record.ends_at,
        "label": record.label,
        "reads": record.reads,
    }
    try:
        return described | msgspec.structs.asdict(msgspec.json.decode(record.unseal(), type=Contents))
    except BrokenSeal:
        logger.error("a record does not open", extra={"fields": {"record": record.id}})
        return described | {"error": "record_damaged"}
