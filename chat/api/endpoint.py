"""What the views that run a turn share. They are plain async views: REST framework would double a turn's cost."""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from rest_framework.authentication import SessionAuthentication

from chat import database, metrics
from chat.callers import Caller, Rules
from chat.errors import ChatError, invalid
from chat.limits import LimitReached
from chat.providers.prompt import Prompt
from chat.recent import Recent
from chat.turns.order import Addition, Idempotency, Listener, Order, Result
from chat.turns.turn import Turn

from .authentication import bearer_secret, find_key
from .errors import as_chat_error, error_response, request_id
from .options import Options
from .streams import EventStream, encode

T = TypeVar("T")
View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]

MAX_IDEMPOTENCY_KEY = 255
LONG_BODY = 2**15

_rules = Recent[None, Rules](lambda _: database.read(Rules.load))


async def _load_key_caller(secret: str) -> Caller:
    def load(rules: Rules) -> Caller:
        key = find_key(secret)
        return Caller.load(key.user, key, rules)

    return await database.read(load, await _rules.get(None))


_key_callers = Recent(_load_key_caller)


@sync_to_async
def _session_caller(request: HttpRequest, rules: Rules) -> Caller:
    try:
        user = getattr(request, "user", None)
        if not isinstance(user, User):
            raise ChatError(401, "not_authenticated", "Send an API key: `Authorization: Bearer KEY`.")
        SessionAuthentication().enforce_csrf(request)  # type: ignore[arg-type]
        return Caller.load(user, None, rules)
    finally:
        if not connection.in_atomic_block:
            connection.close()  # or the stream would hold it to the end


def turn_endpoint(view: View) -> View:
    """For `async def view(request, caller, ...)`: POST only, by key or by session, with our errors."""

    @wraps(view)
    async def endpoint(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            if request.method != "POST":
                response = error_response(request, ChatError(405, "method_not_allowed", "Use POST."))
                response["Allow"] = "POST"
                return response
            if (secret := bearer_secret(request)) is not None:
                caller = await _key_callers.get(secret)
            else:
                caller = await _session_caller(request, await _rules.get(None))
            return await view(request, caller, **kwargs)
        except Exception as error:
            return _failure(request, error)

    return csrf_exempt(endpoint)  # a session is checked above


def _failure(request: HttpRequest, error: Exception) -> HttpResponse:
    if isinstance(error, LimitReached):
        metrics.refusals.labels(error.code).inc()
    return error_response(request, as_chat_error(error, request_id(request)))


async def read_order(read: Callable[[HttpRequest, Caller], T], request: HttpRequest, caller: Caller) -> T:
    """Checking and cleaning a long body on the event loop could stall other streams."""
    return await asyncio.to_thread(read, request, caller) if len(request.body) > LONG_BODY else read(request, caller)


def json_response(body: Any) -> HttpResponse:
    content = encode(body)
    return HttpResponse(content, content_type="application/json", headers={"Content-Length": len(content)})


def order_for(
    request: HttpRequest, caller: Caller, options: Options, prompt: Prompt, addition: Addition | None = None
) -> Order:
    if options.include_reasoning and not caller.may_view_reasoning:
        message = "`include_reasoning` needs a key made with --allow-reasoning."
        raise ChatError(403, "reasoning_not_allowed", message, param="include_reasoning")
    return Order(
        caller=caller,
        request_id=request_id(request),
        prompt=prompt,
        model=options.model,
        addition=addition,
        include_reasoning=bool(options.include_reasoning),
        retain_reasoning=options.retain_reasoning,
        idempotency=_idempotency(request, options),
    )


def _idempotency(request: HttpRequest, options: Options) -> Idempotency | None:
    if not (key := request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip()):
        return None
    if len(key) > MAX_IDEMPOTENCY_KEY:
        raise invalid(f"Idempotency-Key is longer than {MAX_IDEMPOTENCY_KEY} characters.")
    # Salted with the key, which we keep only as a hash, so that the fingerprint confirms no guess at the prompt.
    fingerprint = hashlib.sha256(key.encode() + encode(options))
    return Idempotency(hashlib.sha256(key.encode()).hexdigest(), fingerprint.hexdigest())


async def run_turn(
    request: HttpRequest, order: Order, stream: EventStream | None, body_of: Callable[[Result], Any]
) -> HttpResponseBase:
    turn = Turn(order, stream or Listener())
    response: HttpResponseBase
    try:
        response = await stream.respond(turn) if stream else json_response(body_of(await _whole_result(turn)))
    except Exception as error:
        response = _failure(request, error)
    if turn.conversation:
        response["X-Conversation-ID"] = str(turn.conversation)  # on an error too, so that the client can retry there
    return response


async def _whole_result(turn: Turn) -> Result:
    try:
        return await asyncio.shield(turn.task)
    finally:
        # A client with an Idempotency-Key that times out will be back for this result.
        if not turn.order.idempotency:
            turn.cancel()
