"""POST /api/turns/{id}/explanation. The first request pays for it, and later ones read it."""

import asyncio
from datetime import datetime
from uuid import UUID

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from chat import database, explanations
from chat.callers import Caller
from chat.errors import ChatError
from chat.models import Explanation, Message
from chat.providers.events import Private
from chat.turns.order import Idempotency, Listener, Order
from chat.turns.turn import Turn

from .endpoint import json_response, turn_endpoint
from .errors import request_id


class ExplanationResponse(Private):
    turn: UUID
    explanation: str
    model: str
    created_at: datetime
    notice: str


@turn_endpoint
async def explain(request: HttpRequest, caller: Caller, turn: UUID) -> HttpResponseBase:
    answer = await database.read(explanations.find_answer, caller.user.pk, turn)
    it = getattr(answer, "explanation", None) or await asyncio.shield(_write(request, caller, answer))
    return json_response(ExplanationResponse(turn, it.text, it.model, it.created_at, explanations.NOTICE))


async def _write(request: HttpRequest, caller: Caller, answer: Message) -> Explanation:
    model, prompt = await database.read(explanations.request_for, answer)
    once = Idempotency(key=f"explanation of {answer.pk}", fingerprint="")  # requests that come meanwhile get 409
    order = Order(
        caller=caller,
        request_id=request_id(request),
        prompt=prompt,
        model=model,
        retain_reasoning=False,
        idempotency=once,
    )
    result = await Turn(order, Listener()).task
    if saved := await database.write(explanations.save, answer, result, once):
        return saved
    raise ChatError(502, "no_explanation", f"The model {result.model!r} did not finish an explanation.")
