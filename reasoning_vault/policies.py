"""Choosing and changing retention policies."""

import re
from typing import Any, Literal

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.errors import ChatError, invalid

from . import audit
from .locks import Lock
from .models import Action, Policy, Role
from .roles import Actor
from .sql import Statements

NAME = re.compile(r"[^\W_][\w.-]{0,99}")
RESERVED_NAMES = {"true", "false"}  # `retain_reasoning` means something else by them
UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
MAX_KEEP = 36500 * UNITS["d"]
MAX_PURPOSE = 500


def parse_duration(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,12})\s*([dhms])", text.strip().lower())):
        raise invalid(_("Write a duration as a whole number and s, m, h or d, such as 30d."), "keep")
    return int(match[1]) * UNITS[match[2]]


def format_duration(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in UNITS.items() if seconds % size == 0)


def lookup(name: str) -> Policy | None:
    name = name.strip().lower()
    return Policy.objects.filter(name=name).first() if NAME.fullmatch(name) else None


def find_policy(name: str) -> Policy:
    if policy := lookup(name):
        return policy
    raise ChatError(404, "not_found", _("There is no policy of this name."), param="policy")


def resolve(choice: Literal[True] | str) -> str:
    wanted = None if choice is True else choice.strip().lower()
    if (wanted is None or NAME.fullmatch(wanted)) and (name := Statements().active_policy(wanted)):
        return name
    policy = Policy.objects.filter(default=True).first() if choice is True else lookup(choice)
    problem = f"The retention policy {policy} is switched off." if policy else "There is no such retention policy."
    raise ChatError(400, "policy_unavailable", f"{problem} See /api/policies.", param="retain_reasoning")


def save_policy(actor: Actor, name: str, **changes: Any) -> Policy:
    """Create a policy or change it. `changes` are any of keep_seconds, purpose, active and default."""
    actor.require(Role.CUSTODIAN, "policy")
    name = name.strip().lower()
    if not NAME.fullmatch(name) or name in RESERVED_NAMES:
        raise invalid(_("A policy's name is up to 100 letters, digits and . - _, and not true or false."), "name")
    with transaction.atomic():
        Lock.SEALING.take()  # no record is made under the old terms after this
        policy = lookup(name) or Policy(name=name)
        _check(policy, changes)
        if policy.pk and changes.get("keep_seconds", policy.keep_seconds) < policy.keep_seconds:
            policy.shortenings.create(at=timezone.now(), keep_seconds=changes["keep_seconds"])
        if changes.get("default"):
            Policy.objects.filter(default=True).update(default=False)
        for field, value in changes.items():
            setattr(policy, field, value)
        policy.save()
        audit.append(Action.POLICY, actor.name, policy=name, **changes)
    return policy


def _check(policy: Policy, changes: dict[str, Any]) -> None:
    if not policy.pk and "keep_seconds" not in changes:
        raise invalid(_("A new policy needs a time to keep records for."), "keep")
    if not 1 <= changes.get("keep_seconds", 1) <= MAX_KEEP:
        raise invalid(_("A policy keeps records for between 1s and %s.") % format_duration(MAX_KEEP), "keep")
    if len(changes.get("purpose", "")) > MAX_PURPOSE:
        raise invalid(_("A purpose has at most %d characters.") % MAX_PURPOSE, "purpose")
    if policy.default and changes.get("default") is False:
        raise invalid(_("Make another policy the default instead."), "default")
