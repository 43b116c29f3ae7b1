"""Drives a gateway, checks every reply, and measures the CPU time of its whole process tree."""

import asyncio
import json
import re
import secrets
import statistics
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import psutil

from .mock_model import words_of_answer

THINK_BLOCK = re.compile(r"<think>.*?</think>", re.DOTALL)
TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Workload:
    requests: int
    concurrency: int
    reasoning: int  # chunks a reply
    answer: int
    delay: float = 0.0  # seconds between chunks; 0 sends them all in one write
    ramp: float = 0.0  # seconds over which the clients start
    stream: bool = True
    padding: int = 0  # characters added to the prompt
    people: str = "often"  # or "once": how often the reasoning names a person and an e-mail address


WORKLOADS = {
    "sync": Workload(1500, 16, 20, 60, stream=False),
    "burst": Workload(200, 8, 100, 300),
    "paced": Workload(100, 100, 100, 300, delay=0.02, ramp=2),
    "latency": Workload(200, 1, 0, 5),
    "hold": Workload(1000, 1000, 0, 20, delay=1.0, ramp=10),
}


@dataclass(frozen=True)
class Target:
    url: str  # ends in /v1/chat/completions, or in /api/chat for Thinkvault's own API
    pid: int
    headers: dict[str, str] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    turns: int = 10  # of each conversation, on /api/chat


@dataclass
class Measurement:
    first_tokens: list[float] = field(default_factory=list)  # seconds, one for each correct reply
    errors: Counter[str] = field(default_factory=Counter)
    leaks: int = 0  # correct replies that also had the reasoning
    cpu_ms: float = 0  # for each correct reply
    peak_mb: int = 0
    peak_threads: int = 0

    @property
    def first_token_ms(self) -> float:
        return 1000 * statistics.median(self.first_tokens or [float("nan")])


def text_of(data: dict[str, Any]) -> str:
    """In a whole reply or an event, of either API."""
    choice = (data.get("choices") or [data])[0]
    return choice.get("text") or (choice.get("delta") or choice.get("message") or {}).get("content") or ""


async def ask(
    session: aiohttp.ClientSession, target: Target, load: Workload, conversation: str | None, into: Measurement
) -> str | None:
    nonce = secrets.token_hex(4)
    prompt = (
        "word " * (load.padding // 5)
        + f"nonce={nonce} reasoning={load.reasoning} answer={load.answer} delay={load.delay} people={load.people}"
    )
    if target.url.endswith("/api/chat"):
        body = {"message": prompt, "conversation": conversation}
    else:
        body = {"messages": [{"role": "user", "content": prompt}]}
    started, first, parts, done = time.perf_counter(), 0.0, [], not load.stream
    async with session.post(target.url, json=body | {"model": "mock", "stream": load.stream} | target.fields) as reply:
        if reply.status != 200:
            into.errors[f"HTTP {reply.status}"] += 1
            return None
        if load.stream:
            async for line in reply.content:
                done = done or line.startswith((b"data: [DONE]", b"event: done"))
                if line.startswith(b"data:") and not done:
                    parts.append(text_of(json.loads(line[5:])))
                    first = first or (time.perf_counter() if nonce in parts[-1] else 0)
        else:
            parts, first = [text_of(await reply.json())], time.perf_counter()
    text = "".join(parts)
    if done and THINK_BLOCK.sub("", text).strip() == "".join(words_of_answer(nonce, load.answer)):
        into.leaks += "<think>" in text
        into.first_tokens.append(first - started)
    else:
        into.errors["wrong answer" if done else "cut off"] += 1
    return reply.headers.get("X-Conversation-ID")


async def drive(target: Target, load: Workload) -> Measurement:
    measurement, tickets = Measurement(), iter(range(load.requests))

    async def client(number: int) -> None:
        await asyncio.sleep(load.ramp * number / load.concurrency)
        conversation = None
        for turn, _ in enumerate(tickets):
            try:
                conversation = await ask(
                    session, target, load, conversation if turn % target.turns else None, measurement
                )
            except (aiohttp.ClientError, TimeoutError, ValueError) as error:
                measurement.errors[type(error).__name__] += 1

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        headers=target.headers,
        read_bufsize=2**22,
    ) as session:
        await asyncio.gather(*map(client, range(load.concurrency)))
    return measurement


def usage_of(pid: int) -> tuple[float, int, int]:
    """CPU seconds, resident bytes and threads of a process and its children."""
    cpu, memory, threads = 0.0, 0, 0
    root = psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess), process.oneshot():
            cpu += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
            threads += process.num_threads()
    return cpu, memory, threads


async def measure(target: Target, load: Workload) -> Measurement:
    await drive(target, Workload(32, min(8, load.concurrency), 4, 5, stream=load.stream))  # to warm up
    samples, driving = [usage_of(target.pid)], asyncio.create_task(drive(target, load))
    while not driving.done():
        await asyncio.wait([driving], timeout=0.5)
        samples.append(await asyncio.to_thread(usage_of, target.pid))
    await asyncio.sleep(0.3)  # what a server does after the last byte counts too
    measurement = driving.result()
    measurement.cpu_ms = 1000 * (usage_of(target.pid)[0] - samples[0][0]) / max(1, len(measurement.first_tokens))
    measurement.peak_mb = max(memory for _, memory, _ in samples) // 2**20
    measurement.peak_threads = max(threads for _, _, threads in samples)
    return measurement
