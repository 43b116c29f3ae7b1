"""Where reasoning goes, if anywhere. CHAT_REASONING_STORE names a subclass; this one keeps nothing."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string
from prometheus_client import Metric

from .errors import ChatError
from .models import Conversation
from .providers.events import Private


class Capture(Private, kw_only=True):
    """An opted-in turn, before redaction."""

    turn_id: UUID
    user_id: int
    conversation_id: UUID | None  # None for a stateless request
    policy: str
    model: str
    finish_reason: str
    reasoning: str
    summary: bool  # the provider gave a summary, not the model's own words
    question: str
    answer: str
    names: list[str]  # the account's own
    emails: list[str]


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
