from datetime import timedelta

import pytest
from django.conf import settings
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.utils import timezone

from chat import deletion
from chat.reasoning_store import get_store
from project.celery import app
from reasoning_vault import audit, retention, tasks
from reasoning_vault.models import Policy, Record
from tests.reasoning_vault.cast import Meanwhile, api, body_of, browser, events, hold, keep, later, reveal, run

POLICIES = "/admin/reasoning_vault/policy/"


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch):
    monkeypatch.setattr(deletion, "BATCH_SIZE", 2)


def test_an_expired_record_is_unreadable_before_any_purge(cast):
    record = keep(cast.owner)
    with later(days=29):
        assert reveal(cast.reviewer, record).status_code == 200
    with later(days=30):
        assert reveal(cast.reviewer, record).status_code == 404
        assert api(cast.reviewer).get("/api/vault/records").json()["results"] == []
        assert api(cast.owner).get("/api/me/records").json()["results"] == []
    assert Record.objects.count() == 1


def test_the_purge_removes_the_expired_and_nothing_else(cast):
    hold(cast.stranger)
    held = [keep(user) for user in [cast.owner, cast.stranger] * 5][1::2]
    with later(days=2):
        fresh = keep(cast.owner)
    with later(days=31):
        assert run("purge", "--dry-run") == "Would remove records: 5.\n"
        assert Record.objects.count() == 11
        assert [run("purge"), run("purge")] == ["Removed records: 5.\n", "Removed nothing.\n"]
    assert set(Record.objects.all()) == {fresh, *held}
    assert [event.details for event in events("purge")] == [{"deleted": {"records": 5}}]


def test_a_shorter_policy_applies_at_once_and_for_good_and_a_longer_one_to_new_records(cast):
    before = keep(cast.owner)
    run("policy", "debugging", "--keep", "1h")
    during = keep(cast.owner)
    run("policy", "debugging", "--keep", " 60 D ")
    after = keep(cast.owner)

    lives = [record.ends_at - record.created_at for record in (before, during, after)]
    assert lives == [timedelta(hours=1), timedelta(hours=1), timedelta(days=60)]
    assert reveal(cast.reviewer, before).status_code == 200
    with later(hours=1):
        assert [reveal(cast.reviewer, record).status_code for record in (before, during, after)] == [404, 404, 200]
        assert run("purge", "--dry-run") == "Would remove records: 2.\n"
        run("purge")
    assert Record.objects.get() == after


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("new --keep 30", "such as 30d"),
        ("new --keep 0s", "between 1s"),
        ("new --keep 999999999999d", "between 1s"),
        ("new --default", "needs a time"),
        ("true --keep 1d", "not true or false"),
        ("missing", "no policy"),
    ],
)
def test_a_bad_policy_is_refused(cast, words, complaint):
    with pytest.raises(CommandError, match=complaint):
        run("policy", *words.split())
    assert Policy.objects.count() == 1


def test_the_default_can_move(cast):
    assert (
        run("policy", "Safety", "--keep", "48h", "--default") == "safety keeps records for 2d (active, the default).\n"
    )
    assert get_store().resolve_policy(True) == "safety"


def test_adding_a_policy_in_the_admin_cannot_shorten_one_that_exists(cast):
    assert browser(cast.custodian).post(f"{POLICIES}add/", {"name": "Debugging", "keep": "1s"}).status_code == 400
    assert not events("policy")


@pytest.mark.django_db(transaction=True)
def test_a_failure_keeps_the_finished_batches_and_is_no_success(cast):
    deletes = []

    def fail_second_batch(execute, sql, *args):
        if sql.startswith('DELETE FROM "reasoning_vault_record"') and (deletes.append(sql) or len(deletes) == 2):
            raise OperationalError
        return execute(sql, *args)

    for _ in range(5):
        keep(cast.owner)
    with later(days=31):
        with connection.execute_wrapper(fail_second_batch), pytest.raises(OperationalError):
            run("purge")
        assert retention.status() == (None, 3, True)
        run("purge")
    assert [event.details["deleted"]["records"] for event in events("purge")] == [2, 3]


@pytest.mark.django_db(transaction=True)
def test_two_purges_at_once_share_the_work(cast):
    for _ in range(11):
        keep(cast.owner)
    then = timezone.now() + timedelta(days=31)
    purges = [Meanwhile(lambda: retention.purge(then, audit.SCHEDULE)) for _ in range(2)]
    assert sum(purge.result()["records"] for purge in purges) == 11
    assert (Record.objects.count(), audit.verify().problems) == (0, [])


def test_an_overdue_purge_shows_in_the_admin_and_the_metrics(cast):
    keep(cast.owner)
    tasks.purge.apply().get()
    assert "overdue" not in body_of(browser(cast.custodian).get(POLICIES))
    with later(days=31):
        page = browser(cast.custodian).get(POLICIES)
        gauges = {metric.name: metric.samples[0].value for metric in get_store().collect_metrics()}
    assert ("The purge is overdue" in body_of(page), page.context["purge"].backlog) == (True, 1)
    assert (gauges["thinkvault_purge_backlog"], gauges["thinkvault_purge_age_seconds"] // 86400) == (1, 31)


def test_beat_schedules_the_tasks():
    scheduled = {entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()}
    assert {tasks.purge.name, tasks.verify_audit.name} <= scheduled & set(app.tasks)
