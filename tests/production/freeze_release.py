"""Freezes a small home folder of this release, with made-up data, which every later release must open.

Run `python -m tests.production.freeze_release` once for each release, and never for one that is published.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.harness import Upstream, running, says, tool_call, whole

RELEASES = Path(__file__).parent / "releases"
PASSWORD = "a made-up password"
TOOLS = [{"type": "function", "function": {"name": "opening_hours", "parameters": {"type": "object"}}}]


def fill(service, upstream):
    """Returns what a later release must find."""
    keys = {user: service.run("createkey", user, "--vault") for user in ("ann", "officer")}
    service.shell(f"user = User.objects.get(username='ann'); user.set_password({PASSWORD!r}); user.save()")
    for role in ("reviewer", "auditor", "custodian"):
        service.run("grant", "officer", role)
    service.run("policy", "century", "--keep", "36500d")

    def call(user, method, path, body=None):
        reply = service.call(method, path, body, keys[user])
        assert reply.status < 300, reply.text
        return reply.json()

    def ask(script, **body):
        upstream.play("scripted", script)
        return call("ann", "POST", "/api/chat", {"model": "scripted", "retain_reasoning": "century", **body})

    step = whole("", "tool_calls", reasoning_content="Look it up.", tool_calls=[tool_call("opening_hours", {"day": 1})])
    first = ask(step, message="When do you open?", system="Be brief.", tools=TOOLS)
    results = [{"tool_call_id": first["message"]["tool_calls"][0]["id"], "content": "09:00"}]
    ask(says("<think>The table says nine.</think>At 9."), conversation=first["conversation"], tool_results=results)
    service.run("rotatekey")
    held = ask(says("<think>Write to ann@example.com.</think>好的。"), message="请给我写信。")["conversation"]
    call("officer", "POST", "/api/vault/holds", {"conversation": held, "reason": "A dispute"})

    conversations = [it["id"] for it in call("ann", "GET", "/api/conversations")["results"]]
    records = [it["id"] for it in call("officer", "GET", "/api/vault/records")["results"]]
    return {
        "keys": keys,
        "password": PASSWORD,
        "held": held,
        "exports": {it: call("ann", "GET", f"/api/conversations/{it}/export") for it in conversations},
        "records": {
            it: call("officer", "POST", f"/api/vault/records/{it}/reveal", {"reason": "Test"}) for it in records
        },
        "events": call("officer", "GET", "/api/vault/audit")["results"],
    }


def main():
    release, upstream = RELEASES / version("thinkvault"), Upstream()
    with tempfile.TemporaryDirectory() as folder:
        with running(Path(folder), {"scripted": upstream.model("scripted")}, DATABASE_URL="") as service:
            expected = fill(service, upstream)
        shutil.rmtree(release, ignore_errors=True)
        (release / "home").mkdir(parents=True)
        for name in ("keyring", "audit.checkpoints", "secret_key"):
            shutil.copy(service.home / name, release / "home")
        with closing(sqlite3.connect(service.home / "db.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(release / "home/db.sqlite3")])
    (release / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"Froze {release}")


if __name__ == "__main__":
    main()
