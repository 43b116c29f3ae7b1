"""A user's own conversations. Anyone else's is a 404."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from chat import deletion, transfer
from chat.catalog import get_catalog
from chat.errors import busy, invalid
from chat.models import Conversation, Message, Turn
from chat.reasoning_store import get_store

from .authentication import user_of
from .parsing import check_nesting, refuse_unknown_fields


@extend_schema_field({"type": ["boolean", "string", "null"], "description": "Send true or a policy's name to opt in."})
class PolicyField(serializers.Field[str, Any, str | None, Any]):
    def to_representation(self, value: str) -> str | None:
        return value or None

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return (True, "") if data is None else super().validate_empty_values(data)

    def to_internal_value(self, data: Any) -> str:
        if data is False:
            return ""
        return get_store().resolve_policy(data if data is True else serializers.CharField().run_validation(data))


class ConversationSerializer(serializers.ModelSerializer[Conversation]):
    retain_reasoning = PolicyField(required=False)

    class Meta:
        model = Conversation
        fields = ["id", "title", "system", "model", "retain_reasoning", "created_at", "updated_at"]
        read_only_fields = ["created_at", "updated_at"]
        extra_kwargs = {"system": {"trim_whitespace": False}}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        refuse_unknown_fields(self)
        return attrs

    def validate_model(self, name: str) -> str:
        if name and get_catalog().get(name) is None:
            raise serializers.ValidationError("There is no model of this name.")
        return name

    @transaction.atomic
    def update(self, instance: Conversation, validated_data: dict[str, Any]) -> Conversation:
        # Only these columns: a whole save would overwrite the lease of a turn that is running.
        Conversation.objects.filter(pk=instance.pk).update(**validated_data)
        if validated_data.get("retain_reasoning") == "":
            get_store().withdraw(instance)
        for name, value in validated_data.items():
            setattr(instance, name, value)
        return instance


class TurnUsageSerializer(serializers.ModelSerializer[Turn]):
    cost = serializers.FloatField(allow_null=True)

    class Meta:
        model = Turn
        fields = ["input_tokens", "output_tokens", "reasoning_tokens", "cached_tokens", "estimated", "cost"]


class ToolCallSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    name = serializers.CharField()
    arguments = serializers.CharField()


class MessageSerializer(serializers.ModelSerializer[Message]):
    """The last four are null except for an answer that was given here."""

    tool_calls = ToolCallSerializer(many=True)
    model = serializers.CharField(source="ledger.model", allow_null=True)
    finish_reason = serializers.CharField(source="ledger.finish_reason", allow_null=True)
    usage = TurnUsageSerializer(source="ledger", allow_null=True)
    explanation = serializers.CharField(source="explanation.text", allow_null=True)

    class Meta:
        model = Message
        fields = [
            *("id", "role", "content", "tool_calls", "tool_call_id", "created_at", "turn"),
            *("model", "finish_reason", "usage", "explanation"),
        ]


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("search", description="In titles and messages")]))
class ConversationViewSet(viewsets.ModelViewSet[Conversation]):
    queryset = Conversation.objects.visible()
    serializer_class = ConversationSerializer
    http_method_names = ["get", "post", "patch", "delete", "head"]
    lookup_value_converter = "uuid"
    ordering = "-updated_at"

    def get_queryset(self) -> QuerySet[Conversation]:
        mine = super().get_queryset().filter(user=user_of(self.request))
        if self.action != "list" or not (words := self.request.query_params.get("search", "").strip()):
            return mine
        if "\0" in words or len(words) > 200:
            raise invalid("`search` takes up to 200 characters of text.", "search")
        said = Message.objects.visible().filter(conversation=OuterRef("pk"), content__icontains=words)
        return mine.filter(Q(title__icontains=words) | Exists(said))

    def perform_create(self, serializer: serializers.BaseSerializer[Conversation]) -> None:
        by_key = {"retain_reasoning": getattr(self.request.auth, "retain_reasoning", "")}
        serializer.save(user=user_of(self.request), **by_key | serializer.validated_data)

    def perform_destroy(self, instance: Conversation) -> None:
        deletion.delete_conversation(instance)

    @extend_schema(
        parameters=[OpenApiParameter("order", enum=["oldest", "newest"], default="oldest")],
        responses=MessageSerializer(many=True),
    )
    @action(detail=True)
    def messages(self, request: Request, pk: str) -> Response:
        self.ordering = "-id" if request.query_params.get("order") == "newest" else "id"
        messages: QuerySet[Any] = self.get_object().messages.visible().select_related("explanation")
        page: Any = self.paginate_queryset(messages)
        ledger = Turn.objects.in_bulk([message.turn for message in page if message.turn])
        for message in page:
            message.ledger = ledger.get(message.turn)
        return self.get_paginated_response(MessageSerializer(page, many=True).data)

    @extend_schema(operation_id="conversations_clear", responses={204: None})
    @messages.mapping.delete
    def clear(self, request: Request, pk: str) -> Response:
        """Remove every message, and the reasoning kept of them."""
        conversation = self.get_object()
        if conversation.busy_until and conversation.busy_until > timezone.now():
            raise busy()
        deletion.clear_conversation(conversation)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def export(self, request: Request, pk: str) -> Response:
        download = {"Content-Disposition": f'attachment; filename="conversation-{pk}.json"'}
        return Response(transfer.export_conversation(self.get_object()), headers=download)

    @extend_schema(request={"application/json": {"type": ["object", "array"]}}, responses={201: ConversationSerializer})
    @action(detail=False, methods=["post"], url_path="import")
    def import_(self, request: Request) -> Response:
        """An export, or an OpenAI-style list of messages. Reasoning in it is removed."""
        check_nesting(request.data, "body")
        conversation = transfer.import_conversation(user_of(request), request.data)
        return Response(ConversationSerializer(conversation).data, status=status.HTTP_201_CREATED)
