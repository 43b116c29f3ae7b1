import json
import math
import random
from pathlib import Path

import pytest
from django.core.cache import cache
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chat import compaction
from chat.models import Message
from chat.reasoning_store import get_store
from reasoning_vault.models import AuditEvent, CarryOver, Erasure, Record
from tests.reasoning_vault.cast import api, converse, events, hold, keep, later, run


def replace_key(old):
    run("rotatekey")
    run("rotatekey", "--destroy", str(old))


def test_the_command_prints_a_receipt_that_the_log_confirms(cast):
    for user in (cast.owner, cast.stranger):
        keep(user, converse(user))
        get_store().carry(user.pk, None, "demo", ["a"], b"state")

    receipt = json.loads(run("erase", "owner", "--reason", "asked by ada@example.org"))

    counts = {"records": 1, "conversations": 1, "messages": 2, "explanations": 1, "carryovers": 1}
    assert (receipt["status"], receipt["deleted"], receipt["deferred"]) == ("deleted", counts, {})
    assert Record.objects.get().user == CarryOver.objects.get().user == cast.stranger
    (event,) = events("erase")
    assert (event.details["receipt"], event.reason) == (receipt["id"], "asked by [EMAIL_1]")
    with pytest.raises(CommandError, match="no user"):
        run("erase", "nobody")


def test_the_log_does_not_keep_an_owners_name(cast):
    keep(cast.mirabel)
    api(cast.mirabel).get("/api/me/export")
    api(cast.custodian).post("/api/vault/holds", {"user": "mirabel", "reason": "a dispute with mirabel"})
    api(cast.mirabel).post("/api/me/erase", {"confirm": "mirabel"})
    assert AuditEvent.objects.filter(subject=cast.mirabel.pk).count() == 3
    assert "mirabel" not in str([*AuditEvent.objects.values(), *Erasure.objects.values()])


def test_a_receipt_says_shredded_once_every_key_is_destroyed(cast):
    keep(cast.owner)
    run("rotatekey")
    client = api(cast.custodian)
    assert client.post("/api/vault/erasures", {"user": "owner", "reason": "asked"}).json()["erased_by"] == "custodian"

    replace_key(2)
    assert client.get("/api/vault/erasures").json()["results"][0]["status"] == "deleted"  # key 1 is in old backups
    run("rotatekey", "--destroy", "1")
    assert client.get("/api/vault/erasures").json()["results"][0]["status"] == "shredded"


def test_what_a_hold_deferred_is_not_called_shredded(cast):
    keep(cast.owner)
    placed = hold(cast.owner)
    run("erase", "owner")
    replace_key(1)
    api(cast.custodian).delete(f"/api/vault/holds/{placed.pk}")
    assert Erasure.objects.get().status == "deleted"
    replace_key(2)
    assert Erasure.objects.get().status == "shredded"


def on_disk():
    database = Path(connection.settings_dict["NAME"])
    return b"".join(file.read_bytes() for file in database.parent.glob(f"{database.name}*"))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's files keep deleted rows; see docs/vault.md")
@pytest.mark.django_db(transaction=True)
class TestSqliteFiles:
    @pytest.fixture(autouse=True)
    def rested(self, monkeypatch):
        monkeypatch.setattr(compaction, "SLOW_VACUUM", math.inf)
        cache.clear()
        yield
        cache.clear()

    @pytest.mark.parametrize("command", ["erase owner", "purge", "purge --compact", "rotatekey"])
    def test_lose_the_wrapped_key(self, cast, command):
        wrapped_key = bytes(keep(cast.owner).wrapped_key)
        assert wrapped_key in on_disk()
        with later(days=31):
            run(*command.split())
        assert wrapped_key not in on_disk()

    def test_are_not_rewritten_for_every_erasure_if_that_is_slow(self, cast, monkeypatch):
        monkeypatch.setattr(compaction, "SLOW_VACUUM", 0)
        with CaptureQueriesContext(connection) as queries:
            for _ in range(3):
                keep(cast.owner)
                run("erase", "owner")
            assert [query["sql"] for query in queries].count("VACUUM") == 1
            cache.delete("compaction-rests")
            run("purge")
            assert [query["sql"] for query in queries].count("VACUUM") == 2

    def test_keep_no_copy_of_an_erased_row_that_had_moved(self, cast):
        """Rows of many users and sizes, so that deleting some makes SQLite move others between pages."""
        dice = random.Random(1)
        conversations = [converse(getattr(cast, f"user{number}")) for number in range(12)]
        Message.objects.bulk_create(
            Message(conversation=conversation, role="user", content=f"<{conversation.user}>" * dice.randrange(1, 80))
            for conversation in dice.choices(conversations, k=3000)
        )
        for user in (conversation.user for conversation in conversations):
            assert f"<{user}>".encode() in on_disk()
            run("erase", user.username)
            assert f"<{user}>".encode() not in on_disk()
