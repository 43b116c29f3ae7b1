"""The audit chain: gapless numbers, and each event's HMAC covers the one before it.

A chain cannot show that its end was cut off, so each number and MAC also goes to a file and to the log.
"""

import errno
import hmac
import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, timedelta
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from . import keys
from .locks import Lock
from .models import Action, AuditEvent, LastRun

logger = logging.getLogger(__name__)

# Actors that are not role holders. No username has brackets.
SHELL = "(shell)"
SCHEDULE = "(schedule)"
OWNER = "(owner)"

FORMAT = 1
PAGE_SIZE = 500
MAX_PROBLEMS = 20


def mac_of(event: AuditEvent, previous_mac: str, key: bytes) -> str:
    at = event.at.astimezone(UTC).isoformat(timespec="microseconds")
    record = str(event.record) if event.record else None
    signed = [FORMAT, previous_mac, event.number, at, event.action, event.actor, event.subject, record, event.reason]
    return hmac.digest(key, json.dumps([*signed, event.details], sort_keys=True).encode(), "sha256").hex()


def append(
    action: Action,
    actor: str,
    /,
    *,
    subject: int | None = None,
    record: UUID | None = None,
    reason: str = "",
    **details: Any,
) -> None:
    """Add an event in the caller's transaction, as its last step. `reason` must be redacted already."""
    extend([AuditEvent(action=action, actor=actor, subject=subject, record=record, reason=reason, details=details)])


@transaction.atomic
def extend(events: Sequence[AuditEvent]) -> None:
    Lock.AUDIT.take()
    key = keys.audit_key()
    number, mac = AuditEvent.objects.order_by("-number").values_list("number", "mac").first() or (0, "")
    for event in events:
        event.number = number = number + 1
        event.at = timezone.now()
        event.mac = mac = mac_of(event, mac, key)
    AuditEvent.objects.bulk_create(events)
    _checkpoint([])  # a file that cannot be written refuses the action, instead of failing after it is done
    transaction.on_commit(lambda: _checkpoint(events))


def _checkpoint(events: Sequence[AuditEvent]) -> None:
    for event in events:
        logger.info("audit event", extra={"fields": {"number": event.number, "mac": event.mac}})
    with open(settings.VAULT_AUDIT_CHECKPOINTS, "ab", buffering=0, opener=_private) as file:
        if events:
            lines = "".join(f"{event.number} {event.mac}\n" for event in events).encode()
            if (written := file.write(lines)) < len(lines):  # one write, unmixed
                file.truncate(file.tell() - written)  # half a line would fail every later verification
                raise OSError(errno.ENOSPC, "The disk is full.")
            os.fsync(file.fileno())


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def in_words(details: Mapping[str, Any]) -> str:
    """An event's details or a table of counts, on one line."""
    shown = {name: f"({in_words(value)})" if isinstance(value, dict) else value for name, value in details.items()}
    return ", ".join(f"{name}: {value}" for name, value in shown.items() if value not in (None, "", "()"))


def in_last_hour(actor: str, action: Action) -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(actor=actor, action=action, at__gt=timezone.now() - timedelta(hours=1))


def in_order(events: QuerySet[AuditEvent]) -> Iterator[AuditEvent]:
    """Page by page, so that no cursor stays open."""
    remaining = events = events.order_by("number")
    while page := list(remaining[:PAGE_SIZE]):
        yield from page
        remaining = events.filter(number__gt=page[-1].number)


class Verdict(NamedTuple):
    events: int
    problems: list[str]


def verify() -> Verdict:
    """Check the chain, and compare it with the checkpoints. The verdict is kept for the admin and the metrics."""
    events = AuditEvent.objects.count()
    problems = [*islice(_broken_links(), MAX_PROBLEMS), *islice(_missed_checkpoints(events), MAX_PROBLEMS)]
    LastRun.objects.update_or_create(job="verifyaudit", defaults={"at": timezone.now(), "problems": problems})
    if problems:
        logger.error("the audit chain is broken", extra={"fields": {"problems": problems}})
    return Verdict(events, problems)


def _broken_links() -> Iterator[str]:
    key, number, mac = keys.audit_key(), 0, ""
    for event in in_order(AuditEvent.objects.all()):
        if event.number > number + 1:
            yield f"Event {number + 1} is missing; the next is {event.number}."
        elif event.mac != mac_of(event, mac, key):
            yield f"Event {event.number} was changed or moved."
        number, mac = event.number, event.mac


def _missed_checkpoints(events: int) -> Iterator[str]:
    file = settings.VAULT_AUDIT_CHECKPOINTS
    if not file.exists() or not file.stat().st_size:
        if events:
            yield "The checkpoint file is missing or empty, so a cut-off end would not show."
        return
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        while page := [line.split() for line in islice(lines, PAGE_SIZE)]:
            yield from _compare([words for words in page if words])


def _compare(lines: list[list[str]]) -> Iterator[str]:
    marks = [(int(line[0]), line[1]) for line in lines if len(line) == 2 and line[0].isdecimal() and len(line[0]) < 19]
    if len(marks) < len(lines):
        yield "The checkpoint file has a line that is not a number and a MAC."
    stored = dict(AuditEvent.objects.filter(number__in=[number for number, _ in marks]).values_list("number", "mac"))
    for number, mac in marks:
        if number not in stored:
            yield f"Event {number} has a checkpoint, but is not in the database."
        elif stored[number] != mac:
            yield f"Event {number} differs from its checkpoint."
