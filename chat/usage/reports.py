"""Totals of the ledger, for the API, the command and the admin."""

import csv
import io
from datetime import date
from decimal import Decimal
from functools import reduce
from typing import Any

from django.db.models import QuerySet, Sum
from rest_framework import serializers

from chat.models import DailyUsage

# A month is read as its days and added up here: SQLite would call back into Python to truncate every row's date.
COLUMNS = {
    "day": "day",
    "month": "day",
    "user": "user__username",
    "group": "user__groups__name",
    "key": "key",
    "model": "model",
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
    sums = days.values(*{COLUMNS[name] for name in group_by}).annotate(*(Sum(total) for total in TOTALS))
    rows: dict[tuple[str, ...], Row] = {}
    for found in sums:
        labels = {name: _label(name, found[COLUMNS[name]]) for name in group_by}
        row = rows.setdefault(tuple(label or "" for label in labels.values()), labels | dict.fromkeys(TOTALS))
        for total in TOTALS:
            row[total] = _add(row[total], found[f"{total}__sum"])
    return [rows[labels] for labels in sorted(rows)]


def total_of(rows: list[Row]) -> Row:
    return {total: reduce(_add, (row[total] for row in rows), None if total == "cost" else 0) for total in TOTALS}


def _label(name: str, value: Any) -> str | None:
    return f"{value:%Y-%m}" if name == "month" else str(value) if value else None


def _add(total: Any, more: Any) -> Any:
    """An unknown cost stays unknown until there is a known one."""
    if isinstance(more, Decimal):
        more = round(more, 9)  # SQLite adds in floating point
    return more if total is None else total + (more or 0)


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
