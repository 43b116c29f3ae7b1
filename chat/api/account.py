"""The caller: their models and their keys."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.authentication import SessionAuthentication
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from chat.callers import Caller, Rules
from chat.errors import invalid
from chat.models import ApiKey

from .authentication import user_of

MAX_ACTIVE_KEYS = 100


def _caller(request: Request) -> Caller:
    return Caller.load(user_of(request), request.auth if isinstance(request.auth, ApiKey) else None, Rules.load())


class MeSerializer(serializers.Serializer[Caller]):
    username = serializers.CharField(source="user.username")
    may_view_reasoning = serializers.BooleanField()
    default_model = serializers.CharField()
    models = serializers.ListField(source="model_names", child=serializers.CharField())


@extend_schema(responses=MeSerializer)
@api_view()
def me(request: Request) -> Response:
    return Response(MeSerializer(_caller(request)).data)


class ModelSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    object = serializers.CharField(default="model")
    created = serializers.IntegerField(default=0)
    owned_by = serializers.CharField(default="thinkvault")


@extend_schema(
    operation_id="models_list",
    responses=inline_serializer("ModelList", {"object": serializers.CharField(), "data": ModelSerializer(many=True)}),
)
@api_view()
def list_models(request: Request) -> Response:
    listed = ModelSerializer([{"id": name} for name in _caller(request).model_names], many=True)
    return Response({"object": "list", "data": listed.data})


@extend_schema(responses=ModelSerializer)
@api_view()
def get_model(request: Request, name: str) -> Response:
    return Response(ModelSerializer({"id": _caller(request).route(name)[0].name}).data)


class KeySerializer(serializers.ModelSerializer[ApiKey]):
    class Meta:
        model = ApiKey
        fields = ["id", "name", "prefix", "created_at", "revoked_at"]
        read_only_fields = ["prefix", "created_at", "revoked_at"]


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(read_only=True, help_text="Shown only this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class KeyViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[ApiKey]):
    """By session only: a stolen key must not be able to make another that outlives it."""

    queryset = ApiKey.objects.all()
    serializer_class = KeySerializer
    authentication_classes = [SessionAuthentication]
    lookup_value_converter = "int"
    ordering = "-id"

    def get_queryset(self) -> QuerySet[ApiKey]:
        return super().get_queryset().filter(user=user_of(self.request))

    @extend_schema(responses={201: NewKeySerializer})
    def create(self, request: Request) -> Response:
        wanted = KeySerializer(data=request.data)
        wanted.is_valid(raise_exception=True)
        if self.get_queryset().filter(revoked_at=None).count() >= MAX_ACTIVE_KEYS:
            raise invalid(f"You have {MAX_ACTIVE_KEYS} keys. Revoke one first.")
        key, secret = ApiKey.objects.issue(user_of(request), **wanted.validated_data)
        return Response(KeySerializer(key).data | {"key": secret}, status=status.HTTP_201_CREATED)

    def perform_destroy(self, instance: ApiKey) -> None:
        ApiKey.objects.filter(pk=instance.pk).revoke()
