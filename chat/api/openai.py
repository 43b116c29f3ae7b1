"""POST /v1/chat/completions: OpenAI's API over the same turn. It stores no messages."""

import time
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from msgspec import Meta

from chat import history
from chat.callers import Caller
from chat.errors import invalid
from chat.openai_messages import OpenAIMessage, translate
from chat.providers.events import Private, ToolCall
from chat.providers.prompt import Prompt
from chat.turns.order import Order, Reply, Result
from chat.usage.counting import Spent

from .endpoint import order_for, read_order, run_turn, turn_endpoint
from .options import MAX_MESSAGES, Options, Tokens
from .parsing import decode
from .streams import EventStream, encode

MAX_CHOICES = 16


class StreamOptions(Private):
    include_usage: bool | None = None


class CompletionRequest(Options, kw_only=True):
    messages: Annotated[list[OpenAIMessage], Meta(min_length=1, max_length=MAX_MESSAGES)]
    n: Annotated[int, Meta(ge=1, le=MAX_CHOICES)] | None = None
    max_completion_tokens: Tokens | None = None
    stream_options: StreamOptions | None = None
    # Refused when set.
    logprobs: bool | None = None
    top_logprobs: int | None = None
    logit_bias: dict[str, float] | None = None
    # Accepted and not passed on: they change nothing in a reply.
    user: str | None = None
    store: bool | None = None
    metadata: dict[str, str] | None = None
    service_tier: str | None = None
    safety_identifier: str | None = None
    prompt_cache_key: str | None = None
    prompt_cache_retention: str | None = None

    def prompt(self) -> Prompt:
        if self.logprobs or self.top_logprobs:
            raise invalid("`logprobs` is not offered, because it would spell out the reasoning.", "logprobs")
        if self.logit_bias:
            raise invalid("`logit_bias` is not offered: it could suppress the markers around reasoning.", "logit_bias")
        prompt = super().prompt()
        prompt.n = self.n or 1
        prompt.max_tokens = self.max_completion_tokens or self.max_tokens
        sent = [translate(message, position) for position, message in enumerate(self.messages)]
        prompt.messages = history.sendable(sent)
        if sent[-1].role == "tool" and sent[-1] not in prompt.messages:
            raise invalid("The last message is the result of no tool call before it.", "messages")
        if not prompt.messages:
            raise invalid("Every message is empty.", "messages")
        return prompt


def _usage(spent: Spent) -> dict[str, Any]:
    return {
        "prompt_tokens": spent.input_tokens,
        "completion_tokens": spent.output_tokens,
        "total_tokens": spent.input_tokens + spent.output_tokens,
        "prompt_tokens_details": {"cached_tokens": spent.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": spent.reasoning_tokens},
        "estimated": spent.estimated,
        "cost": spent.cost,
    }


def _call(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _head(kind: str, turn: UUID, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{turn}", "object": kind, "created": int(time.time()), "model": model}


def _message(reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.content, "refusal": None}
    if reply.tool_calls:
        message |= {"content": reply.content or None, "tool_calls": [_call(call) for call in reply.tool_calls]}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    return message


def completion_for(result: Result) -> dict[str, Any]:
    choices = [
        {"index": index, "message": _message(reply), "logprobs": None, "finish_reason": reply.finish_reason}
        for index, reply in enumerate(result.replies)
    ]
    return _head("chat.completion", result.turn, result.model) | {
        "choices": choices,
        "usage": _usage(result.usage),
        "reasoning_retained": result.reasoning_retained,
    }


class CompletionStream(EventStream):
    def __init__(self, request: HttpRequest, choices: int, include_usage: bool) -> None:
        super().__init__(request)
        self._include_usage = include_usage
        self._choices = choices
        self._introduced = False

    def begun(self, turn: UUID, conversation: UUID | None) -> None:
        super().begun(turn, conversation)
        self._turn = turn

    def accepted(self, model: str) -> None:
        super().accepted(model)
        self._head = _head("chat.completion.chunk", self._turn, model)

    def _chunk(self, choice: int, delta: dict[str, Any], finish_reason: str | None = None, **extra: Any) -> None:
        if not self._introduced:  # only now is it settled which model answers
            self._introduced = True
            for index in range(self._choices):  # in order, because OpenAI's client appends them to a list
                self._chunk(index, {"role": "assistant", "content": ""})
        self._data({"choices": [{"index": choice, "delta": delta, "finish_reason": finish_reason}], **extra})

    def _data(self, fields: dict[str, Any]) -> None:
        self.send(b"data: %b\n\n" % encode(self._head | fields))

    def answer(self, choice: int, text: str) -> None:
        self._chunk(choice, {"content": text})

    def reasoning(self, choice: int, text: str) -> None:
        self._chunk(choice, {"reasoning_content": text})

    def done(self, result: Result) -> None:
        for choice, reply in enumerate(result.replies):
            if reply.tool_calls:
                self._chunk(
                    choice, {"tool_calls": [{"index": i, **_call(it)} for i, it in enumerate(reply.tool_calls)]}
                )
            self._chunk(choice, {}, reply.finish_reason, reasoning_retained=result.reasoning_retained)
        if self._include_usage:
            self._data({"choices": [], "usage": _usage(result.usage)})
        self.send(b"data: [DONE]\n\n")

    def failed(self, body: dict[str, Any]) -> None:
        self.send(b"data: %b\n\n" % encode(body))


def _read(request: HttpRequest, caller: Caller) -> tuple[Order, bool]:
    body = decode(request.body, CompletionRequest)
    include_usage = bool(body.stream_options and body.stream_options.include_usage)
    return order_for(request, caller, body, body.prompt()), include_usage


@turn_endpoint
async def completions(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    order, include_usage = await read_order(_read, request, caller)
    stream = CompletionStream(request, order.prompt.n, include_usage) if order.prompt.stream else None
    return await run_turn(request, order, stream, completion_for)
