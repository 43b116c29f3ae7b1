"""Keeping an opted-in turn, and erasing it again."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from functools import cache

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.utils import timezone

from chat.deletion import discard
from chat.providers.events import Private
from chat.reasoning_store import Capture

from . import keys
from .locks import Lock
from .models import KeyVersion, Record, Withdrawal
from .redaction import Redactor
from .sql import Statements


class Contents(Private):
    """What a record seals."""

    reasoning: str
    question: str
    answer: str
    redactions: dict[str, int]  # how many values of each kind were replaced
    redactor: str  # its version


class Redacted(Private):
    capture: Capture
    contents: bytes


@cache
def get_redactor() -> Redactor:
    try:
        return Redactor.from_file(settings.VAULT_REDACTION) if settings.VAULT_REDACTION else Redactor()
    except ValueError as error:
        raise ImproperlyConfigured(f"VAULT_REDACTION: {error}") from None


def redact_reason(reason: str, about: Iterable[User] = ()) -> str:
    """The audit log is never erased, so a reason enters it without personal data."""
    users = list(about)
    names = [name for user in users for name in (user.username, user.get_full_name()) if name]
    emails = [user.email for user in users if user.email]
    return get_redactor().redact([reason], names, emails).texts[0] if reason else ""


def redact(capture: Capture) -> Redacted:
    texts = [capture.question, capture.reasoning, capture.answer]  # placeholders are numbered in reading order
    redaction = get_redactor().redact(texts, capture.names, capture.emails)
    question, reasoning, answer = redaction.texts
    contents = Contents(reasoning, question, answer, redaction.counts, redaction.version)
    return Redacted(capture, msgspec.json.encode(contents))


def keep(redacted: Redacted) -> bool:
    """Runs in the answer's transaction. Whoever changes what is checked here waits for it, or is seen by it."""
    capture = redacted.capture
    Lock.SEALING.share()
    sql = Statements()
    if not (terms := sql.terms(capture.policy)) or not _still_opted_in(sql, capture):
        return False
    now = timezone.now()
    record = Record(
        turn=capture.turn_id,
        user_id=capture.user_id,
        conversation_id=capture.conversation_id,
        policy_id=terms.policy_id,
        model=capture.model,
        finish_reason=capture.finish_reason,
        summary=capture.summary,
        created_at=now,
        expires_at=now + timedelta(seconds=terms.keep_seconds),
    )
    known = terms.key_version and KeyVersion(terms.key_version, terms.key_fingerprint)
    version, key = (known.version, keys.key_of(known)) if known else keys.current_key()
    record.seal(redacted.contents, version, key)
    sql.insert(record)
    return True


def _still_opted_in(sql: Statements, capture: Capture) -> bool:
    if capture.conversation_id is None:
        return not sql.withdrew(capture.user_id, capture.started_at)
    return sql.opted_in(capture.conversation_id)


def withdraw_user(user_id: int) -> Counter[str]:
    with transaction.atomic():
        Lock.SEALING.take()  # turns that are being kept commit first, and are then found below
        now = timezone.now()
        Withdrawal.objects.update_or_create(subject=user_id, defaults={"at": now})
    return discard(Record.objects.filter(user=user_id, created_at__lte=now))
