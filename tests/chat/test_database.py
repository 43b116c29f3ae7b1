import asyncio

from django.contrib.auth.models import Group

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
