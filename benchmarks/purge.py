"""Purges a large backlog in the server's own Celery worker while clients chat, and watches the turns and the memory.

    python -m benchmarks.purge [--rows 1000000]

TEST_DATABASE_URL selects PostgreSQL. Exits non-zero if a turn fails, or a whole turn takes over 250 ms.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from django.db import connection

from benchmarks.vault_lists import fill_records, set_up_django, table
from tests.harness import Service, Upstream, running, says

LIMIT_MS = 250
CLIENTS = 2
PAUSE_SECONDS = 0.05
SETTLING_SECONDS = 5  # a new server loads its dictionaries and prices during its first turns
QUIET_SECONDS = 15


class Chatter(threading.Thread):
    """Opted-in turns, one after another. Each writes twice: the question, then the answer with its record."""

    def __init__(self, service: Service, key: str) -> None:
        super().__init__(daemon=True)
        self.service, self.key = service, key
        self.turns: list[tuple[float, float]] = []  # when it began, and its milliseconds
        self.failures = 0
        self.stopped = threading.Event()
        self.start()

    def run(self) -> None:
        body = {"model": "scripted", "message": "Hello", "retain_reasoning": True}
        while not self.stopped.wait(PAUSE_SECONDS):
            began = time.monotonic()
            try:
                self.failures += not self.service.call("POST", "/api/chat", body, self.key).json()["reasoning_retained"]
            except (OSError, KeyError, ValueError):
                self.failures += 1
            self.turns.append((began, 1000 * (time.monotonic() - began)))


def megabytes(service: Service) -> float:
    server = psutil.Process(service.process.pid)
    return sum(process.memory_info().rss for process in [server, *server.children(recursive=True)]) / 2**20


def summarise(name: str, chatters: list[Chatter], start: float, end: float) -> float:
    times = [took for chatter in chatters for began, took in chatter.turns if start <= began < end]
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]
    print(f"{name}: {len(times):,} turns, median {median:.0f} ms, p99 {p99:.0f} ms, slowest {max(times):.0f} ms")
    return max(times)


def watch(service: Service, key: str, rows: int) -> bool:
    """A server queues a purge as it starts."""
    service.start()
    started, chatters = time.monotonic(), [Chatter(service, key) for _ in range(CLIENTS)]
    time.sleep(SETTLING_SECONDS)
    memory = [megabytes(service)]
    while table("reasoning_vault.Record").filter(expires_at__lt=datetime.now(UTC)).exists():
        memory.append(megabytes(service))
        time.sleep(1)
    ended = time.monotonic()
    time.sleep(QUIET_SECONDS)
    for chatter in chatters:
        chatter.stopped.set()
        chatter.join()

    print(f"Purged {rows:,} records on {connection.vendor} in {ended - started:.0f} s.")
    print(f"Server memory: {memory[0]:.0f} MB at first, {max(memory):.0f} MB at most.")
    slowest = summarise("During the purge", chatters, started + SETTLING_SECONDS, ended)
    summarise("After it", chatters, ended + 1, time.monotonic())
    print(f"Failed turns: {(failures := sum(chatter.failures for chatter in chatters))}.")
    return not failures and slowest <= LIMIT_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    upstream = Upstream()
    upstream.play("scripted", says("<think>A greeting.</think>", "Hello."))
    models = {"scripted": upstream.model("scripted")}
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), models) as service:
        key = service.run("createkey", "chatter")
        service.stop()
        set_up_django(str(service.home), service.env["DATABASE_URL"])
        fill_records(rows, newest=datetime.now(UTC) - timedelta(days=31))
        passed = watch(service, key, rows)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
