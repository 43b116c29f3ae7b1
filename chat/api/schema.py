"""Adds what drf-spectacular cannot see to the OpenAPI schema: the views that are typed with msgspec, and errors."""

from typing import Any

import msgspec

from .explanations import ExplanationResponse
from .native import ChatRequest, ChatResponse
from .openai import CompletionRequest

Json = dict[str, Any]

IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For a day, the same request with the same key returns the first result.",
    "schema": {"type": "string", "maxLength": 255},
}
TURN_ID = {"name": "turn", "in": "path", "required": True, "schema": {"type": "string", "format": "uuid"}}
EVENTS = {"text/event-stream": {"schema": {"type": "string"}}}
ERROR_FIELDS = {name: {"type": "string"} for name in ("code", "message", "request_id")}
ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {"error": {"type": "object", "required": list(ERROR_FIELDS), "properties": ERROR_FIELDS}},
}
COMPLETION = {"type": "object", "required": ["id", "object", "created", "model", "choices", "usage"]}


def _json(schema: Json, **more: Any) -> Json:
    return {"application/json": {"schema": schema, **more}}


def _post(name: str, summary: str, parameter: Json, body: Json | None, response: Json) -> Json:
    operation = {
        "operationId": name,
        "tags": ["chat"],
        "summary": summary,
        "parameters": [parameter],
        "security": [{"apiKey": []}, {"cookieAuth": []}],
        "responses": {"200": {"description": "The result", "content": response}},
    }
    return {"post": operation | ({"requestBody": {"required": True, "content": body}} if body else {})}


def add_chat_endpoints(result: Json, **kwargs: Any) -> Json:
    types = [ChatRequest, ChatResponse, CompletionRequest, ExplanationResponse]
    refs, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    chat_request, chat_response, completion_request, explanation = refs
    components["Spent"]["properties"]["cost"] = {"type": ["number", "null"], "description": "In US dollars."}
    result["components"]["schemas"] |= components
    paths = {
        "/api/chat": _post(
            "chat",
            "Take a turn in a stored conversation",
            IDEMPOTENCY_KEY,
            _json(chat_request, example={"message": "Hello"}),
            _json(chat_response) | EVENTS,
        ),
        "/v1/chat/completions": _post(
            "chat_completions",
            "OpenAI's Chat Completions; stores no messages",
            IDEMPOTENCY_KEY,
            _json(completion_request, example={"messages": [{"role": "user", "content": "Hello"}]}),
            _json(COMPLETION) | EVENTS,
        ),
        "/api/turns/{turn}/explanation": _post(
            "explain", "Explain an answer, after the fact", TURN_ID, None, _json(explanation)
        ),
    }
    result["paths"] = paths | result["paths"]
    return result


def add_errors(result: Json, **kwargs: Any) -> Json:
    result["components"]["schemas"]["Error"] = ERROR
    failure = {"description": "An error", "content": _json({"$ref": "#/components/schemas/Error"})}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"].setdefault("default", failure)
    return result
