"""Legal holds. A hold preserves, and gives nobody a role."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chat.errors import ChatError, invalid
from chat.models import Conversation
from chat.users import find_user

from . import audit, retention
from .capture import redact_reason
from .locks import Lock
from .models import Action, Hold, Role
from .roles import Actor


def place(actor: Actor, reason: str, user: str = "", conversation: UUID | None = None) -> Hold:
    """Once this returns, nothing that it covers is deleted."""
    actor.require(Role.CUSTODIAN, "hold")
    if bool(user) == bool(conversation):
        raise invalid(_("Name either a user or a conversation."))
    logged_reason = redact_reason(reason, [_unsaved(user, conversation).owner])
    with transaction.atomic():
        Lock.HOLDS.take()  # waits for the batches that are being deleted, which may take the subject with them
        hold = _unsaved(user, conversation)
        hold.reason, hold.placed_by = reason, actor.name
        hold.save()
        audit.append(Action.HOLD, actor.name, reason=logged_reason, **_described(hold))
    return hold


def release(actor: Actor, holds: QuerySet[Hold]) -> int:
    """End holds, and remove what only they preserved of the data that owners have deleted."""
    actor.require(Role.CUSTODIAN, "release")
    ended = list(holds.select_related("user", "conversation__user"))
    if any(hold.owner == actor.user for hold in ended):
        message = _("Another custodian must release a hold on your own data.")
        raise actor.denied(ChatError(403, "own_hold", message), "release")
    if ended:
        with transaction.atomic():
            Hold.objects.filter(pk__in=[hold.pk for hold in ended]).delete()
            for hold in ended:
                audit.append(Action.RELEASE, actor.name, **_described(hold))
        retention.remove_released(actor.name)
    return len(ended)


def _unsaved(user: str, conversation: UUID | None) -> Hold:
    if conversation is None:
        return Hold(user=find_user(user))
    if found := Conversation.objects.filter(pk=conversation).first():
        return Hold(conversation=found)
    raise ChatError(404, "not_found", _("There is no conversation with this id."), param="conversation")


def _described(hold: Hold) -> dict[str, Any]:
    conversation = str(hold.conversation_id) if hold.conversation_id else None
    return {"subject": hold.owner.pk, "hold": hold.pk, "conversation": conversation}
