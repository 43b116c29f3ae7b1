"""The people and rows that the vault's tests share."""

import json
from contextlib import contextmanager
from datetime import timedelta
from io import StringIO
from threading import Thread
from unittest import mock
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from chat.models import ApiKey, Conversation, Explanation, Message
from chat.reasoning_store import Capture, get_store
from reasoning_vault import holds, roles
from reasoning_vault.models import AuditEvent, Record, Role

PHRASE = "the heron stands in shallow water"


class Cast:
    """Each person is made on first use. A role's name gives its holder."""

    def __getattr__(self, name):
        user = User.objects.create_user(name, is_superuser=name == "superuser", is_staff=name in ("superuser", "staff"))
        if name in Role.values:
            roles.grant(roles.SHELL, user, Role(name))
        setattr(self, name, user)
        return user


@pytest.fixture
def cast(db, settings, tmp_path):
    settings.VAULT_KEYRING = tmp_path / "keyring"
    settings.VAULT_AUDIT_CHECKPOINTS = tmp_path / "audit.checkpoints"
    get_store().check_ready()
    return Cast()


def api(user, vault=True):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {ApiKey.objects.issue(user, vault=vault)[1]}")
    return client


def browser(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def run(*words):
    output = StringIO()
    call_command(*words, stdout=output)
    return output.getvalue()


def converse(user, policy="debugging"):
    """An opted-in conversation with a question, an answer and its explanation."""
    conversation = Conversation.objects.create(user=user, retain_reasoning=policy)
    Message.objects.create(conversation=conversation, role="user", content="Where is the bird?")
    answer = Message.objects.create(conversation=conversation, role="assistant", content="By the reeds.")
    Explanation.objects.create(message=answer, text="It was seen there.", model="demo")
    return conversation


def capture(user, conversation=None, **changes):
    fields = {
        "turn_id": uuid4(),
        "user_id": user.pk,
        "conversation_id": conversation and conversation.pk,
        "started_at": timezone.now(),
        "policy": "debugging",
        "model": "demo",
        "finish_reason": "stop",
        "reasoning": PHRASE,
        "summary": False,
        "question": "Where is the bird?",
        "answer": "By the reeds.",
        "names": [],
        "emails": [],
    }
    return Capture(**fields | changes)


def finish(turn):
    """What the end of a turn does. Says whether the reasoning was kept."""
    redacted = get_store().redact(turn)
    with transaction.atomic():
        return get_store().keep(redacted)


def keep(user, conversation=None, **changes):
    turn = capture(user, conversation, **changes)
    assert finish(turn)
    return Record.objects.get(turn=turn.turn_id)


def hold(user=None, conversation=None):
    return holds.place(roles.SHELL, "a dispute", user.username if user else "", conversation and conversation.pk)


def reveal(user, record, reason="a complaint"):
    return api(user).post(f"/api/vault/records/{record.pk}/reveal", {"reason": reason})


def events(action):
    return list(AuditEvent.objects.filter(action=action).order_by("number"))


def body_of(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode()


def lines_of(response):
    return [json.loads(line) for line in body_of(response).splitlines()]


@contextmanager
def later(**span):
    real = timezone.now
    with mock.patch("django.utils.timezone.now", side_effect=lambda: real() + timedelta(**span)):
        yield


class Meanwhile(Thread):
    """Runs a function on a connection of its own."""

    def __init__(self, function):
        super().__init__()
        self.function, self.value, self.error = function, None, None
        self.start()

    def run(self):
        try:
            self.value = self.function()
        except Exception as error:
            self.error = error
        finally:
            connection.close()

    def result(self):
        self.join(30)
        assert not self.is_alive()
        if self.error:
            raise self.error
        return self.value


def while_uncommitted(first, second):
    """Start `second` when `first` has run and not yet committed, which is when a race is lost."""
    with transaction.atomic():
        first()
        other = Meanwhile(second)
        other.join(0.25)  # long enough to finish, unless a lock stops it
    return other.result()
