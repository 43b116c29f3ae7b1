"""A model for load tests: `python -m benchmarks.mock_model PORT`.

The prompt's last line scripts the reply, for example `nonce=ab12 reasoning=5 answer=20 delay=0.02`.
"""

import asyncio
import json
import re
import secrets
import sys
import time
from contextlib import suppress
from itertools import chain, cycle, islice

from aiohttp import web

THOUGHT = (
    " hmm The user wants to know whether the invoice from March was paid. Maria Lopez wrote from maria@example.com"
    " that 3 of 12 items came late, so 250 / 12 per item gives the refund. Let me check the policy before I answer."
)
IMPERSONAL_THOUGHT = (
    " Wait, the policy says that a refund covers late items only. So the total is 3 * 20.83, which is about 62.50."
    " Let me check that again: 12 items cost 250, and a quarter of them were late. Yes, that agrees with the invoice."
)


def words_of_answer(nonce: str, count: int) -> list[str]:
    return [nonce, *(f" w{number}" for number in range(1, count))]


async def complete(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    script = dict(re.findall(r"(\w+)=(\S+)", body["messages"][-1]["content"][-200:]))
    later = IMPERSONAL_THOUGHT if script.get("people") == "once" else THOUGHT
    words = chain(re.findall(r" \S+", THOUGHT), cycle(re.findall(r" \S+", later)))
    thoughts = list(islice(words, int(script["reasoning"])))
    pieces = ["<think>", *thoughts[:-2], "</think>"] if thoughts else []
    pieces += words_of_answer(script["nonce"], int(script["answer"]))
    usage = {"prompt_tokens": 20, "completion_tokens": len(pieces), "total_tokens": 20 + len(pieces)}
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": body["model"]}
    head["system_fingerprint"] = "fp_mock"

    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": "".join(pieces)}, "finish_reason": "stop"}
        return web.json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})

    def event(delta: dict[str, str], finish: str | None = None, **extra: object) -> bytes:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        chunk = {**head, "object": "chat.completion.chunk", "choices": [choice], **extra}
        return f"data: {json.dumps(chunk, separators=(',', ':'))}\n\n".encode()

    deltas = [{"role": "assistant", "content": pieces[0]}, *({"content": piece} for piece in pieces[1:])]
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        if delay := float(script["delay"]):
            started = time.monotonic()
            for sent, delta in enumerate(deltas, 1):
                await response.write(event(delta))
                await asyncio.sleep(started + sent * delay - time.monotonic())
        else:
            await response.write(b"".join(map(event, deltas)))
        await response.write_eof(event({}, "stop", usage=usage) + b"data: [DONE]\n\n")
    return response


if __name__ == "__main__":
    app = web.Application(client_max_size=2**26)
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=4096, access_log=None, print=None)
