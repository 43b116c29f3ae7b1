"""What was asked of providers and what it cost."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Ending(models.TextChoices):
    STOP = "stop", _("finished")
    TOOL_CALLS = "tool_calls", _("called tools")
    LENGTH = "length", _("cut off")
    CONTENT_FILTER = "content_filter", _("filtered")
    ERROR = "error", _("failed")
    CANCELLED = "cancelled", _("cancelled")


class Spending(models.Model):
    """Outlives the person: erasure clears `user` and `key` and leaves the numbers."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False, verbose_name=_("user")
    )
    key = models.CharField(_("API key"), max_length=15, blank=True)  # its prefix; blank for the chat page
    model = models.CharField(_("model"), max_length=200)
    input_tokens = models.BigIntegerField(_("input tokens"), default=0)  # cached ones included
    output_tokens = models.BigIntegerField(_("output tokens"), default=0)  # reasoning included
    reasoning_tokens = models.BigIntegerField(_("reasoning tokens"), default=0)
    cached_tokens = models.BigIntegerField(_("cached tokens"), default=0)
    cost = models.DecimalField(_("cost in USD"), max_digits=20, decimal_places=9, null=True)  # null: price unknown

    class Meta:
        abstract = True


class Turn(Spending):
    """The ledger: one row for each attempt that reached a provider. It holds no text."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    request_id = models.CharField(_("request id"), max_length=32)
    conversation = models.UUIDField(_("conversation"), null=True)  # no foreign key: the ledger outlives it
    finish_reason = models.CharField(_("ending"), max_length=14, choices=Ending)
    estimated = models.BooleanField(_("estimated"), default=False)
    first_token_ms = models.IntegerField(_("first token, ms"), null=True)
    duration_ms = models.IntegerField(_("duration, ms"), default=0)
    created_at = models.DateTimeField(_("created"), default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("turn")
        verbose_name_plural = _("turns")
        indexes = [models.Index(fields=["user"], name="turn_by_user")]

    def __str__(self) -> str:
        return str(self.id)


class DailyUsage(Spending):
    """The ledger's running totals, written in its transaction, so that reports and budgets read few rows."""

    day = models.DateField(db_index=True)
    turns = models.BigIntegerField(default=0)
    cut_off = models.BigIntegerField(default=0)
    failed = models.BigIntegerField(default=0)
    estimated = models.BigIntegerField(default=0)
    unpriced = models.BigIntegerField(default=0)

    class Meta:
        verbose_name = verbose_name_plural = _("usage")
        constraints = [models.UniqueConstraint(fields=["user", "day", "key", "model"], name="one_total_a_day")]

    def __str__(self) -> str:
        return f"{self.model} on {self.day}"


class Replay(models.Model):
    """The result of a request that had an Idempotency-Key, kept for a day. It has the answer and no reasoning."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)  # hashed
    fingerprint = models.CharField(max_length=64)  # of the request
    conversation = models.ForeignKey("Conversation", models.CASCADE, null=True, related_name="replays")
    turn = models.UUIDField()
    result = models.TextField(blank=True)  # JSON; blank until a turn succeeds
    busy_until = models.DateTimeField(null=True)  # the lease of the turn that is running
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_replay_a_key")]

    def __str__(self) -> str:
        return f"replay of {self.turn}"
