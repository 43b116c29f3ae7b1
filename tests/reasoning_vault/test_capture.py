import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chat import deletion
from chat.errors import ChatError
from chat.models import Conversation
from chat.reasoning_store import get_store
from reasoning_vault.models import CarryOver, Record
from tests.reasoning_vault.cast import PHRASE, capture, converse, finish, keep, later, reveal, run, while_uncommitted

store = get_store()


def test_a_turn_is_redacted_as_a_whole_and_sealed(cast):
    texts = {"question": "Write to ada@example.org", "reasoning": f"{PHRASE}; use ada@example.org", "summary": True}
    record = keep(cast.owner, **texts)

    assert PHRASE.encode() not in bytes(record.ciphertext)
    opened = reveal(cast.reviewer, record).json()
    assert (opened["question"], opened["reasoning"]) == ("Write to [EMAIL_1]", f"{PHRASE}; use [EMAIL_1]")
    assert opened["summary"] is True


def test_redacting_needs_no_database_and_keeping_no_audit_event(cast):
    turn = capture(cast.owner, converse(cast.owner))
    with CaptureQueriesContext(connection) as queries:
        redacted = store.redact(turn)
        assert len(queries) == 0
        assert store.keep(redacted)
    assert len(queries) == {"sqlite": 3, "postgresql": 4}[connection.vendor]
    assert not any("auditevent" in query["sql"] for query in queries)
    assert PHRASE not in repr(redacted)


def test_only_an_active_policy_can_be_opted_in_to(cast):
    assert store.resolve_policy(True) == store.resolve_policy(" Debugging ") == "debugging"
    run("policy", "debugging", "--no-active")
    for choice in (True, "debugging", "missing", "a\0b", "x" * 10**6):
        with pytest.raises(ChatError) as refusal:
            store.resolve_policy(choice)
        assert refusal.value.code == "policy_unavailable"
    assert not finish(capture(cast.owner))


def switch_off(user, conversation):
    Conversation.objects.filter(pk=conversation.pk).update(retain_reasoning="")
    store.withdraw(conversation)


CHANGES_OF_MIND = {
    "switching off": (True, switch_off),
    "deleting": (True, lambda user, conversation: deletion.delete_conversation(conversation)),
    "withdrawing": (True, lambda user, conversation: deletion.withdraw_everything(user)),
    "erasing": (True, lambda user, conversation: deletion.erase_user(user, by=user)),
    "withdrawing, stateless": (False, lambda user, conversation: deletion.withdraw_everything(user)),
    "erasing, stateless": (False, lambda user, conversation: deletion.erase_user(user, by=user)),
    "deleting the account, stateless": (False, lambda user, conversation: deletion.delete_account(user, by=None)),
}


@pytest.mark.parametrize(("stateful", "change"), CHANGES_OF_MIND.values(), ids=CHANGES_OF_MIND)
class TestAChangeOfMind:
    def test_during_the_turn_keeps_nothing(self, cast, stateful, change):
        conversation = converse(cast.owner) if stateful else None
        turn, anothers = capture(cast.owner, conversation), capture(cast.stranger)
        change(cast.owner, conversation)
        assert (finish(turn), finish(anothers)) == (False, True)

    @pytest.mark.django_db(transaction=True)
    def test_as_the_turn_commits_still_finds_the_record(self, cast, stateful, change):
        owner = cast.owner
        conversation = converse(owner) if stateful else None
        while_uncommitted(lambda: keep(owner, conversation), lambda: change(owner, conversation))
        assert not Record.objects.exists()


def test_a_user_can_opt_in_again_after_withdrawing(cast):
    deletion.withdraw_everything(cast.owner)
    assert finish(capture(cast.owner))


def test_carry_over_returns_only_to_its_user_model_and_step(cast):
    store.carry(cast.owner.pk, None, "demo", ["a", "b"], b"older")
    store.carry(cast.owner.pk, None, "demo", ["a", "b"], b"state")

    assert store.recall(cast.owner.pk, "demo", [["a"], ["b", "a"], ["a,b"]]) == [None, b"state", None]
    assert store.recall(cast.owner.pk, "other", [["a", "b"]]) == [None]
    assert store.recall(cast.stranger.pk, "demo", [["a", "b"]]) == [None]
    CarryOver.objects.update(user=cast.stranger)
    assert store.recall(cast.stranger.pk, "demo", [["a", "b"]]) == [None]


def test_carry_over_ends_with_its_loop_or_its_hour(cast):
    for user, model in [(cast.owner, "demo"), (cast.owner, "backup"), (cast.stranger, "demo")]:
        store.carry(user.pk, None, model, ["a"], b"state")

    store.forget(cast.owner.pk, [["a"]])

    assert CarryOver.objects.get().user == cast.stranger
    with later(minutes=59):
        assert store.recall(cast.stranger.pk, "demo", [["a"]]) == [b"state"]
    with later(minutes=61):
        assert store.recall(cast.stranger.pk, "demo", [["a"]]) == [None]
        assert run("purge") == "Removed carryovers: 1.\n"
