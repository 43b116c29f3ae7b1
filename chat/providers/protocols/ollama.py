"""Ollama's own chat protocol."""

from collections.abc import Iterable
from typing import Any

from ..decoder import TEXT, THOUGHT, Call, Decoder
from ..events import Private
from ..framing import ErrorEvent, Framing, JsonLines, Schema
from ..history import Json, Step, arguments_of, parts_of, prepare, text_of
from ..model import Model
from ..prompt import Image, Prompt
from ..request import Request, bearer, endpoint, given, inline_only, refuse, unsupported
from .openai_chat import function_tool

# gpt-oss takes a level and ignores true and false. Other models take only those.
LEVELS = {"none": "low", "minimal": "low", "xhigh": "high", "max": "high"}


def request(model: Model, prompt: Prompt) -> Request:
    refuse(model, prompt, "n", "parallel_tool_calls")
    if prompt.tools and prompt.tool_choice not in (None, "auto", "none"):
        raise unsupported(model, "tool_choice", 'other than "auto" or "none"')
    body = given(
        model=model.model,
        messages=[_message(model, step) for step in prepare(prompt.messages, model.protocol)],
        stream=prompt.stream,
        tools=[function_tool(tool) for tool in prompt.tools if prompt.tool_choice != "none"],
        format=prompt.json_output and (prompt.json_output.schema or "json"),
        think=_think(model, prompt),
        options=given(
            temperature=prompt.temperature,
            top_p=prompt.top_p,
            num_predict=prompt.max_tokens,
            stop=prompt.stop,
            seed=prompt.seed,
            frequency_penalty=prompt.frequency_penalty,
            presence_penalty=prompt.presence_penalty,
        ),
    )
    return Request(endpoint(model.base_url.removesuffix("/v1"), "/api/chat"), bearer(model), body)


def _think(model: Model, prompt: Prompt) -> bool | str | None:
    if not (effort := prompt.reasoning_effort):
        return None
    return LEVELS.get(effort, effort) if "gpt-oss" in model.model else effort != "none"


def _message(model: Model, step: Step) -> Json:
    return {"role": step.role, "content": text_of(step)} | given(
        images=[inline_only(model, part)[1] for part in parts_of(step) if isinstance(part, Image)],
        thinking=step.carried,
        tool_calls=[
            {"id": call.id, "function": {"name": call.name, "arguments": arguments_of(call)}}
            for call in step.tool_calls
        ],
        tool_name=step.tool_name,
        tool_call_id=step.tool_call_id,
    )


class Function(Private):
    name: str | None = None
    arguments: Any = None


class WireCall(Private):
    id: str | None = None
    function: Function | None = None


class Delta(Private, gc=False):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[WireCall] | None = None


class Line(Private, gc=False):
    message: Delta | None = None
    done: bool | None = None
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None
    error: Any = None


class OllamaDecoder(Decoder[Line]):
    schema = Schema(Line)
    finishes = {"length": "length"}

    def __init__(self, model: Model, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self.thinking: list[str] = []
        self.calls: list[Call] = []
        self.done_reason: str | None = None

    def framing_for(self, start: bytes) -> Framing[Line]:
        return JsonLines(self.schema) if self.prompt.stream else Framing(self.schema)

    def read(self, values: Iterable[Line]) -> None:
        for line in values:
            if delta := line.message:
                if delta.thinking:
                    self.thinking.append(delta.thinking)
                    self.write(THOUGHT, delta.thinking)
                if delta.content:
                    self.write(TEXT, delta.content)
                for wire in delta.tool_calls or ():
                    if wire.function and wire.function.name:
                        self.calls.append(call := Call(wire.id or "", wire.function.name))
                        call.add(wire.function.arguments)
            if line.error:
                raise ErrorEvent({"error": line.error})
            if line.done:
                self.done, self.done_reason = True, line.done_reason or "stop"
                self.count(line.prompt_eval_count, line.eval_count)

    def conclude(self) -> None:
        self.finish(self.done_reason, self.calls, "".join(self.thinking))
