"""The rows that hold reasoning, always encrypted."""

import uuid
from datetime import UTC, datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Case, Func, OuterRef, Q, Subquery, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chat.models import Conversation, Ending
from chat.models.conversations import Held, Holdable, HoldableQuerySet
from reasoning_vault import keyring, sealing

from .governance import Action, AuditEvent
from .policies import Policy, Shortening


class Sealed(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    expires_at = models.DateTimeField(editable=False)
    key_version = models.PositiveIntegerField(editable=False)
    wrapped_key = models.BinaryField()
    ciphertext = models.BinaryField()

    class Meta:
        abstract = True

    def binding(self) -> sealing.Binding:
        raise NotImplementedError

    def seal(self, plaintext: bytes, key_version: int, key: bytes) -> None:
        self.key_version = key_version
        self.wrapped_key, self.ciphertext = sealing.seal(key, self.binding(), plaintext)

    def unseal(self) -> bytes:
        return sealing.unseal(self._key(), self.binding(), bytes(self.wrapped_key), bytes(self.ciphertext))

    def rewrapped(self, new_key: bytes) -> bytes:
        return sealing.rewrap(self._key(), new_key, self.binding(), bytes(self.wrapped_key))

    def _key(self) -> bytes:
        if not (key := keyring.load().get(self.key_version)):
            raise sealing.BrokenSeal
        return key


class Label(models.TextChoices):
    CORRECT = "correct", _("correct")
    FLAWED = "flawed", _("flawed")
    UNSAFE = "unsafe", _("unsafe")
    UNCLEAR = "unclear", _("unclear")


def whether(condition: Q) -> Case:
    """The condition as a value, for which no database picks an index."""
    return Case(When(condition, then=True), default=False)


def ways_to_expire(now: datetime) -> list[tuple[Q, str]]:
    """The conditions under which a record has expired, each with the indexed column that it ranges over."""
    cutoffs: dict[int, datetime] = {}
    for shortening in Shortening.objects.all():
        cutoff = min(shortening.at, now - timedelta(seconds=shortening.keep_seconds))
        cutoffs[shortening.policy_id] = max(cutoff, cutoffs.get(shortening.policy_id, cutoff))
    shortened = [(Q(policy=policy, created_at__lte=cutoff), "created_at") for policy, cutoff in cutoffs.items()]
    return [(Q(expires_at__lte=now), "expires_at"), *shortened]


class RecordQuerySet(HoldableQuerySet["Record"]):
    def readable(self, held: Held) -> Self:
        """Neither expired nor withdrawn, or else preserved by a hold. It does not wait for the purge."""
        alive = Q(*(~expired for expired, _ in ways_to_expire(timezone.now())), deleted=False)
        return self.filter(alive | Record.under(held))

    def owned_by(self, user_id: int) -> Self:
        """As the owner knows them: a hold shows them nothing more."""
        return self.filter(user=user_id).readable(Held())

    def with_terms(self) -> Self:
        """With what `ends_at` needs, and `reads` as the audit log counts them."""
        reads = AuditEvent.objects.filter(record=OuterRef("pk"), action=Action.READ).values(
            n=Func(template="COUNT(*)", output_field=models.IntegerField())
        )
        return self.annotate(reads=Subquery(reads)).prefetch_related("policy__shortenings")

    def described(self) -> Self:
        return self.defer("wrapped_key", "ciphertext").with_terms()


class Record(Sealed, Holdable):
    """One opted-in turn: its redacted reasoning, question and answer."""

    path_to_user = "user"
    path_to_conversation = "conversation"

    reads: int  # see with_terms()

    turn = models.UUIDField(_("turn"), db_index=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False, verbose_name=_("user")
    )
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, null=True, related_name="+", db_index=False, verbose_name=_("conversation")
    )
    policy = models.ForeignKey(Policy, models.PROTECT, related_name="+", db_index=False, verbose_name=_("policy"))
    model = models.CharField(_("model"), max_length=200)
    finish_reason = models.CharField(_("ending"), max_length=14, choices=Ending)
    summary = models.BooleanField(_("summary"), default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    label = models.CharField(_("label"), max_length=10, choices=Label, blank=True)
    deleted = models.BooleanField(default=False)  # withdrawn; the row stays only under a legal hold

    objects = RecordQuerySet.as_manager()

    class Meta:
        verbose_name = _("record")
        verbose_name_plural = _("records")
        default_permissions = ()
        # Each filter of the review list has an index that is also in the list's order.
        indexes = [
            models.Index(fields=["created_at"], name="record_by_time"),
            models.Index(fields=["user", "created_at"], name="record_by_user"),
            models.Index(fields=["conversation", "created_at"], name="record_by_conversation"),
            models.Index(fields=["policy", "created_at"], name="record_by_policy"),
            models.Index(fields=["model", "created_at"], name="record_by_model"),
            models.Index(fields=["finish_reason", "created_at"], name="record_by_ending"),
            models.Index(fields=["label", "created_at"], name="record_by_label"),
            models.Index(fields=["expires_at", "id"], name="record_by_expiry"),
            models.Index(fields=["key_version", "created_at"], name="record_by_key"),
            models.Index(fields=["created_at"], condition=Q(deleted=True), name="record_withdrawn"),
        ]

    def __str__(self) -> str:
        return str(self.id)

    def binding(self) -> sealing.Binding:
        created = self.created_at.astimezone(UTC).isoformat(timespec="microseconds")
        scope = f"{self.policy_id} {self.conversation_id or '-'} {created}"
        return sealing.Binding("record", self.id, self.user_id, str(self.turn), self.expires_at, scope)

    @property
    def ends_at(self) -> datetime:
        """The sealed expiry, or an earlier one if the policy has been shortened since."""
        limits = [cut.keep_seconds for cut in self.policy.shortenings.all() if cut.at >= self.created_at]
        return min([self.expires_at, *(self.created_at + timedelta(seconds=limit) for limit in limits)])


class CarryOver(Sealed):
    """What a provider wants back in the next step of a tool loop. Nothing opens it for a person."""

    # Unconstrained, so that a deletion during the turn cannot fail the transaction that saves the turn.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="+", db_constraint=False)
    step = models.CharField(max_length=64)  # a digest of the call ids, in which some gateways embed reasoning
    model = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["user", "step"], name="carry_over_by_step"),
            models.Index(fields=["expires_at"], name="carry_over_by_expiry"),
        ]

    def __str__(self) -> str:
        return f"carry-over {self.id}"

    def binding(self) -> sealing.Binding:
        return sealing.Binding("carry-over", self.id, self.user_id, self.step, self.expires_at, self.model)
