import os
from base64 import b64encode

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import connection

from chat import deletion
from chat.errors import ChatError
from chat.reasoning_store import get_store
from reasoning_vault import keyring, rotation
from reasoning_vault.models import KeyVersion, Record
from tests.reasoning_vault.cast import PHRASE, keep, reveal, run, while_uncommitted

store = get_store()


def entry(name):
    return f"{name}:{b64encode(os.urandom(32)).decode()}"


def versions():
    return sorted(Record.objects.values_list("key_version", flat=True))


def test_the_keyring_is_private_and_outlives_the_secret_key(cast, settings):
    record = keep(cast.owner)
    settings.SECRET_KEY = "another"
    assert settings.VAULT_KEYRING.stat().st_mode & 0o777 == 0o600
    assert PHRASE.encode() in record.unseal()


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can write another's keyring")
def test_a_rotation_by_root_leaves_the_keyring_to_its_owner(cast, settings):
    os.chown(settings.VAULT_KEYRING, 4321, -1)
    run("rotatekey")
    assert settings.VAULT_KEYRING.stat().st_uid == 4321


def test_a_lost_keyring_stops_the_start_and_is_not_made_anew(cast, settings):
    keep(cast.owner)
    settings.VAULT_KEYRING.unlink()
    for _ in range(2):
        for attempt in (store.check_ready, rotation.add_key):
            with pytest.raises(ImproperlyConfigured, match="is missing"):
                attempt()
        KeyVersion.objects.all().delete()  # the records alone are reason enough
    assert not settings.VAULT_KEYRING.exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{entry('audit')},{entry(1)}", "is not the one"),
        (f"{entry('audit')},{entry(2)}", "lacks key 1"),
        (entry(1), "needs an audit key"),
        (f"{entry('audit')},{entry(1)},{entry(1)}", "key 1 twice"),
        (f"{entry('audit')},1:too-short", "entry 2: expected"),
    ],
    ids=range(5),
)
def test_a_wrong_keyring_is_explained_without_quoting_it(cast, settings, text, complaint):
    settings.VAULT_KEYS = text
    with pytest.raises(ImproperlyConfigured, match=complaint) as refusal:
        store.check_ready()
    assert text[-9:] not in str(refusal.value)


def test_a_keyring_saved_by_an_editor_is_the_same(cast, settings):
    before, text = keyring.load(), settings.VAULT_KEYRING.read_text()
    edited = text.replace("\n", " \r\n\r\n").replace("audit:", " Audit : ")
    settings.VAULT_KEYRING.write_text(edited, encoding="utf-8-sig")
    assert keyring.load() == before


def test_rotate_rewrap_destroy(cast):
    record = keep(cast.owner)
    store.carry(cast.owner.pk, None, "demo", ["a"], b"state")
    with pytest.raises(CommandError, match="current key"):
        run("rotatekey", "--destroy", "1")
    rotation.add_key()
    keep(cast.owner)
    with pytest.raises(CommandError, match="still wraps"):
        run("rotatekey", "--destroy", "1")

    assert "Rows rewrapped: 2." in run("rotatekey", "--resume")
    assert "key 1: destroyed" in run("rotatekey", "--destroy", "1")

    assert (versions(), keyring.load()[1]) == ([2, 2], None)
    assert Record.objects.get(pk=record.pk).expires_at == record.expires_at
    assert reveal(cast.reviewer, record).json()["reasoning"] == PHRASE
    assert store.recall(cast.owner.pk, "demo", [["a"]]) == [b"state"]
    for version in ("0", "1", "9" * 30):
        with pytest.raises(CommandError, match="No such key"):
            run("rotatekey", "--destroy", version)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("statement", "survived", "left"),
    [('INSERT INTO "reasoning_vault_keyversion"', 0, [1] * 5), ('UPDATE "reasoning_vault_record"', 3, [1, 1, 1, 2, 2])],
)
def test_a_rotation_that_is_killed_loses_nothing(cast, monkeypatch, statement, survived, left):
    monkeypatch.setattr(deletion, "BATCH_SIZE", 2)
    lives = iter(range(survived))

    def kill(execute, sql, *args):
        if sql.startswith(statement) and next(lives, None) is None:
            raise KeyboardInterrupt
        return execute(sql, *args)

    for _ in range(5):
        keep(cast.owner)
    with connection.execute_wrapper(kill), pytest.raises(KeyboardInterrupt):
        run("rotatekey")

    store.check_ready()
    assert versions() == left
    assert all(PHRASE.encode() in record.unseal() for record in Record.objects.all())
    run("rotatekey", *(["--resume"] if survived else []))
    assert versions() == [2] * 5


def test_rewrapping_does_not_bring_back_an_erased_row(cast):
    loaded = keep(cast.owner)
    rotation.add_key()
    run("erase", "owner")
    assert (rotation._rewrap_batch([loaded])["rewrapped"], versions()) == (0, [])


def test_a_damaged_row_does_not_stop_the_others(cast):
    damaged, _ = keep(cast.owner), keep(cast.owner)
    Record.objects.filter(pk=damaged.pk).update(wrapped_key=b"")
    with pytest.raises(CommandError, match="do not open"):
        run("rotatekey")
    assert versions() == [1, 2]


@pytest.mark.django_db(transaction=True)
def test_a_key_is_not_destroyed_under_a_turn_that_is_using_it(cast):
    owner = cast.owner
    with pytest.raises(ChatError, match="key_in_use"):
        while_uncommitted(lambda: keep(owner), lambda: (rotation.add_key(), rotation.destroy_key(1)))
    assert PHRASE.encode() in Record.objects.get().unseal()


def test_rotation_with_keys_in_the_environment(cast, settings):
    audit_key, first = settings.VAULT_KEYRING.read_text().split()
    settings.VAULT_KEYRING.unlink()
    settings.VAULT_KEYS, second = f"{audit_key},{first}", entry(2)
    with pytest.raises(CommandError, match="Add 2:KEY"):
        run("rotatekey")
    settings.VAULT_KEYS += f",{second}"
    assert keep(cast.owner).key_version == 1  # other workers may not have restarted yet

    run("rotatekey")
    with pytest.raises(CommandError, match="Write 1:destroyed"):
        run("rotatekey", "--destroy", "1")
    settings.VAULT_KEYS = f"{audit_key},1:destroyed,{second}"

    assert "key 1: destroyed" in run("rotatekey", "--destroy", "1")
    assert (versions(), settings.VAULT_KEYRING.exists()) == ([2], False)


def test_a_restored_backup_does_not_bring_shredded_records_back(cast):
    backup = keep(cast.owner)
    run("erase", "owner")
    run("rotatekey")
    run("rotatekey", "--destroy", "1")
    KeyVersion.objects.filter(version=2).delete()
    KeyVersion.objects.update(destroyed_at=None)
    backup.save(force_insert=True)

    with pytest.raises(ImproperlyConfigured, match="Run `thinkvault rotatekey`"):
        store.check_ready()
    with pytest.raises(CommandError, match="do not open"):
        run("rotatekey")

    store.check_ready()
    assert reveal(cast.reviewer, backup).status_code == 409
    assert reveal(cast.reviewer, keep(cast.owner)).status_code == 200
