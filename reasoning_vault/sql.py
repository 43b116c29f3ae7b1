"""The statements of every opted-in turn, in SQL for the same reason as chat.sql."""

from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connections

from .models import Record

ACTIVE_POLICY = 'SELECT name FROM reasoning_vault_policy WHERE active AND (name = %s OR ("default" AND %s))'
TERMS = """
    SELECT policy.id, policy.keep_seconds, newest.version, newest.fingerprint
    FROM reasoning_vault_policy AS policy
    LEFT JOIN reasoning_vault_keyversion AS newest
        ON newest.version = (SELECT MAX(version) FROM reasoning_vault_keyversion)
    WHERE policy.name = %s AND policy.active
"""
WITHDREW = 'SELECT 1 FROM reasoning_vault_withdrawal WHERE subject = %s AND "at" >= %s'
OPTED_IN = "SELECT 1 FROM chat_conversation WHERE id = %s AND NOT deleted AND retain_reasoning <> ''"
FIELDS = Record._meta.concrete_fields
INSERT_RECORD = f"""
    INSERT INTO reasoning_vault_record ({", ".join(str(field.column) for field in FIELDS)})
    VALUES ({", ".join("%s" for _ in FIELDS)})
"""


class Terms(NamedTuple):
    policy_id: int
    keep_seconds: int
    key_version: int | None  # None until the first key is put to use
    key_fingerprint: str


class Statements:
    def __init__(self) -> None:
        self._connection = connections["default"]
        self._cursor = self._connection.cursor()

    def _row(self, statement: str, *parameters: Any) -> Any:
        self._cursor.execute(statement, parameters)
        return next(iter(self._cursor.fetchall()), None)

    def active_policy(self, name: str | None) -> str | None:
        """Its name, if it is active. None asks for the default."""
        row = self._row(ACTIVE_POLICY, name or "", name is None)
        return row[0] if row else None

    def terms(self, policy: str) -> Terms | None:
        row = self._row(TERMS, policy)
        return Terms(*row) if row else None

    def withdrew(self, user_id: int, since: datetime) -> bool:
        return bool(self._row(WITHDREW, user_id, self._connection.ops.adapt_datetimefield_value(since)))

    def opted_in(self, conversation: UUID) -> bool:
        """And stays so until the transaction ends."""
        lock = " FOR NO KEY UPDATE" if self._connection.features.has_select_for_no_key_update else ""
        return bool(self._row(OPTED_IN + lock, conversation.hex))

    def insert(self, record: Record) -> None:
        values = [field.get_db_prep_save(getattr(record, field.attname), self._connection) for field in FIELDS]
        self._cursor.execute(INSERT_RECORD, values)
