"""Who is asking, which roles they have, and how roles are given and taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.errors import ChatError, invalid
from chat.models import ApiKey

from . import audit, metrics
from .models import Action, Grant, Policy, Role

DEFAULT_DAYS = 90
MAX_DAYS = 3650
LOGGED_DENIALS_PER_HOUR = 100  # for one actor; any account could otherwise fill a log that is never purged


@dataclass(frozen=True)
class Actor:
    name: str
    user: User | None = None  # None for the shell, which may do whatever has a command
    grants: Sequence[Grant] = ()
    obstacle: ChatError | None = None  # why the grants do not count for this request

    @classmethod
    def of(cls, request: Any) -> Self:
        """For a signed-in request of Django's or of REST framework's."""
        if not hasattr(request, "vault_actor"):
            user = request.user
            grants = list(Grant.objects.current().filter(user=user.pk)) if user.is_active else []
            obstacle = _obstacle(user, getattr(request, "auth", None)) if grants else None
            request.vault_actor = cls(user.get_username(), user, grants, obstacle)
        actor: Self = request.vault_actor
        return actor

    def has(self, role: Role) -> bool:
        return self.user is None or (self.obstacle is None and any(grant.role == role for grant in self.grants))

    def require(self, role: Role, wanted: str, record: UUID | None = None) -> None:
        if not self.has(role):
            missing = ChatError(403, "role_required", _("This needs the vault role “%s”.") % role.label)
            raise self.denied(self.obstacle or missing, wanted, record)

    def denied(self, error: ChatError, wanted: str, record: UUID | None = None) -> ChatError:
        """Log a refusal and hand it back to be raised. Call it outside a transaction, which the error would undo."""
        metrics.denials.labels(error.code).inc()
        if audit.in_last_hour(self.name, Action.DENIED).count() < LOGGED_DENIALS_PER_HOUR:
            audit.append(Action.DENIED, self.name, record=record, cause=error.code, wanted=wanted)
        return error

    def policies(self) -> list[int] | None:
        """The ids of the policies whose records a reviewer may read, or None for all."""
        scopes = [grant.policy_id for grant in self.grants if grant.role == Role.REVIEWER and not self.obstacle]
        return None if None in scopes else [scope for scope in scopes if scope]


SHELL = Actor(audit.SHELL)


def _obstacle(user: Any, key: ApiKey | None) -> ChatError | None:
    if user.is_superuser:
        return ChatError(403, "superuser", _("A superuser cannot hold a vault role. Use a separate account."))
    if key is not None:
        return None if key.vault else ChatError(403, "vault_key_required", _("This key was not made with --vault."))
    if settings.VAULT_REQUIRE_TOTP and not user.is_verified():
        message = _("Vault roles need a second factor. Add one at /account/security, and sign in with it.")
        return ChatError(403, "second_factor_required", message)
    return None


def grant(actor: Actor, user: User, role: Role, days: int = DEFAULT_DAYS, policy: Policy | None = None) -> Grant:
    """Give a role, in place of any that the user has for the same policy."""
    actor.require(Role.CUSTODIAN, "grant")
    if user == actor.user:
        raise actor.denied(ChatError(403, "self_grant", _("Nobody grants a role to themselves.")), "grant")
    if user.is_superuser:
        message = _("A superuser cannot hold a vault role. Use a separate account.")
        raise actor.denied(ChatError(403, "superuser", message), "grant")
    if not 1 <= days <= MAX_DAYS:
        raise invalid(_("A grant lasts from 1 to %d days.") % MAX_DAYS, "days")
    if policy and role != Role.REVIEWER:
        raise invalid(_("Only a reviewer's grant can be limited to a policy."), "policy")
    with transaction.atomic():
        User.objects.filter(pk=user.pk).update(is_staff=True)  # opens the admin's door, and gives no permission
        Grant.objects.filter(user=user, role=role, policy=policy).delete()
        expiry = timezone.now() + timedelta(days=days)
        made = Grant.objects.create(user=user, role=role, policy=policy, granted_by=actor.name, expires_at=expiry)
        audit.append(Action.GRANT, actor.name, subject=user.pk, days=days, **_described(made))
    return made


def revoke(actor: Actor, grants: QuerySet[Grant]) -> int:
    actor.require(Role.CUSTODIAN, "revoke")
    ended = list(grants.select_related("user", "policy"))
    with transaction.atomic():
        Grant.objects.filter(pk__in=[each.pk for each in ended]).delete()
        for each in ended:
            audit.append(Action.REVOKE, actor.name, subject=each.user_id, **_described(each))
    return len(ended)


def _described(grant: Grant) -> dict[str, Any]:
    return {"user": grant.user.username, "role": grant.role, "policy": grant.policy.name if grant.policy else None}
