"""Locks that last until their transaction ends. Take them in the order in which they are listed.

They are PostgreSQL's advisory locks. SQLite needs none: each of its transactions begins by taking the one write lock.
"""

from enum import IntEnum

from django.db import connection

NAMESPACE = 0x7476


class Lock(IntEnum):
    HOLDS = 1  # shared by whatever deletes; exclusive to place a hold
    SEALING = 2  # shared by whatever seals; exclusive to change a policy, a key or a user's consent
    AUDIT = 3  # exclusive to extend the chain; no chat request takes it

    def share(self) -> None:
        self._take("pg_advisory_xact_lock_shared")

    def take(self) -> None:
        self._take("pg_advisory_xact_lock")

    def _take(self, function: str) -> None:
        if connection.vendor == "postgresql" and connection.in_atomic_block:
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {function}(%s, %s)", [NAMESPACE, self.value])
