"""CPU time that each protocol's decoder spends on a chunk, and that building a request takes.

    python benchmarks/decoders.py

Chunks carry the fields that providers really send. In a burst a read holds 64 KiB of them; paced, it holds one.
"""

import json
import struct
import time
import zlib
from collections.abc import Callable
from functools import partial

from chat.providers.jsontext import dumps
from chat.providers.model import Model
from chat.providers.prompt import Message, Prompt
from chat.providers.protocols import ADAPTERS

CHUNKS = 4000
ROUNDS = 15
READ = 65_536
WORDS = ["The", " train", " leaves", " at", " nine", ",", " so", " take", " it", ".\n"]
PROMPT = Prompt(messages=[Message(role, "How far is it? " * 20) for role in ["user", "assistant"] * 5], stream=True)


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def openai_chat(word: str, thinking: bool) -> bytes:
    delta = {"content": None, "reasoning_content": word} if thinking else {"content": word}
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": None}
    envelope = {"id": "c" * 36, "object": "chat.completion.chunk", "created": 1798912345, "model": "deepseek-v4-flash"}
    return b"data: %s\n\n" % compact(envelope | {"system_fingerprint": "f" * 13, "choices": [choice], "usage": None})


def openai_responses(word: str, thinking: bool) -> bytes:
    kind = "response.reasoning_summary_text.delta" if thinking else "response.output_text.delta"
    place = {"item_id": "m" * 54, "output_index": 1 - thinking, "summary_index" if thinking else "content_index": 0}
    event = {"type": kind, "sequence_number": 120, **place, "delta": word, "obfuscation": "x" * 12}
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), compact(event))


def anthropic(word: str, thinking: bool) -> bytes:
    kind = "thinking" if thinking else "text"
    event = {"type": "content_block_delta", "index": 1 - thinking, "delta": {"type": f"{kind}_delta", kind: word}}
    return b"event: content_block_delta\ndata: %s\n\n" % compact(event)


def gemini(word: str, thinking: bool) -> bytes:
    content = {"parts": [{"text": word} | ({"thought": True} if thinking else {})], "role": "model"}
    usage = {"promptTokenCount": 30, "candidatesTokenCount": 12, "totalTokenCount": 142, "thoughtsTokenCount": 100}
    chunk = {"candidates": [{"content": content, "index": 0}], "usageMetadata": usage}
    return b"data: %s\r\n\r\n" % compact(chunk | {"modelVersion": "gemini-3-flash-preview", "responseId": "r" * 23})


def ollama(word: str, thinking: bool) -> bytes:
    message = {"role": "assistant", "content": ""} | {"thinking" if thinking else "content": word}
    line = {"model": "qwen3:4b", "created_at": "2027-01-02T18:00:00.123456Z", "message": message, "done": False}
    return compact(line) + b"\n"


def bedrock(word: str, thinking: bool) -> bytes:
    fields = {":event-type": "contentBlockDelta", ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(b"%c%s\x07\x00%c%s" % (len(k), k.encode(), len(v), v.encode()) for k, v in fields.items())
    delta = {"reasoningContent": {"text": word}} if thinking else {"text": word}
    payload = compact({"contentBlockIndex": 1 - thinking, "delta": delta, "p": "abcdefghijklmnopqrstuvwxyzABCD"})
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def decode(model: Model, reads: list[bytes]) -> None:
    decoder = ADAPTERS[model.protocol].decoder(model, PROMPT)
    for data in reads:
        decoder.feed(data)
        decoder.take()


def build(model: Model) -> None:
    for _ in range(CHUNKS // 10):
        dumps(ADAPTERS[model.protocol].request(model, PROMPT).body)


def microseconds(job: Callable[[], None]) -> float:
    started = time.process_time()
    job()
    return (time.process_time() - started) * 1e6


def main() -> None:
    print(f"{'protocol':18}{'burst µs/chunk':>16}{'paced µs/chunk':>16}{'request µs':>12}")
    for chunk in (openai_chat, openai_responses, anthropic, gemini, ollama, bedrock):
        protocol = chunk.__name__.replace("_", "-")
        model = Model(name="m", model="m", protocol=protocol, base_url="http://127.0.0.1/v1")
        paced = [chunk(WORDS[at % len(WORDS)], at < CHUNKS // 2) for at in range(CHUNKS)]
        body = b"".join(paced)
        burst = [body[at : at + READ] for at in range(0, len(body), READ)]
        jobs = (partial(decode, model, burst), partial(decode, model, paced), partial(build, model))
        best = [min(microseconds(job) for _ in range(ROUNDS)) / CHUNKS for job in jobs]
        print(f"{protocol:18}{best[0]:16.2f}{best[1]:16.2f}{best[2] * 10:12.0f}")


if __name__ == "__main__":
    main()
