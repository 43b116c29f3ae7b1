"""How a turn reaches the database: in short hops to a few threads, holding no connection or thread in between.

SQLite has one writer, so one thread writes, and commits the jobs that arrive together with one sync to disk.
If any of them fails, each is run again alone. A job must therefore change nothing but the database.
"""

import asyncio
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from django.db import connections, transaction

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(slots=True, repr=False)
class Job:
    run: Callable[[], Any]
    future: asyncio.Future[Any]
    synced: bool
    result: Any = None
    error: Exception | None = None


class Lane:
    def __init__(self, name: str, *, threads: int, atomic: bool, batch_size: int = 1) -> None:
        self.atomic = atomic
        self.batch_size = batch_size
        self.jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=self._work, name=name, daemon=True).start()

    def submit(self, run: Callable[[], T], *, synced: bool = True) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self.jobs.put(Job(run, future, synced))
        return future

    def _work(self) -> None:
        while True:
            self._serve([self.jobs.get()])

    def _serve(self, batch: list[Job]) -> None:
        while len(batch) < self.batch_size and not self.jobs.empty():
            batch.append(self.jobs.get())
        self._run(batch)
        if not (loop := batch[0].future.get_loop()).is_closed():
            loop.call_soon_threadsafe(_settle, batch)

    def _run(self, batch: list[Job]) -> None:
        connection = connections["default"]
        try:
            try:
                if self.atomic:
                    if connection.vendor == "sqlite":
                        level = "FULL" if any(job.synced for job in batch) else "NORMAL"
                        connection.cursor().execute(f"PRAGMA synchronous={level}")
                    with transaction.atomic():
                        for job in batch:
                            job.result = job.run()
                else:
                    batch[0].result = batch[0].run()
            finally:
                # PostgreSQL's goes back to the pool. SQLite's is costly to open, and is kept while it works.
                if connection.vendor != "sqlite" or connection.errors_occurred:
                    connection.close()
        except Exception as error:
            if len(batch) == 1:
                batch[0].error = error
            else:
                for job in batch:
                    self._run([job])


def _settle(batch: list[Job]) -> None:
    for job in batch:
        if job.future.cancelled():
            continue
        if job.error:
            job.future.set_exception(job.error)
        else:
            job.future.set_result(job.result)


@cache
def _readers() -> Lane:
    return Lane("chat-read", threads=2, atomic=False)


@cache
def _writers() -> Lane:
    if connections["default"].vendor == "sqlite":
        return Lane("chat-write", threads=1, atomic=True, batch_size=64)
    return Lane("chat-write", threads=4, atomic=True)


def read(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    return _readers().submit(partial(function, *args, **kwargs))


def write(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run `function` in a transaction. The future is done when that is on disk."""
    return _writers().submit(partial(function, *args, **kwargs))


def write_unsynced(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """On SQLite, do not wait for the disk. Until the next write(), a power cut can lose the commit, and this process.

    PostgreSQL does wait: it can crash alone, and the caller would go on as if its rows were there.
    """
    return _writers().submit(partial(function, *args, **kwargs), synced=False)
