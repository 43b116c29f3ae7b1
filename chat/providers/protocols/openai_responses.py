"""OpenAI's Responses protocol, always with `store: false`."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from ..decoder import SUMMARY, TEXT, THOUGHT, Call, Decoder
from ..events import Private
from ..framing import ErrorEvent, Schema
from ..history import CALL, Json, Step, prepare, replay, text_of
from ..model import Model
from ..prompt import ForcedTool, Image, JsonOutput, Prompt
from ..request import Request, bearer, endpoint, given, refuse, schema_of

CANNOT_REASON = re.compile(r"gpt-[34]|chatgpt|-chat\b|non-reasoning")  # these refuse any mention of reasoning
DELTA_LANES = {
    "response.output_text.delta": TEXT,
    "response.refusal.delta": TEXT,
    "response.reasoning_text.delta": THOUGHT,
    "response.reasoning.delta": THOUGHT,
    "response.reasoning_summary_text.delta": SUMMARY,
}
ENDINGS = ("response.completed", "response.done", "response.incomplete", "response.failed")


def request(model: Model, prompt: Prompt) -> Request:
    refuse(model, prompt, "n", "stop", "seed", "frequency_penalty", "presence_penalty")
    steps = prepare(prompt.messages, model.protocol)
    reasons, effort = not CANNOT_REASON.search(model.model), prompt.reasoning_effort
    body = given(
        model=model.model,
        input=[item for step in steps for item in _items(step)],
        stream=prompt.stream,
        store=False,
        temperature=prompt.temperature,
        top_p=prompt.top_p,
        max_output_tokens=prompt.max_tokens,
        text=prompt.json_output and {"format": _text_format(prompt.json_output)},
        reasoning=given(
            effort=effort if reasons or effort != "none" else None,
            summary="auto" if reasons and prompt.readable_reasoning and effort != "none" else None,
        ),
    )
    if prompt.tools:
        choice = prompt.tool_choice
        body |= given(
            # Here a tool is strict unless it says otherwise; in Chat Completions it is the other way round.
            tools=[
                given(type="function", name=t.name, description=t.description, parameters=schema_of(t))
                | {"strict": bool(t.strict)}
                for t in prompt.tools
            ],
            tool_choice={"type": "function", "name": choice.name} if isinstance(choice, ForcedTool) else choice,
            parallel_tool_calls=prompt.parallel_tool_calls,
            include=["reasoning.encrypted_content"] if reasons else None,
        )
    return Request(endpoint(model.base_url, "/responses"), bearer(model), body)


def _text_format(output: JsonOutput) -> Json:
    if output.schema is None:
        return {"type": "json_object"}
    return {"type": "json_schema", "name": output.name, "schema": output.schema, "strict": bool(output.strict)}


def _items(step: Step) -> list[Json]:
    if step.role == "tool":
        return [{"type": "function_call_output", "call_id": step.tool_call_id, "output": text_of(step)}]
    # An item's id is refused without the reasoning before it, so only carried items have one.
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in step.tool_calls
    ]
    if step.carried:
        return replay(step.carried, calls)
    content = step.content if isinstance(step.content, str) else [_part(part) for part in step.content]
    return [{"role": step.role, "content": content}, *calls] if content or not calls else calls


def _part(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    return {"type": "input_image", "image_url": part.url, "detail": part.detail or "auto"}


class Part(Private):
    type: str | None = None
    text: str | None = None
    refusal: str | None = None


class Item(Private):
    type: str
    id: str | None = None
    content: list[Part] | str | None = None
    summary: list[Part] | None = None
    encrypted_content: str | None = None
    phase: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None

    def parts(self) -> list[Part]:
        return [Part(text=self.content)] if isinstance(self.content, str) else self.content or []


class TokenDetails(Private):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class Counts(Private):
    input_tokens: int | None = None
    output_tokens: int | None = None
    total_tokens: int | None = None
    input_tokens_details: TokenDetails | None = None
    output_tokens_details: TokenDetails | None = None


class Incomplete(Private):
    reason: str | None = None


class Payload(Private, gc=False):
    """An event of a stream, or a whole response."""

    type: str | None = None
    delta: Any = None
    output_index: int | None = None
    summary_index: int | None = None
    item: Json | None = None
    response: "Payload | None" = None
    status: Any = None
    output: Any = None
    usage: Counts | None = None
    incomplete_details: Incomplete | None = None
    error: Any = None
    code: Any = None
    message: Any = None


def _known(items: Iterable[Json]) -> list[Item]:
    """Other items, such as a hosted tool's, use the same names for fields of other shapes."""
    kinds = ("message", "reasoning", "function_call")
    return [msgspec.convert(item, Item) for item in items if item.get("type") in kinds]


