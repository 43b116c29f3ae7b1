"""What is kept about the caller: list it, withdraw it, export it, erase it."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any, cast

import msgspec
from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.core.handlers.asgi import ASGIRequest
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat import deletion
from chat.errors import invalid
from chat.models import Conversation
from chat.reasoning_store import get_store
from chat.transfer import export_conversation

BLOCK_SIZE = 2**16


def download(request: HttpRequest, filename: str, content_type: str, parts: Iterable[bytes]) -> StreamingHttpResponse:
    """A file that is made as it is sent, so that it is never whole in memory or on disk."""
    remaining = iter(parts)

    def next_block() -> bytes:
        block = bytearray()
        for part in remaining:
            block += part
            if len(block) >= BLOCK_SIZE:
                break
        return bytes(block)

    async def blocks() -> AsyncIterator[bytes]:  # under ASGI, Django reads a plain iterator to its end first
        while block := await sync_to_async(next_block)():
            yield block

    headers = {"Content-Disposition": content_disposition_header(True, filename), "Cache-Control": "no-store"}
    content = blocks() if isinstance(request, ASGIRequest) else remaining
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


class OwnRecordSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    turn = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id", allow_null=True)
    model = serializers.CharField()
    policy = serializers.CharField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(source="ends_at")
    reads = serializers.IntegerField(help_text="How often a reviewer has read it")


class OfferedPolicySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    keep_seconds = serializers.IntegerField()
    purpose = serializers.CharField()
    default = serializers.BooleanField()


class WithdrawalSerializer(serializers.Serializer[Any]):
    records = serializers.IntegerField(help_text="Records erased")
    deferred = serializers.IntegerField(help_text="Records that a legal hold preserves until its release")
    conversations = serializers.IntegerField(help_text="Conversations whose opt-in was switched off")
    keys = serializers.IntegerField(help_text="API keys whose opt-in was switched off")


class ConfirmationSerializer(serializers.Serializer[Any]):
    confirm = serializers.CharField(max_length=150, help_text="Your username")


class ReceiptSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    status = serializers.ChoiceField(["deleted", "shredded"])
    erased_at = serializers.DateTimeField()
    deleted = serializers.DictField(child=serializers.IntegerField(), help_text="Rows, by kind")
    deferred = serializers.DictField(child=serializers.IntegerField(), help_text="Rows that a legal hold preserves")


class StoreList(ListAPIView[Any]):
    """A store that keeps nothing has no table to page through."""

    def rows(self) -> QuerySet[Any] | None:
        raise NotImplementedError

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        if (rows := self.rows()) is None:
            return Response({"results": [], "next": None})
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)


@extend_schema(tags=["privacy"])
class Policies(StoreList):
    """The retention policies that can be opted in to."""

    serializer_class = OfferedPolicySerializer
    ordering = "pk"

    def rows(self) -> QuerySet[Any] | None:
        return get_store().policies()


@extend_schema(tags=["privacy"])
class OwnRecords(StoreList):
    """The reasoning that is kept of your turns, newest first."""

    serializer_class = OwnRecordSerializer
    ordering = "-created_at"

    def rows(self) -> QuerySet[Any] | None:
        return get_store().records_of(cast(User, self.request.user))

    @extend_schema(responses={200: WithdrawalSerializer})
    def delete(self, request: Request) -> Response:
        """Erase all your records and switch every opt-in off."""
        return Response(deletion.withdraw_everything(cast(User, request.user)))


class Export(APIView):
    @extend_schema(
        tags=["privacy"],
        responses=inline_serializer(
            "PersonalExport",
            {
                "user": serializers.CharField(),
                "exported_at": serializers.DateTimeField(),
                "conversations": serializers.ListField(child=serializers.DictField()),
                "records": serializers.ListField(child=serializers.DictField()),
            },
        ),
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Your conversations and your redacted records, as one JSON file."""
        user = cast(User, request.user)
        records = get_store().export(user)  # before the first byte, so that a failed audit is an error
        return download(request._request, "thinkvault-export.json", "application/json", _export(user, records))


def _export(user: User, records: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    own = Conversation.objects.visible().filter(user=user)
    # The ids are fixed first: a turn that ends during the export reorders the conversations.
    ids = list(own.order_by("created_at").values_list("pk", flat=True))
    conversations = (export_conversation(conversation) for pk in ids for conversation in own.filter(pk=pk))
    yield msgspec.json.encode({"user": user.username, "exported_at": timezone.now()}).removesuffix(b"}")
    for name, items in [(b"conversations", conversations), (b"records", records)]:
        yield b',\n"%s":[' % name
        for place, item in enumerate(items):
            yield (b",\n" if place else b"\n") + msgspec.json.encode(item)
        yield b"]"
    yield b"}\n"


class Erase(APIView):
    @extend_schema(tags=["privacy"], request=ConfirmationSerializer, responses=ReceiptSerializer)
    def post(self, request: Request) -> Response:
        """Erase your conversations, explanations, records and carry-over. The account and its keys stay."""
        user = cast(User, request.user)
        confirmation = ConfirmationSerializer(data=request.data)
        confirmation.is_valid(raise_exception=True)
        if confirmation.validated_data["confirm"].casefold() != user.username.casefold():
            raise invalid("`confirm` must be your username.", "confirm")
        return Response(ReceiptSerializer(deletion.erase_user(user, by=user)).data)


urlpatterns = [
    path("api/me/records", OwnRecords.as_view()),
    path("api/me/export", Export.as_view()),
    path("api/me/erase", Erase.as_view()),
    path("api/policies", Policies.as_view()),
]
