"""Review: a list without text, and a page that asks for a reason before it shows any."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from chat.admin.paging import CappedPaginator
from chat.errors import ChatError, invalid
from reasoning_vault import access, exports
from reasoning_vault.filters import RecordFilter
from reasoning_vault.models import Label, Record, Role
from reasoning_vault.redaction import PLACEHOLDER
from reasoning_vault.roles import Actor

from .base import RoleAdmin, View

SECTIONS = {"question": _("Question"), "reasoning": _("Reasoning"), "answer": _("Answer")}


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=access.MAX_REASON,
        help_text=_("It goes into the audit log with your name, and the owner sees that the record was read."),
        widget=forms.TextInput({"autofocus": True, "class": "vLargeTextField"}),
    )


class LabelForm(forms.Form):
    labelled = forms.UUIDField()
    label = forms.ChoiceField(choices=[("", _("none")), *Label.choices], required=False)


def marked(text: str) -> SafeString:
    """The text as text, with its placeholders marked. Escaping leaves a placeholder as it is."""
    return mark_safe(PLACEHOLDER.sub(r"<mark>\g<0></mark>", escape(text)))


def ids_of(records: QuerySet[Record]) -> list[UUID]:
    return list(records.values_list("pk", flat=True)[: access.MAX_SELECTION + 1])


def labelling(label: Label) -> Any:
    def action(modeladmin: Any, request: HttpRequest, queryset: QuerySet[Record]) -> None:
        access.label(Actor.of(request), ids_of(queryset), label.value)
        messages.success(request, _("The label is saved."))

    action.__name__ = f"label_{label.value}"
    return admin.action(description=format_lazy(_("Label as {label}"), label=label.label))(action)


@admin.register(Record)
class RecordAdmin(RoleAdmin):
    role = Role.REVIEWER
    actions = ["export", *map(labelling, Label)]
    list_display = [
        "created_at",
        "model",
        "user",
        "policy",
        "finish_reason",
        "labelled",
        "on_hold",
        "read_count",
        "end",
    ]
    list_display_links = ["created_at"]
    filter_form = RecordFilter
    ordering = ["-created_at"]
    paginator = CappedPaginator

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return access.listed_for(Actor.of(request))

    @admin.display(description=_("label"))
    def labelled(self, record: Record) -> str:
        return record.get_label_display()

    @admin.display(description=_("legal hold"))
    def on_hold(self, record: Any) -> Any:
        return _("held") if record.held else ""

    @admin.display(description=_("reads"))
    def read_count(self, record: Record) -> int:
        return record.reads

    @admin.display(description=_("expires"))
    def end(self, record: Record) -> Any:
        return record.ends_at

    def routes(self) -> dict[str, tuple[str, View]]:
        pages = {"change": ("<uuid:record>/change/", self.record_view), "export": ("export/", self.export_view)}
        return super().routes() | pages  # type: ignore[return-value]

    def record_view(self, request: HttpRequest, record: UUID) -> HttpResponse:
        """A POST may label the record that was just read, reveal this one, or both."""
        actor = Actor.of(request)
        filters = QueryDict(request.GET.get("_changelist_filters"))
        back = f"{self.url('changelist')}?{filters.urlencode()}"
        if "labelled" in request.POST:
            self.save_label(request)
            if "next" not in request.POST:
                return redirect(back)

        form = ReasonForm(request.POST if request.method == "POST" else None)
        status, context = 400 if form.errors else 200, {}
        (row,) = access.find(actor, [record], "record page")
        if form.is_valid():
            try:
                opened = access.reveal(actor, record, form.cleaned_data["reason"])
            except ChatError as error:
                form.add_error(None, error.message)
                status = error.status
            else:
                context = {
                    "sections": [(name, title, marked(opened[name])) for name, title in SECTIONS.items()],
                    "labels": LabelForm.base_fields["label"].choices,  # type: ignore[attr-defined]
                    "next": self.after(request, row, filters),
                }
        return self.page(request, "record", _("Record"), status, record=row, form=form, back=back, **context)

    def save_label(self, request: HttpRequest) -> None:
        form = LabelForm(request.POST)
        if not form.is_valid():
            raise invalid(str(_("Choose one of the labels.")))
        access.label(Actor.of(request), [form.cleaned_data["labelled"]], form.cleaned_data["label"])
        messages.success(request, _("The label is saved."))

    def after(self, request: HttpRequest, record: Record, filters: QueryDict) -> str | None:
        """The address of the next record in the list that the reviewer came from."""
        form = RecordFilter(filters, Actor.of(request))
        if not form.is_valid():
            return None
        older = form.narrow(access.records_for(form.viewer)).filter(created_at__lt=record.created_at)
        pk = older.order_by("-created_at").values_list("pk", flat=True).first()
        return pk and f"{self.url('change', pk)}?{request.GET.urlencode()}"

    @admin.action(description=_("Export as JSON Lines"))
    def export(self, request: HttpRequest, queryset: QuerySet[Record]) -> HttpResponse:
        return self.export_page(request, ReasonForm(), ids_of(queryset))

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        # One field for all the ids, as Django refuses a request with over a thousand.
        words = request.POST.get("records", "").split(maxsplit=access.MAX_SELECTION)
        form, ids = ReasonForm(request.POST), self.primary_keys(words)
        if form.is_valid():
            return exports.of_records(request, Actor.of(request), ids, form.cleaned_data["reason"])
        return self.export_page(request, form, ids)

    def export_page(self, request: HttpRequest, form: ReasonForm, ids: list[UUID]) -> HttpResponse:
        access.check_selection(ids)
        return self.page(request, "export", _("Export records"), 400 if form.errors else 200, form=form, ids=ids)
