"""Our system checks name each unsafe setting, and Celery's worker refuses to idle without a broker."""

import subprocess

import pytest
from django.core import checks
from django.db import connection

from project.checks import check_database_link
from reasoning_vault import keys
from tests.harness import Service
from tests.production.servers import CELERY

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def safe_settings(settings, tmp_path):
    settings.VAULT_REQUIRE_TOTP = True
    settings.VAULT_KEYS, settings.VAULT_KEYRING = "", tmp_path / "keyring"


def complaints():
    ours = [it for it in checks.run_checks(include_deployment_checks=True) if str(it.id).startswith("project.")]
    assert all(message.hint for message in ours)
    return [message.id for message in ours]


def test_checking_a_new_installation_finds_nothing_and_makes_no_key(settings):
    assert complaints() == []
    assert not settings.VAULT_KEYRING.exists()


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("CELERY_BROKER_URL", "memory://", "project.E001"),
        ("VAULT_KEYS", "1:too-short", "project.E004"),
        ("ALLOWED_HOSTS", ["*"], "project.W003"),
        ("METRICS_TOKEN", "secret", "project.W004"),
        ("VAULT_REQUIRE_TOTP", False, "project.W005"),
    ],
)
def test_an_unsafe_setting_is_named(settings, name, value, expected):
    setattr(settings, name, value)
    assert complaints() == [expected]


def test_redis_without_its_client(settings, monkeypatch):
    settings.CELERY_BROKER_URL = "redis://127.0.0.1/0"
    assert complaints() == []
    monkeypatch.setattr("project.checks.find_spec", lambda name: None)
    assert complaints() == ["project.E002"]


def test_a_keyring_that_is_exposed_or_lost(settings):
    keys.current_key()
    assert complaints() == []
    settings.VAULT_KEYRING.chmod(0o644)
    assert complaints() == ["project.W002"]
    settings.VAULT_KEYRING.unlink()
    assert complaints() == ["project.E004"]


@pytest.mark.parametrize(("mode", "expected"), [("prefer", ["project.W006"]), ("verify-full", [])])
def test_a_distant_database_needs_tls(monkeypatch, mode, expected):
    monkeypatch.setitem(connection.settings_dict, "HOST", "database.invalid")
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "sslmode", mode)
    assert [message.id for message in check_database_link()] == expected


def test_a_database_that_cannot_be_reached(tmp_path):
    service = Service(tmp_path, None, {"DATABASE_URL": f"sqlite:///{tmp_path}/missing/db.sqlite3"})
    assert "project.W001" in service.command("check", "--deploy", "--tag", "vault").stderr


def test_switching_off_a_vault_that_has_records(start_service):
    service = start_service()
    key = service.run("createkey", "ann")
    assert service.call("POST", "/api/chat", {"message": "Hi", "retain_reasoning": True}, key).status == 200
    service.env["THINKVAULT_VAULT"] = "off"
    assert "project.E003" in service.command("check", "--deploy").stderr


def test_a_separate_worker_needs_a_broker(tmp_path):
    env = Service(tmp_path, None, {"DATABASE_URL": ""}).env
    done = subprocess.run([*CELERY, "worker"], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "set CELERY_BROKER_URL" in done.stderr
