"""The custodian's pages: policies, holds, grants and erasures."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from chat.errors import invalid
from chat.users import find_user
from reasoning_vault import access, audit, erasure, holds, policies, retention, roles
from reasoning_vault.models import Erasure, Grant, Hold, Policy, Role
from reasoning_vault.roles import Actor

from .base import RoleAdmin, View


def reason_field() -> forms.CharField:
    widget = forms.TextInput({"class": "vLargeTextField"})
    return forms.CharField(label=_("Reason"), max_length=access.MAX_REASON, widget=widget)


class PolicyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    keep = forms.CharField(label=_("Keep for"), max_length=20, help_text=_("Such as 90m, 12h or 30d."))
    purpose = forms.CharField(
        label=_("Purpose"),
        max_length=policies.MAX_PURPOSE,
        required=False,
        help_text=_("Users see it before they opt in."),
        widget=forms.TextInput({"class": "vLargeTextField"}),
    )
    active = forms.BooleanField(label=_("Users can opt in"), required=False, initial=True)
    default = forms.BooleanField(label=_("The default"), required=False)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not self.initial and policies.lookup(name):
            raise forms.ValidationError(_("A policy of this name exists."))
        return name


@admin.register(Policy)
class PolicyAdmin(RoleAdmin):
    role = Role.CUSTODIAN
    actions = None
    add_form = PolicyForm
    add_help = _(
        "A shorter time applies at once and for good, also to existing records. A longer one applies to new "
        "records only."
    )
    change_list_template = "admin/reasoning_vault/policies.html"
    list_display = ["name", "keep", "purpose", "active", "default"]
    list_display_links = ["name"]
    ordering = ["name"]

    @admin.display(description=_("keep for"))
    def keep(self, policy: Policy) -> str:
        return policies.format_duration(policy.keep_seconds)

    def list_context(self, request: HttpRequest) -> dict[str, Any]:
        return {"purge": retention.status(), "backlog_counted": retention.BACKLOG_COUNTED}

    def routes(self) -> dict[str, tuple[str, View]]:
        return super().routes() | {"change": ("<int:pk>/change/", self.terms_view)}

    def terms_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        policy = get_object_or_404(Policy, pk=pk)
        form = PolicyForm(request.POST or None, initial=forms.model_to_dict(policy) | {"keep": self.keep(policy)})
        form.fields["name"].disabled = True
        return self.form_page(request, form, policy.name)

    def submit(self, actor: Actor, **values: Any) -> str:
        policies.save_policy(actor, keep_seconds=policies.parse_duration(values.pop("keep")), **values)
        return str(_("The policy is saved."))


class HoldForm(forms.Form):
    user = forms.CharField(label=_("Username"), max_length=150, required=False)
    conversation = forms.UUIDField(
        label=_("Or a conversation's id"), required=False, widget=forms.TextInput({"class": "vUUIDField"})
    )
    reason = reason_field()


@admin.register(Hold)
class HoldAdmin(RoleAdmin):
    role = Role.CUSTODIAN
    actions = ["release"]
    add_form = HoldForm
    add_help = _(
        "A hold keeps messages and records through expiry, withdrawal, deletion and erasure. Reviewers can "
        "read held records; nobody else gains access."
    )
    list_display = ["id", "user", "conversation", "reason", "placed_by", "created_at"]
    list_select_related = ["user", "conversation"]

    def submit(self, actor: Actor, **values: Any) -> str:
        holds.place(actor, **values)
        return str(_("The hold is placed."))

    @admin.action(description=_("Release the selected holds"))
    def release(self, request: HttpRequest, queryset: QuerySet[Hold]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            return self.page(request, "release", _("Release holds"), holds=queryset)
        holds.release(Actor.of(request), queryset)
        messages.success(request, _("The holds are released."))
        return None


class GrantForm(forms.Form):
    user = forms.CharField(label=_("Username"), max_length=150)
    role = forms.TypedChoiceField(label=_("Role"), choices=Role.choices, coerce=Role)
    policy = forms.ModelChoiceField(
        Policy.objects.order_by("name"), label=_("A reviewer's policy"), required=False, empty_label=_("every policy")
    )
    days = forms.IntegerField(label=_("Days"), initial=roles.DEFAULT_DAYS)


@admin.register(Grant)
class GrantAdmin(RoleAdmin):
    role = Role.CUSTODIAN
    actions = ["revoke"]
    add_form = GrantForm
    add_help = _(
        "A reviewer reads records. An auditor reads and verifies the log. A custodian manages policies, "
        "holds, erasures and other people's grants."
    )
    list_display = ["user", "role", "policy", "granted_by", "created_at", "expires_at"]
    list_select_related = ["user", "policy"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Grant]:
        return Grant.objects.current()

    def submit(self, actor: Actor, **values: Any) -> str:
        roles.grant(actor, find_user(values.pop("user")), **values)
        return str(_("The role is granted."))

    @admin.action(description=_("Revoke the selected grants"))
    def revoke(self, request: HttpRequest, queryset: QuerySet[Grant]) -> None:
        roles.revoke(Actor.of(request), queryset)
        messages.success(request, _("The grants are revoked."))


class ErasureForm(forms.Form):
    user = forms.CharField(label=_("Username"), max_length=150)
    confirm = forms.CharField(label=_("The username again"), max_length=150)
    reason = reason_field()


@admin.register(Erasure)
class ErasureAdmin(RoleAdmin):
    role = Role.CUSTODIAN
    actions = None
    add_form = ErasureForm
    add_help = _(
        "This erases the user's conversations, explanations, records and carry-over, and cannot be undone. "
        "The account stays."
    )
    list_display = ["id", "erased_at", "subject", "erased_by", "rows_deleted", "rows_deferred", "state"]
    ordering = ["-erased_at"]

    @admin.display(description=_("deleted"))
    def rows_deleted(self, receipt: Erasure) -> str:
        return audit.in_words(receipt.deleted)

    @admin.display(description=_("deferred by a hold"))
    def rows_deferred(self, receipt: Erasure) -> str:
        return audit.in_words(receipt.deferred)

    @admin.display(description=_("status"))
    def state(self, receipt: Erasure) -> Any:
        return _("shredded") if receipt.shredded_at else _("deleted")

    def submit(self, actor: Actor, **values: Any) -> str:
        if values["user"] != values["confirm"]:
            raise invalid(str(_("The two usernames differ.")), "confirm")
        receipt = erasure.erase(actor, find_user(values["user"]), values["reason"])
        return _("The data is erased. Receipt: %s.") % receipt.id
