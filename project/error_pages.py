"""Django's own error handlers, answering in the API's shape on the API's paths."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from chat.api.errors import error_response
from chat.errors import ChatError

from .middleware import API_PATHS

HOST_NOT_ALLOWED = ChatError(400, "host_not_allowed", "This host name is not in ALLOWED_HOSTS.")


def _handler(page: Callable[..., HttpResponse], error: ChatError) -> Callable[..., HttpResponse]:
    def handle(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if isinstance(kwargs.get("exception"), DisallowedHost):  # in words that an operator can act on
            return error_response(request, HOST_NOT_ALLOWED)
        return error_response(request, error) if request.path.startswith(API_PATHS) else page(request, *args, **kwargs)

    return handle


bad_request = _handler(defaults.bad_request, ChatError(400, "invalid_request", "The request is malformed."))
not_found = _handler(defaults.page_not_found, ChatError(404, "not_found", "No such path. /api/docs lists them."))
server_error = _handler(defaults.server_error, ChatError(500, "internal_error", "Something failed on our side."))
