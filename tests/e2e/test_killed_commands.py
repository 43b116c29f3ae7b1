"""`kill -9` in the middle of the vault's long jobs."""

import json
import signal

from tests.harness import THINKVAULT, Service, eventually, own_database

RECORDS = 300
FILL = f"""
import uuid
from django.db import transaction
from django.utils import timezone
from chat.reasoning_store import Capture, get_store

store, user = get_store(), User.objects.create_user("owner")
texts = dict(model="m", finish_reason="stop", reasoning="Hm.", question="Q", answer="A", names=[], emails=[])
with transaction.atomic():
    for _ in range({RECORDS}):
        facts = dict(turn_id=uuid.uuid4(), user_id=user.pk, conversation_id=None, started_at=timezone.now())
        assert store.keep(store.redact(Capture(policy="debugging", summary=False, **facts, **texts)))
"""
COUNT = """
import json
opening = sum(b"Hm." in record.unseal() for record in Record.objects.all())
print(json.dumps([Record.objects.filter(key_version=1).count(), opening]))
"""
# Runs the command, which stops for good once it has committed its first batch.
STALLING = """
import pathlib, time
import django
django.setup()
from chat import deletion

batches = deletion.batches


def stall(rows, *args):
    for number, batch in enumerate(batches(rows, *args)):
        if number == 1:
            pathlib.Path("stalled").touch()
            time.sleep(60)
        yield batch


deletion.batches = stall
import reasoning_vault.rotation
reasoning_vault.rotation.batches = stall
"""


def kill_halfway(service, command):
    stalled = service.folder / "stalled"
    process = service.spawn([*THINKVAULT[:-1], STALLING + THINKVAULT[-1], command])
    eventually(stalled.exists)
    process.send_signal(signal.SIGKILL)
    process.wait()
    stalled.unlink()


def test_a_killed_rotation_and_a_killed_purge_lose_nothing_and_resume(tmp_path):
    with own_database() as url:
        service = Service(tmp_path, None, {"DATABASE_URL": url})
        service.run("migrate")
        service.shell(FILL)

        kill_halfway(service, "rotatekey")
        under_old_key, opening = json.loads(service.shell(COUNT))
        assert 0 < under_old_key < opening == RECORDS
        service.run("rotatekey", "--resume")
        assert json.loads(service.shell(COUNT)) == [0, RECORDS]

        service.run("policy", "debugging", "--keep", "1s")
        kill_halfway(service, "purge")
        assert 0 < json.loads(service.shell(COUNT))[1] < RECORDS
        service.run("purge")
        assert json.loads(service.shell(COUNT)) == [0, 0]
        assert "intact" in service.run("verifyaudit")
