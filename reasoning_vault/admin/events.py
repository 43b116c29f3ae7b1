"""The auditor's page."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from chat.admin.paging import CappedPaginator
from chat.errors import invalid
from reasoning_vault import audit, exports
from reasoning_vault.filters import EventFilter
from reasoning_vault.models import AuditEvent, LastRun, Role
from reasoning_vault.roles import Actor

from .base import RoleAdmin, View


@admin.register(AuditEvent)
class EventAdmin(RoleAdmin):
    role = Role.AUDITOR
    actions = None
    change_list_template = "admin/reasoning_vault/events.html"
    list_display = ["number", "at", "action", "actor", "subject", "record", "reason", "facts"]
    filter_form = EventFilter
    ordering = ["-number"]
    paginator = CappedPaginator

    @admin.display(description=_("details"))
    def facts(self, event: AuditEvent) -> str:
        return audit.in_words(event.details)

    def routes(self) -> dict[str, tuple[str, View]]:
        verify = require_POST(self.verify_view)
        return super().routes() | {"export": ("export/", self.export_view), "verify": ("verify/", verify)}

    def list_context(self, request: HttpRequest) -> dict[str, Any]:
        return {"verification": LastRun.objects.filter(job="verifyaudit").first()}

    def export_view(self, request: HttpRequest) -> StreamingHttpResponse:
        form = EventFilter(request.GET, Actor.of(request))
        if not form.is_valid():
            raise invalid(str(_("The filters are not valid.")))
        return exports.of_events(request, form.narrow(AuditEvent.objects.all()))

    def verify_view(self, request: HttpRequest) -> HttpResponse:
        audit.verify()
        return redirect(self.url("changelist"))
