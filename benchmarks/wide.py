"""Thinkvault's other paths beside its fastest: `python -m benchmarks.wide`. TEST_DATABASE_URL runs it on PostgreSQL."""

import asyncio
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tests.harness import Service

from .load import WORKLOADS, Target, Workload, drive, measure
from .servers import mock_model, thinkvault_service

BURST = replace(WORKLOADS["burst"], requests=600)
FOUR_KB_OF_REASONING = replace(BURST, reasoning=780)
ONE_AT_A_TIME = Workload(10, 1, 0, 5)
TURNS = {
    "Whole reply": WORKLOADS["sync"],
    "Stream of 400 chunks": BURST,
    "Stream with 4 KB of reasoning that names a person once": replace(FOUR_KB_OF_REASONING, people="once"),
    "The same, with a name and an e-mail address every 200 characters": FOUR_KB_OF_REASONING,
    "1 MB reply, streamed in 140,000 chunks": replace(ONE_AT_A_TIME, requests=3, answer=140_000),
    "1 MB reply, whole": replace(ONE_AT_A_TIME, requests=30, answer=140_000, stream=False),
    "1 MB prompt": replace(ONE_AT_A_TIME, requests=100, padding=2**20),
}
FILL_CONVERSATION = """
conversation = Conversation.objects.create(user=User.objects.get(username="load"))
roles = ["user", "assistant"] * ({messages} // 2)
rows = (Message(conversation=conversation, role=role, content="Words. " * 50) for role in roles)
Message.objects.bulk_create(rows, 1000)
print(conversation.pk)
"""


def cpu_ms(target: Target, load: Workload) -> str:
    rounds = [asyncio.run(measure(target, load)) for _ in range(3)]
    assert not any(measured.errors for measured in rounds), [measured.errors for measured in rounds]
    return f"{statistics.median(measured.cpu_ms for measured in rounds):.3g}"


def seconds(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def turn_costs(service: Service, v1: Target) -> Iterator[str]:
    native = replace(v1, url=f"{service.url}/api/chat")
    captured = replace(native, fields={"retain_reasoning": True})
    yield "| CPU ms a turn | `/v1` | `/api/chat` | `/api/chat`, opted in |\n|---|---|---|---|"
    for name, load in TURNS.items():
        turns = 1 if load.concurrency == 1 else 10  # or a window of ten such messages would be measured
        costs = [cpu_ms(replace(target, turns=turns), load) for target in (v1, native, captured)]
        yield f"| {name} | {' | '.join(costs)} |"
    yield ""
    for messages in (10, 100_000):
        fields = {"conversation": service.shell(FILL_CONVERSATION.format(messages=messages))}
        target, load = replace(native, fields=fields), replace(ONE_AT_A_TIME, requests=500)
        yield f"A turn in a conversation of {messages:,} messages: {cpu_ms(target, load)} CPU ms"


def stall(v1: Target) -> str:
    """What another user waits for a first token while a large opted-in turn is redacted."""
    large = replace(ONE_AT_A_TIME, requests=2, reasoning=1_000_000, stream=False)
    with ThreadPoolExecutor() as pool:
        redacting = pool.submit(asyncio.run, drive(replace(v1, fields={"retain_reasoning": True}), large))
        waits = []
        while not redacting.done():
            waits += asyncio.run(drive(v1, replace(ONE_AT_A_TIME, reasoning=4))).first_tokens
    return f"median {1000 * statistics.median(waits):.0f} ms, worst {1000 * max(waits):.0f} ms"


def main() -> None:
    with mock_model() as mock, thinkvault_service(mock) as (service, v1):
        for line in turn_costs(service, v1):
            print(line, flush=True)
        print("First token beside a 5 MB redaction:", stall(v1))
        print(f"`thinkvault --help`: {seconds(lambda: service.run('--help')):.2f} s")
        service.stop()
        print(f"`thinkvault serve` until it answers: {seconds(service.start):.1f} s")


if __name__ == "__main__":
    main()
