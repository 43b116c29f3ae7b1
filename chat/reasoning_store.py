"""Where reasoning goes, if anywhere. CHAT_REASONING_STORE names a subclass; this one keeps nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, Literal
from uuid import UUID, uuid4

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from prometheus_client import Metric

from .errors import ChatError
from .models import Conversation
from .models.conversations import Held
from .providers.events import Private


class Capture(Private, kw_only=True):
    """An opted-in turn, before redaction."""

    turn_id: UUID
    user_id: int
    conversation_id: UUID | None  # None for a stateless request
    started_at: datetime  # when the request came in; a withdrawal since then cancels the opt-in
    policy: str
    model: str
    finish_reason: str
    reasoning: str
    summary: bool  # the provider gave a summary, not the model's own words
    question: str
    answer: str
    names: list[str]  # the account's own
    emails: list[str]


class Receipt(msgspec.Struct, kw_only=True):
    """What an erasure did, as counts of rows by kind."""

    id: UUID = msgspec.field(default_factory=uuid4)
    status: Literal["deleted", "shredded"] = "deleted"
    erased_at: datetime = msgspec.field(default_factory=timezone.now)
    deleted: dict[str, int]
    deferred: dict[str, int]  # under a legal hold: hidden now, and deleted on release


class ReasoningStore:
    # Opt-in

    def resolve_policy(self, choice: Literal[True] | str) -> str:
        """The name of the active policy that a user opts in to, or a ChatError that says why they cannot."""
        raise ChatError(400, "policy_unavailable", "This service keeps no reasoning.", param="retain_reasoning")

    def redact(self, capture: Capture) -> Any:
        """The slow part of keeping a turn. It runs in a thread of its own and must not use the database."""

    def keep(self, redacted: Any) -> bool:
        """Store what redact() returned, in the answer's transaction. False if the policy no longer allows it."""
        return False

    def withdraw(self, conversation: Conversation) -> None:
        """Erase what was kept of a conversation."""

    # Carry-over: a tool loop's provider state. A step is known by the ids of its tool calls.

    def carry(self, user_id: int, conversation_id: UUID | None, model: str, step: list[str], state: bytes) -> None:
        """Hold a step's state until the loop ends."""

    def recall(self, user_id: int, model: str, steps: list[list[str]]) -> list[bytes | None]:
        return [None] * len(steps)

    def forget(self, user_id: int, steps: list[list[str]]) -> None:
        """The loop has ended, whichever models took part."""

    # Holds and deletion. chat.deletion calls these; counts are of deleted rows, by kind.

    def held(self) -> Held:
        """What is under a legal hold. Inside a transaction, no hold can be added until it ends."""
        return Held()

    def withdraw_conversations(self, ids: list[UUID]) -> Counter[str]:
        """Erase what was kept of conversations that are being deleted, and their carry-over."""
        return Counter()

    def withdraw_user(self, user: User) -> Counter[str]:
        """Erase a user's records, and keep nothing of their turns that are still running."""
        return Counter()

    def count_deferred(self, user: User) -> Counter[str]:
        """What a user has withdrawn and a hold preserves."""
        return Counter()

    def forget_user(self, user: User) -> Counter[str]:
        """Erase all of a user's carry-over."""
        return Counter()

    def record_erasure(self, user: User, receipt: Receipt, by: User | None, reason: str) -> None:
        """File the receipt. `by` is None for a command."""

    # What users may know

    def policies(self) -> QuerySet[Any] | None:
        """The policies that can be opted in to: rows with name, keep_seconds, purpose and default."""
        return None

    def records_of(self, user: User) -> QuerySet[Any] | None:
        """Rows with id, turn, conversation_id, model, policy, created_at, ends_at and reads."""
        return None

    def export(self, user: User) -> Iterator[dict[str, Any]]:
        """A user's own records with their text. If the export cannot be audited, the call itself raises."""
        return iter(())

    # Operations

    def collect_metrics(self) -> Iterable[Metric]:
        """Gauges that are read from the database at each scrape."""
        return ()

    def check_ready(self) -> None:
        """Raise ImproperlyConfigured if the store cannot work. Called after migrating and by /readyz."""


@cache
def get_store() -> ReasoningStore:
    store: ReasoningStore = import_string(settings.CHAT_REASONING_STORE)()
    return store
