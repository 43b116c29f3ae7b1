"""The usage page: four charts by day, drawn as SVG on the server, and totals by model, group and user."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.models import DailyUsage
from chat.usage import reports
from chat.usage.reports import Row

from .records import ReadOnlyAdmin

PERIODS = (7, 30, 90, 365)  # days
TABLE_ROWS = 20


@dataclass
class Chart:
    title: str
    value_of: Callable[[Row], float | None]
    spelling: str

    def draw(self, days: dict[str, Row], total: Row) -> dict[str, Any]:
        """Bars are one unit apart, and the tallest is 100 high."""
        values = {day: self.value_of(row) for day, row in days.items()}
        peak = max((value for value in values.values() if value is not None), default=None)
        bars = [
            {"x": x, "y": f"{100 - height:.1f}", "height": f"{height:.1f}", "label": f"{day}: {self.spell(value)}"}
            for x, (day, value) in enumerate(values.items())
            if value and peak and (height := max(1, 100 * value / peak))
        ]
        return {"title": self.title, "total": self.spell(self.value_of(total)), "peak": self.spell(peak), "bars": bars}

    def spell(self, value: float | None) -> str:
        return "–" if value is None else self.spelling.format(value)


def charts() -> list[Chart]:
    return [
        Chart(_("Spend"), lambda row: None if row["cost"] is None else float(row["cost"]), "${:,.2f}"),
        Chart(_("Tokens"), lambda row: row["input_tokens"] + row["output_tokens"], "{:,.0f}"),
        Chart(
            _("Share of output spent on reasoning"),
            lambda row: row["reasoning_tokens"] / row["output_tokens"] if row["output_tokens"] else None,
            "{:.0%}",
        ),
        Chart(_("Replies cut off"), lambda row: row["cut_off"], "{:,.0f}"),
    ]


def biggest_first(rows: list[Row], name: str) -> list[Row]:
    rows = sorted(rows, key=lambda row: (row["cost"] or 0, row["output_tokens"]), reverse=True)
    return [row | {"label": row[name]} for row in rows[:TABLE_ROWS]]


@admin.register(DailyUsage)
class UsageAdmin(ReadOnlyAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        period = next((days for days in PERIODS if str(days) == request.GET.get("days")), 30)
        dates = [timezone.localdate() - timedelta(days=ago) for ago in reversed(range(period))]
        usage = reports.between(dates[0], dates[-1])
        by_day = reports.report(usage, ["day"])
        days = dict.fromkeys(map(str, dates), reports.total_of([])) | {row["day"]: row for row in by_day}
        total = reports.total_of(by_day)
        tables = {"model": _("Model"), "group": _("Group"), "user": _("User")}
        context = self.admin_site.each_context(request) | {
            "title": _("Usage"),
            "opts": self.opts,
            "periods": PERIODS,
            "period": period,
            "first_day": dates[0],
            "last_day": dates[-1],
            "total": total,
            "charts": [chart.draw(days, total) for chart in charts()],
            "tables": [
                (name, title, biggest_first(reports.report(usage, [name]), name)) for name, title in tables.items()
            ],
        }
        return TemplateResponse(request, "admin/chat/usage.html", context)
