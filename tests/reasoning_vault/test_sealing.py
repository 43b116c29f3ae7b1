from datetime import timedelta
from uuid import uuid4

import pytest

from reasoning_vault import policies, roles, sealing
from reasoning_vault.models import Record
from tests.reasoning_vault.cast import PHRASE, converse, keep, reveal


@pytest.mark.parametrize("column", ["wrapped_key", "ciphertext"])
def test_no_flipped_bit_or_cut_opens(cast, column):
    record = keep(cast.owner)
    whole = bytes(getattr(record, column))
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, *(whole[:at] for at in range(len(whole)))]:
        setattr(record, column, damaged)
        with pytest.raises(sealing.BrokenSeal):
            record.unseal()


EDITS = {
    "expiry": lambda record, other: {"expires_at": record.expires_at + timedelta(microseconds=1)},
    "age": lambda record, other: {"created_at": other.created_at},
    "owner": lambda record, other: {"user": other.user},
    "turn": lambda record, other: {"turn": uuid4()},
    "policy": lambda record, other: {"policy": other.policy},
    "conversation": lambda record, other: {"conversation": other.conversation},
    "key": lambda record, other: {"key_version": 0},
    "ciphertext": lambda record, other: {"ciphertext": other.ciphertext},
    "both layers": lambda record, other: {"ciphertext": other.ciphertext, "wrapped_key": other.wrapped_key},
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_row_does_not_open(cast, edit):
    policies.save_policy(roles.SHELL, "other", keep_seconds=60)
    record, other = keep(cast.owner), keep(cast.stranger, converse(cast.stranger), policy="other")
    assert reveal(cast.reviewer, record).json()["reasoning"] == PHRASE

    Record.objects.filter(pk=record.pk).update(**EDITS[edit](record, other))

    response = reveal(cast.reviewer, record)
    assert (response.status_code, response.json()["error"]["code"]) == (409, "record_damaged")


def test_carry_over_does_not_open_as_a_record(cast):
    key, binding = bytes(32), keep(cast.owner).binding()
    sealed = sealing.seal(key, binding._replace(purpose="carry-over"), b"state")
    with pytest.raises(sealing.BrokenSeal):
        sealing.unseal(key, binding, *sealed)
