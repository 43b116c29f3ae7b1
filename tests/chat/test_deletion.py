# ruff: noqa: F811  (tests take the imported fixture by its name)
from datetime import date, timedelta
from uuid import uuid4

import pytest
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.db.models import Sum
from django.utils import timezone
from django_otp.plugins.otp_totp.models import TOTPDevice

from chat import deletion, tasks
from chat.models import ApiKey, Conversation, DailyUsage, Explanation, Message, Replay, Turn
from reasoning_vault.models import Erasure, Record
from tests.reasoning_vault.cast import body_of, browser, cast, converse, hold, keep, later  # noqa: F401

USERS = "/admin/auth/user/"


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch):
    monkeypatch.setattr(deletion, "BATCH_SIZE", 2)


def replay(user, conversation=None):
    tomorrow = timezone.now() + timedelta(days=1)
    fields = {"key": uuid4().hex, "turn": uuid4(), "result": "an answer", "expires_at": tomorrow}
    return Replay.objects.create(user=user, conversation=conversation, **fields)


def spend(user):
    Turn.objects.create(user=user, key="tv_1", conversation=uuid4(), input_tokens=5)
    DailyUsage.objects.create(user=user, key="tv_1", day=date(2027, 1, 1), input_tokens=5)


def test_walking_in_batches_meets_each_row_once_despite_ties(cast):
    conversations = [converse(cast.owner).pk for _ in range(5)]
    Conversation.objects.filter(pk__in=conversations[1:]).update(updated_at=timezone.now())
    walked = list(deletion.batches(Conversation.objects.all(), "updated_at"))
    assert [len(batch) for batch in walked] == [2, 2, 1]
    assert sorted(pk for batch in walked for pk in batch) == sorted(conversations)


@pytest.mark.parametrize(("delete", "left"), [(deletion.delete_conversation, 2), (deletion.clear_conversation, 3)])
def test_a_conversation_takes_its_own_rows_and_no_others(cast, delete, left):
    doomed, *others = (converse(cast.owner) for _ in range(3))
    Message.objects.bulk_create(Message(conversation=doomed, role="user") for _ in range(5))
    for conversation in (doomed, *others):
        keep(cast.owner, conversation)
        replay(cast.owner, conversation)

    delete(doomed)

    counts = [model.objects.count() for model in (Conversation, Message, Explanation, Record, Replay)]
    assert counts == [left, 4, 2, 2, 2]


def test_tidy_finishes_a_deletion_that_crashed(cast):
    keep(cast.owner, converse(cast.owner))
    Conversation.objects.update(deleted=True)
    tasks.tidy.apply().get()
    assert [model.objects.count() for model in (Conversation, Message, Record)] == [0, 0, 0]


def test_conversations_expire_only_if_the_operator_says_so(cast, settings):
    *idle, busy, used = (converse(cast.owner) for _ in range(5))
    replay(cast.owner)
    with later(days=400):
        tasks.tidy.apply().get()
        assert (Conversation.objects.count(), Replay.objects.count()) == (5, 0)

        settings.CHAT_RETENTION_DAYS = 30
        Conversation.objects.filter(pk=busy.pk).update(busy_until=timezone.now() + timedelta(seconds=30))
        Conversation.objects.filter(pk=used.pk).update(updated_at=timezone.now() - timedelta(days=29))
        assert deletion.tidy(timezone.now())["conversations"] == len(idle)
    assert set(Conversation.objects.all()) == {busy, used}


def test_ledger_totals_survive_without_the_person(cast):
    for user in (cast.owner, cast.colleague, cast.stranger):
        spend(user)
        replay(user)

    deletion.erase_user(cast.owner, by=None)
    deletion.erase_user(cast.colleague, by=None)

    for table in (Turn, DailyUsage):
        assert table.objects.aggregate(total=Sum("input_tokens")) == {"total": 15}
        assert table.objects.filter(user=None, key="").count() == 2
    assert Turn.objects.exclude(conversation=None).get().user == Replay.objects.get().user == cast.stranger


def delete_one(client, user):
    assert client.get(f"{USERS}{user.pk}/delete/").status_code == 200
    return client.post(f"{USERS}{user.pk}/delete/", {"post": "yes"}, follow=True)


def delete_selected(client, user):
    selection = {"action": "delete_selected", "_selected_action": user.pk}
    assert client.post(USERS, selection).status_code == 200
    return client.post(USERS, selection | {"post": "yes"}, follow=True)


@pytest.mark.parametrize("delete", [delete_one, delete_selected])
class TestDeletingAUserInTheAdmin:
    def test_is_an_erasure(self, cast, delete):
        keep(cast.owner, converse(cast.owner))
        spend(cast.owner)

        page = body_of(delete(browser(cast.superuser), cast.owner))

        receipt = Erasure.objects.get(erased_by="superuser")
        assert (str(receipt.pk) in page, receipt.deleted["records"]) == (True, 1)
        assert not User.objects.filter(username="owner").exists()
        assert (Turn.objects.get().key, LogEntry.objects.get().object_repr) == ("", f"#{cast.owner.pk}")

    def test_only_switches_a_held_account_off(self, cast, delete):
        keep(cast.owner, converse(cast.owner))
        hold(cast.owner)

        assert "A legal hold keeps the account" in body_of(delete(browser(cast.superuser), cast.owner))

        assert User.objects.get(username="owner").is_active is False
        assert (Record.objects.count(), Message.objects.count()) == (1, 2)


class TestASuperuserCannotBecomeAnyone:
    def test_by_setting_a_password_or_taking_a_name(self, cast):
        client, before = browser(cast.superuser), cast.reviewer.password
        secret = dict.fromkeys(["password", "password1", "password2"], "a-new-passphrase") | {"usable_password": "true"}

        client.post(f"{USERS}{cast.reviewer.pk}/password/", secret)
        changed = client.post(f"{USERS}{cast.reviewer.pk}/change/", secret | {"username": "old", "first_name": "Mei"})

        after = User.objects.get(pk=cast.reviewer.pk)
        assert (changed.status_code, after.first_name) == (302, "Mei")
        assert (after.username, after.password) == ("reviewer", before)

    def test_by_making_an_account(self, cast):
        client = browser(cast.superuser)
        for name in ("new", cast.reviewer.username.upper()):
            client.post(f"{USERS}add/", {"username": name, "password": "a-passphrase", "password1": "a-passphrase"})
        assert not User.objects.get(username="new").has_usable_password()
        assert not User.objects.filter(username="REVIEWER").exists()

    def test_by_issuing_or_taking_over_a_key(self, cast):
        client = browser(cast.superuser)
        own, _ = ApiKey.objects.issue(cast.superuser)
        for path in ("add/", f"{own.pk}/change/"):
            client.post(f"/admin/chat/apikey/{path}", {"user": cast.reviewer.pk, "name": "mine", "vault": "on"})
        assert not ApiKey.objects.filter(user=cast.reviewer).exists()

    def test_through_their_second_factor(self):
        assert not admin.site.is_registered(TOTPDevice)


def test_only_a_superuser_hands_out_powers(cast):
    cast.staff.user_permissions.set(Permission.objects.filter(codename="change_user"))
    form = {"is_active": "on", "is_staff": "on", "is_superuser": "on"}
    assert browser(cast.staff).post(f"{USERS}{cast.staff.pk}/change/", form).status_code == 302
    assert not User.objects.get(pk=cast.staff.pk).is_superuser
