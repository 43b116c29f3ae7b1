from typing import Any

from django.apps import AppConfig
from django.apps.registry import Apps
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


def create_first_policy(using: str, apps: Apps | None = None, **kwargs: Any) -> None:
    from .models import Policy

    migrated = apps is None or "reasoning_vault" in apps.app_configs  # flush passes no `apps`
    if migrated and not Policy.objects.using(using).exists():
        purpose = "Finding and fixing faults in answers"
        Policy.objects.using(using).create(name="debugging", keep_seconds=30 * 86400, purpose=purpose, default=True)


class VaultConfig(AppConfig):
    name = "reasoning_vault"
    verbose_name = _("Reasoning vault")

    def ready(self) -> None:
        post_migrate.connect(create_first_policy, sender=self)
