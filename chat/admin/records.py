"""Keys, conversations and the ledger. No page here shows a title or a message."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from chat.models import ApiKey, Conversation, Turn

from .paging import CappedPaginator


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fields or self.list_display

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # The admin otherwise filters by any column, so ?title__contains= would spell a title out.
        return lookup.partition("__")[0] in self.list_filter


@admin.register(ApiKey)
class ApiKeyAdmin(ReadOnlyAdmin):
    """No key is issued here: that would let an administrator act as its owner."""

    list_display = [
        "prefix",
        "user",
        "name",
        "allow_reasoning",
        "vault",
        "retain_reasoning",
        "created_at",
        "revoked_at",
    ]
    list_filter = ["allow_reasoning", "vault", "revoked_at"]
    search_fields = ["prefix", "user__username"]
    ordering = ["-pk"]
    actions = ["revoke"]

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("chat.change_apikey")

    @admin.action(description=_("Revoke selected keys"), permissions=["revoke"])
    def revoke(self, request: HttpRequest, queryset: Any) -> None:
        self.message_user(request, _("Keys revoked: %d.") % queryset.revoke())


@admin.register(Conversation)
class ConversationAdmin(ReadOnlyAdmin):
    list_display = ["id", "user", "model", "retain_reasoning", "created_at", "updated_at"]
    list_filter = ["updated_at"]
    search_fields = ["=user__username"]
    ordering = ["-updated_at"]
    paginator = CappedPaginator

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return Conversation.objects.visible().defer("title", "system")


@admin.register(Turn)
class TurnAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "user", "model", "finish_reason", "input_tokens", "output_tokens", "cost"]
    fields = [field.name for field in Turn._meta.fields]
    list_filter = ["created_at", "finish_reason", "estimated"]
    list_select_related = ["user"]
    search_fields = ["request_id__exact", "user__username__exact"]
    ordering = ["-created_at"]
