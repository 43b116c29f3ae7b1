"""Google's generateContent protocol."""

import mimetypes
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from .. import errors
from ..decoder import LANES, SUMMARY, TEXT, Call, Decoder
from ..events import Private
from ..framing import ErrorEvent, Schema
from ..history import (
    BLANK,
    CALL,
    Json,
    Step,
    arguments_of,
    parts_of,
    prepare,
    replay,
    split_system,
    take_turns,
    text_of,
    turn_start,
)
from ..model import Model
from ..prompt import ForcedTool, Image, Prompt
from ..request import Request, endpoint, given, inline, refuse, schema_of

UNSIGNED = "skip_thought_signature_validator"  # Google's stand-in for a signature that we do not have
TAKES_NO_SIGNATURE = re.compile(r"gemini-[12]\.|gemma-[123]")
CANNOT_THINK = re.compile(r"gemini-(?:1\.|2\.0)|gemma-[123]")
TAKES_BUDGET = re.compile(r"gemini-2\.5")
BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24_576, "xhigh": 24_576, "max": 24_576}
LEVELS = {"none": "minimal", "max": "high"}
MODES = {"auto": "AUTO", "required": "ANY", "none": "NONE"}


def request(model: Model, prompt: Prompt) -> Request:
    refuse(model, prompt, "parallel_tool_calls")
    system, steps = split_system(prepare(prompt.messages, model.protocol))
    declarations = [
        given(name=tool.name, description=tool.description, parametersJsonSchema=schema_of(tool))
        for tool in prompt.tools
    ]
    body = given(
        systemInstruction={"parts": [{"text": system}]} if system else None,
        contents=_contents(model, steps),
        tools=[{"functionDeclarations": declarations}] if declarations else None,
        toolConfig=_tool_config(prompt),
        generationConfig=given(
            temperature=prompt.temperature,
            topP=prompt.top_p,
            maxOutputTokens=prompt.max_tokens,
            stopSequences=prompt.stop,
            seed=prompt.seed,
            frequencyPenalty=prompt.frequency_penalty or None,
            presencePenalty=prompt.presence_penalty or None,
            candidateCount=prompt.n if prompt.n != 1 else None,
            responseMimeType=prompt.json_output and "application/json",
            responseJsonSchema=prompt.json_output and prompt.json_output.schema,
            thinkingConfig=_thinking_config(model, prompt),
        ),
    )
    version = "" if model.base_url.count("/") > 2 else "/v1beta"
    action, query = ("streamGenerateContent", "alt=sse") if prompt.stream else ("generateContent", "")
    path = f"{version}/models/{quote(model.model.removeprefix('models/'), safe='')}:{action}"
    headers = {"x-goog-api-key": model.api_key} if model.api_key else {}
    return Request(endpoint(model.base_url, path, query), headers, body)


def _thinking_config(model: Model, prompt: Prompt) -> Json:
    effort = prompt.reasoning_effort
    if CANNOT_THINK.search(model.model) and effort in (None, "none"):
        return {}
    config = given(includeThoughts=(prompt.readable_reasoning and effort != "none") or None)
    if effort and TAKES_BUDGET.search(model.model):
        config["thinkingBudget"] = BUDGETS[effort]
    elif effort:
        config["thinkingLevel"] = LEVELS.get(effort, effort)
    return config


def _tool_config(prompt: Prompt) -> Json | None:
    choice = prompt.tool_choice
    if not prompt.tools or choice is None:
        return None
    if isinstance(choice, ForcedTool):
        return {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [choice.name]}}
    return {"functionCallingConfig": {"mode": MODES[choice]}}


def _contents(model: Model, steps: list[Step]) -> list[Json]:
    signed_from = len(steps) if TAKES_NO_SIGNATURE.search(model.model) else turn_start(steps)
    contents = take_turns((_turn(step, must_sign=at >= signed_from) for at, step in enumerate(steps)), "parts")
    # Results are the user's, but their message must have as many parts as there were calls.
    return [content | {"role": "model" if content["role"] == "assistant" else "user"} for content in contents]


def _turn(step: Step, *, must_sign: bool) -> tuple[str, list[Json]]:
    # Calls and results pair up by their order. Vertex refuses ids, so only ids that came from there go back.
    if step.role == "tool":
        result = {"name": step.tool_name, "response": {"output": text_of(step)}}
        return step.role, [{"functionResponse": result | given(id=step.tool_call_id if step.own_id else None)}]
    calls: list[Json] = [
        {"functionCall": {"name": call.name, "args": arguments_of(call)} | given(id=call.id if step.own_id else None)}
        for call in step.tool_calls
    ]
    if calls and must_sign:
        calls[0]["thoughtSignature"] = UNSIGNED  # a carried signature replaces it
    parts = replay(step.carried, calls) if step.carried else [*map(_part, parts_of(step)), *calls]
    return step.role, parts or [_part(BLANK)]


