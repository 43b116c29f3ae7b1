"""A small disk that really fills up, under the home folder and under PostgreSQL."""

import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.harness import eventually, running, says
from tests.production.servers import Postgres, program

SECRET = "weighing the options"
SIZE = 80 * 2**20


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory() as folder:  # not under tmp_path, which PostgreSQL's user may not enter
        if subprocess.run([program("mount"), "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", folder]).returncode:
            pytest.skip("this user may not mount a small disk")
        yield Path(folder)
        subprocess.run([program("umount"), "--lazy", folder], check=True)


@pytest.fixture
def postgres(disk):
    with Postgres(disk) as server:
        yield server


@pytest.fixture
def roomy_postgres():
    with Postgres() as server:
        yield server


@contextmanager
def full(disk):
    filler = disk / "filler"
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(SIZE))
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


def test_a_full_postgres_is_not_ready_and_logs_no_question(disk, postgres, tmp_path):
    with running(tmp_path, DATABASE_URL=postgres.url) as service:
        key = service.run("createkey", "ann")
        with full(disk):
            refused = service.call("POST", "/api/chat", {"message": "Where is my parcel?"}, key)
            assert (refused.status, refused.json()["error"]["code"]) == (503, "storage_unavailable")
            assert service.call("GET", "/readyz").status == 503
        assert service.call("GET", "/readyz").status == 200
        assert service.call("POST", "/api/chat", {"message": "Hello"}, key).status == 200
    assert "No space left" in postgres.logged()
    assert "my parcel" not in postgres.logged()


def test_a_full_home_folder_stops_reads_of_the_vault_but_not_chat(disk, roomy_postgres):
    with running(disk, DATABASE_URL=roomy_postgres.url) as service:
        key = service.run("createkey", "reviewer", "--vault")
        with full(disk):
            reply = service.call("POST", "/api/chat", {"message": "Hello", "retain_reasoning": True}, key)
            assert reply.json()["reasoning_retained"]
            assert service.call("GET", "/readyz").json()["checks"]["home"] == "failing"
            (record,) = service.call("GET", "/api/vault/records", key=key).json()["results"]

            def read():
                return service.call("POST", f"/api/vault/records/{record['id']}/reveal", {"reason": "Test"}, key)

            eventually(lambda: read().status >= 500)  # once the checkpoint file's last block is full
        assert read().status == 200
        service.run("verifyaudit")
