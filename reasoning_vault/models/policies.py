"""On what terms reasoning is kept."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Policy(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    keep_seconds = models.PositiveBigIntegerField(_("keep for"))
    purpose = models.CharField(_("purpose"), max_length=500, blank=True)
    active = models.BooleanField(_("active"), default=True)
    default = models.BooleanField(_("default"), default=False)

    class Meta:
        verbose_name = _("retention policy")
        verbose_name_plural = _("retention policies")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["default"], condition=models.Q(default=True), name="one_default_policy")
        ]

    def __str__(self) -> str:
        return self.name


class Shortening(models.Model):
    """Records made under the policy before `at` live no longer than this, even if it is lengthened again.

    A record's own expiry is sealed into it, so shortening a policy adds this one row instead of rewriting them all.
    """

    policy = models.ForeignKey(Policy, models.CASCADE, related_name="shortenings")
    at = models.DateTimeField()
    keep_seconds = models.PositiveBigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"shortening of policy {self.policy_id}"


class Withdrawal(models.Model):
    """When a user last withdrew everything. A turn that began earlier is not kept."""

    subject = models.BigIntegerField(primary_key=True)  # a user's id; a running turn can outlive the account
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"withdrawal by user {self.subject}"
