"""The request fields that the native API and the OpenAI-compatible one share."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from chat.errors import invalid
from chat.providers.events import Private
from chat.providers.prompt import Effort, ForcedTool, JsonOutput, Prompt, Tool

from .parsing import check_nesting

MAX_MESSAGES = 10_000
MAX_TOOLS = 512

Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Tokens = Annotated[int, Meta(ge=1, le=10**9)]
Stop = Annotated[str, Meta(max_length=1000)]
Penalty = Annotated[float, Meta(ge=-2, le=2)]


class Function(Private):
    name: Name
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class FunctionTool(Private):
    function: Function
    type: Literal["function"] = "function"


class JsonSchema(Private):
    schema: dict[str, Any] | None = None
    name: Name = "response"
    strict: bool | None = None


class ResponseFormat(Private):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class Options(Private, kw_only=True, forbid_unknown_fields=True):
    model: Name | None = None
    stream: bool | None = None
    tools: Annotated[list[FunctionTool], Meta(max_length=MAX_TOOLS)] | None = None
    tool_choice: Literal["auto", "none", "required"] | FunctionTool | None = None
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    reasoning_effort: Effort | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Tokens | None = None
    stop: Stop | Annotated[list[Stop], Meta(max_length=16)] | None = None
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    frequency_penalty: Penalty | None = None
    presence_penalty: Penalty | None = None
    include_reasoning: Annotated[bool | None, Meta(description="Show reasoning. It is not stored.")] = None
    retain_reasoning: Annotated[bool | Name | None, Meta(description="Opt in to the vault: true, or a policy.")] = None

    def prompt(self) -> Prompt:
        tools = [Tool(*msgspec.structs.astuple(tool.function)) for tool in self.tools or ()]
        if tools:
            check_nesting([tool.parameters for tool in tools], "tools")
        choice = self.tool_choice
        return Prompt(
            stream=bool(self.stream),
            tools=tools,
            tool_choice=ForcedTool(choice.function.name) if isinstance(choice, FunctionTool) else choice,
            parallel_tool_calls=self.parallel_tool_calls,
            json_output=self._json_output(),
            reasoning_effort=self.reasoning_effort,
            temperature=self.temperature,
            top_p=self.top_p,
            max_tokens=self.max_tokens,
            stop=[text for text in ([self.stop] if isinstance(self.stop, str) else self.stop or ()) if text],
            seed=self.seed,
            # Clients send these zeros unasked, and a protocol that lacks penalties honours them anyway.
            frequency_penalty=self.frequency_penalty or None,
            presence_penalty=self.presence_penalty or None,
        )

    def _json_output(self) -> JsonOutput | None:
        if self.response_format is None or self.response_format.type == "text":
            return None
        if self.response_format.type == "json_object":
            return JsonOutput()
        if (wanted := self.response_format.json_schema) is None:
            raise invalid("`response_format` of type json_schema needs `json_schema`.", "response_format")
        check_nesting(wanted.schema, "response_format")
        return JsonOutput(wanted.schema, wanted.name, wanted.strict)
