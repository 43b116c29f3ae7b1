from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from chat.usage import reports

from .authentication import user_of


class UsageQuery(reports.Query):
    mine = serializers.BooleanField(default=False, help_text="Only my own, though I may see everyone's.")


class UsageRow(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        labels = {name: serializers.CharField(required=False, allow_null=True) for name in reports.COLUMNS}
        totals = {name: serializers.IntegerField() for name in reports.TOTALS}
        return labels | totals | {"cost": serializers.FloatField(allow_null=True, help_text="In US dollars.")}


PAGE = inline_serializer("UsageReport", {"results": UsageRow(many=True), "next": serializers.URLField(allow_null=True)})


@extend_schema(
    parameters=[UsageQuery], responses={(200, "application/json"): PAGE, (200, "text/csv"): OpenApiTypes.STR}
)
@api_view()
def usage(request: Request) -> HttpResponse:
    """Your own usage, or everyone's for staff who may view usage in the admin."""
    query = UsageQuery(data=request.query_params.dict())
    query.is_valid(raise_exception=True)
    wanted, user = query.validated_data, user_of(request)
    days = reports.between(wanted.get("from"), wanted.get("to"))
    if wanted["mine"] or not (user.is_staff and user.has_perm("chat.view_dailyusage")):
        days = days.filter(user=user)
    rows = reports.report(days, wanted["group_by"])
    if wanted["format"] == "json":
        return Response({"results": rows, "next": None})
    download = {"Content-Disposition": 'attachment; filename="usage.csv"'}
    return HttpResponse(reports.as_csv(rows, wanted["group_by"]), "text/csv; charset=utf-8", headers=download)
