"""Who may use which model and how much, and what was learned about models."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from chat.catalog import get_catalog

from .keys import ApiKey


def validate_model_name(name: str) -> None:
    if get_catalog().get(name) is None:
        raise ValidationError(_("No model of this name is configured."))


class Limit(models.Model):
    """Applies to one key, one user, or all the members of a group together."""

    key = models.OneToOneField(ApiKey, models.CASCADE, null=True, blank=True, verbose_name=_("API key"))
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, verbose_name=_("user"))
    group = models.OneToOneField("auth.Group", models.CASCADE, null=True, blank=True, verbose_name=_("group"))
    requests_per_minute = models.PositiveIntegerField(_("requests a minute"), null=True, blank=True)
    monthly_tokens = models.PositiveBigIntegerField(_("tokens a month"), null=True, blank=True)
    monthly_cost = models.DecimalField(
        _("USD a month"),
        max_digits=16,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=_("Under a budget in money, a model whose price is unknown is refused."),
    )
    # The counts live here, so that all workers share them and erasing one's data does not refill a budget.
    minute_ends = models.FloatField(default=0, editable=False)
    requests = models.PositiveIntegerField(default=0, editable=False)
    month = models.DateField(null=True, editable=False)
    spent_tokens = models.BigIntegerField(default=0, editable=False)
    spent_cost = models.DecimalField(max_digits=20, decimal_places=9, default=0, editable=False)

    class Meta:
        verbose_name = _("limit")
        verbose_name_plural = _("limits")
        constraints = [
            models.CheckConstraint(
                name="limit_has_one_subject",
                condition=Q(key__isnull=False, user=None, group=None)
                | Q(key=None, user__isnull=False, group=None)
                | Q(key=None, user=None, group__isnull=False),
                violation_error_message=_("Choose exactly one of key, user and group."),
            )
        ]

    def __str__(self) -> str:
        return f"key {self.key}" if self.key_id else f"user {self.user}" if self.user_id else f"group {self.group}"


class RestrictedModel(models.Model):
    model = models.CharField(_("model"), max_length=200, unique=True, validators=[validate_model_name])
    groups = models.ManyToManyField("auth.Group", related_name="+", verbose_name=_("groups that may use it"))

    class Meta:
        verbose_name = _("restricted model")
        verbose_name_plural = _("restricted models")

    def __str__(self) -> str:
        return self.model


class GroupDefault(models.Model):
    group = models.OneToOneField("auth.Group", models.CASCADE, related_name="+", verbose_name=_("group"))
    model = models.CharField(_("model"), max_length=200, validators=[validate_model_name])

    class Meta:
        verbose_name = _("group's default model")
        verbose_name_plural = _("groups' default models")

    def __str__(self) -> str:
        return f"{self.group}: {self.model}"


class Habit(models.Model):
    """Whether a model's replies begin inside their reasoning, as learned from a whole reply."""

    model = models.CharField(_("model"), max_length=200)
    upstream = models.CharField(max_length=16)  # a digest, so that pointing the name elsewhere starts afresh
    switch = models.CharField(_("thinking switch"), max_length=24, blank=True)
    prefilled = models.BooleanField(_("starts inside its reasoning"))
    learned_at = models.DateTimeField(_("learned"), auto_now=True)

    class Meta:
        verbose_name = _("learned model habit")
        verbose_name_plural = _("learned model habits")
        constraints = [models.UniqueConstraint(fields=["model", "upstream", "switch"], name="one_habit_a_switch")]

    def __str__(self) -> str:
        return self.model