class ResponsesDecoder(Decoder[Payload]):
    schema = Schema(Payload)
    finishes = {"incomplete": "length", "content_filter": "content_filter", "failed": None, "cancelled": None}

    def __init__(self, model: Model, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self.finished_items: list[tuple[int, Json]] = []
        self.items: list[Item] = []
        self.places: dict[int, tuple[int | None, int | None]] = {}  # the item and part that each lane last wrote
        self.ending: str | None = None
        self.refused = False

    def read(self, values: Iterable[Payload]) -> None:
        places, write = self.places, self.write
        for event in values:
            lane = DELTA_LANES.get(event.type or "")
            if lane is None:
                self._read_structure(event)
            elif event.delta and type(event.delta) is str:
                if places.get(lane) != (place := (event.output_index, event.summary_index)):
                    places[lane] = place
                    self.refused = self.refused or event.type == "response.refusal.delta"
                    self.new_paragraph(lane)
                write(lane, event.delta)

    def _read_structure(self, event: Payload) -> None:
        if event.type == "error" or event.error:
            raise ErrorEvent({"error": event.error, "code": event.code, "message": event.message})
        if event.type == "response.output_item.done" and event.item:
            self.finished_items.append((event.output_index or 0, event.item))
        elif event.type in ENDINGS:
            self._read_response(event.response or Payload(), event.type.removeprefix("response."))
        elif event.type in (None, "response") and event.output is not None:
            self._read_response(event, "completed")

    def _read_response(self, response: Payload, implied_status: str) -> None:
        self.done = True
        if usage := response.usage:
            read, written = usage.input_tokens_details or TokenDetails(), usage.output_tokens_details or TokenDetails()
            self.count(
                usage.input_tokens,
                usage.output_tokens,
                total=usage.total_tokens,
                reasoning=written.reasoning_tokens,
                cached=read.cached_tokens,
                cache_write=read.cache_write_tokens,
            )
        if response.error:
            raise ErrorEvent({"error": response.error})
        # Some servers leave the last event's output empty, and others never finish an item.
        finished = _known(item for _, item in sorted(self.finished_items, key=lambda pair: pair[0]))
        listed = _known(msgspec.convert(response.output or [], list[Json]))
        self.items = finished if len(finished) >= len(listed) else listed
        self._write_unstreamed()

        status = str(response.status or implied_status)
        filtered = response.incomplete_details and response.incomplete_details.reason == "content_filter"
        self.refused = self.refused or any(part.refusal for item in self.items for part in item.parts())
        if status not in ("queued", "in_progress"):
            self.ending = "content_filter" if filtered or (self.refused and status == "completed") else status

    def _write_unstreamed(self) -> None:
        answered = self.has_written(TEXT)
        thought = self.has_written(THOUGHT) or self.has_written(SUMMARY)
        for item in self.items:
            text = "".join(_text(part) for part in item.parts() if item.type != "message" or not _is_reasoning(part))
            if item.type == "message" and not answered:
                self._write_paragraph(TEXT, text)
            elif item.type == "reasoning" and not thought:
                for summary in map(_text, item.summary or ()):
                    self._write_paragraph(SUMMARY, summary if summary != text else "")
                self._write_paragraph(THOUGHT, text)

    def _write_paragraph(self, lane: int, text: str) -> None:
        if text:
            self.new_paragraph(lane)
            self.write(lane, text)

    def conclude(self) -> None:
        calls = []
        for item in self.items:
            if item.type == "function_call" and item.name:
                calls.append(call := Call(item.call_id or "", item.name))
                call.add(item.arguments)
        self.finish(self.ending, calls, _state(self.items) if calls else None)


def _text(part: Part) -> str:
    return part.text or part.refusal or ""


def _is_reasoning(part: Part) -> bool:
    return part.type in ("reasoning_text", "summary_text")


def _state(items: list[Item]) -> list[Json] | None:
    """The step's items as input. Nothing is stored, so an id alone would name reasoning that the provider lacks."""
    reasoning = [item for item in items if item.type == "reasoning"]
    whole = bool(reasoning) and all(item.encrypted_content or item.content for item in reasoning)
    if not whole and not any(item.phase for item in items):
        return None
    state: list[Json] = []
    for item in items:
        own_id = given(id=item.id if whole else None)
        if item.type == "function_call" and item.name:
            state.append({CALL: own_id})
        elif item.type == "message" and (text := "".join(map(_text, item.parts()))):
            message: Json = {"type": "message", "role": "assistant", "content": text} | given(phase=item.phase)
            if own_id:
                message |= {
                    "status": "completed",
                    "content": [{"type": "output_text", "text": text, "annotations": []}],
                }
            state.append(message | own_id)
        elif item.type == "reasoning" and whole:
            summary = [{"type": "summary_text", "text": _text(part)} for part in item.summary or ()]
            content = [{"type": "reasoning_text", "text": _text(part)} for part in item.parts()]
            fields = given(content=content, encrypted_content=item.encrypted_content)
            state.append({"type": "reasoning", "summary": summary} | own_id | fields)
    return state
