"""Scripted replies in each protocol, and a provider on loopback that serves them."""

import asyncio
import json
import struct
import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import msgspec
from aiohttp import web

from chat.providers import client
from chat.providers.errors import ProviderError
from chat.providers.events import Carry, Finish, Text, Thought, ToolCall, Usage
from chat.providers.jsontext import dumps
from chat.providers.model import Model
from chat.providers.presets import PRESETS, Preset
from chat.providers.prompt import Message, Prompt, Tool
from chat.providers.protocols import ADAPTERS

KEY = "made-up-key-123"
THOUGHT, SIGNATURE, ANSWER = "Look up Köln first.", "c2lnbmF0dXJlLW1hZGUtdXA=", "One moment ☂"
ARGUMENTS = {"city": "Köln"}
QUESTION = Message("user", "Is it raining?")
WEATHER = Tool("weather", "Today's weather", {"type": "object", "properties": {"city": {"type": "string"}}})
NAMES = {"anthropic": "claude-opus-5", "bedrock": "us.anthropic.claude-opus-5", "gemini": "gemini-3-flash-preview"}


def model(protocol="openai-chat", provider="", **settings):
    defaults = {"model": NAMES.get(protocol, "scripted"), "base_url": "http://127.0.0.1", "api_key": KEY}
    dialect = PRESETS.get(provider, Preset()).dialect
    return Model(name="support", protocol=protocol, provider=provider, dialect=dialect, **defaults | settings)


def sent(model, *messages, **options):
    """The body of the request, as the provider would read it."""
    prompt = Prompt(messages=list(messages or [QUESTION]), **options)
    return json.loads(dumps(ADAPTERS[model.protocol].request(model, prompt).body))


@dataclass
class Reply:
    events: list = field(default_factory=list)
    error: ProviderError | None = None

    def of(self, kind):
        return [event for event in self.events if type(event) is kind]

    def text(self, kind=Text, choice=0):
        return "".join(event.text for event in self.of(kind) if event.choice == choice)

    @property
    def thought(self):
        return self.text(Thought)

    @property
    def calls(self):
        return [(call.name, json.loads(call.arguments)) for call in self.of(ToolCall)]

    @property
    def finish(self):
        return self.of(Finish)[0].reason if self.of(Finish) else None

    @property
    def usage(self):
        return self.of(Usage)[-1]

    def step(self, carry=True):
        """The assistant's message and its tools' results, with the carried state having been stored as JSON."""
        state = self.of(Carry)[0].state if carry and self.of(Carry) else None
        carried = msgspec.json.decode(msgspec.json.encode(state))
        results = [Message("tool", "Rain", tool_call_id=call.id) for call in self.of(ToolCall)]
        return [Message("assistant", self.text(), self.of(ToolCall), carried=carried), *results]


def decode(model, body, size=None, messages=(QUESTION,), stream=True, **options):
    decoder = ADAPTERS[model.protocol].decoder(model, Prompt(messages=list(messages), stream=stream, **options))
    reply, size = Reply(), size or len(body) or 1
    try:
        for at in range(0, len(body), size):
            if not decoder.done:
                decoder.feed(body[at : at + size])
                reply.events += decoder.take()
        decoder.end()
    except ProviderError as error:
        reply.error = error
    reply.events += decoder.take()
    return reply


def whole(value):
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")


def sse(*values):
    named = (f"event: {value['type']}\n".encode() if "type" in value else b"" for value in values)
    return b"".join(name + b"data: " + whole(value) + b"\n\n" for name, value in zip(named, values, strict=True))


def chunk(delta, finish=None, index=0):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish}]}


def chat(*deltas, finish="stop"):
    return sse(*map(chunk, deltas), chunk({}, finish)) + b"data: [DONE]\n\n"


