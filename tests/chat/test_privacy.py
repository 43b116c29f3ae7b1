# ruff: noqa: F811  (tests take the imported fixture by its name)
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.test import Client

from chat.models import ApiKey, Conversation
from reasoning_vault.models import Record
from tests.reasoning_vault.cast import PHRASE, api, body_of, browser, cast, converse, events, keep, reveal, run  # noqa: F401


@pytest.fixture
def record(cast):
    keep(cast.stranger, converse(cast.stranger), reasoning="not for the owner")
    return keep(cast.owner, converse(cast.owner), question="Write to ada@example.org")


@pytest.mark.parametrize(
    "call", ["get me/records", "delete me/records", "get me/export", "post me/erase", "get policies"]
)
def test_everything_needs_a_login(db, call):
    method, path = call.split()
    assert getattr(Client(), method)(f"/api/{path}").status_code == 401


def test_an_owner_sees_what_is_kept_and_how_often_it_was_read(cast, record):
    reveal(cast.reviewer, record)
    reveal(cast.reviewer, record)
    reveal(cast.stranger, record)
    for client in (api(cast.owner, vault=False), browser(cast.owner)):
        (row,) = client.get("/api/me/records").json()["results"]
        assert list(row) == ["id", "turn", "conversation", "model", "policy", "created_at", "expires_at", "reads"]
        assert (row["id"], row["policy"], row["reads"]) == (str(record.pk), "debugging", 2)


def test_withdrawing_erases_records_and_switches_every_opt_in_off(cast, record):
    keep(cast.owner)
    ApiKey.objects.issue(cast.owner, retain_reasoning="debugging")

    counts = api(cast.owner).delete("/api/me/records").json()

    assert counts == {"records": 2, "deferred": 0, "conversations": 1, "keys": 1}
    assert Record.objects.get().user == Conversation.objects.exclude(retain_reasoning="").get().user == cast.stranger
    assert not ApiKey.objects.exclude(retain_reasoning="").exists()
    assert record.conversation.messages.count() == 2


def test_the_export_has_the_owners_data_alone_and_is_audited(cast, record):
    converse(cast.owner)
    keep(cast.owner)
    response = api(cast.owner, vault=False).get("/api/me/export")
    export = json.loads(body_of(response))

    assert response["Content-Disposition"] == 'attachment; filename="thinkvault-export.json"'
    assert [conversation["messages"][1]["content"] for conversation in export["conversations"]] == ["By the reeds."] * 2
    assert [row["reasoning"] for row in export["records"]] == [PHRASE] * 2
    assert export["records"][0]["question"] == "Write to [EMAIL_1]"
    assert [(event.subject, event.details) for event in events("export")] == [(cast.owner.pk, {"records": 2})]


def test_erasing_needs_the_username_and_leaves_the_account(cast, record):
    client = api(cast.owner)
    for body in ({}, [], {"confirm": "stranger"}, {"confirm": "owner\0"}, {"confirm": "o" * 10**6}):
        assert client.post("/api/me/erase", body).status_code == 400
    assert Record.objects.count() == 2

    receipt = client.post("/api/me/erase", {"confirm": " Owner "}).json()

    assert receipt["deleted"] == {"records": 1, "conversations": 1, "messages": 2, "explanations": 1}
    assert client.get("/api/me/records").json() == {"results": [], "next": None}


def test_only_active_policies_are_offered(cast):
    run("policy", "old", "--keep", "1d", "--no-active")
    run("policy", "debugging", "--purpose", "Fixing faults")
    offered = {"name": "debugging", "keep_seconds": 30 * 86400, "purpose": "Fixing faults", "default": True}
    assert api(cast.owner).get("/api/policies").json() == {"results": [offered], "next": None}


WITHOUT_THE_VAULT = """
import json, sys
from django.core.management import call_command
from django.test import Client
from chat import deletion
call_command("migrate", verbosity=0)
user = User.objects.create_user("owner")
for _ in range(3):
    conversation = Conversation.objects.create(user=user)
    conversation.messages.create(role="user", content="Hello")
deletion.delete_conversation(conversation)
client = Client(headers={"host": "localhost", "authorization": f"Bearer {ApiKey.objects.issue(user)[1]}"})
export = json.loads(b"".join(client.get("/api/me/export")))
print(json.dumps([
    [client.get(path).json()["results"] for path in ("/api/me/records", "/api/policies")],
    [len(export["conversations"]), export["records"]],
    client.delete("/api/me/records").json()["records"],
    client.post("/api/me/erase", {"confirm": "owner"}, "application/json").json()["deleted"],
    deletion.delete_account(user, by=None)[1],
    "reasoning_vault.models" in sys.modules,
]))
"""


def test_it_all_works_without_the_vault(tmp_path):
    own = {"THINKVAULT_VAULT": "off", "THINKVAULT_HOME": str(tmp_path), "DATABASE_URL": ""}
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", "shell", "-v0", "-c", WITHOUT_THE_VAULT]
    environment = os.environ | own | {"DJANGO_SETTINGS_MODULE": "project.settings"}
    output = subprocess.check_output(command, env=environment, cwd=tmp_path)
    assert json.loads(output) == [[[], []], [2, []], 0, {"conversations": 2, "messages": 2}, True, False]
