import asyncio

from django.contrib.auth.models import Group
from django.db import connection

from chat import database


def test_a_job_that_fails_takes_no_other_with_it(transactional_db):
    def add(name):
        Group.objects.create(name=name)
        if name == "bad":
            raise ValueError
        return name

    async def together():
        return await asyncio.gather(*(database.write(add, name) for name in ("a", "bad", "b")), return_exceptions=True)

    first, failure, second = asyncio.run(together())
    assert (first, type(failure), second) == ("a", ValueError, "b")
    assert sorted(Group.objects.values_list("name", flat=True)) == ["a", "b"]


def test_only_an_unsynced_write_to_sqlite_skips_the_disk(transactional_db):
    def waits_for_the_disk():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous" if connection.vendor == "sqlite" else "SHOW synchronous_commit")
            return cursor.fetchone()[0] in (2, "on")  # 2 is FULL

    async def in_turn():
        return [await write(waits_for_the_disk) for write in (database.write_unsynced, database.write)]

    async def together():
        writes = [database.write_unsynced, database.write] * 20
        return await asyncio.gather(*(write(waits_for_the_disk) for write in writes))

    assert asyncio.run(in_turn()) == [connection.vendor != "sqlite", True]
    assert all(asyncio.run(together())[1::2])