def _part(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"text": part}
    if found := inline(part):
        return {"inlineData": {"mimeType": found[0], "data": found[1]}}
    media_type = mimetypes.guess_type(part.url.partition("?")[0].rpartition("/")[2])[0]
    return {"fileData": {"mimeType": media_type or "image/jpeg", "fileUri": part.url}}


class FunctionCall(Private):
    id: str | None = None
    name: str | None = None
    args: Any = None


class Part(Private, rename="camel", gc=False):
    text: str | None = None
    thought: bool | None = None
    thought_signature: str | None = None
    function_call: FunctionCall | None = None


class Content(Private, gc=False):
    parts: list[Part] | None = None


class Candidate(Private, rename="camel", gc=False):
    index: int | None = None
    content: Content | None = None
    finish_reason: str | None = None


class Counts(Private, rename="camel", gc=False):
    prompt_token_count: int | None = None
    tool_use_prompt_token_count: int | None = None
    candidates_token_count: int | None = None
    thoughts_token_count: int | None = None
    cached_content_token_count: int | None = None
    total_token_count: int | None = None


class Feedback(Private, rename="camel"):
    block_reason: str | None = None


class Chunk(Private, rename="camel", gc=False):
    candidates: list[Candidate] | None = None
    usage_metadata: Counts | None = None
    prompt_feedback: Feedback | None = None
    error: Any = None


class Draft:
    """One candidate so far."""

    def __init__(self, number: int) -> None:
        self.lane = number * LANES
        self.finish: str | None = None
        self.calls: list[Call] = []
        self.parts: list[Json] = []
        self.text: list[str] = []  # unsigned text since the last of those parts

    def keep(self, part: Part) -> None:
        """Keep a call or a signed part as it is. A signed part must never be merged with its neighbours."""
        self.end_text()
        signature = given(thoughtSignature=part.thought_signature)
        if (function := part.function_call) and function.name:
            self.calls.append(call := Call(function.id or "", function.name))
            call.add(function.args)
            self.parts.append({CALL: signature})
        elif signature:
            self.parts.append({"text": part.text or ""} | given(thought=part.thought or None) | signature)

    def end_text(self) -> None:
        if self.text:
            self.parts.append({"text": "".join(self.text)})
            self.text = []

    def state(self) -> list[Json] | None:
        self.end_text()
        signed = any("thoughtSignature" in part.get(CALL, part) for part in self.parts)
        return self.parts if signed or any(call.id for call in self.calls) else None


class GeminiDecoder(Decoder[Chunk]):
    schema = Schema(Chunk)
    finishes = {
        **dict.fromkeys(("max_tokens", "continuation"), "length"),
        **dict.fromkeys(("safety", "recitation", "language", "blocklist", "prohibited_content"), "content_filter"),
        **dict.fromkeys(("spii", "model_armor", "escalation", "image_safety", "image_recitation"), "content_filter"),
        **dict.fromkeys(("image_prohibited_content", "pup_limited_disabled"), "content_filter"),
        **dict.fromkeys(("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls")),
        **dict.fromkeys(("missing_thought_signature", "malformed_response", "other")),
    }

    def __init__(self, model: Model, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self.drafts: dict[int, Draft] = {}

    def read(self, values: Iterable[Chunk]) -> None:
        drafts, write, usage = self.drafts, self.write, None
        for chunk in values:
            for candidate in chunk.candidates or ():
                draft = drafts.get(candidate.index or 0) or self._draft(candidate.index)
                for part in (candidate.content and candidate.content.parts) or ():
                    if part.text:
                        write(draft.lane + (SUMMARY if part.thought else TEXT), part.text)
                    if part.thought_signature or part.function_call:
                        draft.keep(part)
                    elif part.text and not part.thought:
                        draft.text.append(part.text)
                if candidate.finish_reason:
                    draft.finish = candidate.finish_reason
            usage = chunk.usage_metadata or usage
            if chunk.error:
                raise ErrorEvent({"error": chunk.error})
            if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
                for number in range(self.prompt.n):
                    self._draft(number).finish = "safety"
        if usage:
            self.count(
                (usage.prompt_token_count or 0) + (usage.tool_use_prompt_token_count or 0),
                (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
                total=usage.total_token_count,
                reasoning=usage.thoughts_token_count,
                cached=usage.cached_content_token_count,
            )

    def _draft(self, index: int | None) -> Draft:
        number = self.choice_number(index)
        return self.drafts.setdefault(number, Draft(number))

    def conclude(self) -> None:
        if not self.drafts:
            raise errors.cut_off(self.model)
        for number, draft in sorted(self.drafts.items()):
            said = draft.finish or ("stop" if self.done else None)
            self.finish(said, draft.calls, draft.state() if draft.calls else None, number)
