"""Every write of an assistant's row is cleaned again."""

import pytest
from django.core import serializers
from django.db.models import F, Value
from django.db.models.functions import Concat
from prometheus_client import REGISTRY

from chat.models import Conversation, Message
from chat.providers import prompt
from chat.providers.events import ToolCall
from chat.sql import Statements

DIRTY = "<think>private</think>Answer"
CALLS = [{"id": "c1", "name": "grep", "arguments": '{"for": "<think>x</think>"}'}]


@pytest.fixture
def conversation(django_user_model):
    return Conversation.objects.create(user=django_user_model.objects.create_user("alice"))


def row(conversation, role="assistant", content=DIRTY):
    return Message(conversation=conversation, role=role, content=content, tool_calls=CALLS)


def saved(conversation, role="assistant", content="Answer"):
    message = row(conversation, role, content)
    message.save()
    return message


def bulk_update(conversation):
    message = saved(conversation)
    message.content = DIRTY
    Message.objects.bulk_update([message], ["content"])


def change_role(conversation):
    message = saved(conversation, "user", DIRTY)
    message.role = "assistant"
    message.save(update_fields=["role"])


def load_data(conversation):
    [loaded] = serializers.deserialize("json", serializers.serialize("json", [row(conversation)]))
    loaded.save()


WRITES = {
    "save": lambda it: row(it).save(),
    "create": lambda it: it.messages.create(role="assistant", content=DIRTY, tool_calls=CALLS),
    "bulk_create": lambda it: Message.objects.bulk_create(row(it) for _ in range(1)),
    "update": lambda it: saved(it) and it.messages.update(content=DIRTY),
    "update with an expression": lambda it: (
        saved(it) and it.messages.update(content=Concat(Value("<think>private</think>"), F("content")))
    ),
    "update of the role": lambda it: saved(it, "user", DIRTY) and it.messages.update(role="assistant"),
    "bulk_update": bulk_update,
    "save of the role": change_role,
    "loaddata": load_data,
    "a turn": lambda it: Statements().append(it.pk, prompt.Message("assistant", DIRTY, [ToolCall(**CALLS[0])])),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_reasoning_is_removed_and_counted_and_tool_calls_are_kept(conversation, write):
    before = REGISTRY.get_sample_value("thinkvault_history_guard_hits_total")
    write(conversation)
    assert list(Message.objects.values_list("content", "tool_calls")) == [("Answer", CALLS)]
    assert REGISTRY.get_sample_value("thinkvault_history_guard_hits_total") == before + 1


def test_other_roles_are_left_alone(conversation):
    for role in ("user", "assistant", "tool"):
        saved(conversation, role)
    assert conversation.messages.update(content=DIRTY) == 3
    assert list(conversation.messages.order_by("pk").values_list("content", flat=True)) == [DIRTY, "Answer", DIRTY]
