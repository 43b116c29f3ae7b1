"""The filters of the two long lists, for the admin and the API alike. Each one has an index."""

from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet, Subquery
from django.utils.translation import gettext_lazy as _

from chat.models import Ending

from .models import Action, AuditEvent, Hold, Label, Policy, Record
from .models.sealed import whether
from .roles import Actor

PROBED_ROWS = 20_000
ANY = [("", _("any"))]


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"})
    default_validators = [
        MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC)),
        MaxValueValidator(datetime(9000, 1, 1, tzinfo=UTC)),
    ]


def id_of(rows: QuerySet[Any]) -> Subquery:
    """Where a join would tempt the planner away from the list's index."""
    return Subquery(rows.values("pk")[:1])


class Filter(forms.Form):
    order: str  # the column that the list is sorted by, and that its indexes end with

    since = MomentField(label=_("From"))
    until = MomentField(label=_("Before"))

    def __init__(self, data: Any, viewer: Actor) -> None:
        super().__init__(data, label_suffix="")
        self.viewer = viewer
        for field in self.fields.values():
            field.required = False

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Call is_valid() first."""
        conditions = self.conditions()
        period = [conditions.pop(name) for name in ("since", "until") if name in conditions]
        ranked = list(conditions.values())
        if len(ranked) > 1:
            # SQLite cannot tell a rare value from a common one, and may walk a million rows by the wrong index.
            ranked.sort(key=lambda it: rows.model.objects.filter(it).values(self.order)[:PROBED_ROWS].count())
        return rows.filter(*period, *ranked[:1], *map(whether, ranked[1:]))

    def conditions(self) -> dict[str, Q]:
        return {name: self.condition(name, value) for name, value in self.cleaned_data.items() if value}

    def condition(self, name: str, value: Any) -> Q:
        return Q((name, value))


class RecordFilter(Filter):
    order = "created_at"

    model = forms.CharField(label=_("Model"), max_length=200)
    user = forms.CharField(label=_("Username"), max_length=150)
    policy = forms.CharField(label=_("Policy"), max_length=100)
    finish_reason = forms.ChoiceField(label=_("Ending"), choices=[*ANY, *Ending.choices])
    label = forms.ChoiceField(label=_("Label"), choices=[*ANY, ("none", _("none")), *Label.choices])
    held = forms.ChoiceField(label=_("Legal hold"), choices=[*ANY, ("true", _("held")), ("false", _("not held"))])
    conversation = forms.UUIDField(label=_("Conversation"))
    turn = forms.UUIDField(label=_("Turn"))

    def conditions(self) -> dict[str, Q]:
        policies = self.viewer.policies()  # the list enforces them; here they offer their index
        return super().conditions() | ({"scope": Q(policy__in=policies)} if policies else {})

    def condition(self, name: str, value: Any) -> Q:
        match name:
            case "since":
                return Q(created_at__gte=value)
            case "until":
                return Q(created_at__lt=value)
            case "user":
                return Q(user=id_of(User.objects.filter(username=value)))
            case "policy":
                return Q(policy=id_of(Policy.objects.filter(name=value.lower())))
            case "label" if value == "none":
                return Q(label="")
            case "held":
                held = Record.under(Hold.objects.ids())
                return held if value == "true" else ~held
        return super().condition(name, value)


class EventFilter(Filter):
    order = "number"

    action = forms.ChoiceField(label=_("Action"), choices=[*ANY, *Action.choices])
    actor = forms.CharField(label=_("Actor"), max_length=150)
    user = forms.CharField(label=_("About the user"), max_length=150)
    subject = forms.IntegerField(label=_("About the user id"), min_value=1, max_value=2**63 - 1)
    record = forms.UUIDField(label=_("Record"))

    def condition(self, name: str, value: Any) -> Q:
        match name:
            # Numbers rise with time, and they are the list's order.
            case "since":
                return Q(number__gte=id_of(AuditEvent.objects.filter(at__gte=value).order_by("at", "number")))
            case "until":
                return Q(number__lte=id_of(AuditEvent.objects.filter(at__lt=value).order_by("-at", "-number")))
            case "user":
                return Q(subject=id_of(User.objects.filter(username=value)))
        return super().condition(name, value)
