"""POST /api/chat: a turn in a stored conversation."""

from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from msgspec import UNSET, Meta, UnsetType

from chat.callers import Caller
from chat.errors import invalid
from chat.providers.events import Private
from chat.providers.prompt import Message
from chat.reasoning import repair
from chat.turns.order import Addition, Order, Result
from chat.usage.counting import Spent

from .endpoint import order_for, read_order, run_turn, turn_endpoint
from .options import MAX_TOOLS, Options
from .parsing import decode
from .streams import EventStream, encode


class ToolResult(Private):
    tool_call_id: str
    content: str


class ChatRequest(Options, kw_only=True):
    """Send exactly one of `message`, `tool_results` and `regenerate`."""

    message: Annotated[str, Meta(min_length=1)] | None = None
    tool_results: Annotated[list[ToolResult], Meta(min_length=1, max_length=MAX_TOOLS)] | None = None
    regenerate: Annotated[bool | None, Meta(description="Answer the last question again.")] = None
    conversation: UUID | None = None
    system: Annotated[str | None, Meta(description="The conversation remembers it.")] = None

    def addition(self) -> Addition:
        if sum(map(bool, (self.message, self.tool_results, self.regenerate))) != 1:
            raise invalid("Send exactly one of `message`, `tool_results` and `regenerate`.", "message")
        if self.message and self.message.isspace():
            raise invalid("`message` is blank.", "message")
        if not self.message and not self.conversation:
            raise invalid("`tool_results` and `regenerate` need a `conversation`.", "conversation")
        messages = [Message("tool", repair(it.content), [], it.tool_call_id) for it in self.tool_results or ()]
        if self.message:
            messages = [Message("user", repair(self.message))]
        return Addition(conversation=self.conversation, messages=messages, system=self.system and repair(self.system))


class Call(Private):
    id: str
    name: str
    arguments: Annotated[str, Meta(description="JSON text")]


class Answer(Private):
    role: Literal["assistant"]
    content: str
    tool_calls: list[Call]


class ChatResponse(Private):
    conversation: UUID | None
    turn: UUID
    model: str
    message: Answer
    finish_reason: Annotated[str, Meta(extra_json_schema={"enum": ["stop", "length", "tool_calls", "content_filter"]})]
    usage: Spent
    reasoning_retained: bool
    reasoning: str | UnsetType | None = UNSET


def response_for(result: Result, with_reasoning: bool = False) -> ChatResponse:
    reply = result.replies[0]
    calls = [Call(call.id, call.name, call.arguments) for call in reply.tool_calls]
    return ChatResponse(
        conversation=result.conversation,
        turn=result.turn,
        model=result.model,
        message=Answer("assistant", reply.content, calls),
        finish_reason=reply.finish_reason,
        usage=result.usage,
        reasoning_retained=result.reasoning_retained,
        reasoning=reply.reasoning if with_reasoning else UNSET,
    )


class ChatStream(EventStream):
    def _event(self, name: bytes, data: Any) -> None:
        self.send(b"event: %b\ndata: %b\n\n" % (name, encode(data)))

    def begun(self, turn: UUID, conversation: UUID | None) -> None:
        super().begun(turn, conversation)
        self._event(b"start", {"conversation": conversation, "turn": turn})

    def thinking(self) -> None:
        self._event(b"thinking", {})

    def answer(self, choice: int, text: str) -> None:
        self._event(b"answer", {"text": text})

    def reasoning(self, choice: int, text: str) -> None:
        self._event(b"reasoning", {"text": text})

    def done(self, result: Result) -> None:
        response = response_for(result)
        for call in response.message.tool_calls:  # only now, so that the call is stored before its result can come
            self._event(b"tool_call", call)
        self._event(b"done", response)

    def failed(self, body: dict[str, Any]) -> None:
        self._event(b"error", body)


def _read(request: HttpRequest, caller: Caller) -> Order:
    body = decode(request.body, ChatRequest)
    return order_for(request, caller, body, body.prompt(), body.addition())


@turn_endpoint
async def chat(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    order = await read_order(_read, request, caller)
    stream = ChatStream(request) if order.prompt.stream else None
    return await run_turn(request, order, stream, lambda result: response_for(result, order.include_reasoning))
