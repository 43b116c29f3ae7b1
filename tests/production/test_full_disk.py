"""SQLite, the keyring and the log on a small disk that really fills up."""

import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest

from tests.harness import eventually, running, says
from tests.production.servers import program

SECRET = "weighing the options"


@pytest.fixture
def disk(tmp_path):
    if subprocess.run([program("mount"), "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]).returncode:
        pytest.skip("this user may not mount a small disk")
    yield tmp_path
    subprocess.run([program("umount"), "--lazy", tmp_path], check=True)


@contextmanager
def full(disk):
    filler = disk / "filler"
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(16 * 2**20))
    yield
    filler.unlink()


def test_new_turns_are_refused_and_a_finished_one_waits_for_room(disk, upstream):
    go_on = threading.Event()
    upstream.play("cramped", says(f"<think>{SECRET}</think>Nine", go_on, " sharp."))
    with running(disk, {"cramped": upstream.model("cramped")}, DATABASE_URL="") as service:
        key = service.run("createkey", "ann")
        reply = service.stream("/api/chat", {"message": "Hi", "retain_reasoning": True}, key)
        reply.until("Nine")
        with closing(sqlite3.connect(service.home / "db.sqlite3")) as database:
            # Or there would be room inside the write-ahead log.
            eventually(lambda: database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0)

        with full(disk):
            go_on.set()
            reply.until("sharp")
            refused = service.call("POST", "/api/chat", {"message": "Another"}, key)
            assert (refused.status, refused.json()["error"]["code"]) == (503, "storage_unavailable")
            assert service.call("GET", "/readyz").status == 503
            assert len(service.call("GET", "/api/conversations", key=key).json()["results"]) == 1

        event, done = reply.events()[-1]
        assert (event, done["reasoning_retained"]) == ("done", True)
        messages = service.call("GET", f"/api/conversations/{done['conversation']}/messages", key=key).json()
        assert [message["content"] for message in messages["results"]] == ["Hi", "Nine sharp."]
        assert (
            service.call("POST", "/api/chat", {"message": "On", "conversation": done["conversation"]}, key).status
            == 200
        )
        assert service.call("GET", "/readyz").status == 200
        service.run("verifyaudit")
        assert SECRET.encode() not in service.written()
