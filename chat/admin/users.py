"""Accounts. An administrator manages them and can never become one of them.

So no page sets a password or changes a username, and a new account has no password until `thinkvault changepassword`.
"""

from collections.abc import Iterable
from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.auth import admin as _stock_admin  # noqa: F401  (registers the page that this one replaces)
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, QuerySet
from django.forms import ModelForm, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from chat.deletion import delete_account
from chat.models import Conversation, Limit

POWERS = ("is_superuser", "is_staff", "groups", "user_permissions")

admin.site.unregister(User)


def _log_entries(model: type[Model], ids: Iterable[int]) -> QuerySet[LogEntry]:
    return LogEntry.objects.filter(
        content_type=ContentType.objects.get_for_model(model), object_id__in=[*map(str, ids)]
    )


class UserForm(ModelForm[User]):
    def clean_username(self) -> str:
        """A look-alike could be granted a role that was meant for someone else."""
        username: str = User.normalize_username(self.cleaned_data["username"])
        if User.objects.filter(username__iexact=username).exists():
            raise ValidationError(self.instance.unique_error_message(User, ["username"]))
        return username


@admin.register(User)
class UserAdmin(admin.ModelAdmin[User]):
    form = UserForm
    fieldsets = [
        (
            None,
            {
                "fields": ["username", "first_name", "last_name", "email"],
                "description": _("Passwords are set on the server, with: thinkvault changepassword USERNAME"),
            },
        ),
        (_("Permissions"), {"fields": ["is_active", *POWERS]}),
        (_("Important dates"), {"fields": ["last_login", "date_joined"]}),
    ]
    filter_horizontal = ["groups", "user_permissions"]
    list_display = ["username", "email", "first_name", "last_name", "is_active", "is_staff"]
    list_filter = ["is_active", "is_staff", "is_superuser", "groups"]
    search_fields = ["username", "first_name", "last_name", "email"]
    ordering = ["username"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        powers = () if cast(User, request.user).is_superuser else POWERS
        return ["last_login", "date_joined", *powers, *(["username"] if obj else [])]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        # The admin otherwise filters by any column, so ?password__regex= would spell a hash out.
        return not lookup.startswith("password") and super().lookup_allowed(lookup, value, request)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "user_permissions":
            kwargs["queryset"] = db_field.related_model.objects.select_related("content_type")
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        super().save_model(request, obj, form, change)

    # Deletion

    def get_deleted_objects(
        self, objs: Iterable[User], request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        """A summary. Django's own would load every row, and ask for the permission to delete each kind."""
        users = list(objs)
        conversations = Conversation.objects.visible().filter(user__in=users).count()
        counts = {str(_("users")): len(users), str(_("conversations")): conversations}
        text = _("%s: the account, its keys, its conversations and its kept reasoning")
        return [text % user for user in users], counts, set(), []

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        # Without Django's transaction around it, which would hold chat up until the last batch.
        return cast(HttpResponse, self._delete_view(request, object_id, extra_context))  # type: ignore[attr-defined]

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            self.delete_model(request, user)

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        limits = Limit.objects.filter(user=obj).values_list("pk", flat=True)
        naming_them = _log_entries(User, [obj.pk]) | _log_entries(Limit, limits)
        receipt, gone = delete_account(obj, by=cast(User, request.user))
        facts = {"user": obj, "receipt": receipt.id}
        if gone:
            naming_them.update(object_repr=f"#{obj.pk}")
            messages.success(request, _("%(user)s is erased. Receipt: %(receipt)s.") % facts)
        else:
            text = _(
                "A legal hold keeps the account %(user)s, now switched off. Delete it after the release. Receipt: "
                "%(receipt)s."
            )
            messages.warning(request, text % facts)

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        return redirect("admin:auth_user_changelist")  # delete_model() has said what happened
