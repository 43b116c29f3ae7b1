"""Every failure leaves as {"error": {"code", "message", "request_id"}}, with OpenAI's two extra keys under /v1."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import msgspec
from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from rest_framework import exceptions
from rest_framework.views import set_rollback

from chat.errors import ChatError, invalid

logger = logging.getLogger(__name__)

OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def request_id(request: HttpRequest) -> str:
    return getattr(request, "id", "")


def error_body(request: HttpRequest, error: ChatError) -> dict[str, Any]:
    body: dict[str, Any] = {"code": error.code, "message": error.message, "request_id": request_id(request)}
    if request.path.startswith("/v1/"):
        kind = OPENAI_TYPES.get(error.status, "invalid_request_error" if error.status < 500 else "server_error")
        body |= {"type": kind, "param": error.param}
    return {"error": body}


def error_response(request: HttpRequest, error: ChatError) -> HttpResponse:
    body = msgspec.json.encode(error_body(request, error))
    response = HttpResponse(body, status=error.status, content_type="application/json")
    if error.retry_after is not None:
        response["Retry-After"] = math.ceil(error.retry_after)
    if error.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def as_chat_error(error: Exception, request_id: str) -> ChatError:
    """What the caller is told. Anything unforeseen is logged, and its message goes nowhere."""
    match error:
        case ChatError():
            return error
        case Http404():
            return ChatError(404, "not_found", "Not found.")
        case PermissionDenied():
            return ChatError(403, "permission_denied", "You may not do this.")
        case exceptions.ValidationError():
            return invalid(" ".join(_complaints(error.detail)))
        case exceptions.APIException():
            retry_after = getattr(error, "wait", None)
            return ChatError(error.status_code, str(error.get_codes()), str(error.detail), retry_after=retry_after)
    logger.error("request failed", exc_info=error, extra={"fields": {"request_id": request_id}})
    if isinstance(error, OperationalError | InterfaceError):
        return ChatError(503, "storage_unavailable", "The database is unavailable or full.", retry_after=5)
    return ChatError(500, "internal_error", "Something failed on our side. The log has this request's id.")


def _complaints(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _complaints(inner, path if name == "non_field_errors" else f"{path}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _complaints(inner, path)
    else:
        yield f"{path}{detail}"


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse:
    """REST framework's EXCEPTION_HANDLER."""
    set_rollback()
    request = context["request"]
    return error_response(request, as_chat_error(error, request_id(request)))
