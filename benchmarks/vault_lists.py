"""Times the lists of records and audit events, in the API and the admin, over large tables.

    python -m benchmarks.vault_lists [--rows 1000000]

TEST_DATABASE_URL selects PostgreSQL. Exits non-zero if a list takes over 100 ms.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any
from uuid import UUID

import django
from django.apps import apps
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.harness import own_database

LIMIT_MS = 100
USERS = 1000
CONVERSATIONS = 10_000
RECORD_BYTES = 1000

dice = random.Random(1)


def set_up_django(home: str, database_url: str) -> None:
    os.environ |= {"THINKVAULT_HOME": home, "DATABASE_URL": database_url, "DJANGO_SETTINGS_MODULE": "project.settings"}
    django.setup()
    call_command("migrate", verbosity=0)


def table(name: str) -> Any:
    return apps.get_model(name).objects


def some_id() -> UUID:
    return UUID(int=dice.getrandbits(128))


def insert(name: str, rows: Iterable[dict[str, Any]]) -> None:
    model, rows = apps.get_model(name), iter(rows)
    while chunk := list(islice(rows, 20_000)):
        with transaction.atomic():
            model.objects.bulk_create((model(**row) for row in chunk), batch_size=1000)


def fill_records(count: int, newest: datetime) -> None:
    """Twenty days of records that live thirty. Nothing here opens them, so their bytes are random."""
    insert("auth.User", ({"username": f"user{number}"} for number in range(USERS)))
    users = list(table("auth.User").filter(username__startswith="user").values_list("pk", flat=True))
    conversations = [(some_id(), dice.choice(users)) for _ in range(CONVERSATIONS)]
    insert("chat.Conversation", ({"id": pk, "user_id": user} for pk, user in conversations))
    policy = table("reasoning_vault.Policy").get(default=True).pk

    def record(number: int) -> dict[str, Any]:
        conversation, user = dice.choice(conversations)
        created = newest - timedelta(days=20) * (1 - number / count)
        return {
            "id": some_id(),
            "turn": some_id(),
            "user_id": user,
            "conversation_id": conversation,
            "policy_id": policy,
            "model": dice.choices(["large", "small", "rare"], [700, 299, 1])[0],
            "finish_reason": dice.choices(["stop", "tool_calls", "length"], [900, 99, 1])[0],
            "label": dice.choices(["", "correct", "unsafe"], [990, 9, 1])[0],
            "created_at": created,
            "expires_at": created + timedelta(days=30),
            "key_version": 1,
            "wrapped_key": dice.randbytes(61),
            "ciphertext": dice.randbytes(RECORD_BYTES),
        }

    insert("reasoning_vault.Record", map(record, range(count)))


def fill_events(count: int, newest: datetime) -> None:
    first = table("reasoning_vault.AuditEvent").count() + 1
    records = list(table("reasoning_vault.Record").values_list("pk", "user")[::10])

    def event(number: int) -> dict[str, Any]:
        record, subject = dice.choice(records)
        return {
            "number": first + number,
            "at": newest - timedelta(days=20) * (1 - number / count),
            "action": dice.choices(["read", "label", "denied"], [900, 99, 1])[0],
            "actor": f"reviewer{dice.randrange(10)}",
            "subject": subject,
            "record": record,
            "reason": "a complaint",
            "mac": "0" * 64,
        }

    insert("reasoning_vault.AuditEvent", map(event, range(count)))


def cases(now: datetime) -> Iterable[tuple[str, str]]:
    record = table("reasoning_vault.Record").earliest("created_at")
    long_ago, lately = (f"{now - timedelta(days=days):%Y-%m-%dT%H:%M}" for days in (19, 1))
    records = ["", "model=rare", "model=missing", "user=user7", "policy=debugging", "finish_reason=length"]
    records += ["label=unsafe", "label=none", "held=true", "held=false", f"turn={record.turn}", f"until={long_ago}"]
    records += ["user=user7&label=none&policy=debugging", "model=rare&finish_reason=stop", "held=true&label=none"]
    records += ["model=large&finish_reason=length", f"since={lately}&model=small", "model=small&label=unsafe"]
    events = ["", "action=denied", "actor=reviewer3", "user=user7", f"record={record.pk}", f"until={long_ago}"]
    events += [
        f"since={lately}",
        "actor=reviewer3&action=read",
        "actor=reviewer3&action=denied",
        "user=user7&action=read",
    ]
    for api, page, queries in [("records", "record", records), ("audit", "auditevent", events)]:
        for query in queries:
            yield "officer", f"/api/vault/{api}?{query}"
            yield "officer", f"/admin/reasoning_vault/{page}/?{query}"
    yield "officer", "/admin/reasoning_vault/record/?p=80"
    yield "officer", "/admin/reasoning_vault/policy/"
    yield "scoped", "/admin/reasoning_vault/record/"
    yield "scoped", f"/api/vault/records?turn={record.turn}"
    yield "user7", "/api/me/records"


def measure(username: str, path: str) -> tuple[float, int]:
    """The median of five requests in milliseconds, and the queries of one."""
    client = Client(headers={"host": "localhost"})
    client.force_login(table("auth.User").get(username=username), "django.contrib.auth.backends.ModelBackend")
    with CaptureQueriesContext(connection) as captured:
        if (status := client.get(path).status_code) != 200:
            sys.exit(f"{path} answered {status}")
    queries, times = len(captured), []
    for _ in range(5):
        started = time.perf_counter()
        client.get(path)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times), queries


def prepare(rows: int, now: datetime) -> None:
    table("auth.User").create_user("officer")
    for role in ("reviewer", "auditor", "custodian"):
        call_command("grant", "officer", role)
    call_command("grant", table("auth.User").create_user("scoped").username, "reviewer", "--policy", "debugging")
    call_command("policy", "debugging", "--keep", "29d")  # a shortened policy adds a condition to every list
    fill_records(rows, now)
    fill_events(rows, now - timedelta(hours=2))
    table("reasoning_vault.Hold").create(user=table("auth.User").get(username="user3"))
    table("reasoning_vault.Hold").create(conversation=table("chat.Conversation").first())
    call_command("purge")  # as the schedule would have
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have


def report(now: datetime) -> float:
    slowest = 0.0
    for username, path in cases(now):
        milliseconds, queries = measure(username, path)
        slowest = max(slowest, milliseconds)
        print(f"{milliseconds:7.1f} ms {queries:3} queries  {path}")
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows, now = parser.parse_args().rows, datetime.now(UTC)
    with tempfile.TemporaryDirectory() as home, own_database() as url:
        set_up_django(home, url)
        prepare(rows, now)
        slowest = report(now)
    print(f"Slowest: {slowest:.0f} ms, with {rows:,} records and as many events on {connection.vendor}.")
    sys.exit(slowest > LIMIT_MS)


if __name__ == "__main__":
    main()
