import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User
from django.utils import timezone

from chat.admin.paging import CappedPaginator
from chat.models import ApiKey, Conversation, DailyUsage, Turn


@pytest.fixture
def ann(db):
    ann = User.objects.create_user("ann")
    ann.groups.add(Group.objects.create(name="sales"))
    return ann


def test_the_admins_charts(ann, admin_client):
    DailyUsage.objects.create(day=timezone.localdate(), model="a", output_tokens=200, reasoning_tokens=150)
    charts = admin_client.get("/admin/chat/dailyusage/").context["charts"]
    assert [(chart["total"], len(chart["bars"])) for chart in charts] == [("–", 0), ("200", 1), ("75%", 1), ("0", 0)]


def test_the_admin_shows_no_text_and_issues_no_key(ann, admin_client):
    conversation = Conversation.objects.create(user=ann, title="walrus", system="walrus")
    turn, (key, _) = Turn.objects.create(user=ann, finish_reason="stop"), ApiKey.objects.issue(ann)
    for row in (conversation, turn, key):
        listing = f"/admin/chat/{row._meta.model_name}/"
        for page in (admin_client.get(listing), admin_client.get(f"{listing}{row.pk}/change/")):
            assert page.status_code == 200
            assert "walrus" not in page.text
            assert key.digest not in page.text
    assert admin_client.get("/admin/chat/conversation/?title__contains=wal").status_code == 400
    assert admin_client.get("/admin/chat/apikey/add/").status_code == 403
    admin_client.post("/admin/chat/apikey/", {"action": "revoke", "_selected_action": key.pk})
    assert not ApiKey.objects.active().exists()


def test_a_list_says_when_it_stops_counting(ann, admin_client):
    Conversation.objects.bulk_create(Conversation(user=ann) for _ in range(CappedPaginator.most_rows - 1))
    assert "There may be more" not in admin_client.get("/admin/chat/conversation/").text
    Conversation.objects.bulk_create(Conversation(user=ann) for _ in range(5))
    assert "There may be more" in admin_client.get("/admin/chat/conversation/").text


def test_a_limit_is_set_in_the_admin_for_one_subject(ann, admin_client):
    both = {"user": ann.pk, "group": ann.groups.get().pk, "monthly_tokens": 5}
    assert "exactly one" in admin_client.post("/admin/chat/limit/add/", both).text
    assert "user ann" in admin_client.post("/admin/chat/limit/add/", both | {"group": ""}, follow=True).text
    admin_client.post(f"/admin/chat/limit/{ann.limit.pk}/change/", {"monthly_tokens": 7})
    assert User.objects.get(pk=ann.pk).limit.monthly_tokens == 7


def test_the_user_list_cannot_spell_out_a_password_hash(ann, admin_client):
    assert admin_client.get("/admin/auth/user/?password__regex=^md5").status_code == 400


def test_deleting_a_user_takes_their_name_off_the_admins_log(ann, admin_client):
    admin_client.post("/admin/chat/limit/add/", {"user": ann.pk, "monthly_tokens": 5})
    admin_client.post(f"/admin/auth/user/{ann.pk}/delete/", {"post": "yes"})
    assert list(LogEntry.objects.values_list("object_repr", flat=True)) == [f"#{ann.pk}"] * 2
