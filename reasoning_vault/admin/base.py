"""What the vault's admin pages share.

They use Django's list page and none of its forms. Those run in a transaction, where a refusal or a read could roll its
own audit event back, and they would write rows without the functions that check and log.
"""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin import helpers
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _

from chat.errors import ChatError, invalid
from reasoning_vault import retention
from reasoning_vault.filters import Filter
from reasoning_vault.models import Role
from reasoning_vault.roles import Actor

View = Callable[..., HttpResponseBase]


def sidebar(form_class: type[Filter]) -> type[admin.ListFilter]:
    """A list filter that shows a whole form. Django's own offer choices, which they find by scanning the table."""

    class Sidebar(admin.ListFilter):
        title = "filters"
        template = "admin/reasoning_vault/filters.html"

        def __init__(self, request: HttpRequest, params: dict[str, Any], *args: Any) -> None:
            super().__init__(request, params, *args)
            self.form = form_class(request.GET, Actor.of(request))
            for name in self.expected_parameters():
                params.pop(name, None)

        def has_output(self) -> bool:
            return True

        def choices(self, changelist: Any) -> Iterator[Any]:
            return iter(())

        def expected_parameters(self) -> list[Any]:
            return list(form_class.base_fields)

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return self.form.narrow(queryset) if self.form.is_valid() else queryset.none()

    return Sidebar


class RoleAdmin(admin.ModelAdmin[Any]):
    """The pages of one role. To everyone else, superusers included, they are closed and unlisted."""

    role: ClassVar[Role]
    filter_form: ClassVar[type[Filter] | None] = None
    add_form: ClassVar[type[forms.Form] | None] = None
    add_help: ClassVar[Any] = ""

    change_list_template = "admin/reasoning_vault/list.html"
    list_display_links: Any = None
    list_per_page = 25
    list_select_related: ClassVar[Any] = ()
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return Actor.of(request).has(self.role)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.add_form is not None and self.has_view_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_module_permission(self, request: HttpRequest) -> bool:
        # Also when only a second factor is missing: the page then says so.
        granted = any(grant.role == self.role for grant in Actor.of(request).grants)
        return granted and not getattr(request.user, "is_superuser", False)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return super().get_model_perms(request) | {"view": self.has_module_permission(request)}

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django would let the query string probe any column.
        return self.filter_form is not None and lookup in self.filter_form.base_fields

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [sidebar(self.filter_form)] if self.filter_form else []

    # Routes

    def routes(self) -> dict[str, tuple[str, View]]:
        """By URL name."""
        add = {"add": ("add/", self.add_view)} if self.add_form else {}
        return {"changelist": ("", self.changelist_view), **add}

    def get_urls(self) -> list[URLPattern]:
        return [
            path(route, self.admin_site.admin_view(self.guarded(name, view)), name=self.url_name(name))
            for name, (route, view) in self.routes().items()
        ]

    def url_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"admin:{self.url_name(name)}", args=args)

    def guarded(self, name: str, view: View) -> View:
        def guard(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            try:
                Actor.of(request).require(self.role, f"admin: {self.opts.model_name} {name}", arguments.get("record"))
                return view(request, **arguments)
            except ChatError as error:
                return self.page(request, "refused", _("Refused"), status=error.status, problem=error.message)

        return guard

    # Pages

    def page(self, request: HttpRequest, template: str, title: Any, status: int = 200, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request)
        context |= {"title": title, "opts": self.opts, "may_list": self.has_view_permission(request)}
        return TemplateResponse(request, f"admin/reasoning_vault/{template}.html", context, status=status)

    def list_context(self, request: HttpRequest) -> dict[str, Any]:
        return {}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.primary_keys(request.POST.getlist(helpers.ACTION_CHECKBOX_NAME))  # Django would query them unchecked
        title = self.opts.verbose_name_plural
        context = {"title": str(title).capitalize(), "overdue": retention.is_overdue()}
        return super().changelist_view(request, context | self.list_context(request))

    def primary_keys(self, words: list[str]) -> list[Any]:
        field: Any = self.opts.pk
        try:
            return [field.to_python(word) for word in words]
        except ValidationError:
            raise invalid(_("The selection is not valid.")) from None

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if self.add_form is None:
            raise Http404
        title = _("Add %s") % self.opts.verbose_name
        return self.form_page(request, self.add_form(request.POST or None), title)

    def form_page(self, request: HttpRequest, form: forms.Form, title: str) -> HttpResponse:
        status = 400 if form.is_bound else 200
        if form.is_valid():
            try:
                messages.success(request, self.submit(Actor.of(request), **form.cleaned_data))
                return redirect(self.url("changelist"))
            except ChatError as error:
                form.add_error(error.param if error.param in form.fields else None, error.message)
                status = error.status
        return self.page(request, "form", title, status, form=form, help=self.add_help)

    def submit(self, actor: Actor, **values: Any) -> str:
        """Act on a valid form, and say what was done."""
        raise NotImplementedError
