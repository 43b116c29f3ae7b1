import secrets
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

API_PATHS = ("/api/", "/v1/", "/healthz", "/readyz", "/metrics")


class EveryResponseMiddleware(MiddlewareMixin):
    """A request id, an optional trailing slash, the content security policy, and for the API no caching."""

    def process_request(self, request: Any) -> None:
        request.id = secrets.token_hex(12)
        if not request.path_info.startswith("/admin"):
            request.path_info = request.path_info.removesuffix("/") or "/"

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response["X-Request-ID"] = request.id  # type: ignore[attr-defined]
        response.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        if request.path_info.startswith(API_PATHS):
            response.setdefault("Cache-Control", "no-store")
        return response
