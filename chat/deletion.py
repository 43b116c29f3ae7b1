"""Every way in which a history is deleted."""

from django.db.models import QuerySet

from .models import Conversation, Message
from .reasoning_store import get_store


def delete_conversation(conversation: Conversation) -> None:
    get_store().withdraw(conversation)
    conversation.delete()


def clear_conversation(conversation: Conversation) -> None:
    get_store().withdraw(conversation)
    delete_messages(conversation, conversation.messages.all())


def delete_messages(conversation: Conversation, messages: QuerySet[Message]) -> None:
    conversation.replays.exclude(result="").delete()
    messages.delete()
