"""The vault, as chat sees it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from chat.deletion import delete_all, discard
from chat.models import Conversation
from chat.models.conversations import Held
from chat.reasoning_store import Capture, ReasoningStore, Receipt

from . import access, carry_over, erasure, keys, policies, retention
from . import capture as capturing
from .locks import Lock
from .models import CarryOver, Hold, LastRun, Policy, Record


class Vault(ReasoningStore):
    def resolve_policy(self, choice: Literal[True] | str) -> str:
        return policies.resolve(choice)

    def redact(self, capture: Capture) -> capturing.Redacted:
        return capturing.redact(capture)

    def keep(self, redacted: capturing.Redacted) -> bool:
        return capturing.keep(redacted)

    def withdraw(self, conversation: Conversation) -> None:
        discard(Record.objects.filter(conversation=conversation))

    def carry(self, user_id: int, conversation_id: UUID | None, model: str, step: list[str], state: bytes) -> None:
        carry_over.carry(user_id, conversation_id, model, step, state)

    def recall(self, user_id: int, model: str, steps: list[list[str]]) -> list[bytes | None]:
        return carry_over.recall(user_id, model, steps)

    def forget(self, user_id: int, steps: list[list[str]]) -> None:
        carry_over.forget(user_id, steps)

    def held(self) -> Held:
        Lock.HOLDS.share()
        return Hold.objects.ids()

    def withdraw_conversations(self, ids: list[UUID]) -> Counter[str]:
        records = discard(Record.objects.filter(conversation__in=ids))
        return records + delete_all(CarryOver.objects.filter(conversation__in=ids))

    def withdraw_user(self, user: User) -> Counter[str]:
        return capturing.withdraw_user(user.pk)

    def count_deferred(self, user: User) -> Counter[str]:
        return +Counter(records=Record.objects.filter(user=user, deleted=True).count())

    def forget_user(self, user: User) -> Counter[str]:
        return delete_all(CarryOver.objects.filter(user=user))

    def record_erasure(self, user: User, receipt: Receipt, by: User | None, reason: str) -> None:
        erasure.file_receipt(user, receipt, by, reason)

    def policies(self) -> QuerySet[Policy]:
        return Policy.objects.filter(active=True)

    def records_of(self, user: User) -> QuerySet[Record]:
        return Record.objects.owned_by(user.pk).described()

    def export(self, user: User) -> Iterator[dict[str, Any]]:
        return access.export_own(user)

    def collect_metrics(self) -> Iterator[Metric]:
        status = retention.status()
        yield GaugeMetricFamily("thinkvault_purge_backlog", "Records that wait for the purge", status.backlog)
        age = (timezone.now() - status.last_purge).total_seconds() if status.last_purge else float("inf")
        yield GaugeMetricFamily("thinkvault_purge_age_seconds", "Time since the last complete purge", age)
        if check := LastRun.objects.filter(job="verifyaudit").first():
            yield GaugeMetricFamily("thinkvault_audit_problems", "Found by the last verification", len(check.problems))

    def check_ready(self) -> None:
        keys.check_keyring()
        capturing.get_redactor()
