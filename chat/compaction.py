"""Removes what deleted rows leave in SQLite's files. On PostgreSQL it does nothing."""

import logging
import math
import time

from django.core.cache import cache
from django.db import connection

logger = logging.getLogger(__name__)

CHECKPOINT_WAIT_MS = 100
CHECKPOINT_TRIES = 20
LARGEST_AUTOMATIC_VACUUM = 128 * 2**20  # bytes; it stops every writer while it runs
SLOW_VACUUM = 0.5  # seconds


def compact_soon() -> None:
    """Now, or at the next catch_up() if it has just held writers up. Any user can ask for it, again and again."""
    if connection.vendor != "sqlite":
        return
    if cache.get("compaction-rests"):
        cache.set("compaction-owed", True, timeout=None)
        empty_write_ahead_log()
        return
    started = time.monotonic()
    compact(LARGEST_AUTOMATIC_VACUUM)
    if time.monotonic() - started > SLOW_VACUUM:
        cache.set("compaction-rests", True, timeout=60)


def catch_up() -> None:
    if connection.vendor == "sqlite" and cache.delete("compaction-owed"):
        compact_soon()
    else:
        empty_write_ahead_log()


def compact(limit: float = math.inf) -> None:
    """Rewrite a SQLite file of up to `limit` bytes.

    secure_delete misses the copies that a row leaves behind when SQLite moves it to another page.
    """
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        (size,) = cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        if size <= limit:
            cursor.execute("VACUUM")
        else:
            logger.warning("the database is too large to compact after an erasure; run `thinkvault purge --compact`")
    empty_write_ahead_log()


def empty_write_ahead_log() -> None:
    """SQLite's log keeps old pages, deleted rows included, until it is truncated."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        # A checkpoint stops all writers while it waits for readers, so wait briefly and often.
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
        try:
            for _ in range(CHECKPOINT_TRIES):
                busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy:
                    return
                time.sleep(CHECKPOINT_WAIT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience}")
