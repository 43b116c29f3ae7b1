"""The purge. Expired records are unreadable already; it only removes them, and two may run at once."""

import logging
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from chat import compaction, deletion

from . import audit, erasure
from .models import Action, CarryOver, Hold, LastRun, Record
from .models.sealed import ways_to_expire

logger = logging.getLogger(__name__)

BACKLOG_COUNTED = 10_000  # counting stops here, so that pages and scrapes stay quick
MISSED_RUNS = 3  # before the purge is overdue


def purge(now: datetime, actor: str) -> Counter[str]:
    counts = _audited(chain(_released(), _expired(now)), actor)
    LastRun.objects.update_or_create(job="purge", defaults={"at": timezone.now()})
    return counts


def remove_released(actor: str) -> None:
    _audited(_released(), actor)


def _released() -> Iterator[Counter[str]]:
    yield from deletion.sweep(Record.objects.filter(deleted=True), "created_at")
    yield deletion.remove_deferred()
    erasure.settle_receipts()


def _expired(now: datetime) -> Iterator[Counter[str]]:
    yield deletion.delete_all(CarryOver.objects.filter(expires_at__lte=now))
    for expired, column in ways_to_expire(now):
        yield from deletion.sweep(Record.objects.filter(expired), column)
    yield deletion.tidy(now)


def _audited(steps: Iterator[Counter[str]], actor: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    try:
        for step in steps:
            counts += step
    finally:  # the batches before a failure are committed, so they are logged too
        if counts:
            audit.append(Action.PURGE, actor, deleted=dict(counts))
            logger.info("purged", extra={"fields": dict(counts)})
            transaction.on_commit(compaction.empty_write_ahead_log)
    return counts


def preview(now: datetime) -> Counter[str]:
    """What purge() would remove, without the rows that hang on these."""
    return +Counter(
        records=backlog(now, None),
        carryovers=CarryOver.objects.filter(expires_at__lte=now).count(),
        conversations=deletion.idle_conversations(now).unheld(Hold.objects.ids()).count(),
    )


def backlog(now: datetime, limit: int | None) -> int:
    """How many records wait for the purge."""
    remaining, total = Record.objects.unheld(Hold.objects.ids()), 0
    for due in [*(expired for expired, _ in ways_to_expire(now)), Q(deleted=True)]:  # apart, so each uses its index
        if limit is None or total < limit:
            total += remaining.filter(due).values("pk")[: limit and limit - total].count()
            remaining = remaining.exclude(due)
    return total


class Status(NamedTuple):
    last_purge: datetime | None
    backlog: int
    overdue: bool


def is_overdue() -> bool:
    patience = timedelta(seconds=MISSED_RUNS * settings.VAULT_PURGE_EVERY)
    return not LastRun.objects.filter(job="purge", at__gt=timezone.now() - patience).exists()


def status() -> Status:
    last = LastRun.objects.filter(job="purge").values_list("at", flat=True).first()
    return Status(last, backlog(timezone.now(), BACKLOG_COUNTED), is_overdue())
