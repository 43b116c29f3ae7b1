"""`Authorization: Bearer KEY`. For REST framework views, `request.auth` is then the ApiKey."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from chat.errors import ChatError
from chat.models import ApiKey


def bearer_secret(request: HttpRequest) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def find_key(secret: str) -> ApiKey:
    if key := ApiKey.objects.find(secret):
        return key
    raise ChatError(401, "invalid_api_key", "The API key is unknown or revoked.")


def user_of(request: Request) -> User:
    """In a view that requires authentication."""
    assert isinstance(request.user, User)
    return request.user


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey] | None:
        if (secret := bearer_secret(request)) is None:
            return None
        key = find_key(secret)
        return key.user, key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
