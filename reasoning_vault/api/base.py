from typing import Any, ClassVar

from django import forms
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from chat.api.parsing import refuse_unknown_fields
from reasoning_vault.filters import Filter
from reasoning_vault.models import Role
from reasoning_vault.roles import Actor


@extend_schema(tags=["vault"])
class RoleView(GenericAPIView[Any]):
    """Refuses anyone without `role`, and logs that, before looking at what they sent."""

    role: ClassVar[Role]

    @property
    def actor(self) -> Actor:
        return Actor.of(self.request)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        self.actor.require(self.role, f"api: {type(self).__name__}", self.kwargs.get("record"))

    def body(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        serializer = shape(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        refuse_unknown_fields(serializer)
        return dict(serializer.validated_data)

    def narrowed(self, rows: QuerySet[Any], by: type[Filter]) -> QuerySet[Any]:
        form = by(self.request.query_params, self.actor)
        if not form.is_valid():
            raise ValidationError({name: [str(error) for error in errors] for name, errors in form.errors.items()})
        return form.narrow(rows)

    def page(self, rows: QuerySet[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)


def parameters_of(form: type[Filter]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(name, description=str(field.label), enum=_values(field))
        for name, field in form.base_fields.items()
    ]


def _values(field: Any) -> list[str] | None:
    return [value for value, _ in field.choices if value] if isinstance(field, forms.ChoiceField) else None  # type: ignore[misc,union-attr]
