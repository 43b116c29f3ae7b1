import logging
from collections import Counter

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from chat.reasoning_store import get_store
from reasoning_vault import audit, tasks
from reasoning_vault.models import Action, AuditEvent
from tests.reasoning_vault.cast import api, body_of, browser, hold, keep, later, lines_of, reveal, run

pytestmark = pytest.mark.django_db(transaction=True)


def event(number):
    return AuditEvent.objects.filter(number=number)


def swap():
    for old, new in [(2, 9), (3, 2), (9, 3)]:
        event(old).update(number=new)


def cut_and_go_on():
    event(4).delete()
    audit.append(Action.PURGE, audit.SHELL)


TAMPERING = {
    "actor": (lambda: event(2).update(actor="nobody"), "Event 2 was changed"),
    "action": (lambda: event(2).update(action="label"), "Event 2 was changed"),
    "reason": (lambda: event(2).update(reason=""), "Event 2 was changed"),
    "subject": (lambda: event(2).update(subject=None), "Event 2 was changed"),
    "details": (lambda: event(2).update(details={}), "Event 2 was changed"),
    "time": (lambda: event(4).update(at=timezone.now()), "Event 4 was changed"),
    "removed": (lambda: event(2).delete(), "Event 2 is missing"),
    "first removed": (lambda: event(1).delete(), "Event 1 is missing"),
    "reordered": (swap, "Event 2 was changed or moved"),
    "cut off": (lambda: event(4).delete(), "Event 4 has a checkpoint"),
    "emptied": (lambda: AuditEvent.objects.all().delete(), "Event 1 has a checkpoint"),
    "cut off and continued": (cut_and_go_on, "Event 4 differs from its checkpoint"),
}


@pytest.mark.parametrize(("tamper", "finding"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_is_found(cast, monkeypatch, tamper, finding):
    monkeypatch.setattr(audit, "PAGE_SIZE", 3)
    for number in range(4):
        audit.append(Action.READ, "mei", subject=7, reason="why", place=number)
    assert run("verifyaudit") == "The audit chain is intact. Events: 4.\n"
    tamper()
    with pytest.raises(CommandError, match=finding):
        run("verifyaudit")


def test_a_lost_checkpoint_file_is_a_finding(cast, settings):
    audit.append(Action.PURGE, audit.SHELL)
    settings.VAULT_AUDIT_CHECKPOINTS.unlink()
    assert "checkpoint file is missing" in audit.verify().problems[0]


def test_only_committed_events_reach_the_file_and_the_log(cast, settings, caplog):
    caplog.set_level(logging.INFO, "reasoning_vault")
    with transaction.atomic():
        audit.append(Action.PURGE, audit.SHELL)
        transaction.set_rollback(True)
    audit.append(Action.PURGE, audit.SHELL)

    mac = AuditEvent.objects.get(number=1).mac
    assert settings.VAULT_AUDIT_CHECKPOINTS.read_text() == f"1 {mac}\n"
    assert [record.fields for record in caplog.records] == [{"number": 1, "mac": mac}]


def test_the_scheduled_check_reports_to_the_admin_and_the_metrics(cast):
    client = browser(cast.auditor)
    event(1).update(actor="nobody")
    tasks.verify_audit.apply().get()

    assert "Event 1 was changed" in body_of(client.get("/admin/reasoning_vault/auditevent/"))
    gauges = {metric.name: metric.samples[0].value for metric in get_store().collect_metrics()}
    assert gauges["thinkvault_audit_problems"] == 1


def test_every_kind_of_change_is_an_event(cast):
    record = keep(cast.owner)
    reveal(cast.reviewer, record)
    reveal(cast.stranger, record)
    api(cast.reviewer).post(f"/api/vault/records/{record.pk}/label", {"label": "correct"})
    api(cast.owner).get("/api/me/export")
    api(cast.custodian).delete(f"/api/vault/holds/{hold(cast.owner).pk}")
    with later(days=31):
        for command in ["purge", "policy debugging --keep 1h", "erase owner", "revoke reviewer reviewer", "rotatekey"]:
            run(*command.split())
        run("rotatekey", "--destroy", "1")

    assert Counter(AuditEvent.objects.values_list("action", flat=True)) == Counter([*Action.values, "grant"])
    assert audit.verify().problems == []


def test_the_auditor_filters_and_exports(cast):
    client, record, reviewer = api(cast.auditor), keep(cast.owner), cast.reviewer
    between = timezone.now()
    reveal(reviewer, record)
    filters = {"since": between, "action": "read", "actor": "reviewer", "user": "owner", "record": record.pk}

    for query in ({name: value} for name, value in filters.items()):
        (listed,) = client.get("/api/vault/audit", query).json()["results"]
        assert (listed["number"], listed["reason"]) == (3, "a complaint")
        assert lines_of(client.get("/api/vault/audit/export", query)) == [listed]
    assert [line["number"] for line in lines_of(client.get("/api/vault/audit/export", {"until": between}))] == [1, 2]
