import hashlib
import secrets
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


def digest_of(secret: str) -> str:
    # A key has 256 random bits, so a fast hash is as safe as a slow one.
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def issue(self, user: User, **options: Any) -> tuple["ApiKey", str]:
        """A new key and its secret, which is stored nowhere."""
        prefix = f"tv_{secrets.token_hex(6)}"
        secret = f"{prefix}_{secrets.token_hex(32)}"
        return self.create(user=user, prefix=prefix, digest=digest_of(secret), **options), secret

    def active(self) -> Self:
        return self.filter(revoked_at=None, user__is_active=True)

    def find(self, secret: str) -> "ApiKey | None":
        return self.active().select_related("user").filter(digest=digest_of(secret)).first()

    def revoke(self) -> int:
        return self.filter(revoked_at=None).update(revoked_at=timezone.now())


class ApiKey(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_keys", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100, blank=True)
    prefix = models.CharField(_("prefix"), max_length=15, unique=True)
    digest = models.CharField(max_length=64, unique=True)
    allow_reasoning = models.BooleanField(_("may see live reasoning"), default=False)
    vault = models.BooleanField(_("carries vault roles"), default=False)
    retain_reasoning = models.CharField(_("retains reasoning under policy"), max_length=100, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    revoked_at = models.DateTimeField(_("revoked"), null=True, blank=True)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")

    def __str__(self) -> str:
        return self.prefix
