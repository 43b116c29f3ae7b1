"""Rows as format 1 wrote them. If these fail, stored data no longer opens: never regenerate them."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest

from reasoning_vault import audit
from reasoning_vault.models import AuditEvent, CarryOver, Record

AT = datetime(2027, 1, 1, 12, 0, 0, 500, tzinfo=UTC)
MACS = [
    "74830c4e3cf752a4a61afb7f24d90a68f0543e15bd4ea3a528984dc1bd7de5ba",
    "221c87072287f176705ddade9b4ee9866489bd26cc672e9a816dfd2f25b1e547",
]


@pytest.fixture(autouse=True)
def frozen_keys(settings):
    settings.VAULT_KEYS = f"1:{b64encode(bytes(range(32))).decode()},audit:{b64encode(bytes(range(32, 64))).decode()}"


def test_a_record_opens():
    record = Record(id=UUID(int=1), user_id=7, turn=UUID(int=2), conversation_id=UUID(int=3), policy_id=1)
    record.created_at, record.expires_at, record.key_version = AT, AT + timedelta(days=30), 1
    record.wrapped_key = bytes.fromhex(
        "01b79b7b1d6dcf984ec4c3a7f27aa06ab86d57e7f020460f2f00aa64e17fd7"
        "a75e49a81ee35158c7eaa0dbbb5bde8726994132461dd0afe40762edf837"
    )
    record.ciphertext = bytes.fromhex("0196176a6ed7c1a9cf66184d86e6f3a9e5e38e2a9b912e500a6819913875e20d0c7e37")
    assert record.unseal() == b"frozen"


def test_carry_over_opens():
    row = CarryOver(id=UUID(int=1), user_id=7, step="abc", model="demo", expires_at=AT, key_version=1)
    row.wrapped_key = bytes.fromhex(
        "01ce9398dac8685724e8127e89d4ec3ad08a1d60b916cba638957b2343bcd1"
        "e4b2e4239eca7b9783333fc11f756d4ad6ddde3fd15ce72360b243ce8d29"
    )
    row.ciphertext = bytes.fromhex("01bc2b58417bb2fc6de7cecb602fef62d35cf684fbd72903b216765f122ea3c644bc2b")
    assert row.unseal() == b"frozen"


def test_a_chain_verifies(db, settings, tmp_path):
    grant = {"action": "grant", "actor": "(shell)", "subject": 7, "details": {"role": "reviewer", "days": 90}}
    read = {"action": "read", "actor": "mei", "subject": 8, "record": UUID(int=1), "details": {"purpose": "reveal"}}
    AuditEvent.objects.create(number=1, at=AT, mac=MACS[0], **grant)
    AuditEvent.objects.create(number=2, at=AT, mac=MACS[1], reason="投诉", **read)
    settings.VAULT_AUDIT_CHECKPOINTS = tmp_path / "checkpoints"
    settings.VAULT_AUDIT_CHECKPOINTS.write_text(f"1 {MACS[0]}\n2 {MACS[1]}\n")
    assert audit.verify() == (2, [])
