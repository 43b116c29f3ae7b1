"""Celery tasks. They take no arguments, so nothing reaches the broker."""

from celery import shared_task
from django.utils import timezone

from . import audit, retention


@shared_task  # type: ignore[untyped-decorator]
def purge() -> None:
    retention.purge(timezone.now(), audit.SCHEDULE)


@shared_task  # type: ignore[untyped-decorator]
def verify_audit() -> None:
    audit.verify()
