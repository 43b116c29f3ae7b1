"""Many streams open at once on one web process and a small PostgreSQL pool. Fails if any two mix, or one is lost.

python -m benchmarks.many_streams [--streams 1000] [--pool 10]
"""

import argparse
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.harness import Upstream, running, streamed
from tests.production.servers import Postgres

PIECES = 20


def letters(number):
    """A name for a stream that the redactor leaves alone."""
    return "s" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def pieces_for(name):
    return [f"{name}.{place} " for place in range(PIECES)]


def script(all_open):
    """Each reply stops in mid-reasoning until all are open, and then they all go on together."""

    def reply(body):
        name = body["messages"][-1]["content"]
        answer = (part for piece in pieces_for(name) for part in (piece, 0.05))
        return streamed("<think>pondering ", all_open, name, "</thi", 0.05, "nk>", *answer)

    return reply


def most_connections(postgres, done):
    most = 0
    while not done.wait(0.1):
        most = max(most, postgres.client_connections())
    return most


def count_right(service, postgres, key, events_of):
    stored = dict(
        postgres.rows("""
            SELECT question.content, answer.content FROM chat_message question JOIN chat_message answer
            USING (conversation_id) WHERE question.role = 'user' AND answer.role = 'assistant'
        """)
    )
    records = service.call("GET", "/api/me/export", key=key).json()["records"]
    kept = {record["question"]: record["reasoning"] for record in records}
    heard = {
        name: "".join(data["text"] for event, data in events if event == "answer") for name, events in events_of.items()
    }
    answers = {name: "".join(pieces_for(name)) for name in events_of}
    return {
        "streams right": sum(heard[name] == answers[name] and events_of[name][-1][0] == "done" for name in answers),
        "histories right": sum(stored.get(name) == answers[name] for name in answers),
        "records right": sum(kept.get(name) == f"pondering {name}" for name in answers),
    }


def measure(folder, postgres, streams, pool):
    upstream, all_open, done = Upstream(), threading.Event(), threading.Event()
    upstream.play("echo", script(all_open))
    models = {"echo": upstream.model("echo", reasoning="direct")}
    with (
        running(folder, models, DATABASE_URL=postgres.url, DATABASE_POOL_SIZE=str(pool)) as service,
        ThreadPoolExecutor(100) as clients,
    ):
        key = service.run("createkey", "benchmark")
        connections = clients.submit(most_connections, postgres, done)
        names, start = [letters(number) for number in range(streams)], time.monotonic()
        try:
            bodies = ({"model": "echo", "message": name, "retain_reasoning": True} for name in names)
            replies = list(clients.map(lambda body: service.stream("/api/chat", body, key), bodies))
            server = psutil.Process(service.process.pid)
            figures = {
                "open at once": postgres.value("SELECT count(*) FROM chat_conversation WHERE busy_turn IS NOT NULL"),
                "seconds to open": round(time.monotonic() - start, 1),
                "MB with all open": round(server.memory_info().rss / 1e6),
                "threads with all open": server.num_threads(),
            }
            all_open.set()
            events_of = dict(zip(names, clients.map(lambda reply: reply.events(), replies), strict=True))
        finally:
            done.set()
        figures |= {"seconds in all": round(time.monotonic() - start, 1), "most connections": connections.result()}
        return figures, count_right(service, postgres, key, events_of)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--pool", type=int, default=10)
    options = parser.parse_args()

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 65536), hard))
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        figures, right = measure(Path(folder), postgres, options.streams, options.pool)
    for name, value in (figures | right).items():
        print(f"{name:22}{value:>7,}")
    all_there = {figures["open at once"], *right.values()} == {options.streams}
    sys.exit(not all_there or figures["most connections"] > options.pool)


if __name__ == "__main__":
    main()
