"""Totals of the ledger, for the API, the command and the admin."""

import csv
import io
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import F, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Left
from rest_framework import serializers

from chat.models import DailyUsage

COLUMNS = {
    "day": F("day"),
    "month": Left(Cast("day", TextField()), 7),  # for TruncMonth, SQLite calls into Python on every row
    "user": F("user__username"),
    "group": F("user__groups__name"),
    "key": F("key"),
    "model": F("model"),
}
TOTALS = (
    *("turns", "input_tokens", "output_tokens", "reasoning_tokens", "cached_tokens", "cost"),
    *("cut_off", "failed", "estimated", "unpriced"),
)
DATE_FORMATS = ["iso-8601", "%Y/%m/%d", "%Y.%m.%d"]
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Row = dict[str, Any]


class Query(serializers.Serializer[Any]):
    group_by = serializers.CharField(default="day", help_text=f"Any of {', '.join(COLUMNS)}, with commas between.")
    format = serializers.ChoiceField(["json", "csv"], default="json")

    def get_fields(self) -> dict[str, Any]:
        dates = {
            name: serializers.DateField(input_formats=DATE_FORMATS, required=False, help_text="Inclusive.")
            for name in ("from", "to")  # `from` cannot be written as an attribute
        }
        return super().get_fields() | dates

    def validate_group_by(self, text: str) -> list[str]:
        names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
        if not names or not set(names) <= COLUMNS.keys():
            raise serializers.ValidationError(f"Choose from {', '.join(COLUMNS)}.")
        return names


def between(first: date | None, last: date | None) -> QuerySet[DailyUsage]:
    bounds = {"day__gte": first, "day__lte": last}
    return DailyUsage.objects.filter(**{lookup: day for lookup, day in bounds.items() if day})


def report(days: QuerySet[DailyUsage], group_by: list[str]) -> list[Row]:
    """A user who is in two groups counts in both. Erased users, and those in no group, count under null."""
    labels = {f"by_{name}": COLUMNS[name] for name in group_by}
    sums = {f"sum_{total}": Sum(total) for total in TOTALS}
    rows = []
    for values in days.values(**labels).annotate(**sums).values_list(*labels, *sums):
        row = dict(zip([*group_by, *TOTALS], values, strict=True))
        row |= {name: str(row[name]) if row[name] else None for name in group_by}
        row["cost"] = row["cost"] and round(row["cost"], 9)  # SQLite adds in floating point
        rows.append(row)
    return sorted(rows, key=lambda row: [row[name] or "" for name in group_by])


def total_of(rows: list[Row]) -> Row:
    costs = [row["cost"] for row in rows if row["cost"] is not None]
    counts = {total: sum(row[total] for row in rows) for total in TOTALS if total != "cost"}
    return counts | {"cost": sum(costs) if costs else None}


def as_csv(rows: list[Row], group_by: list[str]) -> str:
    output = io.StringIO()
    output.write("\ufeff")  # or Excel misreads names that are not ASCII
    writer = csv.DictWriter(output, [*group_by, *TOTALS])
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return output.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value
