"""The reviewer's and the auditor's endpoints."""

from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from reasoning_vault import access, audit, exports
from reasoning_vault.filters import EventFilter, RecordFilter
from reasoning_vault.models import AuditEvent, Role

from . import serializers
from .base import RoleView, parameters_of


class Records(RoleView):
    role = Role.REVIEWER
    serializer_class = serializers.RecordSerializer
    ordering = "-created_at"

    @extend_schema(parameters=parameters_of(RecordFilter), responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """The records that you may read, newest first and without their text."""
        return self.page(self.narrowed(access.listed_for(self.actor), RecordFilter))


class Reveal(RoleView):
    role = Role.REVIEWER

    @extend_schema(request=serializers.ReasonSerializer, responses=serializers.RevealedSerializer)
    def post(self, request: Request, record: UUID) -> Response:
        """A record's redacted text. Reasoning is no proof of why the model answered as it did."""
        return Response(access.reveal(self.actor, record, **self.body(serializers.ReasonSerializer)))


class Labelling(RoleView):
    role = Role.REVIEWER
    serializer_class = serializers.LabelSerializer

    def post(self, request: Request, record: UUID) -> Response:
        """Label a record. An empty label removes it."""
        body = self.body(serializers.LabelSerializer)
        access.label(self.actor, [record], **body)
        return Response(body)


class RecordExport(RoleView):
    role = Role.REVIEWER

    @extend_schema(
        request=serializers.SelectionSerializer, responses={(200, exports.JSON_LINES): serializers.RevealedSerializer}
    )
    def post(self, request: Request) -> StreamingHttpResponse:
        """Records with their text, one a line. Each counts as a read."""
        body = self.body(serializers.SelectionSerializer)
        return exports.of_records(request._request, self.actor, body["records"], body["reason"])


class Events(RoleView):
    role = Role.AUDITOR
    serializer_class = serializers.EventSerializer
    ordering = "-number"

    @extend_schema(parameters=parameters_of(EventFilter), responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """The audit log, newest first."""
        return self.page(self.narrowed(AuditEvent.objects.all(), EventFilter))


class EventExport(RoleView):
    role = Role.AUDITOR

    @extend_schema(
        parameters=parameters_of(EventFilter), responses={(200, exports.JSON_LINES): serializers.EventSerializer}
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """The audit log, oldest first, one event a line."""
        return exports.of_events(request._request, self.narrowed(AuditEvent.objects.all(), EventFilter))


class Verification(RoleView):
    role = Role.AUDITOR

    @extend_schema(request=None, responses=serializers.VerdictSerializer)
    def post(self, request: Request) -> Response:
        """Check the chain, and compare it with the checkpoints outside the database."""
        return Response(audit.verify()._asdict())
