import pytest
from django.contrib.auth.models import User
from django.db.models import ProtectedError
from django.test import override_settings

from chat import deletion
from chat.errors import ChatError
from chat.models import Conversation, Explanation, Message
from chat.reasoning_store import get_store
from reasoning_vault import holds, roles
from reasoning_vault.models import Hold, Record
from tests.reasoning_vault.cast import PHRASE, api, converse, hold, keep, later, reveal, run, while_uncommitted

PRESERVED = [1, 2, 1, 1]


def rows():
    return [model.objects.count() for model in (Conversation, Message, Explanation, Record)]


def purge(conversation):
    with later(days=31):
        run("purge")


def age_out(conversation):
    with later(days=2), override_settings(CHAT_RETENTION_DAYS=1):
        run("purge")


# Each way to lose data, and the rows that it leaves when nothing is held.
LOSSES = {
    "purge": (purge, [1, 2, 1, 0]),
    "withdrawal": (get_store().withdraw, [1, 2, 1, 0]),
    "withdrawal of everything": (lambda conversation: deletion.withdraw_everything(conversation.user), [1, 2, 1, 0]),
    "message delete": (lambda c: deletion.delete_messages(c, c.messages.filter(role="assistant")), [1, 1, 0, 1]),
    "clearing": (deletion.clear_conversation, [1, 0, 0, 0]),
    "conversation delete": (deletion.delete_conversation, [0, 0, 0, 0]),
    "chat retention": (age_out, [0, 0, 0, 0]),
    "erasure": (lambda conversation: deletion.erase_user(conversation.user, by=None), [0, 0, 0, 0]),
    "user delete": (lambda conversation: deletion.delete_account(conversation.user, by=None), [0, 0, 0, 0]),
}
each_loss = pytest.mark.parametrize(("lose", "left"), LOSSES.values(), ids=LOSSES)


@pytest.fixture
def conversation(cast):
    conversation = converse(cast.owner)
    keep(cast.owner, conversation)
    return conversation


@pytest.fixture(params=["user", "conversation"])
def place(request, conversation):
    return lambda: hold(conversation.user) if request.param == "user" else hold(conversation=conversation)


@each_loss
def test_a_hold_defers_the_loss_until_its_release(cast, conversation, place, lose, left):
    placed = place()
    lose(conversation)
    run("purge")
    assert rows() == PRESERVED

    assert api(cast.custodian).delete(f"/api/vault/holds/{placed.pk}").status_code == 204
    if lose is purge:
        purge(conversation)
    assert rows() == left


@each_loss
def test_anothers_hold_defers_nothing(cast, conversation, lose, left):
    hold(cast.stranger)
    lose(conversation)
    assert rows() == left


@each_loss
@pytest.mark.django_db(transaction=True)
def test_a_loss_that_races_a_hold_waits_for_it(conversation, place, lose, left):
    while_uncommitted(place, lambda: lose(conversation))
    assert rows() == PRESERVED
    assert User.objects.filter(username="owner").exists()


@pytest.mark.django_db(transaction=True)
def test_a_hold_that_comes_too_late_says_so(conversation):
    with pytest.raises(ChatError) as refusal:
        while_uncommitted(lambda: deletion.delete_conversation(conversation), lambda: hold(conversation=conversation))
    assert (refusal.value.status, Hold.objects.count()) == (404, 0)


@pytest.mark.parametrize("model", [User, Conversation, Message, Explanation, Record])
def test_cascades_and_bulk_deletes_are_refused(place, model):
    place()
    with pytest.raises(ProtectedError):
        model.objects.all().delete()
    with pytest.raises(ProtectedError):
        model.objects.first().delete()
    assert rows() == PRESERVED


def test_held_data_is_gone_for_its_owner_and_open_only_to_reviewers(cast, conversation, place):
    place()
    owner, record = api(cast.owner), Record.objects.get()
    receipt = owner.post("/api/me/erase", {"confirm": "owner"}).json()

    assert receipt["deferred"] == {"conversations": 1, "messages": 2, "explanations": 1, "records": 1}
    assert owner.get(f"/api/conversations/{conversation.pk}").status_code == 404
    assert owner.get("/api/me/records").json()["results"] == []
    assert b"".join(owner.get("/api/me/export")).endswith(b'"conversations":[],\n"records":[]}\n')
    with later(days=31):
        assert reveal(cast.reviewer, record).json()["reasoning"] == PHRASE
        assert reveal(cast.custodian, record).status_code == 403


def test_a_conversations_hold_spares_nothing_else_of_its_owner(cast, conversation):
    hold(conversation=conversation)
    keep(cast.owner, converse(cast.owner))
    keep(cast.owner)
    deletion.erase_user(cast.owner, by=None)
    assert rows() == PRESERVED


def test_data_stays_until_its_last_hold_is_released(cast, conversation):
    first, _ = hold(cast.owner), hold(conversation=conversation)
    deletion.delete_conversation(conversation)
    holds.release(roles.SHELL, Hold.objects.filter(pk=first.pk))
    assert rows() == PRESERVED


def test_a_custodian_cannot_release_a_hold_on_their_own_data(cast):
    refusal = api(cast.custodian).delete(f"/api/vault/holds/{hold(cast.custodian).pk}")
    assert (refusal.json()["error"]["code"], Hold.objects.count()) == ("own_hold", 1)
