"""Reports and lists on a million rows, through the running server: `python -m benchmarks.reports`.

The ledger has a million turns of 1,000 users in 20 groups, on 5 models, over a year. Each user works on two days in
five, mostly with one model. One user has a million conversations. TEST_DATABASE_URL runs it on PostgreSQL.
"""

import json
import tempfile
import time
from pathlib import Path

from tests.harness import running

FILL = """
import json, random
from collections import Counter
from datetime import timedelta
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

random.seed(1)
now, admin = timezone.now(), User.objects.get(username="admin")
users = User.objects.bulk_create(User(username=f"user{n}") for n in range(1000))
for n in range(20):
    Group.objects.create(name=f"group{n}").user_set.set(users[n::20])
working_days = {user.pk: random.sample(range(365), 146) for user in users}
totals = Counter()


def turn():
    user = random.choice(users).pk
    model = f"model{user % 5 if random.random() < 0.95 else random.randrange(5)}"
    moment = now - timedelta(days=random.choice(working_days[user]))
    totals[user, moment.date(), model] += 1
    return Turn(user_id=user, key=f"tv_{user}", model=model, created_at=moment, finish_reason="stop", input_tokens=900)


with transaction.atomic():
    for batch in range(100):
        Turn.objects.bulk_create(turn() for _ in range(10_000))
        moments = (now - timedelta(seconds=10_000 * batch + n) for n in range(10_000))
        Conversation.objects.bulk_create(Conversation(user=admin, title="Words", updated_at=at) for at in moments)
    days = sorted(totals.items(), key=lambda item: item[0][1])
    DailyUsage.objects.bulk_create(
        (
            DailyUsage(user_id=user, key=f"tv_{user}", day=day, model=model, turns=n, input_tokens=n, cost=n / 500)
            for (user, day, model), n in days
        ),
        1000,
    )
connection.cursor().execute("ANALYZE" if connection.vendor == "postgresql" else "SELECT 1")
(client := Client()).force_login(admin)
print(json.dumps([client.session.session_key, len(totals)]))
"""
PATHS = [
    *(f"/api/usage?group_by={name}" for name in ("day", "month", "user", "group", "key", "model")),
    "/api/usage?group_by=month,user&format=csv",
    "/admin/chat/dailyusage/",
    "/admin/chat/turn/",
    "/admin/chat/conversation/",
    "/api/conversations",
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, running(Path(folder)) as service:
        session, daily_rows = json.loads(service.shell(FILL))
        print(f"{daily_rows:,} daily totals\n\n| Request | ms, best of 3 |\n|---|---|")
        for path in PATHS:
            times = []
            for _ in range(3):
                started = time.perf_counter()
                assert service.call("GET", path, headers={"Cookie": f"sessionid={session}"}).status == 200, path
                times.append(time.perf_counter() - started)
            print(f"| `{path}` | {1000 * min(times):.0f} |", flush=True)


if __name__ == "__main__":
    main()
