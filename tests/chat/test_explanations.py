from uuid import uuid4

import pytest
from django.contrib.auth.models import User

from chat import explanations
from chat.errors import ChatError
from chat.models import Conversation, Replay
from chat.turns import replays
from chat.turns.order import Idempotency, Reply, Result

ONCE = Idempotency("explanation", "")


def explain(finish_reason):
    user = User.objects.create_user("ann")
    answer = Conversation.objects.create(user=user).messages.create(role="assistant", content="Yes.")
    result = Result(turn=uuid4(), conversation=None, model="plain", replies=[Reply("Because.", [], finish_reason)])
    replays.claim(user.pk, ONCE, result.turn)
    replays.complete(user.pk, ONCE, result)
    return user, explanations.save(answer, result, ONCE)


def test_a_request_that_just_missed_the_explanation_does_not_pay_again(db):
    user, saved = explain("stop")
    assert (saved.text, Replay.objects.get().result) == ("Because.", "")
    with pytest.raises(ChatError, match="request_in_progress"):
        replays.claim(user.pk, ONCE, uuid4())


def test_an_unfinished_explanation_can_be_asked_for_again_at_once(db):
    user, saved = explain("length")
    assert saved is None
    assert replays.claim(user.pk, ONCE, uuid4()) is None