def call_delta(index=0, id="call_Zk81hQp2Lw", name="weather", arguments="{}", **fields):
    return {"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}, **fields}]}


def frame(kind, payload, message_type="event"):
    fields = {f":{message_type}-type": kind, ":content-type": "application/json", ":message-type": message_type}
    headers = b"".join(b"%c%s\x07\x00%c%s" % (len(k), k.encode(), len(v), v.encode()) for k, v in fields.items())
    data = struct.pack(">II", 16 + len(headers) + len(whole(payload)), len(headers))
    data += struct.pack(">I", zlib.crc32(data)) + headers + whole(payload)
    return data + struct.pack(">I", zlib.crc32(data))


# One step of a tool loop in every protocol: THOUGHT with its SIGNATURE, ANSWER, and a call with ARGUMENTS.
# Each has 30 input tokens and 20 output tokens. The last piece of each stream is the one that ends it.

HALVES = json.dumps(ARGUMENTS)[:5], json.dumps(ARGUMENTS)[5:]


def _openai_chat():
    detail = {"type": "reasoning.text", "index": 0}
    usage = {"prompt_tokens": 30, "completion_tokens": 20, "total_tokens": 50}
    deltas = [
        {"role": "assistant", "content": None},
        *({"reasoning": text, "reasoning_details": [detail | {"text": text}]} for text in (THOUGHT[:4], THOUGHT[4:])),
        {"reasoning_details": [detail | {"signature": SIGNATURE}]},
        {"content": ANSWER[:3]},
        {"content": ANSWER[3:]},
        call_delta(arguments=HALVES[0]),
        call_delta(id=None, name="", arguments=HALVES[1]),
    ]
    message = {"content": ANSWER, "reasoning": THOUGHT, **call_delta(arguments=json.dumps(ARGUMENTS))}
    message["reasoning_details"] = [detail | {"text": THOUGHT, "signature": SIGNATURE}]
    ending = sse(chunk({}, "tool_calls"), {"choices": [], "usage": usage}) + b"data: [DONE]\n\n"
    body = {"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage}
    return [sse(*map(chunk, deltas)), ending], body


def _openai_responses():
    summary = [{"type": "summary_text", "text": THOUGHT}]
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE},
        {"type": "message", "id": "msg_1", "phase": "commentary", "content": [{"type": "output_text", "text": ANSWER}]},
        {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "weather", "arguments": json.dumps(ARGUMENTS)},
    ]
    body = {"status": "completed", "output": items, "usage": {"input_tokens": 30, "output_tokens": 20}}
    events = [
        {"type": "response.created", "response": {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "item": items[0] | {"encrypted_content": "partial"}},
        {"type": "response.reasoning_summary_text.delta", "output_index": 0, "delta": THOUGHT},
        {"type": "response.output_text.delta", "output_index": 1, "delta": ANSWER},
        *({"type": "response.output_item.done", "output_index": at, "item": item} for at, item in enumerate(items)),
    ]
    return [sse(*events), sse({"type": "response.completed", "response": body | {"output": []}})], body


def _anthropic():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 15, "cache_creation_input_tokens": 10, "output_tokens": 20}
    use = {"type": "tool_use", "id": "toolu_Zk81hQp2Lw", "name": "weather", "input": {}}
    blocks = [
        ({"type": "thinking", "thinking": ""}, [{"thinking": THOUGHT}, {"signature": SIGNATURE}]),
        ({"type": "text", "text": ""}, [{"text": ANSWER}]),
        (use, [{"partial_json": half} for half in HALVES]),
    ]
    events = [{"type": "message_start", "message": {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
    ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 20}}
    content = [
        {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE},
        {"type": "text", "text": ANSWER},
        use | {"input": ARGUMENTS},
    ]
    body = {"type": "message", "content": content, "stop_reason": "tool_use", "usage": usage}
    return [sse(*events, {"type": "ping"}), sse(ending, {"type": "message_stop"})], body


def _gemini():
    call = {"functionCall": {"name": "weather", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
    parts = [{"text": THOUGHT, "thought": True}, {"text": ANSWER}, call]
    usage = {"usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 8, "thoughtsTokenCount": 12}}
    chunks = [{"candidates": [{"content": {"parts": [part]}}]} for part in parts]
    pieces = [sse(*chunks), sse({"candidates": [{"finishReason": "STOP"}], **usage})]
    body = {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}], **usage}
    return [piece.replace(b"\n", b"\r\n") for piece in pieces], body


def _ollama():
    call = {"function": {"name": "weather", "arguments": ARGUMENTS}}
    message = {"thinking": THOUGHT, "content": ANSWER, "tool_calls": [call]}
    ending = {"done": True, "done_reason": "stop", "prompt_eval_count": 30, "eval_count": 20}
    lines = b"".join(whole({"message": {name: value}, "done": False}) + b"\n" for name, value in message.items())
    return [lines, whole(ending) + b"\n"], {"message": message, **ending}


def _bedrock():
    use = {"toolUseId": "tooluse_Zk81hQp2Lw", "name": "weather"}
    usage = {"usage": {"inputTokens": 20, "cacheReadInputTokens": 10, "outputTokens": 20}}
    events = [
        (0, "delta", {"reasoningContent": {"text": THOUGHT}}),
        (0, "delta", {"reasoningContent": {"signature": SIGNATURE}}),
        (1, "delta", {"text": ANSWER}),
        (2, "start", {"toolUse": use}),
        *((2, "delta", {"toolUse": {"input": half}}) for half in HALVES),
    ]
    frames = [frame(f"contentBlock{name.title()}", {"contentBlockIndex": at, name: what}) for at, name, what in events]
    content = [
        {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}},
        {"text": ANSWER},
        {"toolUse": use | {"input": ARGUMENTS}},
    ]
    ending = frame("messageStop", {"stopReason": "tool_use"}) + frame("metadata", usage)
    return [b"".join(frames), ending], {"output": {"message": {"content": content}}, "stopReason": "tool_use", **usage}


_STEPS = {
    script.__name__[1:].replace("_", "-"): script()
    for script in (_openai_chat, _openai_responses, _anthropic, _gemini, _ollama, _bedrock)
}
STREAMS = {protocol: pieces for protocol, (pieces, _) in _STEPS.items()}
WHOLE = {protocol: whole(body) for protocol, (_, body) in _STEPS.items()}

SILENCE, DROP = object(), object()


@dataclass
class Script:
    """A response. A piece is bytes, seconds to wait, SILENCE or DROP. With no status, no headers ever come."""

    pieces: list
    status: int | None = 200
    headers: dict = field(default_factory=dict)


class Provider:
    """Answers each request with the next script, or the last one again."""

    def __init__(self, scripts):
        self.scripts, self.requests, self.bodies, self.hung_up = list(scripts), [], [], asyncio.Event()

    async def handle(self, request):
        script = self.scripts[min(len(self.requests), len(self.scripts) - 1)]
        self.requests.append(request)
        self.bodies.append(await request.read())
        response = web.StreamResponse(status=script.status or 200, headers=script.headers)
        try:
            if script.status:
                await response.prepare(request)
            for piece in script.pieces:
                if piece is DROP:
                    request.transport.close()
                elif isinstance(piece, bytes):
                    await response.write(piece)
                else:
                    await asyncio.sleep(60 if piece is SILENCE else piece)
        except (asyncio.CancelledError, ConnectionError):
            self.hung_up.set()
        return response


@asynccontextmanager
async def serving(model, *scripts):
    provider = Provider(scripts)
    runner = web.ServerRunner(web.Server(provider.handle, handler_cancellation=True), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    provider.model = replace(model, base_url=f"http://127.0.0.1:{runner.addresses[0][1]}")
    try:
        yield provider
    finally:
        await client.close()
        await runner.cleanup()


async def collect(model, messages=(QUESTION,), stream=True, **options):
    reply = Reply()
    try:
        async for events in client.ask(model, Prompt(messages=list(messages), stream=stream, **options)):
            reply.events += events
    except ProviderError as error:
        reply.error = error
    return reply


def exchange(model, *scripts, **options):
    async def run():
        async with serving(model, *scripts) as provider:
            return await collect(provider.model, **options), provider

    return asyncio.run(run())
