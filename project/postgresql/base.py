"""Django's PostgreSQL backend, but ready as soon as a restarted database is.

With CONN_HEALTH_CHECKS the pool sleeps 1, 2, 4... seconds after each dead connection, so requests time out on it.
"""

from typing import Any

import psycopg
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        if not (pool := self.pool):
            return super().get_new_connection(conn_params)
        for _ in range(pool.max_size):
            connection = super().get_new_connection(conn_params)
            try:
                pool.check_connection(connection)
            except psycopg.OperationalError:
                pool.putconn(connection)  # which replaces it
            else:
                return connection
        return super().get_new_connection(conn_params)
