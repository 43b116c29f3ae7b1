"""The home folder of each release opens whole. If this fails, users' data no longer opens: never refreeze it."""

import json
import shutil

import pytest

from tests.harness import running
from tests.production.freeze_release import RELEASES


def within(old, new):
    """A later release may add fields."""
    return old.items() <= new.items()


@pytest.mark.parametrize("release", sorted(RELEASES.glob("*/")), ids=lambda release: release.name)
def test_a_copy_opens_whole(release, tmp_path):
    expected = json.loads((release / "expected.json").read_text(encoding="utf-8"))
    shutil.copytree(release / "home", tmp_path / "home")
    with running(tmp_path, DATABASE_URL="") as service:

        def call(user, method, path, body=None):
            reply = service.call(method, path, body, expected["keys"][user])
            assert reply.status < 300, reply.text
            return reply.text and reply.json()

        service.run("verifyaudit")
        assert (
            service.shell(f"print(User.objects.get(username='ann').check_password({expected['password']!r}))") == "True"
        )
        for role in ("reviewer", "auditor", "custodian"):  # the frozen grants expire
            service.run("grant", "officer", role)

        events = call("officer", "GET", "/api/vault/audit")["results"][-len(expected["events"]) :]
        assert all(within(old, new) for old, new in zip(expected["events"], events, strict=True))

        service.run("rotatekey")
        assert len(expected["records"]) == 3
        for record, contents in expected["records"].items():
            revealed = call("officer", "POST", f"/api/vault/records/{record}/reveal", {"reason": "Test"})
            assert within(contents | {"reads": contents["reads"] + 1}, revealed)

        for conversation, export in expected["exports"].items():
            imported = call("ann", "POST", "/api/conversations/import", export)["id"]
            for copy in (conversation, imported):
                now = call("ann", "GET", f"/api/conversations/{copy}/export")
                assert (now["title"], now["system"]) == (export["title"], export["system"])
                assert all(within(old, new) for old, new in zip(export["messages"], now["messages"], strict=True))
            call("ann", "POST", "/api/chat", {"conversation": conversation, "model": "demo", "message": "And now?"})

        for conversation in expected["exports"]:
            call("ann", "DELETE", f"/api/conversations/{conversation}")
        service.run("purge")
        assert service.shell("print(*{it.conversation_id for it in Record.objects.all()})") == expected["held"]
        service.run("verifyaudit")
