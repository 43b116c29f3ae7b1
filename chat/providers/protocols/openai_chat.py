"""Requests in OpenAI's Chat Completions protocol and its dialects."""

from itertools import groupby

from msgspec.structs import replace

from ..history import BLANK, PORTABLE_ID, SHORT_ID, Json, Step, parts_of, prepare, split_system, text_of, turn_start
from ..model import Model
from ..presets import Dialect
from ..prompt import ForcedTool, Image, JsonOutput, Prompt, Tool
from ..request import Request, bearer, endpoint, given, schema_of
from .gemini import UNSIGNED


def request(model: Model, prompt: Prompt) -> Request:
    dialect = model.dialect
    body = {"model": model.model, "messages": _messages(model, prompt), "stream": prompt.stream}
    body |= given(
        stream_options={"include_usage": True} if prompt.stream else None,
        temperature=prompt.temperature,
        top_p=prompt.top_p,
        max_tokens=prompt.max_tokens,
        stop=prompt.stop,
        seed=prompt.seed,
        frequency_penalty=prompt.frequency_penalty or None,
        presence_penalty=prompt.presence_penalty or None,
        n=prompt.n if prompt.n != 1 else None,
        response_format=prompt.json_output and _response_format(prompt.json_output),
    )
    if prompt.tools:
        choice = prompt.tool_choice
        body |= given(
            tools=[function_tool(tool) for tool in prompt.tools],
            tool_choice={"type": "function", "function": {"name": choice.name}}
            if isinstance(choice, ForcedTool)
            else choice,
            parallel_tool_calls=prompt.parallel_tool_calls,
        )
    if prompt.reasoning_effort:
        body |= dialect.efforts[prompt.reasoning_effort]
    for ours, theirs in dialect.renamed.items():
        if ours in body:
            body[theirs] = body.pop(ours)
    return Request(endpoint(model.base_url, "/chat/completions"), bearer(model), body)


def function_tool(tool: Tool) -> Json:
    fields = given(name=tool.name, description=tool.description, parameters=schema_of(tool), strict=tool.strict)
    return {"type": "function", "function": fields}


def _response_format(output: JsonOutput) -> Json:
    if output.schema is None:
        return {"type": "json_object"}
    schema = {"name": output.name, "schema": output.schema} | given(strict=output.strict)
    return {"type": "json_schema", "json_schema": schema}


def _messages(model: Model, prompt: Prompt) -> list[Json]:
    dialect = model.dialect
    steps = prepare(prompt.messages, model.protocol, SHORT_ID if dialect.short_call_ids else PORTABLE_ID)
    if dialect.strict_roles:
        steps = _in_strict_order(steps)
    loop_start = turn_start(steps)
    messages = []
    for position, step in enumerate(steps):
        message = _message(step)
        if step.role == "assistant":
            _pass_back(message, step, dialect, has_tools=bool(prompt.tools), in_loop=position >= loop_start)
        messages.append(message)
    return messages


def _in_strict_order(steps: list[Step]) -> list[Step]:
    system, others = split_system(steps)
    ordered = [Step("system", system)] if system else []
    for role, group in groupby(others, key=lambda step: step.role):
        run = list(group)
        if role == "user" and ordered and ordered[-1].role == "tool":
            ordered.append(Step("assistant", BLANK))
        ordered += run if role == "tool" or len(run) == 1 else [_joined(run)]
    return ordered


def _joined(run: list[Step]) -> Step:
    """Neighbours of one role as one message. Only the last can have tool calls."""
    step = replace(run[-1], content=[part for step in run for part in parts_of(step)])
    return step if any(isinstance(part, Image) for part in step.content) else replace(step, content=text_of(step))


def _message(step: Step) -> Json:
    content = step.content if isinstance(step.content, str) else [_part(part) for part in step.content]
    message: Json = {"role": step.role, "content": content}
    if step.tool_calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in step.tool_calls
        ]
    if step.role == "tool":
        message["tool_call_id"] = step.tool_call_id
    return message


def _part(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": given(url=part.url, detail=part.detail)}


def _pass_back(message: Json, step: Step, dialect: Dialect, *, has_tools: bool, in_loop: bool) -> None:
    """Return reasoning in the fields that it came in or, failing that, the stand-in that the provider accepts."""
    calls = message.get("tool_calls", [])
    if step.carried:
        message |= step.carried["message"]
        for call, fields in zip(calls, step.carried["calls"], strict=True):
            call |= fields
    if dialect.pads_reasoning and (has_tools or calls):
        message.setdefault("reasoning_content", " ")
    if dialect.signs_calls and in_loop and calls:
        calls[0].setdefault("extra_content", message.get("extra_content", {"google": {"thought_signature": UNSIGNED}}))
