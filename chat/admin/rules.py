from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as translate
from django.utils.translation import gettext_lazy as _

from chat.models import GroupDefault, Habit, Limit, RestrictedModel

from .records import ReadOnlyAdmin


@admin.register(Limit)
class LimitAdmin(admin.ModelAdmin[Limit]):
    list_display = ["__str__", "requests_per_minute", "monthly_tokens", "monthly_cost", "spent"]
    list_select_related = ["key", "user", "group"]
    autocomplete_fields = ["key", "user", "group"]

    def get_readonly_fields(self, request: HttpRequest, obj: Limit | None = None) -> list[str]:
        return ["key", "user", "group", "spent"] if obj else []  # what was spent belongs to this subject

    def save_model(self, request: HttpRequest, obj: Limit, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)  # running turns update the counts

    @admin.display(description=_("spent this month"))
    def spent(self, limit: Limit) -> str | None:
        if limit.month != timezone.localdate().replace(day=1):
            return None
        return translate("%(tokens)s tokens, $%(cost).2f") % {
            "tokens": f"{limit.spent_tokens:,}",
            "cost": limit.spent_cost,
        }


@admin.register(RestrictedModel)
class RestrictedModelAdmin(admin.ModelAdmin[RestrictedModel]):
    filter_horizontal = ["groups"]


@admin.register(GroupDefault)
class GroupDefaultAdmin(admin.ModelAdmin[GroupDefault]):
    list_display = ["group", "model"]


@admin.register(Habit)
class HabitAdmin(ReadOnlyAdmin):
    """Deleting one has the model's next reply held and watched again."""

    list_display = ["model", "switch", "prefilled", "learned_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("chat.delete_habit")
