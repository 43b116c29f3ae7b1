"""Anthropic's Messages protocol."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from ..events import Private
from ..framing import ErrorEvent, Schema
from ..history import BLANK, Json, Step, arguments_of, parts_of, prepare, replay, split_system, take_turns, text_of
from ..model import Model
from ..prompt import ForcedTool, Image, Prompt
from ..request import Request, endpoint, given, inline, refuse, schema_of, unsupported
from . import claude

TOOL_CHOICES = {None: "auto", "auto": "auto", "required": "any", "none": "none"}


def request(model: Model, prompt: Prompt) -> Request:
    refuse(model, prompt, "n", "seed", "frequency_penalty", "presence_penalty")
    output = prompt.json_output
    if output and output.schema is None:
        raise unsupported(model, "response_format", "without a schema")
    system, steps = split_system(prepare(prompt.messages, model.protocol))
    thinking = claude.thinking(model, prompt, steps, model.extra_body.get("thinking"))
    body = given(
        model=model.model,
        system=system,
        messages=take_turns(map(_turn, steps), "content"),
        stream=prompt.stream,
        max_tokens=claude.token_limit(model, prompt),
        temperature=prompt.temperature,
        top_p=prompt.top_p,
        stop_sequences=prompt.stop,
        thinking=thinking.setting,
        output_config=given(effort=thinking.effort, format=output and {"type": "json_schema", "schema": output.schema}),
        tools=[
            given(
                name=tool.name, description=tool.description, input_schema=schema_of(tool), strict=tool.strict or None
            )
            for tool in prompt.tools
        ],
        tool_choice=_tool_choice(prompt) if prompt.tools else None,
    )
    headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": model.api_key} if model.api_key else {})
    return Request(endpoint(model.base_url, "/v1/messages"), headers, body)


def _tool_choice(prompt: Prompt) -> Json:
    wanted = prompt.tool_choice
    choice = {"type": "tool", "name": wanted.name} if isinstance(wanted, ForcedTool) else {"type": TOOL_CHOICES[wanted]}
    one_at_a_time = prompt.parallel_tool_calls is False and wanted != "none"
    return choice | given(disable_parallel_tool_use=one_at_a_time or None)


def _turn(step: Step) -> tuple[str, list[Json]]:
    if step.role == "tool":
        return "user", [given(type="tool_result", tool_use_id=step.tool_call_id, content=text_of(step))]
    calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": arguments_of(c)} for c in step.tool_calls]
    if step.carried:
        return step.role, replay(step.carried, calls)
    return step.role, [*map(_part, parts_of(step)), *calls] or [_part(BLANK)]


def _part(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if found := inline(part):
        return {"type": "image", "source": {"type": "base64", "media_type": found[0], "data": found[1]}}
    return {"type": "image", "source": {"type": "url", "url": part.url}}


class OutputDetails(Private):
    thinking_tokens: int | None = None


class Counts(Private):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens_details: OutputDetails | None = None


class Content(Private, gc=False):
    """A block, or a delta to a block or to the message."""

    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    partial_json: str | None = None
    data: Any = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    stop_reason: str | None = None


class Payload(Private, gc=False):
    """An event of a stream, or a whole message."""

    type: str | None = None
    index: int | None = None
    delta: Content | None = None
    content_block: Content | None = None
    message: "Payload | str | None" = None
    content: list[Content] | None = None
    stop_reason: str | None = None
    usage: Counts | None = None
    error: Any = None


class AnthropicDecoder(claude.BlockDecoder[Payload]):
    schema = Schema(Payload)
    finishes = {
        "max_tokens": "length",
        "model_context_window_exceeded": "length",
        "pause_turn": "length",
        "refusal": "content_filter",
        "schema_enforcement_failed": None,
    }
    counts = Counts()

    def read(self, values: Iterable[Payload]) -> None:
        for event in values:
            delta = event.delta
            if delta and delta.text:
                self.add(event.index, "text", delta.text)
            elif delta and delta.thinking:
                self.add(event.index, "thinking", delta.thinking)
            else:
                self._read_structure(event)

    def _read_structure(self, event: Payload) -> None:
        if event.error:
            raise ErrorEvent({"error": event.error})
        if isinstance(start := event.message, Payload):
            if start.usage and not start.stop_reason:
                start.usage.output_tokens = None  # a placeholder, which a cut stream must not be billed by
            self._read_structure(start)
        if event.content_block:
            self._start(event.index, event.content_block)
        for index, content in enumerate(event.content or ()):
            self._start(index, content)
        if event.delta:
            self._continue(event.index, event.delta)
        if event.usage:
            self._count(event.usage)
        self.stop_reason = event.stop_reason or self.stop_reason
        if event.type == "message_stop":
            self.done = True

    def _start(self, index: int | None, content: Content) -> None:
        if content.type == "tool_use":
            call = self.open(index, "call").call
            call.id, call.name = content.id or "", content.name or ""
            call.add(content.input)
        elif content.type == "redacted_thinking":
            self.open(index, "redacted").signature = str(content.data or "")
        elif content.type in ("thinking", "incomplete_thinking"):
            self.open(index, "thinking").signature = content.signature or ""
            if content.thinking:
                self.add(index, "thinking", content.thinking)
        elif content.type == "text":
            self.open(index, "text")
            if content.text:
                self.add(index, "text", content.text)
        else:
            self.open(index, "other")

    def _continue(self, index: int | None, delta: Content) -> None:
        if delta.signature:
            self.block(index, "thinking").signature = delta.signature
        if delta.partial_json and index in self.block_at:
            self.block_at[index].call.add(delta.partial_json)
        self.stop_reason = delta.stop_reason or self.stop_reason

    def _count(self, usage: Counts) -> None:
        # The last event may repeat only some of the first one's counts, or zeros in their place.
        before = asdict(self.counts)
        counts = self.counts = Counts(**{name: value or before[name] or value for name, value in asdict(usage).items()})
        read, written = counts.cache_read_input_tokens, counts.cache_creation_input_tokens
        self.count(
            None if counts.input_tokens is None else counts.input_tokens + (read or 0) + (written or 0),
            counts.output_tokens,
            reasoning=counts.output_tokens_details.thinking_tokens if counts.output_tokens_details else None,
            cached=read,
            cache_write=written,
        )

    def native(self, block: claude.Block, text: str) -> Json:
        if block.kind == "thinking":
            return {"type": "thinking", "thinking": text, "signature": block.signature}
        return {"type": "redacted_thinking", "data": block.signature} if block.kind == "redacted" else _part(text)
