"""Histories: plain rows that any version and any provider can read, with no reasoning in them."""

import uuid
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chat import metrics
from chat.reasoning import clean

Row = TypeVar("Row", bound="Holdable")


class Held(NamedTuple):
    """The ids that are under a legal hold."""

    users: frozenset[int] = frozenset()
    conversations: frozenset[uuid.UUID] = frozenset()


class HoldableQuerySet(models.QuerySet[Row]):
    def visible(self) -> Self:
        return self.filter(deleted=False)

    def held(self, held: Held) -> Self:
        return self.filter(self.model.under(held))

    def unheld(self, held: Held) -> Self:
        return self.exclude(self.model.under(held)) if any(held) else self

    def refuse_if_held(self) -> None:
        from chat.reasoning_store import get_store  # which imports this module

        if row := self.held(get_store().held()).only("pk").first():
            raise models.ProtectedError("Rows under a legal hold cannot be deleted.", {row})

    def delete(self) -> tuple[int, dict[str, int]]:
        with transaction.atomic():
            self.refuse_if_held()
            return super().delete()

    delete.alters_data = delete.queryset_only = True  # type: ignore[attr-defined]


class Holdable(models.Model):
    """A row that a legal hold preserves. Cascades start at a guarded row or at a user, whom the hold protects."""

    path_to_user: ClassVar[str]
    path_to_conversation: ClassVar[str]

    class Meta:
        abstract = True

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic():
            HoldableQuerySet(type(self)).filter(pk=self.pk).refuse_if_held()
            return super().delete(*args, **kwargs)

    @classmethod
    def under(cls, held: Held) -> models.Q:
        by_user = models.Q((f"{cls.path_to_user}__in", held.users))
        return by_user | models.Q((f"{cls.path_to_conversation}__in", held.conversations))


class ConversationQuerySet(HoldableQuerySet["Conversation"]):
    pass


class Conversation(Holdable):
    path_to_user = "user"
    path_to_conversation = "pk"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="conversations", db_index=False, verbose_name=_("user")
    )
    title = models.CharField(max_length=200, blank=True)
    system = models.TextField(blank=True)
    model = models.CharField(_("model"), max_length=200, blank=True)
    retain_reasoning = models.CharField(_("retains reasoning under policy"), max_length=100, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now, db_index=True)
    # A lease, not a lock: the turn renews it, so a crashed server frees the conversation by itself.
    busy_turn = models.UUIDField(null=True, editable=False)
    busy_until = models.DateTimeField(null=True, editable=False)
    deleted = models.BooleanField(default=False)  # gone for its owner; the row stays only under a legal hold

    objects = ConversationQuerySet.as_manager()

    class Meta:
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")
        permissions = [("view_live_reasoning", _("Can watch live reasoning"))]
        indexes = [
            models.Index(fields=["user", "-updated_at"], name="conversation_by_owner"),
            models.Index(fields=["id"], condition=models.Q(deleted=True), name="conversation_deleted"),
        ]

    def __str__(self) -> str:
        return str(self.id)  # never the title, which is the user's text


def guarded(role: str, content: str) -> str:
    """The history guard: an assistant's text is cleaned again on every write, whoever writes it."""
    if role != "assistant" or (cleaned := clean(content)) == content:
        return content
    metrics.history_guard_hits.inc()
    return cleaned


class MessageQuerySet(HoldableQuerySet["Message"]):
    def bulk_create(self, objs: Iterable["Message"], *args: Any, **kwargs: Any) -> list["Message"]:
        messages = list(objs)
        for message in messages:
            message.content = guarded(message.role, message.content)
        return super().bulk_create(messages, *args, **kwargs)

    def update(self, **changes: Any) -> int:
        """Also guards bulk_update(). New values are worked out first, so reasoning never touches the disk."""
        if not changes.keys() & {"role", "content"}:
            return super().update(**changes)
        values = (changes.get(name, models.F(name)) for name in ("role", "content"))
        role, content = (value if hasattr(value, "resolve_expression") else models.Value(value) for value in values)
        with transaction.atomic(self.db):
            rows = self.values_list(
                "pk", *(models.ExpressionWrapper(new, models.TextField()) for new in (role, content))
            )
            cleaned = {pk: safe for pk, who, text in rows.iterator() if (safe := guarded(who, text)) != text}
            count = models.QuerySet.update(self.exclude(pk__in=cleaned), **changes)
            unguarded: models.QuerySet[Message] = models.QuerySet(self.model, using=self.db)
            return count + sum(
                unguarded.filter(pk=pk).update(**changes | {"content": safe}) for pk, safe in cleaned.items()
            )


class Message(Holdable):
    """Its id is its place in the conversation."""

    path_to_user = "conversation__user"
    path_to_conversation = "conversation"

    class Role(models.TextChoices):
        SYSTEM = "system"
        USER = "user"
        ASSISTANT = "assistant"
        TOOL = "tool"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    role = models.CharField(max_length=9, choices=Role)
    content = models.TextField(blank=True)
    tool_calls = models.JSONField(default=list, blank=True)  # [{"id", "name", "arguments": JSON text}]
    tool_call_id = models.TextField(blank=True)
    turn = models.UUIDField(null=True, blank=True)  # of an assistant's message, unless it was imported
    created_at = models.DateTimeField(default=timezone.now)
    deleted = models.BooleanField(default=False)  # as for a conversation

    objects = MessageQuerySet.as_manager()

    class Meta:
        base_manager_name = "objects"
        indexes = [
            models.Index(fields=["conversation", "id"], name="message_in_order"),
            models.Index(fields=["turn"], condition=models.Q(turn__isnull=False), name="message_by_turn"),
            models.Index(fields=["conversation"], condition=models.Q(deleted=True), name="message_deleted"),
        ]

    def __str__(self) -> str:
        return f"{self.role} message {self.pk}"

    def save(self, **options: Any) -> None:
        if "role" in (fields := options.get("update_fields") or ()):
            options["update_fields"] = {*fields, "content"}  # a row that becomes an assistant's is cleaned too
        super().save(**options)


@receiver(pre_save, sender=Message)  # a signal, because loaddata does not call save()
def guard_message(instance: Message, **kwargs: Any) -> None:
    instance.content = guarded(instance.role, instance.content)


class Explanation(Holdable):
    """An account of an answer, written afterwards from the visible conversation. It is never sent to a model."""

    path_to_user = "message__conversation__user"
    path_to_conversation = "message__conversation"

    message = models.OneToOneField(Message, models.CASCADE, related_name="explanation")
    text = models.TextField()
    model = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    objects = HoldableQuerySet.as_manager()

    def __str__(self) -> str:
        return f"explanation of message {self.message_id}"
