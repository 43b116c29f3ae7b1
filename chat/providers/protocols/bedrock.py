"""Amazon Bedrock's Converse protocol."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from ..aws import EventStream
from ..events import Private
from ..framing import ErrorEvent, Framing, Schema
from ..history import BLANK, Json, Step, arguments_of, parts_of, prepare, replay, split_system, take_turns, text_of
from ..jsontext import dumps
from ..model import Model
from ..prompt import ForcedTool, Image, Prompt
from ..request import Request, bearer, endpoint, given, inline_only, refuse, schema_of, unsupported
from . import claude

LEVELS = {"minimal": "low", "xhigh": "high", "max": "high"}


def request(model: Model, prompt: Prompt) -> Request:
    refuse(model, prompt, "n", "seed", "frequency_penalty", "presence_penalty", "parallel_tool_calls")
    system, steps = split_system(prepare(prompt.messages, model.protocol))
    # Converse has no way to say "call nothing", and refuses calls in the history unless tools are offered.
    offers_tools = bool(prompt.tools) and prompt.tool_choice != "none"
    if not offers_tools:
        steps = [_as_text(step) for step in steps]
    max_tokens, effort = prompt.max_tokens, None
    if claude.version(model):
        extra = model.extra_body.get("additionalModelRequestFields")
        configured = extra.get("thinking") if isinstance(extra, dict) else None
        setting, effort = claude.thinking(model, prompt, steps, configured)
        fields, max_tokens = given(thinking=setting), claude.token_limit(model, prompt)
    else:
        fields = _reasoning_fields(model, prompt)
    body = given(
        system=[{"text": system}] if system else None,
        messages=take_turns((_turn(model, step) for step in steps), "content"),
        inferenceConfig=given(
            maxTokens=max_tokens, temperature=prompt.temperature, topP=prompt.top_p, stopSequences=prompt.stop
        ),
        toolConfig=_tool_config(prompt) if offers_tools else None,
        additionalModelRequestFields=fields,
        outputConfig=given(effort=effort, textFormat=_text_format(model, prompt)),
    )
    action = "converse-stream" if prompt.stream else "converse"
    return Request(endpoint(model.base_url, f"/model/{quote(model.model, safe='')}/{action}"), bearer(model), body)


def _reasoning_fields(model: Model, prompt: Prompt) -> Json:
    effort = prompt.reasoning_effort
    if not effort:
        return {}
    level = LEVELS.get(effort, effort)
    if "amazon.nova" in model.model:
        return {} if effort == "none" else {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": level}}
    if "openai." in model.model:
        return {"reasoning_effort": level}
    return {} if effort == "none" else {"reasoning_config": level}


def _text_format(model: Model, prompt: Prompt) -> Json | None:
    if not (output := prompt.json_output):
        return None
    if output.schema is None:
        raise unsupported(model, "response_format", "without a schema")
    schema = {"name": output.name, "schema": dumps(output.schema).decode()}
    return {"type": "json_schema", "structure": {"jsonSchema": schema}}


def _tool_config(prompt: Prompt) -> Json:
    specs = (
        given(name=t.name, description=t.description, inputSchema={"json": schema_of(t)}, strict=t.strict or None)
        for t in prompt.tools
    )
    config: Json = {"tools": [{"toolSpec": spec} for spec in specs]}
    if isinstance(prompt.tool_choice, ForcedTool):
        config["toolChoice"] = {"tool": {"name": prompt.tool_choice.name}}
    elif prompt.tool_choice == "required":
        config["toolChoice"] = {"any": {}}
    return config


def _as_text(step: Step) -> Step:
    if step.role == "tool":
        return Step("user", f"[The tool {step.tool_name} returned: {text_of(step)}]")
    calls = [f"[Called the tool {call.name} with {call.arguments}]" for call in step.tool_calls]
    return Step(step.role, [*parts_of(step), *calls])


def _turn(model: Model, step: Step) -> tuple[str, list[Json]]:
    if step.role == "tool":
        content = [_part(model, part) for part in parts_of(step) or [BLANK]]
        return "user", [{"toolResult": {"toolUseId": step.tool_call_id, "content": content}}]
    calls = [{"toolUse": {"toolUseId": c.id, "name": c.name, "input": arguments_of(c)}} for c in step.tool_calls]
    if step.carried:
        return step.role, replay(step.carried, calls)
    return step.role, [_part(model, part) for part in parts_of(step)] + calls or [{"text": BLANK}]


def _part(model: Model, part: str | Image) -> Json:
    if isinstance(part, str):
        return {"text": part}
    media_type, data = inline_only(model, part)
    return {"image": {"format": media_type.removeprefix("image/"), "source": {"bytes": data}}}


class Reasoning(Private, rename="camel", gc=False):
    text: str | None = None
    signature: str | None = None
    redacted_content: str | None = None
    reasoning_text: "Reasoning | None" = None  # a whole reply nests the text and its signature


class ToolUse(Private, rename="camel"):
    tool_use_id: str | None = None
    name: str | None = None
    input: Any = None
    type: str | None = None


class Citations(Private):
    content: "list[Content] | None" = None


class Content(Private, rename="camel", gc=False):
    """A block, its start, or a delta to it."""

    text: str | None = None
    reasoning_content: Reasoning | None = None
    tool_use: ToolUse | None = None
    citations_content: Citations | None = None


class Reply(Private):
    content: list[Content] | None = None


class Output(Private):
    message: Reply | None = None


class Counts(Private, rename="camel"):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_write_input_tokens: int | None = None


class Payload(Private, rename="camel", gc=False):
    """An event of a stream, or a whole reply."""

    content_block_index: int | None = None
    delta: Content | None = None
    start: Content | None = None
    output: Output | None = None
    stop_reason: str | None = None
    usage: Counts | None = None
    message: str | None = None


class BedrockDecoder(claude.BlockDecoder[Payload]):
    schema = Schema(Payload)
    finishes = {
        "max_tokens": "length",
        "model_context_window_exceeded": "length",
        "guardrail_intervened": "content_filter",
        "content_filtered": "content_filter",
        "refusal": "content_filter",
        "malformed_model_output": None,
        "malformed_tool_use": None,
    }

    def streaming(self) -> Framing[Payload]:
        return EventStream(self.schema)

    def read(self, values: Iterable[Payload]) -> None:
        for event in values:
            delta = event.delta
            if delta and delta.text:
                self.add(event.content_block_index, "text", delta.text)
            elif content := delta or event.start:
                self._read_content(event.content_block_index, content)
            else:
                self._read_ending(event)

    def _read_content(self, index: int | None, content: Content) -> None:
        if reasoning := content.reasoning_content:
            reasoning = reasoning.reasoning_text or reasoning
            if reasoning.text:
                self.add(index, "thinking", reasoning.text)
            if reasoning.signature:
                self.block(index, "thinking").signature += reasoning.signature
            if reasoning.redacted_content:
                self.open(index, "redacted").signature = reasoning.redacted_content
        elif use := content.tool_use:
            call = self.block(index, "call").call
            if use.name and use.type != "server_tool_use":
                call.id, call.name = use.tool_use_id or "", use.name
            call.add(use.input)
        elif content.text:
            self.add(index, "text", content.text)
        elif content.citations_content:
            for cited in content.citations_content.content or ():
                self._read_content(index, cited)

    def _read_ending(self, event: Payload) -> None:
        if event.message:
            raise ErrorEvent({"message": event.message})
        if event.output and event.output.message:
            for index, content in enumerate(event.output.message.content or ()):
                self._read_content(index, content)
        self.stop_reason = event.stop_reason or self.stop_reason
        if usage := event.usage:
            read, written = usage.cache_read_input_tokens, usage.cache_write_input_tokens
            prompt_tokens = (usage.input_tokens or 0) + (read or 0) + (written or 0)
            self.count(prompt_tokens, usage.output_tokens, cached=read, cache_write=written)
            self.done = self.stop_reason is not None

    def native(self, block: claude.Block, text: str) -> Json:
        if block.kind == "thinking":
            return {"reasoningContent": {"reasoningText": {"text": text} | given(signature=block.signature)}}
        return (
            {"reasoningContent": {"redactedContent": block.signature}} if block.kind == "redacted" else {"text": text}
        )
