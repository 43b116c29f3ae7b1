"""Who may do what, and the record of what was done. Django's own permissions play no part."""

from typing import Self, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chat.models import Conversation
from chat.models.conversations import Held

from .policies import Policy


class Role(models.TextChoices):
    REVIEWER = "reviewer", _("reviewer")
    AUDITOR = "auditor", _("auditor")
    CUSTODIAN = "custodian", _("custodian")


class GrantQuerySet(models.QuerySet["Grant"]):
    def current(self) -> Self:
        return self.filter(expires_at__gt=timezone.now())


class Grant(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user"))
    role = models.CharField(_("role"), max_length=9, choices=Role)
    policy = models.ForeignKey(Policy, models.PROTECT, null=True, related_name="+", verbose_name=_("only this policy"))
    granted_by = models.CharField(_("granted by"), max_length=150)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    expires_at = models.DateTimeField(_("expires"))

    objects = GrantQuerySet.as_manager()

    class Meta:
        verbose_name = _("grant")
        verbose_name_plural = _("grants")
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.role} grant {self.pk}"


class HoldQuerySet(models.QuerySet["Hold"]):
    def ids(self) -> Held:
        pairs = list(self.values_list("user", "conversation"))
        return Held(frozenset(user for user, _ in pairs if user), frozenset(chat for _, chat in pairs if chat))


class Hold(models.Model):
    """A legal hold. Releasing it deletes the row; the audit log remembers."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", verbose_name=_("user")
    )
    conversation = models.ForeignKey(
        Conversation, models.PROTECT, null=True, related_name="+", verbose_name=_("conversation")
    )
    reason = models.CharField(_("reason"), max_length=500)
    placed_by = models.CharField(_("placed by"), max_length=150)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    objects = HoldQuerySet.as_manager()

    class Meta:
        verbose_name = _("legal hold")
        verbose_name_plural = _("legal holds")
        default_permissions = ()
        constraints = [
            models.CheckConstraint(
                name="hold_has_one_subject",
                condition=Q(user__isnull=False, conversation=None) | Q(user=None, conversation__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return f"hold {self.pk}"

    @property
    def owner(self) -> User:
        return self.conversation.user if self.conversation else cast(User, self.user)


class Action(models.TextChoices):
    READ = "read", _("read")
    DENIED = "denied", _("denied")
    LABEL = "label", _("labelled")
    EXPORT = "export", _("owner's export")
    GRANT = "grant", _("role granted")
    REVOKE = "revoke", _("role revoked")
    HOLD = "hold", _("hold placed")
    RELEASE = "release", _("hold released")
    POLICY = "policy", _("policy changed")
    PURGE = "purge", _("purge")
    ERASE = "erase", _("erasure")
    ROTATE_KEY = "rotate_key", _("key added")
    DESTROY_KEY = "destroy_key", _("key destroyed")


class AuditEvent(models.Model):
    """A link in the chain. It has no foreign keys, so it outlives whatever it names."""

    number = models.BigIntegerField(_("number"), primary_key=True)
    at = models.DateTimeField(_("time"), db_index=True)
    action = models.CharField(_("action"), max_length=12, choices=Action)
    actor = models.CharField(_("actor"), max_length=150)
    subject = models.BigIntegerField(_("user id"), null=True)  # whose data or role; no name, which erasure would keep
    record = models.UUIDField(_("record"), null=True)
    reason = models.TextField(_("reason"), blank=True)
    details = models.JSONField(_("details"), default=dict)
    mac = models.CharField(max_length=64)

    class Meta:
        verbose_name = _("audit event")
        verbose_name_plural = _("audit events")
        default_permissions = ()
        indexes = [
            models.Index(fields=["action", "number"], name="event_by_action"),
            models.Index(fields=["actor", "number"], name="event_by_actor"),
            models.Index(fields=["actor", "action", "at"], name="event_rate"),
            models.Index(fields=["subject", "number"], name="event_by_subject"),
            models.Index(fields=["record", "action"], name="event_by_record"),
        ]

    def __str__(self) -> str:
        return f"event {self.number}"


class KeyVersion(models.Model):
    """A key that has been put to use. The newest wraps new rows; the keys themselves are in the keyring."""

    version = models.PositiveIntegerField(primary_key=True)
    fingerprint = models.CharField(max_length=32)
    created_at = models.DateTimeField(default=timezone.now)
    destroyed_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"key {self.version}" if self.version else "the audit key"


class Erasure(models.Model):
    """A filed receipt."""

    id = models.UUIDField(_("receipt"), primary_key=True)
    subject = models.BigIntegerField(_("user id"))
    erased_by = models.CharField(_("erased by"), max_length=150)
    erased_at = models.DateTimeField(_("erased"), db_index=True)
    deleted = models.JSONField(_("deleted"))
    deferred = models.JSONField(_("deferred by a hold"))
    last_key = models.PositiveIntegerField(null=True)  # the newest that can have wrapped a row; null while any is left
    shredded_at = models.DateTimeField(_("shredded"), null=True)

    class Meta:
        verbose_name = _("erasure")
        verbose_name_plural = _("erasures")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.id)

    @property
    def status(self) -> str:
        return "shredded" if self.shredded_at else "deleted"


class LastRun(models.Model):
    """When a scheduled job last ran to its end, and what it found wrong."""

    job = models.CharField(primary_key=True, max_length=20)
    at = models.DateTimeField()
    problems = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.job
