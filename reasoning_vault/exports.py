"""JSON Lines downloads, for the admin and the API alike."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse

from chat.api.privacy import download

from . import access, audit
from .models import AuditEvent
from .roles import Actor

JSON_LINES = "application/jsonl"


def of_records(request: HttpRequest, actor: Actor, ids: Sequence[UUID], reason: str) -> StreamingHttpResponse:
    return _lines(request, "records.jsonl", access.read(actor, ids, reason, purpose="export"))


def of_events(request: HttpRequest, events: QuerySet[AuditEvent]) -> StreamingHttpResponse:
    names = [field.name for field in AuditEvent._meta.fields]
    rows = ({name: getattr(event, name) for name in names} for event in audit.in_order(events))
    return _lines(request, "audit.jsonl", rows)


def _lines(request: HttpRequest, filename: str, rows: Iterable[dict[str, Any]]) -> StreamingHttpResponse:
    return download(request, filename, JSON_LINES, (msgspec.json.encode(row) + b"\n" for row in rows))
